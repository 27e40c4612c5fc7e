"""STL, binary or text. Its normals are not read: many exporters leave them zero, or NaN."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from oneshade.errors import Error, warn
from oneshade.folder import Folder
from oneshade.scene import Mesh, Scene, plain_material
from oneshade_importers import plain, text
from oneshade_importers.limits import read
from oneshade_importers.polygons import Array

_HEADER = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("unused", "<u2")])
# A name runs to the end of its line, unless the whole file is on one.
_TITLE = re.compile(r"(?i)(?<![a-z_])solid(.*?)(?=\n|facet\s+normal|\Z)")
_END = re.compile(r"end ?solid(?:(?!.{0,256}facet\s+normal).*)?")
# It takes a fourth number too, so that one can be refused.
_VERTEX = re.compile(r"vertex(\s++\S++\s++\S++\s++\S++(?:[ \t]++[-+.0-9]\S*+)?)")


def load(path: Path, _folder: Folder) -> Scene:
    scene, material, data = Scene(), plain_material(), read(path)
    count = int.from_bytes(data[_HEADER - 4 : _HEADER], "little")
    # A binary file may begin with "solid" too.
    is_text = len(data) != _HEADER + count * _FACET.itemsize and text.is_text(data)
    content = text.decode(data) if is_text else None
    solids = [("", _binary_corners(data, count))] if content is None else _text_solids(content)
    del data
    for name, corners in solids:
        positions, placement = plain.centred(corners)
        scene.add(Mesh.many([plain.arrays(positions, None)])[0], material, placement, name=name or path.stem)
    return scene


def _binary_corners(data: bytes, count: int) -> Array:
    end = _HEADER + count * _FACET.itemsize
    held, odd = divmod(len(data) - _HEADER, _FACET.itemsize)
    if end > len(data):
        raise Error(
            f"It is truncated, its count of {count:,} triangles is wrong, or it is not an STL file: "
            f"it has {len(data):,} of {end:,} bytes."
        )
    if held > count and data[end:].strip(plain.PADDING):
        miscount = f"header counts {count:,} triangles, but there is room for {held:,}"
        if odd:
            raise Error(f"Its {miscount} and part of another. It may be truncated.")
        if count:  # Exporters that write as they go leave it zero.
            warn(f"An STL's {miscount}. All are read.")
        count = held
    return np.frombuffer(data, _FACET, count, _HEADER)["corners"].copy().reshape(-1, 3)


def _text_solids(content: str) -> Iterator[tuple[str, Array]]:
    content = content if content.isascii() else re.sub(text.SPACE, " ", content)
    lower, start = content.replace("\u0130", "I").lower(), 0  # Only that letter changes length.
    for end in _END.finditer(lower):
        title = _TITLE.search(content, start, end.start())
        name = title[1].strip().encode(errors="replace").decode() if title else ""
        yield name, _text_corners(lower[title.end() if title else start : end.start()])
        start = end.end()
    if not start or re.search(r"solid|facet|vertex", lower[start:]):
        raise Error("It is truncated, or not an STL file: it does not end with 'endsolid'.")


def _text_corners(facets: str) -> Array:
    rows = _VERTEX.findall(facets)
    numbers, _ = text.parse(text.tidy("".join(rows)).encode(errors="replace"))
    loops = facets.count("outer")
    if len(numbers) != 3 * len(rows) or len(rows) % 3 or (loops and len(rows) != 3 * loops):
        raise Error("Each facet must have three vertices, of three numbers each.")
    return numbers.reshape(-1, 3)
