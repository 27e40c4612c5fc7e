"""PLY meshes, edges and point clouds."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from oneshade.errors import Error
from oneshade.folder import Folder
from oneshade.scene import Arrays, Image, Scene, Topology
from oneshade_importers import mtl, plain, sides
from oneshade_importers.limits import read
from oneshade_importers.ply_elements import Element, parse
from oneshade_importers.polygons import Array, triangulate

_STANDARD = re.compile(r"n?[xyz]|[stuvrgba]|texture_[uv]|(diffuse_)?(red|green|blue|alpha)")
_MOST_ATTRIBUTES = 8  # A file of Gaussian splats has dozens, for millions of points.
_ALL = slice(None)


def load(path: Path, folder: Folder) -> Scene:
    header, elements = parse(read(path))
    names = re.findall(r"(?i)comment\s+TextureFile\s+(.*\S)", header)

    def texture() -> Image:
        if len(names) > 1:
            raise Error(f"It has {len(names)} textures, and a PLY may have one. Export it as OBJ or glTF.")
        file = mtl.find_file(folder, names[0])
        return Image.decode(read(file), file.name)

    return scene_of(elements, path.stem, texture if names else None)


def scene_of(elements: dict[str, Element], name: str, texture: Callable[[], Image] | None = None) -> Scene:
    """One node, of elements and properties that have PLY's names."""
    scene = Scene()
    if not elements:
        return scene
    if (stored := _columns(elements.get("vertex", {}), "x y z")) is None:
        raise Error("It has no vertices with x, y and z.")
    with np.errstate(all="ignore"):
        positions, placement = plain.centred(stored)
        arrays, picked = _arrays(positions, elements)
        arrays = arrays._replace(attributes=_attributes(elements["vertex"], picked))
    material = plain.PlainMaterials().of(arrays)
    if arrays.uvs and texture:
        arrays = arrays._replace(colors=None)  # Scanners store the same colours in both.
        material = material.copy(base_color=1, base_color_map=texture())
    scene.add(plain.parts(sides.settled([(arrays, material)])), None, placement, name=name)
    return scene


def _arrays(positions: Array, elements: dict[str, Element]) -> tuple[Arrays, Array | slice]:
    """The mesh, and which of the file's vertices it has."""
    vertices = elements["vertex"]
    normals, colors = _columns(vertices, "nx ny nz"), _colors(vertices)
    if "tristrips" in elements:
        raise Error("It has triangle strips, which are not read. Export it with faces.")
    faces = next(
        (elements[name] for name in ("face", "faces", "polygon", "triangle") if name in elements), None
    )
    if faces is None:
        edges = _columns(elements.get("edge", {}), "vertex1 vertex2")
        topology: Topology = "points" if edges is None else "lines"
        return plain.arrays(positions, edges, normals, None, colors, topology), _ALL
    uvs = _columns(vertices, "s t", "u v", "texture_u texture_v")
    corners, sizes = next((faces[name] for name in faces if name.startswith("vertex_ind")), (positions, None))
    if sizes is None:
        raise Error("Its faces have no list named vertex_indices.")
    face_colors, texcoord = _colors(faces) if colors is None else None, faces.get("texcoord")
    shared = face_colors is None and texcoord is None
    if shared and (sizes == 3).all():
        return plain.arrays(positions, corners.reshape(-1, 3), normals, uvs, colors), _ALL
    plain.check_range(corners, len(positions), "vertices")
    corners = corners.astype(np.uint32)
    rows, face = triangulate(positions, corners, sizes)
    if shared:
        return plain.arrays(positions, corners[rows], normals, uvs, colors), _ALL
    picked = corners[rows.ravel()]
    normals, uvs, colors = (None if each is None else each[picked] for each in (normals, uvs, colors))
    if texcoord is not None and len(texcoord.values):
        if len(texcoord.values) != 2 * len(corners):
            raise Error("Its faces' texcoord lists must have two numbers for each corner.")
        uvs = texcoord.values.reshape(-1, 2)[rows.ravel()]
    colors = colors if face_colors is None else face_colors[face.repeat(3)]
    return plain.arrays(positions[picked], None, normals, uvs, colors), picked


def _attributes(vertices: Element, picked: Array | slice) -> dict[str, Array]:
    """The first few properties that mean nothing to a viewer, such as a scan's `confidence`."""
    names = [name for name in vertices if not _STANDARD.fullmatch(name) and vertices[name].sizes is None]
    return {name: vertices[name].values[picked, None].astype(np.float32) for name in names[:_MOST_ATTRIBUTES]}


def _columns(element: Element, *spellings: str) -> Any:
    """The properties of the first spelling that the element has, side by side, or None."""
    for names in map(str.split, spellings):
        if all(name in element and element[name].sizes is None for name in names):
            return np.column_stack([element[name].values for name in names])
    return None


def _colors(element: Element) -> Array | None:
    stored = _columns(element, "red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b")
    return None if stored is None else plain.linear_colors(stored)
