"""Finds an environment's few small, bright lights, for key_lights.slang."""

import numpy as np
from numpy.typing import NDArray

MOST_KEY_LIGHTS = 4
KEY_ROWS = 7  # Of `KeyLights`.
SEARCH_WIDTH = 256  # Of the image that they are looked for in.

_REACH = 0.1  # The most radians from a light's middle to its edge.
_LEAST_SHARE = 0.04  # Of all the environment's light.
_CANDIDATES = 64  # The brightest texels, which are tried as middles.


def key_lights(flux: NDArray[np.float32]) -> NDArray[np.float32]:
    """From an equirectangular image of radiance times solid angle: a column of `KeyLights` for each light."""
    height, width = flux.shape[:2]
    polar = (np.arange(height)[:, None] + 0.5) * np.pi / height
    azimuth = (np.arange(width) + 0.5) * 2 * np.pi / width - np.pi
    axes = np.sin(polar) * np.cos(azimuth), np.cos(polar), np.sin(polar) * np.sin(azimuth)
    toward = np.stack(np.broadcast_arrays(*axes), -1).reshape(-1, 3).astype(np.float32)
    colors = flux[..., :3].reshape(-1, 3)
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
        found.append([*middle, max(radius, np.pi / width), *colors[inside].sum(0)])
        left[inside] = 0
    return np.array(found, np.float32).reshape(-1, KEY_ROWS).T
