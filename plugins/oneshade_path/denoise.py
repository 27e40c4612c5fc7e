"""The pass `denoise`."""

from collections.abc import Iterator

from oneshade.device import Command, Format
from oneshade.pipeline import FrameInputs, ImageSpec, Pass, Resources, Step
from oneshade_path.film import GUIDES

_ROUNDS = 4


def step(inputs: FrameInputs, denoise: Pass) -> Step:
    if inputs.options.pipeline != "path":
        return Step("denoise", lambda *_: ())  # There is no noise.

    def encode(read: Resources, written: Resources) -> Iterator[Command]:
        images = {name.removeprefix("path."): image for name, image in read.items()}

        def run(struct: str, target: str, **values: object) -> Command:
            modules, fields = denoise.model.modules, {**denoise.values, **images, **values}
            return inputs.shaders.pixel_pass("denoise", struct, modules, fields, written[target])

        light, spare = scratch
        yield run("DenoiseSplit", light)
        for octave in range(_ROUNDS):
            yield run("Denoise", spare, reach=1 << octave, light=written[light])
            light, spare = spare, light
        yield run("DenoiseJoin", "radiance", light=written[light])

    scratch = {f"denoise.{name}": ImageSpec(Format.RGBA32F) for name in ("even", "odd")}
    return Step("denoise", encode, ("radiance", *GUIDES), {**scratch, "radiance": None})
