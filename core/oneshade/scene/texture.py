"""Images, and how a material reads them."""

import os
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oneshade import images, inputs
from oneshade.color import from_srgb
from oneshade.errors import Error
from oneshade.files import StrPath
from oneshade.options import one_of
from oneshade.scene.tiles import Rectangle, Tile, read_tiles, tile_files
from oneshade.scene.values import ReadOnlyArrays, frozen, number, read_only, vector

Wrap = Literal["repeat", "mirror", "clamp", "border"]
Filter = Literal["linear", "nearest"]
_WRAPS, _FILTERS = get_args(Wrap), get_args(Filter)


@read_only("Make another, and assign that.")
class Image(ReadOnlyArrays):
    """Pixels, held as a read-only (height, width, 4) array with row 0 on top.

    uint8 and uint16 pixels are sRGB where they stand for a colour. Floats are always linear, and
    reach the device as float16. `shape` is that of the array that was given, which gradients have too.
    It `has_alpha` if two or four channels are given, unless you say otherwise. `tiles` says where in
    the pixels each UDIM tile lies, as `load` arranges them.
    """

    pixels: NDArray[Any]
    has_alpha: bool
    shape: tuple[int, ...]
    name: str
    path: Path | None = None  # Set by `load`.
    tiles: dict[Tile, Rectangle] | None = None
    file: bytes = b""  # The JPEG or WebP that it was decoded from, which a page keeps as it is.

    def __init__(
        self,
        pixels: ArrayLike,
        name: str = "",
        *,
        has_alpha: bool | None = None,
        tiles: dict[Tile, Rectangle] | None = None,
    ) -> None:
        given = np.asarray(pixels)
        if given.dtype.kind not in "fb" and given.dtype not in (np.uint8, np.uint16):
            raise Error(f"An image must be uint8, uint16 or float, not {given.dtype}.")
        shape, given = given.shape, given[..., None] if given.ndim == 2 else given
        if given.ndim != 3 or not given.size or given.shape[2] > 4:
            raise Error(
                f"An image must have shape (height, width) or (height, width, 1 to 4), not {given.shape}."
            )
        dtype = given.dtype if given.dtype.kind == "u" else np.dtype(np.float32)
        rgba = given if given.shape[2] == 4 else images.as_rgba(given.astype(dtype, copy=False))
        self.__dict__.update(
            pixels=frozen("An image", rgba, dtype, (None, None, 4)),
            has_alpha=given.shape[2] in (2, 4) if has_alpha is None else has_alpha,
            shape=shape,
            name=name,
            tiles=tiles,
        )

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def channels(self) -> int:
        """How many were given."""
        return (*self.shape, 1)[2]

    @classmethod
    def load(cls, path: StrPath) -> "Image":
        """Read an `.exr`, an `.hdr`, or an ordinary image.

        A name with `<UDIM>` (1001 to 1999) or `<UVTILE>` (`u1_v1` on) stands for all such files. They may
        differ in size. They are kept side by side, and scaled down with a warning past 8192 by 8192 in all.
        """
        if files := tile_files(path):
            pixels, tiles, has_alpha = read_tiles(files, os.fspath(path))
            image = cls(pixels, os.fspath(path), has_alpha=has_alpha, tiles=tiles)
        else:
            image = cls.decode(inputs.read(path, "image"), os.fspath(path))
        image.__dict__["path"] = Path(path).expanduser().absolute()
        return image

    @classmethod
    def decode(cls, data: bytes | memoryview, name: str = "") -> "Image":
        """Decode an image file's bytes. Colour profiles and EXIF orientation are ignored, as in glTF."""
        pixels, has_alpha = images.decode(data, name)
        image = cls(pixels, name, has_alpha=has_alpha)
        if data[:2] == b"\xff\xd8" or data[8:12] == b"WEBP":
            image.__dict__["file"] = bytes(data)
        return image


def linear_values(image: Image, srgb: bool) -> NDArray[np.float32]:
    """An image's pixels as linear floats. With `srgb`, the colours of one of integers are decoded."""
    if image.pixels.dtype.kind != "u":
        return image.pixels
    levels = np.linspace(0, 1, np.iinfo(image.pixels.dtype).max + 1, dtype=np.float32)
    colors: NDArray[np.float32] = (from_srgb(levels) if srgb else levels)[image.pixels]
    colors[..., 3] = levels[image.pixels[..., 3]]
    return colors


@read_only("Make another with dataclasses.replace(texture, ...), and assign that.")
@dataclass(frozen=True, init=False)
class Texture:
    """An image, with the coordinates and the filter that it is read through.

    Coordinates come from the mesh's set `uv`, and are scaled, rotated (degrees, counter-clockwise
    in the image) and offset, as in KHR_texture_transform. `channel` is where a single number is
    read from, and `srgb` whether integers are sRGB-encoded; by default the parameter decides both.
    `border` is the linear RGB or RGBA beyond an axis whose `wrap` is "border", and of a missing UDIM
    tile. By default it is clear black, or for a map of normals, flat.
    """

    image: Image
    _: KW_ONLY
    uv: int
    wrap: tuple[Wrap, Wrap]
    border: tuple[float, float, float, float] | None = None
    magnify: Filter
    minify: Filter
    mip: Filter | None
    offset: tuple[float, float]
    rotation: float
    scale: tuple[float, float]
    channel: Literal["r", "g", "b", "a"] | None
    srgb: bool | None

    def __init__(
        self,
        image: Image | StrPath | ArrayLike,
        *,
        uv: int = 0,
        wrap: Wrap | tuple[Wrap, Wrap] = "repeat",
        border: Sequence[float] | None = None,
        magnify: Filter = "linear",
        minify: Filter = "linear",
        mip: Filter | None = "linear",
        offset: tuple[float, float] = (0, 0),
        rotation: float = 0,
        scale: float | tuple[float, float] = 1,
        channel: Literal["r", "g", "b", "a"] | None = None,
        srgb: bool | None = None,
    ) -> None:
        if not isinstance(image, Image):
            image = Image.load(image) if isinstance(image, str | os.PathLike) else Image(image)
        wraps = tuple(wrap) if isinstance(wrap, list | tuple) and len(wrap) == 2 else (wrap, wrap)
        if isinstance(border, Sequence | np.ndarray) and len(border) == 3:
            border = (*border, 1)
        self.__dict__.update(
            image=image,
            uv=int(number("uv", uv, 0, 255)),
            wrap=tuple([one_of("wrap mode", each, _WRAPS) for each in wraps]),
            border=None if border is None else vector("border", border, 4),
            magnify=one_of("filter", magnify, _FILTERS),
            minify=one_of("filter", minify, _FILTERS),
            mip=one_of("filter", mip, _FILTERS) if mip else None,
            offset=vector("offset", offset, 2),
            rotation=number("rotation", rotation),
            scale=vector("scale", (scale,) * 2 if np.isscalar(scale) else scale, 2),
            channel=one_of("channel", channel, tuple("rgba")) if channel else None,
            srgb=srgb,
        )

    @property
    def is_plain(self) -> bool:
        """Whether a sampler alone can read it: it has no border and no tiles."""
        return "border" not in self.wrap and not self.image.tiles
