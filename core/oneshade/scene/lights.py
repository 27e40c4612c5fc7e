"""Lights, as in KHR_lights_punctual. Edit one at any time; the next frame shows it."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, Self

from oneshade.errors import unknown
from oneshade.scene.values import Floats, Tracked, Vec3, color, direction, number, positive, vector

_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "position": vector,
    "direction": direction,
    "color": color,
    "sky": color,
    "ground": color,
    "intensity": partial(number, low=0),
    "range": lambda name, value: None if value is None else positive(name, value),
    "inner_angle": partial(number, low=0, high=90),
    "outer_angle": partial(number, low=0, high=90),
    "shadows": lambda _, value: bool(value),
}


@dataclass(eq=False)
class Light(Tracked):
    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self.__dataclass_fields__:
            raise unknown(f"{type(self).__name__} attribute", name, (field.name for field in fields(self)))
        self.__dict__[name] = _CHECKS[name](name, value)
        self.touch()

    def moved(self, matrix: Floats) -> Self:
        """A light that shines on a model under `matrix` as this one did before."""
        changes = {}
        if hasattr(self, "position"):
            changes["position"] = matrix[:3, :3] @ self.position + matrix[:3, 3]
        if hasattr(self, "direction") and (turned := matrix[:3, :3] @ self.direction).any():
            changes["direction"] = turned
        return replace(self, **changes)


@dataclass(eq=False)
class PointLight(Light):
    """`intensity` is in candela. With a `range`, the light fades smoothly to nothing there."""

    position: Vec3 = (0, 0, 0)
    color: Vec3 = (1, 1, 1)
    intensity: float = 1.0
    range: float | None = None
    shadows: bool = False


@dataclass(eq=False)
class SpotLight(Light):
    """A point light that fades between two angles from its axis, in degrees."""

    position: Vec3 = (0, 0, 0)
    direction: Vec3 = (0, 0, -1)
    color: Vec3 = (1, 1, 1)
    intensity: float = 1.0
    range: float | None = None
    inner_angle: float = 0.0
    outer_angle: float = 45.0
    shadows: bool = False


@dataclass(eq=False)
class DirectionalLight(Light):
    """Light that travels along `direction`. `intensity` is in lux."""

    direction: Vec3 = (0, 0, -1)
    color: Vec3 = (1, 1, 1)
    intensity: float = 1.0
    shadows: bool = False


@dataclass(eq=False)
class HemisphereLight(Light):
    """Ambient light: one radiance from everywhere above the horizon, and another from below."""

    sky: Vec3 = (1, 1, 1)
    ground: Vec3 = (0, 0, 0)
    intensity: float = 1.0
