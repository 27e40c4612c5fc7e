"""Renders cases on every target, and judges what comes back."""

import functools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from oneshade import registry
from oneshade.conformance.arrays import Tolerance, compare_calls
from oneshade.conformance.bench import standard_scene
from oneshade.conformance.cases import scenes_of
from oneshade.conformance.judging import Judge
from oneshade.conformance.measures import Picture, Regions
from oneshade.conformance.process import TIMEOUT
from oneshade.conformance.references import SCENES, References
from oneshade.conformance.regions import find_regions
from oneshade.conformance.results import ANSWER, REFERENCE, CaseResult, Comparison, Report, Timing
from oneshade.conformance.saved import SavedTarget
from oneshade.conformance.targets import INSTALL_SECOND, Target, Targets, partners
from oneshade.conformance.timing import FrameTime, Ratio, interleave, verdict_with_overhead
from oneshade.device import Message
from oneshade.errors import DeviceError, Error
from oneshade.hooks import CaseType
from oneshade.scene import Scene

BAND = 0.15
"""How much slower than another backend on the same adapter a backend may be, besides any overhead."""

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

    def run(
        self,
        cases: Sequence[CaseType],
        progress: Callable[[CaseResult], object] | None = None,
        scenes: Sequence[CaseType] = (),
    ) -> Report:
        """Render and judge each case. `progress` is called with each result as it is ready.

        Those that are a user's `scenes` keep their references apart from cases of the same name.
        """
        report = self._begin(bool(self.references) or all(case.answer for case in cases))
        executors = {target: ThreadPoolExecutor(1) for target in self.targets}
        of_scenes = replace(self, references=self.references and replace(self.references, owner=SCENES))
        started = ((of_scenes if case in scenes else self)._start(case, executors) for case in cases)
        try:
            for result in _finished(started):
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
        targets = sorted((each for each in self.targets if each.name in result.pictures), key=_has_overhead)
        if not targets:
            return
        against = partners(targets)
        scenes = {"case": scenes_of(case, size=size, outputs=("color",))[0]}
        scenes["plain"] = _plain_scene(scenes["case"])
        runs = [(target, "case") for target in targets]
        for target, other in against.items():
            if _has_overhead(target) and target.shares_driver(other):
                runs += [(other, "plain"), (target, "plain")]
        first_frames = {}

        def sample(target: Target, slot: str) -> FrameTime:
            try:
                if (target, slot) not in first_frames:
                    first_frames[target, slot] = target.prepare(slot, scenes[slot], self.timeout)
                return target.sample(slot, self.timeout)
            except Error as error:
                result.checks.append(Comparison(target.name, error=f"While it was timed: {error}"))
                raise

        try:
            samples = interleave({run: functools.partial(sample, *run) for run in runs}, rounds)
        except Error:
            return
        times = {run: tuple(each.rendering for each in taken) for run, taken in samples.items()}
        result.timed_size = size
        for target in targets:
            run = target, "case"
            timing = Timing(target.name, FrameTime.median(samples[run]), first_frames[run], times[run])
            if target in against:
                timing = self._compared(timing, target, against[target], times)
            result.timings.append(timing)

    def _compared(
        self,
        timing: Timing,
        target: Target,
        other: Target,
        times: Mapping[tuple[Target, str], Sequence[float]],
    ) -> Timing:
        own, base = times[target, "case"], times[other, "case"]
        ratio = Ratio.of(own, base)
        timing = replace(timing, against=other.name, ratio=ratio)
        if not target.shares_driver(other):  # Two adapters may differ by any factor.
            return timing
        if not _has_overhead(target):
            return replace(timing, verdict=ratio.verdict(self.band), band=self.band)
        plain = times[target, "plain"], times[other, "plain"]
        verdict, band = verdict_with_overhead(own, base, *plain, self.band)
        return replace(timing, verdict=verdict, band=band, overhead=Ratio.of(*plain))

    def _begin(self, has_expected: bool = False) -> Report:
        """Start a report. One target is enough if the run `has_expected` pictures to compare it with."""
        if len(self.targets) < (1 if has_expected else 2):
            found = ", ".join(target.name for target in self.targets) or "none"
            reasons = "".join(f"\n{backend}: {why}" for backend, why in self.targets.missing.items())
            raise DeviceError(
                f"A comparison needs two targets, or one and saved references, but has {found}. "
                f"{INSTALL_SECOND}{reasons}"
            )
        for target in self.targets:
            target.process.reset_losses()
        adapters = {each.name: each.adapter for each in self.targets}
        drivers = {each.driver for each in self.targets}
        return Report(adapters, self.targets.notes(), self.band, drivers=len(drivers))

    def _start(self, case: CaseType, executors: dict[Target, ThreadPoolExecutor]) -> Callable[[], CaseResult]:
        """Hand a case to every target, and return the function that waits for its result."""
        try:
            scenes = scenes_of(case)
        except Exception as error:
            broken = Comparison("", error=f"Its scene cannot be built. {registry.reason_of(error)}")
            return lambda: CaseResult(case.name, case.summary, [broken])

        def render(target: Target, after: Sequence[Future[Picture]]) -> Picture:
            if isinstance(target, SavedTarget):
                return target.results.picture(case.name)
            wait(after)
            return self._draw(target, scenes)

        # Two targets, one for each language, go ahead, so that the others find their shaders compiled.
        # That holds on each driver too, since its work-arounds change the shaders.
        drawn: dict[Target, Future[Picture]] = {}
        for target in self.targets:
            alike = [drawn[other] for other in drawn if other.shares_driver(target)]
            unlike = [drawn[other] for other in drawn if not other.shares_driver(target)]
            ahead = alike[:2] if len(alike) >= 2 else unlike[:2]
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
            if self.references and self.references.update and result.passed:
                result.saved = str(self.references.save(case.name, pictures[self.targets[0]]))
        except Exception as error:  # A case's own `answer` or `compare` may be at fault.
            result.checks.append(Comparison("", error=registry.reason_of(error)))
        among_targets = (each for each in result.checks if each.against not in (ANSWER, REFERENCE))
        if any(not each.passed and each.target in result.pictures for each in among_targets):
            result.undefined = self._undefined(scenes, result)
        return result

    def _undefined(self, scenes: Sequence[Scene], result: CaseResult) -> list[Message]:
        """The lines that may be to blame for a NaN, or for targets that differ."""
        try:
            return list(self.targets[0].process.call("undefined", scenes, timeout=self.timeout))
        except Error as error:
            result.notes.append(f"Undefined results could not be looked for. {error}")
            return []

    def _regions(
        self, scenes: Sequence[Scene], targets: Sequence[Target], result: CaseResult
    ) -> Regions | None:
        """Find the regions with the first target that sees anything, so that a blank one spoils no others."""
        regions = None
        for target in targets:
            render = functools.partial(target.render, timeout=self.timeout)
            try:
                each = [find_regions(scene, render) for scene in scenes]
            except Error as error:
                result.checks.append(Comparison(target.name, error=f"While edges were sought: {error}"))
                continue
            regions = Regions(
                np.hstack([one.covered for one in each]), np.hstack([one.edges for one in each])
            )
            if regions.covered.any():
                break
        return regions


def _finished(started: Iterable[Callable[[], CaseResult]]) -> Iterator[CaseResult]:
    """Wait for each case in turn, while the next few are drawn."""
    in_flight: deque[Callable[[], CaseResult]] = deque()
    for finish in started:
        in_flight.append(finish)
        if len(in_flight) == _CASES_IN_FLIGHT:
            yield in_flight.popleft()()
    while in_flight:
        yield in_flight.popleft()()


def _has_overhead(target: Target) -> bool:
    return bool(registry.backends[target.adapter.backend].overhead)


def _plain_scene(timed: Scene) -> Scene:
    """What an overhead is measured on: the standard material over the whole frame, in images like `timed`'s.

    It is not specialised. A cheaper shader would be nearly all overhead, and its ratio would excuse anything.
    """
    scene = standard_scene(timed.options["size"])
    scene.environment = None
    scene.options |= {"specialize": False, "antialias": timed.options.get("antialias")}
    return scene
