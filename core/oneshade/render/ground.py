"""The ground that shows only a shadow: where it lies, and where an environment's light on it comes from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.render.device_scene.environment import resized
from oneshade.render.inputs import FrameInputs
from oneshade.scene import Floats, Image

_DIRECTIONS = 4096
_NARROWEST, _WIDEST = 64, 512  # Widths of the image that they are drawn from.
_LUMINANCE = (0.2126, 0.7152, 0.0722)


class SkyLight(NamedTuple):
    """The light of an environment's image on level ground, for an intensity of 1 and no rotation.

    Each of the `directions` stands for an equal share of the `irradiance`, which is a luminance. Each half
    of them lies together in the sky, as does each half of those, and so on.
    """

    directions: Floats
    irradiance: float


def ground_height(inputs: FrameInputs) -> float:
    """The ground's y, measured from the scene's origin on the device. Nothing is below it."""
    instances = inputs.scene.instances
    return min(instances.lowest, inputs.options.ground_height - instances.origin[1])


def sky_light(inputs: FrameInputs, image: Image | None) -> SkyLight:
    """The light on the ground from an equirectangular image, or with None, from an even sky."""
    return inputs.cache.get(
        "sky light",
        lambda: _sky_light(image.pixels if image else np.ones((1, 1, 3), np.float32)),
        source=image,
    )


def _sky_light(pixels: NDArray[np.float32]) -> SkyLight:
    width = min(max(pixels.shape[1] // 4 * 4, _NARROWEST), _WIDEST)
    brightness = resized(pixels, (width, width // 2))[: width // 4, :, :3] @ _LUMINANCE
    edges = np.sin(np.linspace(0, np.pi / 2, width // 4 + 1)) ** 2  # Equal steps of this give equal light.
    flux = brightness * np.diff(edges)[:, None] * (np.pi / width)

    # A Fibonacci lattice picks a row by its light, and then a place along that row.
    steps = np.arange(_DIRECTIONS) + 0.5
    sums = np.concatenate([[0], np.cumsum(flux / (flux.sum() or 1) + 1e-12)])
    starts = sums[::width]
    rows = np.interp(steps / _DIRECTIONS * sums[-1], starts, np.arange(len(starts)))
    row = rows.astype(int)
    along = starts[row] + steps * 0.6180339887 % 1 * np.diff(starts)[row]
    azimuth = (np.interp(along, sums, np.arange(len(sums))) / width - row - 0.5) * 2 * np.pi
    level = np.sqrt(np.interp(rows, np.arange(len(edges)), edges))
    directions = np.stack([level * np.cos(azimuth), np.sqrt(1 - level**2), level * np.sin(azimuth)], 1)
    return SkyLight(_median_cut(directions), float(flux.sum()))


def _median_cut(points: Floats) -> Floats:
    """A power of two of points, in the order of a k-d tree's leaves."""
    groups = points[None]
    while groups.shape[1] > 1:
        widest = groups.var(1).argmax(1)[:, None, None]
        order = np.take_along_axis(groups, widest, 2).argsort(1, kind="stable")
        groups = np.take_along_axis(groups, order, 1).reshape(2 * len(groups), -1, 3)
    return groups[:, 0]
