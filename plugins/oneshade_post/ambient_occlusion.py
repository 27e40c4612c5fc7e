"""The pass `ambient_occlusion`."""

from collections.abc import Iterator

from oneshade.device import Command, Format
from oneshade.pipeline import FrameInputs, ImageSpec, Pass, Resources, Step

# Occlusion is smooth, so a larger picture finds it on a coarser grid, of about this many rows.
_ROWS = 360


def step(inputs: FrameInputs, occlusion: Pass) -> Step:
    width, height = inputs.options.size
    stride = max(1, round(height / _ROWS))
    grid = ImageSpec(Format.RGBA32F, (-(-width // stride), -(-height // stride)))

    def encode(read: Resources, written: Resources) -> Iterator[Command]:
        def run(struct: str, target: str, **values: object) -> Command:
            fields = {**occlusion.values, **read, "stride": stride, **values}
            modules = occlusion.model.modules
            return inputs.shaders.pixel_pass(occlusion.name, struct, modules, fields, written[target])

        yield run("Horizons", "horizons")
        yield run("Pool", "horizons.rows", cells=written["horizons"], axis=(1, 0))
        yield run("Pool", "horizons.blocks", cells=written["horizons.rows"], axis=(0, 1))
        yield run("AmbientOcclusion", "radiance", cells=written["horizons.blocks"])

    scratch = dict.fromkeys(("horizons", "horizons.rows", "horizons.blocks"), grid)
    return Step(occlusion.name, encode, ("radiance", "depth"), {**scratch, "radiance": None})
