"""Tables of numbers, which shaders read through `Table1D`, `Table2D` and `Table3D` fields."""

import hashlib
import io
import os
from functools import cache, cached_property
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from oneshade import inputs
from oneshade.color import from_srgb
from oneshade.errors import Error
from oneshade.scene.texture import Image, Texture
from oneshade.scene.values import ReadOnlyArrays, frozen, read_only, real_array

_AXES = {1: "width", 2: "height, width", 3: "depth, height, width"}
# The mean difference between the rows of a ramp's image that dithering or compression can explain.
_RAMP_NOISE = 0.02


@read_only("Make another, and assign that.")
class Table(ReadOnlyArrays):
    """Numbers on a grid: `values` is a read-only float32 array with a last axis of 1 to 4 channels.

    Tables of equal values are equal.
    """

    values: NDArray[np.float32]
    path: Path | None  # If it is a file's, read as its parameter reads one.

    def __init__(self, values: ArrayLike, name: str = "A table", path: Path | None = None) -> None:
        shapes = [(None,) * (dimensions + 1) for dimensions in _AXES]
        self.__dict__.update(values=frozen(name, values, np.float32, *shapes), path=path)
        if not self.values.size or self.values.shape[-1] > 4:
            raise Error(f"{name} must have 1 to 4 channels and no empty axis, not shape {self.values.shape}.")

    @staticmethod
    @cache
    def white(dimensions: int) -> "Table":
        """One texel of ones, which stands in where no values are given."""
        return Table(np.ones((1,) * (dimensions + 1)))

    @classmethod
    def of(cls, value: Any, dimensions: int, name: str, srgb: bool = False) -> "Table":
        """From an array, an image, or the path of an image or a `.npy` file. `name` is for messages.

        uint8 and uint16 values are fractions, as in any image, and with `srgb` their colours are decoded.
        """
        if isinstance(value, Table) and len(value.size) == dimensions:
            return value
        if isinstance(value, Texture) and value.srgb not in (None, srgb):
            return cls(_unfolded(_as_floats(value.image.pixels, not srgb), dimensions, name), name)
        if isinstance(value, str | os.PathLike) and Path(value).suffix.lower() == ".npy":
            array = _with_channels(_load_array(value), dimensions, f"{name} ({value})", srgb)
            return cls(array, name, Path(value).expanduser().absolute())
        if isinstance(value, str | os.PathLike | Image | Texture):
            image = (value if isinstance(value, Texture) else Texture(value)).image
            return cls(_unfolded(_as_floats(image.pixels, srgb), dimensions, name), name, image.path)
        return cls(_with_channels(value, dimensions, name, srgb), name)

    @property
    def size(self) -> tuple[int, ...]:
        """How many texels there are along x, then y, then z."""
        return self.values.shape[-2::-1]

    @cached_property
    def key(self) -> str:
        """A digest of its shape and values."""
        return f"{self.values.shape} {hashlib.sha256(self.values.data).hexdigest()}"

    def cells(self, store: object = None) -> NDArray[np.float32]:
        """Its texels as shaders read them: one channel is grey, a missing blue is 0 and a missing alpha 1."""
        texels = self.values.reshape(-1, self.values.shape[-1])
        if texels.shape[1] == 4:
            return texels
        cells = np.tile(np.array([0, 0, 0, 1], np.float32), (len(texels), 1))
        cells[:, : 2 if texels.shape[1] == 2 else 3] = texels
        return cells

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype, copy=copy)

    def __getstate__(self) -> dict[str, Any]:
        """Without `key`, so that a table pickles alike before and after it is used."""
        return {"values": self.values, "path": self.path}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Table) or self.values.shape != other.values.shape:
            return False
        return self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return f"<Table of shape {self.values.shape}>"


def _load_array(path: str | os.PathLike[str]) -> NDArray[Any]:
    try:
        return np.lib.format.read_array(io.BytesIO(inputs.read(path, "table")), allow_pickle=False)
    except (ValueError, MemoryError, OverflowError, SyntaxError, TokenError, TypeError) as error:
        raise Error(f"Cannot read the table {os.fspath(path)}: {error}.") from error


def _with_channels(value: Any, dimensions: int, name: str, srgb: bool) -> NDArray[Any]:
    array = real_array(f"{name}, if not an image or a path,", value)
    if array.ndim not in (dimensions, dimensions + 1):
        axes = _AXES[dimensions]
        raise Error(f"{name} must have shape ({axes}) or ({axes}, 1 to 4), not {array.shape}.")
    return _as_floats(array[..., None] if array.ndim == dimensions else array, srgb)


def _as_floats(array: NDArray[Any], srgb: bool) -> NDArray[Any]:
    if array.dtype not in (np.uint8, np.uint16):
        return array
    fractions: NDArray[Any] = array / np.float32(np.iinfo(array.dtype).max)
    if srgb:
        fractions[..., :3] = from_srgb(fractions[..., :3])
    return fractions


def _unfolded(pixels: NDArray[Any], dimensions: int, name: str) -> NDArray[Any]:
    """An image as a ramp along its longer side, as itself, or as a strip of square slices."""
    height, width, _ = pixels.shape
    if dimensions == 2:
        return pixels
    if dimensions == 1:
        rows = pixels if width >= height else pixels.swapaxes(0, 1)
        ramp: NDArray[Any] = rows.mean(0, np.float64)
        if abs(rows - ramp).mean() > _RAMP_NOISE * max(abs(ramp).max(), 1):
            along = "from left to right" if width >= height else "from top to bottom"
            raise Error(f"{name} is a Table1D, so its image may change only {along}. Give one row of it.")
        return ramp
    if width == height**2:
        return pixels.reshape(height, height, height, 4).swapaxes(0, 1)
    if height == width**2:
        return pixels.reshape(width, width, width, 4)
    raise Error(
        f"{name} is a Table3D, so its image must be a strip of N slices of N by N pixels, such as 256x16. "
        f"This one is {width}x{height}."
    )
