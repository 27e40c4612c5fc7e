"""Accessors as read-only arrays, which share the file's memory where they can."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.errors import Error
from oneshade_importers.gltf import schema
from oneshade_importers.gltf.document import Document, at

Array = NDArray[Any]

_DTYPES = {
    code: np.dtype(name) for code, name in enumerate(("i1", "u1", "<i2", "<u2", "<i4", "<u4", "<f4"), 5120)
}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}


class Stored(NamedTuple):
    """An accessor's numbers as they are stored, for what is decoded only once it is needed."""

    raw: Array
    normalized: bool

    def floats(self, rows: Any = slice(None)) -> Array:
        return to_floats(self.raw[rows], self.normalized)


class Accessors:
    """Reads and checks a document's accessors, each once."""

    def __init__(self, document: Document) -> None:
        self._document, self._gltf = document, document.gltf
        self._arrays: dict[int, Array] = {}
        self._stored: dict[int, Stored] = {}

    def raw(self, index: int) -> Array:
        """The stored numbers, as (count, components)."""
        array = self._arrays.get(index)
        if array is None:
            accessor = at(self._gltf.accessors, index, "accessor")
            shape, dtype = (accessor.count, _WIDTHS[accessor.type]), _DTYPES[accessor.component_type]
            if accessor.buffer_view is None:
                self._document.budget.spend(shape[0] * shape[1] * 4)
                array = np.zeros(shape, dtype)
            else:
                array = self._read(index, accessor.buffer_view, accessor.byte_offset, shape, dtype)
            if accessor.sparse:
                array = self._patched(index, array, accessor.sparse)
            self._arrays[index] = array
        return array

    def stored(self, index: int, use: str, width: int | None = None) -> Stored:
        """The same object for each use of an accessor. Only the first use counts against the budget."""
        array = self.raw(index)
        if width not in (None, array.shape[1]):
            raise Error(f"Accessor {index} has {array.shape[1]} components, but {use} needs {width}.")
        if index not in self._stored:
            self._document.budget.spend(array.size * 4)
            self._stored[index] = Stored(array, self._gltf.accessors[index].normalized)
        return self._stored[index]

    def _read(
        self, index: int, view: int, offset: int, shape: tuple[int, int], dtype: np.dtype[Any]
    ) -> Array:
        data, size = self._document.view(view), shape[1] * dtype.itemsize
        stride = self._gltf.buffer_views[view].byte_stride or size
        end = offset + (stride * (shape[0] - 1) + size if shape[0] else 0)
        if stride < size:
            raise Error(f"Accessor {index} has elements of {size} bytes, but a stride of {stride}.")
        if end > len(data):
            raise Error(
                f"Accessor {index} has {shape[0]:,} elements, which need {end:,} bytes, "
                f"but buffer view {view} has only {len(data):,}."
            )
        if not shape[0]:
            return np.empty(shape, dtype)
        return np.ndarray(shape, dtype, data, offset, (stride, dtype.itemsize))

    def _patched(self, index: int, base: Array, sparse: schema.Sparse) -> Array:
        keys, values = sparse.indices, sparse.values
        dtype, shape = _DTYPES[keys.component_type], (sparse.count, base.shape[1])
        rows = self._read(index, keys.buffer_view, keys.byte_offset, (sparse.count, 1), dtype)[:, 0]
        self._document.budget.spend(rows.nbytes + (0 if base.flags.writeable else base.nbytes))
        if len(rows) and rows.max() >= len(base):
            raise Error(f"Sparse index {rows.max()} of accessor {index} is out of range for {len(base)}.")
        patched = base if base.flags.writeable else base.copy()
        patched[rows] = self._read(index, values.buffer_view, values.byte_offset, shape, base.dtype)
        return patched


def to_floats(array: Array, normalized: bool) -> Array:
    floats = np.ascontiguousarray(array, np.float32)
    if normalized and array.dtype.kind != "f":
        floats /= np.iinfo(array.dtype).max
        np.maximum(floats, -1, out=floats)
    return floats
