"""An environment blurred for every roughness, on the device, and kept on disk."""

import hashlib
import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from oneshade import __version__
from oneshade.device import Command, Format, Gpu, ReadTexture, Texture, Usage
from oneshade.pipeline import (
    Cache,
    EnvironmentImage,
    Resources,
    Run,
    Shaders,
    Task,
    constant,
    disk_cache,
    packed_radiance,
    resized,
    source,
)
from oneshade_raster.ambient.key_lights import KEY_ROWS, MOST_KEY_LIGHTS, key_lights

ATLAS_WIDTH = 512

_COARSEST, _FINEST = 32, 1024  # Widths of the images that bands are gathered from.
_DIFFUSE_WIDTH = 64
_SMOOTHEST = 0.03  # No surface is as smooth, so levels below it share a map.
_MOST_CELLS = 512
_BAND_TEXELS = 4  # The radius of a band.
_CORE_TEXELS = 1.8
_MODULES = (source(__file__, "prefilter.slang"),)

Pixels = NDArray[np.float32]


class Atlas(NamedTuple):
    """The blurred maps of one environment. `values` fill the `Atlas` of ambient.slang.

    `chains` has, for each roughness, the widths of the images that its map is gathered from.
    """

    values: dict[str, Any]
    chains: dict[float, list[int]]
    finest: int

    @classmethod
    def of(cls, gpu: Gpu, cache: Cache, environment: EnvironmentImage) -> "Atlas":
        """The atlas of an environment. Unless it is in the cache, it is empty until its `task` has run."""
        image, levels = environment.image, constant("ROUGHNESS_STEPS", source(__file__, "ambient.slang")) + 1
        finest = min(max(1 << (max(image.size[0], 2 * image.size[1]) - 1).bit_length(), 256), _FINEST)
        roughnesses = [each for each in (np.linspace(0, 1, levels) ** 2).tolist() if each > _SMOOTHEST]
        chains = {roughness: _widths(roughness, finest) for roughness in roughnesses}
        sides = _sides(chains)
        *starts, end = np.cumsum([0, *(side**2 for side in sides)]).tolist()

        def allocate() -> Atlas:
            places = list(zip(starts, sides, strict=True))
            places = [places[0]] * (levels - len(places)) + places + [places[-1]]
            rows = [a + b for a, b in itertools.pairwise(places)]
            pairs = gpu.buffer(np.array(rows + [(0,) * 4] * KEY_ROWS, np.float32), Usage.UNIFORM)
            cells = Texture(
                (ATLAS_WIDTH, math.ceil(end / ATLAS_WIDTH)), Format.RGBA32U, label="prefiltered environment"
            )
            return cls({"levels": pairs, "cells": cells}, chains, finest)

        return cache.get("atlas", allocate, source=image, size=16 * end)

    def find_key_lights(self, gpu: Gpu, cache: Cache, environment: EnvironmentImage) -> int:
        """Put the image's key lights after the levels, once, and say how many there are."""

        def find() -> int:
            found, levels = key_lights(environment), self.values["levels"]
            rows = np.pad(found, ((0, 0), (0, MOST_KEY_LIGHTS - found.shape[1])))
            gpu.write(levels, np.ascontiguousarray(rows), levels.size - rows.nbytes)
            return int(found.shape[1])

        return cache.get("key lights", find, source=self.values["cells"])

    def task(self, gpu: Gpu, shaders: Shaders, environment: EnvironmentImage) -> Task:
        """The task that fills the atlas, from the disk if it was blurred before."""

        def work(read: Resources, written: Resources, run: Run) -> None:
            image, shader = environment.image, gpu.compile(shaders.pass_unit("Band", _MODULES))
            content = hashlib.sha256(image.pixels.data).hexdigest()
            recipe = f"{__version__} {self.chains} {shader.key} {Path(__file__).read_text('utf-8')}"
            key = f"environment {content} {image.size} {gpu.adapter} {recipe}"
            if (data := disk_cache.load(key)) is None:
                data = _convolved(gpu, shaders, run, _flux(environment, self.finest), self.chains)
                disk_cache.store(key, data)
            atlas = written["atlas"]
            cells = _corners(np.frombuffer(data, np.uint32), _sides(self.chains))
            padded = np.pad(cells, ((0, math.prod(atlas.size) - len(cells)), (0, 0)))
            gpu.write_texture(atlas, padded.reshape(-1, ATLAS_WIDTH, 4))

        return Task("prefilter", work, (), {"atlas": self.values["cells"]}, version="filled")


def _sides(chains: dict[float, list[int]]) -> list[int]:
    """The cells across each roughness's map."""
    return [min(chain[-1], _MOST_CELLS) for chain in chains.values()]


def _corners(samples: NDArray[np.uint32], sides: list[int]) -> NDArray[np.uint32]:
    """The four corners of each cell, from the samples of maps that are so many cells across."""
    maps = np.split(samples, np.cumsum([(side + 1) ** 2 for side in sides[:-1]]))
    grids = (each.reshape(side + 1, -1) for each, side in zip(maps, sides, strict=True))
    return np.concatenate([sliding_window_view(grid, (2, 2)).reshape(-1, 4) for grid in grids])


def _widths(roughness: float, finest: int) -> list[int]:
    """The widths of the images that a lobe's bands come from, down to texels as small as its alpha."""
    widths = [_DIFFUSE_WIDTH if roughness == 1 else _COARSEST]
    while widths[-1] < finest and 2 * math.pi / widths[-1] > 1.05 * roughness**2:
        widths.append(2 * widths[-1])
    return widths


def _convolved(gpu: Gpu, shaders: Shaders, run: Run, flux: Pixels, chains: dict[float, list[int]]) -> bytes:
    """Every map's packed samples."""
    pyramid = {}
    for width in sorted({width for chain in chains.values() for width in chain}, reverse=True):
        if width < flux.shape[1]:
            flux = 4 * resized(flux, (width, width // 2))
        pyramid[width] = gpu.texture(flux, Format.RGBA32F, label="environment")
    passes: list[Command] = []
    reads: list[Command] = []
    for level, (roughness, chain) in enumerate(chains.items()):
        bands = list(_bands(shaders, roughness**2, [pyramid[width] for width in chain]))
        passes += [command for command, _ in bands]
        reads.append(ReadTexture(str(level), bands[-1][1].level()))
    sums = run([*passes, *reads]).arrays
    maps = (sums[str(level)] for level in range(len(chains)))
    return b"".join(packed_radiance(each[..., :3] / each[..., 3:], 1).tobytes() for each in maps)


def _flux(environment: EnvironmentImage, width: int) -> Pixels:
    """Radiance in the environment's unit times solid angle, with the solid angle in alpha."""
    pixels = environment.image.pixels
    size = width, width // 2
    enlarged = max(size[0], pixels.shape[1]), max(size[1], pixels.shape[0])
    if enlarged != pixels.shape[1::-1]:
        pixels = resized(pixels, enlarged)
    sines = np.sin((np.arange(len(pixels)) + 0.5) * (np.pi / len(pixels)))
    flux = resized(pixels, size, sines)
    flux[..., 3:] = resized(np.ones((len(pixels), 1, 1), np.float32), (1, size[1]), sines)
    solid_angle = (2 * np.pi / width) ** 2
    flux *= np.array([1 / environment.unit] * 3 + [1]) * solid_angle
    return flux


def _bands(shaders: Shaders, alpha: float, images: list[Texture]) -> Iterator[tuple[Command, Texture]]:
    wider, outer = Texture((1, 1), Format.RGBA32F), 1.0
    for flux in images:
        texel, cells, last = 2 * math.pi / flux.size[0], min(flux.size[0], _MOST_CELLS), flux is images[-1]
        resolved = last and texel <= 1.05 * alpha
        inner = 0 if resolved else 1 - math.cos(_BAND_TEXELS / 2 * texel)
        core = 1 - math.cos(_CORE_TEXELS * texel) if last and not resolved else 0
        values = {"alpha": alpha, "outer": outer, "inner": inner, "core": core, "cells": cells}
        target = Texture((cells + 1, cells + 1), Format.RGBA32F, Usage.SAMPLED | Usage.ATTACHMENT)
        yield (
            shaders.pixel_pass(
                "prefilter", "Band", _MODULES, {"flux": flux, "wider": wider, **values}, target
            ),
            target,
        )
        wider, outer = target, inner
