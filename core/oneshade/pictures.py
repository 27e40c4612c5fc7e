"""Finished pictures: laying them out on a sheet, and saving stills and animations."""

import io
import math
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from oneshade import files
from oneshade.errors import Error, unknown

Pixels = NDArray[np.uint8]

STILLS = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp"}
ANIMATIONS = {".webp": "webp", ".gif": "gif", ".png": "png"}
MOST_PIXELS = 1 << 29
_SHORTEST_FRAME = 20  # Milliseconds. Browsers show a shorter one for 100.
_LONGEST_FRAME = 65_000  # What every format can hold.

BACKDROP = "#2b2e36"  # Behind a sheet's pictures.
GAP = 8  # Pixels between them.
_PAPER, _INK, _FONT_SIZE, _LINE = "#15171c", "#e6e8ee", 14, 18
_SYSTEM_FONTS = ("DejaVuSans.ttf", "Arial.ttf", "arial.ttf")  # Linux, macOS and Windows.
_Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


class Tile(NamedTuple):
    """One picture of a sheet, and its label."""

    pixels: Pixels
    label: str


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


def flattened(pixels: Pixels, backdrop: str) -> Image.Image:
    """The picture over a plain colour."""
    picture = Image.fromarray(pixels).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", picture.size, backdrop), picture).convert("RGB")


def sheet(tiles: Sequence[Tile], columns: int) -> Image.Image:
    """Pictures in rows, pixel for pixel, each over its label."""
    height, width = (max(tile.pixels.shape[axis] for tile in tiles) for axis in (0, 1))
    font = _font_for("".join(tile.label for tile in tiles))
    captions = [_wrapped(tile.label, font, width) for tile in tiles]
    rows = math.ceil(len(tiles) / columns)
    across, down = width + GAP, height + _LINE * max(map(len, captions)) + 2 * GAP
    page = Image.new("RGB", (GAP + across * columns, GAP + down * rows), _PAPER)
    for index, (tile, lines) in enumerate(zip(tiles, captions, strict=True)):
        x, y = GAP + across * (index % columns), GAP + down * (index // columns)
        page.paste(flattened(tile.pixels, BACKDROP), (x, y))
        for number, line in enumerate(lines):
            place = x + width / 2, y + height + GAP + _LINE * number
            ImageDraw.Draw(page).text(place, line, _INK, font, anchor="ma")
    return page


def _font_for(text: str) -> _Font:
    """Pillow's own font, which is the same everywhere, has only ASCII. Other text needs the system's."""
    if not text.isascii():
        for name in _SYSTEM_FONTS:
            with suppress(OSError):
                return ImageFont.truetype(name, _FONT_SIZE)
    return ImageFont.load_default(_FONT_SIZE)


def _wrapped(label: str, font: _Font, width: int) -> list[str]:
    """The label in as few lines as fit the width."""
    for letters in range(min(len(label), width // 2), 0, -1):
        lines = textwrap.wrap(label, letters)
        if all(font.getlength(line) <= width for line in lines):
            return lines
    return [label]


def save_still(path: Path, picture: Image.Image) -> None:
    _write(path, picture, STILLS[path.suffix.lower()], quality=95, lossless=True)


def save_animation(path: Path, frames: Sequence[Pixels], seconds: float, backdrop: str = "white") -> None:
    """A loop that lasts `seconds`. A GIF gets a `backdrop`, since its one bit of alpha would fray edges."""
    format = ANIMATIONS[path.suffix.lower()]
    first, *rest = (
        flattened(each, backdrop) if format == "gif" else Image.fromarray(each) for each in frames
    )
    tick = 10 if format == "gif" else 1
    starts = np.rint(np.linspace(0, 1000 * seconds / tick, len(frames) + 1)) * tick
    durations = np.diff(starts).clip(_SHORTEST_FRAME, _LONGEST_FRAME).astype(int).tolist()
    duration = durations if rest else durations[0]
    _write(path, first, format, quality=90, save_all=True, append_images=rest, duration=duration, loop=0)


def _write(path: Path, picture: Image.Image, format: str, **options: Any) -> None:
    encoded = io.BytesIO()  # Pillow takes a short write to a full disk for a success.
    try:
        picture.save(encoded, format, **options)
    except (ValueError, OSError) as error:
        raise Error(f"Cannot save {path}: {error}. A .png can be of any size.") from error
    files.write(path, encoded.getbuffer())
