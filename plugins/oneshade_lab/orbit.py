"""Moving a camera by hand, about a point ahead of it."""

import dataclasses
import itertools
import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from oneshade.scene import Camera, Floats, Lens, Scene, frozen, transform

_STEEPEST = 89.0
_ZOOM_RANGE = 1e4
_USUAL_ASPECT = 16 / 9
_MARGIN = 1.03
_NEAREST_PIVOT = 0.05  # As a share of the scene's diagonal.


@dataclass(frozen=True)
class OrbitCamera:
    """A camera that turns about the point `distance` ahead of it. It shows `zoom` times its first view."""

    camera: Camera
    distance: float
    zoom: float = 1.0

    @classmethod
    def of(cls, camera: Camera, scene: Scene) -> Self:
        """A camera that turns about the point of its axis that is nearest to the scene's middle."""
        bounds, (_, _, back, eye) = scene.bounds, camera.pose[:3].T
        distance = max(float((eye - bounds.mean(0)) @ back), _NEAREST_PIVOT * math.dist(*bounds)) or 1.0
        return cls(camera, distance)

    def turned(self, right: float, up: float) -> "OrbitCamera":
        """A copy moved that many degrees about the world's vertical, and upward as far as the pole."""
        pose = self.camera.pose
        elevation = math.degrees(math.asin(np.clip(pose[1, 2], -1, 1)))
        tilt = np.clip(elevation + up, min(elevation, -_STEEPEST), max(elevation, _STEEPEST)) - elevation
        moved = transform(rotation=(0, right, 0)) @ pose @ transform(rotation=(-tilt, 0, 0))
        moved[:3, 3] = pose[:3, 3] + self.distance * (moved[:3, 2] - pose[:3, 2])
        return self._moved(moved, self.camera.lens)

    def panned(self, right: float, up: float) -> "OrbitCamera":
        """A copy moved sideways, in heights of the picture at the point that it turns about."""
        lens = self.camera.lens
        height = 2 / lens.scale_y * (1 if lens.orthographic else self.distance)
        pose = self.camera.pose @ transform((right * height, up * height, 0))
        return self._moved(pose, lens)

    def zoomed(self, factor: float) -> "OrbitCamera":
        """A copy that shows `factor` times as much."""
        zoom = min(max(self.zoom * factor, 1 / _ZOOM_RANGE), _ZOOM_RANGE)
        pose, lens, factor = self.camera.pose, self.camera.lens, zoom / self.zoom
        if lens.orthographic:
            return self._moved(pose, _widened(lens, factor), zoom=zoom)
        back = transform((0, 0, self.distance * (factor - 1)))
        return self._moved(pose @ back, lens, zoom=zoom, distance=self.distance * factor)

    def _moved(self, pose: Floats, lens: Lens, **changes: float) -> "OrbitCamera":
        # Clip planes that were set for the old place are left to fit the scene.
        return dataclasses.replace(self, camera=Camera(frozen("pose", pose, float, (4, 4)), lens), **changes)


def widened_to_fit(camera: Camera, scene: Scene, aspect: float) -> Camera:
    """The camera, widened until a picture of this aspect shows as much of the scene as one of 16:9 does."""
    corners = np.array(list(itertools.product(*scene.bounds.T)))
    x, _, z = ((corners - camera.pose[:3, 3]) @ camera.pose[:3, :3]).T
    reach = abs(x) * camera.lens.scale_x / (1 if camera.lens.orthographic else np.maximum(-z, 1e-9))
    factor = min(_MARGIN * float(reach.max()), _USUAL_ASPECT) / aspect
    return dataclasses.replace(camera, lens=_widened(camera.lens, max(factor, 1)))


def _widened(lens: Lens, factor: float) -> Lens:
    return lens._replace(scale_x=lens.scale_x / factor, scale_y=lens.scale_y / factor)
