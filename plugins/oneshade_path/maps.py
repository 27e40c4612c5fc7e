"""Every image of a scene in one texture, so that any ray can read any of them."""

from collections.abc import Iterable, Mapping

import numpy as np

from oneshade import scene
from oneshade.device import LIMITS, Format, Gpu
from oneshade.errors import Error
from oneshade.pipeline import constant, fitted_size, linear_pixels, source

_WRAPS = ("repeat", "mirror", "clamp")


def distinct(textures: Iterable[scene.Texture]) -> dict[tuple[scene.Image, bool], scene.Texture]:
    """One of the textures for each image and colour space."""
    return {(texture.image, bool(texture.srgb)): texture for texture in textures}


class Maps:
    """A scene's images, each at its own size, end to end through the rows and layers of `texture`."""

    def __init__(self, gpu: Gpu, images: Mapping[tuple[scene.Image, bool], scene.Texture]) -> None:
        across, down, self._step = (
            constant(f"MAPS_{name}", source(__file__, "maps.slang")) for name in ("WIDTH", "HEIGHT", "STEP")
        )
        end = 0
        self.places: dict[tuple[scene.Image, bool], tuple[int, int, int]] = {}
        for key, texture in images.items():
            width, height = fitted_size(texture.image)
            self.places[key] = end, width, height
            end += -(-width * height // self._step) * self._step
        rows = max(1, -(-end // across))
        if rows > down * LIMITS.texture_layers:
            most = across * down * LIMITS.texture_layers
            raise Error(f"The scene's maps have {end:,} texels. The path pipeline takes {most:,}.")
        layers = np.zeros((-(-rows // down), min(rows, down), across, 4), np.float16)
        for key, (start, width, height) in self.places.items():
            pixels = linear_pixels(images[key], (width, height))
            layers.reshape(-1, 4)[start : start + width * height] = pixels.reshape(-1, 4)
        self.texture = gpu.texture(layers, Format.RGBA16F, label="maps")

    def handle(self, texture: scene.Texture) -> tuple[int, int, int, int]:
        """The four numbers that `Maps.sample` takes."""
        start, width, height = self.places[texture.image, bool(texture.srgb)]
        across, down = map(_WRAPS.index, texture.wrap)
        return start // self._step, width, height, across | down << 2 | (texture.magnify == "nearest") << 4
