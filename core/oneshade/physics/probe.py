"""Runs one shader, with any number of sets of parameters, over arrays of directions."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.device import Submission
from oneshade.physics.bench import ROWS, THREADS, borrow
from oneshade.shading.binding import MaterialInstance, Shader
from oneshade.shading.specialization import maps_struct
from oneshade_slang import Source, Unit

Array = NDArray[Any]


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


class Survey(NamedTuple):
    """Arrays whose first axes are (set, query, cell). `place` is `direction` on the chart."""

    reflected: Array
    transmitted: Array
    direction: Array
    density: Array
    place: Array


@dataclass(frozen=True)
class Probe:
    """`sets` share a shader. Arrays of directions are (N, 3), or (1, 3) for one that all queries share."""

    sets: Sequence[MaterialInstance]
    backend: str | None = None
    uv: tuple[float, float] = (0.0, 0.0)

    def evaluate(self, v: Array, l: Array) -> Array:
        """The first set's BRDF times cosine, (N, 3)."""
        return self._run(self.unit("evaluate"), 3, v, l, Operation.EVALUATE, Grid())[0, :, 0]

    def at(self, v: Array, l: Array) -> Survey:
        return self._survey(v, l, Operation.EVALUATE, Grid())

    def sample(self, v: Array, u: Array) -> Survey:
        return self._survey(v, u, Operation.SAMPLE, Grid())

    def integrate(self, v: Array, grid: Grid = FINE) -> Survey:
        """Integrals over l, for each cell of the grid."""
        return self._survey(v, v, Operation.INTEGRATE, grid)

    def albedo(self, v: Array, grid: Grid = FINE) -> tuple[Array, Array]:
        """The shares of light that are reflected and transmitted, each (sets, N, 3)."""
        totals = np.empty((2, len(self.sets), len(v), 3))
        step = max(1, THREADS // (grid.lines * grid.bands * len(self.sets)))
        for start in range(0, len(v), step):
            cells = self.integrate(v[start : start + step], grid)
            totals[:, :, start : start + step] = [part.sum(2, np.float64) for part in cells[:2]]
        return totals[0], totals[1]

    def facet_areas(self, v: Array, accessors: Source) -> tuple[Array, Array]:
        """The area of the facets that face v, and of those that v sees, over the surface's own. (sets, N)."""
        areas = self._run(self.unit("facets", accessors), 3, v, v, Operation.INTEGRATE, FINE).sum(
            2, np.float64
        )
        return areas[..., 0], areas[..., 1]

    def build(self) -> None:
        """Raise what the backend thinks of the shader."""
        with borrow(self.backend) as bench:
            bench.build(bench.program(self.sets[0], self.unit("survey")))

    def unit(self, kernel: str, *declarations: Source) -> Unit:
        return _unit(self.sets[0].shader, len(self.sets[0].textures), (*declarations, source(kernel)))

    def _survey(self, v: Array, w: Array, operation: Operation, grid: Grid) -> Survey:
        out = self._run(self.unit("survey"), 12, v, w, operation, grid)
        return Survey(out[..., :3], out[..., 3:6], out[..., 6:9], out[..., 9], out[..., 10:])

    def _run(self, unit: Unit, width: int, v: Array, w: Array, operation: Operation, grid: Grid) -> Array:
        queries, cells = len(w) if len(v) == 1 else len(v), grid.lines * grid.bands
        out = np.empty((len(self.sets), queries, cells, width), np.float32)
        textures = self.sets[0].textures
        with borrow(self.backend) as bench:
            program = bench.program(self.sets[0], unit)
            numbers = np.stack([bench.tables.numbers(bound) for bound in self.sets])
            request = grid._asdict() | {"rows": numbers.shape[1], "operation": operation, "uv": self.uv}
            request |= {"v_step": len(v) > 1, "w_step": len(w) > 1}
            step = max(1, min(queries, THREADS // cells))
            together = min(ROWS // numbers.shape[1], THREADS // (step * cells))
            earlier = None
            for start in range(0, queries, step):
                chunks = [each[start : start + step] if len(each) > 1 else each for each in (v, w)]
                for first in range(0, len(numbers), together):
                    part = out[first : first + together, start : start + step]
                    request["count"] = part.shape[1] * cells
                    some = numbers[first : first + together]
                    # The device works on this chunk while the one before is copied out.
                    submission = bench.start(program, textures, request, some, chunks[0], chunks[1], width)
                    _collect(earlier)
                    earlier = submission, part
            _collect(earlier)
        return out


def _collect(work: tuple[Submission, Array] | None) -> None:
    if work:
        submission, part = work
        part[...] = submission.read().arrays["results"].view(np.float32)[: part.size].reshape(part.shape)


@functools.cache
def source(name: str) -> Source:
    return Source.read(Path(__file__).with_name(f"{name}.slang"))


@functools.lru_cache(256)
def _unit(shader: Shader, slots: int, kernel: tuple[Source, ...]) -> Unit:
    declared = Source(shader.declaration() + maps_struct(range(slots), slots, mips=False))
    parts = (declared, source("chart"), source("probe"), *kernel)
    return Unit(parts, ("compute",), shader.modules)
