"""Arrays as the contents of buffers and textures, and those contents as arrays again."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from oneshade.device import Buffer, Format, Texture, Usage, dtype_of
from oneshade.errors import Error
from oneshade.function.slots import DTYPES, Array, numbers
from oneshade_slang import Binding, Field, Struct

_UNORM = 255


class Contents(NamedTuple):
    """How to make a resource, its data, and how to turn such data into what was given."""

    make: partial[Any]
    data: Any = None
    restore: Callable[[Array], Array] = np.asarray


def buffer_contents(label: str, binding: Binding, given: Any) -> Contents:
    """A structured buffer takes numbers or records, which are padded. A byte-address one takes any words."""
    array = np.frombuffer(given, np.uint8) if isinstance(given, bytes | bytearray) else given
    if not (isinstance(array, np.ndarray) and array.dtype.names):
        array = numbers(label, array, "float")
    if not array.size:
        raise Error(f"{label} is empty. A buffer needs at least one element.")
    if (struct := binding.layout) is None:
        if array.nbytes % 4 or array.dtype.str[1:] in ("f8", "i8", "u8"):
            raise Error(f"{label} takes 32-bit words, such as float32, not {array.size} of {array.dtype}.")
        return _buffer(array, array)

    element = struct.fields[0]  # It has no name unless the elements are structs.
    own, scalar = ((), None) if element.name else (_shape(element), element.scalar)
    outer = array.shape[: array.ndim - len(own)]
    if outer + own != array.shape:
        raise Error(f"{label} must have shape (..., {', '.join(map(str, own))}), not {array.shape}.")
    if scalar and struct.size == 4 * math.prod(own) and not element.transposed:  # It is laid out already.
        return _buffer(numbers(label, array, scalar).astype(DTYPES[scalar], copy=False), array)

    records = np.zeros(outer, dtype_of(struct))
    for name, field, ours, theirs in _pairs(label, struct, records, array):
        ours[...] = numbers(name, theirs, field.scalar)
        if binding.writable and not scalar and _kept(theirs.dtype, ours.dtype) != theirs.dtype:
            raise Error(f"{name} is {theirs.dtype}, which cannot hold what is written. Make it {ours.dtype}.")

    def restore(data: Array) -> Array:
        result: Array = array.astype(_kept(array.dtype, DTYPES[scalar])) if scalar else array.copy()
        for _, _, ours, theirs in _pairs(label, struct, data.view(records.dtype).reshape(outer), result):
            theirs[...] = ours
        return result

    return _buffer(records, array)._replace(restore=restore)


def texture_contents(label: str, binding: Binding, given: Any) -> Contents:
    """A texture takes ([layers or depth,] height, width[, channels]). To floats, uint8 means 0 to 1."""
    array, axes = numbers(label, given, binding.scalar), 2 if binding.dimension == "2d" else 3
    channels = array.shape[-1] if array.ndim > axes else 1
    texel = _format(label, binding, array.dtype, channels)
    if array.ndim - axes not in (0, 1) or channels > texel.channels or not array.size:
        wanted = f"{'layers, ' * (axes - 2)}height, width[, channels up to {texel.channels}]"
        raise Error(f"{label} must have shape ({wanted}), not {array.shape}.")
    layers, height, width = (1, *array.shape[:axes])[-3:]
    their_white = _UNORM if array.dtype == np.uint8 and binding.scalar == "float" else 1
    white = _UNORM if "unorm" in texel else 1
    texels = _scaled(array, white / their_white, texel.dtype).reshape(layers, height, width, channels)
    if rest := (0, 0, 0, white)[channels : texel.channels]:
        padding = np.broadcast_to(np.array(rest, texel.dtype), (layers, height, width, len(rest)))
        texels = np.concatenate([texels, padding], -1)
    numbers_type = np.float32 if binding.scalar == "float" else texel.dtype
    kept = array.dtype if their_white == _UNORM else _kept(array.dtype, numbers_type)
    usage = Usage.STORAGE if binding.kind == "storage_texture" else Usage.SAMPLED
    return Contents(
        partial(Texture, (width, height), texel, usage, layers, volume=binding.dimension == "3d"),
        texels,
        lambda data: _scaled(data[..., :channels], their_white / white, kept).reshape(array.shape),
    )


def _buffer(words: Array, given: Array) -> Contents:
    kept = given.dtype if words is given else _kept(given.dtype, words.dtype)
    return Contents(
        partial(Buffer, words.nbytes, Usage.STORAGE),
        words,
        lambda data: data.view(words.dtype).reshape(given.shape).astype(kept, copy=False),
    )


def _shape(field: Field) -> tuple[int, ...]:
    shape = field.shape[::-1] if field.transposed else field.shape
    return shape if field.count is None else (field.count, *shape)


def _pairs(
    label: str, struct: Struct, records: Array, array: Array
) -> Iterator[tuple[str, Field, Array, Array]]:
    """Each field that holds numbers, with its view of the device's `records` and of the user's `array`."""
    for field in struct.fields:
        if field.name and field.name not in (array.dtype.names or ()):
            names = ", ".join(each.name for each in struct.fields)
            raise Error(f"{label} takes records of {struct.name} ({names}), and has no field '{field.name}'.")
        ours, theirs = records[field.name], array[field.name] if field.name else array
        ours = ours[..., : field.shape[-1]] if field.shape else ours
        ours = ours.swapaxes(-1, -2) if field.transposed else ours
        name = f"'{field.name}' in {label}" if field.name else label
        if theirs.squeeze().shape != ours.squeeze().shape:
            raise Error(f"{name} must have shape {_shape(field)}, not {theirs.shape[array.ndim :]}.")
        if field.struct:
            yield from _pairs(name, field.struct, ours.squeeze(), theirs.squeeze())
        else:
            yield name, field, ours.squeeze(), theirs.squeeze()


def _kept(given: np.dtype[Any], device: Any) -> np.dtype[Any]:
    """The type of a result: as it was given, unless that is too coarse for the device's numbers."""
    holds_whole_numbers = given.kind == "b" or given.itemsize >= np.dtype(device).itemsize
    is_enough = given.kind == "f" or (holds_whole_numbers and np.dtype(device).kind != "f")
    return given if is_enough else np.dtype(device)


def _format(label: str, binding: Binding, given: np.dtype[Any], channels: int) -> Format:
    """WebGPU filters nothing wider than float16."""
    if binding.format and binding.format not in list(Format):
        raise Error(f"{label} has the format {binding.format}, which oneshade lacks. Remove its [format].")
    if binding.format:
        return Format(binding.format)
    if binding.scalar == "float" and given == np.uint8:
        return Format.RGBA8
    bits, kind = 16 if binding.filtered else 32, "sint" if binding.scalar == "int" else binding.scalar
    return Format({1: "r", 2: "rg"}.get(channels, "rgba") + f"{bits}{kind}")


def _scaled(array: Array, scale: float, dtype: Any) -> Array:
    scaled = array if scale == 1 else array * np.float32(scale)
    rounded = np.nan_to_num(scaled).clip(0, _UNORM).round() if scale > 1 else scaled
    return rounded.astype(dtype, copy=False)
