"""The tree of nodes and its transforms."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from oneshade.errors import Error
from oneshade.scene import transform, world_transforms
from oneshade_importers import limits
from oneshade_importers.gltf import schema
from oneshade_importers.gltf.accessors import Array
from oneshade_importers.gltf.document import at

COLUMNS = {"translation": np.s_[:3], "rotation": np.s_[3:7], "scale": np.s_[7:]}


class Hierarchy:
    """A file's nodes as a checked forest.

    `parents` has -1 for a root, and `generations` lists the nodes by depth.
    `local` has each node's transform at rest, and `rows` the three properties that animations replace.
    """

    def __init__(self, nodes: Sequence[schema.Node]) -> None:
        limits.check(len(nodes), limits.NODES, "nodes")
        self._nodes, self.parents = nodes, [-1] * len(nodes)
        for index, node in enumerate(nodes):
            for child in node.children:
                if at(self.parents, child, "node") >= 0:
                    raise Error(f"Node {child} is a child twice, so the nodes form a cycle, or no tree.")
                self.parents[child] = index
        self.generations = [[index for index, parent in enumerate(self.parents) if parent < 0]]
        while below := [child for index in self.generations[-1] for child in nodes[index].children]:
            self.generations.append(below)
            limits.check(len(self.generations), limits.DEPTH, "or more levels of nodes")
        if sum(map(len, self.generations)) < len(nodes):
            lost = min(set(range(len(nodes))).difference(*self.generations))
            raise Error(f"Its nodes form a cycle, at or above node {lost}.")
        self.visible = [node.extensions.KHR_node_visibility.visible for node in nodes]
        rows = [node.translation + node.rotation + node.scale for node in nodes]
        self.rows = np.array(rows, float).reshape(-1, 10)
        self.local = compose(*(self.rows[:, columns] for columns in COLUMNS.values()))
        matrices = {index: node.matrix for index, node in enumerate(nodes) if node.matrix}
        self.local[list(matrices)] = np.array(list(matrices.values())).reshape(-1, 4, 4).mT

    @cached_property
    def world(self) -> Array:
        return self.placed(self.local)

    def local_with(self, moved: Array, rows: Array) -> Array:
        """`local`, with these nodes placed by their rows of `rows`."""
        local, rows = self.local.copy(), rows[moved]
        local[moved] = compose(*(rows[:, columns] for columns in COLUMNS.values()))
        return local

    def placed(self, local: Array) -> Array:
        """Each node's world transform, given all their own."""
        return world_transforms(local, np.array(self.parents, np.intp))

    def line_to(self, node: int) -> Iterator[int]:
        """A node and its ancestors."""
        while node >= 0:
            yield node
            node = self.parents[node]

    def shows(self, node: int, visible: Mapping[int, bool]) -> bool:
        """Whether a node is seen, where `visible` says otherwise than the file of some."""
        return all(visible.get(each, self.visible[each]) for each in self.line_to(node))

    def below(self, roots: Iterable[int]) -> list[int]:
        """These nodes and their descendants, once each, parents first."""
        listed = dict.fromkeys(roots)
        if any([at(self.parents, root, "node") >= 0 for root in listed]):  # noqa: C419  Checks every index.
            listed = dict.fromkeys(index for row in self.generations for index in row if index in listed)
        found: dict[int, None] = {}
        stack = list(reversed(listed))
        while stack:
            if (index := stack.pop()) not in found:
                found[index] = None
                stack += self._nodes[index].children[::-1]
        return list(found)


def compose(translation: Array, rotation: Array, scale: Array) -> Array:
    """Matrices from rows of glTF's three properties. Some exporters write zeros for no rotation."""
    return transform(translation, np.where(rotation.any(1, keepdims=True), rotation, (0, 0, 0, 1)), scale)
