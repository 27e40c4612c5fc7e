"""A scene's meshes on the device, in groups that share their buffers. Every pipeline reads these."""

import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oneshade.device import Gpu
from oneshade.render.caching import remembered
from oneshade.render.device_scene.geometry import MeshBuffers, signature
from oneshade.render.device_scene.instances import DrawLayout, Instances
from oneshade.render.device_scene.materials import MaterialLayout
from oneshade.shading.binding import MaterialInstance

# A mesh is merged with others if all its copies under one material have no more vertices than this.
_MERGED_MESH = 4096
# Merged groups stop at about this many vertices, so that an edit rebuilds little and culling has a grip.
_MERGED_GROUP = 65536

Uploads = weakref.WeakValueDictionary[object, MeshBuffers]


@dataclass(frozen=True, eq=False)
class MeshGroup:
    """Visible `items` of one material. Their meshes are `merged` in the `buffers`, or else are all one mesh.

    `meshes` says which of `Items.meshes` the buffers hold.
    """

    buffers: MeshBuffers
    items: NDArray[np.intp]
    meshes: list[int]
    merged: bool


class MeshSync:
    """Keeps a scene's `MeshGroup`s up to date. Meshes that are among the `uploads` are not uploaded again."""

    def __init__(self, gpu: Gpu, uploads: Uploads) -> None:
        self._gpu, self._uploads = gpu, uploads

    @remembered
    def sync(self, instances: Instances, materials: MaterialLayout) -> list[MeshGroup]:
        groups, deforming = self._grouped(instances.draw_layout, materials)
        for group in deforming:
            group.buffers.reshape([instances.items.meshes[mesh] for mesh in group.meshes])
        return groups

    @remembered
    def _grouped(
        self, layout: DrawLayout, materials: MaterialLayout
    ) -> tuple[list[MeshGroup], list[MeshGroup]]:
        """All the groups, and those of them that deform."""
        items, groups = layout.items, []
        for members, merged in _groups(layout, materials.instances):
            held = items.mesh[members if merged else members[:1]].tolist()
            meshes = tuple([items.meshes[mesh] for mesh in held])
            key = meshes, materials.instances[items.material[members[0]]].needs
            buffers = self._uploads[key] = self._uploads.get(key) or MeshBuffers(self._gpu, *key)
            groups.append(MeshGroup(buffers, members, held, merged))
        return groups, [group for group in groups if group.meshes[0] in items.deformed]


def _groups(
    layout: DrawLayout, materials: Sequence[MaterialInstance]
) -> Iterator[tuple[NDArray[np.intp], bool]]:
    """The items of each group, and whether it merges their meshes."""
    items, shown = layout.items, np.flatnonzero(layout.visible)
    if not len(shown):
        return
    mesh, material = items.mesh[shown], items.material[shown]
    signatures: dict[object, int] = {}
    kind = np.array([signatures.setdefault(signature(each), len(signatures)) for each in items.meshes])[mesh]
    vertices = np.array([len(each.positions) for each in items.meshes])[mesh]
    _, pair, copies = np.unique(mesh * len(materials) + material, return_inverse=True, return_counts=True)
    alone = np.array([is_sorted(each) for each in materials])[material]
    merged = (vertices * copies[pair] <= _MERGED_MESH) & ~alone
    keys = [np.where(alone, shown, -1), np.where(merged, -1, mesh), kind, layout.mirrored[shown], material]
    order = np.lexsort(keys)
    for group in np.split(order, np.flatnonzero(np.diff(np.array(keys)[:, order]).any(0)) + 1):
        if merged[group[0]] and len(group) > 1:
            part_of = np.cumsum(vertices[group]) // _MERGED_GROUP
            yield from ((shown[part], True) for part in np.split(group, np.flatnonzero(np.diff(part_of)) + 1))
        else:
            yield shown[group], False


def is_sorted(material: MaterialInstance) -> bool:
    """Whether what is behind it must be drawn first."""
    return material.alpha_mode == "blend" or material.transmits
