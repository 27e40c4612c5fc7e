"""The rasteriser: which steps a frame takes, forward or deferred."""

from collections.abc import Iterator

from oneshade.pipeline import GEOMETRY_OUTPUTS, Encoding, FrameInputs, Step, Task, display_steps
from oneshade_raster.deferred.steps import DeferredFrame
from oneshade_raster.deferred.variants import VariantSorter, is_worth_deferring
from oneshade_raster.forward import geometry_step, opaque_step
from oneshade_raster.lighting import LightingSync
from oneshade_raster.order import DrawSorter
from oneshade_raster.targets import Targets
from oneshade_raster.transparency import transparent_steps


class Rasterizer:
    """Draws opaque surfaces, and blends the rest over them. With `deferred` None, each frame chooses."""

    def __init__(self, deferred: bool | None) -> None:
        self._deferred = deferred
        self._sorter, self._lighting, self._variants = DrawSorter(), LightingSync(), VariantSorter()

    def steps(self, inputs: FrameInputs) -> Iterator[Step | Task]:
        order, wanted = self._sorter.sort(inputs), inputs.wanted
        geometry = tuple([name for name in GEOMETRY_OUTPUTS if name in wanted])
        if len(geometry) == len(wanted):
            yield geometry_step(inputs, order, geometry)
            return

        lighting = self._lighting.update(inputs)
        yield from lighting.steps
        encoding = _cheapest_encoding(inputs, bool(order.transparent))
        # With one sample and one layer, most geometry outputs can be drawn together with the light.
        together = encoding in (Encoding.COLOR, Encoding.RADIANCE) and "normal" not in geometry
        targets = Targets(inputs, encoding, geometry if together else (), inputs.options.antialias)
        variants = None if self._deferred is False else self._variants.sort(inputs.scene)
        if variants and (self._deferred or "gbuffer.key" in wanted or is_worth_deferring(inputs, variants)):
            deferred = DeferredFrame(inputs, order, lighting, variants, targets)
            yield from deferred.steps()
            targets = deferred.targets
        else:
            yield opaque_step(order, lighting, targets)
        if geometry and not targets.geometry:
            yield geometry_step(inputs, order, geometry)
        if order.transparent:
            yield from transparent_steps(order, lighting, targets)
        yield from display_steps(inputs, targets.encoding or encoding)


def _cheapest_encoding(inputs: FrameInputs, blends: bool) -> Encoding:
    """If nothing needs radiance and nothing is blended, surfaces tone map themselves."""
    single = inputs.options.antialias == 1
    if "radiance" in inputs.wanted or any("radiance" in step.writes for step in inputs.passes):
        return Encoding.RADIANCE if single and not blends else Encoding.WIDE_SAMPLES
    if blends:
        return Encoding.SAMPLES
    return Encoding.COLOR if single else Encoding.DISPLAYED
