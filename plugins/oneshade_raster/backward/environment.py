"""From the gradients of what the rasteriser makes of an environment's image, to that of the image."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.device import Buffer, BufferRange, Command, Format, ReadBuffer, Usage
from oneshade.pipeline import (
    EnvironmentImage,
    EnvironmentPart,
    FrameInputs,
    Source,
    constant,
    source,
    unresized,
)
from oneshade_raster.ambient.key_lights import KEY_ROWS, KeyLights
from oneshade_raster.ambient.prefilter import Atlas, band_shapes, enlarged_size, map_sides, row_sines
from oneshade_raster.lighting import sky_size

Array = NDArray[Any]

_GREATEST = 2.0**26  # A sample's gradient, in the unit of the sums.
_SUMS = Source("__exported import oneshade.scene.sums;")


def environment_parts(inputs: FrameInputs) -> list[EnvironmentPart]:
    """The background, the prefiltered maps and the key lights."""
    environment = inputs.scene.lights.layout.image
    assert environment
    atlas = Atlas.of(inputs.gpu, inputs.cache, environment)

    def from_sky(levels: Sequence[Array]) -> Array:
        return unresized(levels[0][..., :3] / environment.unit, environment.image.size)

    def from_keys(levels: Sequence[Array]) -> Array:
        return KeyLights(environment).to_pixels(levels[0][0]) if levels[0].any() else np.zeros(3)

    return [
        EnvironmentPart([sky_size(inputs) or (1, 1)], from_sky),
        EnvironmentPart(
            [(side + 1, side + 1) for side in map_sides(atlas.chains)],
            partial(_from_maps, inputs, atlas, environment),
        ),
        EnvironmentPart([(KEY_ROWS, 1)], from_keys),
    ]


def _from_maps(
    inputs: FrameInputs, atlas: Atlas, environment: EnvironmentImage, maps: Sequence[Array]
) -> Array:
    def weights() -> list[Array]:
        return [
            each[..., 3:] for each in atlas.convolved(inputs.gpu, inputs.shaders, inputs.gpu.run, environment)
        ]

    totals = inputs.cache.get(("prefilter weights", environment.image.size), weights)
    d_sums = [each / total for each, total in zip(maps, totals, strict=True)]
    scale = _GREATEST / (max(abs(each).max() for each in d_sums) or 1)
    d_flux = np.zeros((1, 1, 3))
    for width, own in _scattered(inputs, atlas, [each * scale for each in d_sums]).items():
        d_flux = own + 4 * unresized(d_flux, (width, width // 2))
    d_flux *= (2 * np.pi / atlas.finest) ** 2 / (environment.unit * scale)
    enlarged = enlarged_size(environment, atlas.finest)
    return unresized(unresized(d_flux, enlarged, row_sines(enlarged[1])), environment.image.size)


def _scattered(inputs: FrameInputs, atlas: Atlas, d_sums: Sequence[Array]) -> dict[int, Array]:
    """The gradient of each image that bands are gathered from, by its width, from the coarsest."""
    first, modules = 4 * constant("FIRST_SUM_WORD", _SUMS), (source(__file__, "bands.slang"),)
    widths = sorted({width for chain in atlas.chains.values() for width in chain})
    buffers = {width: Buffer(first + 24 * width * width // 2, Usage.STORAGE) for width in widths}
    commands: list[Command] = []
    for (roughness, chain), gradient in zip(atlas.chains.items(), d_sums, strict=True):
        for width, shape in reversed([*band_shapes(roughness, chain)]) if gradient.any() else ():
            gradient = _coarsened(gradient, shape["cells"])
            texture = inputs.gpu.texture(gradient.astype(np.float32), Format.RGBA32F)
            values = {"shape": shape, "gradient": texture, "sums": {"words": buffers[width]}}
            commands.append(
                inputs.shaders.compute_pass("prefilter", "BandBackward", modules, values, texture)
            )
    commands += [
        ReadBuffer(str(w), BufferRange(each, first, each.size - first)) for w, each in buffers.items()
    ]
    words = inputs.gpu.run(commands).arrays
    return {w: words[str(w)].view(np.int32).reshape(w // 2, w, 3, 2) @ (1, 2.0**32) for w in widths}


def _coarsened(gradient: Array, cells: int) -> Array:
    """The transpose of interpolating a map that is so many cells across."""
    places = np.linspace(0, cells, len(gradient))
    shares = np.maximum(1 - abs(np.arange(cells + 1)[:, None] - places), 0)
    return np.asarray(np.einsum("ay,yxc,bx->abc", shares, gradient, shares, optimize=True))
