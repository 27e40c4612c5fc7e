"""MERL's measurements (Matusik et al. 2003) as the tables of a `measured` material."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.errors import Error
from oneshade.scene import Material
from oneshade_shading.measured.warps import warp_table

_HEADER_BYTES = 12
_SCALES = np.array([1, 1.15, 1.66]) / 1500  # From a file's red, green and blue to the BRDF.
# Of the table that samples are drawn from: views, and half vectors' azimuths and elevations.
_SAMPLED = 16, 33, 96


def parse(data: bytes) -> NDArray[np.float32]:
    """A file's BRDF by half angle, difference angle, difference azimuth and channel."""
    shape = np.frombuffer(data[:_HEADER_BYTES].ljust(_HEADER_BYTES, b"\0"), "<i4").tolist()
    if not all(2 <= side <= 1024 for side in shape):
        raise Error("It is not a MERL file, which starts with three sizes such as 90, 90 and 180.")
    if len(data) != (wanted := _HEADER_BYTES + 3 * 8 * math.prod(shape)):
        state = "cut short" if len(data) < wanted else "damaged"
        raise Error(f"It is {state}: it has {len(data):,} bytes, and its sizes call for {wanted:,}.")
    planes = np.frombuffer(data, "<f8", offset=_HEADER_BYTES).reshape(3, *shape)
    with np.errstate(all="ignore"):
        values: NDArray[np.float32] = (np.moveaxis(planes, 0, -1) * _SCALES).astype(np.float32)
    if not np.isfinite(values).all():
        raise Error("It is damaged: it holds NaN or infinity.")
    return values


def material(values: NDArray[Any]) -> Material:
    """The material of a parsed file. Negative values stand for what was not measured, and get no weight."""
    measured = (values >= 0).all(-1, keepdims=True)
    table = np.concatenate([values * measured, measured], -1, dtype=np.float32)
    elevations = np.linspace(0, np.pi / 2, _SAMPLED[0], endpoint=False)
    reflected = _reflected(table[..., :3], elevations)
    return Material(
        "measured",
        half_difference=table,
        elevations=elevations,
        half_vectors=warp_table(reflected.sum(-1)),
        albedo=[reflected[0].mean((0, 1)).clip(0, 1)],
    )


def _reflected(values: NDArray[Any], elevations: NDArray[Any]) -> NDArray[Any]:
    """For each view, the light that each node of measured.slang's square of half vectors accounts for."""
    view = elevations[:, None, None]
    azimuth, root = np.linspace(-np.pi, np.pi, _SAMPLED[1])[:, None], np.linspace(0, 1, _SAMPLED[2])
    half = root**2 * np.pi / 2
    # The view in the frame of the half vector.
    x = np.sin(view) * np.cos(azimuth) * np.cos(half) - np.cos(view) * np.sin(half)
    y = -np.sin(view) * np.sin(azimuth)
    z = (np.sin(view) * np.cos(azimuth) * np.sin(half) + np.cos(view) * np.cos(half)).clip(0, 1)
    places = root, np.arccos(z) / (np.pi / 2), np.arctan2(y, x) / np.pi % 1
    cell = [np.minimum(u * side, side - 1).astype(int) for u, side in zip(places, values.shape, strict=False)]
    light_cosine = (2 * z * np.cos(half) - np.cos(view)).clip(0)
    solid_angle = 4 * z * 2 * np.pi**2 * root * np.sin(half)
    return np.asarray(values[tuple(cell)] * (light_cosine * solid_angle)[..., None])
