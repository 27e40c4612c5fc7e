"""Our PNG writer and our quick way of reading one, against libpng and Pillow."""

import io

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
