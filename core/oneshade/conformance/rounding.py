"""Finds the pixels in which two drivers differ only because they round vertices differently.

Rounding moves what a pixel shows by up to 1/32 of its width, which a sharp reflection or the border of a
pattern turns into a large difference. One driver shows how large, by drawing the scene moved that far.
"""

import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np

from oneshade.conformance.cases import variation
from oneshade.conformance.measures import Mask, Picture
from oneshade.scene import Camera, Scene

NUDGE = 1 / 32
"""The most that a vertex moves, in pixels, on the coarsest grid that Vulkan allows."""

# The corners may miss a peak between them, so a pixel's range is widened by this share of itself.
_MARGIN = 0.25
_FLOAT_ROUNDING = 0.0005


def nudged(scenes: Sequence[Scene]) -> list[list[Scene]]:
    """The scenes, once for each corner of the square that a rounded vertex stays within."""
    corners = itertools.product((-NUDGE, NUDGE), repeat=2)
    return [[_moved(scene, x, y) for scene in scenes] for x, y in corners]


def within(picture: Picture, others: Sequence[Picture]) -> Mask:
    """The pixels at which every output lies between the least and the greatest of the `others`."""
    inside = []
    for name, image in picture.items():
        values = np.array([np.atleast_3d(other[name]) for other in others], float)
        low, high = values.min(axis=0), values.max(axis=0)
        slack = _MARGIN * (high - low)
        slack += _FLOAT_ROUNDING * np.abs(high) if image.dtype.kind == "f" else image.dtype == np.uint8
        distance = np.abs(np.atleast_3d(image) - (low + high) / 2)
        inside.append((distance <= (high - low) / 2 + slack).all(axis=-1))
    return np.asarray(np.all(inside, axis=0))


def _moved(scene: Scene, x: float, y: float) -> Scene:
    size = scene.options["size"]
    camera = (scene.camera or Camera.framing(scene, size)).for_size(size)
    lens, half_height = camera.lens, size[1] / 2
    lens = lens._replace(shift_x=lens.shift_x + x / half_height, shift_y=lens.shift_y + y / half_height)
    twin = variation(scene)
    twin.camera = dataclasses.replace(camera, lens=lens)
    return twin
