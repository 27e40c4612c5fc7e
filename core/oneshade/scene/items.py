"""A scene flattened into arrays, for whatever draws it."""

import copy
from collections.abc import Sequence
from functools import cached_property
from typing import cast

import numpy as np

from oneshade.errors import Error
from oneshade.scene.material import Material
from oneshade.scene.mesh import DeformedMesh, Mesh, work_out
from oneshade.scene.nodes import Node, NodeTable
from oneshade.scene.values import Floats

# Squares of coordinates must fit a float32.
FARTHEST = 1e18
# `reach` looks at the vertices of at least this many items before it lets boxes stand for the rest.
_OUTERMOST = 16
# A box that is this close to the vertices, as a share of the scene's size, is as good as they are.
_ROUNDING = 1e-9


class Items:
    """One item for each part of each node, and each instance. The scene makes new `Items` when that changes.

    `mesh` and `material` index `meshes` and `materials`; `node_id` is `Node.id`. A mesh that is far from
    its own origin appears as its `recentred` twin, with the offset in the item's world matrix.
    `deformed` has the deformed meshes by their places in `meshes`. Items that differ only in how those are
    deformed have the same `layout`.
    """

    def __init__(self, nodes: Sequence[Node], table: NodeTable) -> None:
        self.nodes = {node.id: node for node in nodes}
        meshes: dict[Mesh, int] = {}
        materials: dict[Material, int] = {}
        parts = [(node, *part) for node in nodes for part in node.parts if len(part.mesh.indices)]
        rows = [
            (node.id, meshes.setdefault(mesh, len(meshes)), materials.setdefault(material, len(materials)))
            for node, mesh, material in parts
        ]
        copies = [1 if node.instances is None else len(node.instances) for node, _, _ in parts]
        self.meshes, self.materials = list(meshes), list(materials)
        self.node_id, self.mesh, self.material = (
            np.array(rows, np.intp).reshape(-1, 3).repeat(copies, 0).T.copy()
        )
        instances = [node.instances for node, _, _ in parts if node.instances is not None]
        self._instances = np.concatenate(instances) if instances else None
        self._instanced = np.repeat([node.instances is not None for node, _, _ in parts], copies)
        origins = np.zeros((len(meshes), 3))
        for mesh, index in meshes.items():
            if mesh.recentred:
                self.meshes[index], origins[index] = mesh.recentred
        self._origins = origins[self.mesh] if origins.any() else None
        self.layout = object()
        self.deformed = {index: mesh for mesh, index in meshes.items() if isinstance(mesh, DeformedMesh)}
        self._deformed_parts = [
            (node, number, meshes[mesh])
            for node in (nodes if self.deformed else ())
            for number, (mesh, _) in enumerate(node.parts)
            if meshes.get(mesh) in self.deformed
        ]
        self._deformed_pairs = dict.fromkeys(row[1:] for row in rows if row[1] in self.deformed)
        self._table = table
        self._poses: tuple[int, Poses] | None = None
        self._bounds: tuple[int, Floats] | None = None

    def __len__(self) -> int:
        return len(self.mesh)

    @property
    def deformed_pairs(self) -> list[tuple[DeformedMesh, int]]:
        """Each deformed mesh, with the index of each material that it is drawn in."""
        return [(self.deformed[mesh], material) for mesh, material in self._deformed_pairs]

    @cached_property
    def tinted(self) -> frozenset[int]:
        """The indices of the materials that are drawn on a mesh with vertex colours."""
        has_colors = np.array([mesh.rest.colors is not None for mesh in self.meshes], bool)
        return frozenset(np.unique(self.material[has_colors[self.mesh]]).tolist())

    def reshaped(self) -> "Items | None":
        """These items with the deformed meshes that their nodes have now, unless those are shared anew."""
        found = {(index, node._parts[number].mesh) for node, number, index in self._deformed_parts}
        if not len(found) == len({mesh for _, mesh in found}) == len(self.deformed):
            return None
        _ = self._rest_shapes  # Made now, so that the copy shares them.
        twin = copy.copy(self)
        twin.meshes, twin._poses, twin._bounds = self.meshes.copy(), None, None
        for index, mesh in found:
            twin.meshes[index] = mesh
        twin.deformed = {index: cast(DeformedMesh, twin.meshes[index]) for index in self.deformed}
        twin.__dict__.pop("_shapes", None)
        return twin

    def instance_matrices(self, items: np.ndarray) -> Floats:
        """These items' matrices within their nodes."""
        matrices = np.tile(np.eye(4), (len(self), 1, 1))
        if self._instances is not None:
            matrices[self._instanced] = self._instances
        return np.asarray(matrices[items])

    def placements(self) -> tuple[Floats, np.ndarray]:
        """Each item's world matrix, and whether its node is shown. One that is not finite is an error."""
        return self._placed(*self._table.world())

    def _placed(self, nodes: Floats, nodes_shown: np.ndarray) -> tuple[Floats, np.ndarray]:
        world, shown = nodes[self.node_id - 1], nodes_shown[self.node_id - 1]
        if self._instances is not None:
            world[self._instanced] = world[self._instanced] @ self._instances
        if self._origins is not None:
            world[:, :3, 3] += np.einsum("nij,nj->ni", world[:, :3, :3], self._origins)
        sound = (np.abs(world) < FARTHEST).reshape(-1, 16)
        if not sound.all():
            node = self.nodes[self.node_id[sound.all(1).argmin()]]
            raise Error(f"The transform of node '{node.name}' holds NaN, or a value beyond {FARTHEST:g}.")
        return world, shown

    def poses(self) -> "Poses":
        """Where the items are now: the same object until something moves, or is hidden or shown."""
        if self._poses is None or self._poses[0] != self._table.poses:
            nodes, shown = self._table.world()
            self._poses = self._table.poses, Poses(nodes, *self._placed(nodes, shown), *self._shapes)
        return self._poses[1]

    def bounds(self) -> Floats:
        """The lowest and highest corner of the vertices that are drawn. `Poses.bounds` is a cheaper box."""
        if self._bounds is None or self._bounds[0] != self._table.poses:
            corners = [[side * self.reach(side * axis) for axis in np.eye(3)] for side in (-1, 1)]
            self._bounds = self._table.poses, _checked_bounds(np.array(corners) + 0.0)  # No negative zeros.
        return self._bounds[1]

    def reach(self, direction: Floats, slack: float = 0) -> float:
        """The greatest dot product of any drawn vertex with `direction`.

        It may be too great by `slack` times the scene's size, which saves looking at most of a crowd.
        """
        poses, (centres, radii, _) = self.poses(), self._shapes
        if not poses.visible.any():
            return 0.0
        seen = np.einsum("i,nij->nj", direction, poses.world[:, :3])
        along, offsets = seen[:, :3], seen[:, 3]  # The direction in each mesh's own frame.
        at_most = np.einsum("ni,ni->n", along, centres) + np.einsum("ni,ni->n", abs(along), radii) + offsets
        at_most[~poses.visible] = -np.inf

        def exactly(items: np.ndarray) -> float:
            meshes = self.mesh[items]
            groups = ((self.meshes[mesh], items[meshes == mesh]) for mesh in np.unique(meshes))
            return max(float((mesh.reach(along[group]) + offsets[group]).max()) for mesh, group in groups)

        size = float(np.ptp(poses.bounds, axis=0).max())
        found = exactly(at_most.argmax(keepdims=True))
        rivals = np.flatnonzero(at_most > found + _ROUNDING * size)
        rivals, start = rivals[np.argsort(-at_most[rivals], kind="stable")[1:]], 0  # Less the first.
        while start < len(rivals):
            limit = float(at_most[rivals[start]])
            if limit <= found + max(slack if start >= _OUTERMOST else 0, _ROUNDING) * size:
                return max(found, limit)
            end = start + min(start + 1, _OUTERMOST**2)
            found, start = max(found, exactly(rivals[start:end])), end
        return found

    @cached_property
    def _shapes(self) -> tuple[Floats, Floats, np.ndarray]:
        """The centre and half extent of each item's mesh, and whether it is made of triangles."""
        boxes, solid = self._rest_shapes
        if self.deformed:
            work_out(self.deformed.values())
            boxes = boxes.copy()
            boxes[list(self.deformed)] = [mesh.bounds for mesh in self.deformed.values()]
        boxes = boxes[self.mesh]
        return boxes.mean(1), (boxes[:, 1] - boxes[:, 0]) / 2, solid

    @cached_property
    def _rest_shapes(self) -> tuple[Floats, np.ndarray]:
        """The bounds of each mesh at rest, and whether each item is made of triangles."""
        boxes = np.array([mesh.rest.bounds for mesh in self.meshes], float).reshape(-1, 2, 3)
        return boxes, np.array([mesh.topology == "triangles" for mesh in self.meshes], bool)[self.mesh]


class Poses:
    """Each item's (4, 4) `world` matrix, with what follows from it.

    An item is `visible` unless its node is hidden or it is scaled to nothing, and `mirrored` if its
    transform turns its triangles inside out. `nodes` has each node's world matrix, at its id less 1.
    """

    def __init__(
        self,
        nodes: Floats,
        world: Floats,
        shown: np.ndarray,
        centres: Floats,
        radii: Floats,
        solid: np.ndarray,
    ) -> None:
        (a, b, c), (d, e, f), (g, h, i) = world[:, :3, :3].transpose(1, 2, 0)
        determinant = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
        self.world, self.visible, self.mirrored = world, shown, determinant < 0
        self.nodes, self._centres, self._radii = nodes, centres, radii
        if not determinant.all():  # A triangle that is flattened along one axis can still be seen.
            flat = np.flatnonzero(determinant == 0)
            linear = world[flat, :3, :3]
            has_area = np.cross(linear, np.roll(linear, 1, 1)).any((1, 2))
            self.visible[flat] &= np.where(solid[flat], has_area, linear.any((1, 2)))

    @cached_property
    def boxes(self) -> tuple[Floats, Floats]:
        """The centre and the half extent of a world-space box around each item."""
        linear = self.world[:, :3, :3]
        centres = np.einsum("nij,nj->ni", linear, self._centres) + self.world[:, :3, 3]
        return centres, np.einsum("nij,nj->ni", np.abs(linear), self._radii)

    @cached_property
    def bounds(self) -> Floats:
        """The lowest and highest corner of the visible items' `boxes`, as (2, 3); zeros if there are none."""
        if not self.visible.any():
            return np.zeros((2, 3))
        centres, radii = (np.ascontiguousarray(array[self.visible].T) for array in self.boxes)
        return _checked_bounds(np.array([(centres - radii).min(1), (centres + radii).max(1)]))


def _checked_bounds(bounds: Floats) -> Floats:
    if np.abs(bounds).max() >= FARTHEST:
        raise Error(f"The scene reaches beyond {FARTHEST:g} m from the origin.")
    bounds.flags.writeable = False
    return bounds
