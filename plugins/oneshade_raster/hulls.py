"""The outlines of transparent meshes, which tell what work can be left out for glass."""

import weakref
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.pipeline import Batch, DrawList
from oneshade.scene import Items, Mesh

_WELD = 1e-6  # Of a mesh's radius. Corners this close are one.
# So that glass is not measured again each time that something else deforms.
_known: weakref.WeakKeyDictionary[Mesh, dict[bool, tuple[float, bool]]] = weakref.WeakKeyDictionary()


class Hulls(NamedTuple):
    """For each of some batches: its item, and a ball around it about the middle of its box.

    `radii` are in the mesh's own units. A batch is `sealed` if it is glass whose back faces are drawn, but
    cannot be seen from outside.
    """

    items: NDArray[np.intp]
    radii: NDArray[np.float64]
    sealed: NDArray[np.bool_]

    @classmethod
    def of(cls, draws: DrawList, items: Items) -> "Hulls":
        """The hulls of all batches. Only those of glass, and of what is blended, have a radius."""
        first = draws.items[np.array([batch.first_slot for batch in draws.batches], np.intp)]
        hulls = cls(first, np.zeros(len(first)), np.zeros(len(first), bool))
        for index, (batch, mesh) in enumerate(zip(draws.batches, items.mesh[first].tolist(), strict=True)):
            if batch.material.is_sorted:
                hulls.radii[index], hulls.sealed[index] = _measured(
                    items.meshes[mesh], _hides_its_back(batch)
                )
        return hulls

    def take(self, chosen: Any) -> "Hulls":
        return Hulls(self.items[chosen], self.radii[chosen], self.sealed[chosen])


def _hides_its_back(batch: Batch) -> bool:
    material = batch.material.instance
    return (
        material.double_sided and material.alpha_mode == "opaque" and batch.geometry.topology == "triangles"
    )


def _measured(mesh: Mesh, may_seal: bool) -> tuple[float, bool]:
    if (known := _known.setdefault(mesh, {}).get(may_seal)) is not None:
        return known
    points = mesh.positions - (mesh.positions.min(0) + mesh.positions.max(0)) / 2
    radius = float(np.linalg.norm(points, axis=1).max())
    _known[mesh][may_seal] = radius, may_seal and radius > 0 and _is_closed(points / radius, mesh.indices)
    return _known[mesh][may_seal]


def _is_closed(points: NDArray[Any], triangles: NDArray[Any]) -> bool:
    """Whether each edge is also run along the other way, and the faces are turned outward."""
    corners = np.unique(np.rint(points / _WELD).astype(int), axis=0, return_inverse=True)[1].ravel()[
        triangles
    ]
    starts, ends = corners.ravel(), np.roll(corners, 1, axis=1).ravel()
    forward, backward = np.sort(starts * len(points) + ends), np.sort(ends * len(points) + starts)
    return bool((forward == backward).all() and np.linalg.det(points[triangles]).sum() > 0)
