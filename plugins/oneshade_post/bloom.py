"""The pass `bloom`."""

import math
from collections.abc import Iterator

from oneshade.device import Command, Format
from oneshade.pipeline import FrameInputs, ImageSpec, Pass, Resources, Step, halving_passes


def step(inputs: FrameInputs, bloom: Pass) -> Step:
    width, height = inputs.options.size
    widest = round(math.log2(max(bloom.values["radius"] * height, 2)))
    sizes = [(-(-width >> octave), -(-height >> octave)) for octave in range(widest + 1)]

    def encode(read: Resources, written: Resources) -> Iterator[Command]:
        def run(struct: str, target: str, **values: object) -> Command:
            fields = {**bloom.values, **read, **values}
            return inputs.shaders.pixel_pass("bloom", struct, bloom.model.modules, fields, written[target])

        octaves = [written[f"bloom.octave{octave}"] for octave in range(widest + 1)]
        yield run("Scatter", "bloom.octave0")
        yield from halving_passes(inputs, "bloom", [octave.level() for octave in octaves])
        # Equal light in every octave falls off as the inverse square, as glare does in the eye.
        glow = octaves[widest]
        for octave in reversed(range(1, widest)):
            name, share = f"bloom.glow{octave}", 1 / (widest - octave + 1)
            yield run("Widen", name, share=share, octave=octaves[octave], wider=glow)
            glow = written[name]
        yield run("Bloom", "radiance", scattered=octaves[0], glow=glow)

    scratch = {f"bloom.octave{octave}": ImageSpec(Format.RGBA32F, size) for octave, size in enumerate(sizes)}
    scratch |= {
        f"bloom.glow{octave}": ImageSpec(Format.RGBA32F, sizes[octave]) for octave in range(1, widest)
    }
    return Step("bloom", encode, ("radiance",), {**scratch, "radiance": None})
