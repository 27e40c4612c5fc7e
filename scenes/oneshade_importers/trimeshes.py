"""trimesh's meshes, point clouds, paths and scenes. One that came from a file looks as that file does."""

from collections import defaultdict
from typing import Any

import numpy as np
import trimesh

from oneshade.errors import Error
from oneshade.scene import Arrays, Part, Scene
from oneshade_importers import plain, sides
from oneshade_importers.polygons import Array
from oneshade_importers.trimesh_materials import Materials, format_of


def convert(source: Any) -> Scene:
    if isinstance(source, trimesh.Scene):
        geometry = dict(source.geometry)
        nodes = [(str(name), *source.graph[name]) for name in source.graph.nodes_geometry]
    else:
        geometry, nodes = {"": source}, [(str(source.metadata.get("name") or ""), np.eye(4), "")]
    # trimesh makes a geometry of each material, so a sheet's two sides are nodes with one matrix.
    neighbours: dict[bytes, dict[Any, None]] = defaultdict(dict)
    for _, matrix, key in nodes:
        neighbours[matrix.tobytes()][key] = None
    groups = {place: tuple(keys) for place, keys in neighbours.items()}
    materials = Materials()
    with np.errstate(all="ignore"):
        made = {
            keys: _parts({key: geometry[key] for key in keys}, materials)
            for keys in dict.fromkeys(groups.values())
        }
    placed, scene = {place: made[keys] for place, keys in groups.items()}, Scene()
    for name, matrix, key in nodes:
        parts, placement = placed[matrix.tobytes()]
        scene.add([parts[key]], None, matrix @ placement, name=name)
    return scene


def _parts(sources: dict[Any, Any], materials: Materials) -> tuple[dict[Any, Part], Array]:
    """The parts of geometries that share a frame, and the transform from their nearer origin."""
    for source in sources.values():
        if not isinstance(source, trimesh.Trimesh | trimesh.PointCloud | trimesh.path.Path3D):
            raise Error(
                f"A {type(source).__name__} cannot be drawn. Give a Trimesh, PointCloud, Path3D or Scene."
            )
    _, placement = plain.centred(
        np.concatenate([np.reshape(each.vertices, (-1, 3)) for each in sources.values()])
    )
    arrays = [_arrays(source, placement[:3, 3]) for source in sources.values()]
    surfaces = [
        (each, materials.of(source, each)) for source, each in zip(sources.values(), arrays, strict=True)
    ]
    if all(format_of(source) != "gltf" for source in sources.values()):  # glTF says which way faces face.
        surfaces = sides.settled(surfaces)
    return dict(zip(sources, plain.parts(surfaces), strict=True)), placement


def _arrays(source: Any, origin: Array) -> Arrays:
    positions = np.reshape(np.asarray(source.vertices), (-1, 3)) - origin
    if isinstance(source, trimesh.path.Path3D):
        curves = [entity.discrete(positions) for entity in source.entities]
        ends = [np.stack([curve[:-1], curve[1:]], 1) for curve in curves]
        positions, colors = np.concatenate([np.empty((0, 2, 3)), *ends]).reshape(-1, 3), None
        if source.colors is not None:
            colors = _linear(source, source.colors).repeat([2 * len(each) for each in ends], 0)
        return plain.arrays(positions, np.arange(len(positions)).reshape(-1, 2), None, None, colors, "lines")
    if isinstance(source, trimesh.PointCloud):
        colors = _linear(source, source.colors) if len(source.colors) else None
        return plain.arrays(positions, None, None, None, colors, "points")
    visual: Any = source.visual
    faces = np.asarray(source.faces).reshape(-1, 3)
    plain.check_range(faces, len(positions), "vertices")
    # As trimesh's own exporters do: normals that were never given or asked for would round off every edge.
    normals = np.asarray(source.vertex_normals) if "vertex_normals" in source._cache else None
    if visual.kind == "face":
        colors, corners = _linear(source, visual.face_colors).repeat(3, 0), faces.ravel()
        return plain.arrays(
            positions[corners], None, None if normals is None else normals[corners], None, colors
        )
    uvs = getattr(visual, "uv", None)
    if uvs is not None and np.shape(uvs) != (len(positions), 2):
        raise Error(f"It has {len(positions)} vertices, but texture coordinates of shape {np.shape(uvs)}.")
    return plain.arrays(
        positions, faces, normals, None if uvs is None else np.asarray(uvs), _vertex_colors(source)
    )


def _vertex_colors(source: Any) -> Array | None:
    """A mesh's linear vertex colours, if any. Beside a material, trimesh keeps them as an attribute."""
    visual = source.visual
    if visual.kind == "vertex":
        return _linear(source, visual.vertex_colors)
    if visual.kind == "texture" and format_of(source) != "ply":  # There the texture holds the same colours.
        for attributes in (visual.vertex_attributes, source.vertex_attributes):
            if "color" in attributes and np.shape(attributes["color"]) in [
                (len(source.vertices), n) for n in (3, 4)
            ]:
                return _linear(source, attributes["color"])
    return None


def _linear(source: Any, stored: Any) -> Array:
    """Stored colours as linear RGBA. glTF's are linear already, and scanners leave a PLY's alpha zero."""
    format = format_of(source)
    stored = np.asarray(stored)[:, : 3 if format == "ply" else 4]
    return plain.unit_colors(stored) if format == "gltf" else plain.linear_colors(stored)
