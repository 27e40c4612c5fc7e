"""What a renderer remembers of a scene from one frame to the next."""

from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

from oneshade.render.device_scene.instances import Instances
from oneshade.scene import Camera

T = TypeVar("T")


class Moment(NamedTuple):
    """Where things stood in one frame. The camera is placed from the origin of the instances."""

    camera: Camera
    instances: Instances


class History:
    """What one frame inherits from the one before it. In a first frame, `last` is that frame itself."""

    def __init__(self, now: Moment, earlier: "History | None") -> None:
        self._now = now
        self.last: Moment = earlier._now if earlier else now
        self._inherited: dict[Hashable, Any] = earlier._kept if earlier else {}
        self._kept: dict[Hashable, Any] = {}
        self._asked: Counter[Hashable] = Counter()

    def keep(self, key: Hashable, make: Callable[[], T]) -> T:
        """What the last frame kept under `key`, or else a new one. What a frame does not keep is dropped.

        Each call within a frame gets its own, so a pass that is listed twice has two.
        """
        self._asked[key] += 1
        full = key, self._asked[key]
        value: T = self._inherited.pop(full) if full in self._inherited else make()
        self._kept[full] = value
        return value
