"""Decoding images, and writing high-dynamic-range ones."""

from __future__ import annotations

import io
import math
import re
import struct
import threading
import zlib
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
_ORDINARY = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP", "TIFF", "DDS", "TGA")

_PNG_SIGNATURE, _PNG_FILTER_UP, _PNG_COLOR_TYPES = b"\x89PNG\r\n\x1a\n", 2, {1: 0, 2: 4, 3: 2, 4: 6}
_PNG_DEPTH = 24  # The byte that holds the bits of a channel.
_TIFF_DEPTHS, _TIFF_LAYOUT = 258, 284  # The tags BitsPerSample and PlanarConfiguration.
_PPM_HEADER = re.compile(rb"P6(?:(?:\s|#[^\r\n]*+)++(\d++)){3}\s")  # The last number is white's.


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
    file = getattr(image, "fp", None)
    with _decoding(getattr(image, "filename", "") or "of a material"):
        unread = isinstance(file, io.BytesIO) and getattr(image, "tile", None)
        return (file and unread and _deep_pixels(file.getvalue(), image)) or _pillow_pixels(image)


def encode_png(pixels: NDArray[Any]) -> bytes:
    """The bytes of a PNG file, from one to four channels of 8 or 16 bits.

    libdeflate takes half the time of zlib at its fastest, for files as small. No PNG library offers it.
    """
    from imagecodecs import deflate_encode

    height, width, channels = np.atleast_3d(pixels).shape
    if pixels.dtype not in (np.uint8, np.uint16) or channels not in _PNG_COLOR_TYPES or not pixels.size:
        raise Error(f"A PNG cannot hold {pixels.dtype} pixels of shape {pixels.shape}.")
    rows = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">")).view(np.uint8).reshape(height, -1)
    filtered = np.empty((height, 1 + rows.shape[1]), np.uint8)
    filtered[:, 0], filtered[0, 1:] = _PNG_FILTER_UP, rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    header = struct.pack(">IIBB3x", width, height, 8 * pixels.itemsize, _PNG_COLOR_TYPES[channels])
    chunks = b"IHDR" + header, b"IDAT" + deflate_encode(filtered.tobytes(), level=1), b"IEND"
    framed = ((len(each) - 4).to_bytes(4) + each + zlib.crc32(each).to_bytes(4) for each in chunks)
    return b"".join([_PNG_SIGNATURE, *framed])


def write_exr(path: Path, channels: dict[str, NDArray[Any]]) -> None:
    import OpenEXR

    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    encoded = io.BytesIO()  # OpenEXR cannot open a path that is not valid Unicode.
    OpenEXR.File(header, {name: np.ascontiguousarray(a) for name, a in channels.items()}).write(encoded)
    path.write_bytes(encoded.getbuffer())


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, SyntaxError, RuntimeError, EOFError, LookupError, struct.error) as error:
        reason = "its format is not known" if "cannot identify" in str(error) else str(error).rstrip(".")
        raise Error(f"Cannot decode the image {name}: {reason}.") from error


def _codec(data: Data) -> _Codec:
    """The readers for an image's format, chosen by content since embedded images have no names."""
    if data[:4] == b"v/1\x01":
        return _Codec(_exr_size, _exr_pixels)
    if data[:2] == b"#?":
        return _Codec(_radiance_size, _radiance_pixels)
    if data[:7] == b"\xabKTX 20":
        return _Codec(lambda data: struct.unpack_from("<II", data, 20), _ktx2_pixels)
    return _Codec(_ordinary_size, _ordinary_pixels)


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
        return _deep_pixels(data, file) or _plain_png_pixels(data, file) or _pillow_pixels(file)


def _plain_png_pixels(data: Data, file: PIL.Image.Image) -> tuple[NDArray[Any], bool] | None:
    """The pixels of the usual kind of PNG, sooner than from Pillow. That forgives more, and gets the rest."""
    if file.format != "PNG" or file.mode not in ("RGB", "RGBA") or "transparency" in file.info:
        return None
    from imagecodecs import spng_decode

    shape = file.height, file.width, len(file.mode)
    memory = np.empty(math.prod(shape) + 1, np.uint8)
    try:
        pixels = spng_decode(bytes(data), out=memory[:-1].reshape(shape))
    except (RuntimeError, ValueError):
        return None
    if file.mode == "RGBA":
        memory.flags.writeable = False
        return pixels, True
    # Each word is a pixel and the first byte of the next, which becomes its alpha.
    words = np.ndarray(shape[:2], "<u4", memory, strides=(3 * file.width, 3))
    pixels = np.empty((*shape[:2], 4), np.uint8)
    np.bitwise_or(words, 0xFF000000, out=pixels.view("<u4")[..., 0])
    return pixels, False


def _deep_pixels(data: Data, file: PIL.Image.Image) -> tuple[NDArray[Any], bool] | None:
    """The pixels of an image with several 16-bit channels, of which Pillow would keep eight bits."""
    if file.mode not in ("RGB", "RGBA"):
        return None
    tags = getattr(file, "tag_v2", {})
    if file.format == "PNG" and data[_PNG_DEPTH] == 16:
        from imagecodecs import png_decode

        pixels = png_decode(bytes(data))
    elif file.format == "TIFF" and 16 in tags.get(_TIFF_DEPTHS, ()):
        from imagecodecs import tiff_decode

        pixels = tiff_decode(bytes(data))
        pixels = (np.moveaxis(pixels, 0, -1) if tags.get(_TIFF_LAYOUT) == 2 else pixels)[
            ..., : len(file.mode)
        ]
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


class _PillowLimit:
    """Lifts Pillow's global limit on pixels, which refuses a 16K texture, while any thread decodes."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._saved: int | None = None

    def __enter__(self) -> None:
        import PIL.Image

        with self._lock:
            self._users += 1
            if self._users == 1:
                self._saved, PIL.Image.MAX_IMAGE_PIXELS = PIL.Image.MAX_IMAGE_PIXELS, None

    def __exit__(self, *_: object) -> None:
        import PIL.Image

        with self._lock:
            self._users -= 1
            if not self._users:
                PIL.Image.MAX_IMAGE_PIXELS = self._saved


_lifted_limit = _PillowLimit()


@contextmanager
def _opened(data: Data) -> Iterator[PIL.Image.Image]:
    import PIL.Image

    with _lifted_limit, PIL.Image.open(io.BytesIO(data), formats=_ORDINARY) as file:
        yield file
