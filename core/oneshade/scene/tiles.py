"""UDIM tiles: their files, and their places in the one image that holds them all."""

import math
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade import images, inputs
from oneshade.device import LIMITS
from oneshade.errors import Error, warn
from oneshade.files import StrPath

Tile = tuple[int, int]
"""A column and a row of the UV plane. UDIM 1001 is (0, 0), and 1011, above it, is (0, 1)."""

Rectangle = tuple[int, int, int, int]
"""The left, top, width and height of some pixels."""

_TOKENS = {"<udim>": r"(?P<udim>(?!1000)1[0-9]{3})", "<uvtile>": r"u(?P<u>[1-9][0-9]?)_v(?P<v>[1-9][0-9]?)"}
_TOKEN = re.compile(f"({'|'.join(_TOKENS)})", re.IGNORECASE | re.ASCII)


def tile_files(path: StrPath) -> dict[Tile, Path]:
    """The files that a name with `<UDIM>` or `<UVTILE>` stands for. Any other name stands for none."""
    pattern = Path(path).expanduser()
    if not (token := _TOKEN.search(pattern.name)):
        return {}
    before, after = re.escape(pattern.name[: token.start()]), re.escape(pattern.name[token.end() :])
    name = re.compile(before + _TOKENS[token[0].lower()] + after, re.IGNORECASE)
    try:
        inputs.admit(pattern.parent)
        files = sorted(pattern.parent.iterdir())
    except (OSError, ValueError):
        return {}
    return {_tile(found): file for file in files if (found := name.fullmatch(file.name)) and file.is_file()}


def _tile(found: re.Match[str]) -> Tile:
    if found.lastgroup == "udim":
        row, column = divmod(int(found["udim"]) - 1001, 10)
        return column, row
    return int(found["u"]) - 1, int(found["v"]) - 1


def read_tiles(files: Mapping[Tile, Path], name: str) -> tuple[NDArray[Any], dict[Tile, Rectangle], bool]:
    """The pixels of all the tiles side by side, where each lies, and whether any has an alpha."""
    data = {tile: inputs.read(file, "image") for tile, file in files.items()}
    sizes = {tile: images.size_of(data[tile], os.fspath(file)) for tile, file in files.items()}
    shrink = 1
    while max(_extent(places := _shelved(sizes, shrink))) > LIMITS.texture_size:
        shrink *= 2
    if shrink > 1:
        warn(f"The tiles of {name} are scaled by 1/{shrink}, to fit {LIMITS.texture_size} pixels each way.")

    pixels, has_alpha = np.zeros((*_extent(places)[::-1], 4), np.uint8), False
    for number, (tile, place) in enumerate(places.items()):
        own, own_alpha = images.decode(data[tile], os.fspath(files[tile]))
        own = images.as_rgba(own)
        if number and (own.dtype.kind == "f") != (pixels.dtype.kind == "f"):
            raise Error(f"Some tiles of {name} hold floats, which are linear, and some hold integers.")
        pixels, has_alpha = _deepened(pixels, own.dtype), has_alpha or own_alpha
        within(pixels, place)[:] = images.resized(_deepened(own, pixels.dtype), place[2:])
    return pixels, places, has_alpha


def within(pixels: NDArray[Any], place: Rectangle) -> NDArray[Any]:
    left, top, width, height = place
    return pixels[top : top + height, left : left + width]


def tile_table(places: Mapping[Tile, Rectangle], size: tuple[int, int]) -> NDArray[np.float64]:
    """The `tiles` of the library's `MapImage`, for an image of `size`."""
    columns, rows = np.max(list(places), axis=0) + 1
    table = np.zeros((rows, columns, 4))
    for (column, row), place in places.items():
        table[row, column] = np.divide(place, size * 2)
    return table


def _shelved(sizes: Mapping[Tile, tuple[int, int]], shrink: int) -> dict[Tile, Rectangle]:
    """Places in rows, the tallest first, that about fill a square."""
    shrunk = {tile: (-(-width // shrink), -(-height // shrink)) for tile, (width, height) in sizes.items()}
    side = math.sqrt(sum(map(math.prod, shrunk.values())))
    places, left, top, bottom = {}, 0, 0, 0
    for tile, (width, height) in sorted(shrunk.items(), key=lambda each: -each[1][1]):
        if left >= side or left + width > LIMITS.texture_size:
            left, top = 0, bottom
        places[tile] = left, top, width, height
        left, bottom = left + width, max(bottom, top + height)
    return places


def _extent(places: Mapping[Tile, Rectangle]) -> tuple[int, int]:
    rights, bottoms = zip(*((x + width, y + height) for x, y, width, height in places.values()), strict=True)
    return max(rights), max(bottoms)


def _deepened(pixels: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Bytes as a deeper type. Other pixels are as deep already."""
    if pixels.dtype != np.uint8 or dtype == np.uint8:
        return pixels
    return np.asarray(pixels * np.uint16(257) if dtype == np.uint16 else pixels / np.float32(255))
