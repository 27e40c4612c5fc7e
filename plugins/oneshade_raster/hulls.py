"""The outlines of meshes, which tell how much work glass needs, and whose backs are hidden."""

import weakref
from dataclasses import dataclass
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
_stars: weakref.WeakKeyDictionary[Mesh, bool] = weakref.WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Hulls:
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
        return Hulls(self.items[chosen], self.radii[chosen], self.sealed[chosen], self.walls[chosen])


def sealed_solids(draws: DrawList, items: Items) -> NDArray[np.bool_]:
    """Whether each batch is opaque and double-sided, and shows no back to a camera outside it."""
    sealed = np.zeros(len(draws.batches), bool)
    slots = np.diff(draws.first_slots, append=len(draws.items)).tolist()
    for index, batch in enumerate(draws.batches):
        # Merged meshes are too small to repay their tests.
        if batch.material.instance.double_sided and batch.stops_light and batch.instances == slots[index]:
            mesh = items.meshes[items.mesh[draws.items[batch.first_slot]]]
            if mesh is mesh.rest and mesh.topology == "triangles":
                if mesh not in _stars:
                    _stars[mesh] = _is_star_shaped(mesh)
                sealed[index] = _stars[mesh]
    return sealed


def _is_star_shaped(mesh: Mesh) -> bool:
    """Whether it is closed, and all its faces look away from its middle. Then no part is inside out."""
    points, radius = _centred(mesh)
    for step in (len(mesh.indices) // _TRIED_CORNERS + 1, 1):  # Most meshes fail among a few faces.
        if _cone_volumes(points, mesh.indices[::step]).min() < 0:
            return False
    return radius > 0 and _is_closed(points, mesh.indices)


def _is_thin_glass(material: MaterialInstance) -> bool:
    """A leaf is not, since nothing shows through it."""
    passing = {parameter.name for parameter in material.parameters if "Transmits" in parameter.marks}
    is_leaf = bool(passing) and all(name.startswith("diffuse_transmission") for name in passing)
    return material.transmits and not material.solid and not is_leaf


def _measured(mesh: Mesh) -> _Shape:
    points, radius = _centred(mesh)
    if mesh.topology != "triangles" or radius == 0:
        return _Shape(radius, False, 1)
    closed = _is_closed(points, mesh.indices) and bool(_cone_volumes(points, mesh.indices).sum() > 0)
    return _Shape(radius, closed, _crossings(points, mesh.indices))


def _centred(mesh: Mesh) -> tuple[NDArray[Any], float]:
    """Its positions within the unit ball about the middle of its box, and that ball's true radius."""
    points = mesh.positions - mesh.bounds.mean(0, dtype=np.float32)
    radius = float(np.sqrt(np.einsum("ij,ij->i", points, points).max()))
    return points / (radius or 1), radius


def _crossings(points: NDArray[Any], triangles: NDArray[Any]) -> int:
    """1 for a flat mesh, 2 for a convex one, and else `MOST_WALLS`. Of a large mesh, a part is tried."""
    a, b, c = points[triangles[:: len(triangles) // _TRIED_FACES + 1]].swapaxes(0, 1)
    corners = points[triangles.ravel()[:: triangles.size // _TRIED_CORNERS + 1]]
    normals = np.cross(b - a, c - a)
    lengths = np.linalg.norm(normals, axis=1) + 1e-4  # So that slivers, whose planes are only rounding, fade.
    heights = (corners @ normals.T - (a * normals).sum(1)) / lengths
    dent, depth = sorted((heights.max(), -heights.min()))
    return 1 if depth < _FLAT else 2 if dent < _DENT * depth else MOST_WALLS


def _cone_volumes(points: NDArray[Any], triangles: NDArray[Any]) -> NDArray[Any]:
    """Six times the volume between each face and the origin, which is negative if the face looks at that."""
    a, b, c = points.take(triangles.T, 0)
    return np.asarray(np.einsum("ij,ij->i", a, np.cross(b - a, c - a)))


def _is_closed(points: NDArray[Any], triangles: NDArray[Any]) -> bool:
    """Whether each edge is also run along the other way. Sums of 64-bit hashes show that with no sort."""
    cells = np.rint(points / _WELD).astype(np.int64) @ (1 << np.array([0, 21, 42]))
    names = _scrambled(cells.view(np.uint64))
    starts, ends = names.take(triangles), _scrambled(names).take(triangles)
    return bool((starts * (ends[:, [1, 2, 0]] - ends[:, [2, 0, 1]])).sum() == 0)


def _scrambled(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The last step of SplitMix64 (Steele et al. 2014)."""
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
        words = (words ^ words >> np.uint64(shift)) * np.uint64(factor)
    return words
