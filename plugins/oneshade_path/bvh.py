"""Bounding volume hierarchies with four children to a node, laid out as bvh.slang reads them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.pipeline import constant, source

# (6, N): the lowest corner negated, then the highest, so that a union is one maximum.
Boxes = NDArray[np.float32]
Indices = NDArray[np.intp]
Records = NDArray[np.uint32]  # (N, 3, 4)

WIDTH = 4
_CHUNK = 1 << 14  # Columns that stay in the processor's cache.
_MOST_SPLIT = 1 << 15  # Boxes that are split from the top.
_REACH = 2  # Clustering looks this far along its list. Further is slower, and gives worse trees.
_NEVER = np.iinfo(np.int32).max


def bvh_constant(name: str) -> int:
    """One of the constants of bvh.slang."""
    return constant(name, source(__file__, "bvh.slang"))


def boxes_around(corners: NDArray[np.float32]) -> Boxes:
    """From the (N, 3, 3) corners of triangles."""
    a, b, c = corners.transpose(1, 2, 0)
    return np.concatenate([-np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)])


def area(boxes: Boxes) -> NDArray[np.float32]:
    """Half the surface of each box, to which the odds that a ray enters it are proportional."""
    x, y, z = boxes[:3] + boxes[3:]
    half: NDArray[np.float32] = x * (y + z) + y * z
    return half


def children_of(nodes: Records) -> Indices:
    firsts, counts = np.divmod(nodes[:, 0, 3].astype(np.intp), 8)
    slots = np.arange(WIDTH)
    children: Indices = (firsts[:, None] + slots)[slots < counts[:, None]]
    return children


class _Level(NamedTuple):
    """The nodes at one depth."""

    places: Indices
    trees: Indices
    first_children: Indices
    child_counts: Indices


class Forest:
    """The shapes of many trees, which are built together. `trees` says which each leaf is in, and ascends.

    Their records run from `start` to `end`. Those of tree t lie together from `roots[t]` on, and that of
    leaf i is at `places[i]`.
    """

    def __init__(self, leaves: Boxes, trees: Indices, start: int = 0) -> None:
        binary = _BinaryForest(leaves, trees)
        levels = [(binary.roots, np.arange(len(binary.roots)))]
        counts = []
        while True:
            members, owners = levels[-1]
            inner = members >= len(trees)
            children = binary.widened(members[inner]).T
            counts.append(np.zeros(len(members), np.intp))
            counts[-1][inner] = (children >= 0).sum(1)
            if not inner.any():
                break
            levels.append((children[children >= 0], owners.repeat(counts[-1])))

        # So far they are in the order of their depth.
        (members, owners), sizes = np.concatenate(levels, 1), np.concatenate(counts)
        places = np.empty(len(members), np.intp)
        places[np.argsort(owners, kind="stable")] = start + np.arange(len(members))
        first_children = len(binary.roots) + sizes.cumsum() - sizes
        nodes = np.flatnonzero(sizes)
        self.roots, self.end, self.depth = places[: len(binary.roots)], start + len(members), len(levels)
        self.places = np.empty(len(trees), np.intp)
        self.places[members[sizes == 0]] = places[sizes == 0]
        self._levels = [
            _Level(places[level], owners[level], places[first_children[level]], sizes[level])
            for level in np.split(nodes, np.cumsum([np.count_nonzero(each) for each in counts[:-1]]))
        ]

    def fit(self, records: Records, boxes: Boxes, chosen: NDArray[np.bool_]) -> None:
        """Write the records and boxes of the `chosen` trees' nodes, around their leaves' boxes."""
        for level in reversed(self._levels):
            places, _, firsts, counts = (each[chosen[level.trees]] for each in level)
            children = boxes[:, firsts + np.minimum(np.arange(WIDTH)[:, None], counts - 1)]
            boxes[:, places], records[places] = children.max(1), _nodes(children, firsts, counts)


class _BinaryForest:
    """Binary trees, whose leaves are numbered first.

    Splitting from the top by the surface area heuristic gives the best trees, but is slow. So a long list is
    first shortened by locally ordered clustering (Meister and Bittner 2018).

    `costs[k]` is the least area of wide nodes with which a subtree fills k + 1 places in its parent
    (Ylitie et al. 2017), and `shares[k]` how many of k + 2 places its left half then takes.
    """

    def __init__(self, leaves: Boxes, trees: Indices) -> None:
        count = len(trees)
        self.halves = np.zeros((2, 2 * count), np.int32)
        self.costs = np.zeros((WIDTH - 1, 2 * count), np.float32)
        self.shares = np.zeros((WIDTH - 1, 2 * count), np.int8)
        self.roots = np.zeros(trees.max(initial=-1) + 1, np.intp)
        clusters = _morton_order(leaves, trees)
        boxes, trees = leaves.take(clusters, 1), trees.astype(np.int32)
        while len(clusters) > _MOST_SPLIT:
            partner, own = _nearest(boxes, trees), np.arange(len(clusters))
            left = np.flatnonzero((partner[partner] == own) & (own < partner))
            right, made = partner[left], slice(count, count + len(left))
            merged = np.maximum(boxes.take(left, 1), boxes.take(right, 1))
            self._join(made, clusters[left], clusters[right], merged)
            boxes[:, left], clusters[left], count = merged, np.arange(made.start, made.stop), made.stop
            whole = np.flatnonzero(partner == own)
            self.roots[trees[whole]] = clusters[whole]
            kept = np.delete(own, np.concatenate([right, whole]))
            boxes, clusters, trees = boxes.take(kept, 1), clusters[kept], trees[kept]
        present, sizes = np.unique(trees, return_counts=True)
        self.roots[present] = self._split(boxes, clusters, sizes, count)

    def _split(self, boxes: Boxes, clusters: Indices, sizes: Indices, count: int) -> Indices:
        """Make a tree of each run of clusters, given the runs' `sizes`, and return their roots.

        `count` nodes have been numbered so far.
        """
        roots: Indices = clusters[sizes.cumsum() - 1]
        if (long := sizes > 1).any():
            kept, made = long.repeat(sizes), slice(count, count + int(long.sum()))
            boxes, clusters, sizes = boxes[:, kept], clusters[kept], sizes[long]
            around = np.maximum.reduceat(boxes, sizes.cumsum() - sizes, 1)
            order, lefts = _best_splits(boxes, sizes)
            halves = np.column_stack([lefts, sizes - lefts]).ravel()
            children = self._split(boxes[:, order], clusters[order], halves, made.stop)
            self._join(made, children[::2], children[1::2], around)
            roots[long] = np.arange(made.start, made.stop)
        return roots

    def _join(self, made: slice, left: Indices, right: Indices, boxes: Boxes) -> None:
        self.halves[:, made] = left, right
        first, second = self.costs.take(left, 1), self.costs.take(right, 1)
        splits = [first[: k + 1] + second[k::-1] for k in range(WIDTH - 1)]
        opened = np.array([split.min(0) for split in splits])
        whole = area(boxes) + opened[-1]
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


def _best_splits(boxes: Boxes, sizes: Indices) -> tuple[Indices, Indices]:
    """Sorts each run of boxes along its best axis. Returns that order, and how many of each run go left."""
    runs, starts = np.arange(len(sizes)).repeat(sizes), sizes.cumsum() - sizes
    lefts = np.arange(len(runs)) - starts[runs]
    rights = sizes[runs] - lefts
    # Complex numbers are compared by their real parts first, which here keeps the runs apart.
    offsets = runs.astype(np.complex64)
    orders = np.argsort(offsets + 1j * (boxes[3:] - boxes[:3]), kind="stable")
    ordered = 1j * boxes[:, orders]
    before = np.maximum.accumulate(ordered + offsets, -1).imag
    after = np.maximum.accumulate((ordered - offsets)[..., ::-1], -1).imag[..., ::-1]
    costs = np.roll(area(before), 1, -1) * lefts + area(after) * rights
    # Even splits win ties, and very uneven ones are barred, so that no tree grows deep.
    costs = np.fmin(costs + 1e-300, 1e300) * (1 + 1e-3 * abs(lefts - rights) / sizes[runs])
    costs[:, 16 * np.minimum(lefts, rights) < sizes[runs]] = np.inf
    cuts = np.lexsort((costs.min(0), runs))[starts]
    return orders[costs[:, cuts].argmin(0)[runs], np.arange(len(runs))], lefts[cuts]


def _morton_order(boxes: Boxes, trees: Indices) -> Indices:
    """Each tree's boxes, along a curve through the cube around them."""
    centres, starts = boxes[3:].astype(float) - boxes[:3], np.flatnonzero(np.diff(trees, prepend=-1))
    centres -= np.minimum.reduceat(centres, starts, 1)[:, trees]
    sides = np.maximum.reduceat(centres.max(0), starts).clip(1e-300)
    bits = (centres / sides[trees] * (2**21 - 1)).astype(np.uint64)
    for shift, mask in (
        (32, 0x1F00000000FFFF),
        (16, 0x1F0000FF0000FF),
        (8, 0x100F00F00F00F00F),
        (4, 0x10C30C30C30C30C3),
        (2, 0x1249249249249249),
    ):
        bits = (bits | bits << shift) & mask
    return np.lexsort((bits[0] | bits[1] << 1 | bits[2] << 2, trees))


def _nearest(boxes: Boxes, trees: NDArray[Any]) -> Indices:
    """For each box, the neighbour in its tree with which it has the smallest union, or else itself."""
    count = boxes.shape[1]
    best = np.full(count, _NEVER, np.int32)
    for start in range(0, count - 1, _CHUNK):
        own = np.arange(start, min(start + _CHUNK, count), dtype=np.int32)
        for gap in range(1, min(_REACH, count - 1 - start) + 1):
            stop = min(start + _CHUNK, count - gap)
            lower, upper = slice(start, stop), slice(start + gap, stop + gap)
            # Areas within 2% tie, and ties pair off alternately, so that every round merges many.
            key = area(np.maximum(boxes[:, lower], boxes[:, upper])).view(np.int32) & 0x7FFE0000
            key |= gap << 1 | own[: stop - start] // gap & 1
            key[trees[lower] != trees[upper]] = _NEVER
            np.minimum(best[lower], key, out=best[lower])
            np.minimum(best[upper], key, out=best[upper])
    index, gaps = np.arange(count), best >> 1 & 0xFF
    # A key's lowest bit is that of the pair's lower box, so it differs from the upper box's own.
    is_upper = (index // gaps & 1) != (best & 1)
    partners = np.where(is_upper, index - gaps, index + gaps)
    return np.where(best == _NEVER, index, partners)


def _nodes(children: NDArray[np.float32], firsts: Indices, counts: Indices) -> Records:
    """From the (6, 4, N) boxes of their children, which are rounded outward to 8 bits."""
    low, high = -children[:3], children[3:]
    # Room for the rounding of the shader's arithmetic.
    slack = 1e-6 * np.maximum(-low.min(1), high.max(1)) + np.float32(1e-30)
    origin = low.min(1) - slack
    exact = (high.max(1) + slack - origin) / np.float32(254.9)
    steps = (exact.view(np.uint32) >> 21) + 1  # An exponent, and two bits of mantissa.
    step = (steps << 21).view(np.float32)[:, None]
    lowest = np.floor((low - (origin + slack)[:, None]) / step - 1e-3).clip(0, 255)
    highest = np.ceil((high - (origin - slack)[:, None]) / step).clip(0, 255)

    records = np.zeros((len(counts), 3, 4), np.uint32)
    records[:, 0, :3] = origin.view(np.uint32).T
    records[:, 1, :3], records[:, 2, :3] = _bytes(lowest), _bytes(highest)
    records[:, 0, 3] = firsts << 3 | counts
    records[:, 1, 3] = steps[0] | steps[1] << 10 | steps[2] << 20
    return records


def _bytes(levels: NDArray[Any]) -> NDArray[np.uint32]:
    """From (axis, child, node) to (node, axis), with the first child in the lowest byte."""
    return np.ascontiguousarray(levels.transpose(2, 0, 1), np.uint8).view("<u4")[..., 0]
