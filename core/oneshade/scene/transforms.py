"""Building and combining 4x4 matrices, which act on column vectors."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oneshade.errors import Error
from oneshade.scene.values import Floats, frozen


def transform(
    translation: ArrayLike = (0, 0, 0), rotation: ArrayLike = (0, 0, 0), scale: ArrayLike = 1
) -> Floats:
    """Scale, then rotate, then translate.

    `rotation` is degrees about x, then y, then z, or a quaternion (x, y, z, w). Given N rows for
    any argument, the result is N matrices.
    """
    turn = frozen("rotation", rotation, float, (3,), (4,), (None, 3), (None, 4))
    stretch = frozen("scale", scale, float, (), (3,), (None, 3), (None, 1))
    shift = frozen("translation", translation, float, (3,), (None, 3))
    rotated = _from_angles(np.radians(turn)) if turn.shape[-1] == 3 else _from_quaternion(turn)
    try:
        linear = rotated * (stretch[..., None, :] if stretch.ndim else stretch)
        matrix = np.zeros((*np.broadcast_shapes(linear.shape[:-2], shift.shape[:-1]), 4, 4))
    except ValueError as error:
        raise Error("translation, rotation and scale must have the same number of rows.") from error
    matrix[..., :3, :3], matrix[..., :3, 3], matrix[..., 3, 3] = linear, shift, 1
    return matrix


def world_transforms(local: Floats, parents: NDArray[np.intp]) -> Floats:
    """Each node's transform under all those above it. `parents` has -1 for a root."""
    world, above = local.copy(), parents.copy()
    while (rows := np.flatnonzero(above >= 0)).size:  # Each turn doubles the generations that are covered.
        world[rows] = world[above[rows]] @ world[rows]
        above[rows] = above[above[rows]]
    return world


def invertible(matrix: Floats) -> bool:
    return bool(1e-30 < abs(np.linalg.det(matrix)) < np.inf)


def _from_angles(angles: Floats) -> Floats:
    (cx, cy, cz), (sx, sy, sz) = np.cos(angles).T, np.sin(angles).T
    return _matrix(
        (cy * cz, sx * sy * cz - cx * sz, cx * sy * cz + sx * sz),
        (cy * sz, sx * sy * sz + cx * cz, cx * sy * sz - sx * cz),
        (-sy, sx * cy, cx * cy),
    )


def _from_quaternion(quaternion: Floats) -> Floats:
    length = np.linalg.norm(quaternion, axis=-1, keepdims=True)
    if not length.all():
        raise Error("A rotation quaternion must not be zero.")
    x, y, z, w = (quaternion / length).T
    return _matrix(
        (1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)),
        (2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)),
        (2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)),
    )


def _matrix(*rows: tuple[Any, Any, Any]) -> Floats:
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))
