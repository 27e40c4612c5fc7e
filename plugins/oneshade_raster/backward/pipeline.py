"""The steps of a backward pass: find what each sample shows, then run those surfaces' shaders backward."""

from collections.abc import Iterator
from functools import cache

from oneshade.device import Attachment, Buffer, ColorTarget, Command, DepthState, Draw, Format, RenderPass
from oneshade.errors import Error
from oneshade.pipeline import (
    Derivative,
    FrameInputs,
    GradientSums,
    ImageSpec,
    MeshPass,
    Over,
    Resources,
    Specialization,
    Step,
    Task,
    Tracking,
    alias,
    constants,
    source,
)
from oneshade_raster.backward.environment import environment_parts
from oneshade_raster.lighting import Lighting, LightingSync
from oneshade_raster.order import DrawOrder, DrawSorter
from oneshade_raster.targets import SAMPLES

_TESTED = DepthState(write=False)


class BackwardRasterizer:
    """Adds the gradients of opaque and masked surfaces, and of the sky, to `inputs.sums`."""

    environment_parts = staticmethod(environment_parts)

    def __init__(self) -> None:
        self._sorter, self._lighting = DrawSorter(), LightingSync()

    def steps(self, inputs: FrameInputs) -> Iterator[Step | Task]:
        assert inputs.sums
        order = self._sorter.sort(inputs)
        if order.transparent:
            material = inputs.scene.instances.items.materials[order.transparent[0].material.index]
            raise Error(
                f"Gradients cover opaque and masked surfaces, but {material!r} is in view, and is blended or "
                'lets light through. Hide it, or give it alpha_mode="mask" or "opaque".'
            )
        if inputs.sums.lights and inputs.options.ground and inputs.options.background == "environment":
            raise Error(
                "Lights have no gradient in a background that the ground shades. Turn one of those off."
            )
        lighting = self._lighting.update(inputs)
        yield from lighting.steps
        yield _stamp_step(inputs, order)
        yield _backward_step(inputs, inputs.sums, order, lighting)


def _stamp_step(inputs: FrameInputs, order: DrawOrder) -> Step:
    samples = inputs.options.antialias

    def encode(read: Resources, written: Resources) -> Iterator[Command]:
        targets, ids = (ColorTarget(Format.RGBA16F),), constants(HAS_IDS=True)
        solid, cut_out = (
            MeshPass(inputs, source(__file__, name), targets, ids, samples=samples, materials=masked)
            for name, masked in (("stamp_solid.slang", False), ("stamp_cut_out.slang", True))
        )
        draws = [
            (cut_out if b.material.instance.alpha_mode == "mask" else solid).draw(b) for b in order.opaque
        ]
        stamps, z = (Attachment(written[name].level()) for name in ("stamps", "z"))
        yield RenderPass("stamps", (stamps,), tuple(draws), z)

    writes = {
        "stamps": ImageSpec(Format.RGBA16F, samples=samples),
        "z": ImageSpec(Format.DEPTH32F, samples=samples),
    }
    return Step("stamps", encode, (), writes, key=order)


def _backward_step(inputs: FrameInputs, sums: GradientSums, order: DrawOrder, lighting: Lighting) -> Step:
    samples = inputs.options.antialias
    shared = lighting.specialization + constants(TRANSMITS=False, HAS_IDS=True, RUNS_BACKWARD=True)
    shared += alias("Stamps : ISamples", SAMPLES[samples], imports=["oneshade.scene.samples"])

    def variant(tracking: Tracking, function: str, argument: str) -> Specialization:
        derivative = Derivative(function, argument, sums.most_turns)
        return shared + tracking.specialization + Specialization(derivative=derivative)

    def encode(read: Resources, written: Resources) -> Iterator[Command]:
        values = {"lighting": lighting.values, "stamps": read["stamps"], "d_radiance": sums.d_radiance}

        @cache
        def surfaces(tracking: Tracking) -> MeshPass:
            own = variant(tracking, "surface_radiance", "Fragment")
            blocks = {"reverse": values | {"sums": sums.values(tracking)}}
            return MeshPass(inputs, source(__file__, "surface.slang"), (), own, blocks, _TESTED, samples)

        def sky(tracking: Tracking) -> Draw:
            entries = {"vertex": "sky_vertex", "fragment": "sky_backward"}
            own = variant(tracking, "sky_radiance", "Varyings")
            unit = own.unit(source(__file__, "sky.slang"), *entries.values())
            pipeline = inputs.shaders.raster_pipeline(unit, depth=_TESTED, samples=samples, **entries)
            reverse = values | {"sums": sums.values(tracking)}
            bindings = inputs.shaders.bind(pipeline.program, sky=lighting.sky_values(inputs), reverse=reverse)
            return Draw(pipeline, bindings, 3)

        tracked = ((batch, sums.materials.get(batch.material.index, sums.lights)) for batch in order.opaque)
        draws = [surfaces(tracking).draw(batch) for batch, tracking in tracked if tracking]
        if sums.lights and inputs.options.background == "environment":
            draws.append(sky(sums.lights))
        yield RenderPass("backward", (), tuple(draws), Attachment(written["tested"].level(), None))

    writes: dict[str, Buffer | Over] = {"sums": sums.buffer, "tested": Over("z")}
    return Step("backward", encode, ("stamps", *lighting.reads), writes, key=(order, lighting.key, sums))
