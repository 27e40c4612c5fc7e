"""Finds the bright parts of an environment's image."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oneshade.render.device_scene.environment import resized, unresized
from oneshade.scene import Floats

_MOST_TEXELS_IN_A_CELL = 4  # Across. A larger image is scaled down first.


class SkyCells:
    """An equirectangular image as a square of cells, `side` across, which is a power of two.

    Arrays have an entry for each cell. They follow a Hilbert curve, which keeps neighbours together.
    """

    def __init__(self, pixels: NDArray[np.float32], side: int) -> None:
        width = _MOST_TEXELS_IN_A_CELL * side
        self._pixels = resized(pixels, (width, width // 2)) if pixels.shape[1] > width else pixels
        self.side, self._size = side, (pixels.shape[1], pixels.shape[0])
        self.columns, self.rows = _hilbert_curve(side)
        heights = np.cos(np.linspace(0, np.pi, side + 1))
        self.solid_angles: Floats = (-np.diff(heights) * 2 * np.pi / side)[self.rows]

    def radiance(self, channels: ArrayLike) -> Floats:
        """Each cell's mean of red, green and blue, weighted by `channels`."""
        texels = np.maximum(self._pixels[..., :3], 0) @ np.asarray(channels, float)
        means = _span_means(_span_means(texels, self.side, "wrap").T, self.side, "edge")
        return np.asarray(means[self.columns, self.rows])

    def to_pixels(self, gradient: Floats) -> NDArray[np.float32]:
        """The gradient of the image, from that of each cell's red, green and blue."""
        grid, (height, width) = np.zeros((3, self.side, self.side)), self._pixels.shape[:2]
        grid[:, self.rows, self.columns] = gradient.T
        down, across = (
            _span_means(np.eye(height), self.side, "edge"),
            _span_means(np.eye(width), self.side, "wrap"),
        )
        return unresized(np.moveaxis(down @ grid @ across.T, 0, 2), self._size)

    def directions(self) -> Floats:
        """Toward each cell's middle."""
        polar = (self.rows + 0.5) * np.pi / self.side
        azimuth = (self.columns + 0.5) * 2 * np.pi / self.side - np.pi
        return np.stack([np.sin(polar) * np.cos(azimuth), np.cos(polar), np.sin(polar) * np.sin(azimuth)], 1)

    def picked(self, weights: Floats, count: int) -> NDArray[np.intp]:
        """So many cells, in order, that each stand for an equal share of `weights`. Bright ones repeat."""
        ends = (weights if weights.any() else np.ones(len(weights))).cumsum()
        return np.searchsorted(ends / ends[-1], (np.arange(count) + 0.5) / count)


def _span_means(rows: NDArray[Any], spans: int, beyond: Any) -> NDArray[Any]:
    """The mean of each row over equal `spans`, when it is interpolated linearly."""
    count = rows.shape[1]
    padded = np.pad(rows, ((0, 0), (1, 1)), beyond)
    sums = padded.cumsum(1) - padded / 2
    edges = np.linspace(0.5, count + 0.5, spans + 1)
    before, past = edges.astype(int), edges % 1
    integrals = sums[:, before] + past * (
        padded[:, before] * (1 - past / 2) + padded[:, before + 1] * past / 2
    )
    return np.asarray(np.diff(integrals, axis=1) * (spans / count))


def _hilbert_curve(side: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The columns and rows of a square's cells."""
    x = y = np.zeros(1, np.intp)
    for half in 1 << np.arange(side.bit_length() - 1):
        x, y = np.r_[y, x, x + half, 2 * half - 1 - y], np.r_[x, y + half, y + half, half - 1 - x]
    return x, y
