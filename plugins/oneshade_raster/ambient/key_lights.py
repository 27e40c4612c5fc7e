"""Finds an environment's few small, bright lights, for key_lights.slang."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.pipeline import EnvironmentImage, SkyCells

MOST_KEY_LIGHTS = 4
KEY_ROWS = 7  # Of `KeyLights`.

_CELLS_ACROSS = 256
_REACH = 0.1  # The most radians from a light's middle to its edge.
_LEAST_RADIUS = np.float32(np.pi / _CELLS_ACROSS)
_LEAST_SHARE = 0.04  # Of all the environment's light.
_CANDIDATES = 64  # The brightest cells, which are tried as middles.

Array = NDArray[Any]


class KeyLights:
    """`columns` has one of the Slang struct's for each light."""

    def __init__(self, environment: EnvironmentImage) -> None:
        self._cells, self._unit = SkyCells(environment.image.pixels, _CELLS_ACROSS), environment.unit
        self._toward = self._cells.directions().astype(np.float32)
        channels = [self._cells.radiance(each) * self._cells.solid_angles for each in np.eye(3) / self._unit]
        self._colors = np.stack(channels, 1)
        self._discs = list(self._brightest())
        self.columns = np.array([*map(self._column, self._discs)], np.float32).reshape(-1, KEY_ROWS).T

    def to_pixels(self, gradient: Array) -> Array:
        """The gradient of the image, from that of the columns. Each light keeps the cells that it has."""
        d_colors = np.zeros_like(self._colors)
        for inside, column, d_column in zip(self._discs, self.columns.T, gradient.T, strict=False):
            toward, weights, middle = self._toward[inside], self._colors[inside].sum(1), column[:3]
            distances = np.linalg.norm(toward - middle, axis=1)
            d_radius = d_column[3] * (column[3] > _LEAST_RADIUS) / weights.sum()
            d_middle = d_column[:3] + 1.5 * d_radius * (weights / (distances + 1e-9)) @ (middle - toward)
            d_middle -= middle * (d_middle @ middle)
            d_weights = toward @ d_middle / (weights @ toward @ middle) + d_radius * (
                1.5 * distances - column[3]
            )
            d_colors[inside] = d_column[4:] + d_weights[:, None]
        return self._cells.to_pixels(d_colors * self._cells.solid_angles[:, None] / self._unit)

    def _brightest(self) -> Iterator[Array]:
        """For each light, whether each cell is in it."""
        toward, left = self._toward, self._colors.sum(1)
        least, free = _LEAST_SHARE * left.sum(), np.ones(len(left), bool)
        for _ in range(MOST_KEY_LIGHTS):
            discs = toward[np.argpartition(left, -_CANDIDATES)[-_CANDIDATES:]] @ toward.T > np.cos(_REACH)
            inside = max(discs, key=lambda disc: left[disc].sum()) & free
            if left[inside].sum() <= least:
                break
            yield inside
            left[inside], free[inside] = 0, False

    def _column(self, inside: Array) -> list[Any]:
        toward, colors = self._toward[inside], self._colors[inside]
        shares = colors.sum(1) / colors.sum()
        middle = shares @ toward
        middle /= np.linalg.norm(middle)
        radius = 1.5 * shares @ np.linalg.norm(toward - middle, axis=1)  # That of an even disc.
        return [*middle, max(radius, _LEAST_RADIUS), *colors.sum(0)]
