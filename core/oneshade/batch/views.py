"""Where a batch looks at each model from."""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from oneshade.errors import Error, unknown
from oneshade.scene import Camera, Scene, values

MOST_VIEWS = 1_000_000
_MARGIN = 1.08  # How much larger than the model's sphere a picture is.
_OUTERMOST = 64  # The most items whose vertices are looked at.
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class Bearing(NamedTuple):
    """A unit vector from a model's centre toward a camera that shows all of it."""

    direction: values.Vec3
    yfov: float


# A string names one of the scene's cameras, and None is its own.
Viewpoint = Camera | Bearing | str | None


@dataclass(frozen=True)
class Orbit:
    """`count` cameras at one distance from a model, each showing all of it.

    They are spread evenly over the band between two elevations, in degrees. One elevation makes a turntable.
    """

    count: int
    elevation: float | tuple[float, float] = (0, 60)
    yfov: float = 35

    def bearings(self) -> list[Bearing]:
        count = values.number("The number of views", self.count, 1, MOST_VIEWS)
        if count != int(count):
            raise Error(f"The number of views must be whole, not {self.count}.")
        band = (self.elevation,) * 2 if np.isscalar(self.elevation) else self.elevation
        low, high = np.sin(np.radians(values.vector("elevation", band, 2, -90, 90)))
        yfov, index = values.number("yfov", self.yfov, 1e-4, 179), np.arange(count)
        turn = index * (2 * math.pi / count if low == high else _GOLDEN_ANGLE)
        y = low + (high - low) * (index + 0.5) / count  # Equal steps in height are equal areas of a sphere.
        ring = np.sqrt(1 - y * y)
        directions = np.stack([ring * np.sin(turn), y, ring * np.cos(turn)], axis=1)
        return [Bearing((x, y, z), yfov) for x, y, z in directions.tolist()]

    def cameras(self, scene: Scene, size: tuple[int, int]) -> list[Camera]:
        """The cameras around one scene, for pictures of this size."""
        return list(map(CameraPlacer(scene, size).camera, self.bearings()))


def listed(views: int | Orbit | Iterable[Camera]) -> list[Viewpoint]:
    """The `views` argument of a batch, as a list."""
    if not isinstance(views, Iterable):
        return list((views if isinstance(views, Orbit) else Orbit(views)).bearings())
    cameras: list[Viewpoint] = list(views)
    if not cameras or not all(isinstance(camera, Camera) for camera in cameras):
        raise Error("views must be a number, an osh.Orbit, or a list of osh.Camera.")
    return cameras


class CameraPlacer:
    """Turns views into cameras on one scene, for pictures of one size."""

    def __init__(self, scene: Scene, size: tuple[int, int]) -> None:
        self.scene, self.size = scene, size

    def camera(self, view: Viewpoint) -> Camera:
        scene = self.scene
        if isinstance(view, Bearing):
            return self._facing(view)
        if isinstance(view, str):
            if view not in scene.cameras:
                raise unknown("camera", view, scene.cameras)
            return scene.cameras[view]
        return view or scene.camera or Camera.framing(scene, self.size)

    def _facing(self, bearing: Bearing) -> Camera:
        """The camera whose picture just holds the sphere around the scene."""
        (centre, radius), (width, height) = self._sphere, self.size
        half_angle = math.atan(math.tan(math.radians(bearing.yfov) / 2) * min(1, width / height))
        distance = max(_MARGIN * radius / math.sin(half_angle) or 1.0, 1e-12 * abs(centre).max())
        return Camera.look_at(centre + distance * np.array(bearing.direction), centre, yfov=bearing.yfov)

    @functools.cached_property
    def _sphere(self) -> tuple[values.Floats, float]:
        """The centre and radius of a sphere around the scene.

        It is centred on the bounds. The outermost items give their vertices, and the rest their boxes.
        """
        items = self.scene.items()
        poses, radius = items.poses(), 0.0
        centre, (middles, halves) = self.scene.bounds.mean(0), poses.boxes
        at_most = np.linalg.norm(abs(middles - centre) + halves, axis=1) * poses.visible
        for rank, item in enumerate(np.argsort(-at_most)):
            if at_most[item] <= radius or rank == _OUTERMOST:
                return centre, max(radius, float(at_most[item]))
            matrix, positions = poses.world[item, :3], items.meshes[items.mesh[item]].drawn_positions
            points = positions @ matrix[:, :3].T + (matrix[:, 3] - centre)
            radius = max(radius, float(np.linalg.norm(points, axis=1).max()))
        return centre, radius
