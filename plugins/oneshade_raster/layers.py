"""Sorts transparent batches into layers. Glass shows what the layers before its own have drawn."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.pipeline import Boxes, FrameInputs
from oneshade.scene import Camera
from oneshade_raster.hulls import Hulls
from oneshade_raster.order import DrawOrder

# Glass shows through glass this many deep. Each layer costs a copy of the picture.
MOST_LAYERS = 4
MOST_COMPARED = 256  # Of the nearest batches.


def layers_of(inputs: FrameInputs, order: DrawOrder) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each of `order.transparent`: its layer, and the first layer of it and of what its box holds.

    Layer 0 is what comes before all glass.
    """
    layers = np.zeros(len(order.transparent), np.intp)
    if order.transparent_hulls is None or not order.glass.any():
        return layers, layers
    start = max(len(layers) - MOST_COMPARED, 0)
    boxes = inputs.scene.batches.boxes.take(order.transparent_indices[start:])
    hulls = order.transparent_hulls.take(slice(start, None))
    balls = _balls_overlap(boxes.centres, ball_radii(inputs, hulls), inputs.camera)
    covers = np.tril(balls & _boxes_overlap(boxes, inputs.camera), -1)

    # How much glass lies over each, counted from the front, since the nearest layers matter most.
    depths = np.zeros(len(covers), np.intp)
    for index in np.flatnonzero(covers.any(1))[::-1].tolist():
        depths = np.maximum(depths, covers[index] * (depths[index] + order.glass[start + index]))
    layers[:start] = 1
    layers[start:] = MOST_LAYERS - np.minimum(depths, MOST_LAYERS - 1)
    layers[: order.glass.argmax()] = 0

    first_held = layers.copy()
    if (hulls.walls > 1).any():
        reach = abs(boxes.centres[:, None] - boxes.centres) + 0.99 * boxes.radii
        holds = (reach <= boxes.radii[:, None]).all(2)
        first_held[start:] = np.where(holds, layers[start:], MOST_LAYERS).min(1)
    return layers, first_held


def ball_radii(inputs: FrameInputs, hulls: Hulls) -> Any:
    """Those of `hulls`, in metres."""
    stretch = np.linalg.norm(inputs.scene.instances.poses.world[hulls.items, :3, :3], 2, axis=(1, 2))
    return stretch * hulls.radii


def _balls_overlap(centres: Any, radii: Any, camera: Camera) -> Any:
    """For each pair of balls, whether they meet in the picture."""
    centres = (centres - camera.pose[:3, 3]) @ camera.pose[:3, :3]
    if camera.lens.orthographic:
        return np.linalg.norm(centres[:, None, :2] - centres[:, :2], axis=2) < radii[:, None] + radii
    distances = np.maximum(np.linalg.norm(centres, axis=1), 1e-30)
    angles = np.where(radii < distances, np.arcsin(np.minimum(radii / distances, 1)), np.pi)
    toward = centres / distances[:, None]
    return np.arccos(np.clip(toward @ toward.T, -1, 1)) < angles[:, None] + angles


def _boxes_overlap(boxes: Boxes, camera: Camera) -> Any:
    """For each pair of boxes, whether the rectangles around them in the picture meet."""
    turn = camera.pose[:3, :3]
    centres, radii = (boxes.centres - camera.pose[:3, 3]) @ turn, boxes.radii @ abs(turn)
    low, high = centres[:, :2] - radii[:, :2], centres[:, :2] + radii[:, :2]
    if not camera.lens.orthographic:
        depths = np.maximum([-centres[:, 2:] - radii[:, 2:], -centres[:, 2:] + radii[:, 2:]], 1e-30)
        low, high = (low / depths).min(0), (high / depths).max(0)
    before = (low[:, None] < high).all(2)
    return before & before.T
