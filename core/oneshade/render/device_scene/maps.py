"""Materials' images on the device."""

import functools
import math
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade import scene
from oneshade.color import from_srgb, to_srgb
from oneshade.device import LIMITS, Format, Gpu, Sampler, Texture, Usage, generate_mips
from oneshade.errors import Error, warn
from oneshade.images import resized
from oneshade.scene.texture import linear_values
from oneshade.shading.binding import MaterialInstance
from oneshade.shading.loading import Content
from oneshade.shading.specialization import constant, maps_struct
from oneshade_slang import Source

# Of WebGPU's 16 textures and 16 samplers to a stage, the rest are left for lighting.
_OWN_TEXTURES = 7
_MOST_SAMPLERS = 10
_LARGEST_HALF = 65504
_STRIP_TEXELS = 1 << 16  # Converting an image whole would make several more copies of it.
_FILTERING = Source("__exported import oneshade.scene.filtering;")
_WRAPS: dict[str, Any] = {"repeat": "repeat", "mirror": "mirror-repeat", "clamp": "clamp-to-edge"}


class ImageAlias(scene.Image):
    """An image under another name, so that it takes a slot of its own. It shares the original's texture."""

    key: tuple[scene.Image, object]

    def __init__(self, original: scene.Image, name: object) -> None:
        self.__dict__.update(original.__dict__, key=(original, name))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ImageAlias) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)


class Textures:
    """Uploads each image once, for as long as something draws with it."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._textures: weakref.WeakValueDictionary[object, Texture] = weakref.WeakValueDictionary()
        self._shared_sampler = functools.cache(Sampler)

    def maps(self, instance: MaterialInstance, mips: bool = True) -> tuple[str, dict[str, Any]]:
        """The declaration of an instance's `MaterialMaps`, and the values of its fields.

        Without `mips`, they are for a shader that reads only full detail, and no colour is weighted.
        """
        samplers = [self.sampler(texture) for texture in instance.textures]
        distinct = list(dict.fromkeys(samplers))
        if len(distinct) > _MOST_SAMPLERS:
            raise Error(
                f"A material's maps use more than {_MOST_SAMPLERS} combinations of filter and wrap mode."
            )
        contents = [each if mips or each != "cut_out" else "plain" for each in instance.contents]
        slots = list(zip(instance.textures, contents, strict=True))
        values: dict[str, Any] = {f"sampler{index}": sampler for index, sampler in enumerate(distinct)}
        values |= {f"texture{n}": self.texture(*slot) for n, slot in enumerate(slots[:_OWN_TEXTURES])}
        if pooled := slots[_OWN_TEXTURES:]:
            values["pooled"] = self.array(pooled)
        declaration = maps_struct(
            [distinct.index(each) for each in samplers],
            _OWN_TEXTURES,
            flat=[n for n, texture in enumerate(instance.textures) if texture.mip is None],
            normals=[n for n, content in enumerate(contents) if content == "normals"],
            weighted=[n for n, content in enumerate(contents) if content == "cut_out"],
        )
        return declaration, values

    def texture(self, texture: scene.Texture, content: Content = "plain") -> Texture:
        """A mipmapped image that samples as linear values."""
        image = texture.image.key[0] if isinstance(texture.image, ImageAlias) else texture.image
        key = image, bool(texture.srgb), content
        if (found := self._textures.get(key)) is None:
            found = self._textures[key] = self._upload(*_stored(texture, content), image.name, [content])
        return found

    def array(self, slots: Sequence[tuple[scene.Texture, Content]]) -> Texture:
        """Several images as the layers of one, all at the size of the largest."""
        key = tuple((texture.image, bool(texture.srgb), content) for texture, content in slots)
        if (found := self._textures.get(key)) is None:
            width, height = np.max([fitted_size(texture.image) for texture, _ in slots], axis=0).tolist()
            layers = np.stack([_halves(*slot, (width, height)) for slot in slots])
            contents = [content for _, content in slots]
            found = self._textures[key] = self._upload(layers, Format.RGBA16F, "layered maps", contents)
        return found

    def sampler(self, texture: scene.Texture) -> Sampler:
        across, down = (_WRAPS[each] for each in texture.wrap)
        return self._shared_sampler(texture.magnify, texture.minify, texture.mip, (across, down))

    def _upload(self, pixels: NDArray[Any], format: Format, label: str, layers: Sequence[Content]) -> Texture:
        mips = int(math.log2(max(pixels.shape[-3:-1]))) + 1
        texture = self._gpu.texture(pixels, format, Usage.SAMPLED | Usage.ATTACHMENT, mips, label)
        generate_mips(self._gpu, texture, normals=[n for n, each in enumerate(layers) if each == "normals"])
        return texture


def _stored(texture: scene.Texture, content: Content) -> tuple[NDArray[Any], Format]:
    pixels, size = texture.image.pixels, fitted_size(texture.image)
    # The APIs let bytes be filtered into bytes, which tilts a direction by half a degree.
    if pixels.dtype == np.uint8 and content not in ("directions", "normals"):
        pixels = _weighted_bytes(pixels, bool(texture.srgb)) if content == "cut_out" else pixels
        return resized(pixels, size), Format.RGBA8_SRGB if texture.srgb else Format.RGBA8
    if pixels.dtype == np.uint8 and not texture.srgb and pixels[..., 3].min() == 255:
        return _widened(resized(pixels, size)), Format.RGB10A2  # Smaller and faster than float16.
    return _halves(texture, content, size), Format.RGBA16F


def _halves(texture: scene.Texture, content: Content, size: tuple[int, int]) -> NDArray[np.float16]:
    pixels = linear_pixels(texture, size)
    if content == "cut_out":
        pixels[..., :3] *= cut_out_weights(pixels[..., 3:].astype(np.float32))
    return pixels


def cut_out_weights(alpha: NDArray[Any]) -> NDArray[Any]:
    """What `unweighted`, in the library's filtering.slang, divides a colour by."""
    least = 1 / constant("WEIGHT_PARTS", _FILTERING)
    return np.asarray(least + (1 - least) * alpha)


def _weighted_bytes(pixels: NDArray[np.uint8], srgb: bool) -> NDArray[np.uint8]:
    levels = np.linspace(0, 1, 256)
    products = np.outer(cut_out_weights(levels), from_srgb(levels) if srgb else levels)
    table = np.round(255 * (to_srgb(products) if srgb else products)).astype(np.uint8)
    weighted: NDArray[np.uint8] = table.ravel()[pixels[..., 3:].astype(np.uint16) << 8 | pixels]
    weighted[..., 3] = pixels[..., 3]
    return weighted


def _widened(pixels: NDArray[np.uint8]) -> NDArray[np.uint32]:
    """Opaque bytes as ten bits each, by repeating their top two."""
    widened = np.array(pixels, order="C").view("<u4")
    for words in np.array_split(widened, 1 + widened.size // _STRIP_TEXELS):
        spread = words & 0xFF | (words & 0xFF00) << 2 | (words & 0xFF0000) << 4
        words[:] = spread << 2 | spread >> 6 & 0x300C03 | 0xC0000000
    return widened


def is_resized(instance: MaterialInstance, slot: int) -> bool:
    """Whether the device holds a map at another size than its own."""
    own = instance.textures[slot]
    sharing = instance.textures[_OWN_TEXTURES:] if slot >= _OWN_TEXTURES else [own]
    held = np.max([fitted_size(texture.image) for texture in sharing], axis=0)
    return tuple(held) != own.image.size


def fitted_size(image: scene.Image) -> tuple[int, int]:
    """The image's size, or with a warning the largest that every device takes."""
    width, height = (min(side, LIMITS.texture_size) for side in image.size)
    if (width, height) != image.size:
        what = f"The image {image.name}".strip()
        given = f"{image.size[0]}x{image.size[1]}"
        warn(f"{what} is {given}; it is scaled to {width}x{height} to fit the device.")
    return width, height


def linear_pixels(texture: scene.Texture, size: tuple[int, int]) -> NDArray[np.float16]:
    """An image as linear float16, at `size`."""
    pixels = linear_values(texture.image, bool(texture.srgb))
    return resized(pixels, size).clip(-_LARGEST_HALF, _LARGEST_HALF).astype(np.float16)
