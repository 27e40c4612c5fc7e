"""Wavefront OBJ.

trimesh's reader is not used: it fans concave polygons, counts negative indices from the end of
the file, drops lines, and passes over missing materials in silence.
"""

import re
from pathlib import Path

import numpy as np

from oneshade.errors import Error, warn
from oneshade.folder import Folder
from oneshade.scene import Arrays, Part, Scene
from oneshade_importers import limits, mtl, plain, sides, text
from oneshade_importers.limits import read
from oneshade_importers.polygons import Array, cross_products, dots, triangulate

# Runs of lines are matched whole, so that the long lists cost no Python for each line. `_` is any space.
_RUNS = re.compile(
    r"""(?imx) ^_*+ (?:
        (?P<list>v[tn]?|[flp]) (?=_|$) .*+ (?: \n _*+ (?P=list) (?=_|$) .*+ )++  # Lines with one keyword.
      | (?P<mixed>v[tn]?) (?=_|$) .*+ (?: \n _*+ v[tn]? (?=_|$) .*+ )++  # Interleaved lists.
      | (?![#]) (?P<single>(?:(?!_).)++) _*+ (?P<value>.*+)
    )""".replace("_", text.SPACE)
)
_KINDS = {"v": "vertices", "vt": "texture coordinates", "vn": "normals"}
_LINES = {kind: re.compile(rf"(?im)\n{text.SPACE}*+({kind}(?={text.SPACE}|$).*+)") for kind in _KINDS}
# Statements that add nothing to a picture, or only prepare for a free-form one.
_UNNEEDED = re.compile(
    "vp|cstype|deg|bmat|step|parm|trim|hole|scrv|sp|end|con|curv2|mg|lod|bevel|[cd]_interp|[cs]tech"
    "|usemap|maplib|shadow_obj|trace_obj"
)
# A geometry line that has lost its keyword, or the space after it.
_MANGLED = re.compile(r"(?:v[tn]?|[flp])?[-+.,;/0-9][-+.,;/0-9e]*")
# The normals around a vertex have cancelled if their sum is shorter than this share of their lengths.
_CANCELLED = 0.5


# A run of faces, lines or points: its text, and its count of lines, part, smoothing group and lists' lengths.
_Run = tuple[str, tuple[int, ...]]


class _Statements:
    """An OBJ's text, sorted into lists of vertices and runs of faces, lines and points."""

    def __init__(self, content: str) -> None:
        self.lists: dict[str, list[str]] = {kind: [] for kind in _KINDS}
        self.lengths = dict.fromkeys(_KINDS, 0)
        self.runs: dict[str, list[_Run]] = {kind: [] for kind in "flp"}
        self.parts: dict[tuple[str, str], int] = {}  # By the names of their node and material.
        self.libraries: dict[str, None] = {}
        self.unread: dict[str, None] = {}
        groups, now = {"off": 0, "0": 0, "": 0}, dict.fromkeys(("o", "g", "s", "usemtl"), "")
        for found in _RUNS.finditer(content):
            kind, value = (found["list"] or found["single"] or "").lower(), (found["value"] or "").strip()
            if found["mixed"]:
                for kind, line in _LINES.items():
                    if lines := line.findall(f"\n{found[0]}"):
                        self.lists[kind].append("\n".join(lines))
                        self.lengths[kind] += len(lines)
            elif kind in self.lists:
                self.lists[kind].append(run := found[0])
                self.lengths[kind] += run.count("\n") + 1
            elif kind in self.runs:
                part = self.parts.setdefault((now["o"] or now["g"], now["usemtl"]), len(self.parts))
                run, group = found[0], groups.setdefault(now["s"], len(groups))
                self.runs[kind].append((run, (run.count("\n") + 1, part, group, *self.lengths.values())))
            elif kind == "mtllib":
                self.libraries[value] = None
            elif kind == "s":
                now[kind] = value.partition("#")[0].strip().lower()
            elif kind in now:
                now[kind] = value if kind == "usemtl" else mtl.uncommented(value)
                now["g"] = "" if kind == "o" else now["g"]
            elif not _UNNEEDED.fullmatch(kind):
                self.unread[kind[:40]] = None
        limits.check(len(self.parts), limits.NODES, "parts")

    def check_whole(self, content: str) -> None:
        """Refuse a file of which geometry would be lost, and warn of anything else that is not read."""
        if not self.lists["v"]:
            raise Error("It has no vertices. Is it an OBJ file?")
        if "surf" in self.unread or ("curv" in self.unread and not self.parts):
            raise Error("It has free-form geometry, such as NURBS, which is not read. Export it as polygons.")
        if mangled := next(filter(_MANGLED.fullmatch, self.unread), None):
            raise Error(f"A line starts with {mangled!r}, where a keyword and a space should be.")
        keyword, *corners = content[content.rfind("\n") + 1 :].partition("#")[0].lower().split() or [""]
        forms = {re.sub("[^/]+", "1", corner) for corner in corners}
        if keyword == "f" and (len(corners) < 3 or len(forms) > 1):
            raise Error("It is truncated: it ends in the middle of a face.")
        if self.unread:
            warn(
                f"An OBJ's lines that start with {', '.join(map(repr, list(self.unread)[:10]))} are not read."
            )
        if self.lists["vt"] and not self.parts:
            warn(
                "An OBJ has texture coordinates but no faces, so it is drawn as points. It may be truncated."
            )


def load(path: Path, folder: Folder) -> Scene:
    statements = _statements(path)
    library = mtl.Library(folder, statements.libraries)
    with np.errstate(all="ignore"):
        geometry = _Geometry(statements)
        statements.lists.clear()  # Faces need the most memory, and this text is done with.
        found = [
            each for kind, runs in statements.runs.items() if runs for each in geometry.split(kind, runs)
        ]
    names = list(statements.parts) or [(path.stem, "")]
    if not statements.parts:
        found = [(0, geometry.cloud())]
    materials, defaults = library.materials({name for _, name in statements.parts}), plain.PlainMaterials()
    surfaces = [(arrays, materials.get(names[part][1]) or defaults.of(arrays)) for part, arrays in found]
    nodes: dict[str, list[Part]] = {name: [] for name, _ in names}
    for (index, _), part in zip(found, plain.parts(sides.settled(surfaces, thorough=True)), strict=True):
        nodes[names[index][0]].append(part)
    scene = Scene()
    for name, parts in nodes.items():
        scene.add(parts, None, geometry.placement, name=name or path.stem)
    return scene


def _statements(path: Path) -> _Statements:
    content = text.decode(read(path)).rstrip("\0")
    if "\\" in content:  # It continues a line, but not a comment.
        content = re.sub(r"(#.*)|\\[ \t]*\n", lambda found: found[1] or " ", content)
    statements = _Statements(content)
    statements.check_whole(content)
    return statements


class _Geometry:
    """An OBJ's positions, colours, coordinates and normals, from which each part's mesh is made."""

    def __init__(self, statements: _Statements) -> None:
        rows, widths = _rows(statements, "v", 3, 6)
        if (widths == 5).any():
            raise Error("A 'v' line has 5 numbers. It takes 3, or 4 with a weight, or 6 with a colour.")
        self.positions, self.placement = plain.centred(rows[:, :3])
        self.colors = None
        if (widths >= 6).any():
            self.colors = np.where((widths >= 6)[:, None], plain.linear_colors(rows[:, 3:]), 1)
        self.uvs = _rows(statements, "vt", 1, 2)[0]
        self.normals = _rows(statements, "vn", 3, 3)[0]

    def cloud(self) -> Arrays:
        normals = self.normals if len(self.normals) == len(self.positions) else None
        return plain.arrays(self.positions, None, normals, None, self.colors, "points")

    def split(self, kind: str, runs: list[_Run]) -> list[tuple[int, Arrays]]:
        """The meshes of one kind of element, each with the number of its part."""
        states = np.array([state for _, state in runs])
        states = states[:, 1:].repeat(states[:, 0], 0)
        corners, sizes = self._corners([run for run, _ in runs], kind, states[:, 2:])
        if kind == "f":
            if (sizes < 3).any():
                warn(f"An OBJ has {(sizes < 3).sum():,} faces of under three corners, which are left out.")
            rows, element = triangulate(self.positions, corners[:, 0], sizes)
        else:
            element = np.arange(len(sizes)).repeat(sizes)
            rows = np.arange(len(corners))[:, None]
            if kind == "l":
                joined = np.flatnonzero(element[:-1] == element[1:])
                rows, element = rows[joined] + (0, 1), element[joined]
        part, group = states[element, 0], states[element, 1]
        order = np.argsort(part, kind="stable")
        parts, starts = np.unique(part[order], return_index=True)
        return [
            (int(each), self._mesh(corners.take(rows[chosen], 0), group[chosen]))
            for each, chosen in zip(parts, np.split(order, starts[1:]), strict=False)
        ]

    def _corners(self, texts: list[str], kind: str, lengths: Array) -> tuple[Array, Array]:
        """Each corner's position, coordinate and normal, from 0 or else -1, and each element's size."""
        data = f"\n{text.tidy(_without_keyword(texts, kind, len(lengths)))}".encode(errors="replace")
        bytes_ = np.frombuffer(data, np.uint8)
        if _has_space_beside_a_slash(bytes_):
            data = re.sub(rb".*/.*", _closed_up, data)
            bytes_ = np.frombuffer(data, np.uint8)
        numbers, starts = text.parse(data.replace(b"/", b" "), int)
        if not len(numbers):
            raise Error(f"Its '{kind}' lines have no numbers.")
        leading = bytes_[starts - 1] != ord("/")
        leads, corner = np.flatnonzero(leading), leading.cumsum() - 1
        skips = ~leading & (bytes_[starts - 2] == ord("/"))  # As in 1//2, which has no coordinate.
        if not leading[0] or (column := np.arange(len(numbers)) - leads[corner] + skips).max() > 2:
            raise Error(f"A corner in a '{kind}' line is not of the form v, v/vt, v//vn or v/vt/vn.")
        sizes = np.diff(np.searchsorted(starts[leads], text.line_starts(data)), append=len(leads))
        corners = np.zeros((len(leads), 3), np.intp)
        corners[corner, column] = numbers
        counts = (len(self.positions), len(self.uvs), len(self.normals))
        for given, count, before, what in zip(corners.T, counts, lengths.T, _KINDS.values(), strict=True):
            given *= count > 0  # Exporters number coordinates and normals that they then leave out.
            present = given != 0 if what != "vertices" else slice(None)
            given += np.where(given < 0, before.repeat(sizes), -1) if given.min() < 0 else -1
            plain.check_range(given[present], count, what)
        return corners, sizes

    def _mesh(self, corners: Array, groups: Array) -> Arrays:
        """The mesh of `corners`, which is (elements, corners of each, 3). Equal ones share a vertex."""
        width = corners.shape[1]
        position, uv, normal = corners.reshape(-1, 3).T
        has_normals = (normal >= 0).all() or (width == 3 and (groups.any() or (normal >= 0).any()))
        made = np.empty((0, 3))
        if has_normals and (missing := normal < 0).any():
            made, which = self._smooth_normals(position, groups)
            normal = np.where(missing, -1 - which, normal)
        first, indices = _distinct(position, uv, normal)
        position, uv, normal = position[first], uv[first], normal[first]
        normals = None
        if has_normals:
            normals = np.empty((len(first), 3))
            normals[normal >= 0] = self.normals[normal[normal >= 0]]
            normals[normal < 0] = made[~normal[normal < 0]]
        return plain.arrays(
            self.positions[position],
            indices.reshape(-1, width),
            normals,
            self.uvs[uv] * (uv >= 0)[:, None] if (uv >= 0).any() else None,
            None if self.colors is None else self.colors[position],
            ("points", "lines", "triangles")[width - 1],
        )

    def _smooth_normals(self, position: Array, groups: Array) -> tuple[Array, Array]:
        """Normals averaged within smoothing groups, and the one for each corner. Group 0 is flat."""
        facing = cross_products(self.positions, position.reshape(-1, 3)).repeat(3, 0)
        areas = np.sqrt(dots(facing, facing))
        _, which = _distinct(position, np.where(groups, groups, -1 - np.arange(len(groups))).repeat(3))

        def summed() -> tuple[Array, Array]:
            sums = np.stack([np.bincount(which, each) for each in facing.T], 1)
            return sums, np.sqrt(dots(sums, sums))

        sums, lengths = summed()
        # On a sheet, the corners that face away from the largest triangle there get a normal of their own.
        if len(torn := np.flatnonzero((lengths < _CANCELLED * np.bincount(which, areas))[which])):
            torn, largest = torn[np.argsort(areas[torn])], np.zeros_like(sums)
            largest[which[torn]] = facing[torn]
            which[torn] += len(sums) * (dots(facing[torn], largest[which[torn]]) < 0)
            sums, lengths = summed()
        return sums / np.maximum(lengths, 1e-300)[:, None], which


def _distinct(*columns: Array) -> tuple[Array, Array]:
    """The index of one of each distinct row of these columns, and each row's place among those."""
    lead = columns[0] - columns[0].min()
    if lead.max() < 4 * len(lead):  # Where the first column decides the rest, a table saves sorting.
        rows = np.full(lead.max() + 1, -1)
        rows[lead] = np.arange(len(lead))
        if all(np.array_equal(column[rows][lead], column) for column in columns[1:]):
            return rows[rows >= 0], ((rows >= 0).cumsum() - 1)[lead]
    varied = [column - column.min() for column in columns if np.ptp(column)] or [lead]
    key = varied[0]
    for column in varied[1:]:
        if int(key.max()) * int(column.max()) >= 1 << 62:
            key = np.unique(key, return_inverse=True)[1]
        key = key * (column.max() + 1) + column
    return np.unique(key, return_index=True, return_inverse=True)[1:]


def _rows(statements: _Statements, kind: str, least: int, most: int) -> tuple[Array, Array]:
    """The first `most` numbers of each line, filled out with zeros, and how many each line has."""
    count = statements.lengths[kind]
    if not count:
        return np.empty((0, most)), np.empty(0)
    lines = text.Lines.of(_without_keyword(statements.lists[kind], kind, count))
    if (fewest := lines.widths.min() if len(lines.widths) == count else 0) < least:
        raise Error(f"A '{kind}' line has only {fewest} numbers. The file may be truncated.")
    return lines.table(min(most, max(lines.widths.max(), 3))), lines.widths


def _without_keyword(runs: list[str], kind: str, count: int) -> str:
    """The `count` lines of some runs, without the keyword that each starts with."""
    whole = "\n".join(["", *runs])
    rest = whole.replace(f"\n{kind}", "\n")
    if len(whole) - len(rest) != count * len(kind):  # Some are indented, or in upper case.
        rest = re.sub(rf"(?i)\n{text.SPACE}*{kind}", "\n", whole)
    return rest[1:]


def _has_space_beside_a_slash(bytes_: Array) -> bool:
    slashes, spaces = bytes_ == ord("/"), bytes_ <= ord(" ")
    return bool((slashes[1:] & spaces[:-1]).any() or (slashes[:-1] & spaces[1:]).any())


def _closed_up(line: re.Match[bytes]) -> bytes:
    """A line without the spaces in corners such as `1 / 2` and `1/ 2`. In `1// 2//` they part corners."""
    corners = re.sub(rb"(?<![ \t])[ \t]++/", b"/", line[0].rstrip())
    if corners.startswith(b"/"):
        raise Error("A corner has no vertex before its slash.")
    return corners if corners.endswith(b"/") else re.sub(rb"/[ \t]+", b"/", corners)
