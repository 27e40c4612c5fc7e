"""A BRDF's derivatives with respect to its numbers, and the law that they agree with central differences."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from oneshade.function import Function
from oneshade.physics.probe import Array, Probe
from oneshade.shading.binding import MaterialInstance
from oneshade.shading.derivatives import LOOP_BOUNDS, SEE_THROUGH, loop_too_long
from oneshade.shading.specialization import Specialization
from oneshade_slang import Derivative

_DERIVATIVES = Function("jacobian.slang", "derivatives")
_ROWS = 4  # That one call gives.
_STEP = 1e-3  # Of a central difference, as a share of a number's scale.
_BENT = 0.05  # Where its two halves differ by more than this share, a difference spans a kink or a step.
_FAINT = 0.02  # A change of under this share of the BRDF, over a number's whole scale, is lost in rounding.


def jacobian(probe: Probe, v: Array, l: Array, places: Sequence[int]) -> tuple[Array, Array]:
    """The BRDF times cosine, (sets, N, 3), and its derivatives by the numbers at `places` in a last axis."""
    rows = sorted({place // 4 for place in places})
    groups = np.resize(rows, (-(-len(rows) // _ROWS), _ROWS))
    for turns in LOOP_BOUNDS:
        variant = Specialization(derivative=Derivative("queried_brdf", "BrdfQuery", turns))
        arguments = v[:, None, None], l[:, None, None], np.eye(3)[:, None], groups
        found = probe.call(_DERIVATIVES, *arguments, axes=3, also=variant)
        if not found["was_cut"].any():
            columns = [4 * rows.index(place // 4) + place % 4 for place in places]
            return found["value"][..., 0], found["rows"].reshape(*found["value"].shape[:3], -1)[..., columns]
    raise loop_too_long(probe.sets[0].shader.modules)


def disagreements(instance: MaterialInstance, v: Array, l: Array, backend: str | None) -> dict[str, float]:
    """For each parameter, the relative distance between its derivatives and central differences."""
    numbers = [
        (parameter, place + index)
        for parameter, place in instance.places
        if parameter.numeric and not parameter.marks & SEE_THROUGH
        for index in range(parameter.size)
    ]
    if not numbers:
        return {}
    sets, scales = [instance], list[float]()
    for parameter, place in numbers:
        scales.append(min(parameter.high - parameter.low, max(abs(instance.numbers.item(place)), 1)) or 1)
        for sign in (-1, 1):
            sets.append(dataclasses.replace(instance, numbers=instance.numbers.copy()))
            sets[-1].numbers.flat[place] += sign * _STEP * scales[-1]
    values, derivatives = jacobian(Probe(sets, backend), v, l, [place for _, place in numbers])

    worst: dict[str, float] = {}
    for index, (parameter, _) in enumerate(numbers):
        behind = (values[0] - values[2 * index + 1]) / _STEP
        ahead = (values[2 * index + 2] - values[0]) / _STEP
        central, size = (behind + ahead) / 2, abs(behind + ahead) / 2 + _FAINT * abs(values[0])
        smooth = abs(ahead - behind) <= _BENT * size
        gap = (derivatives[0, ..., index] * scales[index] - central)[smooth]
        error = np.nan_to_num(np.linalg.norm(gap) / (np.linalg.norm(size[smooth]) + 1e-30), nan=np.inf)
        worst[parameter.name] = max(worst.get(parameter.name, 0), float(error))
    return worst
