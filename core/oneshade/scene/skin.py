"""Skins, which keep a node's meshes in step with the nodes that are their joints."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from oneshade.scene.deformers import Deformer
from oneshade.scene.mesh import DeformedMesh, Mesh
from oneshade.scene.table import Table
from oneshade.scene.transforms import invertible, world_transforms
from oneshade.scene.values import Floats

# Copies of a model that are posed alike draw one mesh. Each is filed by the ids of all that it is made of.
_shared: WeakValueDictionary[tuple[int, ...], Mesh] = WeakValueDictionary()


class Joints(Table):
    """Three rows of a transform for each joint. A node's skin keeps these up to date in its deformers."""


@dataclass(eq=False)
class Skeleton:
    """The nodes between a skinned node and its joints, by their places in a list. Copies of a model share it.

    Place -1 is the nearest node that is above them all, so moving the whole model changes nothing here.
    `carriers` are the skinned node, and those above it that have no joint below them.
    """

    parents: NDArray[np.intp]
    joints: NDArray[np.intp]
    skinned: int
    carriers: NDArray[np.intp]
    inverse_bind: Floats
    _latest: tuple[bytes, Joints] | None = None

    def without_moves(self, local: Floats, authored: Floats) -> Floats:
        """`local`, less the user's moves of the `carriers`. The skin then does not undo those."""
        if np.array_equal(local[self.carriers], authored[self.carriers]):
            return local
        restored = np.isin(np.arange(len(local)), self.carriers)
        top = self.carriers[-1]
        if self.parents[top] < 0 and invertible(authored[top]):
            # One move of both the mesh and its skeleton, as of all a model's roots, counts once.
            moved_alike = local[top] @ np.linalg.inv(authored[top]) @ authored
            restored |= (self.parents < 0) & np.isclose(moved_alike, local).all((1, 2))
        return np.where(restored[:, None, None], authored, local)

    def posed(self, local: Floats) -> Joints:
        """From the mesh at rest to the skinned node's frame, given each node's own transform."""
        key, latest = local.tobytes(), self._latest
        if latest is None or latest[0] != key:
            with np.errstate(all="ignore"):  # The table refuses overflow and NaN by name.
                world = np.concatenate([world_transforms(local, self.parents), [np.eye(4)]])
                matrices = world[self.joints] @ self.inverse_bind
                if invertible(world[self.skinned]):
                    matrices = np.linalg.inv(world[self.skinned]) @ matrices
            latest = self._latest = key, Joints(matrices[:, :3], "A skin's joints")
        return latest[1]


@dataclass(eq=False)
class Skin:
    """A skeleton in one scene. `rows` says where each of its nodes is in that scene's table."""

    skeleton: Skeleton
    rows: NDArray[np.intp]
    _latest: tuple[bytes, Joints] | None = None

    @classmethod
    def of(
        cls, parents: NDArray[np.intp], skinned: int, joints: Sequence[int], inverse_bind: Floats
    ) -> "Skin":
        """From rows of a table in which each node has one of `parents`, or -1."""
        line = [skinned]
        while line[-1] >= 0:
            line.append(int(parents[line[-1]]))
        heights, between, forks = {row: height for height, row in enumerate(line)}, set(), []
        for row in joints:
            while row not in heights and row not in between:
                between.add(row)
                row = int(parents[row])
            if row in heights:
                forks.append(heights[row])
        top, lowest = max(forks, default=0), min(forks, default=0)
        rows = np.array(sorted([*between, *line[:top]]), np.intp)
        place = {row: index for index, row in enumerate(rows.tolist())}
        above = np.array([place.get(row, -1) for row in parents[rows].tolist()], np.intp)
        chosen = np.array([place.get(row, -1) for row in joints], np.intp)
        carriers = np.array([place[row] for row in line[: max(lowest, 1)] if row in place], np.intp)
        return cls(Skeleton(above, chosen, place.get(skinned, -1), carriers, inverse_bind), rows)

    def applied(self, meshes: Sequence[Mesh], local: Floats, authored: Floats) -> list[Mesh]:
        """The meshes with their joints where a scene's table of nodes puts them."""
        with np.errstate(all="ignore"):  # The scene refuses overflow and NaN by name.
            local = self.skeleton.without_moves(local[self.rows], authored[self.rows])
        key = local.tobytes()
        if self._latest is None or self._latest[0] != key:
            self._latest = key, self.skeleton.posed(local)
        return [_with_joints(mesh, self._latest[1]) for mesh in meshes]


def _with_joints(mesh: Mesh, joints: Joints) -> Mesh:
    for index, deformer in enumerate(mesh.deformers):
        old = deformer.parameters.get("joints")
        if isinstance(old, Joints) and old is not joints:
            before, after = mesh.deformers[:index], mesh.deformers[index + 1 :]
            parameters = {**deformer.parameters, "joints": joints}
            key = tuple(map(id, (mesh.rest, *before, *parameters.values(), *after)))
            if (posed := _shared.get(key)) is None:
                deformers = (*before, Deformer(deformer.type, parameters), *after)
                posed = _shared[key] = DeformedMesh(mesh.rest, deformers)
            mesh = posed
    return mesh
