"""Renders cases on every target, and judges what comes back."""

import functools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

import numpy as np

from oneshade import registry
from oneshade.conformance.arrays import Tolerance, compare_calls
from oneshade.conformance.cases import scenes_of
from oneshade.conformance.judging import Judge
from oneshade.conformance.measures import Picture, Regions
from oneshade.conformance.process import TIMEOUT
from oneshade.conformance.references import References
from oneshade.conformance.regions import find_regions
from oneshade.conformance.results import CaseResult, Comparison, Report, Timing
from oneshade.conformance.targets import INSTALL_SECOND, Target, Targets, partner
from oneshade.conformance.timing import FrameTime, interleave, ratio_of
from oneshade.errors import DeviceError, Error
from oneshade.hooks import CaseType
from oneshade.scene import Scene

BAND = 0.15
"""How much slower than another backend on the same adapter a backend may be, besides its `overhead`."""

ROUNDS = 10
TIMED_SIZE = (1280, 720)

_CASES_IN_FLIGHT = 3


@dataclass
class Harness:
    """Renders cases on all targets, and compares them with each other, known answers and `references`."""

    targets: Targets
    references: References | None = None
    band: float = BAND
    timeout: float = TIMEOUT

    def __post_init__(self) -> None:
        if len(self.targets) < 2:
            found = ", ".join(target.name for target in self.targets) or "none"
            reasons = "".join(f"\n{backend}: {why}" for backend, why in self.targets.missing.items())
            raise DeviceError(f"A comparison needs two targets, but has {found}. {INSTALL_SECOND}{reasons}")

    def run(
        self, cases: Iterable[CaseType], progress: Callable[[CaseResult], object] | None = None
    ) -> Report:
        """Render and judge each case. `progress` is called with each result as it is ready."""
        report = self._begin()
        executors = {target: ThreadPoolExecutor(1) for target in self.targets}
        try:
            for result in self._results(cases, executors):
                report.cases.append(result)
                if progress:
                    progress(result)
        except KeyboardInterrupt:
            for target in self.targets:
                target.process.interrupt()
            raise
        finally:
            for executor in executors.values():
                executor.shutdown(cancel_futures=True)
        return report

    def call(self, name: str, function: Callable[[str], Any], tolerance: Tolerance) -> Report:
        """Call a function of the backend's name on each target, and compare the arrays that it returns."""
        report = self._begin()
        report.cases.append(compare_calls(name, function, self.targets, tolerance, self.timeout))
        return report

    def time(
        self, case: CaseType, result: CaseResult, rounds: int = ROUNDS, size: tuple[int, int] = TIMED_SIZE
    ) -> None:
        """Add to `result` the frame times of the targets that drew it. Nothing else runs meanwhile."""
        targets = [target for target in self.targets if target.name in result.pictures]
        if not targets:
            return
        scene = scenes_of(case, size=size, outputs=("color",))[0]
        first = {}

        def sample(target: Target) -> FrameTime:
            try:
                if target not in first:
                    first[target] = target.prepare("case", scene, self.timeout)
                return target.sample("case", self.timeout)
            except Error as error:
                result.checks.append(Comparison(target.name, error=f"While it was timed: {error}"))
                raise

        try:
            samples = interleave({target: functools.partial(sample, target) for target in targets}, rounds)
        except Error:
            return
        result.timed_size = size
        for index, target in enumerate(targets):
            taken = samples[target]
            known = (
                target.name,
                FrameTime.median(taken),
                first[target],
                tuple(each.rendering for each in taken),
            )
            if index == 0:
                result.timings.append(Timing(*known))
                continue
            other = partner(target, targets[:index])
            ratio = ratio_of(taken, samples[other])
            # Two adapters may differ by any factor. Their ratio is shown, and has no verdict.
            band = self._band(target, other) if target.shares_driver(other) else None
            verdict = None if band is None else ratio.verdict(band)
            result.timings.append(Timing(*known, other.name, ratio, verdict, band))

    def _begin(self) -> Report:
        for target in self.targets:
            target.process.reset_losses()
        return Report({each.name: each.adapter for each in self.targets}, self.targets.notes(), self.band)

    def _band(self, *targets: Target) -> float:
        overheads = [registry.backends[target.adapter.backend].overhead for target in targets]
        return (1 + self.band) * (1 + max(overheads)) - 1

    def _results(
        self, cases: Iterable[CaseType], executors: dict[Target, ThreadPoolExecutor]
    ) -> Iterator[CaseResult]:
        in_flight: deque[Callable[[], CaseResult]] = deque()
        for case in cases:
            in_flight.append(self._start(case, executors))
            if len(in_flight) == _CASES_IN_FLIGHT:
                yield in_flight.popleft()()
        while in_flight:
            yield in_flight.popleft()()

    def _start(self, case: CaseType, executors: dict[Target, ThreadPoolExecutor]) -> Callable[[], CaseResult]:
        """Hand a case to every target, and return the function that waits for its result."""
        try:
            scenes = scenes_of(case)
        except Exception as error:
            broken = Comparison("", error=f"Its scene cannot be built. {registry.reason_of(error)}")
            return lambda: CaseResult(case.name, case.summary, [broken])

        def render(target: Target, after: Sequence[Future[Picture]]) -> Picture:
            wait(after)
            return self._draw(target, scenes)

        # The first driver's targets go ahead, so that the others find their shaders compiled.
        drawn: dict[Target, Future[Picture]] = {}
        for target in self.targets:
            ahead = [drawn[other] for other in drawn if not other.shares_driver(target)][:2]
            drawn[target] = executors[target].submit(render, target, ahead)
        return lambda: self._judge(case, scenes, drawn)

    def _draw(self, target: Target, scenes: Sequence[Scene]) -> Picture:
        pictures = target.render(scenes, self.timeout)
        return {name: np.hstack([each[name] for each in pictures]) for name in pictures[0]}

    def _judge(
        self, case: CaseType, scenes: Sequence[Scene], drawn: dict[Target, Future[Picture]]
    ) -> CaseResult:
        result, pictures = CaseResult(case.name, case.summary), {}
        for target, future in drawn.items():
            try:
                pictures[target] = future.result()
                result.pictures[target.name] = pictures[target]["color"]
            except Error as error:
                result.checks.append(Comparison(target.name, error=str(error)))
        regions = result.regions = self._regions(scenes, list(pictures), result)
        if regions is None:
            return result
        try:
            Judge(case, scenes, pictures, regions, self._draw, result).judge(self.references)
        except Exception as error:  # A case's own `answer` or `compare` may be at fault.
            result.checks.append(Comparison("", error=registry.reason_of(error)))
        if self.references and self.references.update and result.passed:
            self.references.save(case.name, pictures[self.targets[0]])
        return result

    def _regions(
        self, scenes: Sequence[Scene], targets: Sequence[Target], result: CaseResult
    ) -> Regions | None:
        """Find the regions with the first target that sees anything, so that a blank one spoils no others."""
        regions = None
        for target in targets:
            try:
                each = [
                    find_regions(scene, functools.partial(target.render, timeout=self.timeout))
                    for scene in scenes
                ]
            except Error as error:
                result.checks.append(Comparison(target.name, error=f"While edges were sought: {error}"))
                continue
            regions = Regions(
                np.hstack([one.covered for one in each]), np.hstack([one.edges for one in each])
            )
            if regions.covered.any():
                break
        return regions
