"""One of a glTF file's scenes, with its animations, as a `Scene`."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from oneshade.errors import Error
from oneshade.scene import FARTHEST, BadMesh, Material, Mesh, Node, Part, Scene, invertible
from oneshade_importers import limits
from oneshade_importers.gltf import animations, extensions, fixtures, schema
from oneshade_importers.gltf.accessors import Accessors, Array
from oneshade_importers.gltf.animations import VISIBLE, WEIGHTS, Curve, Property
from oneshade_importers.gltf.document import Document, at, choose
from oneshade_importers.gltf.hierarchy import Hierarchy, compose
from oneshade_importers.gltf.materials import Materials
from oneshade_importers.gltf.meshes import Geometry
from oneshade_importers.gltf.rig import GltfRig, Shape
from oneshade_importers.pictures import Pictures

Key = str | int
_INSTANCE_AT_REST = {"TRANSLATION": (0, 0, 0), "ROTATION": (0, 0, 0, 1), "SCALE": (1, 1, 1)}


def build(
    document: Document,
    scene: Key | None,
    variant: Key | None,
    animation: Key | Sequence[Key] | None,
    time: float | None,
) -> Scene:
    # Overflow and NaN are caught in the results, where they can be named.
    with Pictures() as pictures, np.errstate(all="ignore"):
        builder = _Builder(document, Materials(document, pictures), variant)
        result = builder.build(scene)
        if document.gltf.animations:
            result.animate(builder.rig, animation, materials=builder.animated_materials())
        if is_posed := animation is not None or time is not None:
            result.pose(time, animation)
        if is_posed or not (np.abs(builder.tree.world) < FARTHEST).all():
            result.items().placements()  # Refuses a node that is too far by name, if it is drawn.
    extensions.warn_of_ignored(document.gltf, str(document.path))
    return result


class _Use(NamedTuple):
    """How a node draws a mesh. One that is skinned, or whose weights have a curve, has a `node` to itself."""

    mesh: int
    weights: tuple[float, ...]
    node: int | None


class _Builder:
    def __init__(self, document: Document, materials: Materials, variant: Key | None) -> None:
        self.gltf, self.materials, self.budget = document.gltf, materials, document.budget
        self.accessors = Accessors(document)
        self.geometry = Geometry(document, self.accessors)
        variants = self.gltf.extensions.KHR_materials_variants.variants
        self.variant = None if variant is None else choose(variants, variant, "variant")
        self.nodes = self.gltf.nodes or [schema.Node(mesh=index) for index in range(len(self.gltf.meshes))]
        self.tree = Hierarchy(self.nodes)
        self.rig = GltfRig(animations.read(document, self.accessors), self.tree)
        self.curves: dict[tuple[Property, int], list[Curve]] = defaultdict(list)
        for curve in (curve for each in self.rig.animations.values() for curve in each.curves):
            self.curves[curve.drives._replace(element=None), curve.owner].append(curve)

    def build(self, chosen: Key | None) -> Scene:
        order = self.tree.below(self._roots(chosen))
        drawn = {index: mesh for index in order if (mesh := self.nodes[index].mesh) is not None}
        primitives = {mesh: self._primitives(mesh) for mesh in dict.fromkeys(drawn.values())}
        instances = self._instances({index: len(primitives[mesh]) for index, mesh in drawn.items()})
        parts = self._parts(drawn, primitives)

        scene, holders = Scene(), {}
        for index in order:
            node, own = self.nodes[index], parts.get(index, ())
            name = node.name or (self.gltf.meshes[drawn[index]].name if index in drawn else None) or ""
            if own and node.skin is not None and not self._keeps_its_volume(index):
                holders[index], own = scene.add(own, name=name), ()
            added = self._add_node(scene, index, name, own, instances.get(index))
            holders.setdefault(index, added)
        for index, shape in self.rig.shapes.items():
            shape.node = holders[index]
            if (skin := self.nodes[index].skin) is not None:
                with self._in_mesh(drawn[index]):
                    self._add_skin(scene, holders[index], at(self.gltf.skins, skin, "skin"), shape)
        self._add_fixtures(scene, order)
        self.rig.materials = self.materials.made()
        return scene

    def animated_materials(self) -> list[Material]:
        made = self.rig.materials.items()
        driven = {owner for drives, owner in self.curves if drives.of == "materials"}
        return [material for index, (_, material) in made if index in driven]

    def _add_node(
        self, scene: Scene, index: int, name: str, parts: Sequence[Part] = (), instances: Array | None = None
    ) -> Node:
        parent = self.rig.nodes.get(self.tree.parents[index])
        node = scene.add(parts, None, self.tree.local[index], name=name, parent=parent, instances=instances)
        if not self.tree.visible[index]:
            node.visible = False
        self.rig.nodes[index] = node
        return node

    def _add_skin(self, scene: Scene, node: Node, skin: schema.Skin, shape: Shape) -> None:
        joints, added = len(skin.joints), self.rig.nodes
        self.budget.spend(128 * (joints + len(self.tree.generations)))
        if max(skin.joints) >= len(self.nodes):
            raise Error(f"A skin refers to node {max(skin.joints)}, but there are only {len(self.nodes)}.")
        unbind: Array = np.eye(4)
        if skin.inverse_bind_matrices is not None:
            stored = self.accessors.stored(skin.inverse_bind_matrices, "an inverse bind matrix", 16)
            if len(stored.raw) < joints:
                raise Error(f"A skin has {joints} joints, but {len(stored.raw)} inverse bind matrices.")
            unbind = stored.floats(np.s_[:joints]).reshape(-1, 4, 4).mT
        if any(each.influences and each.influences.joints_needed > joints for _, each in shape.primitives):
            raise Error(f"JOINTS is out of range for a skin of {joints} joints.")
        for joint in skin.joints:  # Some files leave their joints out of the scene.
            missing = itertools.takewhile(lambda index: index not in added, self.tree.line_to(joint))
            for index in reversed(list(missing)):
                self._add_node(scene, index, self.nodes[index].name or "")
        scene.skin(node, [added[joint] for joint in skin.joints], unbind)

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
                given = instancing.attributes
                counts = {len(self.accessors.raw(each)) for each in given.values()}
                if len(counts) != 1:
                    raise Error(f"The instance attributes of node {index} must all have one count.")
                total += (count := counts.pop()) * max(parts, 1) - parts
                limits.check(total, limits.DRAWN_PARTS, "or more parts to draw")
                rows = []
                for name, rest in _INSTANCE_AT_REST.items():
                    if name in given:
                        rows.append(self.accessors.stored(given[name], name, len(rest)).floats())
                    else:
                        rows.append(np.tile(rest, (count, 1)))
                found[index] = compose(*rows)
        return found

    def _parts(
        self, drawn: dict[int, int], primitives: dict[int, list[tuple[schema.Primitive, int | None]]]
    ) -> dict[int, tuple[Part, ...]]:
        """Each node's parts. Nodes that pose a mesh alike share them."""
        uses = {index: self._use(index, mesh) for index, mesh in drawn.items()}
        slots: dict[_Use, list[int]] = {}
        owners: list[int] = []  # The mesh that each entry of the geometry comes from.
        for use in dict.fromkeys(uses.values()):
            skinned = use.node is not None and self.nodes[use.node].skin is not None
            morphed = any(use.weights) or (WEIGHTS, use.node) in self.curves
            with self._in_mesh(use.mesh):
                slots[use] = [self.geometry.add(each, skinned, morphed) for each, _ in primitives[use.mesh]]
            owners += [use.mesh] * (len(self.geometry.arrays) - len(owners))
        try:
            meshes = Mesh.many(self.geometry.arrays)
        except BadMesh as error:
            with self._in_mesh(owners[error.position]):
                raise
        parts = {}
        for use, each in slots.items():
            own = [meshes[slot] for slot in each]
            if each and each[0] in self.geometry.deformable:
                shape = Shape([(meshes[slot], self.geometry.deformable[slot]) for slot in each], use.weights)
                if use.node is not None:
                    self.rig.shapes[use.node] = shape
                with self._in_mesh(use.mesh):
                    self.budget.spend(sum(4 * mesh.positions.nbytes for mesh in own))
                    own = shape.meshes()
            materials = [self.materials[material] for _, material in primitives[use.mesh]]
            parts[use] = tuple(map(Part, own, materials))
        return {index: parts[use] for index, use in uses.items()}

    def _use(self, index: int, mesh: int) -> _Use:
        node = self.nodes[index]
        alone = node.skin is not None or (WEIGHTS, index) in self.curves
        return _Use(mesh, node.weights or self.gltf.meshes[mesh].weights, index if alone else None)

    @contextmanager
    def _in_mesh(self, mesh: int) -> Iterator[None]:
        """Name the mesh in any error of the block."""
        try:
            yield
        except Error as error:
            name = self.gltf.meshes[mesh].name
            raise Error(f"Mesh {repr(name) if name else mesh}: {error}") from error

    def _keeps_its_volume(self, index: int) -> bool:
        """Whether a node can hold a skinned mesh, which is seen even if the node is scaled to nothing."""
        scales = self.curves.get((Property("nodes", "scale"), index), ())
        values = (each.keys.raw[each.per_key // 2 :: each.per_key] for each in scales)
        return invertible(self.tree.world[index]) and all(each.all() for each in values)

    def _add_fixtures(self, scene: Scene, order: list[int]) -> None:
        never_seen, cameras = set(), []
        for index in order:
            node = self.nodes[index]
            may_show = self.tree.visible[index] or (VISIBLE, index) in self.curves
            if not may_show or self.tree.parents[index] in never_seen:
                never_seen.add(index)
            if node.camera is not None:
                cameras.append((node.camera, index))
            if (reference := node.extensions.KHR_lights_punctual) and index not in never_seen:
                light = at(self.gltf.extensions.KHR_lights_punctual.lights, reference.light, "light")
                scene.lights.append(fixtures.light(light, self.tree.world[index], self.tree.shows(index, {})))
                self.rig.lights[index] = reference.light, light, scene.lights[-1]
        for which, index in sorted(cameras):
            given = at(self.gltf.cameras, which, "camera")
            name = self.nodes[index].name or given.name or str(which)
            name = f"{name} (node {index})" if name in scene.cameras else name
            try:
                scene.cameras[name] = fixtures.camera(given, self.tree.world[index])
            except Error as error:
                raise Error(f"Camera '{name}': {error}") from error
            self.rig.cameras[index] = which, given, scene.cameras[name]
        scene.camera = next(iter(scene.cameras.values()), None)
