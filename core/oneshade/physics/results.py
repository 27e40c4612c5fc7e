"""What `check` finds, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Verdict = Literal["holds", "declared", "failed"]


@dataclass(frozen=True)
class Finding:
    """What was found for one law. `measured` is the worst value, and `detail` says which inputs gave it.

    The verdict "declared" is a break that the model declares, for the given `reason`.
    """

    law: str
    verdict: Verdict
    measured: float
    detail: str
    reason: str = ""


@dataclass(frozen=True)
class Result:
    """The findings for one material, mode, term or pass.

    A term's `kind` is its role. `error` says what kept it from being measured.
    """

    kind: str
    name: str
    findings: Mapping[str, Finding] = field(default_factory=dict)
    error: str = ""

    @property
    def failures(self) -> list[str]:
        """A sentence for each thing that is wrong."""
        failed = [f"{f.law}: {f.detail}" for f in self.findings.values() if f.verdict == "failed"]
        return [*failed, self.error] if self.error else failed

    @property
    def passed(self) -> bool:
        return not self.failures
