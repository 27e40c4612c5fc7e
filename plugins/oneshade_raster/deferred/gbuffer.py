"""The images of gbuffer.slang, and the pass that shows them."""

from collections.abc import Iterator
from typing import NamedTuple

from oneshade.device import Command, Format, Texture
from oneshade.errors import Error
from oneshade.pipeline import FrameInputs, ImageSpec, Pass, Resources, Step


class Layout(NamedTuple):
    """Which images a G-buffer has."""

    samples: int
    detailed: bool

    @property
    def images(self) -> tuple[str, ...]:
        """In the order of `Attachments`. Each is named after the field that takes it."""
        words = ("key", "detail") if self.detailed else ("key",)
        halves = ("",) if self.samples == 1 else ("", "_low")
        return tuple(f"gbuffer.{word}{half}" for word in words for half in halves)

    @property
    def format(self) -> Format:
        return Format.RGBA32U if self.samples == 1 else Format.RGBA16U

    @property
    def struct(self) -> str:
        return f"{'Plain' if self.samples == 1 else 'Multisampled'}GBuffer<{str(self.detailed).lower()}>"

    def values(self, read: Resources) -> dict[str, Texture]:
        """For the fields of `struct`. The key stands in for detail that there is not."""
        return {name.replace("key", "detail"): read[name] for name in self.images} | dict(read)


def view_step(inputs: FrameInputs, view: Pass) -> Step:
    if inputs.options.pipeline in ("forward", "path"):
        raise Error(
            f"The pass 'gbuffer' shows the G-buffer, and the {inputs.options.pipeline} pipeline has none. "
            "Use pipeline='deferred', or --pipeline deferred."
        )
    layout = Layout(inputs.options.antialias if inputs.gpu.adapter.integer_samples else 1, detailed=True)

    def encode(read: Resources, written: Resources) -> Iterator[Command]:
        values: dict[str, float | Texture] = {**view.values, **read}
        struct = f"GBufferView<{layout.struct}>"
        yield inputs.shaders.pixel_pass("gbuffer view", struct, view.model.modules, values, written["color"])

    return Step("gbuffer view", encode, layout.images, {"color": ImageSpec(Format.RGBA8)})
