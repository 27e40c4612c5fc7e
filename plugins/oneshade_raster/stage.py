"""A scene's items, grouped into as few draws as will serve, and kept up to date on the device."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.device import Texture
from oneshade.render import Context
from oneshade.render.arrays import upload
from oneshade.scene import Items, Mesh
from oneshade.scene.items import Poses
from oneshade.scene.mesh import CORNERS
from oneshade_raster.geometry import Geometry, Needs, geometries, signature
from oneshade_raster.looks import Look, Looks

# A mesh is merged with others if all its copies under one material have no more vertices than this.
_MERGED_MESH = 4096
# Merged draws stop at about this many vertices, so that an edit rebuilds little and culling has a grip.
_MERGED_DRAW = 65536


@dataclass(frozen=True, eq=False)
class Batch:
    """One draw. Its objects' transforms start at `first_slot`."""

    look: Look
    geometry: Geometry
    first_slot: int
    instances: int
    mirrored: bool

    @property
    def primitives(self) -> int:
        return self.instances * self.geometry.count // CORNERS[self.geometry.topology]


class Stage:
    """`batches` is a new list whenever draws change; `centres` and `radii` hold a box around each.

    `revision` changes when anything is regrouped or moves.
    """

    def __init__(self) -> None:
        self.looks = Looks()
        self.batches: list[Batch] = []
        self.values: dict[str, Texture] = {}
        self.centres = self.radii = np.zeros((0, 3))
        self.revision = self.primitives = 0
        self._geometry: dict[tuple[tuple[Mesh, ...], Needs], list[Geometry]] = {}
        self._grouped: tuple[Items, list[Look], bytes] | None = None
        self._poses: Poses | None = None
        self._order = np.zeros(0, np.intp)

    def update(self, context: Context) -> None:
        self.looks.update(context)
        items, poses, grouped = context.items, context.poses, self._grouped
        same = grouped is not None and grouped[0] is items and grouped[1] is self.looks.all
        if same and poses is self._poses:
            return
        flags = poses.visible.tobytes() + poses.mirrored.tobytes()
        if not (same and grouped and grouped[2] == flags):
            self._regroup(context)
            self._grouped = items, self.looks.all, flags
        self._move(context)
        self._poses = poses
        self.revision += 1

    def _regroup(self, context: Context) -> None:
        items, mirrored = context.items, context.poses.mirrored
        known, self._geometry = self._geometry, {}
        self.batches, order, slot = [], [np.zeros(0, np.intp)], 0
        for members, merged in _groups(items, context.poses, self.looks.all):
            look = self.looks.all[items.material[members[0]]]
            meshes = tuple(
                [items.meshes[index] for index in items.mesh[members if merged else members[:1]].tolist()]
            )
            key = meshes, Needs.of(look.bound)
            self._geometry[key] = self._geometry.get(key) or known.get(key) or geometries(context.gpu, *key)
            instances = 1 if merged else len(members)
            for geometry in self._geometry[key]:
                self.batches.append(Batch(look, geometry, slot, instances, bool(mirrored[members[0]])))
                order.append(members)
                slot += len(members)
        self._order = np.concatenate(order)
        self.primitives = sum(batch.primitives for batch in self.batches)
        if context.gpu.adapter.kind == "software":
            _keep_heap(self.primitives)
        self.materials = items.material[self._order]  # Each slot's, as an index into `looks.all`.
        self._starts = np.array([batch.first_slot for batch in self.batches], np.intp)
        self.node_ids = items.node_id[self._order].astype(np.uint32)
        self.values = {"ids": upload(context.gpu, self.node_ids, "node ids")}

    def _move(self, context: Context) -> None:
        rows, name = context.poses.world[:, :3].astype(np.float32)[self._order], "transforms.texels"
        self.values[name] = upload(context.gpu, rows, "transforms", self.values.get(name))
        centres, radii = (array[self._order] for array in context.poses.boxes)
        low, high = centres - radii, centres + radii
        if self.batches:
            low, high = np.minimum.reduceat(low, self._starts), np.maximum.reduceat(high, self._starts)
        self.centres, self.radii = (high + low) / 2, (high - low) / 2


def _keep_heap(primitives: int) -> None:
    """A software driver frees and allocates a record of each primitive every frame. glibc hands that memory
    back to the kernel each time, at a tenth of the frame's cost, until it has seen as large a block freed.
    """
    np.empty(min(100 * primitives, 30 << 20), np.uint8)


def _groups(items: Items, poses: Poses, looks: list[Look]) -> Iterator[tuple[NDArray[Any], bool]]:
    """The visible items of each draw, and whether it merges their meshes or instances one."""
    shown = np.flatnonzero(poses.visible)
    if not len(shown):
        return
    mesh, material = items.mesh[shown], items.material[shown]
    signatures: dict[object, int] = {}
    kind = np.array([signatures.setdefault(signature(each), len(signatures)) for each in items.meshes])[mesh]
    vertices = np.array([len(each.positions) for each in items.meshes])[mesh]
    _, pair, copies = np.unique(mesh * len(looks) + material, return_inverse=True, return_counts=True)
    alone = np.array([look.blends for look in looks])[material]  # To be sorted against each other.
    merged = (vertices * copies[pair] <= _MERGED_MESH) & ~alone
    keys = np.array(
        [np.where(alone, shown, -1), np.where(merged, -1, mesh), kind, poses.mirrored[shown], material]
    )
    order = np.lexsort(keys)
    for group in np.split(order, np.flatnonzero(np.diff(keys[:, order]).any(0)) + 1):
        if merged[group[0]] and len(group) > 1:
            draw = np.cumsum(vertices[group]) // _MERGED_DRAW
            yield from ((shown[part], True) for part in np.split(group, np.flatnonzero(np.diff(draw)) + 1))
        else:
            yield shown[group], False
