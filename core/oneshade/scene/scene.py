"""Everything that a picture shows."""

import copy
import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oneshade.errors import Error
from oneshade.files import StrPath
from oneshade.scene.animation import Animator, ClipKeys, Rig, chosen_clips, lengths, pose_all
from oneshade.scene.camera import Camera
from oneshade.scene.environment import Environment
from oneshade.scene.items import Items
from oneshade.scene.lights import Light
from oneshade.scene.material import Material
from oneshade.scene.material_files import read_look
from oneshade.scene.mesh import Mesh
from oneshade.scene.nodes import Node, Nodes, NodeTable, Part, checked_parts, plain_material
from oneshade.scene.skin import Skin
from oneshade.scene.values import Floats, ReadOnlyError, frozen, number

_IDENTITY = np.eye(4)
_FRAMING_SLACK = 0.005  # Of the scene's size: a camera that is this much farther off shows no less.


class _Materials(list[Material]):
    """A scene's materials, where assigning to one would otherwise change only this list."""

    def __setitem__(self, index: Any, value: Any) -> None:
        raise ReadOnlyError("To replace a material, assign to node.material or call scene.set_material.")


class Scene:
    """Nodes, lights, an environment and a camera. Any edit shows in the next frame.

    With no `camera` the scene is framed whole; `cameras` holds a file's others by name. With neither
    lights nor an environment it stands in a studio. `options` are `Renderer` options that apply
    unless the renderer sets its own.
    """

    __slots__ = (
        "__weakref__",
        "_animators",
        "_items",
        "_posed",
        "_skinned",
        "_table",
        "camera",
        "cameras",
        "environment",
        "lights",
        "nodes",
        "options",
    )

    def __init__(
        self,
        *,
        camera: Camera | None = None,
        lights: Iterable[Light] = (),
        environment: Environment | None = None,
    ) -> None:
        self.camera, self.lights, self.environment = camera, list(lights), environment
        self.cameras: dict[str, Camera] = {}
        self.options: dict[str, Any] = {}
        self._table = NodeTable()
        self._items: tuple[tuple[int, int, int], Items] | None = None
        self._skinned: dict[Node, Skin] = {}
        self._animators: dict[Node | None, list[Animator]] = {}  # By their `group`.
        self._posed: dict[str, Any] | None = None
        self.nodes = Nodes(self._table)

    def add(
        self,
        mesh: Mesh | Iterable[tuple[Mesh, Material]] | None = None,
        material: Material | None = None,
        transform: ArrayLike | None = None,
        *,
        name: str = "",
        parent: Node | None = None,
        instances: ArrayLike | None = None,
    ) -> Node:
        """Add a node with one mesh, with several (mesh, material) parts, or with none as a group."""
        if parent is not None and not (isinstance(parent, Node) and parent in self.nodes):
            raise Error("The parent must be a node of this scene, and not one that was removed.")
        if not (mesh is None or isinstance(mesh, Mesh | Iterable)):
            raise Error(
                f"Scene.add takes an osh.Mesh, not a {type(mesh).__name__}. osh.load converts others."
            )
        parts = checked_parts(
            [(mesh, material or plain_material())] if isinstance(mesh, Mesh) else mesh or ()
        )
        node = Node(self._table, name, parent)
        node._author(_IDENTITY if transform is None else transform)
        node._parts, node.instances = parts, instances
        self.nodes._append(node)
        return node

    def include(
        self, other: "Scene", transform: ArrayLike | None = None, *, name: str = "", fixtures: bool = False
    ) -> Node:
        """Add another scene's nodes, with their animations, under a new group.

        Meshes are shared, and so are materials that no clip changes. Lights and cameras are left, unless
        `fixtures` asks for them.
        """
        originals, animators = list(other.nodes), other._animators_under(None)
        group = self.add(transform=transform, name=name)
        twins: dict[Any, Any] = {part.material: part.material for node in originals for part in node._parts}
        twins |= {material: material.copy() for each in animators for material in each.animated_materials()}
        twins[None] = group
        self._add_copies(originals, twins)
        if fixtures:
            twins |= other._moved_fixtures(group.transform)
            self.lights += [twins[light] for light in other.lights]
            for key, camera in other.cameras.items():
                self.cameras.setdefault(key, twins[camera])
            self.camera = self.camera or (other.camera and twins[other.camera])
        self._adopt(each.copied(twins) for each in animators)
        return group

    def copy(self) -> "Scene":
        """A scene that can be edited and posed apart from this one. Meshes and images are shared."""
        twins: dict[Any, Any] = {None: None} | {light: copy.copy(light) for light in self.lights}
        twins |= {camera: camera for camera in (self.camera, *self.cameras.values())}
        materials = dict.fromkeys(part.material for node in self.nodes for part in node.parts)
        twins |= {material: material.copy() for material in materials}
        scene = Scene(camera=self.camera, lights=[twins[light] for light in self.lights])
        scene.environment, scene._posed = copy.copy(self.environment), self._posed
        scene.cameras, scene.options = dict(self.cameras), dict(self.options)
        scene._add_copies(self.nodes, twins)
        scene._adopt(each.copied(twins) for each in self._animators_under(None))
        return scene

    def _add_copies(self, nodes: Sequence[Node], twins: dict[Any, Any]) -> None:
        """Enter a copy of each node in `twins`, which has the materials, and under None the roots' parent."""
        for node in nodes:
            parts = [Part(mesh, twins[material]) for mesh, material in node.parts]
            twin = self.add(parts, None, node.transform, name=node.name, parent=twins[node.parent])
            twin.instances, twin.visible = node.instances, node.visible
            twins[node] = twin
        skins = {node: node._skin for node in nodes if node._skin}
        rows = {node._row: twins[node]._row for node in nodes if skins}
        for node, skin in skins.items():
            for row in set(skin.rows.tolist()) - rows.keys():  # A joint that was removed stays as it was.
                rows[row] = self._table.append(-1)
                self._table.local[rows[row]] = node._table.local[row]
            own = np.array([rows[row] for row in skin.rows.tolist()], np.intp)
            self._table.authored[own] = node._table.authored[skin.rows]
            self._set_skin(twins[node], dataclasses.replace(skin, rows=own))

    def skin(self, node: Node, joints: Sequence[Node], inverse_bind: ArrayLike) -> None:
        """Have a node's meshes follow other nodes, through each deformer whose `joints` are a `Joints` table.

        As in glTF, the transform that the node was added with, or that a clip gives it, does not move them.
        An edit of it does.
        """
        if not all(each in self.nodes for each in (node, *joints)):
            raise Error("A skin's node and joints must be nodes of this scene.")
        matrices = frozen("inverse_bind", inverse_bind, float, (4, 4), (len(joints), 4, 4))
        self._set_skin(node, Skin.of(self._table.parent, node._row, [each._row for each in joints], matrices))
        node._follow_joints()

    def _set_skin(self, node: Node, skin: Skin) -> None:
        node._skin = self._skinned[node] = skin

    def move(self, matrix: Floats) -> None:
        """Put the whole scene under a transform: its nodes, lights, cameras and animations."""
        roots = np.array([node.parent is None for node in self.nodes], bool)
        self.transforms = np.where(roots[:, None, None], matrix @ self.transforms, self.transforms)
        rows = [node._row for node in self.nodes if node.parent is None]
        self._table.authored[rows] = matrix @ self._table.authored[rows]
        twins = self._moved_fixtures(matrix)
        self.lights = [twins[light] for light in self.lights]
        self.cameras = {name: twins[camera] for name, camera in self.cameras.items()}
        self.camera = self.camera and twins[self.camera]
        for animator in self._animators_under(None):
            animator.move(matrix, twins)

    def _moved_fixtures(self, matrix: Floats) -> dict[Any, Any]:
        fixtures: list[Light | Camera | None] = [*self.lights, self.camera, *self.cameras.values()]
        return {each: each.moved(matrix) for each in fixtures if each is not None}

    @property
    def animations(self) -> dict[str, float]:
        """The seconds that each clip lasts, by its name."""
        return lengths(self._animators_under(None))

    @property
    def posed(self) -> dict[str, Any] | None:
        """The arguments of the last `pose`, if that was of the whole scene."""
        return self._posed

    def animate(
        self, rig: Rig, default: ClipKeys = None, *, materials: Iterable[Material] | None = None
    ) -> None:
        """Let `pose` follow a rig, which moves what the scene has now. Its first clip is the `default`.

        Giving the `materials` that its clips change saves posing it to find them.
        """
        self._adopt([Animator.of(rig, self, default, materials)])

    def pose(
        self, time: float | None = None, animation: ClipKeys = None, *, under: Node | None = None
    ) -> None:
        """Put all that is animated where it is after `time` seconds, or with no arguments, at rest.

        `animation` is a clip's name or number, or a list of them. Without one, each model follows the clip
        that it was loaded with, or else its first. `under` poses only the models included at or below a node.
        """
        moment = None if time is None and animation is None else number("time", 0 if time is None else time)
        pose_all(self, chosen_clips(self._animators_under(under), animation), moment)
        given = {"time": moment, "animation": animation}
        self._posed = None if under else {key: value for key, value in given.items() if value is not None}

    def duration(self, animation: ClipKeys = None) -> float:
        """The seconds until all has stopped that `pose` moves for this `animation`."""
        chosen = chosen_clips(self._animators_under(None), animation)
        return max((each.rig.clips[name] for each, clips in chosen for name in clips), default=0.0)

    def _adopt(self, animators: Iterable[Animator]) -> None:
        for each in animators:
            self._animators.setdefault(each.group, []).append(each)

    def _animators_under(self, root: Node | None) -> list[Animator]:
        if root is None:
            return [each for animators in self._animators.values() for each in animators]
        if not (found := [each for node in self.below(root) for each in self._animators.get(node, ())]):
            raise Error(f"No animated model was included at or below {root!r}.")
        return found

    def remove(self, node: Node) -> None:
        """Take out a node and all below it. Other nodes keep their ids."""
        for each in self.below(node) if self._animators or self._skinned else ():
            self._animators.pop(each, None)
            self._skinned.pop(each, None)
        self.nodes._remove(node)
        self._table.structure += 1

    def below(self, root: Node) -> list[Node]:
        """A node and its descendants."""
        return self.nodes._below(root)

    def set_material(self, material: Material, under: Node | None = None) -> None:
        """Give one material to every mesh, or to every mesh from one node down."""
        for node in self.nodes if under is None else self.below(under):
            if node.parts:
                node.material = material

    def apply_look(self, path: StrPath, name: str | None = None, root: StrPath | None = None) -> None:
        """Give nodes the materials that a MaterialX look assigns by name. `name` picks among looks."""
        materials, absolute = read_look(path, self, name, root)
        for node, material in materials.items():
            options = {"material": material.name} | ({"root": root} if root else {})
            material.__dict__.update(path=absolute, load_options=options)
            node.material = material

    @property
    def materials(self) -> list[Material]:
        return _Materials(self.items().materials)

    @property
    def transforms(self) -> Floats:
        """Every node's `transform`, as (N, 4, 4) in the order of `nodes`. Assign to move them all at once."""
        return frozen("transforms", self._table.local[self._rows()], float, (None, 4, 4))

    @transforms.setter
    def transforms(self, matrices: ArrayLike) -> None:
        self._table.local[self._rows()] = frozen("transforms", matrices, float, (len(self.nodes), 4, 4))
        self._table.poses += 1

    @property
    def bounds(self) -> Floats:
        """The lowest and highest corner of the smallest box around all that is drawn, as (2, 3)."""
        return self.items().bounds()

    def reach(self, direction: Floats) -> float:
        """The greatest dot product of any drawn vertex with `direction`, or a little more."""
        return self.items().reach(direction, _FRAMING_SLACK)

    def items(self) -> Items:
        """What there is to draw: the same object until a node, mesh or material is added or replaced."""
        table, known = self._table, self._items
        if known is not None and known[0] == table.revision:
            return known[1]
        for node in self._skinned:
            node._follow_joints()
        items = None
        if known is not None and known[0][0] == table.structure:
            items = known[1] if known[0][1] == table.shapes else known[1].reshaped()
        self._items = table.revision, Items(self.nodes, table) if items is None else items
        return self._items[1]

    def _rows(self) -> Any:
        complete = len(self.nodes) == self._table.rows
        return slice(self._table.rows) if complete else [node.id - 1 for node in self.nodes]

    def __repr__(self) -> str:
        return f"<Scene of {len(self.nodes)} nodes and {len(self.lights)} lights>"
