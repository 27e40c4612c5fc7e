"""The pass `ambient_occlusion`."""

from collections.abc import Iterator

from oneshade.device import Command, Format
from oneshade.pipeline import FrameInputs, ImageSpec, Pass, Resources, Step


def step(inputs: FrameInputs, occlusion: Pass) -> Step:
    def encode(read: Resources, written: Resources) -> Iterator[Command]:
        name, modules, horizons = occlusion.name, occlusion.model.modules, written["horizons"]
        values = {**occlusion.values, **read, "horizons": horizons}
        yield inputs.shaders.pixel_pass(name, "Horizons", modules, values, horizons)
        yield inputs.shaders.pixel_pass(name, "AmbientOcclusion", modules, values, written["radiance"])

    writes = {"horizons": ImageSpec(Format.RGBA32F), "radiance": None}
    return Step(occlusion.name, encode, ("radiance", "depth"), writes)
