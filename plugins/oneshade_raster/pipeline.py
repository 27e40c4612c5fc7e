"""The rasteriser: which steps a frame takes, forward or deferred."""

from collections.abc import Iterator, Sequence

from oneshade.device import LIMITS, Format
from oneshade.pipeline import (
    Encoding,
    FrameInputs,
    OutputGroup,
    Step,
    Task,
    display_steps,
    output_groups,
    remembered,
)
from oneshade_raster.deferred.steps import DeferredFrame
from oneshade_raster.deferred.variants import VariantSorter, is_worth_deferring
from oneshade_raster.forward import geometry_step, opaque_step
from oneshade_raster.ground.steps import Ground
from oneshade_raster.lighting import LightingSync
from oneshade_raster.order import DrawSorter
from oneshade_raster.targets import NO_GEOMETRY, Targets, packs_color
from oneshade_raster.transparency import TransparentFrame


class Rasterizer:
    """Draws opaque surfaces, and blends the rest over them. With `deferred` None, each frame chooses."""

    def __init__(self, deferred: bool | None) -> None:
        self._deferred = deferred
        self._sorter, self._lighting, self._variants = DrawSorter(), LightingSync(), VariantSorter()

    def steps(self, inputs: FrameInputs) -> Iterator[Step | Task]:
        order, wanted = self._sorter.sort(inputs), inputs.wanted
        groups = output_groups(wanted)
        if sum([len(group.formats) for group in groups]) == len(wanted - {"velocity"}):
            yield from (geometry_step(inputs, order, group) for group in groups)
            return

        lighting = self._lighting.update(inputs)
        yield from lighting.steps
        encoding = _cheapest_encoding(inputs, bool(order.transparent) or inputs.options.ground)
        targets = Targets(inputs, encoding, _drawn_with_light(groups, encoding), inputs.options.antialias)
        viewed = "gbuffer.key" in wanted
        whole = self._deferred or viewed or inputs.options.antialias > 1
        variants = None if self._deferred is False else self._variants.sort(inputs.scene, whole)
        if variants and _lacks_integer_samples(inputs):
            # Forward gives the same picture. A view of the G-buffer shows only one sample anyway.
            yield DeferredFrame(inputs, order, lighting, variants, targets._replace(samples=1)).fill_step()
            variants = None
        if variants and (self._deferred or viewed or is_worth_deferring(inputs, variants)):
            deferred = DeferredFrame(inputs, order, lighting, variants, targets)
            yield from deferred.steps()
            targets = deferred.targets
        else:
            yield opaque_step(order, lighting, targets)
        yield from (geometry_step(inputs, order, group) for group in groups if group is not targets.geometry)
        if inputs.options.ground:
            yield from self._ground().steps(inputs, lighting, targets)
        if order.transparent:
            yield from TransparentFrame(order, lighting, targets).steps()
        bounded = not inputs.options.ground and inputs.options.background != "environment"
        yield from display_steps(inputs, targets.encoding or encoding, packs_color(inputs), bounded)

    @remembered
    def _ground(self) -> Ground:
        return Ground()


def _drawn_with_light(groups: Sequence[OutputGroup], encoding: Encoding) -> OutputGroup:
    """With one sample and one layer, a lone group can be drawn with the light if there is room for both."""
    if len(groups) != 1 or groups[0].own or encoding not in (Encoding.COLOR, Encoding.RADIANCE):
        return NO_GEOMETRY
    size = sum([format.texel_bytes for format in (Format.RGBA32F, *groups[0].formats.values())])
    exact = "normal" not in groups[0].formats  # A G-buffer would round it.
    return groups[0] if size <= LIMITS.color_bytes_per_sample and exact else NO_GEOMETRY


def _cheapest_encoding(inputs: FrameInputs, blends: bool) -> Encoding:
    """If nothing needs radiance and nothing is blended, surfaces tone map themselves."""
    single = inputs.options.antialias == 1
    if "radiance" in inputs.wanted or any("radiance" in step.writes for step in inputs.passes):
        return Encoding.RADIANCE if single and not blends else Encoding.WIDE_SAMPLES
    if blends or _lacks_integer_samples(inputs):
        return Encoding.SAMPLES
    return Encoding.COLOR if single else Encoding.DISPLAYED


def _lacks_integer_samples(inputs: FrameInputs) -> bool:
    """Whether an anti-aliased frame must do without a G-buffer and `Encoding.DISPLAYED`."""
    return inputs.options.antialias > 1 and not inputs.gpu.adapter.integer_samples
