"""Light from all around."""

import os
from dataclasses import dataclass

import numpy as np

from oneshade.errors import Error
from oneshade.files import StrPath
from oneshade.scene.studio import studio_image
from oneshade.scene.texture import Image
from oneshade.scene.values import Editable, color, number


@dataclass(eq=False)
class Environment(Editable):
    """Radiance as an equirectangular float image, turned by `rotation` degrees about +y.

    Direction (x, y, z) is at u = 0.5 + atan2(z, x) / 2π and v = acos(y) / π.
    """

    image: Image
    intensity: float = 1.0
    rotation: float = 0.0

    def __setattr__(self, name: str, value: object) -> None:
        if name == "image":
            value = value if isinstance(value, Image) else Image(np.asarray(value))
            if value.pixels.dtype.kind != "f":
                raise Error(f"An environment needs linear float pixels, as in an .hdr or .exr: {value.name}")
        elif name in ("intensity", "rotation"):
            value = number(name, value, 0) if name == "intensity" else number(name, value)
        else:
            raise Error(f"An Environment has image, intensity and rotation, but no '{name}'.")
        self.__dict__[name] = value
        self._mark_edited()

    @classmethod
    def load(cls, path: StrPath, intensity: float = 1.0, rotation: float = 0.0) -> "Environment":
        """Read an `.hdr` or `.exr`."""
        return cls(Image.load(os.fspath(path)), intensity, rotation)

    @classmethod
    def uniform(cls, radiance: float | tuple[float, float, float] = 1.0) -> "Environment":
        return cls(Image(np.array([[color("radiance", radiance)]])))

    @classmethod
    def studio(cls, intensity: float = 1.0, rotation: float = 0.0) -> "Environment":
        """Soft boxes in a grey room: the light of a scene that has none."""
        return cls(studio_image(), intensity, rotation)
