"""Measures one shader, with any number of sets of parameters, over arrays of directions."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from oneshade.device import Buffer, Usage
from oneshade.errors import LoopLimitError
from oneshade.function import Function
from oneshade.function.devices import MOST_CALLS, SharedDevice, borrow
from oneshade.shading.binding import MaterialInstance
from oneshade.shading.specialization import Specialization, alias, constant
from oneshade_slang import Source

Array = NDArray[Any]

_BSDF_VALUES = Function("bsdf_values.slang", "bsdf_values")
_FACET_AREAS = Function("facets.slang", "facet_areas")
_SPECIMENS = Source("__exported import oneshade.specimen;")
_ROW_BYTES = 16
_FEW_STEPS = 8  # Of an integral, for one call of a model that has long loops.
_REUSE = 4099  # A fourth uniform number is taken from the digits of the third that lie beyond this factor.


class Operation(IntEnum):
    EVALUATE = 0
    SAMPLE = 1
    INTEGRATE = 2


class Grid(NamedTuple):
    """How the chart of half vectors is divided: azimuths, cells along each, and points in each cell."""

    lines: int = 1
    bands: int = 1
    steps: int = 1


FINE = Grid(256, 1, 96)
"""For albedos. The narrowest anisotropic ridge needs this many azimuths."""

QUICK = Grid(256, 1, 40)
"""For many albedos, where a few tenths of a percent do not matter."""

# Enough points and views to see whether any light comes through.
_ROUGH, _ROUGH_VIEWS = Grid(8, 1, 16), np.array([(0, 0, 1), (0.7, 0.3, 0.5), (-0.3, 1, 0.1)])


class BsdfValues(NamedTuple):
    """Arrays whose first axes are (set, query, cell). `place` is `direction` on the chart.

    A direction behind the surface is given as its mirror image in front, and `density` is that of either.
    `density_behind` is its part behind the surface, and `through` says that a sample lies there.
    """

    reflected: Array
    transmitted: Array
    direction: Array
    density: Array
    place: Array
    density_behind: Array
    through: Array
    index_ratio: Array


@dataclasses.dataclass(frozen=True)
class Probe:
    """`sets` share a shader. Arrays of directions are (N, 3), or (1, 3) for one that all queries share.

    With `inside`, the eye is within any solid that the surface bounds. With `upright`, the normals that the
    material gives are set aside, so that directions are in the BRDF's own frame. `device` is one that has
    already been borrowed, such as for a debug build.
    """

    sets: Sequence[MaterialInstance]
    backend: str | None = None
    uv: tuple[float, float] = (0.0, 0.0)
    inside: bool = False
    upright: bool = False
    device: SharedDevice | None = None

    def call(
        self,
        function: Function,
        *arguments: Any,
        axes: int = 1,
        also: Specialization | None = None,
        **blocks: Any,
    ) -> Any:
        """Call a function whose first parameter is a `Specimen`, for each set. It returns an array or a dict.

        The other arguments broadcast to `axes` axes, before which the result has one for the sets.
        `also` defines what else the function declares `extern`, and `blocks` has its own resources.
        """
        with self._borrowed() as device:
            variant, resources = _prepared(self.sets[0], device, function, also or Specialization())
            numbers = [each.numbers_in(device.tables) for each in self.sets]
            rows, results = len(numbers[0]), []
            together = (resources["numbers"].size // _ROW_BYTES - 1) // rows
            for first in range(0, len(numbers), together):
                some = numbers[first : first + together]
                block = np.concatenate([[(*self.uv, 0, 0)], *some], dtype="f4")
                device.gpu.write(resources["numbers"], block)
                specimen = {"first_row": np.arange(0, rows * len(some), rows).reshape(-1, *[1] * axes)}
                results.append(
                    variant.run(device, (specimen, *arguments), {}, blocks | {"specimens": resources})
                )
        if len(results) > 1 and isinstance(results[0], dict):
            return {name: np.concatenate([each[name] for each in results]) for name in results[0]}
        return np.concatenate(results) if len(results) > 1 else results[0]

    def at(self, v: Array, l: Array) -> BsdfValues:
        return self._both_sides(v, _with_fourth(l), Operation.EVALUATE, Grid(), [*range(len(self.sets))])

    def sample(self, v: Array, u: Array) -> BsdfValues:
        """`u` holds four uniform numbers for each query, or three if the side does not matter."""
        return self._both_sides(v, _with_fourth(u), Operation.SAMPLE, Grid(), self._transmitting)

    def integrate(self, v: Array, grid: Grid = FINE) -> BsdfValues:
        """Integrals over l, for each cell of the grid."""
        return self._both_sides(v, np.zeros((1, 4)), Operation.INTEGRATE, grid, self._transmitting)

    def albedo(self, v: Array, grid: Grid = FINE) -> tuple[Array, Array]:
        """The shares of light that are reflected and transmitted, each (sets, N, 3)."""
        totals = np.empty((2, len(self.sets), len(v), 3))
        step = max(1, MOST_CALLS // (grid.lines * grid.bands * len(self.sets)))
        for start in range(0, len(v), step):
            cells = self.integrate(v[start : start + step], grid)
            # Values are for radiance, which changes with the square of the index where power does not.
            parts = cells.reflected, cells.transmitted * cells.index_ratio[..., None] ** 2
            totals[:, :, start : start + step] = [part.sum(2, np.float64) for part in parts]
        return totals[0], totals[1]

    def facet_areas(self, v: Array, terms: Specialization) -> tuple[Array, Array]:
        """The area of the facets that face v, and of those that v sees, over the surface's own. (sets, N)."""

        def part(steps: tuple[int, int]) -> dict[str, Array]:
            arguments = v[:, None], FINE._asdict(), np.arange(FINE.lines), steps
            return {"value": self.call(_FACET_AREAS, *arguments, axes=2, also=terms)}

        areas = _summed(part, FINE.steps, FINE.steps)["value"].sum(2, np.float64)
        return areas[..., 0], areas[..., 1]

    def build(self) -> None:
        """Raise what the backend thinks of the shader."""
        self._values(np.empty((0, 3)), np.zeros((1, 4)), 1, Operation.EVALUATE, Grid())

    def _borrowed(self) -> contextlib.AbstractContextManager[SharedDevice]:
        return contextlib.nullcontext(self.device) if self.device else borrow(self.backend)

    @functools.cached_property
    def _transmitting(self) -> list[int]:
        """The sets that let light through. Most do not, and need no work behind the surface."""
        behind = self._values(_ROUGH_VIEWS, np.zeros((1, 4)), -1, Operation.INTEGRATE, _ROUGH)["value"]
        return [index for index, values in enumerate(behind) if values.any()]

    def _both_sides(
        self, v: Array, w: Array, operation: Operation, grid: Grid, sets: list[int]
    ) -> BsdfValues:
        """In front of the surface, and behind it for `sets`."""
        front = self._values(v, w, 1, operation, grid)
        transmitted, behind = np.zeros_like(front["value"]), np.zeros_like(front["density"])
        if sets:
            some = dataclasses.replace(self, sets=[self.sets[index] for index in sets])
            back = some._values(v, w, -1, operation, grid)
            transmitted[sets], behind[sets] = back["value"], back["density"]
        return BsdfValues(
            front["value"],
            transmitted,
            front["direction"],
            front["density"] + behind,
            front["place"],
            behind,
            front["through"] > 0,
            front["index_ratio"],
        )

    def _values(self, v: Array, w: Array, side: int, operation: Operation, grid: Grid) -> Any:
        cells = np.arange(grid.lines * grid.bands)
        how = side, int(self.inside), int(self.upright), operation, grid._asdict()
        charts = 2 if operation == Operation.INTEGRATE and side > 0 and not self.upright else 1  # At most.
        steps = charts * grid.steps
        with self._borrowed() as device:
            at_once = 1 if device.gpu.workarounds.avoid_loops else steps
        arguments = v[:, None], w[:, None], *how, cells
        return _summed(lambda part: self.call(_BSDF_VALUES, *arguments, part, axes=2), steps, at_once)


def _summed(
    part: Callable[[tuple[int, int]], dict[str, Array]], steps: int, at_once: int
) -> dict[str, Array]:
    """An integral, as the sum of parts that each take some of its steps.

    A part has as many as it can. If their loops are too long for one thread, more threads share them.
    """

    def in_parts(size: int) -> dict[str, Array]:
        total = part((0, size))
        for first in range(size, steps, size):
            more = part((first, first + size))
            for name in total.keys() & {"value", "density"}:
                total[name] += more[name]
        return total

    for size in (at_once, _FEW_STEPS) if at_once > _FEW_STEPS else (at_once,):
        with contextlib.suppress(LoopLimitError):
            return in_parts(size)
    return in_parts(1)


def _with_fourth(w: Array) -> Array:
    """Rows of three uniform numbers with a fourth, which chooses a side. Rows of four stay as they are."""
    return w if w.shape[1] == 4 else np.concatenate([w, w[:, 2:] * _REUSE % 1], axis=1, dtype="f4")


# The compiler looks at every imported file on each request, so it is asked once for each instance.
_variants: WeakKeyDictionary[MaterialInstance, dict[object, tuple[Function, dict[str, Any]]]] = (
    WeakKeyDictionary()
)


def _prepared(
    instance: MaterialInstance, device: SharedDevice, function: Function, also: Specialization
) -> tuple[Function, dict[str, Any]]:
    """The function's variant for an instance, and the resources of the block `specimens`."""
    known = _variants.setdefault(instance, {})
    if (found := known.get((device, function, also))) is None:
        declaration, maps = device.textures.maps(instance, mips=False)
        own = instance.shader.specialization + Specialization(declaration)
        own += alias("Maps : IMaps", "MaterialMaps")
        resources = {f"maps.{name}": value for name, value in maps.items()} | {"numbers": _numbers()}
        found = known[device, function, also] = function.specialized(own + also), resources
    return found


@functools.cache
def _numbers() -> Buffer:
    return Buffer(_ROW_BYTES * constant("SPECIMEN_ROWS", _SPECIMENS), Usage.UNIFORM, label="specimens")
