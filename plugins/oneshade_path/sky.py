"""A quadtree that picks the bright parts of an environment's image."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.device import Format, Gpu
from oneshade.pipeline import upload
from oneshade.scene import Image

_MOST_LEVELS = 9


class SkyTree:
    """The quadtree of one image, as the `values` of the struct in sky.slang."""

    def __init__(self, gpu: Gpu, image: Image) -> None:
        self.levels = min(max(max(image.size) - 1, 1).bit_length(), _MOST_LEVELS)
        side, brightness = 1 << self.levels, np.maximum(image.pixels[..., :3], 0) @ np.ones(3)
        brightness = _cell_means(_cell_means(brightness, side, "wrap").T, side, "edge").T
        areas = -np.diff(np.cos(np.linspace(0, np.pi, side + 1)))[:, None] / (2 * side)
        # Light up to the mean is left to the BRDF's samples, which find it better (Karlík et al. 2019).
        weights = np.maximum(brightness - (brightness * areas).sum(), 0) * areas
        total = weights.sum()
        weights = weights / total if total else np.full_like(weights, side**-2.0)
        odds = gpu.texture((weights * side**2).astype(np.float32), Format.R32F, label="environment odds")
        self.values = {"odds": odds, "splits": upload(gpu, _splits(weights), "environment quadtree")}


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


def _splits(weights: NDArray[Any]) -> NDArray[np.float32]:
    """For each square, coarsest first: the odds of its left half, and of the top of either half."""
    levels = []
    while len(weights) > 1:
        tops, columns = weights[::2], weights[::2] + weights[1::2]
        weights = columns[:, ::2] + columns[:, 1::2]
        left, top = columns[:, ::2] / np.maximum(weights, 1e-300), tops / np.maximum(columns, 1e-300)
        levels.append(np.stack([left, top[:, ::2], top[:, 1::2], 0 * left], -1).reshape(-1, 4))
    return np.concatenate(levels[::-1]).astype(np.float32)
