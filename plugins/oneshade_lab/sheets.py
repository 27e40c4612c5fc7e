"""Labelled sheets of pictures, and animations."""

import io
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from oneshade import files
from oneshade.conformance import color_difference
from oneshade.errors import Error, unknown

Pixels = NDArray[np.uint8]
Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

STILLS = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp"}
ANIMATIONS = {".webp": "webp", ".gif": "gif", ".png": "png"}
MOST_PIXELS = 1 << 29
GAP, _LINE = 8, 18
_PAPER, _BACKDROP, _INK = "#15171c", "#2b2e36", "#e6e8ee"


class Tile(NamedTuple):
    """One picture of a sheet, and its caption."""

    pixels: Pixels
    label: str


class Difference(NamedTuple):
    """The difference of two pictures. `levels` is each pixel's worst channel, out of 255."""

    levels: Pixels

    @classmethod
    def of(cls, a: Pixels, b: Pixels) -> "Difference":
        if a.shape != b.shape:
            raise Error("The two sides must have one size, since neither is rescaled.")
        return cls(color_difference(a, b))

    @property
    def summary(self) -> str:
        if not self.levels.any():
            return "identical"
        return f"mean {self.levels.mean():.3g}, worst {self.levels.max()} of 255"

    def amplified(self, gain: float) -> Pixels:
        return (self.levels * np.float32(gain)).clip(0, 255).round().astype(np.uint8)


def comparison(a: Tile, b: Tile, gain: float) -> Image.Image:
    difference = Difference.of(a.pixels, b.pixels)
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
        page.paste(_flattened(tile.pixels), (x, y))
        for number, line in enumerate(lines):
            place = x + width / 2, y + height + GAP + _LINE * number
            ImageDraw.Draw(page).text(place, line, _INK, font, anchor="ma")
    return page


def _flattened(pixels: Pixels) -> Image.Image:
    picture = Image.fromarray(pixels).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", picture.size, _BACKDROP), picture).convert("RGB")


def _wrapped(label: str, font: Font, width: int) -> list[str]:
    """The label in as few lines as fit the width."""
    attempts = (textwrap.wrap(label, letters) for letters in range(len(label), 0, -1))
    return next(
        (lines for lines in attempts if all(font.getlength(each) <= width for each in lines)), [label]
    )


def check_output(path: Path, formats: dict[str, str], count: int, size: tuple[int, int]) -> None:
    """Refuse, before any work, `count` pictures that could not be saved."""
    if path.suffix.lower() not in formats:
        raise Error(f"Cannot save {path}. {unknown('file type', path.suffix.lower(), formats)}")
    files.check_output(path)
    if count * size[0] * size[1] > MOST_PIXELS:
        most = f"{MOST_PIXELS // 1_000_000} million pixels"
        raise Error(
            f"{count} pictures of {size[0]}x{size[1]} are more than {most}. Ask for fewer or smaller."
        )


def save_still(path: Path, picture: Image.Image) -> None:
    _write(path, picture, STILLS[path.suffix.lower()], quality=95, lossless=True)


def save_animation(path: Path, frames: Sequence[Pixels], fps: float) -> None:
    format = ANIMATIONS[path.suffix.lower()]
    # A GIF pixel is either clear or opaque, which would fray every edge.
    first, *rest = (_flattened(each) if format == "gif" else Image.fromarray(each) for each in frames)
    options = {"save_all": True, "append_images": rest, "duration": round(1000 / fps), "loop": 0}
    _write(path, first, format, quality=90, **options)


def _write(path: Path, picture: Image.Image, format: str, **options: Any) -> None:
    encoded = io.BytesIO()  # Pillow takes a short write to a full disk for a success.
    try:
        picture.save(encoded, format, **options)
    except (ValueError, OSError) as error:
        raise Error(f"Cannot save {path}: {error}. A .png can be of any size.") from error
    with files.atomic(path) as scratch:
        scratch.write_bytes(encoded.getbuffer())
