"""The outlines of transparent meshes, which tell how much work glass needs."""

import weakref
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.pipeline import DrawList, MaterialInstance
from oneshade.scene import Items, Mesh

_WELD = 1e-6  # Of a mesh's radius. Corners this close are one.
_FLAT = 1e-3  # Of a mesh's radius. A corner this close to a face's plane lies in it.
_DENT = 0.03  # Of a mesh's depth. One whose corners were rounded by less still counts as convex.
_TRIED_FACES, _TRIED_CORNERS = 4096, 256
MOST_WALLS = 4


class _Shape(NamedTuple):
    radius: float
    closed: bool
    crossings: int  # The most faces that a line meets, up to `MOST_WALLS`.


# So that glass is not measured again each time that something else deforms.
_shapes: weakref.WeakKeyDictionary[Mesh, _Shape] = weakref.WeakKeyDictionary()


class Hulls(NamedTuple):
    """For each of some batches: its item, and a ball around it about the middle of its box.

    `radii` are in the mesh's own units. A batch is `sealed` if it is glass whose back faces are drawn, but
    cannot be seen from outside. `walls` is how many of its faces may show through each other in a pixel.
    """

    items: NDArray[np.intp]
    radii: NDArray[np.float64]
    sealed: NDArray[np.bool_]
    walls: NDArray[np.intp]

    @classmethod
    def of(cls, draws: DrawList, items: Items) -> "Hulls":
        """The hulls of all batches. Only those of glass, and of what is blended, have a radius."""
        first = draws.items[draws.first_slots]
        hulls = cls(first, np.zeros(len(first)), np.zeros(len(first), bool), np.ones(len(first), np.intp))
        for index in np.flatnonzero(draws.is_sorted).tolist():
            mesh, material = items.meshes[items.mesh[first[index]]], draws.batches[index].material.instance
            shape = _shapes[mesh] = _shapes.get(mesh) or _measured(mesh)
            hulls.radii[index] = shape.radius
            hulls.sealed[index] = shape.closed and material.double_sided and material.alpha_mode == "opaque"
            if _is_thin_glass(material) and (material.double_sided or shape.crossings > 2):
                hulls.walls[index] = shape.crossings
        return hulls

    def take(self, chosen: Any) -> "Hulls":
        return Hulls(*(column[chosen] for column in self))


def _is_thin_glass(material: MaterialInstance) -> bool:
    """A leaf is not, since nothing shows through it."""
    passing = {parameter.name for parameter in material.parameters if "Transmits" in parameter.marks}
    is_leaf = bool(passing) and all(name.startswith("diffuse_transmission") for name in passing)
    return material.transmits and not material.solid and not is_leaf


def _measured(mesh: Mesh) -> _Shape:
    points = mesh.positions - (mesh.positions.min(0) + mesh.positions.max(0)) / 2
    radius = float(np.linalg.norm(points, axis=1).max())
    if mesh.topology != "triangles" or radius == 0:
        return _Shape(radius, False, 1)
    points = points / radius
    return _Shape(radius, _is_closed(points, mesh.indices), _crossings(points, mesh.indices))


def _crossings(points: NDArray[Any], triangles: NDArray[Any]) -> int:
    """1 for a flat mesh, 2 for a convex one, and else `MOST_WALLS`. Of a large mesh, a part is tried."""
    a, b, c = points[triangles[:: len(triangles) // _TRIED_FACES + 1]].swapaxes(0, 1)
    corners = points[triangles.ravel()[:: triangles.size // _TRIED_CORNERS + 1]]
    normals = np.cross(b - a, c - a)
    lengths = np.linalg.norm(normals, axis=1) + 1e-4  # So that slivers, whose planes are only rounding, fade.
    heights = (corners @ normals.T - (a * normals).sum(1)) / lengths
    dent, depth = sorted((heights.max(), -heights.min()))
    return 1 if depth < _FLAT else 2 if dent < _DENT * depth else MOST_WALLS


def _is_closed(points: NDArray[Any], triangles: NDArray[Any]) -> bool:
    """Whether each edge is also run along the other way, and the faces are turned outward."""
    _, welded = np.unique(np.rint(points / _WELD).astype(int), axis=0, return_inverse=True)
    corners = welded.ravel()[triangles]
    starts, ends = corners.ravel(), np.roll(corners, 1, axis=1).ravel()
    forward, backward = np.sort(starts * len(points) + ends), np.sort(ends * len(points) + starts)
    return bool((forward == backward).all() and np.linalg.det(points[triangles]).sum() > 0)
