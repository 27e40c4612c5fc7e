"""Where two scenes differ, which tells whether a saved file has kept every edit."""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from oneshade.render import Options, Pass
from oneshade.scene import Arrays, Image, Light, Material, Mesh, Node, Scene, Shading
from oneshade_importers.scene_files.fixtures import NOT_SAVED

MATERIAL_SETTINGS = ("name", "shading", "alpha_mode", "double_sided")
_MESH_PARTS = (*Arrays._fields, "recentred")
# A camera is stored as an eye and a target, so its pose comes back rounded.
_ROUNDING = 1e-9


def without_group(stored: Scene, scene: Scene) -> list[Node]:
    """The nodes of `stored` that stand for `scene`'s: a scene file puts a model's under one more group."""
    nodes = list(stored.nodes)
    if len(nodes) != len(scene.nodes) + 1 or nodes[0].parts or not nodes[0].visible:
        return nodes
    return nodes[1:] if np.array_equal(nodes[0].transform, np.eye(4)) else nodes


def geometry_losses(stored: Scene, scene: Scene) -> Iterator[str]:
    """The edits that no scene file can hold, in words: those to the tree, meshes and instances."""
    nodes = without_group(stored, scene)
    if len(nodes) != len(scene.nodes):
        yield "its nodes are not those of its source"
        return
    twins = dict(zip(nodes, scene.nodes, strict=True))
    for old, new in twins.items():
        if (old.parent and twins.get(old.parent)) is not new.parent:
            yield "its nodes are not those of its source"
        if not same([part.mesh.rest for part in old.parts], [part.mesh.rest for part in new.parts]):
            yield f"the meshes of node {new.name!r} are not those of its source"
        if not same(old.instances, new.instances):
            yield f"the instances of node {new.name!r} are not those of its source"


def losses(stored: Scene, scene: Scene, options: Mapping[str, Any]) -> Iterator[str]:
    """All that `stored` lacks of a scene that has these options, in words."""
    yield from geometry_losses(stored, scene)
    materials: dict[tuple[Material, Material], Node] = {}
    for old, new in zip(without_group(stored, scene), scene.nodes, strict=False):
        for key in ("name", "transform", "visible"):
            if not same(getattr(old, key), getattr(new, key)):
                yield f"the {key} of node {new.name!r} would change"
        if not same(*([part.mesh.deformers for part in node.parts] for node in (old, new))):
            yield f"the deformers of node {new.name!r} would change"
        materials |= {(a.material, b.material): new for a, b in zip(old.parts, new.parts, strict=False)}
    for pair, node in materials.items():
        if not same(*pair):
            yield f"the material of node {node.name!r} would change"
    size = options.get("size") or Options.size
    if not same(*(each.camera and each.camera.for_size(size) for each in (stored, scene))):
        yield "its camera would change"
    for key in ("lights", "cameras", "environment"):
        if not same(getattr(stored, key), getattr(scene, key)):
            yield f"its {key} would change"
    for key in {*stored.options, *options} - {*NOT_SAVED}:
        values = [each.get(key) for each in (stored.options, options)]
        if not same(*(Options().get(key) if value is None else value for value in values)):
            yield f"the option {key} would change"


def same(old: Any, new: Any) -> bool:
    """Whether two parts of scenes have equal values."""
    if old is new:
        return True
    old, new = _contents(old), _contents(new)
    if isinstance(old, np.ndarray) and isinstance(new, np.ndarray):
        if old.dtype == new.dtype == np.float64 and old.shape == new.shape:
            return np.allclose(old, new, rtol=0, atol=_ROUNDING)
        return np.array_equal(old, new)
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        return old.keys() == new.keys() and all(same(old[key], new[key]) for key in old)
    if isinstance(old, list | tuple) and isinstance(new, list | tuple):
        return len(old) == len(new) and all(map(same, old, new))
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=_ROUNDING)
    return not (isinstance(old, np.ndarray) or isinstance(new, np.ndarray)) and bool(old == new)


def _contents(value: Any) -> Any:
    """An object as a list of all that decides how it looks."""
    if isinstance(value, Material):
        return [getattr(value, key) for key in ("type", *MATERIAL_SETTINGS, *value.model.parameters)]
    if isinstance(value, Light):
        return [value.type, value.parameters]
    if isinstance(value, Mesh):
        return [getattr(value, key) for key in _MESH_PARTS]
    if isinstance(value, Image):
        return [value.has_alpha, value.tiles, value.pixels]
    if isinstance(value, Shading | Pass):
        return [value.name, value.options]
    if dataclasses.is_dataclass(value):
        return [
            type(value),
            *(getattr(value, field.name) for field in dataclasses.fields(value) if field.init),
        ]
    return value
