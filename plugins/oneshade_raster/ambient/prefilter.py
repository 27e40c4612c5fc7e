"""An environment blurred for every roughness, on the device, and kept on disk."""

import hashlib
import itertools
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade import __version__
from oneshade.device import Command, Format, Gpu, ReadTexture, Results, Texture, Usage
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
from oneshade_raster.ambient.key_lights import KEY_ROWS, MOST_KEY_LIGHTS, KeyLights

ATLAS_WIDTH = 512

_COARSEST, _FINEST = 32, 1024  # Widths of the images that bands are gathered from.
_DIFFUSE_WIDTH = 64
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
        image, module = environment.image, source(__file__, "ambient.slang")
        levels = constant("ROUGHNESS_STEPS", module) + 1
        finest = min(max(1 << (max(image.size[0], 2 * image.size[1]) - 1).bit_length(), 256), _FINEST)
        roughnesses = (np.linspace(0, 1, levels) ** 2).tolist()[constant("FIRST_MAP", module) :]
        chains = {roughness: _widths(roughness, finest) for roughness in roughnesses}
        sides = map_sides(chains)
        *starts, end = np.cumsum([0, *(side**2 for side in sides)]).tolist()

        def allocate() -> Atlas:
            places = list(zip(starts, sides, strict=True))
            places = [places[0]] * (levels - len(places)) + places + [places[-1]]
            rows = [a + b for a, b in itertools.pairwise(places)]
            pairs = gpu.buffer(np.array(rows + [(0,) * 4] * KEY_ROWS, np.float32), Usage.UNIFORM)
            size, usage = (ATLAS_WIDTH, math.ceil(end / ATLAS_WIDTH)), Usage.SAMPLED | Usage.STORAGE
            cells = Texture(size, Format.RGBA32U, usage, label="prefiltered environment")
            return cls({"levels": pairs, "cells": cells}, chains, finest)

        return cache.get("atlas", allocate, source=image, size=16 * end)

    def find_key_lights(self, gpu: Gpu, cache: Cache, environment: EnvironmentImage) -> int:
        """Put the image's key lights after the levels, once, and say how many there are."""

        def find() -> int:
            found, levels = KeyLights(environment).columns, self.values["levels"]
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
                sums = self.convolved(gpu, shaders, run, environment)
                data = b"".join(packed_radiance(each[..., :3] / each[..., 3:], 1).tobytes() for each in sums)
                disk_cache.store(key, data)
            run(self._filling(gpu, shaders, np.frombuffer(data, np.uint32)))

        return Task("prefilter", work, (), {"atlas": self.values["cells"]}, version="filled")

    def _filling(self, gpu: Gpu, shaders: Shaders, samples: NDArray[np.uint32]) -> Iterator[Command]:
        """The passes that fill the cells from all maps' samples, which are a quarter as much to upload."""
        values = {"cells": self.values["cells"], "width": ATLAS_WIDTH, "first": 0}
        for side in map_sides(self.chains):
            own, samples = np.split(samples, [(side + 1) ** 2])
            values["samples"] = gpu.texture(own.reshape(side + 1, -1), Format.R32U, label="environment")
            yield shaders.compute_pass("atlas", "Corners", _MODULES, values | {"side": side}, (side, side))
            values["first"] += side**2

    def convolved(
        self,
        gpu: Gpu,
        shaders: Shaders,
        run: Callable[[list[Command]], Results],
        environment: EnvironmentImage,
    ) -> list[Pixels]:
        """Each map's samples, as sums of radiance with that of their weights in alpha."""
        flux, pyramid = _flux(environment, self.finest), {}
        for width in sorted({width for chain in self.chains.values() for width in chain}, reverse=True):
            if width < flux.shape[1]:
                flux = 4 * resized(flux, (width, width // 2))
            pyramid[width] = gpu.texture(flux, Format.RGBA32F, label="environment")
        passes: list[Command] = []
        reads: list[Command] = []
        for level, (roughness, chain) in enumerate(self.chains.items()):
            wider = Texture((1, 1), Format.RGBA32F)
            for width, shape in band_shapes(roughness, chain):
                target = Texture((shape["cells"] + 1,) * 2, Format.RGBA32F, Usage.SAMPLED | Usage.ATTACHMENT)
                values = {"shape": shape, "flux": pyramid[width], "wider": wider}
                passes.append(shaders.pixel_pass("prefilter", "Band", _MODULES, values, target))
                wider = target
            reads.append(ReadTexture(str(level), wider.level()))
        sums = run([*passes, *reads]).arrays
        return [sums[str(level)] for level in range(len(reads))]


def map_sides(chains: dict[float, list[int]]) -> list[int]:
    """The cells across each roughness's map."""
    return [min(chain[-1], _MOST_CELLS) for chain in chains.values()]


def _widths(roughness: float, finest: int) -> list[int]:
    """The widths of the images that a lobe's bands come from, down to texels as small as its alpha."""
    widths = [_DIFFUSE_WIDTH if roughness == 1 else _COARSEST]
    while widths[-1] < finest and 2 * math.pi / widths[-1] > 1.05 * roughness**2:
        widths.append(2 * widths[-1])
    return widths


def enlarged_size(environment: EnvironmentImage, width: int) -> tuple[int, int]:
    """The size that an image has before it is weighted and scaled down to `width`."""
    return max(width, environment.image.size[0]), max(width // 2, environment.image.size[1])


def row_sines(rows: int) -> NDArray[np.float64]:
    return np.sin((np.arange(rows) + 0.5) * (np.pi / rows))


def _flux(environment: EnvironmentImage, width: int) -> Pixels:
    """Radiance in the environment's unit times solid angle, with the solid angle in alpha."""
    pixels, size = environment.image.pixels, (width, width // 2)
    if (enlarged := enlarged_size(environment, width)) != pixels.shape[1::-1]:
        pixels = resized(pixels, enlarged)
    sines = row_sines(len(pixels))
    flux = resized(pixels, size, sines)
    flux[..., 3:] = resized(np.ones((len(pixels), 1, 1), np.float32), (1, size[1]), sines)
    solid_angle = (2 * np.pi / width) ** 2
    flux *= np.array([1 / environment.unit] * 3 + [1]) * solid_angle
    return flux


def band_shapes(roughness: float, widths: list[int]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each band of a lobe, from the widest: the width of its image, and the fields of its `BandShape`."""
    alpha, outer = roughness**2, 1.0
    for width in widths:
        texel, last = 2 * math.pi / width, width == widths[-1]
        resolved = last and texel <= 1.05 * alpha
        inner = 0 if resolved else 1 - math.cos(_BAND_TEXELS / 2 * texel)
        core = 1 - math.cos(_CORE_TEXELS * texel) if last and not resolved else 0
        sizes = {"extent": (width, width // 2), "cells": min(width, _MOST_CELLS)}
        yield width, {"alpha": alpha, "outer": outer, "inner": inner, "core": core, **sizes}
        outer = inner
