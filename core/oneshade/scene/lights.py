"""Lights. Edit one at any time; the next frame shows it."""

import copy
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from oneshade.errors import Error, ShaderError, unknown
from oneshade.scene.camera import Camera
from oneshade.scene.models import Model, light_model
from oneshade.scene.values import Editable, Floats, Vec3, direction, positive


class Light(Editable):
    """A registered kind of light with values for its parameters, which are also attributes.

    One with a `position` or a `direction` also takes `shadows`. A `range` of None has no end.
    """

    type: str

    def __init__(self, type: str, /, **parameters: Any) -> None:
        self.__dict__["type"] = light_model(type).type.name
        if self.model.has_maps:
            raise ShaderError(f"The light '{type}' has a map, which only materials and modes can have.")
        for name, value in (dict.fromkeys(self.names) | parameters).items():
            setattr(self, name, value)

    @property
    def model(self) -> Model:
        if not hasattr(self, "type"):
            advice = "Offer an osh.LightType through oneshade_lights, and make osh.Light(name)."
            raise Error(f"{type(self).__name__} is not a registered kind of light. {advice}")
        return light_model(self.type)

    @property
    def names(self) -> list[str]:
        """The names of all its attributes."""
        own = self.model.parameters
        return [*own, *(["shadows"] if "position" in own or "direction" in own else [])]

    @property
    def parameters(self) -> MappingProxyType[str, Any]:
        return MappingProxyType({name: getattr(self, name) for name in self.names})

    @property
    def has_up(self) -> bool:
        """Whether it has a vector `up`, which sets its roll about its `direction`."""
        return hasattr(self, "direction") and np.shape(getattr(self, "up", 0)) == (3,)

    def moved(self, matrix: Floats) -> Self:
        """A copy whose position and direction follow `matrix`. Its size, range and intensity stay."""
        twin = copy.copy(self)
        if hasattr(self, "position"):
            twin.__setattr__("position", matrix[:3, :3] @ self.position + matrix[:3, 3])
        if hasattr(self, "direction") and (turned := matrix[:3, :3] @ self.direction).any():
            twin.__setattr__("direction", turned)
            if self.has_up and not np.array_equal(matrix[:3, :3], np.eye(3)):
                up = Camera.look_at((0, 0, 0), self.direction, self.parameters["up"]).pose[:3, 1]
                twin.__setattr__("up", matrix[:3, :3] @ up)
        return twin

    def __setattr__(self, name: str, value: Any) -> None:
        parameter = self.model.parameters.get(name)
        if parameter is None:
            if name not in self.names:
                raise unknown(f"attribute of light '{self.type}':", name, self.names)
            value = bool(value)
        elif name == "range":
            value = (parameter.default or None) if value is None else parameter.checked(positive(name, value))
        else:
            value = parameter.default if value is None else value
            value = direction(name, value) if name == "direction" else parameter.checked(value)
        self.__dict__[name] = value
        self._mark_edited()

    def __repr__(self) -> str:
        return f"Light({self.type!r}{''.join(f', {k}={v!r}' for k, v in self.parameters.items())})"


@dataclass(eq=False)
class PointLight(Light):
    """`intensity` is in candela. It fades smoothly to nothing at `range`. With a `radius` it is a ball."""

    type = "point"
    position: Vec3 = (0, 0, 0)
    color: Vec3 = (1, 1, 1)
    intensity: float = 1.0
    range: float | None = None
    shadows: bool = False
    radius: float = 0.0


@dataclass(eq=False)
class SpotLight(Light):
    """A point light that fades between two angles from its axis, in degrees."""

    type = "spot"
    position: Vec3 = (0, 0, 0)
    direction: Vec3 = (0, 0, -1)
    color: Vec3 = (1, 1, 1)
    intensity: float = 1.0
    range: float | None = None
    inner_angle: float = 0.0
    outer_angle: float = 45.0
    shadows: bool = False
    radius: float = 0.0


@dataclass(eq=False)
class DirectionalLight(Light):
    """Light that travels along `direction`, in lux. With an `angle` it is a disc so many degrees wide."""

    type = "directional"
    direction: Vec3 = (0, 0, -1)
    color: Vec3 = (1, 1, 1)
    intensity: float = 1.0
    shadows: bool = False
    angle: float = 0.0


@dataclass(eq=False)
class RectLight(Light):
    """A rectangle that glows toward `direction`, with an `intensity` in nits.

    `size` is its width and its height, which runs as nearly along `up` as it can.
    """

    type = "rect"
    position: Vec3 = (0, 0, 0)
    direction: Vec3 = (0, 0, -1)
    size: tuple[float, float] = (1, 1)
    color: Vec3 = (1, 1, 1)
    intensity: float = 1.0
    range: float | None = None
    up: Vec3 = (0, 1, 0)
    shadows: bool = False


@dataclass(eq=False)
class HemisphereLight(Light):
    """Ambient light: one radiance from everywhere above the horizon, and another from below."""

    type = "hemisphere"
    sky: Vec3 = (1, 1, 1)
    ground: Vec3 = (0, 0, 0)
    intensity: float = 1.0
