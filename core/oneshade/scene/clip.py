"""The frames of an animation."""

from collections.abc import Iterator
from numbers import Integral

import numpy as np

from oneshade.errors import Error
from oneshade.scene.animation import ClipKeys
from oneshade.scene.scene import Scene
from oneshade.scene.values import Floats


class Clip:
    """A scene at evenly spaced `times` of an animation. They stop a step short of its end, so as to loop.

    Going through it poses the scene, and yields each time. `Camera.framing` takes one, and frames them all.
    """

    def __init__(self, scene: Scene, frames: int, animation: ClipKeys = None) -> None:
        if not isinstance(frames, Integral) or frames < 1:
            raise Error(f"frames must be a whole number of at least 1, not {frames!r}.")
        if not scene.animations:
            raise Error("The scene has no animation. `oneshade turntable` goes around a still one.")
        self.scene: Scene = scene
        self.animation: ClipKeys = animation
        self.seconds: float = scene.duration(animation)
        self.times: list[float] = [self.seconds * frame / frames for frame in range(frames)]

    def __len__(self) -> int:
        return len(self.times)

    def __iter__(self) -> Iterator[float]:
        return self._posing(self.scene)

    def reach(self, direction: Floats) -> float:
        return float(self.reaches(direction[None])[0])

    def reaches(self, directions: Floats) -> Floats:
        """For each of (N, 3) directions, its greatest dot product with any vertex that is ever drawn."""
        reaches = [[scene.reach(direction) for direction in directions] for scene in self._shown()]
        return np.max(reaches, 0) if reaches else np.zeros(len(directions))

    def lowest(self) -> float:
        """The least height of any vertex that is ever drawn, which is where a ground belongs."""
        return min((float(scene.bounds[0, 1]) for scene in self._shown()), default=0.0)

    def _shown(self) -> Iterator[Scene]:
        """A copy of the scene in each pose that shows anything. The scene itself keeps its pose."""
        scene = self.scene.copy()
        return (scene for _ in self._posing(scene) if scene.items().poses().visible.any())

    def _posing(self, scene: Scene) -> Iterator[float]:
        for time in self.times:
            scene.pose(time, self.animation)
            yield time
