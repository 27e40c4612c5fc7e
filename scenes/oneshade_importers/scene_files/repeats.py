"""Rows, grids and rings of copies, along which values sweep."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from oneshade.errors import Error
from oneshade.scene import Floats, frozen, number, transform, vector
from oneshade_importers import limits
from oneshade_importers.scene_files.tables import Table, at, entries, get, keyed, whole


class Copy(NamedTuple):
    """`placement` applies after the original's own transform, and `suffix` follows its name."""

    placement: Floats
    values: Table
    suffix: str


class Repeats:
    """Counts the copies of a whole file."""

    def __init__(self) -> None:
        self._total = 0

    def copies(self, table: Table) -> Iterator[Copy]:
        """One for each combination of the axes in a table's `repeat`, or the original alone."""
        with at("repeat"):
            given, counts, axes = entries(table.get("repeat", [])), [], []
            limits.check(len(given), 8, "axes")
            for index, axis in enumerate(given):
                with at(index):
                    axis = keyed(axis, ("count", "step", "turn", "sweep"))
                    counts.append(whole("count", axis.get("count"), 1, limits.COPIES))
                    limits.check(self._total + math.prod(counts), limits.COPIES, "or more copies")
                    axes.append(_axis(axis, counts[-1]))
            self._total += math.prod(counts)
        for chosen in itertools.product(*axes):
            placement, values = np.eye(4), dict[str, Any]()
            for each in chosen:
                placement, values = each.placement @ placement, values | each.values
            yield Copy(placement, values, "".join(each.suffix for each in chosen))


def _axis(axis: Table, count: int) -> list[Copy]:
    steps = np.arange(count)[:, None]
    turn = number("turn", axis.get("turn", 0))
    placements = transform(steps * vector("step", axis.get("step", (0, 0, 0))), steps * (0, turn, 0))
    swept = {}
    for key, values in get(axis, "sweep", dict, {}).items():
        with at("sweep"), at(key):
            swept[key] = _sweep(values, count)
    return [
        Copy(placement, {key: values[index] for key, values in swept.items()}, f" {index}")
        for index, placement in enumerate(placements)
    ]


def _sweep(values: Any, count: int) -> list[Any]:
    if isinstance(values, list) and len(values) == count:
        return values
    if not isinstance(values, list) or len(values) != 2:
        raise Error(f"It must be [first, last], or one value for each of the {count} copies.")
    first, last = frozen("Its first and last value", values, float, (2,), (2, None))
    return list(np.linspace(first, last, count).tolist())
