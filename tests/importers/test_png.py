"""Reading and writing PNG."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import PIL.Image
import pytest
from numpy.testing import assert_array_equal

import oneshade as osh
from importers.models import encoded
from oneshade.images import encode_png


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("shape", [(1, 1), (5, 3, 2), (3, 7, 3), (6, 5, 4)])
def test_libpng_reads_what_is_written(shape, dtype):
    pixels = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)[:, ::-1]
    assert_array_equal(imagecodecs.png_decode(encode_png(pixels)), pixels)
    with pytest.raises(osh.Error, match="cannot hold float64"):
        encode_png(pixels / 255)


@pytest.mark.parametrize(("channels", "options"), [(3, {}), (4, {}), (3, {"transparency": (0, 1, 2)})])
def test_what_is_read_is_what_pillow_reads(channels, options):
    data = encoded(np.arange(35 * channels, dtype=np.uint8).reshape(5, 7, channels), **options)
    image, expected = osh.Image.decode(data), PIL.Image.open(io.BytesIO(data))
    assert_array_equal(image.pixels, expected.convert("RGBA"))
    assert image.has_alpha == expected.has_transparency_data


def two_pixels(depth, color_type, samples, **chunks):
    """A PNG of one row, put together from the specification."""
    bits = "".join(f"{sample:0{depth}b}" for sample in samples)
    bits += "0" * (-len(bits) % 8)
    row = b"\0" + int(bits, 2).to_bytes(len(bits) // 8)
    header = struct.pack(">IIBB3x", 2, 1, depth, color_type)
    chunks = {"IHDR": header, **chunks, "IDAT": zlib.compress(row), "IEND": b""}
    named = [name.encode() + data for name, data in chunks.items()]
    framed = [(len(each) - 4).to_bytes(4) + each + zlib.crc32(each).to_bytes(4) for each in named]
    return b"".join([b"\x89PNG\r\n\x1a\n", *framed])


@pytest.mark.parametrize(
    "data",
    [
        *(two_pixels(depth, 0, [1, 0], tRNS=b"\0\1") for depth in (1, 2, 4, 8, 16)),
        *(two_pixels(depth, 2, [1, 1, 1, 1, 1, 0], tRNS=b"\0\1" * 3) for depth in (8, 16)),
        *(two_pixels(depth, 3, [0, 1], PLTE=b"abcdef", tRNS=b"\0") for depth in (1, 2, 4, 8)),
    ],
    ids=lambda data: f"type {data[25]}, {data[24]} bits",
)
def test_trns_makes_one_value_transparent(data):
    image = osh.Image.decode(data)
    assert image.has_alpha
    assert image.pixels[0, :, 3].tolist() == [0, np.iinfo(image.pixels.dtype).max]
