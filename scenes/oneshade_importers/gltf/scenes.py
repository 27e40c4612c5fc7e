"""One of a glTF file's scenes, posed, as a `Scene`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oneshade.errors import Error
from oneshade.scene import FARTHEST, BadMesh, Mesh, Node, Part, Scene, number
from oneshade_importers import limits
from oneshade_importers.gltf import animations, extensions, fixtures, schema, skins
from oneshade_importers.gltf.accessors import Accessors, Array
from oneshade_importers.gltf.document import Document, at, choose
from oneshade_importers.gltf.hierarchy import Hierarchy, compose
from oneshade_importers.gltf.materials import Materials
from oneshade_importers.gltf.meshes import Geometry, Pose
from oneshade_importers.pictures import Pictures

Key = str | int


def build(
    document: Document,
    scene: Key | None,
    variant: Key | None,
    animation: Key | Sequence[Key] | None,
    time: float | None,
) -> Scene:
    # Overflow and NaN are caught in the results, where they can be named.
    with Pictures() as pictures, np.errstate(all="ignore"):
        builder = _Builder(document, Materials(document, pictures), variant, animation, time)
        result = builder.build(scene)
    extensions.warn_of_ignored(document.gltf, str(document.path), animation is not None or time is not None)
    return result


class _Builder:
    def __init__(
        self,
        document: Document,
        materials: Materials,
        variant: Key | None,
        animation: Key | Sequence[Key] | None,
        time: float | None,
    ) -> None:
        self.gltf, self.materials, self.budget = document.gltf, materials, document.budget
        self.accessors = Accessors(document)
        self.geometry = Geometry(document, self.accessors)
        variants = self.gltf.extensions.KHR_materials_variants.variants
        self.variant = None if variant is None else choose(variants, variant, "variant")
        self.animated = self._animate(animation, time)
        self.nodes = self.gltf.nodes or [schema.Node(mesh=index) for index in range(len(self.gltf.meshes))]
        self.tree = Hierarchy(self.nodes, self.animated)
        self.owners: list[int] = []  # The mesh that each entry of the geometry comes from.

    def build(self, chosen: Key | None) -> Scene:
        order = self.tree.below(self._roots(chosen))
        drawn = {index: mesh for index in order if (mesh := self.nodes[index].mesh) is not None}
        primitives = {mesh: self._primitives(mesh) for mesh in dict.fromkeys(drawn.values())}
        instances = self._instances({index: len(primitives[mesh]) for index, mesh in drawn.items()})
        parts = self._parts(drawn, primitives)

        scene, added = Scene(), dict[int, Node]()
        for index in order:
            node, parent = self.nodes[index], added.get(self.tree.parents[index])
            name = node.name or (self.gltf.meshes[drawn[index]].name if index in drawn else None) or ""
            own, local = parts.get(index), self.tree.local[index]
            if own and node.skin is not None and not self._invertible(index):
                scene.add(own, name=name)
                own = None
            added[index] = scene.add(
                own, None, local, name=name, parent=parent, instances=instances.get(index)
            )
            if not node.extensions.KHR_node_visibility.visible:
                added[index].visible = False
        self._add_fixtures(scene, order)
        if not (np.abs(self.tree.world) < FARTHEST).all():
            scene.items().placements()  # Refuses it by name, if it is a node that is drawn.
        return scene

    def _animate(
        self, chosen: Key | Sequence[Key] | None, time: float | None
    ) -> dict[tuple[int, str], Array]:
        moment = 0 if time is None else number("time", time)
        if chosen is None:
            chosen = [0] if time is not None and self.gltf.animations else []
        values: dict[tuple[int, str], Array] = {}
        for key in chosen if isinstance(chosen, list | tuple) else [chosen]:
            animation = self.gltf.animations[choose(self.gltf.animations, key, "animation")]
            values |= animations.sample(self.gltf, animation, moment, self.accessors)
        return values

    def _roots(self, chosen: Key | None) -> Sequence[int]:
        if chosen is not None:
            return self.gltf.scenes[choose(self.gltf.scenes, chosen, "scene")].nodes
        if self.gltf.scenes and self.gltf.nodes:
            return at(self.gltf.scenes, self.gltf.scene, "scene").nodes
        return self.tree.generations[0]

    def _primitives(self, mesh: int) -> list[tuple[schema.Primitive, int | None]]:
        """What a mesh draws, and with which materials. Their images start decoding."""
        found = []
        for primitive in at(self.gltf.meshes, mesh, "mesh").primitives:
            if "POSITION" in primitive.attributes:
                material = primitive.material
                for mapping in primitive.extensions.KHR_materials_variants.mappings:
                    material = mapping.material if self.variant in mapping.variants else material
                self.materials.start(material)
                found.append((primitive, material))
        return found

    def _instances(self, part_counts: dict[int, int]) -> dict[int, Array]:
        found, total = {}, sum(part_counts.values())
        limits.check(total, limits.DRAWN_PARTS, "parts to draw")
        for index, parts in part_counts.items():
            if instancing := self.nodes[index].extensions.EXT_mesh_gpu_instancing:
                counts = {len(self.accessors.raw(each)) for each in instancing.attributes.values()}
                if len(counts) != 1:
                    raise Error(f"The instance attributes of node {index} must all have one count.")
                total += (count := counts.pop()) * max(parts, 1) - parts
                limits.check(total, limits.DRAWN_PARTS, "or more parts to draw")
                rows = []
                for name, rest in (
                    ("TRANSLATION", (0, 0, 0)),
                    ("ROTATION", (0, 0, 0, 1)),
                    ("SCALE", (1, 1, 1)),
                ):
                    if name in instancing.attributes:
                        rows.append(self.accessors.floats(instancing.attributes[name], name, len(rest)))
                    else:
                        rows.append(np.tile(rest, (count, 1)))
                found[index] = compose(*rows)
        return found

    def _parts(
        self, drawn: dict[int, int], primitives: dict[int, list[tuple[schema.Primitive, int | None]]]
    ) -> dict[int, tuple[Part, ...]]:
        """Each node's parts. Nodes that pose a mesh alike share them."""
        keys: dict[int, Any] = {}
        slots: dict[Any, list[tuple[int, int | None]]] = {}
        for index, mesh in drawn.items():
            node = self.nodes[index]
            weights = tuple(
                self.animated.get((index, "weights"), node.weights or self.gltf.meshes[mesh].weights)
            )
            keys[index] = key = (mesh, weights, None if node.skin is None else index)
            if key not in slots:
                try:
                    pose = Pose(weights, self._joints(index))
                    slots[key] = [
                        (self.geometry.add(each, pose), material) for each, material in primitives[mesh]
                    ]
                except Error as error:
                    raise self._in_mesh(mesh, error) from error
                self.owners += [mesh] * (len(self.geometry.arrays) - len(self.owners))
        try:
            meshes = Mesh.many(self.geometry.arrays)
        except BadMesh as error:
            raise self._in_mesh(self.owners[error.position], error) from error
        parts = {
            key: tuple([Part(meshes[slot], self.materials[material]) for slot, material in each])
            for key, each in slots.items()
        }
        return {index: parts[key] for index, key in keys.items()}

    def _in_mesh(self, mesh: int, error: Error) -> Error:
        name = self.gltf.meshes[mesh].name
        return Error(f"Mesh {repr(name) if name else mesh}: {error}")

    def _joints(self, index: int) -> Array | None:
        """A skin places its mesh in the world whatever the node's transform, so that is undone."""
        skin = self.nodes[index].skin
        if skin is None:
            return None
        joints = skins.joint_matrices(at(self.gltf.skins, skin, "skin"), self.tree.world, self.accessors)
        self.budget.spend(joints.nbytes)
        return np.linalg.inv(self.tree.world[index]) @ joints if self._invertible(index) else joints

    def _invertible(self, index: int) -> bool:
        return bool(1e-30 < abs(np.linalg.det(self.tree.world[index])) < np.inf)

    def _add_fixtures(self, scene: Scene, order: list[int]) -> None:
        hidden, cameras = set(), []
        for index in order:
            node = self.nodes[index]
            if not node.extensions.KHR_node_visibility.visible or self.tree.parents[index] in hidden:
                hidden.add(index)
            if node.camera is not None:
                cameras.append((node.camera, index))
            if (reference := node.extensions.KHR_lights_punctual) and index not in hidden:
                light = at(self.gltf.extensions.KHR_lights_punctual.lights, reference.light, "light")
                scene.lights.append(fixtures.light(light, self.tree.world[index]))
        for which, index in sorted(cameras):
            given = at(self.gltf.cameras, which, "camera")
            name = self.nodes[index].name or given.name or str(which)
            name = f"{name} (node {index})" if name in scene.cameras else name
            try:
                scene.cameras[name] = fixtures.camera(given, self.tree.world[index])
            except Error as error:
                raise Error(f"Camera '{name}': {error}") from error
        scene.camera = next(iter(scene.cameras.values()), None)
