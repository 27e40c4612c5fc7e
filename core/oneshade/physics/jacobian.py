"""A BRDF's derivatives by its numbers and tables, and the law that they agree with central differences."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from oneshade.device import Buffer, BufferRange, ReadBuffer, Usage
from oneshade.function import Function
from oneshade.function.devices import borrow
from oneshade.physics.probe import Array, Probe
from oneshade.scene.parameters import Parameter
from oneshade.shading.binding import MaterialInstance
from oneshade.shading.derivatives import LOOP_BOUNDS, SEE_THROUGH, loop_too_long
from oneshade.shading.specialization import Specialization, constants
from oneshade_slang import Derivative

_DERIVATIVES = Function("jacobian.slang", "derivatives")
_ROWS = 4  # That one call gives.
_CELL_DERIVATIVES = Function("jacobian.slang", "cell_derivatives")
_RECORD = np.dtype([("cell", "f4"), ("gradient", "f4", 4)])
_MOST_RECORDS = 1 << 20
_RECORDS = Buffer(_MOST_RECORDS * _RECORD.itemsize, Usage.STORAGE, label="reads of tables")
_STEP = 1e-3  # Of a central difference, as a share of a number's scale.
_BENT = 0.05  # Where its two halves differ by more than this share, a difference spans a kink or a step.
_FAINT = 0.02  # A change of under this share of the BRDF, over a number's whole scale, is lost in rounding.


def jacobian(probe: Probe, v: Array, l: Array, places: Sequence[int]) -> tuple[Array, Array]:
    """The BRDF times cosine, (sets, N, 3), and its derivatives by the numbers at `places` in a last axis."""
    rows = sorted({place // 4 for place in places})
    groups = np.resize(rows, (-(-len(rows) // _ROWS), _ROWS))
    arguments = v[:, None, None], l[:, None, None], np.eye(3)[:, None], groups
    found = _differentiated(probe, _DERIVATIVES, arguments, Specialization())
    columns = [4 * rows.index(place // 4) + place % 4 for place in places]
    return found["value"][..., 0], found["rows"].reshape(*found["value"].shape[:3], -1)[..., columns]


def cell_jacobian(probe: Probe, v: Array, l: Array) -> tuple[Array, Array]:
    """How often each of the BRDF's 3 N values reads a table, and each read's "cell" and "gradient"."""

    def call(part: slice, firsts: Any) -> Array:
        arguments = v[part, None, None], l[part, None, None], np.eye(3)[:, None], firsts
        found = _differentiated(probe, _CELL_DERIVATIVES, arguments, constants(TRACKED_TABLES=1))
        return np.asarray(found["count"][0])

    counts, records = call(slice(None), -(1 << 30)), [np.empty(0, _RECORD)]
    step = _MOST_RECORDS // max(3 * counts.max(), 1)
    for start in range(0, len(v) if counts.any() else 0, step):
        some = counts[start : start + step]
        with borrow(probe.backend) as device:
            call(slice(start, start + step), some.cumsum().reshape(some.shape) - some)
            read = ReadBuffer("records", BufferRange(_RECORDS, 0, max(int(some.sum()), 1) * _RECORD.itemsize))
            records.append(device.gpu.run([read]).arrays["records"].view(_RECORD)[: some.sum()])
    return counts.ravel(), np.concatenate(records)


def _differentiated(probe: Probe, function: Function, arguments: Sequence[Any], also: Specialization) -> Any:
    """Call a function of jacobian.slang, with room for as many turns as its loops take."""
    for turns in LOOP_BOUNDS:
        variant = also + Specialization(derivative=Derivative("queried_brdf", "BrdfQuery", turns))
        found = probe.call(function, *arguments, axes=3, also=variant, reads={"records": _RECORDS})
        if not found["was_cut"].any():
            return found
    raise loop_too_long(probe.sets[0].shader.modules)


def varied_numbers(instance: MaterialInstance) -> list[tuple[Parameter, int]]:
    """The numbers that have derivatives, each with its place."""
    return [
        (parameter, place + index)
        for parameter, place in instance.places
        if parameter.numeric and not parameter.marks & SEE_THROUGH
        for index in range(parameter.size)
    ]


def disagreements(instance: MaterialInstance, v: Array, l: Array, backend: str | None) -> dict[str, float]:
    """For each parameter, the relative distance between its derivatives and central differences."""
    numbers = varied_numbers(instance)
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
        error = error if np.isfinite(central).any() else np.inf
        worst[parameter.name] = max(worst.get(parameter.name, 0), float(error))
    return worst
