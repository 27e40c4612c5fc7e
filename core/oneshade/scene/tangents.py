"""Tangents that agree with MikkTSpace, in which normal maps are baked.

Mikkelsen 2008, "Simulation of Wrinkled Surfaces Revisited". Each corner's tangent is the
angle-weighted mean over the triangles that fan around its vertex with the same handedness.
Vectors here are (3, ...) arrays, so that each component is contiguous.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def tangents_of(positions: Array, given: Array | None, uvs: Array, triangles: Array) -> tuple[Array, ...]:
    """Tangents for the `given` normals, or for flat ones. A vertex is split where its corners disagree.

    Returns the vertex that each new one comes from, the new triangles, and the new vertices' tangents.
    """
    corners = np.ascontiguousarray(triangles.T, np.intp)
    with np.errstate(all="ignore"):
        points = positions.T.take(corners, 1)
        edges = np.roll(points, -1, 1) - points
        along_u, handedness = _triangle_tangents(edges, uvs.T.take(corners, 1))
        if given is None:
            facing = _unit(np.cross(_unit(edges[:, 0]), _unit(edges[:, 1]), axis=0))
            tangents = _finished(along_u, facing, handedness).repeat(3, 0)
            return triangles.ravel(), np.arange(corners.size).reshape(-1, 3), tangents
        normals = _unit(given.T).take(corners, 1)
        leaving, arriving = _flattened(edges, normals), _flattened(np.roll(edges, 1, 1), normals)
        angles = np.arccos(np.clip(-_dot(leaving, arriving), -1, 1))
        shares = (_flattened(along_u[:, None], normals) * angles).reshape(3, -1)
        welded = _weld(np.hstack([positions, given, uvs]))[corners]
        fans = _fans(welded, handedness)
        _, first, indices = np.unique(
            corners.ravel() * fans.size + fans, return_index=True, return_inverse=True
        )
        fan = fans[first]
        sums = np.array([np.bincount(fans, share)[fan] for share in shares])
        tangents = _finished(sums, normals.reshape(3, -1)[:, first], handedness[fan % len(handedness)])
    return corners.ravel()[first], indices.reshape(3, -1).T, tangents


def _triangle_tangents(edges: Array, uvs: Array) -> tuple[Array, Array]:
    """The direction in which u grows, and w: 1, -1 where the image is mirrored, or 0 with no area."""
    (du1, du2), (dv1, dv2) = uvs[:, 1:] - uvs[:, :1]
    winding = np.sign(np.nan_to_num(du1 * dv2 - du2 * dv1))
    along_u = _unit(dv2 * edges[:, 0] + dv1 * edges[:, 2]) * winding
    sound = along_u.any(0) & edges.any(0).all(0)
    return along_u * sound, -winding * sound  # The bitangent points up the image, against v.


def _weld(rows: Array) -> Array:
    """For each row, one number that all equal rows share."""
    bits = (rows + np.float32(0)).view(np.uint32)  # Adding zero turns -0 into 0.
    key = np.zeros(len(bits), np.uint64)
    for column in bits.T:
        key = (key ^ key >> np.uint64(29) ^ column) * np.uint64(0x9E3779B97F4A7C15)
    order = np.argsort(key)
    ordered, numbers = bits[order], np.zeros(len(bits), np.intp)
    numbers[order[1:]] = (ordered[1:] != ordered[:-1]).any(1).cumsum()
    return numbers


def _fans(vertices: Array, handedness: Array) -> Array:
    """For each corner, the lowest corner that it is joined to around its vertex, across shared edges."""
    triangles = len(handedness)
    start, end, sides = vertices.ravel(), np.roll(vertices, -1, 0).ravel(), np.tile(handedness, 3)
    edge = (np.minimum(start, end) * (start.max() + 1) + np.maximum(start, end)) * 2 + (sides > 0)
    usable = np.flatnonzero(sides)
    order = usable[np.argsort(edge[usable])]
    a, b = order[:-1], order[1:]
    paired = (edge[a] == edge[b]) & (start[a] == end[b])
    a, b = a[paired], b[paired]
    # Each corner leads to the next around the vertex. Doubling the step covers a fan in a few rounds.
    forward, backward, fans = (np.arange(len(start)) for _ in range(3))
    for one, other in ((a, b), (b, a)):
        neighbour = (other + triangles) % len(start)
        forward[one], backward[neighbour] = neighbour, one
    while not np.array_equal(lowest := np.minimum(fans, np.minimum(fans[forward], fans[backward])), fans):
        fans, forward, backward = lowest, forward[forward], backward[backward]
    # A triangle with no area borrows from any other at the same vertex.
    lender, idle = np.full(start.max() + 1, -1), np.flatnonzero(sides == 0)
    lender[start[usable]] = fans[usable]
    fans[idle] = np.where(lender[start[idle]] < 0, idle, lender[start[idle]])
    return fans


def _finished(directions: Array, normals: Array, handedness: Array) -> Array:
    """(N, 4) tangents. Where the coordinates give no direction, any across the normal will do."""
    tangents = _unit(directions)
    lost = ~tangents.any(0)
    axes = np.eye(3)[:, np.abs(normals[:, lost]).argmin(0)]
    tangents[:, lost] = _flattened(axes, normals[:, lost])
    return np.ascontiguousarray(np.vstack([tangents, np.where(handedness < 0, -1, 1)]).T, np.float32)


def _dot(a: Array, b: Array) -> Array:
    return np.asarray(a[0] * b[0] + a[1] * b[1] + a[2] * b[2])


def _unit(vectors: Array) -> Array:
    """Normalised, or zero. Scaling first keeps the squares of tiny vectors from vanishing."""
    scaled = vectors / np.abs(vectors).max(0)
    scaled /= np.sqrt(_dot(scaled, scaled))
    scaled[np.isnan(scaled)] = 0
    return np.asarray(scaled)


def _flattened(vectors: Array, normals: Array) -> Array:
    return _unit(vectors - normals * _dot(vectors, normals))
