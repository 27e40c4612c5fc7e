"""The hierarchy's two levels: a tree for each mesh, which is only ever refitted, and one over them all."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.pipeline import Specialization, array_size, constants
from oneshade_path import panels
from oneshade_path.bvh import (
    WIDTH,
    Boxes,
    Forest,
    Indices,
    Records,
    area,
    boxes_around,
    bvh_constant,
    children_of,
)

_MOST_OPENED = 1024  # Leaves that the top may have beyond one for each tree and instance.


class Hierarchy:
    """The `records` of bvh.slang: panels, the top level, the trees in the world, and those that are shared.

    Triangle i is in tree `trees[i]` and at record `places[i]`. The trees take their shapes from the `corners`
    that meshes have in their own space, so a picture does not depend on where things have been before.
    Each tree has one of the `tags`, and each of the last has as many instances as `uses` says.
    """

    def __init__(self, corners: NDArray[np.float32], trees: Indices, tags: Indices, uses: Indices) -> None:
        self._in_world = len(tags) - len(uses)
        self.instance_trees = np.arange(self._in_world, len(tags)).repeat(uses)
        top_leaves = min(self._in_world + _MOST_OPENED, len(trees)) + len(self.instance_trees)
        self._forest = Forest(boxes_around(corners), trees, bvh_constant("ROOT") + 2 * top_leaves)
        self.trees, self.places = trees, self._forest.places
        self._starts = np.append(self._forest.roots, self._forest.end)
        width, height = array_size(self._forest.end)
        self.records: Records = np.zeros((width * height, 3, 4), np.uint32)
        self._boxes: Boxes = np.zeros((6, self._forest.end), np.float32)
        counts = np.pad(uses, (self._in_world, 0))
        self.records[self.places, :, 3] = np.column_stack([self.places, counts[trees], tags[trees]])

    def span(self, chosen: NDArray[np.bool_]) -> range:
        """The records from the first of the `chosen` trees to the last."""
        trees = np.flatnonzero(chosen)
        return range(self._starts[trees[0]], self._starts[trees[-1] + 1]) if len(trees) else range(0)

    def refit(self, chosen: NDArray[np.bool_], corners: NDArray[np.float32]) -> None:
        """Give the triangles of the `chosen` trees new corners."""
        places = self.places[chosen[self.trees]]
        self.records[places, :, :3], self._boxes[:, places] = corners.view(np.uint32), boxes_around(corners)
        self._forest.fit(self.records, self._boxes, chosen)

    def join(self, transforms: NDArray[np.float32]) -> tuple[Specialization, dict[str, Any]]:
        """Build the top level, whose leaves are copies of records. Returns what world.slang needs of it."""
        opened, (instances, around) = self._opened(), self._instances(transforms)
        records = np.concatenate([self.records[opened], instances])
        boxes = np.concatenate([self._boxes[:, opened], around], 1)
        large = panels.find(records, boxes)
        self.records[: len(large.triangles)] = records[large.triangles]
        rest = np.delete(np.arange(len(records)), large.triangles)
        top = Forest(boxes[:, rest], np.zeros_like(rest), bvh_constant("ROOT"))
        self.records[top.places], self._boxes[:, top.places] = records[rest], boxes[:, rest]
        top.fit(self.records, self._boxes, np.ones(1, bool))
        specialization = large.specialization + constants(
            HAS_TREE=len(rest) > 0,
            HAS_INSTANCES=len(instances) > 0,
            STACK_SIZE=-(-(top.depth + self._forest.depth) // 32) * 32,
        )
        return specialization, large.values | {"first_shared": self._starts[self._in_world]}

    def _opened(self) -> Indices:
        """Records that cover the trees in the world.

        The largest are replaced by their children, so that meshes which overlap are sorted out together
        (Benthin et al. 2017), and large triangles come to the top.
        """
        cover = self._forest.roots[: self._in_world]
        while room := (self._in_world + _MOST_OPENED - len(cover)) // (WIDTH - 1):
            nodes = np.flatnonzero(self.records[cover, 2, 3] == 0)
            if not len(nodes):
                break
            areas = area(self._boxes[:, cover[nodes]])
            largest = nodes[areas >= areas.max() / 2][:room]
            cover = np.concatenate([np.delete(cover, largest), children_of(self.records[cover[largest]])])
        return cover

    def _instances(self, transforms: NDArray[np.float32]) -> tuple[Records, Boxes]:
        roots, linear = self._forest.roots[self.instance_trees], transforms[..., :3].astype(float)
        records = np.zeros((len(roots), 3, 4), np.uint32)
        records[..., :3] = np.linalg.inv(linear).astype(np.float32).view(np.uint32)
        records[:, 0, 3], records[:, 1, 3] = roots << 3, 1 + np.arange(len(roots))
        records[:, 2, 3] = bvh_constant("INSTANCE")
        below, above = self._boxes[:, roots].reshape(2, 3, -1).astype(float) / 2
        centres = np.einsum("nij,jn->in", linear, above - below) + transforms[..., 3].T
        radii = np.einsum("nij,jn->in", abs(linear), above + below)
        return records, np.concatenate([radii - centres, radii + centres]).astype(np.float32)
