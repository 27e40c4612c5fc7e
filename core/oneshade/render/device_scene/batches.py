"""A scene's meshes and materials as a rasteriser draws them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.device import LIMITS, Bindings, Gpu, Texture
from oneshade.errors import Error
from oneshade.render.arrays import upload
from oneshade.render.caching import remembered
from oneshade.render.device_scene.geometry import Geometry
from oneshade.render.device_scene.instances import DrawLayout, Instances
from oneshade.render.device_scene.maps import Textures
from oneshade.render.device_scene.materials import MaterialLayout
from oneshade.render.device_scene.meshes import MeshGroup, is_sorted
from oneshade.render.view import Boxes
from oneshade.scene import CORNERS
from oneshade.shading.binding import MaterialInstance
from oneshade_slang import Group

_MOST_UV_SETS = 3


@dataclass(frozen=True, eq=False)
class MaterialBlock:
    """A material as the library's fragment.slang binds it. `index` is its place among the scene's."""

    index: int
    instance: MaterialInstance  # As it was before any edits to its numbers.
    maps: str  # The declaration of its `MaterialMaps`.
    values: dict[str, Any]
    bindings: dict[Group, Bindings] = field(default_factory=dict)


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

    @property
    def stops_light(self) -> bool:
        """Whether its material does so everywhere."""
        return self.material.instance.alpha_mode == "opaque" and not self.material.instance.transmits


@dataclass(frozen=True, eq=False)
class DrawList:
    """All of a scene's batches. Each object has a slot in `transforms` and `ids`, and `items` its item."""

    batches: list[Batch]
    primitives: int
    items: NDArray[np.intp]
    transforms: Texture
    ids: Texture
    first_slots: NDArray[np.intp]  # Of each batch.
    is_sorted: NDArray[np.bool_]  # Whether what is behind each batch must be drawn first.
    transmits: NDArray[np.bool_]
    casters: NDArray[np.intp]  # The batches that can cast a shadow,
    casters_stop_light: bool  # and whether all of those do so wholly.


@dataclass(frozen=True, eq=False)
class Batches:
    """A draw list, which stays the same object while instances only move, and a box around each batch."""

    draws: DrawList
    boxes: Boxes


class BatchSync:
    """Keeps a scene's `Batches` up to date."""

    def __init__(self, gpu: Gpu, textures: Textures) -> None:
        self._gpu, self._textures = gpu, textures

    @remembered
    def sync(self, instances: Instances, groups: list[MeshGroup], materials: MaterialLayout) -> Batches:
        draws = self._draws(instances.draw_layout, groups, self._blocks(materials))
        upload(self._gpu, instances.transforms()[draws.items], "transforms", draws.transforms)
        centres, radii = instances.boxes.take(draws.items)
        low, high = centres - radii, centres + radii
        if draws.batches:
            low = np.minimum.reduceat(low, draws.first_slots)
            high = np.maximum.reduceat(high, draws.first_slots)
        return Batches(draws, Boxes((high + low) / 2, (high - low) / 2))

    @remembered
    def _blocks(self, materials: MaterialLayout) -> list[MaterialBlock]:
        blocks = []
        for index, instance in enumerate(materials.instances):
            if len(instance.needs.uv_sets) > _MOST_UV_SETS:
                raise Error(f"A material's maps use more than {_MOST_UV_SETS} UV sets.")
            maps, values = self._textures.maps(instance)
            values = {"numbers": materials.uniforms(index), "maps": values, "delay": None}
            blocks.append(MaterialBlock(index, instance, maps, values))
        return blocks

    @remembered
    def _draws(self, layout: DrawLayout, groups: list[MeshGroup], blocks: list[MaterialBlock]) -> DrawList:
        batches, slots, slot = [], [np.zeros(0, np.intp)], 0
        for group in groups:
            block, mirrored = blocks[layout.items.material[group.items[0]]], layout.mirrored[group.items[0]]
            for geometry in group.buffers.pieces:
                if len(geometry.buffers) > LIMITS.vertex_buffers:
                    read = ", ".join(name for name in geometry.buffers if name != "slot")
                    raise Error(
                        f"A material reads more of a mesh than a device can supply: {read}. "
                        "Use fewer UV sets or attributes."
                    )
                copies = 1 if group.merged else len(group.items)
                batches.append(Batch(block, geometry, slot, copies, bool(mirrored)))
                slots.append(group.items)
                slot += len(group.items)
        items, primitives = np.concatenate(slots), sum(batch.primitives for batch in batches)
        self._gpu.workarounds.expect_primitives(primitives)
        casters = np.flatnonzero([batch.geometry.topology == "triangles" for batch in batches])
        return DrawList(
            batches,
            primitives,
            items,
            transforms=upload(self._gpu, np.zeros((slot, 3, 4), np.float32), "transforms"),
            ids=upload(self._gpu, layout.items.node_id[items].astype(np.uint32), "node ids"),
            first_slots=np.array([batch.first_slot for batch in batches], np.intp),
            is_sorted=np.array([is_sorted(batch.material.instance) for batch in batches], bool),
            transmits=np.array([batch.material.instance.transmits for batch in batches], bool),
            casters=casters,
            casters_stop_light=all(batches[index].stops_light for index in casters.tolist()),
        )
