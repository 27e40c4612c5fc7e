"""The buffers in which paths add up, and the sweeps that fill them."""

import functools
import itertools
from collections.abc import Iterator, Mapping
from typing import Any

from oneshade.device import Buffer, Command, ComputePass, Format, Gpu, Usage, pack
from oneshade.errors import DeviceError, LoopLimitError
from oneshade.pipeline import (
    FrameInputs,
    ImageSpec,
    Resources,
    Run,
    Specialization,
    Step,
    Struct,
    constant,
    constants,
    reflect,
    source,
)
from oneshade_path.jobs import Jobs

GUIDES = ("path.guide", "path.tint", "path.glow")

_MODULE = source(__file__, "film.slang")
_TILE, _BUFFER_TILES = constant("TILE", _MODULE), constant("BUFFER_TILES", _MODULE)
_PAUSED_TILES, _PAUSED_BYTES = constant("PAUSED_TILES", _MODULE), constant("PAUSED_BYTES", _MODULE)
_MOST_BATCH = 64


class Film:
    """Holds one picture of a given size, and if it is `guided`, the images `GUIDES` with it."""

    def __init__(self, gpu: Gpu, size: tuple[int, int], guided: bool) -> None:
        self.size, self.guided = size, guided
        self._across, self._tiles = -(-size[0] // _TILE), tile_count(size)
        self._buffers = {first: self._sums(first) for first in range(0, self._tiles, _BUFFER_TILES)}
        self.buffers = {f"path.film{first}": sums["tallies"] for first, sums in self._buffers.items()}
        self._job = Buffer(_bytes_of("Job"), Usage.UNIFORM | Usage.STORAGE, label="path job")
        self._jobs = Jobs(gpu, "trace")
        self._generations = itertools.count(1)

    def _tiles_from(self, first: int) -> int:
        """How many tiles are left in the buffer that holds tile `first`."""
        return min(_BUFFER_TILES - first % _BUFFER_TILES, self._tiles - first)

    def _sums(self, first: int) -> dict[str, Buffer]:
        pixels = self._tiles_from(first) * _TILE**2
        guides = Buffer((pixels if self.guided else 1) * _bytes_of("Guides"), Usage.STORAGE, label="guides")
        return {"tallies": Buffer(pixels * _bytes_of("Tally"), Usage.STORAGE, label="film"), "guides": guides}

    def expose(
        self, inputs: FrameInputs, run: Run, variant: Specialization, **blocks: Mapping[str, Any]
    ) -> Iterator[tuple[int, int]]:
        """Start afresh and trace, yielding the paths done and their total after each job."""
        try:
            yield from self._sweep(inputs, run, variant, blocks, None)
        except LoopLimitError:  # A plugin's loops leave no room for whole paths, so take a surface at a time.
            yield from self._sweep(inputs, run, variant + constants(PAUSES=True), blocks, _PAUSED_TILES)

    def _sweep(
        self,
        inputs: FrameInputs,
        run: Run,
        variant: Specialization,
        blocks: Mapping[str, Mapping[str, Any]],
        paused_tiles: int | None,
    ) -> Iterator[tuple[int, int]]:
        gpu, options, samples = inputs.gpu, inputs.options, inputs.options.get("samples")
        variant += constants(GUIDED=self.guided, CLAMPS=options.get("clamp") > 0)
        unit = variant.unit(source(__file__, "trace.slang"), "compute")
        shared = {"job": self._job, "camera": inputs.shaders.camera, **self._jobs.values}
        if paused_tiles:
            size = paused_tiles * _TILE**2 * _PAUSED_BYTES
            shared["pauses.records"] = Buffer(size, Usage.STORAGE, label="paused paths")
        launchers = {
            range(first, first + self._tiles_from(first)): inputs.shaders.launcher(
                "trace", unit, film=sums | shared, **blocks
            )
            for first, sums in self._buffers.items()
        }
        job: dict[str, Any] = {
            "generation": next(self._generations),
            "seed": options.get("seed"),
            "tiles_across": self._across,
            "samples": samples,
            "last_bounce": options.get("bounces"),
            "clamp": options.get("clamp"),
            "jitter": options.antialias > 1,
            "sky_shown": options.background == "environment",
        }
        done, total = 0, self.size[0] * self.size[1] * samples
        pixel = gpu.log and gpu.log.pixel  # The one that is being debugged.
        # Only the tiles of a job depend on the clock, so a pixel's sum never does.
        for sweep, batch in enumerate(_batches(samples), 1):
            before = done
            gpu.write(self._job, pack(_layout("Job"), job | {"sweep": sweep, "batch": batch}))
            for tiles, launcher in launchers.items():
                if pixel and (sweep > 1 or not options.passes):  # A pass may read the others' first samples.
                    tile = pixel[1] // _TILE * self._across + pixel[0] // _TILE
                    tiles = range(tile, tile + 1) if tile in tiles else range(0)
                for paths in self._jobs.run(run, launcher, tiles, batch, paused_tiles):
                    done += paths
                    yield done, total
                    if done >= total:
                        return
            if done == before and pixel:
                return
            if done == before:
                raise DeviceError("The device stopped tracing paths before the picture was done.")

    def develop_step(self, inputs: FrameInputs) -> Step:
        """Writes `radiance` and the guides from what has been traced so far."""

        def encode(read: Resources, written: Resources) -> Iterator[Command]:
            unit = constants(GUIDED=self.guided).unit(source(__file__, "develop.slang"), "compute")
            values = {name.removeprefix("path."): image for name, image in written.items()}
            shaders, dispatches = inputs.shaders, []
            values |= {"background": inputs.options.backdrop, "camera": shaders.camera, "job": self._job}
            for first, sums in self._buffers.items():
                threads = self._tiles_from(first) * _TILE**2, 1
                dispatches.append(shaders.dispatch(unit, threads, film=values | sums | {"first_tile": first}))
            yield ComputePass("develop", tuple(dispatches))

        guide = ImageSpec(Format.RGBA32F, None if self.guided else (1, 1), storage=True)
        writes = {"radiance": ImageSpec(Format.RGBA32F, storage=True), **dict.fromkeys(GUIDES, guide)}
        return Step("develop", encode, tuple(self.buffers), writes)


def tile_count(size: tuple[int, int]) -> int:
    return -(-size[0] // _TILE) * -(-size[1] // _TILE)


@functools.cache
def _layout(struct: str) -> Struct:
    return reflect(struct, (_MODULE,))


def _bytes_of(struct: str) -> int:
    return -(-_layout(struct).size // 16) * 16


def _batches(samples: int) -> Iterator[int]:
    """The samples to add in each sweep over the picture: few at first, so that all of it shows early."""
    return (min(batch, samples) for batch in itertools.chain((1, 7, 56), itertools.repeat(_MOST_BATCH)))
