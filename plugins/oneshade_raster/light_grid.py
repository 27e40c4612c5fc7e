"""A grid over the world that lists, for each cell, the lights that can reach it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.scene import Floats

_CELLS_PER_RANGE = 8
_MOST_CELLS = 1 << 18
# Cells grow until this many pairs of light and cell are left to test, or a few for each light.
_MOST_PAIRS = 1 << 19
_MOST_PAIRS_IN_MOTION = 1 << 16  # A grid that is built again for every frame pays back less.


class LightGrid:
    """Lists of lights, from their `Lights.bounds`, for points within `box`.

    A light with no range is in every cell. The outermost cells, to which points outside are clamped,
    are beyond every range.
    """

    def __init__(self, lights: NDArray[np.void], box: Floats, in_motion: bool = False) -> None:
        self.lights, self.box = lights, box
        corners = self._corners(lights)
        low, extent = corners[0].min(0), (corners[1].max(0) - corners[0].min(0)).max()
        self.cell = max(min(np.median(lights["range"]) / _CELLS_PER_RANGE, 2 * extent), extent / 4096, 1e-12)
        most_pairs = max(_MOST_PAIRS_IN_MOTION if in_motion else _MOST_PAIRS, 27 * len(lights))
        while True:
            self.origin = low - 1.001 * self.cell
            first, last = self._cells_at(corners)
            self.shape = last.max(0) + 2
            if self.shape.prod() <= _MOST_CELLS and (last - first + 1).prod(1).sum() <= most_pairs:
                break
            self.cell *= 1.26
        self._cells, self._members = self._pairs(lights, first, last)

    def lists(self) -> NDArray[np.uint32]:
        """As `LightGrid` in direct.slang reads them."""
        counts = np.bincount(self._cells, minlength=self.shape.prod())
        starts = np.cumsum(np.concatenate([[len(counts) + 1], counts]))
        return np.concatenate([starts, self._members], dtype=np.uint32, casting="unsafe")

    def move(self, lights: NDArray[np.void], moved: NDArray[np.bool_]) -> bool:
        """List anew just the lights that have `moved`, if they fit the grid, and say whether they did."""
        first, last = self._cells_at(self._corners(lights[moved]))
        leaves_grid = (first < 1).any() or (last > self.shape - 2).any()
        if leaves_grid or (last - first + 1).prod(1).sum() > _MOST_PAIRS:
            return False
        cells, members = self._pairs(lights[moved], first, last)
        members, kept = np.flatnonzero(moved)[members], ~moved[self._members]
        others = self._cells[kept], self._members[kept]
        places = np.searchsorted(others[0] * len(lights) + others[1], cells * len(lights) + members)
        self._cells = np.insert(others[0], places, cells)
        self._members = np.insert(others[1], places, members)
        self.lights = lights
        return True

    def _corners(self, lights: NDArray[np.void]) -> Floats:
        centres, reach = lights["position"], lights["range"][:, None]
        return np.array([centres - reach, centres + reach]).clip(self.box[0], self.box[1])

    def _cells_at(self, points: Floats) -> NDArray[np.intp]:
        return np.array((points - self.origin) / self.cell, np.intp)

    def _pairs(self, lights: NDArray[np.void], first: Any, last: Any) -> tuple[Any, Any]:
        """Each cell and light that meet, sorted, so that lights add up in one order whatever the grid."""
        # Walk each light's columns of cells along z; the part of a column within range is one run.
        shape, spans = self.shape, last - first + 1
        light, column = _counted(spans[:, 0] * spans[:, 1])
        xy = first[light, :2] + np.stack(np.divmod(column, spans[light, 1]), axis=1)
        centre = ((lights["position"] - self.origin) / self.cell)[light]
        gap = np.maximum(abs(xy + 0.5 - centre[:, :2]) - 0.5, 0)
        left = (lights["range"] / self.cell * 1.001)[light] ** 2 - gap[:, 0] ** 2 - gap[:, 1] ** 2
        half = np.sqrt(np.maximum(left, 0))
        z_first, z_last = (
            np.clip(centre[:, 2] + s * half, first[light, 2], last[light, 2]).astype(np.intp) for s in (-1, 1)
        )
        run, step = _counted(np.where(left > 0, z_last - z_first + 1, 0))
        cells = ((xy[:, 0] * shape[1] + xy[:, 1]) * shape[2] + z_first)[run] + step
        members = light[run]

        if (lights["cone"] > -1).any():
            xyz = np.stack(np.unravel_index(cells, tuple(shape)), axis=1)
            lit = _in_cone(lights[members], self.origin + (xyz + 0.5) * self.cell, self.cell * np.sqrt(0.75))
            cells, members = cells[lit], members[lit]
        return np.divmod(np.sort(cells * len(lights) + members), len(lights))


def _counted(counts: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Every pair (i, j) with j below counts[i]."""
    owner = np.arange(len(counts)).repeat(counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def _in_cone(lights: NDArray[np.void], centres: Floats, radius: float) -> Any:
    """Whether each sphere touches the cone of its light. Lights that are not spots always do."""
    spot, cosine = (lights["cone"] >= 0) & ~lights["distant"], lights["cone"]
    offset = centres - lights["position"]
    along = (offset * lights["direction"]).sum(1)
    aside = np.sqrt(np.maximum((offset**2).sum(1) - along**2, 0))
    return ~spot | ((aside * cosine - along * np.sqrt(1 - cosine**2) <= 1.01 * radius) & (along >= -radius))
