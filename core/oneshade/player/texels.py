"""Packs a texture's texels as image files that a browser decodes, and tables that give back every bit.

A texel is cut into *fields*, such as the three mantissas and the exponent of packed radiance. Each field is
one or two bytes from the channels of the files, which may be the index into a table.
"""

import io
import re
import struct
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from oneshade.device import Format
from oneshade.scene import Image

Store = Callable[[bytes], int]
Plane = NDArray[np.uint16]

_WIDTHS = {Format.RGB10A2: (10, 10, 10, 2), Format.R32U: (9, 9, 9, 5)}  # Of the fields in a word.
_FEWEST_TEXELS = 4096  # Fewer are not worth a decoder's time.
_MANY_BYTES = 3_000_000
_JPEG_MARKER = re.compile(rb"\xff+([^\x00\x01\xd0-\xd8\xff])")  # One that has a length, or the end.
_JPEG_END, _JFIF, _ADOBE, _COMMENT = 0xD9, 0xE0, 0xEE, 0xFE
_HUFFMAN_FRAMES = (b"\xff\xc0", b"\xff\xc1", b"\xff\xc2")  # Browsers decode no other kind of JPEG.
_WEBP_PICTURE = (b"VP8X", b"ALPH", b"VP8 ", b"VP8L")
_WEBP_HAS_ALPHA = 0x10


def packed(texels: NDArray[Any], format: Format, images: Iterable[Image], store: Store) -> dict[str, Any]:
    """What player.js makes (height, width, channels) texels from. They may come from one of `images`."""
    bits = 8 * texels.itemsize
    widths = _WIDTHS.get(format, (bits,))
    if max(widths) > 16 or texels[..., 0].size < _FEWEST_TEXELS:
        return {"raw": store(texels.tobytes())}
    words, shifts = texels.view(f"u{texels.itemsize}"), np.cumsum([0, *widths[:-1]]).tolist()
    places = [
        (channel, *field) for channel in range(format.channels) for field in zip(shifts, widths, strict=True)
    ]
    planes = [(words[..., c] >> shift & (1 << width) - 1).astype(np.uint16) for c, shift, width in places]
    from_files = (_from_file(planes, image, store) for image in images if image.file)
    files, fields = next(filter(None, from_files), None) or _lossless(planes, store)
    fields = [
        field | {"channel": c, "shift": shift} for field, (c, shift, _) in zip(fields, places, strict=True)
    ]
    return {"files": files, "fields": fields, "bits": bits, "channels": format.channels}


def lossless_webp(pixels: NDArray[np.uint8]) -> bytes:
    """A file a third smaller than a PNG. More effort saves a tenth more, but is slow on a large map."""
    effort = {"method": 3, "quality": 30} if pixels.size < _MANY_BYTES else {"method": 1, "quality": 0}
    PIL.Image.fromarray(pixels).save(file := io.BytesIO(), "webp", lossless=True, exact=True, **effort)
    return file.getvalue()


def _from_file(planes: list[Plane], image: Image, store: Store) -> tuple[list[int], list[Any]] | None:
    """The image's own file, if each plane follows from one of its channels and its alpha."""
    if image.pixels.shape != (*planes[0].shape, len(planes)) or not (file := _bare(image.file)):
        return None
    alpha, tables = image.pixels[..., 3].astype(np.uint16) << 8, []
    for channel, plane in enumerate(planes):
        index, table = alpha | image.pixels[..., channel], np.full((256, 256), -1)
        table.flat[index] = plane
        if not np.array_equal(table.ravel()[index], plane):
            return None
        for row in table:  # Another JPEG decoder may give levels that ours did not.
            known = np.flatnonzero(row >= 0)
            row[:] = np.interp(range(256), known, row[known]).round() if known.size else 0
        tables.append(table.astype("<u2").tobytes())
    fields = [
        {"bytes": [(0, channel), (0, 3)], "table": store(table)} for channel, table in enumerate(tables)
    ]
    return [store(file)], fields


def _lossless(planes: list[Plane], store: Store) -> tuple[list[int], list[Any]]:
    """New files, which are opaque so that no browser can premultiply them."""
    low: list[NDArray[np.uint8]] = []
    high: list[NDArray[np.uint8]] = []
    fields: list[dict[str, Any]] = []
    for index, plane in enumerate(planes):
        used = np.bincount(plane.ravel()) > 0
        fields.append({"bytes": [divmod(index, 3)]})
        if len(used) > 256 and used.sum() <= 256:  # As where bytes have been widened.
            fields[-1]["table"] = store(np.flatnonzero(used).astype("<u2").tobytes())
            plane = (np.cumsum(used) - 1).astype(np.uint16)[plane]
        elif len(used) > 256:
            fields[-1]["bytes"].append(divmod(len(planes) + len(high), 3))
            high.append((plane >> 8).astype(np.uint8))
        low.append(plane.astype(np.uint8))
    padded = low + high + 2 * (low + high)[-1:]
    threes = (np.dstack(padded[start : start + 3]) for start in range(0, len(low + high), 3))
    return [store(lossless_webp(each)) for each in threes], fields


def _bare(file: bytes) -> bytes:
    """A JPEG or WebP without its text, profile and orientation; or nothing, if browsers read it otherwise."""
    with PIL.Image.open(io.BytesIO(file)) as opened:
        if opened.mode == "CMYK" or (opened.format == "WEBP" and getattr(opened, "is_animated", False)):
            return b""
    if file[8:12] != b"WEBP":
        parts = list(_jpeg_parts(file))
        return b"".join(parts) if any(part.startswith(_HUFFMAN_FRAMES) for part in parts) else b""
    chunks = b"".join(_webp_chunks(file))
    return b"RIFF" + struct.pack("<I", 4 + len(chunks)) + b"WEBP" + chunks


def _jpeg_parts(file: bytes) -> Iterator[bytes]:
    end = 0
    while (found := _JPEG_MARKER.search(file, end)) and (marker := found[1][0]) != _JPEG_END:
        yield file[end : found.start()]
        end = found.end() + int.from_bytes(file[found.end() : found.end() + 2])
        if marker in (_JFIF, _ADOBE) or not _JFIF <= marker <= _COMMENT:  # Those two name the colour space.
            yield file[found.start() : end]
    yield file[end : found.end() if found else None]


def _webp_chunks(file: bytes) -> Iterator[bytes]:
    start = 12
    while start + 8 <= len(file):
        name, size = struct.unpack_from("<4sI", file, start)
        chunk = bytearray(file[start : start + 8 + size + size % 2])
        start += len(chunk)
        if name == b"VP8X":
            chunk[8] &= _WEBP_HAS_ALPHA  # The other flags announce what is left out.
        if name in _WEBP_PICTURE:
            yield bytes(chunk)
