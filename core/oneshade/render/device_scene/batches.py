"""A scene's instances, grouped into as few draws as will serve."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.device import Bindings, Gpu, Texture, Workarounds
from oneshade.errors import Error
from oneshade.render.arrays import upload
from oneshade.render.caching import remembered
from oneshade.render.device_scene.geometry import MOST_UV_SETS, Geometry, fitted, geometries, signature
from oneshade.render.device_scene.instances import Instances
from oneshade.render.device_scene.maps import Textures
from oneshade.render.device_scene.materials import MaterialLayout, Materials
from oneshade.render.view import Boxes
from oneshade.scene import CORNERS, Items, Mesh
from oneshade.shading.binding import MaterialInstance, VertexNeeds
from oneshade_slang import Group

# A mesh is merged with others if all its copies under one material have no more vertices than this.
_MERGED_MESH = 4096
# Merged draws stop at about this many vertices, so that an edit rebuilds little and culling has a grip.
_MERGED_DRAW = 65536


@dataclass(frozen=True, eq=False)
class MaterialBlock:
    """A material as the library's fragment.slang binds it. `index` is its place among the scene's."""

    index: int
    instance: MaterialInstance  # As it was before any edits to its numbers.
    maps: str  # The declaration of its `MaterialMaps`.
    values: dict[str, Any]
    bindings: dict[Group, Bindings] = field(default_factory=dict)

    @property
    def is_sorted(self) -> bool:
        """Whether what is behind it must be drawn first."""
        return self.instance.alpha_mode == "blend" or self.instance.transmits


@dataclass(frozen=True, eq=False)
class Batch:
    """One draw. Its objects take the slots from `first_slot` on."""

    material: MaterialBlock
    geometry: Geometry
    first_slot: int
    instances: int
    mirrored: bool

    @property
    def primitives(self) -> int:
        return self.instances * self.geometry.count // CORNERS[self.geometry.topology]


@dataclass(frozen=True, eq=False)
class DrawList:
    """All of a scene's batches. Each object has a slot in `transforms` and `ids`, and `items` its item."""

    batches: list[Batch]
    primitives: int
    items: NDArray[np.intp]
    transforms: Texture
    ids: Texture


@dataclass(frozen=True, eq=False)
class Batches:
    """A draw list, which stays the same object while instances only move, and a box around each batch."""

    draws: DrawList
    boxes: Boxes


@dataclass(eq=False)
class _Deforming:
    """Geometry that is written again as it deforms. It holds `meshes`, from these `places` of the items'."""

    geometries: list[Geometry]
    needs: VertexNeeds
    places: list[int]
    meshes: tuple[Mesh, ...]

    def follow(self, gpu: Gpu, items: Items) -> None:
        meshes = tuple([items.meshes[place] for place in self.places])
        if meshes != self.meshes:
            for geometry, part in zip(self.geometries, fitted(meshes, self.needs), strict=True):
                geometry.reshape(gpu, part, self.needs)
            self.meshes = meshes


class BatchSync:
    """Keeps a scene's `Batches` up to date. A mesh is uploaded once, however it is regrouped."""

    def __init__(self, gpu: Gpu, workarounds: Workarounds, textures: Textures) -> None:
        self._gpu, self._workarounds, self._textures = gpu, workarounds, textures
        self._geometry: dict[object, list[Geometry]] = {}
        self._deforming: list[_Deforming] = []

    @remembered
    def sync(self, instances: Instances, layout: MaterialLayout, *, materials: Materials) -> Batches:
        blocks = self._blocks(layout, materials=materials)
        draws, starts = self._grouped(instances.draw_layout, blocks, instances=instances)
        for each in self._deforming:
            each.follow(self._gpu, instances.items)
        upload(self._gpu, instances.transforms()[draws.items], "transforms", draws.transforms)
        centres, radii = instances.boxes.take(draws.items)
        low, high = centres - radii, centres + radii
        if draws.batches:
            low, high = np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)
        return Batches(draws, Boxes((high + low) / 2, (high - low) / 2))

    @remembered
    def _blocks(self, layout: MaterialLayout, *, materials: Materials) -> list[MaterialBlock]:
        blocks = []
        for index, instance in enumerate(materials.instances):
            if len(instance.needs.uv_sets) > MOST_UV_SETS:
                raise Error(f"A material's maps use more than {MOST_UV_SETS} UV sets.")
            maps, values = self._textures.maps(instance)
            blocks.append(
                MaterialBlock(index, instance, maps, {"numbers": layout.uniforms(index), "maps": values})
            )
        return blocks

    @remembered
    def _grouped(
        self, layout: object, blocks: Sequence[MaterialBlock], *, instances: Instances
    ) -> tuple[DrawList, NDArray[np.intp]]:
        """The draw list, and each batch's first slot."""
        gpu, items, mirrored = self._gpu, instances.items, instances.poses.mirrored
        known, self._geometry, self._deforming = self._geometry, {}, []
        batches, slots, slot = [], [np.zeros(0, np.intp)], 0
        for members, merged in _groups(instances, blocks):
            block = blocks[items.material[members[0]]]
            places = items.mesh[members if merged else members[:1]].tolist()
            key = meshes, needs = tuple([items.meshes[place] for place in places]), block.instance.needs
            if key not in self._geometry and places[0] in items.deformed:
                self._geometry[key] = geometries(gpu, *key)  # One that is known may hold a later shape.
                self._deforming.append(_Deforming(self._geometry[key], needs, places, meshes))
            self._geometry[key] = self._geometry.get(key) or known.get(key) or geometries(gpu, *key)
            for geometry in self._geometry[key]:
                batches.append(
                    Batch(block, geometry, slot, 1 if merged else len(members), bool(mirrored[members[0]]))
                )
                slots.append(members)
                slot += len(members)
        order, primitives = np.concatenate(slots), sum(batch.primitives for batch in batches)
        self._workarounds.expect_primitives(primitives)
        transforms = upload(gpu, np.zeros((slot, 3, 4), np.float32), "transforms")
        ids = upload(gpu, items.node_id[order].astype(np.uint32), "node ids")
        first_slots = np.array([batch.first_slot for batch in batches])
        return DrawList(batches, primitives, order, transforms, ids), first_slots


def _groups(instances: Instances, blocks: Sequence[MaterialBlock]) -> Iterator[tuple[NDArray[Any], bool]]:
    """The visible items of each draw, and whether it merges their meshes or instances one."""
    items, shown = instances.items, np.flatnonzero(instances.poses.visible)
    if not len(shown):
        return
    mesh, material = items.mesh[shown], items.material[shown]
    signatures: dict[object, int] = {}
    kind = np.array([signatures.setdefault(signature(each), len(signatures)) for each in items.meshes])[mesh]
    vertices = np.array([len(each.positions) for each in items.meshes])[mesh]
    _, pair, copies = np.unique(mesh * len(blocks) + material, return_inverse=True, return_counts=True)
    alone = np.array([block.is_sorted for block in blocks])[material]
    merged = (vertices * copies[pair] <= _MERGED_MESH) & ~alone
    mirrored = instances.poses.mirrored[shown]
    keys = np.array([np.where(alone, shown, -1), np.where(merged, -1, mesh), kind, mirrored, material])
    order = np.lexsort(keys)
    for group in np.split(order, np.flatnonzero(np.diff(keys[:, order]).any(0)) + 1):
        if merged[group[0]] and len(group) > 1:
            draw = np.cumsum(vertices[group]) // _MERGED_DRAW
            yield from ((shown[part], True) for part in np.split(group, np.flatnonzero(np.diff(draw)) + 1))
        else:
            yield shown[group], False
