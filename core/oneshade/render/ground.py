"""The ground that shows only a shadow: where it lies, and where an environment's light on it comes from."""

from typing import NamedTuple

import numpy as np

from oneshade.render.inputs import FrameInputs
from oneshade.render.sky import SkyCells
from oneshade.scene import Floats, Image

_DIRECTIONS = 4096
_CELLS_ACROSS = 512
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
    return inputs.cache.get("sky light", lambda: _sky_light(image), source=image)


def _sky_light(image: Image | None) -> SkyLight:
    cells = SkyCells(image.pixels if image else np.ones((1, 1, 3), np.float32), _CELLS_ACROSS)
    directions = cells.directions()
    irradiance = cells.radiance(_LUMINANCE) * cells.solid_angles * np.maximum(directions[:, 1], 0)
    return SkyLight(_median_cut(directions[cells.picked(irradiance, _DIRECTIONS)]), float(irradiance.sum()))


def _median_cut(points: Floats) -> Floats:
    """A power of two of points, in the order of a k-d tree's leaves."""
    groups = points[None]
    while groups.shape[1] > 1:
        widest = groups.var(1).argmax(1)[:, None, None]
        order = np.take_along_axis(groups, widest, 2).argsort(1, kind="stable")
        groups = np.take_along_axis(groups, order, 1).reshape(2 * len(groups), -1, 3)
    return groups[:, 0]
