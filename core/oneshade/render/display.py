"""The last steps of every pipeline, from the light that it drew to `radiance` and `color`."""

from collections.abc import Iterator
from enum import Enum

import numpy as np

from oneshade import registry
from oneshade.device import Buffer, Command, Format, Texture, TextureView, Usage
from oneshade.hooks import TermType
from oneshade.render.graph import ImageSpec, Resources, Step
from oneshade.render.inputs import FrameInputs
from oneshade.render.shaders import Within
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
    inputs: FrameInputs, encoding: Encoding = Encoding.RADIANCE, packed: bool = False, bounded: bool = False
) -> Iterator[Step]:
    """The steps that make `color` from a pipeline's light, and from wide samples, `radiance`.

    A `packed` colour is one integer, which is only fit to be read back. If the light is `bounded`, all of it
    is on the scene's meshes, and pixels that those cannot reach are not worked out.
    """
    if encoding is Encoding.COLOR:
        return
    tonemap, samples = tonemap_of(inputs).slang_name, _SAMPLES[inputs.options.antialias]
    struct, reads = f"DisplayRadiance<{tonemap}>", encoding.value
    editors = [step for step in inputs.passes if "radiance" in step.writes]
    box = _scene_box(inputs) if bounded else None
    if encoding is Encoding.DISPLAYED:
        struct = "ResolveDisplayed"
    elif encoding is Encoding.RESOLVED:
        struct = "PresentResolved"
    elif encoding is Encoding.SAMPLES:
        struct = f"DisplaySamples<{tonemap}, {samples}>"
    elif encoding is Encoding.WIDE_SAMPLES:
        samples = f"WideSamples<{samples}>"
        within = Within(box, (0, 0, 0, 0)) if box else None
        yield _step(inputs, "resolve", f"Resolve<{samples}>", reads, "radiance", Format.RGBA32F, within)
        if not editors:
            struct = f"DisplaySamples<{tonemap}, {samples}>"
        elif inputs.options.antialias > 1 and all("radiance" in step.reads for step in editors):
            struct, reads = f"DisplayEdited<{tonemap}, {samples}>", (*reads, "radiance")
        else:
            reads = ("radiance",)
    within = Within(box, inputs.options.shown_backdrop) if box and not editors else None
    packed = packed and not (within and any(within.rest))  # Only zero clears an integer alike on every API.
    yield _step(inputs, "display", struct, reads, "color", Format.R32U if packed else Format.RGBA8, within)


def mean_pass(inputs: FrameInputs, samples: Texture, target: TextureView) -> Command:
    """Average each pixel's `samples`, as they are."""
    struct, modules = f"Mean<{_SAMPLES[samples.samples]}>", (source(__file__, "display.slang"),)
    return inputs.shaders.pixel_pass("mean", struct, modules, {"samples": samples}, target)


def _scene_box(inputs: FrameInputs) -> Buffer:
    corners = np.ones((2, 4), np.float32)
    corners[:, :3] = inputs.scene.instances.bounds
    box = inputs.cache.get("scene box", lambda: Buffer(corners.nbytes, Usage.UNIFORM, label="scene box"))
    inputs.gpu.write(box, corners)
    return box


def _step(
    inputs: FrameInputs,
    name: str,
    struct: str,
    reads: tuple[str, ...],
    writes: str,
    format: Format,
    within: Within | None,
) -> Step:
    def encode(read: Resources, written: Resources) -> Iterator[Command]:
        modules = (source(__file__, "display.slang"), *tonemap_of(inputs).modules())
        values = {"backdrop": inputs.options.backdrop, **read}
        yield inputs.shaders.pixel_pass(name, struct, modules, values, written[writes], within)

    return Step(name, encode, reads, {writes: ImageSpec(format)}, final=True, key=(struct, within))
