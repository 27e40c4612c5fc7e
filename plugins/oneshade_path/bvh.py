"""A bounding volume hierarchy with four children to a node, laid out as bvh.slang reads it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.pipeline import constant, source

# (6, N): the lowest corner negated, then the highest, so that a union is one maximum.
Boxes = NDArray[np.float32]
Indices = NDArray[np.intp]

WIDTH = 4
_CHUNK = 1 << 14  # Columns that stay in the processor's cache.


@dataclass(frozen=True)
class Bvh:
    """`records` is (N, 3, 4) words, root first. Record `places[i]` is left free for triangle i."""

    records: NDArray[np.uint32]
    places: Indices
    depth: int


def flag(name: str) -> int:
    """One of the constants of bvh.slang."""
    return constant(name, source(__file__, "bvh.slang"))


def build(corners: NDArray[np.float32]) -> Bvh:
    """From the (N, 3, 3) corners of triangles."""
    count = len(corners)
    if not count:
        return Bvh(np.zeros((1, 3, 4), np.uint32), np.zeros(0, np.intp), 1)
    a, b, c = corners.transpose(1, 2, 0)
    leaves = np.concatenate([-np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)])
    tree = _Tree(leaves)

    records = np.zeros((2 * count, 3, 4), np.uint32)
    places = np.empty(count, np.intp)
    level, start, depth = np.array([2 * count - 2]), 0, 0
    while len(level):
        here, is_leaf = start + np.arange(len(level)), level < count
        places[level[is_leaf]] = here[is_leaf]
        start, depth = start + len(level), depth + 1
        children = tree.widened(level[~is_leaf])
        records[here[~is_leaf]] = _nodes(tree.boxes, children, start)
        level = children.T[children.T >= 0]
    return Bvh(records[:start], places, depth)


class _Tree:
    """A binary tree, by locally ordered clustering (Meister and Bittner 2018). Leaves come first.

    `costs[k]` is the least area of wide nodes with which a subtree fills k + 1 places in its parent
    (Ylitie et al. 2017), and `shares[k]` how many of k + 2 places its left half then takes.
    """

    def __init__(self, leaves: Boxes) -> None:
        count = self.leaves = leaves.shape[1]
        self.boxes = np.empty((6, 2 * count - 1), np.float32)
        self.boxes[:, :count] = leaves
        self.halves = np.zeros((2, 2 * count - 1), np.int32)
        self.costs = np.zeros((WIDTH - 1, 2 * count - 1), np.float32)
        self.shares = np.zeros((WIDTH - 1, 2 * count - 1), np.int8)
        clusters = _morton_order(leaves)
        boxes = leaves.take(clusters, 1)
        while len(clusters) > 1:
            partner, own = _nearest(boxes), np.arange(len(clusters))
            left = np.flatnonzero((partner[partner] == own) & (own < partner))
            right, made = partner[left], slice(count, count + len(left))
            merged = np.maximum(boxes.take(left, 1), boxes.take(right, 1))
            self._join(made, clusters[left], clusters[right], merged)
            boxes[:, left], clusters[left], count = merged, np.arange(made.start, made.stop), made.stop
            kept = np.delete(own, right)
            boxes, clusters = boxes.take(kept, 1), clusters[kept]

    def _join(self, made: slice, left: Indices, right: Indices, boxes: Boxes) -> None:
        self.boxes[:, made], self.halves[:, made] = boxes, (left, right)
        first, second = self.costs.take(left, 1), self.costs.take(right, 1)
        splits = [first[: k + 1] + second[k::-1] for k in range(WIDTH - 1)]
        opened = np.array([split.min(0) for split in splits])
        whole = _area(boxes) + opened[-1]
        shares = np.array([split.argmin(0) + 1 for split in splits])
        shares[:-1] *= opened[:-1] < whole  # Zero: better left as one node.
        self.costs[:, made], self.shares[:, made] = (whole, *np.minimum(opened[:-1], whole)), shares

    def widened(self, nodes: Indices) -> Indices:
        """The children of the wide nodes that stand for `nodes`, as (4, N), with -1 after the last."""
        children, room = np.full((WIDTH, len(nodes)), -1), np.zeros((WIDTH, len(nodes)), np.intp)
        children[0], room[0] = nodes, WIDTH
        for place in (0, 0, 0, 1, 1, 2):
            child, space = children[place], room[place]
            share = np.where(space > 1, self.shares[np.maximum(space - 2, 0), child], 0)
            split = np.flatnonzero(share)
            left, right = self.halves[:, child[split]]
            share = share[split]
            children[place + share, split], room[place + share, split] = right, space[split] - share
            child[split], space[split] = left, share
        return -np.sort(-children, axis=0)


def _area(boxes: Boxes) -> NDArray[np.float32]:
    x, y, z = boxes[:3] + boxes[3:]
    area: NDArray[np.float32] = x * (y + z) + y * z
    return area


def _morton_order(boxes: Boxes) -> Indices:
    centres = boxes[3:].astype(float) - boxes[:3]
    centres -= centres.min(1, keepdims=True)
    bits = (centres * ((2**21 - 1) / (centres.max() or 1))).astype(np.uint64)
    for shift, mask in (
        (32, 0x1F00000000FFFF),
        (16, 0x1F0000FF0000FF),
        (8, 0x100F00F00F00F00F),
        (4, 0x10C30C30C30C30C3),
        (2, 0x1249249249249249),
    ):
        bits = (bits | bits << shift) & mask
    return np.argsort(bits[0] | bits[1] << 1 | bits[2] << 2, kind="stable")


def _nearest(boxes: Boxes) -> Indices:
    """For each box, the one nearby in the list with which it has the smallest union."""
    count = boxes.shape[1]
    reach = min(count - 1, 8 if count > 4096 else 32)
    best = np.full(count, np.iinfo(np.int32).max, np.int32)
    for start in range(0, count - 1, _CHUNK):
        own = np.arange(start, min(start + _CHUNK, count), dtype=np.int32)
        for gap in range(1, min(reach, count - 1 - start) + 1):
            stop = min(start + _CHUNK, count - gap)
            lower, upper = slice(start, stop), slice(start + gap, stop + gap)
            # Areas within 2% tie, and ties pair off alternately, so that every round merges many.
            key = _area(np.maximum(boxes[:, lower], boxes[:, upper])).view(np.int32) & 0x7FFE0000
            key |= gap << 1 | own[: stop - start] // gap & 1
            np.minimum(best[lower], key, out=best[lower])
            np.minimum(best[upper], key, out=best[upper])
    index, gaps = np.arange(count), best >> 1 & 0xFF
    return np.where((index // gaps ^ best) & 1, index - gaps, index + gaps)


def _nodes(boxes: Boxes, children: Indices, start: int) -> NDArray[np.uint32]:
    """Records whose children lie together from `start` on. Their boxes are rounded outward to 8 bits."""
    counts = (children >= 0).sum(0)
    each = boxes[:, np.where(children >= 0, children, children[0])]
    low, high = -each[:3], each[3:]
    # Room for the rounding of the shader's arithmetic.
    slack = 1e-6 * np.maximum(-low.min(1), high.max(1)) + np.float32(1e-30)
    origin = low.min(1) - slack
    exact = (high.max(1) + slack - origin) / np.float32(254.9)
    steps = (exact.view(np.uint32) >> 21) + 1  # An exponent, and two bits of mantissa.
    step = (steps << 21).view(np.float32)[:, None]
    lowest = np.floor((low - (origin + slack)[:, None]) / step - 1e-3).clip(0, 255)
    highest = np.ceil((high - (origin - slack)[:, None]) / step).clip(0, 255)

    records = np.zeros((len(counts), 3, 4), np.uint32)
    records[:, 0, :3], records[:, 1, :3], records[:, 2, :3] = (
        origin.view(np.uint32).T,
        *map(_bytes, (lowest, highest)),
    )
    records[:, 0, 3] = (start + counts.cumsum() - counts) << 3 | counts
    records[:, 1, 3] = steps[0] | steps[1] << 10 | steps[2] << 20
    return records


def _bytes(levels: NDArray[Any]) -> NDArray[np.uint32]:
    """From (axis, child, node) to (node, axis), with the first child in the lowest byte."""
    return np.ascontiguousarray(levels.transpose(2, 0, 1), np.uint8).view("<u4")[..., 0]
