"""Compares the pictures of one case with each other, with its known answer and with its saved reference."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from oneshade.conformance import pixels, rounding
from oneshade.conformance.cases import SCENE_SIZE, has_eight_bit_maps, variation
from oneshade.conformance.measures import Mask, Measure, Pair, Picture, Regions
from oneshade.conformance.references import References
from oneshade.conformance.results import ANSWER, REFERENCE, CaseResult, Comparison
from oneshade.conformance.targets import Target, partners
from oneshade.hooks import CaseType
from oneshade.scene import Scene

_FEW_PIXELS = 0.05
_SMALL = (
    "In a small picture, the rounding of vertices can also move what is seen through glass or in a tiny "
    "mirror. If these pixels are such, compare at 1280x720."
)


@dataclass
class Judge:
    """Adds to `result` the checks of a case's `pictures`. `draw` has a target lay scenes side by side."""

    case: CaseType
    scenes: Sequence[Scene]
    pictures: dict[Target, Picture]
    regions: Regions
    draw: Callable[[Target, Sequence[Scene]], Picture]
    result: CaseResult
    _nudged: dict[Target, list[Picture]] = field(default_factory=dict)

    def judge(self, references: References | None) -> None:
        self._drop_unusable()
        self._check_radiance()
        for target, other in partners(self.pictures).items():
            self.result.checks.append(self._compared(target, other, self.pictures[other]))
        self.result.checks += self._against_answer()
        if references and not references.update and self.pictures:
            self.result.checks += self._against_reference(references)
        if self._may_fail_by_size():
            self.result.notes.append(_SMALL)

    def _drop_unusable(self) -> None:
        faults = {target: pixels.why_unusable(each, self.regions) for target, each in self.pictures.items()}
        sound = next((target for target, fault in faults.items() if not fault), None)
        for target in filter(faults.get, faults):
            picture = self.pictures.pop(target)
            where = pixels.where_unusable(picture, self.regions, self.pictures[sound] if sound else None)
            against = sound.name if sound else ""
            self.result.checks.append(
                Comparison(target.name, against, error=faults[target], difference=where)
            )

    def _check_radiance(self) -> None:
        """NaN may not show in a frame that has no `radiance`, so one target draws that too."""
        for target, picture in list(self.pictures.items())[:1]:
            if "radiance" not in picture:
                drawn = self.draw(
                    target, [variation(each, outputs=("color", "radiance")) for each in self.scenes]
                )
                if fault := pixels.why_unusable(drawn, self.regions):
                    self.result.checks.append(Comparison(target.name, error=fault))

    def _against_answer(self) -> Iterator[Comparison]:
        if answer := self.case.answer() if self.case.answer else None:
            for target, picture in self.pictures.items():
                measures = pixels.against_answer(picture, answer, self.regions, self.case.tolerance)
                yield Comparison(target.name, ANSWER, "answer", tuple(measures))

    def _against_reference(self, references: References) -> Iterator[Comparison]:
        first = next(iter(self.pictures.values()))
        saved = references.load(self.case.name, like=first, panels=len(self.scenes))
        self.result.pictures[REFERENCE] = saved["color"]
        if saved["color"].shape != first["color"].shape:
            self.result.notes.append(
                "The case has grown since its reference was saved, and only its left part is held to that. "
                "Update the reference to hold it all."
            )
        for target in self.pictures:
            yield self._compared(target, None, saved)

    def _compared(self, target: Target, other: Target | None, expected: Picture) -> Comparison:
        """A target's picture against that of an `other`, or else the saved one, which may be narrower."""
        # For a reference, a driver of the same name may be another version, or run on another processor.
        same_driver = bool(other and other.shares_driver(target))
        part = np.s_[:, : expected["color"].shape[1]]

        def cropped(picture: Picture) -> Picture:
            return {name: image[part] for name, image in picture.items()}

        actual = cropped(self.pictures[target])
        regions = Regions(self.regions.covered[part], self.regions.edges[part])
        pair = Pair(expected, actual, regions, same_driver, has_eight_bit_maps(self.scenes))
        measures = self._measures(pair)
        if not (same_driver or self.case.compare or all(each.passed for each in measures)):
            # Where it can, the side that is trusted shows what rounding does, so that a fault has no say.
            moved = [cropped(each) for each in self._as_rounded(other or target)]
            rounded: Mask = rounding.within(actual if other else expected, moved)
            measures = self._measures(dataclasses.replace(pair, rounded=rounded))
        return Comparison(
            target.name,
            other.name if other else REFERENCE,
            "one driver" if same_driver else "across drivers",
            measures,
            "" if measures else "The case's comparison measured nothing.",
        )

    def _measures(self, pair: Pair) -> tuple[Measure, ...]:
        return tuple(pixels.located(each, pair) for each in (self.case.compare or pixels.compare)(pair))

    def _as_rounded(self, target: Target) -> list[Picture]:
        """A target's picture, and those that it might have drawn if it rounded vertices in another way."""
        if target not in self._nudged:
            self._nudged[target] = [self.draw(target, each) for each in rounding.nudged(self.scenes)]
        return [self.pictures[target], *self._nudged[target]]

    def _may_fail_by_size(self) -> bool:
        """Whether a small picture fails only across drivers, and only in a few of its pixels."""
        failed = [check for check in self.result.checks if not check.passed]
        tails = [m.value for check in failed for m in check.measures if m.name == "color" and not m.passed]
        return (
            len(self.scenes) == 1
            and self.regions.covered.size < math.prod(SCENE_SIZE)
            and all(check.kind == "across drivers" and check.against != REFERENCE for check in failed)
            and 0 < max(tails, default=0) < _FEW_PIXELS
        )
