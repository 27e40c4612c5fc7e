"""OFF, the Object File Format, with its colours and normals.

trimesh's reader is not used: it drops colours, fans concave polygons, and takes a truncated file for whole.
"""

import re
from pathlib import Path

import numpy as np

from oneshade.errors import Error
from oneshade.folder import Folder
from oneshade.scene import Scene
from oneshade_importers import ply, text
from oneshade_importers.limits import read
from oneshade_importers.ply_elements import Declaration, Property, by_line

_NUMBER, _INDICES = Property("d", None), Property("I", "I")


def load(path: Path, _folder: Folder) -> Scene:
    content = text.tidy(text.decode(read(path)))
    # ModelNet's files have no space between the keyword and the counts.
    if not (header := re.match(r"(?i)\s*(?:ST)?(C?)(N?)OFF\s*([0-9]{1,18})\s+([0-9]{1,18}).*", content)):
        raise Error("It does not start with OFF and two counts. Only text OFF in three dimensions is read.")
    lines, points, faces = text.Lines.of(content[header.end() :]), int(header[3]), int(header[4])
    if len(lines.first) != points + faces:
        raise Error(
            f"It declares {points:,} vertices and {faces:,} faces, but has {len(lines.first):,} lines "
            "of them. It is truncated, or its counts are wrong."
        )
    names = "x y z" + " nx ny nz" * bool(header[2]) + " red green blue" * bool(header[1])
    polygons = lines.part(points, faces)
    colored = bool(np.all(polygons.widths >= polygons.numbers[polygons.first] + 4))
    of_faces = dict.fromkeys(("red", "green", "blue") if colored else (), _NUMBER)
    declarations = [
        Declaration("vertex", points, dict.fromkeys(names.split(), _NUMBER)),
        Declaration("face", faces, {"vertex_indices": _INDICES} | of_faces),
    ]
    if not (found := by_line(lines, [each for each in declarations if each.rows])):
        raise Error("A vertex or a face has too few numbers. The file may be truncated.")
    return ply.scene_of(found[0], path.stem)
