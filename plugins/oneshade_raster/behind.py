"""The copy of the picture, with mips, in which glass finds what is behind it."""

from collections.abc import Iterator

from oneshade.device import Command, Format, Texture
from oneshade.pipeline import ImageSpec, Resources, Step, halving_passes, mean_pass, source
from oneshade_raster.targets import DEPTHS, SAMPLES, Targets
from oneshade_raster.walls import wall_image

# Depth only sets the blur, so its finest mips are never read.
_FIRST_DEPTH_MIP = 2
_LEAST_WEIGHT = 2**-14  # The smallest normal float16.


def copy_step(targets: Targets, rank: int | None = None) -> Step:
    """Writes `behind`, as transmission.slang reads it.

    For the walls of a `rank` that has another behind it, the copy is weighted by their outline.
    """
    weighted = rank is not None
    wall, next_wall = ("z", "z") if rank is None else (wall_image(rank), wall_image(rank + 1))
    inputs, images = targets.inputs, tuple(targets.formats)
    mips, depths = max(inputs.options.size).bit_length(), DEPTHS[targets.samples]

    def encode(read: Resources, written: Resources) -> Iterator[Command]:
        behind, depth_mip = written["behind"], 0 if weighted else min(_FIRST_DEPTH_MIP, mips - 1)
        values = {
            "background": inputs.options.backdrop,
            "outline.outside": _LEAST_WEIGHT if weighted else 1,
            "outline.wall": read[wall],
            "z": read["z"],
            "next_wall": read[next_wall],
        }

        def fill(struct: str, mip: int, layer: int, **own: Texture) -> Command:
            modules, level = (source(__file__, "behind.slang"),), behind.level(mip, layer)
            return inputs.shaders.pixel_pass("behind", struct, modules, values | own, level)

        yield fill(f"Beyond<{depths}>", depth_mip, 0)
        for layer, name in enumerate(images, 1):
            if weighted:
                yield fill(f"Weighted<{depths}, {SAMPLES[targets.samples]}>", 0, layer, light=read[name])
            else:
                yield mean_pass(inputs, read[name], behind.level(0, layer))
        if weighted:
            yield fill(f"Weights<{depths}>", 0, behind.layers - 1)
        for layer in range(behind.layers):
            levels = [behind.level(mip, layer) for mip in range(0 if layer else depth_mip, mips)]
            yield from halving_passes(inputs, "behind", levels)

    writes = {"behind": ImageSpec(Format.RGBA16F, layers=1 + len(images) + weighted, mips=mips)}
    return Step("behind", encode, (*images, "z", wall, next_wall), writes)
