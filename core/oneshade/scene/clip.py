"""The frames of an animation."""

from collections.abc import Iterator
from numbers import Integral

import numpy as np

from oneshade.errors import Error
from oneshade.scene.animation import ClipKeys
from oneshade.scene.scene import Scene
from oneshade.scene.values import Floats, read_only

_DOWN = np.array([0.0, -1, 0])


@read_only("Make another.")
class Clip:
    """A scene at evenly spaced `times` of an animation. They stop a step short of its end, so as to loop.

    Going through it poses the scene, and yields each time. `Camera.framing` takes one, and frames them all.
    """

    scene: Scene
    animation: ClipKeys
    seconds: float
    times: list[float]
    _lowest: tuple[object, float] | None = None  # After the revision of the scene that it was found in.

    def __init__(self, scene: Scene, frames: int, animation: ClipKeys = None) -> None:
        if not isinstance(frames, Integral) or frames < 1:
            raise Error(f"frames must be a whole number of at least 1, not {frames!r}.")
        if not scene.animations:
            raise Error("The scene has no animation. `oneshade turntable` goes around a still one.")
        seconds = scene.duration(animation)
        times = [seconds * frame / frames for frame in range(frames)]
        self.__dict__.update(scene=scene, animation=animation, seconds=seconds, times=times)

    def __len__(self) -> int:
        return len(self.times)

    def __iter__(self) -> Iterator[float]:
        return self._posing(self.scene)

    def reach(self, direction: Floats) -> float:
        return float(self.reaches(direction[None])[0])

    def reaches(self, directions: Floats) -> Floats:
        """For each of (N, 3) directions, its greatest dot product with any vertex that is ever drawn."""
        scene, reaches, lows = self.scene.copy(), [], []  # The scene itself keeps its pose.
        for _ in self._posing(scene):
            if scene.items().poses().visible.any():
                reaches.append([scene.reach(direction) for direction in directions])
                lows.append(-scene.items().reach(_DOWN))
        self.__dict__["_lowest"] = self.scene._table.revision, min(lows, default=0.0) + 0.0
        return np.max(reaches, 0) if reaches else np.zeros(len(directions))

    def lowest(self) -> float:
        """The least height of any vertex that is ever drawn, which is where a ground belongs.

        It is found while the clip is framed, so ask for it afterwards.
        """
        if self._lowest is None or self._lowest[0] != self.scene._table.revision:
            self.reaches(np.empty((0, 3)))
        assert self._lowest
        return self._lowest[1]

    def _posing(self, scene: Scene) -> Iterator[float]:
        for time in self.times:
            scene.pose(time, self.animation)
            yield time
