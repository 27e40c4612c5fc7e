"""Decoding images, and writing PNG and EXR."""

from __future__ import annotations

import io
import logging
import re
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.errors import Error

if TYPE_CHECKING:
    import PIL.Image

Data = bytes | memoryview

LARGEST_IMAGE = 1 << 29  # Pixels: 32K by 16K.

# Named, because Pillow hands some other formats to outside programs.
_ORDINARY = ("JPEG", "BMP", "GIF", "PPM", "WEBP", "TIFF", "DDS", "TGA")

_PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"  # The width and the height follow.
_TIFF_DEPTHS, _TIFF_LAYOUT = 258, 284  # The tags BitsPerSample and PlanarConfiguration.
_PPM_HEADER = re.compile(rb"P6(?:(?:\s|#[^\r\n]*+)++(\d++)){3}\s")  # The last number is white's.

# A stack for all threads: the first to decode saves Pillow's own limit, and the last to finish restores it.
_lifted_limits: list[int | None] = []
_limits_lock = threading.Lock()

# libpng remarks on what is ignored anyway, such as colour profiles.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())


class _Codec(NamedTuple):
    """The two readers of one image format.

    `size` reads only the header. `pixels` gives one to four channels, and says whether alpha is meant.
    """

    size: Callable[[Data], tuple[int, int]]
    pixels: Callable[[Data], tuple[NDArray[Any], bool]]


def size_of(data: Data, name: str) -> tuple[int, int]:
    """An image's width and height, without decoding it."""
    with _decoding(name):
        width, height = _codec(data).size(data)
    if width * height > LARGEST_IMAGE:
        raise Error(f"The image {name} is {width}x{height}, and the limit is {LARGEST_IMAGE:,} pixels.")
    return width, height


def decode(data: Data, name: str) -> tuple[NDArray[Any], bool]:
    """An image's read-only pixels, and whether it has alpha."""
    size_of(data, name)
    with _decoding(name):
        pixels, has_alpha = _codec(data).pixels(data)
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():  # A sun can overflow half floats.
        pixels = np.nan_to_num(pixels, posinf=float(np.finfo(np.float16).max), neginf=0)
    pixels.flags.writeable = False
    return pixels, has_alpha


def from_pillow(image: PIL.Image.Image) -> tuple[NDArray[Any], bool]:
    """As `decode`. An image that Pillow has opened in memory and not yet read keeps all its bits."""
    file, name = getattr(image, "fp", None), getattr(image, "filename", "") or "of a material"
    unread = getattr(image, "tile", None)
    if unread and isinstance(file, io.BytesIO) and image.format in ("PNG", "TIFF", "PPM"):
        return decode(file.getvalue(), name)
    with _decoding(name):
        return _pillow_pixels(image)


def as_rgba(pixels: NDArray[Any]) -> NDArray[Any]:
    """Four channels from grey, grey with alpha, RGB or RGBA. A missing alpha is opaque."""
    planes = list(np.moveaxis(np.atleast_3d(pixels), -1, 0))
    if len(planes) == 4:
        return pixels
    opaque = np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1
    colors = planes if len(planes) == 3 else planes[:1] * 3
    alpha = planes[1] if len(planes) == 2 else opaque
    rgba = np.empty((*pixels.shape[:2], 4), pixels.dtype)
    for channel, plane in enumerate([*colors, alpha]):  # Far faster than three channels at once.
        rgba[..., channel] = plane
    rgba.flags.writeable = False
    return rgba


def resized(pixels: NDArray[Any], size: tuple[int, ...]) -> NDArray[Any]:
    """RGBA pixels at another width and height."""
    width, height = size
    if pixels.shape[:2] == (height, width):
        return pixels
    import PIL.Image

    # A channel at a time: Pillow has no float RGBA, and would weigh data channels by alpha.
    channels = (PIL.Image.fromarray(pixels[..., c]) for c in range(4))
    scaled = (each.resize((width, height), PIL.Image.Resampling.BILINEAR) for each in channels)
    return np.dstack([np.asarray(each) for each in scaled])


def encode(pixels: NDArray[Any]) -> tuple[bytes, str]:
    """The bytes and the suffix of a file that holds RGB or RGBA pixels as they are."""
    if pixels.dtype.kind == "f":
        return encode_exr({"RGBA"[: pixels.shape[2]]: pixels}), ".exr"
    return encode_png(pixels), ".png"


def encode_png(pixels: NDArray[Any]) -> bytes:
    """The bytes of a PNG file, from one to four channels of 8 or 16 bits."""
    from imagecodecs import PNG, png_encode

    if pixels.dtype not in (np.uint8, np.uint16) or np.atleast_3d(pixels).shape[2] > 4 or not pixels.size:
        raise Error(f"A PNG cannot hold {pixels.dtype} pixels of shape {pixels.shape}.")
    return bytes(png_encode(pixels.copy(), level=1, filter=PNG.FILTER.UP))


def encode_exr(channels: dict[str, NDArray[Any]]) -> bytes:
    import OpenEXR

    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    encoded = io.BytesIO()
    OpenEXR.File(header, {name: np.ascontiguousarray(a) for name, a in channels.items()}).write(encoded)
    return encoded.getvalue()


def write_exr(path: Path, channels: dict[str, NDArray[Any]]) -> None:
    path.write_bytes(encode_exr(channels))  # OpenEXR cannot open a path that is not valid Unicode.


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, SyntaxError, RuntimeError, EOFError, LookupError, struct.error) as error:
        reason = "its format is not known" if "cannot identify" in str(error) else str(error).rstrip(".")
        raise Error(f"Cannot decode the image {name}: {reason}.") from error


def _codec(data: Data) -> _Codec:
    """The readers for an image's format, chosen by content since embedded images have no names."""
    if data[:16] == _PNG_START:
        return _Codec(lambda data: struct.unpack_from(">II", data, 16), _png_pixels)
    if data[:4] == b"v/1\x01":
        return _Codec(_exr_size, _exr_pixels)
    if data[:2] == b"#?":
        return _Codec(_radiance_size, _radiance_pixels)
    if data[:7] == b"\xabKTX 20":
        return _Codec(lambda data: struct.unpack_from("<II", data, 20), _ktx2_pixels)
    return _Codec(_ordinary_size, _ordinary_pixels)


def _png_pixels(data: Data) -> tuple[NDArray[Any], bool]:
    from imagecodecs import png_decode

    pixels = png_decode(bytes(data))  # It turns palettes into colours, and tRNS into alpha.
    has_alpha = pixels.shape[2:] in ((2,), (4,))
    return as_rgba(pixels) if pixels.dtype == np.uint8 else pixels, has_alpha


def _exr_size(data: Data) -> tuple[int, int]:
    import OpenEXR

    low, high = OpenEXR.File(io.BytesIO(data), header_only=True).header()["dataWindow"]
    return int(high[0]) - int(low[0]) + 1, int(high[1]) - int(low[1]) + 1


def _exr_pixels(data: Data) -> tuple[NDArray[Any], bool]:
    import OpenEXR

    file = OpenEXR.File(io.BytesIO(data))
    if not file.parts:
        raise ValueError("it is truncated or damaged")
    channels = file.channels()
    colors = [name for name in channels if name in ("RGBA", "RGB")] or list(channels)
    if len(colors) != 1:
        raise ValueError(f"it has the channels {', '.join(channels)}, and needs R, G and B or only one")
    pixels = np.asarray(channels[colors[0]].pixels, np.float32)
    return pixels, pixels.shape[2:] == (4,)


def _radiance_size(data: Data) -> tuple[int, int]:
    found = _radiance_resolution(data)
    return int(found[2]), int(found[1])


def _radiance_resolution(data: Data) -> re.Match[bytes]:
    """The header's last line."""
    if not (found := re.search(rb"[\r\n]-Y (\d+) \+X (\d+)(?:\r\n|\s)", data[:65536])):
        raise ValueError("its header does not give rows from top to bottom, as -Y height +X width")
    return found


def _radiance_pixels(data: Data) -> tuple[NDArray[Any], bool]:
    from imagecodecs import rgbe_decode

    end = _radiance_resolution(data).end()
    return rgbe_decode(b"\n".join([*bytes(data[:end]).splitlines(), bytes(data[end:])])), False


def _ktx2_pixels(data: Data) -> tuple[NDArray[Any], bool]:
    try:
        import opengl_basisu as basisu
    except ImportError as error:
        raise ValueError("KTX2 needs a decoder. Install it with: pip install 'oneshade[ktx2]'") from error
    texture = basisu.open(bytes(data))
    return texture.transcode(basisu.Target.RGBA8).data, texture.has_alpha


def _ordinary_size(data: Data) -> tuple[int, int]:
    with _opened(data) as file:
        return file.size


def _ordinary_pixels(data: Data) -> tuple[NDArray[Any], bool]:
    with _opened(data) as file:
        return _deep_pixels(data, file) or _pillow_pixels(file)


def _deep_pixels(data: Data, file: PIL.Image.Image) -> tuple[NDArray[Any], bool] | None:
    """The pixels of an image with several 16-bit channels, of which Pillow would keep eight bits."""
    if file.mode not in ("RGB", "RGBA"):
        return None
    tags = getattr(file, "tag_v2", {})
    if file.format == "TIFF" and 16 in tags.get(_TIFF_DEPTHS, ()):
        from imagecodecs import tiff_decode

        pixels = tiff_decode(bytes(data))
        pixels = np.moveaxis(pixels, 0, -1) if tags.get(_TIFF_LAYOUT) == 2 else pixels
        pixels = pixels[..., : len(file.mode)]
    elif file.format == "PPM" and (header := _PPM_HEADER.match(data)) and int(header[1]) > 255:
        stored = np.frombuffer(data, ">u2", 3 * file.width * file.height, header.end())
        pixels = np.rint(stored * (65535 / int(header[1]))).clip(0, 65535).astype(np.uint16)
        pixels = pixels.reshape(file.height, file.width, 3)
    else:
        return None
    return pixels, pixels.shape[2] != 3


def _pillow_pixels(file: PIL.Image.Image) -> tuple[NDArray[Any], bool]:
    if file.mode == "F":
        return np.asarray(file), False
    if file.mode.startswith("I"):
        return np.asarray(file).astype(np.uint16), False
    width, height = file.size
    pixels, step = np.empty((height, width, 4), np.uint8), max(1, (1 << 18) // width)
    for top in range(0, height, step):  # In strips: converting it whole would make three more copies.
        strip = file.crop((0, top, width, min(top + step, height)))
        pixels[top : top + step] = np.asarray(strip.convert("RGBA"))
    return pixels, file.has_transparency_data


@contextmanager
def _opened(data: Data) -> Iterator[PIL.Image.Image]:
    """Open an image without Pillow's global limit on pixels, which refuses a 16K texture."""
    import PIL.Image

    with _limits_lock:
        _lifted_limits.append(PIL.Image.MAX_IMAGE_PIXELS)
        PIL.Image.MAX_IMAGE_PIXELS = None
    try:
        with PIL.Image.open(io.BytesIO(data), formats=_ORDINARY) as file:
            yield file
    finally:
        with _limits_lock:
            PIL.Image.MAX_IMAGE_PIXELS = _lifted_limits.pop()
