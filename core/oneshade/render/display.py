"""The last steps of every pipeline, from the light that it drew to `radiance` and `color`."""

from collections.abc import Iterator
from enum import Enum

from oneshade import registry
from oneshade.device import Command, Format, Texture, TextureView
from oneshade.hooks import TermType
from oneshade.render.graph import ImageSpec, Resources, Step
from oneshade.render.inputs import FrameInputs
from oneshade.shading.specialization import source

_SAMPLES = {1: "OneSample", 4: "FourSamples"}


class Encoding(Enum):
    """How a pipeline leaves its light, always premultiplied by its coverage. A value is the images' names."""

    RADIANCE = ("radiance",)
    """Linear float32, with one sample."""

    SAMPLES = ("samples",)
    """Exposed float16, with `antialias` samples. It can be blended, and is enough for `color`."""

    WIDE_SAMPLES = ("samples.fine", "samples.excess")
    """The same as the two halves of the library's `WideLight`, which is enough for `radiance` too."""

    DISPLAYED = ("displayed",)
    """Tone mapped already, as 16-bit integers, with four samples."""

    RESOLVED = ("resolved",)
    """Tone mapped already, as floats, with one sample."""

    COLOR = ("color",)
    """The finished picture."""


def tonemap_of(inputs: FrameInputs) -> TermType:
    return registry.find_term("tonemap", inputs.options.tonemap)


def display_steps(
    inputs: FrameInputs, encoding: Encoding = Encoding.RADIANCE, packed: bool = False
) -> Iterator[Step]:
    """The steps that make `color` from a pipeline's light, and from wide samples, `radiance`.

    A `packed` colour is one integer, which is only fit to be read back.
    """
    if encoding is Encoding.COLOR:
        return
    tonemap, samples = tonemap_of(inputs).slang_name, _SAMPLES[inputs.options.antialias]
    struct, reads = f"DisplayRadiance<{tonemap}>", encoding.value
    if encoding is Encoding.DISPLAYED:
        struct = "ResolveDisplayed"
    elif encoding is Encoding.RESOLVED:
        struct = "PresentResolved"
    elif encoding is Encoding.SAMPLES:
        struct = f"DisplaySamples<{tonemap}, {samples}>"
    elif encoding is Encoding.WIDE_SAMPLES:
        samples = f"WideSamples<{samples}>"
        yield _step(inputs, "resolve", f"Resolve<{samples}>", reads, "radiance", Format.RGBA32F)
        editors = [step for step in inputs.passes if "radiance" in step.writes]
        if not editors:
            struct = f"DisplaySamples<{tonemap}, {samples}>"
        elif inputs.options.antialias > 1 and all("radiance" in step.reads for step in editors):
            struct, reads = f"DisplayEdited<{tonemap}, {samples}>", (*reads, "radiance")
        else:
            reads = ("radiance",)
    yield _step(inputs, "display", struct, reads, "color", Format.R32U if packed else Format.RGBA8)


def mean_pass(inputs: FrameInputs, samples: Texture, target: TextureView) -> Command:
    """Average each pixel's `samples`, as they are."""
    struct, modules = f"Mean<{_SAMPLES[samples.samples]}>", (source(__file__, "display.slang"),)
    return inputs.shaders.pixel_pass("mean", struct, modules, {"samples": samples}, target)


def _step(
    inputs: FrameInputs, name: str, struct: str, reads: tuple[str, ...], writes: str, format: Format
) -> Step:
    def encode(read: Resources, written: Resources) -> Iterator[Command]:
        modules = (source(__file__, "display.slang"), *tonemap_of(inputs).modules())
        values = {"backdrop": inputs.options.backdrop, **read}
        yield inputs.shaders.pixel_pass(name, struct, modules, values, written[writes])

    return Step(name, encode, reads, {writes: ImageSpec(format)}, final=True, key=struct)
