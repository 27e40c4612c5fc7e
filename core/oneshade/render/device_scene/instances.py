"""Where each of a scene's meshes stands."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from oneshade.render.view import Boxes
from oneshade.scene import Items
from oneshade.scene.items import Poses
from oneshade.scene.values import Floats, Vec3


@dataclass(frozen=True, eq=False)
class DrawLayout:
    """What there is to draw, wherever it stands. Deformed meshes may be in an earlier shape."""

    items: Items
    visible: NDArray[np.bool_]
    mirrored: NDArray[np.bool_]

    def fits(self, items: Items, poses: Poses) -> bool:
        flags = np.array_equal(self.visible, poses.visible) and np.array_equal(self.mirrored, poses.mirrored)
        return self.items.layout is items.layout and flags


@dataclass(frozen=True, eq=False)
class Instances:
    """Arrays with a row for each of the scene's `items`. Positions are given from `origin`.

    `items` has each one's mesh, material and node, and `poses` whether it is visible and mirrored.
    """

    items: Items
    poses: Poses
    origin: Vec3
    draw_layout: DrawLayout  # The same object for as long as instances only move or deform.

    def transforms(self, centre: Floats | Vec3 = (0.0, 0.0, 0.0)) -> Floats:
        """The (N, 3, 4) rows that the library's `transform_at` reads, with positions given from `centre`."""
        rows = self.poses.world[:, :3].astype(np.float32)
        rows[..., 3] = self.poses.world[:, :3, 3] - np.add(self.origin, centre)
        return rows

    @cached_property
    def boxes(self) -> Boxes:
        centres, radii = self.poses.boxes
        return Boxes(centres - self.origin, radii)

    @cached_property
    def bounds(self) -> Floats:
        """The lowest and highest corner of all that is visible."""
        return self.poses.bounds - self.origin

    @cached_property
    def lowest(self) -> float:
        """The y of the lowest vertex that is drawn. In a crowd it may be a hair lower."""
        return -self.items.reach(np.array([0.0, -1, 0]), 1e-4) - self.origin[1]
