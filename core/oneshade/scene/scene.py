"""Everything that a picture shows."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oneshade.errors import Error
from oneshade.scene.camera import Camera
from oneshade.scene.environment import Environment
from oneshade.scene.items import Items
from oneshade.scene.lights import Light
from oneshade.scene.material import Material
from oneshade.scene.mesh import Mesh
from oneshade.scene.nodes import Node, Nodes, Table, checked_parts, plain_material
from oneshade.scene.values import Floats, frozen

_IDENTITY = np.eye(4)
_FRAMING_SLACK = 0.005  # Of the scene's size: a camera that is this much farther off shows no less.


class Scene:
    """Nodes, lights, an environment and a camera. Any edit shows in the next frame.

    With no `camera` the scene is framed whole; `cameras` holds a file's others by name. With neither
    lights nor an environment it stands in a studio. `options` are `Renderer` options that apply
    unless the renderer sets its own.
    """

    __slots__ = (
        "__weakref__",
        "_items",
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
        self._table = Table()
        self._items: tuple[int, Items] | None = None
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
        node.transform = _IDENTITY if transform is None else transform
        node._parts, node.instances = parts, instances
        self.nodes._append(node)
        return node

    def include(self, other: "Scene", transform: ArrayLike | None = None, *, name: str = "") -> Node:
        """Add another scene's nodes under a new group. Meshes and materials are shared; lights are left."""
        originals = list(other.nodes)
        copies: dict[Node | None, Node] = {None: self.add(transform=transform, name=name)}
        for node in originals:
            copies[node] = self.add(
                node.parts,
                None,
                node.transform,
                name=node.name,
                parent=copies[node.parent],
                instances=node.instances,
            )
            copies[node].visible = node.visible
        return copies[None]

    def remove(self, node: Node) -> None:
        """Take out a node and all below it. Other nodes keep their ids."""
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

    @property
    def materials(self) -> list[Material]:
        return list(self.items().materials)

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
        if self._items is None or self._items[0] != self._table.structure:
            self._items = self._table.structure, Items(self.nodes, self._table)
        return self._items[1]

    def _rows(self) -> Any:
        complete = len(self.nodes) == self._table.rows
        return slice(self._table.rows) if complete else [node.id - 1 for node in self.nodes]

    def __repr__(self) -> str:
        return f"<Scene of {len(self.nodes)} nodes and {len(self.lights)} lights>"
