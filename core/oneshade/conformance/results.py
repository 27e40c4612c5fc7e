"""The results of a conformance run, as plain data."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from oneshade.conformance.measures import Difference, Measure, Regions
from oneshade.conformance.timing import FrameTime, Ratio, TimingVerdict
from oneshade.device import Adapter, Message
from oneshade.files import StrPath, write

REFERENCE = "saved reference"
ANSWER = "known answer"


@dataclass(frozen=True)
class Comparison:
    """One target's picture against another's, a saved reference or a known answer; or why there is none.

    An `error` that lies in certain pixels, as a NaN does, has their `difference`.
    """

    target: str
    against: str = ""
    kind: Literal["one driver", "across drivers", "answer", "error"] = "error"
    measures: tuple[Measure, ...] = ()
    error: str = ""
    difference: Difference | None = None

    @property
    def passed(self) -> bool:
        return not self.findings

    @property
    def findings(self) -> list[tuple[str, Difference | None]]:
        """Each failure in words, with its pixels if it has any."""
        if self.error:
            reason = f"{self.error} {self.difference}" if self.difference else self.error
            return [(f"{self.target}: {reason}" if self.target else reason, self.difference)]
        who, failed = f"{self.target} against {self.against}", [m for m in self.measures if not m.passed]
        return [
            (f"{who}: {m}. {m.difference}" if m.difference else f"{who}: {m}", m.difference) for m in failed
        ]


@dataclass(frozen=True)
class Timing:
    """A target's median frame. It has a `verdict` if it shares an adapter with the one it is `against`.

    `band` is how much longer than the other it may take. `overhead` is its ratio on a plain case, if its
    backend has one.
    """

    target: str
    frame: FrameTime
    first_frame: float
    samples: tuple[float, ...]
    against: str = ""
    ratio: Ratio | None = None
    verdict: TimingVerdict | None = None
    band: float | None = None
    overhead: Ratio | None = None

    @property
    def slower(self) -> str:
        """The name of whichever of the two targets took longer."""
        return self.against if self.ratio and self.ratio.value < 1 else self.target

    @property
    def failure(self) -> str:
        if self.verdict != "mismatch" or not self.ratio:
            return ""
        if self.slower == self.target:
            plain = f", and {self.overhead} on a plain case" if self.overhead else ""
            return f"{self.target} takes {self.ratio} times as long as {self.against}{plain}"
        return f"{self.against} takes {self.ratio.inverse()} times as long as {self.target}"


@dataclass
class CaseResult:
    """All that was found for one case. `pictures` has each target's colour, and the saved reference's.

    `saved` is the file of its reference, if this run wrote that. `undefined` has the lines that may be to
    blame for a NaN, or for targets that differ.
    """

    name: str
    summary: str = ""
    checks: list[Comparison] = field(default_factory=list)
    timings: list[Timing] = field(default_factory=list)
    timed_size: tuple[int, int] | None = None
    pictures: dict[str, NDArray[np.uint8]] = field(default_factory=dict, repr=False)
    regions: Regions | None = field(default=None, repr=False)
    notes: list[str] = field(default_factory=list)
    saved: str = ""
    undefined: list[Message] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not self.failures

    def verdict_on(self, timing: Timing) -> str:
        """A target's timing in a word or two, in which only the slower side of a mismatch is blamed."""
        if any(each.failure and each.slower == timing.target for each in self.timings):
            return "too slow"
        return "faster" if timing.failure else timing.verdict or ""

    @property
    def failures(self) -> list[str]:
        texts = [text for check in self.checks for text, _ in check.findings]
        if self.undefined:  # They explain those failures, and are no more of them.
            texts[-1] = "\n".join([texts[-1], *map(str, self.undefined)])
        return texts + [each.failure for each in self.timings if each.failure]


@dataclass
class Report:
    """The results of a run. `band` is how much slower than another on its adapter a backend may be."""

    targets: dict[str, Adapter]
    notes: list[str]
    band: float
    cases: list[CaseResult] = field(default_factory=list)
    drivers: int = 1

    @property
    def passed(self) -> bool:
        return bool(self.cases) and not self.failures

    @property
    def failures(self) -> list[str]:
        return [f"{case.name}: {failure}" for case in self.cases for failure in case.failures]

    @property
    def summary(self) -> str:
        failed = sum(not case.passed for case in self.cases)
        targets, drivers = len(self.targets), self.drivers
        where = f"{targets} target{'s' * (targets != 1)} and {drivers} driver{'s' * (drivers != 1)}"
        return f"{len(self.cases) - failed} passed, {failed} failed, on {where}."

    def save_json(self, path: StrPath) -> None:
        write_json(path, _plain(self))


def write_json(path: StrPath, value: object) -> None:
    write(path, msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def _plain(value: Any) -> Any:
    """Results as JSON takes them: with `passed`, and without pictures."""
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, str):  # A file's name may not be valid Unicode.
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, np.generic):
        return value.item()
    if not dataclasses.is_dataclass(value):
        return value
    names = [each.name for each in dataclasses.fields(value) if each.repr and each.name != "format"]
    return {name: _plain(getattr(value, name)) for name in ("passed", *names) if hasattr(value, name)}
