"""Images, and how a material reads them."""

import os
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oneshade import inputs
from oneshade.color import from_srgb
from oneshade.errors import Error, unknown
from oneshade.files import StrPath
from oneshade.scene.values import ReadOnlyArrays, frozen, number, vector

Wrap = Literal["repeat", "mirror", "clamp"]
Filter = Literal["linear", "nearest"]


class Image(ReadOnlyArrays):
    """Pixels, held as a read-only (height, width, 4) array with row 0 on top.

    uint8 and uint16 pixels are sRGB where they stand for a colour. Floats are always linear, and
    reach the device as float16. `shape` is that of the array that was given, which gradients have too.
    """

    def __init__(self, pixels: ArrayLike, name: str = "") -> None:
        given = np.asarray(pixels)
        if given.dtype.kind not in "fb" and given.dtype not in (np.uint8, np.uint16):
            raise Error(f"An image must be uint8, uint16 or float, not {given.dtype}.")
        shape, given = given.shape, given[..., None] if given.ndim == 2 else given
        if given.ndim != 3 or not given.size or given.shape[2] > 4:
            raise Error(
                f"An image must have shape (height, width) or (height, width, 1 to 4), not {given.shape}."
            )
        dtype = given.dtype if given.dtype.kind == "u" else np.dtype(np.float32)
        channels = given.shape[2]
        if channels < 4:
            opaque = 256**dtype.itemsize - 1 if dtype.kind == "u" else 1
            rgba = np.full((*given.shape[:2], 4), opaque, dtype)
            rgba[..., :3] = given if channels == 3 else given[..., :1]
            if channels == 2:
                rgba[..., 3] = given[..., 1]
            given, rgba.flags.writeable = rgba, False
        self.pixels: NDArray[Any] = frozen("An image", given, dtype, (None, None, 4))
        self.has_alpha = channels in (2, 4)
        self.shape: tuple[int, ...] = shape
        self.name = name
        self.path: Path | None = None  # Set by `load`.

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def channels(self) -> int:
        """How many were given."""
        return (*self.shape, 1)[2]

    @classmethod
    def load(cls, path: StrPath) -> "Image":
        """Read an `.exr`, an `.hdr`, or an ordinary image."""
        try:
            inputs.admit(Path(path).expanduser())
            data = Path(path).expanduser().read_bytes()
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise Error(f"Cannot read the image {os.fspath(path)}: {reason}.") from error
        image = cls.decode(data, os.fspath(path))
        image.path = Path(path).expanduser().absolute()
        return image

    @classmethod
    def decode(cls, data: bytes | memoryview, name: str = "") -> "Image":
        """Decode an image file's bytes. Colour profiles and EXIF orientation are ignored, as in glTF."""
        from oneshade import images

        pixels, has_alpha = images.decode(data, name)
        image = cls(pixels, name)
        image.has_alpha = has_alpha
        return image


def linear_values(image: Image, srgb: bool) -> NDArray[np.float32]:
    """An image's pixels as linear floats. With `srgb`, the colours of one of integers are decoded."""
    if image.pixels.dtype.kind != "u":
        return image.pixels
    levels = np.linspace(0, 1, np.iinfo(image.pixels.dtype).max + 1, dtype=np.float32)
    colors: NDArray[np.float32] = (from_srgb(levels) if srgb else levels)[image.pixels]
    colors[..., 3] = levels[image.pixels[..., 3]]
    return colors


@dataclass(frozen=True, init=False)
class Texture:
    """An image, with the coordinates and the filter that it is read through.

    Coordinates come from the mesh's set `uv`, and are scaled, rotated (degrees, counter-clockwise
    in the image) and offset, as in KHR_texture_transform. `channel` is where a single number is
    read from, and `srgb` whether integers are sRGB-encoded; by default the parameter decides both.
    """

    image: Image
    _: KW_ONLY
    uv: int
    wrap: tuple[Wrap, Wrap]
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
        for kind, values, valid in (
            ("wrap mode", wraps, ("repeat", "mirror", "clamp")),
            ("filter", (magnify, minify, mip or "linear"), ("linear", "nearest")),
            ("channel", (channel or "r",), tuple("rgba")),
        ):
            for value in values:
                if value not in valid:
                    raise unknown(kind, value, valid)
        self.__dict__.update(
            image=image,
            uv=int(number("uv", uv, 0, 255)),
            wrap=wraps,
            magnify=magnify,
            minify=minify,
            mip=mip,
            offset=vector("offset", offset, 2),
            rotation=number("rotation", rotation),
            scale=vector("scale", (scale,) * 2 if np.isscalar(scale) else scale, 2),
            channel=channel,
            srgb=srgb,
        )
