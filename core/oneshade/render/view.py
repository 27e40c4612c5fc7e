"""A camera's clip planes and frustum, and the `Camera` struct that shaders see."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.device import dtype_of
from oneshade.scene import Camera
from oneshade.scene.camera import Lens
from oneshade.scene.values import Floats, Vec3
from oneshade_slang import reflect

# Depth is reversed and float32, so even this ratio of near to far loses nothing.
_NEAREST = 1e-7


class Boxes(NamedTuple):
    """Boxes along the axes, as two (N, 3) arrays: their centres and half their extents."""

    centres: Floats
    radii: Floats

    def take(self, chosen: NDArray[Any]) -> "Boxes":
        return Boxes(self.centres[chosen], self.radii[chosen])


def clip_planes(camera: Camera, bounds: Floats) -> tuple[float, float]:
    """The camera's near and far distances. Those that it leaves open are fitted around `bounds`."""
    near, far = camera.near, camera.far
    if near is not None and far is not None:
        return near, far
    low, high = bounds.tolist()
    _, _, back, eye = camera.pose[:3].T.tolist()
    depth = sum([(e - (a + b) / 2) * z for e, z, a, b in zip(eye, back, low, high, strict=True)])
    radius = 0.505 * math.dist(low, high) + 1e-4 * abs(depth) or 1.0
    if far is None:
        far = max(depth + radius, (near or 0.0) + radius)
    if near is None:
        near = max(min(depth - radius, far / 2), 0.0 if camera.lens.orthographic else _NEAREST * far)
    return near, far


def pack_camera(
    camera: Camera,
    size: tuple[int, int],
    planes: tuple[float, float],
    exposure: float = 1.0,
    origin: Vec3 = (0.0, 0.0, 0.0),
) -> NDArray[np.void]:
    """The `Camera` struct of shaders, for a camera whose position is measured from `origin`."""
    lens, (near, far), squeeze = camera.lens, planes, size[1] / size[0]
    right, up, back, eye = camera.pose[:3].T.tolist()
    span = far - near
    fields = {
        "eye": eye,
        "position": [a + b for a, b in zip(origin, eye, strict=True)],
        "right": right,
        "up": up,
        "back": back,
        "scale": (lens.scale_x * squeeze, lens.scale_y),
        "shift": (lens.shift_x * squeeze, lens.shift_y),
        "skew": lens.skew * squeeze,
        "perspective": not lens.orthographic,
        "depth_map": (-1 / span, far / span) if lens.orthographic else (-near / span, near * far / span),
        "size": size,
        "near": near,
        "far": far,
        "exposure": exposure,
    }
    dtype = camera_dtype()
    record = np.zeros(1, dtype)
    record[0] = tuple([fields[name] for name in dtype.names or ()])
    return record


@functools.cache
def camera_dtype() -> np.dtype[np.void]:
    return dtype_of(reflect("Camera"))


@functools.lru_cache(maxsize=16)
def _sides(lens: Lens, size: tuple[int, int]) -> tuple[Floats, Floats]:
    """The normals, as columns, and the offsets of the picture's four sides in the camera's frame."""
    # Each is a pixel further out, for points and lines, which are wider than their boxes.
    across, up = (size[0] + 2) / size[1], (size[1] + 2) / size[1]
    x, y = (lens.scale_x, lens.skew), (0.0, lens.scale_y)
    # A side is a × (x, y) + reach × w ≥ 0 in the camera's frame, where w is the depth or 1.
    sides = [
        (sign * a, sign * b, half + sign * shift)
        for (a, b), half, shift in ((x, across, lens.shift_x), (y, up, lens.shift_y))
        for sign in (1, -1)
    ]
    planes = np.array([(a, b, 0, reach) if lens.orthographic else (a, b, -reach, 0) for a, b, reach in sides])
    return planes[:, :3].T.copy(), planes[:, 3].copy()


def in_view(boxes: Boxes, camera: Camera, size: tuple[int, int]) -> NDArray[np.bool_]:
    """Whether each box reaches inside all four sides of the picture."""
    normals, offsets = _sides(camera.lens, size)
    normals = camera.pose[:3, :3] @ normals
    inside = (boxes.centres - camera.pose[:3, 3]) @ normals + boxes.radii @ abs(normals) + offsets
    return np.asarray((inside >= 0).all(1))
