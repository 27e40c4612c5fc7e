"""The results of a conformance run, as plain data."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from oneshade.conformance.measures import Measure, Regions
from oneshade.conformance.timing import FrameTime, Ratio, TimingVerdict
from oneshade.device import Adapter
from oneshade.files import StrPath, atomic

REFERENCE = "saved reference"
ANSWER = "known answer"


@dataclass(frozen=True)
class Comparison:
    """One target's picture against another's, a saved reference or a known answer; or why there is none."""

    target: str
    against: str = ""
    kind: Literal["one driver", "across drivers", "answer", "error"] = "error"
    measures: tuple[Measure, ...] = ()
    error: str = ""

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def failures(self) -> list[str]:
        who = f"{self.target} against {self.against}" if self.against else self.target
        reasons = [self.error] if self.error else [each for each in self.measures if not each.passed]
        return [f"{who}: {reason}" if who else str(reason) for reason in reasons]


@dataclass(frozen=True)
class Timing:
    """A target's median frame. It has a `verdict` only if it shares the first target's adapter."""

    target: str
    frame: FrameTime
    first_frame: float
    samples: tuple[float, ...]
    against: str = ""
    ratio: Ratio | None = None
    verdict: TimingVerdict | None = None


@dataclass
class CaseResult:
    """All that was found for one case. `pictures` has each target's colour, and the saved reference's."""

    name: str
    summary: str = ""
    checks: list[Comparison] = field(default_factory=list)
    timings: list[Timing] = field(default_factory=list)
    timed_size: tuple[int, int] | None = None
    pictures: dict[str, NDArray[np.uint8]] = field(default_factory=dict, repr=False)
    regions: Regions | None = field(default=None, repr=False)

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def failures(self) -> list[str]:
        slow = [each for each in self.timings if each.verdict == "mismatch"]
        return [
            *(failure for check in self.checks for failure in check.failures),
            *(f"{each.target} takes {each.ratio} times as long as {each.against}" for each in slow),
        ]


@dataclass
class Report:
    """The results of a run. `band` is how much slower than another on its adapter a backend may be."""

    targets: dict[str, Adapter]
    notes: list[str]
    band: float
    cases: list[CaseResult] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return bool(self.cases) and not self.failures

    @property
    def failures(self) -> list[str]:
        return [f"{case.name}: {failure}" for case in self.cases for failure in case.failures]

    @property
    def summary(self) -> str:
        failed = sum(not case.passed for case in self.cases)
        drivers = len({adapter.name for adapter in self.targets.values()})
        where = f"{len(self.targets)} targets and {drivers} driver{'s' * (drivers != 1)}"
        return f"{len(self.cases) - failed} passed, {failed} failed, on {where}."

    def save_json(self, path: StrPath) -> None:
        write_json(path, _plain(self))

    def save_html(self, path: StrPath) -> None:
        from oneshade.conformance.page import page

        with atomic(path) as scratch:
            scratch.write_text(page(self), "utf-8", "replace")


def write_json(path: StrPath, value: object) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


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
