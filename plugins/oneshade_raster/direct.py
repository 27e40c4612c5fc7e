"""Splits the direct lights into a few that are unrolled and the rest, which a grid lists."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.device import Buffer, Gpu, Usage, pack
from oneshade.pipeline import (
    FrameInputs,
    Instances,
    Lights,
    Specialization,
    alias,
    constants,
    light_kinds,
    reflect,
    remembered,
    source,
    upload,
)
from oneshade_raster.light_grid import LightGrid

MOST_FIXED = 7
_MOST_MOVED = 0.25  # If a greater share of the lights moves, a new grid is quicker than mending the old.


class DirectLighting(NamedTuple):
    """What direct.slang needs, but for the shadow maps."""

    specialization: Specialization
    values: dict[str, Any]
    fixed: int


class DirectSync:
    """Keeps the fixed lights' buffer and the grid up to date."""

    def __init__(self) -> None:
        self._grid: LightGrid | None = None
        self._grid_values: dict[str, Any] = {}

    def update(self, inputs: FrameInputs) -> DirectLighting:
        lights = inputs.scene.lights
        needs_grid = len(lights.kinds) > MOST_FIXED
        return self._update(inputs.gpu, lights, inputs.scene.instances if needs_grid else None)

    @remembered
    def _update(self, gpu: Gpu, lights: Lights, instances: Instances | None) -> DirectLighting:
        # Among many, a light with a range is better off in the grid.
        everywhere = lights.casters + int(np.isinf(lights.bounds["range"][lights.casters :]).sum())
        fixed = min(everywhere, MOST_FIXED) if instances else len(lights.kinds)
        rows = max(fixed, 1) * lights.numbers.shape[1]
        buffer = self._buffer(rows)
        gpu.write(buffer, lights.numbers[:fixed])
        if instances:
            self._list(gpu, lights.bounds[fixed:], instances.bounds)
        distant = _bits(lights.bounds["distant"][:fixed])
        variant = constants(
            FIXED_LIGHTS=fixed, FIXED_DISTANT=distant, HAS_GRID=bool(instances), SHADOWS=lights.casters
        )
        variant += constants(FIXED_ROWS=rows) + light_kinds("FixedKinds", lights.kinds[:fixed].tolist())
        variant += light_kinds("GridKinds", range(lights.kinds[fixed:].max(initial=-1) + 1))
        if lights.sized.any():
            variant += constants(
                FIXED_SIZED=_bits(lights.sized[:fixed]), GRID_SIZED=bool(lights.sized[fixed:].any())
            )
            variant += constants(FIXED_SIZED_LIGHTS=int(lights.sized[:fixed].sum()))
            modules = ("oneshade_raster.direct", "oneshade_raster.sized")
            variant += alias("SizedLighting : ISizedLighting", "FaceLighting", imports=modules)
        grid = dict(self._grid_values) if instances else None
        return DirectLighting(variant, {"fixed": buffer, "grid": grid}, fixed)

    @remembered
    def _buffer(self, rows: int) -> Buffer:
        return Buffer(16 * rows, Usage.UNIFORM, label="fixed lights")

    def _list(self, gpu: Gpu, lights: NDArray[np.void], bounds: NDArray[np.floating]) -> None:
        """Make the grid list these lights: by mending it if only a few have moved, or else anew."""
        grid, values, in_motion, is_mended = self._grid, self._grid_values, False, False
        if grid and len(grid.lights) == len(lights) and (bounds.clip(*grid.box) == bounds).all():
            if not (moved := grid.lights != lights).any():
                return
            in_motion = moved.mean() > _MOST_MOVED
            is_mended = not in_motion and grid.move(lights, moved)
        if not (grid and is_mended):
            slack = 0.05 * np.ptp(bounds, axis=0) + 1e-4 * np.ptp(bounds, axis=0).max()
            grid = self._grid = LightGrid(lights, np.array([bounds[0] - slack, bounds[1] + slack]), in_motion)
            fields = {"origin": grid.origin, "cells_per_metre": 1 / grid.cell, "last_cell": grid.shape - 1}
            shape = pack(reflect("GridShape", (source(__file__, "direct.slang"),)), fields)
            values.setdefault("shape", Buffer(len(shape), Usage.UNIFORM, label="light grid"))
            gpu.write(values["shape"], shape)
        values["lists"] = upload(gpu, grid.lists(), "light lists", values.get("lists"))


def _bits(flags: NDArray[np.bool_]) -> int:
    return sum(1 << index for index in np.flatnonzero(flags).tolist())
