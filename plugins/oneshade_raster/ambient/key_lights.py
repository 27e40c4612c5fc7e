"""Finds an environment's few small, bright lights, for key_lights.slang."""

import numpy as np
from numpy.typing import NDArray

from oneshade.pipeline import EnvironmentImage, SkyCells

MOST_KEY_LIGHTS = 4
KEY_ROWS = 7  # Of `KeyLights`.

_CELLS_ACROSS = 256
_REACH = 0.1  # The most radians from a light's middle to its edge.
_LEAST_SHARE = 0.04  # Of all the environment's light.
_CANDIDATES = 64  # The brightest cells, which are tried as middles.


def key_lights(environment: EnvironmentImage) -> NDArray[np.float32]:
    """A column of `KeyLights` for each light."""
    cells = SkyCells(environment.image.pixels, _CELLS_ACROSS)
    toward = cells.directions().astype(np.float32)
    colors = np.stack([cells.radiance(each) * cells.solid_angles for each in np.eye(3) / environment.unit], 1)
    left = colors.sum(1)
    least, found = _LEAST_SHARE * left.sum(), []
    for _ in range(MOST_KEY_LIGHTS):
        discs = toward[np.argpartition(left, -_CANDIDATES)[-_CANDIDATES:]] @ toward.T > np.cos(_REACH)
        inside = max(discs, key=lambda disc: left[disc].sum()) & (left > 0)
        if left[inside].sum() <= least:
            break
        shares = left[inside] / left[inside].sum()
        middle = shares @ toward[inside]
        middle /= np.linalg.norm(middle)
        radius = 1.5 * shares @ np.linalg.norm(toward[inside] - middle, axis=1)  # That of an even disc.
        found.append([*middle, max(radius, np.pi / _CELLS_ACROSS), *colors[inside].sum(0)])
        left[inside] = 0
    return np.array(found, np.float32).reshape(-1, KEY_ROWS).T
