"""A primitive's skin and morph targets, as the tables of the built-in deformers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from oneshade.errors import Error
from oneshade.scene import Joints, Mesh, Table
from oneshade_importers.gltf import schema
from oneshade_importers.gltf.accessors import Accessors, Array, Stored

# In the order in which the morph deformer numbers them, with the components that a target can move.
_MORPHED = {"POSITION": 3, "NORMAL": 3, "TANGENT": 3, "COLOR_0": 4, "TEXCOORD_0": 2, "TEXCOORD_1": 2}
_UNPOSED = Joints(np.eye(4)[None, :3])  # The scene puts the skin's joints in its place.


class Influences(NamedTuple):
    """The joints that move each vertex with their weights, and how many joints a skin then needs."""

    table: Table
    joints_needed: int

    @classmethod
    def of(cls, attributes: Mapping[str, Array]) -> "Influences | None":
        columns = []
        for name in [name for name in attributes if name.startswith("JOINTS_")]:
            weights = attributes.get(name.replace("JOINTS", "WEIGHTS"))
            if weights is None:
                raise Error(f"It has {name} without weights.")
            columns += [np.where(weights != 0, attributes[name], 0), weights]
        if not columns or not len(columns[0]):
            return None
        table = Table(np.stack(columns, 1), "JOINTS and WEIGHTS")
        if (joints := table.values[:, ::2]).min() < 0:
            raise Error("JOINTS is out of range, since it is negative.")
        return cls(table, int(joints.max()) + 1)


class MorphTargets:
    """A primitive's morph targets.

    Only those with a weight go to the device, since a face has dozens and uses a few at a time.
    """

    def __init__(
        self, given: Sequence[schema.Attributes], accessors: Accessors, count: int, used: Array | None
    ) -> None:
        """The primitive has the `used` ones of `count` stored vertices."""
        rows = [
            (number, field, width, accessors.stored(target[name], f"a morph target of {name}"))
            for number, target in enumerate(given)
            for field, (name, width) in enumerate(_MORPHED.items())
            if name in target
        ]
        for *_, offsets in rows:
            if len(offsets.raw) != count:
                raise Error(f"A morph target has {len(offsets.raw)} elements, but POSITION has {count}.")
        self._targets, self._fields = np.array([row[:2] for row in rows], int).reshape(-1, 2).T
        self._offsets: list[tuple[int, Stored]] = [row[2:] for row in rows]
        self._used, self._vertices = np.s_[:] if used is None else used, count if used is None else len(used)
        self._latest: tuple[list[int], Table] | None = None
        self.cells = len(rows) * self._vertices

    def applied(self, mesh: Mesh, weights: Sequence[float]) -> Mesh:
        each = np.zeros(max(len(weights), self._targets[-1] + 1))
        each[: len(weights)] = weights
        rows = np.flatnonzero(each[self._targets]).tolist() or [0]
        if self._latest is None or self._latest[0] != rows:
            self._latest = rows, self._stacked(rows)
        chosen = np.stack([each[self._targets[rows]], self._fields[rows]], 1)
        return mesh.deformed("morph", offsets=self._latest[1], weights=chosen)

    def _stacked(self, rows: list[int]) -> Table:
        stack = np.zeros((len(rows), self._vertices, 4), np.float32)
        for cells, (width, stored) in zip(stack, (self._offsets[row] for row in rows), strict=True):
            offsets = stored.floats(self._used)[:, :width]
            cells[:, : offsets.shape[1]] = offsets
        stack.flags.writeable = False
        return Table(stack, "A morph target")


class Deformable(NamedTuple):
    """What a primitive has for deformers, beside its mesh at rest."""

    targets: MorphTargets | None = None
    influences: Influences | None = None

    def applied(self, mesh: Mesh, weights: Sequence[float] | None) -> Mesh:
        if self.targets and weights is not None:
            mesh = self.targets.applied(mesh, weights)
        if self.influences:
            mesh = mesh.deformed("skin", joints=_UNPOSED, influences=self.influences.table)
        return mesh
