"""The attachments of a raster pass, as targets.slang writes them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from oneshade.device import Attachment, ColorTarget, Command, DepthState, Draw, Format, RenderPass
from oneshade.pipeline import (
    Encoding,
    FrameInputs,
    ImageSpec,
    OutputGroup,
    Over,
    Resources,
    Specialization,
    Step,
    Unit,
    alias,
    constants,
    tonemap_of,
)

_FORMATS = {
    Encoding.COLOR: Format.RGBA8,
    Encoding.DISPLAYED: Format.RGBA16U,
    Encoding.RADIANCE: Format.RGBA32F,
    Encoding.SAMPLES: Format.RGBA16F,
    Encoding.WIDE_SAMPLES: Format.RGBA16F,
}
Draws = Callable[[Resources], Sequence[Draw]]
NO_GEOMETRY = OutputGroup({}, Specialization())
# The library's `ISamples` for colour and for depth, by their samples.
SAMPLES, DEPTHS = {1: "OneSample", 4: "FourSamples"}, {1: "OneDepth", 4: "FourDepths"}


class Targets(NamedTuple):
    """Light in an `encoding`, if there is any, and then the `geometry` outputs."""

    inputs: FrameInputs
    encoding: Encoding | None
    geometry: OutputGroup
    samples: int

    @property
    def formats(self) -> dict[str, Format]:
        if self.encoding is None:
            return self.geometry.formats
        light = Format.R32U if self._packs else _FORMATS[self.encoding]
        return dict.fromkeys(self.encoding.value, light) | self.geometry.formats

    @property
    def specs(self) -> dict[str, ImageSpec]:
        return {name: ImageSpec(format, samples=self.samples) for name, format in self.formats.items()}

    @property
    def specialization(self) -> Specialization:
        light = {f"WRITES_{self.encoding.name}": True} if self.encoding else {}
        floats = self.encoding not in (None, Encoding.DISPLAYED) and not self._packs
        variant = self.geometry.specialization
        variant += constants(PACKED_COLOR=self._packs, **light, WRITES_FLOATS=floats)
        if self.encoding in (Encoding.COLOR, Encoding.DISPLAYED):
            tonemap = tonemap_of(self.inputs)
            variant += alias("Tonemap : ITonemap", tonemap.slang_name, tonemap.modules())
        return variant

    def color_targets(self, blend: Literal["over"] | None = None) -> tuple[ColorTarget, ...]:
        return tuple([ColorTarget(format, blend) for format in self.formats.values()])

    def cleared(self, written: Resources) -> tuple[Attachment, ...]:
        """Attachments that start empty, or for `color`, as the background."""
        clears = {"color": self.inputs.options.shown_backdrop}
        return tuple(
            Attachment(written[name].level(), clears.get(name, (0, 0, 0, 0))) for name in self.formats
        )

    def backdrop(self, label: str, unit: Unit, blend: Literal["over"] | None = None, **blocks: Any) -> Draw:
        """A draw that fills all that opaque surfaces have left."""
        shaders, depth = self.inputs.shaders, DepthState(write=False)
        pipeline = shaders.raster_pipeline(
            unit, targets=self.color_targets(blend), depth=depth, samples=self.samples, label=label
        )
        return Draw(pipeline, shaders.bind(pipeline.program, **blocks), 3)

    def step_over(self, name: str, draws: Draws, reads: tuple[str, ...], key: object, z: str = "z") -> Step:
        """A step that goes on drawing over these images, against the depth image `z`."""

        def encode(read: Resources, written: Resources) -> Iterator[Command]:
            colors = tuple(Attachment(written[image].level(), None) for image in self.formats)
            yield RenderPass(name, colors, tuple(draws(read)), Attachment(written[z].level(), None))

        return Step(name, encode, reads, {image: Over(image) for image in (*self.formats, z)}, key=key)

    @property
    def _packs(self) -> bool:
        """A packed colour can only be cleared to zero on every API."""
        starts_clear = isinstance(self.inputs.options.background, str)
        return self.encoding is Encoding.COLOR and starts_clear and packs_color(self.inputs)


def packs_color(inputs: FrameInputs) -> bool:
    """Whether `color` is better written as one integer, which no pass could read."""
    return inputs.workarounds.packed_color and not inputs.passes
