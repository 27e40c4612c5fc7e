"""The picture of a fit: for each row, its target, its result and their difference."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, ImageOps

from oneshade.color import to_srgb

_TILE, _CAPTION = 256, 22
_GAIN = 4  # Of the difference.


def sheet(rows: Sequence[tuple[str, NDArray[Any], NDArray[Any]]]) -> Image.Image:
    """From a label, the target's radiance and the fit's for each row."""
    page = Image.new("RGB", (3 * _TILE, len(rows) * (_TILE + _CAPTION)))
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(13)
    for row, (label, target, fitted) in enumerate(rows):
        white = np.quantile(target, 0.99) or 1
        tiles = ("target", target), (label, fitted), (f"difference x {_GAIN}", _GAIN * abs(fitted - target))
        for column, (caption, radiance) in enumerate(tiles):
            pixels = (255 * to_srgb((radiance / white).clip(0, 1))).round().astype(np.uint8)
            left, top = column * _TILE, row * (_TILE + _CAPTION)
            page.paste(ImageOps.pad(Image.fromarray(pixels), (_TILE, _TILE)), (left, top))
            pen.rectangle((left, top + _TILE, left + _TILE, top + _TILE + _CAPTION), "black")
            pen.text((left + 6, top + _TILE + 2), caption, "white", font)
    return page
