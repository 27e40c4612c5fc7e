"""Every map of a scene in two textures, for the library's scene/pooled_maps.slang."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade import scene
from oneshade.device import LIMITS, Format, Gpu
from oneshade.errors import Error
from oneshade.render.caching import remembered
from oneshade.render.device_scene.maps import fitted_size, linear_pixels
from oneshade.render.device_scene.materials import MaterialLayout
from oneshade.shading.specialization import Specialization, constant, constants
from oneshade_slang import Source

_WRAPS = ("repeat", "mirror", "clamp")
_constant = functools.partial(constant, module=Source("__exported import oneshade.scene.pooled_maps;"))

_Images = dict[tuple[scene.Image, bool], None]  # An ordered set of images, each with whether it is sRGB.


@dataclass(frozen=True, eq=False)
class PooledMaps:
    """What the library's `PooledMaps` needs, with a handle for each slot of each material."""

    values: dict[str, Any]
    specialization: Specialization
    handles: NDArray[np.float32]  # (materials, slots, 4)


class _Pool:
    """Images, each at its own size, end to end through the rows and layers of `texture`."""

    def __init__(self, gpu: Gpu, images: _Images, format: Format) -> None:
        across, down, step = (_constant(f"POOL_{name}") for name in ("WIDTH", "HEIGHT", "STEP"))
        self.places: dict[tuple[scene.Image, bool], tuple[int, int, int]] = {}
        end = 0
        for image, srgb in images:
            width, height = fitted_size(image)
            self.places[image, srgb] = end // step, width, height
            end += -(-width * height // step) * step
        if end > (most := across * down * LIMITS.texture_layers):
            raise Error(f"The scene's maps have {end:,} texels, and this pipeline takes {most:,}.")
        rows = max(1, -(-end // across))
        layers = np.zeros((-(-rows // down), min(rows, down), across, 4), format.dtype)
        for (image, srgb), (start, width, height) in self.places.items():
            pixels = image.pixels
            if format is Format.RGBA16F:
                pixels = linear_pixels(scene.Texture(image, srgb=srgb), (width, height))
            layers.reshape(-1, 4)[start * step :][: width * height] = pixels.reshape(-1, 4)
        self.texture = gpu.texture(layers, format, label="pooled maps")


class PoolSync:
    """Keeps a scene's `PooledMaps` up to date.

    Images of bytes stay bytes, unless they share a slot with other images: a shader then reads only one pool.
    """

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu

    @remembered
    def sync(self, layout: MaterialLayout) -> PooledMaps:
        maps = [(m, *each) for m, bound in enumerate(layout.instances) for each in enumerate(bound.textures)]
        slots = max((len(each.textures) for each in layout.instances), default=0)
        half_slots = sum({_bit(slot) for _, slot, texture in maps if not _fits_bytes(texture.image)})
        images: tuple[_Images, _Images] = {}, {}
        for _, slot, texture in maps:
            images[bool(half_slots & _bit(slot))][texture.image, bool(texture.srgb)] = None
        pools = self._bytes(images[0]), self._halves(images[1])

        handles = np.zeros((len(layout.instances), slots, 4), np.float32)
        for material, slot, texture in maps:
            place = pools[bool(half_slots & _bit(slot))].places[texture.image, bool(texture.srgb)]
            handles[material, slot] = *place, _handle_bits(texture)
        byte_slots = sum({_bit(slot) for slot in range(slots)}) & ~half_slots
        srgb_slots = sum({_bit(slot) for _, slot, texture in maps if texture.srgb}) & byte_slots
        values = {"bytes": pools[0].texture, "halves": pools[1].texture}
        return PooledMaps(values, constants(BYTE_SLOTS=byte_slots, SRGB_SLOTS=srgb_slots), handles)

    @remembered
    def _bytes(self, images: _Images) -> _Pool:
        return _Pool(self._gpu, images, Format.RGBA8)

    @remembered
    def _halves(self, images: _Images) -> _Pool:
        return _Pool(self._gpu, images, Format.RGBA16F)


def _bit(slot: int) -> int:
    return 1 << min(slot, _constant("LAST_POOL_SLOT"))


def _fits_bytes(image: scene.Image) -> bool:
    return bool(image.pixels.dtype == np.uint8) and max(image.size) <= LIMITS.texture_size


def _handle_bits(texture: scene.Texture) -> int:
    across, down = map(_WRAPS.index, texture.wrap)
    nearest = _constant("POOLED_NEAREST") if texture.magnify == "nearest" else 0
    return across | down << 2 | nearest | (_constant("POOLED_SRGB") if texture.srgb else 0)
