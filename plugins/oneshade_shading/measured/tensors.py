"""The container of an RGL `.bsdf` file: named arrays."""

import math
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.errors import Error

_MAGIC = b"tensor_file\0"
_DTYPES = dict(enumerate(("u1", "i1", "<u2", "<i2", "<u4", "<i4", "<u8", "<i8", "<f2", "<f4", "<f8"), 1))
_MOST_FIELDS, _MOST_AXES = 256, 8


def parse(data: bytes) -> dict[str, NDArray[Any]]:
    """Each array of a file, by its name."""
    if not data.startswith(_MAGIC):
        raise Error("It is not an RGL file, which starts with 'tensor_file'.")
    offset = len(_MAGIC)

    def take(layout: str) -> tuple[Any, ...]:
        nonlocal offset
        offset += (size := struct.calcsize(layout))
        if offset > len(data):
            raise Error("It is cut short, within its list of fields.")
        return struct.unpack_from(layout, data, offset - size)

    major, minor, count = take("<BBI")
    if major != 1:
        raise Error(f"It has version {major}.{minor}, and only version 1 can be read.")
    if count > _MOST_FIELDS:
        raise Error(f"It is damaged: it claims to have {count:,} fields.")
    fields = {}
    for _ in range(count):
        name = take(f"{take('<H')[0]}s")[0].decode(errors="replace")
        axes, kind, start = take("<HBQ")
        if kind not in _DTYPES or axes > _MOST_AXES or max(shape := take(f"<{axes}Q"), default=0) > len(data):
            raise Error(f"It is damaged: its field {name!r:.40} has no valid type and shape.")
        dtype = np.dtype(_DTYPES[kind])
        if start + math.prod(max(side, 1) for side in shape) * dtype.itemsize * all(shape) > len(data):
            raise Error(f"It is cut short, within its field {name!r:.40}.")
        if all(shape):
            fields[name] = np.frombuffer(data, dtype, math.prod(shape), start).reshape(shape)
    return fields
