"""Turns Python values into the bytes that shaders read. Reflection is the only source of layout."""

import functools
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oneshade.device.resources import Texture, TextureView
from oneshade.device.validation import named
from oneshade.errors import Error
from oneshade_slang import Field, Struct

Data = bytes | bytearray | memoryview | NDArray[Any]

_SCALARS = {"float": "<f4", "int": "<i4", "uint": "<u4", "bool": "<u4"}


@functools.lru_cache(maxsize=1024)
def _data_fields(struct: Struct) -> tuple[Field, ...]:
    return tuple(f for f in struct.fields if f.scalar or (f.struct and _data_fields(f.struct)))


@functools.lru_cache(maxsize=1024)
def dtype_of(struct: Struct, itemsize: int = 0) -> np.dtype[np.void]:
    """A structured dtype with the struct's offsets and size.

    NumPy's subarrays have no gaps, so padding shows as a longer last axis: a `float3x3` is (3, 4), a
    `float3[n]` is (n, 4), and so is a `float[n]` in a uniform buffer.
    """
    fields = _data_fields(struct)
    ends = [*(field.offset for field in fields[1:]), struct.size]
    return np.dtype(
        {
            "names": [field.name for field in fields],
            "formats": [_field_dtype(f, end - f.offset) for f, end in zip(fields, ends, strict=False)],
            "offsets": [field.offset for field in fields],
            "itemsize": itemsize or struct.size,
        }
    )


def _field_dtype(field: Field, room: int) -> np.dtype[Any]:
    count = () if field.count is None else (field.count,)
    if field.struct:
        return np.dtype(
            (dtype_of(field.struct, field.stride if count else min(room, field.struct.size)), count)
        )
    shape, words = field.shape, (field.stride if count else room) // 4
    if len(shape) == 2:
        shape = (shape[0], 4 if words >= 4 * shape[0] else shape[1])
    elif count and words > 1:
        shape = (words,)
    return np.dtype((_SCALARS[field.scalar or "float"], count + shape))


def pack(struct: Struct, values: Mapping[str, Any], optional: Collection[str] = ()) -> bytes:
    """Lay out `values` by field name. Other names are ignored, and a short array ends in zeros.

    A nested struct takes a mapping, or its fields under dotted names such as `"camera.eye"`.
    The fields named in `optional` need no value.
    """
    record = np.zeros((), dtype_of(struct))
    _fill(record, struct, values, "", f"{struct.name}.", optional)
    return record.tobytes()


def _fill(
    record: NDArray[Any],
    struct: Struct,
    values: Mapping[str, Any],
    prefix: str,
    path: str,
    optional: Collection[str] = (),
) -> None:
    for field in _data_fields(struct):
        key, slot = prefix + field.name, record[field.name]
        if key in optional and not any(name.partition(".")[0] == key for name in values):
            continue
        if key in values and not isinstance(values[key], Texture | TextureView):
            try:
                _assign(slot, field, values[key], f"{path}{field.name}.")
            except (TypeError, ValueError, OverflowError, KeyError) as error:
                kind = field.type_name + ("" if field.count is None else f"[{field.count}]")
                raise Error(
                    f"Field '{path}{field.name}' is a {kind}, and its value does not fit: {error}"
                ) from error
        elif field.struct and field.count is None:
            _fill(slot, field.struct, values, f"{key}.", f"{path}{field.name}.")
        else:
            raise Error(f"Field '{path}{field.name}' has no value. Given: {', '.join(values) or 'nothing'}.")


def _assign(slot: NDArray[Any], field: Field, value: Any, path: str) -> None:
    if field.count is not None:
        if len(value) > field.count:
            raise ValueError(f"it has {len(value)} elements")
        if not len(value):
            return
        slot = slot[: len(value)]
    if field.struct is None:
        if field.shape:
            slot = slot[..., : field.shape[-1]]
        elif slot.ndim == 2:
            slot = slot[:, 0]
        if field.transposed:
            slot = slot.swapaxes(-1, -2)
        if value is None or (slot.ndim > 1 and np.shape(value) != slot.shape):
            raise ValueError("it is None" if value is None else f"its shape is {np.shape(value)}")
        slot[...] = value
    elif isinstance(value, np.ndarray | np.void):
        slot[...] = value[list(slot.dtype.names or ())]
    elif field.count is None:
        _fill(slot, field.struct, value, "", path)
    else:
        for index, element in enumerate(value):
            _fill(slot[index, ...], field.struct, element, "", path)


def as_bytes(data: Data) -> memoryview:
    """A flat view of the bytes of `data`, which is copied only if it has gaps."""
    if isinstance(data, np.ndarray):
        return np.ascontiguousarray(data).reshape(-1).view(np.uint8).data
    view = memoryview(data)
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())


def texels(view: TextureView, array: ArrayLike) -> NDArray[Any]:
    """`array` as the (layers, height, width, channels) of the view's first mip, in its format's type."""
    texture, given = view.texture, np.asarray(array)
    width, height = texture.mip_size(view.mip)
    shape = (view.layers, height, width, texture.format.channels)
    if given.squeeze().shape != tuple(n for n in shape if n > 1):
        raise Error(f"{named(texture)} takes (layers, height, width, channels) = {shape}, not {given.shape}.")
    dtype = np.dtype(texture.format.dtype)
    if dtype.kind in "iu" and not np.can_cast(given.dtype, dtype):
        fits = given.dtype.kind in "iu" and np.array_equal(given, given.astype(dtype))
        if not fits:
            raise Error(
                f"{named(texture)} is {texture.format}, so its texels must be integers that fit {dtype}."
            )
    return given.astype(dtype, copy=False).reshape(shape)
