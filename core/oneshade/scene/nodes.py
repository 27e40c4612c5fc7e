"""The objects of a scene, and the table that holds their poses."""

import bisect
import heapq
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oneshade.errors import Error, choices
from oneshade.scene.material import Material
from oneshade.scene.mesh import Mesh
from oneshade.scene.skin import Skin
from oneshade.scene.values import Floats, frozen

# Up to this many nodes are cut out of a list one by one, which is quicker than making it again.
_FEW_REMOVALS = 64


class Part(NamedTuple):
    mesh: Mesh
    material: Material


class NodeTable:
    """A row for every node that a scene ever had, so that a frame reads arrays and never the nodes.

    `structure` counts changes to what is drawn, `poses` changes to transforms and visibility, and `shapes`
    the times that a deformed mesh gave way to another with the same `rest`.
    `named` has a heap of the rows that have had each name. `authored` has the transform that each node was
    added with, or that a clip last gave it: `local` without the user's edits.
    """

    def __init__(self) -> None:
        self.rows = self.structure = self.poses = self.shapes = 0
        self.local: Floats = np.empty((16, 4, 4))
        self.authored: Floats = np.empty((16, 4, 4))
        self.visible = np.empty(16, bool)
        self.parent = np.empty(16, np.intp)
        self.depth = np.empty(16, np.intp)
        self.named: dict[str, list[int]] = {}

    def append(self, parent: int) -> int:
        row = self.rows
        if row == len(self.local):
            for name in ("local", "authored", "visible", "parent", "depth"):
                setattr(self, name, np.concatenate([getattr(self, name)] * 2))
        self.visible[row], self.parent[row] = True, parent
        self.depth[row] = 0 if parent < 0 else self.depth[parent] + 1
        self.rows += 1
        return row

    @property
    def revision(self) -> tuple[int, int, int]:
        return self.structure, self.shapes, self.poses

    def world(self) -> tuple[Floats, NDArray[np.bool_]]:
        """Each row's world transform and inherited visibility, computed a generation at a time."""
        world, visible = self.local[: self.rows].copy(), self.visible[: self.rows].copy()
        depth = self.depth[: self.rows]
        if depth.any():
            generations = np.split(np.argsort(depth, kind="stable"), np.cumsum(np.bincount(depth))[:-1])
            with np.errstate(over="ignore", invalid="ignore"):
                for rows in generations[1:]:
                    world[rows] = world[self.parent[rows]] @ world[rows]
                    visible[rows] &= visible[self.parent[rows]]
        return world, visible


class Node:
    """Meshes with their materials, placed relative to a parent. `Scene.add` makes one."""

    __slots__ = ("_instances", "_name", "_parent", "_parts", "_row", "_skin", "_table")

    def __init__(self, table: NodeTable, name: str, parent: "Node | None") -> None:
        self._table, self._parent = table, parent
        self._row: int = table.append(-1 if parent is None else parent._row)
        self._parts: tuple[Part, ...] = ()
        self._instances: Floats | None = None
        self._skin: Skin | None = None
        self.name = name

    @property
    def name(self) -> str:
        return self._name

    @name.setter
    def name(self, name: str) -> None:
        self._name = name
        heapq.heappush(self._table.named.setdefault(name, []), self._row)

    @property
    def id(self) -> int:
        """What the `object_id` output holds where this node is seen. It never changes."""
        return self._row + 1

    @property
    def parent(self) -> "Node | None":
        return self._parent

    @property
    def transform(self) -> Floats:
        """The 4x4 matrix into the parent's frame. Assign a whole matrix to change it."""
        matrix: Floats = self._table.local[self._row].copy()
        matrix.flags.writeable = False
        return matrix

    @transform.setter
    def transform(self, matrix: ArrayLike) -> None:
        # Thousands of these may run per frame, so a ready array is checked for NaN later, in bulk.
        if not (type(matrix) is np.ndarray and matrix.shape == (4, 4) and matrix.dtype.kind == "f"):
            matrix = frozen("transform", matrix, float, (4, 4))
        self._table.local[self._row] = matrix
        self._table.poses += 1

    def _author(self, matrix: ArrayLike) -> None:
        """Set the transform as the model's own, and not as a user's edit."""
        self.transform = matrix
        self._table.authored[self._row] = self._table.local[self._row]

    @property
    def world_transform(self) -> Floats:
        matrix, above = self.transform, self._parent
        while above is not None:
            matrix, above = above.transform @ matrix, above._parent
        return matrix

    @property
    def visible(self) -> bool:
        """Hiding a node hides all below it too."""
        return bool(self._table.visible[self._row])

    @visible.setter
    def visible(self, shown: bool) -> None:
        self._table.visible[self._row] = shown
        self._table.poses += 1

    @property
    def instances(self) -> Floats | None:
        """(N, 4, 4) matrices: the node's parts are drawn once under each, within the node's frame."""
        if self._instances is not None:
            self._instances.flags.writeable = False  # Pickling forgets this.
        return self._instances

    @instances.setter
    def instances(self, matrices: ArrayLike | None) -> None:
        self._instances = None if matrices is None else frozen("instances", matrices, float, (None, 4, 4))
        self._table.structure += 1

    @property
    def parts(self) -> tuple[Part, ...]:
        self._follow_joints()
        return self._parts

    @parts.setter
    def parts(self, parts: Iterable[tuple[Mesh, Material]]) -> None:
        before, self._parts = self._parts, checked_parts(parts)
        if before and len(before) == len(self._parts) and all(map(_is_reshaped, before, self._parts)):
            self._table.shapes += 1
        else:
            self._table.structure += 1

    def _follow_joints(self) -> None:
        if self._skin is not None:
            meshes = [part.mesh for part in self._parts]
            if (posed := self._skin.applied(meshes, self._table.local, self._table.authored)) != meshes:
                self.parts = zip(posed, (part.material for part in self._parts), strict=True)

    @property
    def mesh(self) -> Mesh | None:
        """The first part's mesh. Assigning leaves the node with that one mesh."""
        return self.parts[0].mesh if self._parts else None

    @mesh.setter
    def mesh(self, mesh: Mesh | None) -> None:
        self.parts = [] if mesh is None else [(mesh, self.material or plain_material())]

    @property
    def material(self) -> Material | None:
        """The first part's material. Assigning sets it on every part."""
        return self._parts[0].material if self._parts else None

    @material.setter
    def material(self, material: Material) -> None:
        if not self._parts:
            raise Error(f"Node '{self.name}' has no mesh. Use scene.set_material(material, under=node).")
        self.parts = [(part.mesh, material) for part in self._parts]

    def __repr__(self) -> str:
        return f"<Node {self.id} {self.name!r}>"


class Nodes(Sequence[Node]):
    """A scene's nodes, parents first, by position or by name."""

    def __init__(self, table: NodeTable) -> None:
        self._table = table
        self._by_row: dict[int, Node] = {}
        self._children: dict[int, set[int]] = {}
        # Removed nodes stay in the list until it is next read, so that many removals cost one pass.
        self._list: list[Node] = []
        self._removed: list[Node] = []

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return self._in_order()[key]
        if (node := self._named(key)) is None:
            names = {node.name for node in self if node.name}
            raise Error(f"The scene has no node named '{key}'. {choices(key, names)[:1000]}")
        return node

    def __contains__(self, key: object) -> bool:
        if isinstance(key, Node):
            return self._by_row.get(key._row) is key
        return isinstance(key, str) and self._named(key) is not None

    def __iter__(self) -> Iterator[Node]:
        return iter(self._in_order())

    def __len__(self) -> int:
        return len(self._by_row)

    def __repr__(self) -> str:
        return repr(self._in_order())

    def _append(self, node: Node) -> None:
        self._by_row[node._row] = node
        self._list.append(node)
        if node._parent is not None:
            self._children.setdefault(node._parent._row, set()).add(node._row)

    def _below(self, root: Node) -> list[Node]:
        if not (isinstance(root, Node) and root in self):
            raise Error(f"{root!r} is not a node of this scene.")
        rows = [root._row]
        for row in rows:
            rows += self._children.get(row, ())
        return [self._by_row[row] for row in sorted(rows)]

    def _remove(self, root: Node) -> None:
        for node in self._below(root):
            self._removed.append(self._by_row.pop(node._row))
            self._children.pop(node._row, None)
        if root._parent is not None:
            self._children[root._parent._row].remove(root._row)

    def _in_order(self) -> list[Node]:
        if len(self._removed) > _FEW_REMOVALS:
            self._list = list(self._by_row.values())
        else:
            for node in self._removed:
                del self._list[bisect.bisect_left(self._list, node.id, key=lambda each: each.id)]
        self._removed.clear()
        return self._list

    def _named(self, name: str) -> Node | None:
        """The first node that has a name."""
        rows = self._table.named.get(name, [])
        while rows:
            if (node := self._by_row.get(rows[0])) is not None and node.name == name:
                return node
            heapq.heappop(rows)  # It was removed or renamed.
        return None


def _is_reshaped(old: Part, new: Part) -> bool:
    """Whether two parts differ at most in how they deform one mesh."""
    rest = old.mesh.rest
    both_deformed = new.mesh.rest is rest and rest not in (old.mesh, new.mesh)
    return old.material is new.material and (old.mesh is new.mesh or both_deformed)


def checked_parts(parts: Iterable[tuple[Mesh, Material]]) -> tuple[Part, ...]:
    result = tuple([part if type(part) is Part else Part(*part) for part in parts])
    for mesh, material in result:
        if not (isinstance(mesh, Mesh) and isinstance(material, Material)):
            given = f"{type(mesh).__name__} and {type(material).__name__}"
            raise Error(f"A node needs an osh.Mesh and an osh.Material, not {given}.")
    return result


def plain_material() -> Material:
    """For meshes that come with none: a matte grey that shows shape well."""
    return Material("pbr", base_color=0.55, metallic=0, roughness=0.5, double_sided=True)
