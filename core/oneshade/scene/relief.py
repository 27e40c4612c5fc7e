"""Normal maps from height maps."""

import dataclasses
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from oneshade.scene.models import Model
from oneshade.scene.texture import Image, Texture, Wrap
from oneshade.scene.tiles import within
from oneshade.scene.values import number

# The last normal map made from each image: copies of a material share it.
_latest: WeakKeyDictionary[Image, tuple[Any, Image]] = WeakKeyDictionary()


class Relief(NamedTuple):
    """What a material's normal map is made from."""

    height_map: Texture | None = None
    height_scale: float = 0.02

    def applied(self, changes: dict[str, Any]) -> tuple["Relief", dict[str, Any]]:
        """The relief after a material's `changes`, and those with a normal map in place of a height map."""
        rest = {name: value for name, value in changes.items() if name not in self._fields}
        if len(rest) == len(changes) and "normal_map" not in rest:
            return self, rest
        heights, scale = changes.get("height_map", self.height_map), changes.get("height_scale")
        scale = self.height_scale if scale is None else number("height_scale", scale, -100, 100)
        # A texture set's two maps show the same relief, so giving or removing a normal map drops the heights.
        if rest.get("normal_map") is not None or ("normal_map" in rest and "height_map" not in changes):
            return Relief(None, scale), rest
        if heights is None:
            return Relief(None, scale), rest | ({"normal_map": None} if self.height_map else {})
        heights = heights if isinstance(heights, Texture) else Texture(heights)
        rest.pop("normal_flip_y", None)  # That is for maps made elsewhere.
        return Relief(heights, scale), rest | {"normal_map": normals_from_height(heights, scale)}


def takes_relief(model: Model) -> bool:
    return "normal_map" in model.parameters and model.parameters.keys().isdisjoint(Relief._fields)


def normals_from_height(heights: Texture, scale: float) -> Texture:
    """White stands above black by `scale` times the image's width. Green points up the image, as in glTF."""
    recipe = (scale, heights.channel, heights.wrap)
    if _latest.get(heights.image, (None,))[0] != recipe:
        _latest[heights.image] = recipe, _differentiate(heights, scale)
    return dataclasses.replace(
        heights, image=_latest[heights.image][1], border=None, channel=None, srgb=False
    )


def looks_like_normals(image: Image) -> bool:
    """Whether an image has a normal map's blue cast, where a height map is grey."""
    step = max(1, min(image.size) // 32)
    red, green, blue = image.pixels[::step, ::step, :3].mean((0, 1))
    return bool(blue > 1.25 * max(red, green))


def _differentiate(heights: Texture, scale: float) -> Image:
    image = heights.image
    level = image.pixels[..., "rgba".index(heights.channel or "r")]
    pixels = np.full(image.pixels.shape, 255, np.uint8)
    wrap: tuple[Wrap, Wrap] = ("clamp", "clamp") if image.tiles else heights.wrap
    for place in image.tiles.values() if image.tiles else [(0, 0, *image.size)]:
        _fill_normals(within(pixels, place), within(level, place), scale, wrap)
    pixels.flags.writeable = False
    return Image(pixels, f"normals of {image.name}", has_alpha=False, tiles=image.tiles)


def _fill_normals(pixels: NDArray[Any], level: NDArray[Any], scale: float, wrap: tuple[Wrap, Wrap]) -> None:
    gain = np.float32(
        scale * level.shape[1] / 2 / (np.iinfo(level.dtype).max if level.dtype.kind == "u" else 1)
    )
    across, down = wrap
    level = np.pad(level, ((0, 0), (1, 1)), "wrap" if across == "repeat" else "edge")
    level = np.pad(level, ((1, 1), (0, 0)), "wrap" if down == "repeat" else "edge")
    for top in range(0, len(pixels), 64):  # In strips, to keep the floats few.
        strip = level[top : top + 66] * gain
        x, y = strip[1:-1, :-2] - strip[1:-1, 2:], strip[2:, 1:-1] - strip[:-2, 1:-1]
        half = 127.5 / np.sqrt(x * x + y * y + 1)
        for channel, component in enumerate((x, y, 1)):
            pixels[top : top + 64, :, channel] = np.rint(127.5 + component * half)
