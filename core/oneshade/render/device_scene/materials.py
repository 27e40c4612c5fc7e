"""A scene's materials on the device: one table of numbers, which every pipeline reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.device import LIMITS, Buffer, BufferRange, Format, Gpu, Texture, Usage
from oneshade.render.arrays import array_size, upload
from oneshade.render.caching import Cache, remembered
from oneshade.render.device_scene.lobe_tables import LobeRequest, LobeTables
from oneshade.render.device_scene.revisions import Revision
from oneshade.scene import Material, Shading
from oneshade.shading.binding import MaterialInstance, bind
from oneshade.shading.tables import TableStore

_ROW_BYTES = 16
_ALIGNED_ROWS = LIMITS.binding_alignment // _ROW_BYTES


class StandIn(NamedTuple):
    """A `material` that gradients draw in place of another. It has a lobe table just if `like` would."""

    material: Material
    like: Material


@dataclass(frozen=True, eq=False)
class MaterialLayout:
    """Where materials' numbers are: `rows` for each, as `Vectors` in `table` and as uniforms in `buffer`.

    `lobe_tables` holds the cells of any lobe tables. It is set if any material's `lobes` are approximate.
    """

    instances: Sequence[MaterialInstance]  # As they were before any edits to their numbers.
    rows: int
    table: Texture
    buffer: Buffer
    lobe_tables: Texture | None

    @classmethod
    def of(cls, instances: Sequence[MaterialInstance], lobe_tables: Texture | None) -> "MaterialLayout":
        most_rows = max((len(each.numbers) for each in instances), default=1)
        rows = most_rows + -most_rows % _ALIGNED_ROWS
        count = max(len(instances), 1) * rows
        table = Texture(array_size(count), Format.RGBA32F, label="materials")
        buffer = Buffer(count * _ROW_BYTES, Usage.UNIFORM, label="materials")
        return cls(instances, rows, table, buffer, lobe_tables)

    def fits(self, instances: Sequence[MaterialInstance], lobe_tables: Texture | None) -> bool:
        """Whether these differ from its own only in their numbers."""
        alike = [each.layout for each in instances] == [each.layout for each in self.instances]
        return alike and lobe_tables is self.lobe_tables

    def numbers(self, instances: Sequence[MaterialInstance], tables: TableStore) -> NDArray[np.float32]:
        """The rows of instances that fit."""
        numbers = np.zeros((len(instances), self.rows, 4), np.float32)
        for rows, instance in zip(numbers, instances, strict=True):
            rows[: len(instance.numbers)] = instance.numbers_in(tables)
        return numbers

    def uniforms(self, material: int) -> BufferRange:
        return BufferRange(self.buffer, material * self.rows * _ROW_BYTES, self.rows * _ROW_BYTES)


@dataclass(frozen=True, eq=False)
class Materials:
    """An instance for each of `Items.materials`. `layout` stays the same object while only numbers change."""

    instances: Sequence[MaterialInstance]
    layout: MaterialLayout


class MaterialSync:
    """Keeps a scene's `Materials` up to date."""

    def __init__(self, gpu: Gpu, tables: TableStore, cache: Cache) -> None:
        self._gpu, self._tables = gpu, tables
        self._lobes = LobeTables(tables, cache)
        self._known: dict[object, MaterialInstance] = {}
        self._layout: MaterialLayout | None = None

    @remembered
    def sync(
        self,
        materials: list[Revision[Material]],
        shading: Shading | None,
        specialize: bool,
        lobes: LobeRequest | None,
        likes: list[Revision[Material]],  # Of each material, if they are stand-ins.
    ) -> Materials:
        keys = {(each, shading, specialize): each.owner for each in (*materials, *likes)}
        self._known = {
            key: self._known.get(key) or bind(material, shading, specialize=specialize)
            for key, material in keys.items()
        }
        instances, cells = list(self._known.values())[: len(materials)], None
        if lobes:
            deciding = [self._known[each, shading, specialize] for each in likes]
            instances, cells = self._lobes.added_to(instances, lobes, deciding)
        if not (self._layout and self._layout.fits(instances, cells)):
            self._layout = MaterialLayout.of(instances, cells)
        numbers = self._layout.numbers(instances, self._tables)
        upload(self._gpu, numbers, "materials", self._layout.table)
        self._gpu.write(self._layout.buffer, numbers)
        return Materials(instances, self._layout)
