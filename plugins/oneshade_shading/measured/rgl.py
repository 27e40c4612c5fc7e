"""RGL's measurements (Dupuy and Jakob 2018) as the tables of a `measured` material."""

import math
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.errors import Error
from oneshade.scene import Material
from oneshade_shading.measured.warps import warp_table

Fields = Mapping[str, NDArray[Any]]


_MAGIC = b"tensor_file\0"
_DTYPES = dict(enumerate(("u1", "i1", "<u2", "<i2", "<u4", "<i4", "<u8", "<i8", "<f2", "<f4", "<f8"), 1))
_MOST_FIELDS, _MOST_AXES = 256, 8


def parse(data: bytes) -> dict[str, NDArray[Any]]:
    """Each array of a `.bsdf` file, by its name."""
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


def material(fields: Fields) -> Material:
    if "spectra" in fields and "rgb" not in fields:
        raise Error("It holds spectra. Use the same material's file whose name ends in _rgb.bsdf.")
    azimuths, elevations = _angles(fields, "phi_i"), _angles(fields, "theta_i")
    views = len(azimuths), len(elevations)
    normals, brightness = _grids(fields, "vndf", *views), _grids(fields, "luminance", *views)
    colors = np.moveaxis(_grids(fields, "rgb", *views, 3), 2, -1)
    ndf, area = _grids(fields, "ndf"), _grids(fields, "sigma")
    if not _field(fields, "jacobian").any():  # The colours are then the whole value.
        ndf, area = np.ones_like(ndf), np.full_like(area, 1 / 4)
    isotropic = len(azimuths) <= 2
    kept = slice(1 if isotropic else None)
    return Material(
        "measured",
        elevations=elevations,
        azimuths=None if isotropic else azimuths,
        half_vectors=warp_table(normals[kept]),
        brightness=warp_table(brightness[kept]),
        colors=colors[kept].reshape(-1, *colors.shape[2:]),
        ndf=ndf,
        projected_area=area,
        # Head on, each texel stands for an equal share of the visible normals.
        albedo=[colors[0, 0].mean((0, 1)).clip(0, 1)],
    )


def _field(fields: Fields, name: str) -> NDArray[np.float32]:
    if name not in fields:
        raise Error(f"It has no field '{name}'.")
    with np.errstate(all="ignore"):
        values = fields[name].astype(np.float32)
    if not np.isfinite(values).all():
        raise Error(f"It is damaged: its field '{name}' holds NaN or infinity.")
    return values


def _angles(fields: Fields, name: str) -> NDArray[np.float32]:
    angles = _field(fields, name)
    if angles.ndim != 1 or abs(angles).max() > 2 * np.pi or (np.diff(angles) <= 0).any():
        raise Error(f"It is damaged: its field '{name}' is not a list of rising angles.")
    return angles


def _grids(fields: Fields, name: str, *leading: int) -> NDArray[np.float32]:
    """A field whose last two axes are a grid over the unit square."""
    values = _field(fields, name)
    if values.ndim != len(leading) + 2 or values.shape[:-2] != leading or min(values.shape[-2:]) < 2:
        wanted = ", ".join([*map(str, leading), "height", "width"])
        raise Error(f"It is damaged: its field '{name}' has shape {values.shape}, not ({wanted}).")
    return values
