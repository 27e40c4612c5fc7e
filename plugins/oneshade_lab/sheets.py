"""Labelled sheets of pictures."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from oneshade.conformance import color_difference
from oneshade.errors import Error
from oneshade.pictures import Pixels, flattened

Mask = NDArray[np.bool_]
Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

GAP, _LINE = 8, 18
_PAPER, BACKDROP, _INK = "#15171c", "#2b2e36", "#e6e8ee"


class Tile(NamedTuple):
    """One picture of a sheet, and its caption."""

    pixels: Pixels
    label: str


class Difference(NamedTuple):
    """The difference of two pictures. `levels` is each pixel's worst channel, out of 255.

    Its mean is over the pixels that are `counted`: all but the empty background.
    """

    levels: Pixels
    counted: Mask

    @classmethod
    def of(cls, a: Pixels, b: Pixels, covered: Mask | None = None) -> "Difference":
        """`covered` says where the scene is, for pictures whose alpha does not."""
        if a.shape != b.shape:
            raise Error("The two sides must have one size, since neither is rescaled.")
        levels = color_difference(a, b)
        return cls(levels, (levels > 0) | ((a[..., 3] | b[..., 3]) > 0 if covered is None else covered))

    @property
    def summary(self) -> str:
        if not self.levels.any():
            return "identical"
        return f"mean {self.levels[self.counted].mean():.3g}, worst {self.levels.max()} of 255"

    def amplified(self, gain: float) -> Pixels:
        return (self.levels * np.float32(gain)).clip(0, 255).round().astype(np.uint8)


def comparison(a: Tile, b: Tile, difference: Difference, gain: float) -> Image.Image:
    third = Tile(difference.amplified(gain), f"Difference x{gain:g}: {difference.summary}")
    sides = [
        Tile(side.pixels, f"{name}: {side.label}".removesuffix(": ")) for name, side in (("A", a), ("B", b))
    ]
    return sheet([*sides, third], 3)


def sheet(tiles: Sequence[Tile], columns: int) -> Image.Image:
    """Pictures in rows, pixel for pixel, each over its label."""
    height, width = (max(tile.pixels.shape[axis] for tile in tiles) for axis in (0, 1))
    font = ImageFont.load_default(14)
    captions = [_wrapped(tile.label, font, width) for tile in tiles]
    across, down = width + GAP, height + _LINE * max(map(len, captions)) + 2 * GAP
    page = Image.new("RGB", (GAP + across * columns, GAP + down * -(-len(tiles) // columns)), _PAPER)
    for index, (tile, lines) in enumerate(zip(tiles, captions, strict=True)):
        x, y = GAP + across * (index % columns), GAP + down * (index // columns)
        page.paste(flattened(tile.pixels, BACKDROP), (x, y))
        for number, line in enumerate(lines):
            place = x + width / 2, y + height + GAP + _LINE * number
            ImageDraw.Draw(page).text(place, line, _INK, font, anchor="ma")
    return page


def _wrapped(label: str, font: Font, width: int) -> list[str]:
    """The label in as few lines as fit the width."""
    attempts = (textwrap.wrap(label, letters) for letters in range(min(len(label), width // 2), 0, -1))
    return next(
        (lines for lines in attempts if all(font.getlength(each) <= width for each in lines)), [label]
    )
