"""Tables for the `Warp` of warp.slang."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import cumulative_trapezoid


def warp_table(density: NDArray[Any]) -> NDArray[np.float32]:
    """From a (..., height, width) density of any scale, with a slice for each view.

    The channels are the density, its integral along its row so far, that over the rows before, and that
    over its whole row. The side of a cell counts as 1, and each slice sums to 1.
    """
    slices = density.reshape(-1, *density.shape[-2:]).clip(0).astype(float)
    slices[~slices.any((1, 2))] = 1
    along = cumulative_trapezoid(slices, axis=2, initial=0)
    row = along[..., -1:]
    before = cumulative_trapezoid(row, axis=1, initial=0)
    table = np.stack(np.broadcast_arrays(slices, along, before, row), -1) / before[:, -1:, :, None]
    return np.asarray(table, np.float32)
