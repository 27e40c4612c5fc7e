"""A scene's materials on the device: one table of numbers, which every pipeline reads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oneshade.device import LIMITS, Buffer, BufferRange, Gpu, Texture, Usage
from oneshade.render.arrays import upload
from oneshade.render.caching import Cache, remembered
from oneshade.render.device_scene.lobe_tables import LobeRequest, LobeTables
from oneshade.scene import Material, Shading
from oneshade.shading.binding import MaterialInstance, bind
from oneshade.shading.tables import TableStore

_ROW_BYTES = 16
_ALIGNED_ROWS = LIMITS.binding_alignment // _ROW_BYTES


@dataclass(frozen=True, eq=False)
class MaterialLayout:
    """Where materials' numbers are: `rows` for each, as `Vectors` in `table` and as uniforms in `buffer`.

    `lobe_tables` holds the cells of any lobe tables. It is set if any material's `lobes` are approximate.
    """

    rows: int
    table: Texture
    buffer: Buffer
    lobe_tables: Texture | None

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

    @remembered
    def sync(
        self,
        materials: Sequence[Material],
        shading: Shading | None,
        specialize: bool,
        lobes: LobeRequest | None,
        plugins: int,
        edits: int,
    ) -> Materials:
        revisions = [(each, each.revision) for each in materials]
        return self._bound(revisions, shading, specialize, lobes, plugins)

    @remembered
    def _bound(
        self,
        revisions: list[tuple[Material, int]],
        shading: Shading | None,
        specialize: bool,
        lobes: LobeRequest | None,
        plugins: int,
    ) -> Materials:
        keys = {(*each, shading, specialize, plugins): each[0] for each in revisions}
        self._known = {
            key: self._known.get(key) or bind(material, shading, specialize=specialize)
            for key, material in keys.items()
        }
        instances = list(self._known.values())
        instances, cells = self._lobes.added_to(instances, lobes, plugins) if lobes else (instances, None)
        layout = self._layout([each.layout for each in instances], cells, instances=instances)
        numbers = np.zeros((len(instances), layout.rows, 4), np.float32)
        for rows, instance in zip(numbers, instances, strict=True):
            rows[: len(instance.numbers)] = self._tables.numbers(instance)
        upload(self._gpu, numbers, "materials", layout.table)
        self._gpu.write(layout.buffer, numbers)
        return Materials(instances, layout)

    @remembered
    def _layout(
        self, layouts: object, cells: Texture | None, *, instances: Sequence[MaterialInstance]
    ) -> MaterialLayout:
        rows = -(-max((len(each.numbers) for each in instances), default=1) // _ALIGNED_ROWS) * _ALIGNED_ROWS
        count = max(len(instances), 1) * rows
        table = upload(self._gpu, np.zeros((count, 4), np.float32), "materials")
        return MaterialLayout(
            rows, table, Buffer(count * _ROW_BYTES, Usage.UNIFORM, label="materials"), cells
        )
