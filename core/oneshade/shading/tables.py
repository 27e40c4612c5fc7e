"""The store of a device's tables: those that users give, and those that the device integrates."""

from __future__ import annotations

import io
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from oneshade.device import LIMITS, Buffer, Gpu, Usage
from oneshade.errors import Error
from oneshade.scene import Table
from oneshade_slang import TABLE_WORDS, cache

CELL_BYTES = 16
MOST_CELLS = LIMITS.storage_binding_size // CELL_BYTES  # Few enough for a float32 to count.
_SPARE_CELLS = 1 << 19  # Past this many, tables that nothing uses give up their place.
# The first cell, which is all that a handle of zeros can read.
WHITE = np.ones((1, 4), np.float32)


class TableSource(Protocol):
    """What can fill a table: a user's `Table`, or a request for one that the device integrates."""

    @property
    def key(self) -> object:
        """Hashable, and equal for sources of equal cells. It must not refer to large arrays."""

    def cells(self, store: TableStore) -> NDArray[Any]:
        """Its contents. A `Table1D`, `Table2D` or `Table3D` reads four float32 for each texel, x first."""


TablePlaces = Sequence[tuple[TableSource, int]]
"""Tables, each with the place in some flattened rows of numbers that says where it starts."""


@dataclass
class _Entry:
    start: int
    cells: NDArray[np.uint8]  # (N, CELL_BYTES)
    users: weakref.WeakValueDictionary[int, object] = field(default_factory=weakref.WeakValueDictionary)

    @property
    def end(self) -> int:
        return self.start + len(self.cells)


class TableStore:
    """The tables of one device, in one buffer.

    `values` binds the library's parameter block `tables`. It becomes a new object whenever the buffer
    is replaced, so read it after placing the tables that a shader needs.
    """

    def __init__(self, gpu: Gpu) -> None:
        self.gpu = gpu
        self._entries: dict[object, _Entry] = {}  # The most recently used is last.
        self.values: Mapping[str, Buffer] = {TABLE_WORDS: gpu.buffer(WHITE, Usage.STORAGE, "tables")}

    def start(self, source: TableSource, user: object) -> int:
        """The first cell of a table, which stays there for as long as `user` lives."""
        entry = self._entries.pop(source.key, None) or self._added(source.cells(self))
        self._entries[source.key] = entry
        entry.users[id(user)] = user
        return entry.start

    def handle(self, table: Table, user: object) -> dict[str, Any]:
        """The fields of a `Table1D`, `Table2D` or `Table3D`, to be packed by name."""
        return {"start": self.start(table, user), "size": np.squeeze(table.size)}

    def filled(self, numbers: NDArray[np.float32], tables: TablePlaces, user: object) -> NDArray[np.float32]:
        """Rows of numbers, with the starts of the tables that they point to."""
        filled = numbers.copy() if tables else numbers
        for source, place in tables:
            filled.flat[place] = self.start(source, user)
        return filled

    def cached(self, key: object, integrate: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        """An array that this device integrates, kept in the disk cache. `key` counts by its repr."""
        name = f"table {key!r} {self.gpu.adapter}"
        if self.gpu.log and not self.gpu.log.pixel:  # So that the code which fills it speaks.
            return integrate()
        if (data := cache.load(name)) is None:
            file = io.BytesIO()
            np.save(file, integrate())
            cache.store(name, data := file.getvalue())
        return np.asarray(np.load(io.BytesIO(data)))

    def contents(self) -> bytes:
        """All that the buffer holds, up to the end of its last table."""
        cells = np.zeros((self._end(), CELL_BYTES), np.uint8)
        cells[:1] = WHITE.view(np.uint8)
        for entry in self._entries.values():
            cells[entry.start : entry.end] = entry.cells
        return cells.tobytes()

    def _added(self, array: NDArray[Any]) -> _Entry:
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        if spare := -len(data) % CELL_BYTES:
            data = np.pad(data, (0, spare))
        cells = data.reshape(-1, CELL_BYTES)
        entry, buffer = _Entry(self._room_for(len(cells)), cells), self.values[TABLE_WORDS]
        if buffer.size < entry.end * CELL_BYTES:
            size = min(max(entry.end * CELL_BYTES, 2 * buffer.size), MOST_CELLS * CELL_BYTES)
            buffer = Buffer(size, Usage.STORAGE, label=buffer.label)
            self.gpu.write(buffer, self.contents())
            self.values = {TABLE_WORDS: buffer}
        self.gpu.write(buffer, cells, entry.start * CELL_BYTES)
        return entry

    def _room_for(self, count: int) -> int:
        """Where `count` cells can go. Before the store grows large, the oldest unused tables go."""
        limit = max(_SPARE_CELLS, self.values[TABLE_WORDS].size // CELL_BYTES)
        if (end := self._end()) + count <= limit:
            return end
        unused = [key for key, entry in self._entries.items() if not entry.users]
        while (start := _first_gap(self._entries.values(), count)) + count > limit and unused:
            # Half at a time, so that many small ones take few searches.
            for _ in range(-(-len(unused) // 2)):
                del self._entries[unused.pop(0)]
        if start + count > MOST_CELLS:
            raise Error(
                f"A table of {count:,} texels does not fit beside those in use. "
                f"A device holds {MOST_CELLS:,} texels of tables in all."
            )
        return start

    def _end(self) -> int:
        return max((entry.end for entry in self._entries.values()), default=len(WHITE))


def _first_gap(entries: Iterable[_Entry], count: int) -> int:
    start = len(WHITE)
    for entry in sorted(entries, key=lambda each: each.start):
        if entry.start - start >= count:
            break
        start = entry.end
    return start
