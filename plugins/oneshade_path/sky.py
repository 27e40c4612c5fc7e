"""A table that picks the bright parts of an environment's image."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.device import Format, Gpu
from oneshade.pipeline import constant, source, upload
from oneshade.scene import Image

_MOST_LEVELS = 9


class SkyTable:
    """One image as a square of cells, `levels` times halved. `values` fill the struct in sky.slang.

    `unit` is the radiance that the image is packed in multiples of.
    """

    def __init__(self, gpu: Gpu, image: Image, unit: float) -> None:
        self.levels = min(max(max(image.size) - 1, 1).bit_length(), _MOST_LEVELS)
        side, brightness = 1 << self.levels, np.maximum(image.pixels[..., :3], 0) @ np.ones(3)
        brightness = _cell_means(_cell_means(brightness, side, "wrap").T, side, "edge").T
        areas = -np.diff(np.cos(np.linspace(0, np.pi, side + 1)))[:, None] / (2 * side)
        # Light up to the mean is left to the BRDF's samples, which find it better (Karlík et al. 2019).
        mean = (brightness * areas).sum()
        weights = np.maximum(brightness - mean, 0) * areas
        excess = weights.sum()

        x, y = _hilbert_curve(self.levels)
        ends = (weights[y, x] if excess else np.ones(side**2)).cumsum()
        bits = constant("SLOT_BITS", source(__file__, "sky.slang"))
        shares = np.diff(np.rint(ends / ends[-1] * 2**bits), prepend=0).astype(np.intp)
        odds = np.empty((side, side), np.float32)
        odds[y, x] = shares * side**2 / 2**bits
        ranks = np.arange(2**bits) - (shares.cumsum() - shares).repeat(shares)
        slots = ((y * side + x).repeat(shares) << bits | ranks).astype(np.uint32)
        dim = np.float32((mean - excess) / unit)
        self.values = {
            "odds": gpu.texture(odds, Format.R32F, label="environment odds"),
            "slots": upload(gpu, np.append(slots, dim.view(np.uint32)), "environment slots"),
        }


def _cell_means(rows: NDArray[Any], cells: int, beyond: Any) -> NDArray[Any]:
    """The mean of each row over `cells` equal spans, when it is interpolated linearly."""
    count = rows.shape[1]
    padded = np.pad(rows, ((0, 0), (1, 1)), beyond)
    sums = padded.cumsum(1) - padded / 2
    edges = np.linspace(0.5, count + 0.5, cells + 1)
    before, past = edges.astype(int), edges % 1
    integrals = sums[:, before] + past * (
        padded[:, before] * (1 - past / 2) + padded[:, before + 1] * past / 2
    )
    return np.asarray(np.diff(integrals, axis=1) * (cells / count))


def _hilbert_curve(levels: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The columns and rows of a square's cells, in an order that keeps neighbours together."""
    x = y = np.zeros(1, np.intp)
    for side in 1 << np.arange(levels):
        x, y = np.r_[y, x, x + side, 2 * side - 1 - y], np.r_[x, y + side, y + side, side - 1 - x]
    return x, y
