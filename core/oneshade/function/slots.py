"""A function's parameters and results as arrays: from the values that Python gives, and back."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.errors import Error, unknown
from oneshade.scene import Table
from oneshade.scene.parameters import TABLE_DIMENSIONS
from oneshade.scene.values import real_array
from oneshade.shading.calls import FieldPath, shape_of
from oneshade.shading.tables import TableStore

Array = NDArray[Any]

MOST_NUMBERS = 512
"""In the arguments of one call, and in its results. Each is a line of the shader."""

DTYPES: dict[str, Any] = {"float": np.float32, "int": np.int32, "uint": np.uint32, "bool": np.uint32}
# For each whole type: the dtype that needs no check, and the least and the most that it holds.
_RANGES = {"int": ("i4", -(2**31), 2**31 - 1), "uint": ("u4", 0, 2**32 - 1), "bool": ("?", 0, 1)}


def numbers(label: str, given: Any, scalar: str | None) -> Array:
    """An array whose numbers a Slang scalar can hold. It is not copied."""
    array = real_array(label, given)
    if scalar in _RANGES and array.size and array.dtype != _RANGES[scalar][0]:
        _, low, high = _RANGES[scalar]
        fits = low <= array.min().item() and array.max().item() <= high
        if not fits or (array.dtype.kind == "f" and (array % 1).any()):
            raise Error(f"{label} must hold whole numbers from {low} to {high}.")
    return array


class Slot:
    """A parameter or result, or a field within one. A struct has `fields`, and any other holds an array.

    The last axes of that array are `shape`. On the device it is `size` words of `dtype` for each call.
    """

    def __init__(self, path: FieldPath, function: str) -> None:
        self.path, self.value, self.shape = path, path[-1], shape_of(path)
        self.size, self.dtype = math.prod(self.shape), DTYPES[self.value.scalar or "float"]
        dotted = ".".join(step.name or "result" for step in path)
        self._label = f"'{dotted}' of {function}"
        self.fields = {field.name: Slot((*path, field), function) for field in self.value.fields or ()}
        if self.value.fields is None and not (self.value.scalar and min(self.shape, default=1) > 0):
            kind = self.value.type_name + "[]" * len(self.value.counts)
            raise Error(
                f"{self._label} is a {kind}, which no array can stand for. Use float, int, uint and bool, "
                "their vectors and matrices, tables, and structs and sized arrays of those."
            )

    def leaves(self) -> Iterator["Slot"]:
        """The slots that hold arrays."""
        if self.value.fields is None:
            yield self
        for field in self.fields.values():
            yield from field.leaves()

    def fill(self, given: Any, arguments: "Arguments") -> None:
        """Check an argument, and add what it holds to `arguments`."""
        if self.value.fields is None:
            arguments.arrays[self] = self._array(given)
            return
        if dimensions := TABLE_DIMENSIONS.get(self.value.type_name):
            if self.value.counts:
                raise Error(
                    f"{self._label} is an array of tables. Make each a parameter or field of its own."
                )
            given = arguments.tables.handle(Table.of(given, dimensions, self._label), arguments)
        if isinstance(given, np.ndarray | np.void) and given.dtype.names:
            given = {name: self._column(given, name) for name in given.dtype.names}
        if not isinstance(given, Mapping):
            raise Error(
                f"{self._label} is a {self.value.type_name}, so it takes a dict of that struct's fields "
                f"({', '.join(self.fields)}), not a {type(given).__name__}."
            )
        for name in given.keys() - self.fields.keys():
            raise unknown(f"field in {self._label}:", name, self.fields)
        for name, field in self.fields.items():
            if name in given:
                field.fill(given[name], arguments)
            elif not field.value.has_default:
                raise Error(f"{field._label} has no value, and no default.")

    def gathered(self, arrays: Mapping["Slot", Array]) -> Any:
        """A result as Python sees it: an array, or a dict of a struct's fields."""
        if self.value.fields is not None:
            return {name: field.gathered(arrays) for name, field in self.fields.items()}
        return arrays[self] != 0 if self.value.scalar == "bool" else arrays[self]

    def _column(self, records: Any, name: str) -> Array:
        """One field of records. Its own axes are never taken for the records', nor theirs for its own."""
        column, held = np.asarray(records[name]), records.dtype[name].shape
        field = self.fields.get(name)
        if field is None or held == (wanted := field.value.counts + field.value.shape):
            return column
        if math.prod(held) != 1:
            raise Error(f"{field} must have shape {wanted} in each record, not {held}.")
        return np.broadcast_to(column.reshape(records.shape + (1,) * len(wanted)), records.shape + wanted)

    def _array(self, given: Any) -> Array:
        array = numbers(self._label, given, self.value.scalar)
        own = array.shape[max(array.ndim - len(self.shape), 0) :]
        if own == self.shape:
            return array
        if math.prod(own) != 1:
            wanted = ", ".join(map(str, self.shape))
            raise Error(f"{self._label} must have shape (..., {wanted}), not {array.shape}.")
        return np.broadcast_to(array, array.shape[: array.ndim - len(own)] + self.shape)

    def __str__(self) -> str:
        return self._label


class Arguments:
    """The arrays of one call. Its tables keep their places in `tables` for as long as it lives."""

    def __init__(self, given: Mapping[Slot, Any], tables: TableStore) -> None:
        self.tables = tables
        self.arrays: dict[Slot, Array] = {}
        for slot, value in given.items():
            slot.fill(value, self)

    def broadcast(self) -> tuple[tuple[int, ...], list[tuple[Slot, Array]]]:
        """The shape of the calls, and each array with a row for each call, or one that all calls share."""
        shapes = {slot: array.shape[: array.ndim - len(slot.shape)] for slot, array in self.arrays.items()}
        try:
            shape = np.broadcast_shapes(*set(shapes.values()))
        except ValueError:
            listed = "; ".join(f"{slot} has {each}" for slot, each in shapes.items() if each)
            raise Error(
                f"The arguments do not broadcast. Apart from their own last axes, {listed}."
            ) from None
        rows = []
        for slot, array in self.arrays.items():
            as_it_is = shapes[slot] == shape or array.size == slot.size
            whole = array if as_it_is else np.broadcast_to(array.astype(slot.dtype), shape + slot.shape)
            rows.append((slot, whole.reshape(-1, slot.size)))
        return shape, rows
