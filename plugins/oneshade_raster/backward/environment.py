"""From the gradients of what the rasteriser makes of an environment's image, to that of the image."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.device import Buffer, BufferRange, Command, Format, ReadBuffer, Usage
from oneshade.pipeline import EnvironmentPart, FrameInputs, Source, constant, source, unresized
from oneshade_raster.ambient.key_lights import KEY_ROWS, KeyLights
from oneshade_raster.ambient.prefilter import Atlas, band_shapes, enlarged_size, map_sides, row_sines
from oneshade_raster.lighting import sky_size

Array = NDArray[Any]

_GREATEST = 2.0**26  # A sample's gradient, in the unit of the sums.
_SUMS = Source("__exported import oneshade.scene.sums;")


def environment_parts(inputs: FrameInputs) -> list[EnvironmentPart]:
    """The background, the prefiltered maps and the key lights."""
    gpu, environment = inputs.gpu, inputs.scene.lights.layout.image
    assert environment
    atlas, size = Atlas.of(gpu, inputs.cache, environment), environment.image.size

    def from_sky(levels: Sequence[Array]) -> Array:
        return unresized(levels[0][..., :3] / environment.unit, size)

    def weights() -> list[Array]:
        return [each[..., 3:] for each in atlas.convolved(gpu, inputs.shaders, gpu.run, environment)]

    def from_maps(levels: Sequence[Array]) -> Array:
        totals = inputs.cache.get(("prefilter weights", size), weights)
        d_flux = _scattered(inputs, atlas, [each / total for each, total in zip(levels, totals, strict=True)])
        d_flux *= (2 * np.pi / atlas.finest) ** 2 / environment.unit
        enlarged = enlarged_size(environment, atlas.finest)
        return unresized(unresized(d_flux, enlarged, row_sines(enlarged[1])), size)

    def from_keys(levels: Sequence[Array]) -> Array:
        return KeyLights(environment).to_pixels(levels[0][0]) if levels[0].any() else np.zeros(3)

    maps = [(side + 1, side + 1) for side in map_sides(atlas.chains)]
    parts = ([sky_size(inputs) or (1, 1)], from_sky), (maps, from_maps), ([(KEY_ROWS, 1)], from_keys)
    return [EnvironmentPart(*each) for each in parts]


def _scattered(inputs: FrameInputs, atlas: Atlas, d_maps: Sequence[Array]) -> Array:
    """The gradient of the finest image that bands are gathered from, from those of the maps' sums."""
    first, modules = 4 * constant("FIRST_SUM_WORD", _SUMS), (source(__file__, "bands.slang"),)
    widths = sorted({width for chain in atlas.chains.values() for width in chain})
    buffers = {width: Buffer(first + 24 * width * width // 2, Usage.STORAGE) for width in widths}
    unit = (max(float(abs(each).max()) for each in d_maps) or 1) / _GREATEST
    passes: list[Command] = []
    for (roughness, chain), gradient in zip(atlas.chains.items(), d_maps, strict=True):
        for width, shape in reversed([*band_shapes(roughness, chain)]) if gradient.any() else ():
            gradient = _coarsened(gradient, shape["cells"])
            texture = inputs.gpu.texture((gradient / unit).astype(np.float32), Format.RGBA32F)
            values = {"shape": shape, "gradient": texture, "sums": {"words": buffers[width]}}
            passes.append(inputs.shaders.compute_pass("prefilter", "BandBackward", modules, values, texture))
    reads = [ReadBuffer(str(w), BufferRange(each, first, each.size - first)) for w, each in buffers.items()]
    words, d_flux = inputs.gpu.run([*passes, *reads]).arrays, np.zeros((1, 1, 3))
    for width in widths:
        own = words[str(width)].view(np.int32).reshape(width // 2, width, 3, 2) @ (1, 2.0**32)
        d_flux = own * unit + 4 * unresized(d_flux, (width, width // 2))
    return d_flux


def _coarsened(gradient: Array, cells: int) -> Array:
    """The transpose of interpolating a map that is so many cells across."""
    places = np.linspace(0, cells, len(gradient))
    shares = np.maximum(1 - abs(np.arange(cells + 1)[:, None] - places), 0)
    return np.asarray(np.einsum("ay,yxc,bx->abc", shares, gradient, shares, optimize=True))
