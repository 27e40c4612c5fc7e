"""The attachments of a raster pass, as targets.slang writes them."""

from typing import Literal, NamedTuple

from oneshade.color import to_srgb
from oneshade.device import Attachment, ColorTarget, Format
from oneshade.pipeline import (
    GEOMETRY_OUTPUTS,
    Encoding,
    FrameInputs,
    ImageSpec,
    Resources,
    Specialization,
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


class Targets(NamedTuple):
    """Light in an `encoding`, if there is any, and then the `geometry` outputs."""

    inputs: FrameInputs
    encoding: Encoding | None
    geometry: tuple[str, ...]
    samples: int

    @property
    def formats(self) -> dict[str, Format]:
        geometry = {name: GEOMETRY_OUTPUTS[name] for name in self.geometry}
        if self.encoding is None:
            return geometry
        return (
            dict.fromkeys(self.encoding.value, Format.R32U if self._packs else _FORMATS[self.encoding])
            | geometry
        )

    @property
    def specs(self) -> dict[str, ImageSpec]:
        return {name: ImageSpec(format, samples=self.samples) for name, format in self.formats.items()}

    @property
    def specialization(self) -> Specialization:
        names = [self.encoding.name] if self.encoding else []
        variant = constants(
            PACKED_COLOR=self._packs, **{f"WRITES_{name.upper()}": True for name in (*names, *self.geometry)}
        )
        variant += constants(
            WRITES_FLOATS=self.encoding not in (None, Encoding.DISPLAYED) and not self._packs
        )
        if self.encoding in (Encoding.COLOR, Encoding.DISPLAYED):
            tonemap = tonemap_of(self.inputs)
            variant += alias("Tonemap : ITonemap", tonemap.struct_name, tonemap.modules())
        return variant

    def color_targets(self, blend: Literal["over"] | None = None) -> tuple[ColorTarget, ...]:
        return tuple([ColorTarget(format, blend) for format in self.formats.values()])

    def cleared(self, written: Resources) -> tuple[Attachment, ...]:
        """Attachments that start empty, or for `color`, as the background."""
        *linear, alpha = self.inputs.options.backdrop
        red, green, blue = (to_srgb(linear) * 255).round().tolist()
        clears = {"color": (red / 255, green / 255, blue / 255, alpha)}
        return tuple(
            Attachment(written[name].level(), clears.get(name, (0, 0, 0, 0))) for name in self.formats
        )

    @property
    def _packs(self) -> bool:
        """A packed colour is only fit to be read back, and can only be cleared to zero on every API."""
        inputs = self.inputs
        alone = isinstance(inputs.options.background, str) and not inputs.passes
        return self.encoding is Encoding.COLOR and inputs.workarounds.packed_color and alone
