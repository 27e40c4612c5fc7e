"""The spheres of a chart, whose vertices lie on a grid that every driver holds exactly."""

import numpy as np
from numpy.typing import NDArray

from oneshade.scene import Mesh

CELL = 32
"""The pixels that each sphere of a chart has, across and down."""

_GRID = 8  # Places in each pixel. Vulkan promises 16.


def ball(cell: int = CELL, segments: int = 32) -> Mesh:
    """A sphere that nearly fills a cell, in pixels."""
    smooth = Mesh.sphere(cell / 2 - 1, segments)
    return smooth.replace(positions=np.round(smooth.positions * _GRID) / _GRID)


def cell_centres(size: tuple[int, int], cell: int = CELL) -> NDArray[np.float64]:
    """The cells of a picture in reading order, in pixels from its centre, with y up."""
    columns, rows = size[0] // cell, size[1] // cell
    row, column = np.divmod(np.arange(rows * columns), columns)
    x, y = cell * (column - (columns - 1) / 2), cell * ((rows - 1) / 2 - row)
    return np.column_stack([x, y, np.zeros_like(x)])
