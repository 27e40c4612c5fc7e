"""Triangulates polygons, and finds the normals of triangles."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def spans(starts: Array, sizes: Array, step: int = 1) -> Array:
    """Runs of `sizes` numbers that count up from `starts`, end to end."""
    return np.asarray(
        (starts - step * (sizes.cumsum() - sizes)).repeat(sizes) + step * np.arange(sizes.sum())
    )


def cross_products(positions: Array, indices: Array) -> Array:
    """For each triangle, a vector toward its front that is twice its area long."""
    a, b, c = (positions.take(column, 0) for column in indices.T)
    return np.cross(b - a, c - a)


def dots(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("...i,...i", a, b))


def triangulate(points: Array, corners: Array, sizes: Array) -> tuple[Array, Array]:
    """Rows of three positions in `corners`, and the polygon that each row comes from.

    `corners` lists each polygon's vertices in turn, and `sizes` how many it has. Polygons may be concave.
    """
    if (sizes == 3).all():
        return np.arange(len(corners)).reshape(-1, 3), np.arange(len(sizes))
    starts, counts = sizes.cumsum() - sizes, np.maximum(sizes - 2, 0)
    polygon, first = np.arange(len(sizes)).repeat(counts), counts.cumsum() - counts
    hub = starts[polygon]
    rim = hub + np.arange(len(polygon)) - first[polygon]
    rows = np.stack([hub, rim + 1, rim + 2], 1)
    # A fan is right unless one of its triangles faces away from the polygon as a whole.
    doubtful = np.flatnonzero(sizes[polygon] > 3)
    a, b, c = points[corners[rows[doubtful].T]].astype(float)
    facing, owner = np.cross(b - a, c - a), polygon[doubtful]
    normals = np.stack([np.bincount(owner, each, len(sizes)) for each in facing.T], 1)
    concave = np.unique(owner[(facing * normals[owner]).sum(1) < 0])
    quads = concave[sizes[concave] == 4]
    rows[first[quads, None] + (0, 1)] = starts[quads, None, None] + np.array([(1, 2, 3), (1, 3, 0)])
    kept = np.ones(len(rows), bool)
    for index in concave[sizes[concave] > 4]:
        outline = points[corners[starts[index] : starts[index] + sizes[index]]]
        clipped = starts[index] + _clip_ears(outline, normals[index])[: counts[index]]
        rows[first[index] : first[index] + len(clipped)] = clipped
        kept[first[index] + len(clipped) : first[index] + counts[index]] = False
    return (rows, polygon) if kept.all() else (rows[kept], polygon[kept])


def _clip_ears(outline: Array, normal: Array) -> Array:
    import mapbox_earcut

    flat = np.ascontiguousarray(np.delete(outline, np.abs(normal).argmax(), 1), float)
    rows = mapbox_earcut.triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3)
    a, b, c = outline[rows.T]
    return np.where((np.cross(b - a, c - a) @ normal < 0)[:, None], rows[:, ::-1], rows).astype(np.intp)
