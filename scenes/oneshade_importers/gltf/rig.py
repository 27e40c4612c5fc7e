"""Posing a loaded glTF scene by its animations."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from oneshade.errors import Error
from oneshade.scene import Camera, Light, Material, Mesh, Node, Pose
from oneshade_importers.gltf import fixtures, materials, schema
from oneshade_importers.gltf.accessors import Array
from oneshade_importers.gltf.animations import VISIBLE, WEIGHTS, Animation, Property, Track
from oneshade_importers.gltf.deformers import Deformable
from oneshade_importers.gltf.hierarchy import COLUMNS, Hierarchy

# For each of a file's nodes, materials, cameras or lights, values by their paths.
Values = dict[int, dict[str, schema.Animated]]


@dataclass(eq=False)
class Shape:
    """The primitives of a mesh as a node draws them, with their morph weights at rest."""

    primitives: Sequence[tuple[Mesh, Deformable]]
    weights: tuple[float, ...] = ()
    node: Node | None = None

    def meshes(self, animated: schema.Animated = None) -> list[Mesh]:
        if isinstance(animated, dict):
            missing = max(animated) + 1 - len(self.weights)
            animated = schema.with_elements([*self.weights, *[0.0] * missing], animated)
        weights = animated or (self.weights if any(self.weights) else None)
        return [each.applied(mesh, weights) for mesh, each in self.primitives]


class _Plan(NamedTuple):
    """What some clips change. `moved` nodes have curves, and `carried` ones are those and all below."""

    tracks: list[Track]
    moved: Array
    carried: set[int]


@dataclass(eq=False)
class GltfRig:
    """A file's animations, with the scene's objects that they drive. It keeps none of the file's buffers.

    Shapes, lights and cameras are keyed by their node, and the last two come with their own index.
    """

    animations: dict[str, Animation]
    tree: Hierarchy
    nodes: dict[int, Node] = field(default_factory=dict)
    shapes: dict[int, Shape] = field(default_factory=dict)
    materials: dict[int, tuple[dict[str, Any], Material]] = field(default_factory=dict)
    lights: dict[int, tuple[int, schema.Light, Light]] = field(default_factory=dict)
    cameras: dict[int, tuple[int, schema.Camera, Camera]] = field(default_factory=dict)
    _plans: dict[tuple[str, ...], _Plan] = field(default_factory=dict)

    @property
    def clips(self) -> Mapping[str, float]:
        return {name: each.seconds for name, each in self.animations.items()}

    def pose(self, time: float | None, clips: Sequence[str]) -> Pose:
        # Overflow and NaN are caught in the results, where they can be named.
        with np.errstate(all="ignore"):
            plan = self._plan(tuple(clips))
            local, values = self._sampled(plan, time)
            world = self.tree.placed(local) if self.lights or self.cameras else local
            nodes = values["nodes"]
            visible = {
                index: bool(self.tree.visible[index] if value is None else value[0])
                for index, given in nodes.items()
                for path, value in given.items()
                if path == VISIBLE.path
            }
            return Pose(
                {self.nodes[index]: local[index] for index in plan.moved.tolist() if index in self.nodes},
                {self.nodes[index]: shown for index, shown in visible.items() if index in self.nodes},
                self._meshes(nodes),
                self._materials(values["materials"]),
                self._lights(plan, world, values["lights"], visible),
                self._cameras(plan, world, values["cameras"]),
            )

    def _plan(self, clips: tuple[str, ...]) -> _Plan:
        if clips not in self._plans:
            tracks = [track for name in clips for track in self.animations[name].tracks]
            moved = {index for each in tracks if _is_motion(each.property) for index in each.indices.tolist()}
            self._plans[clips] = _Plan(tracks, np.array(sorted(moved), np.intp), set(self.tree.below(moved)))
        return self._plans[clips]

    def _sampled(self, plan: _Plan, time: float | None) -> tuple[Array, dict[str, Values]]:
        """Every node's transform, and the values of all other properties that have curves."""
        rows, values = self.tree.rows.copy(), defaultdict[str, Values](lambda: defaultdict(dict))
        for track in plan.tracks:
            of, path, element = track.property
            if not _is_motion(track.property):
                found = [None] * len(track.indices) if time is None else track.sample(time).tolist()
                for index, value in zip(track.indices.tolist(), found, strict=True):
                    values[of][index][path] = _updated(values[of][index].get(path), element, value)
            elif time is not None:
                columns = np.s_[:] if element is None else np.s_[element : element + 1]
                rows[:, COLUMNS[path]][track.indices, columns] = track.sample(time)
        return self.tree.local if time is None else self.tree.local_with(plan.moved, rows), values

    def _meshes(self, nodes: Values) -> dict[Node, list[Mesh]]:
        return {
            shape.node: shape.meshes(given[WEIGHTS.path])
            for index, given in nodes.items()
            if WEIGHTS.path in given and (shape := self.shapes.get(index)) and shape.node
        }

    def _materials(self, values: Values) -> dict[Material, dict[str, Any]]:
        return {
            self.materials[index][1]: materials.animated(index, *self.materials[index], given)
            for index, given in values.items()
            if index in self.materials
        }

    def _lights(
        self, plan: _Plan, world: Array, values: Values, visible: dict[int, bool]
    ) -> dict[Light, dict[str, Any]]:
        changes = {}
        for node, (index, given, light) in self.lights.items():
            paths = {*values.get(index, ()), *(["node"] if node in plan.carried else [])}
            if visible and not visible.keys().isdisjoint(self.tree.line_to(node)):
                paths.add("intensity")
            if paths:
                shown = self.tree.shows(node, visible)
                posed = fixtures.light(schema.changed(given, values.get(index, {})), world[node], shown)
                changes[light] = fixtures.light_parameters(posed, paths)
        return changes

    def _cameras(self, plan: _Plan, world: Array, values: Values) -> dict[Camera, Camera]:
        try:
            return {
                camera: fixtures.camera(schema.changed(given, values.get(index, {})), world[node])
                for node, (index, given, camera) in self.cameras.items()
                if node in plan.carried or index in values
            }
        except Error as error:
            raise Error(f"An animated camera: {error}") from error


def _updated(old: schema.Animated, element: int | None, new: list[float] | None) -> schema.Animated:
    """A property's value after one more curve, which may drive only one `element` of it."""
    if element is None or new is None:
        return new
    if isinstance(old, list):
        return schema.with_elements(old, {element: new[0]})
    return {**(old or {}), element: new[0]}


def _is_motion(property: Property) -> bool:
    return property.of == "nodes" and property.path in COLUMNS
