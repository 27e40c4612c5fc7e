"""The deferred pipeline: the forward one, with a G-buffer for the opaque surfaces that fit it."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from oneshade.device import Attachment, ColorTarget, Command, DepthState, Draw, Format, RenderPass
from oneshade.render import Context, Images, Over, Step, Target
from oneshade.render.arrays import upload
from oneshade.render.context import declarations, source
from oneshade_raster import targets
from oneshade_raster.deferred.choice import Load, is_detailed, repays
from oneshade_raster.deferred.gbuffer import Layout
from oneshade_raster.deferred.variants import Variant, Variants
from oneshade_raster.forward import Forward
from oneshade_raster.painter import Painter
from oneshade_raster.punctual import MOST_FIXED
from oneshade_raster.stage import Batch
from oneshade_slang import Source, Unit

_MODULES = (source(__file__, "tiles.slang"),)


class Deferred(Forward):
    """Lights each visible surface once, in one draw for each shader, however many materials share it.

    Unless it is to defer `always`, it draws forward the frames for which that is faster.
    """

    def __init__(self, context: Context, always: bool) -> None:
        super().__init__(context)
        self.variants = Variants()
        self._always = self._deferring = always
        self._load: tuple[list[Batch], Load] | None = None

    def update(self) -> Hashable:
        key = super().update()
        self._deferring = self._always or "gbuffer.key" in self.context.wanted or self._repays()
        if self._deferring:
            self.variants.update(self.context, self.stage.looks)
        return key, self._deferring, self.variants.revision

    def _repays(self) -> bool:
        if self._load is None or self._load[0] is not self.stage.batches:
            self._load = self.stage.batches, Load.of(self.stage.batches)
        return repays(self.context, self._load[1], len(self.context.lights) > MOST_FIXED)

    def light_image(self) -> str:
        """Lighting resolves the samples itself if nothing else is drawn on them, which is much faster."""
        light = super().light_image()
        alone = self.context.options.background != "environment" and all(map(self._defers, self.order.opaque))
        return "resolved" if self._deferring and light == "displayed" and alone else light

    def opaque_steps(self, light: str, geometry: Sequence[str]) -> Iterator[Step]:
        if not self._deferring:
            yield from super().opaque_steps(light, geometry)
            return
        context, samples = self.context, self.context.options.antialias
        # From all batches, seen or not, so that a moving camera compiles nothing.
        fitting = [batch for batch in self.stage.batches if self._defers(batch)]
        viewed = "gbuffer.detail" in context.wanted
        self._layout = Layout(samples, viewed or any(map(is_detailed, fitting)))
        self._tiled = samples > 1 or self.variants.several
        self._resolves = light == "resolved"
        # Large tiles waste less along their diagonals, and small ones less around edges.
        self._tile = 32 if self._resolves else 16
        self._constants = {
            "DETAILED": self._layout.detailed,
            "TANGENTS": viewed or any(batch.look.bound.directional for batch in fitting),
        }
        has_ids = not self._layout.detailed and context.items.node_id.max(initial=0) < 1 << 16
        along = self.rides_along(light, geometry) and (has_ids or "object_id" not in geometry)

        deferred = [batch for batch in self.order.opaque if self._defers(batch)]
        rest = [batch for batch in self.order.opaque if not self._defers(batch)]
        yield self._fill_step(deferred)
        if self._tiled:
            yield self._tiles_step()
        if self._resolves:
            yield self._resolving_step(deferred)
        else:
            yield self._lighting_step([light, *(geometry if along else ())], deferred, rest)
        if geometry and not along:
            yield self.geometry_step(geometry)

    def _defers(self, batch: Batch) -> bool:
        return batch.look in self.variants.index and batch.geometry.topology == "triangles"

    def _fill_step(self, batches: Sequence[Batch]) -> Step:
        context, stage, layout = self.context, self.stage, self._layout

        def encode(_: Images, written: Images) -> Iterator[Command]:
            indices = np.array([self.variants.index.get(look, 0) for look in stage.looks.all], np.uint32)
            ids = upload(context.gpu, stage.node_ids << 16 | indices[stage.materials], "material indices")
            painter = Painter(
                context,
                stage,
                (source(__file__, "fill.slang"),),
                {"WRITES_OBJECT_ID": True, "MULTISAMPLED": layout.samples > 1, **self._constants},
                scene={"ids": ids},
                targets=(ColorTarget(layout.format),) * len(layout.images),
                samples=layout.samples,
            )
            # Lighting reads only what passes the depth test. Tiles and views look everywhere.
            clear = (0, 0, 0, 0) if self._tiled or "gbuffer.key" in context.wanted else None
            colors = tuple(Attachment(written[name].level(), clear) for name in layout.images)
            yield RenderPass("gbuffer", colors, painter.draws(batches), Attachment(written["z"].level()))

        formats = dict.fromkeys(layout.images, layout.format) | {"z": Format.DEPTH32F}
        writes = {name: Target(format, samples=layout.samples) for name, format in formats.items()}
        return Step("gbuffer", encode, (), writes)

    def _tiles_step(self) -> Step:
        def encode(read: Images, written: Images) -> Iterator[Command]:
            struct, mask = f"Surfaces<{self._layout.struct}>", (1 << self.variants.bits) - 1
            surfaces, run = written["surfaces"], self.context.pixel_pass
            yield run(
                "surfaces", struct, _MODULES, {"variant_mask": mask, **self._layout.values(read)}, surfaces
            )
            yield run("tiles", f"Tiles<{self._tile}>", _MODULES, {"surfaces": surfaces}, written["tiles"])

        width, height = self.context.options.size
        tiles = Target(Format.RGBA32F, (-(-width // self._tile), -(-height // self._tile)))
        writes = {"surfaces": Target(Format.RGBA32F), "tiles": tiles}
        return Step("tiles", encode, self._layout.images, writes)

    def _lighting_step(self, names: Sequence[str], deferred: Sequence[Batch], rest: Sequence[Batch]) -> Step:
        """Lights the G-buffer, then draws the opaque surfaces that are not in it, and the sky."""
        samples = self._layout.samples

        def encode(read: Images, written: Images) -> Iterator[Command]:
            draws = self._lighting_draws(
                deferred,
                names,
                read,
                fragment="plain" if samples == 1 else "multisampled",
                targets=tuple(ColorTarget(targets.FORMATS[name]) for name in names),
                depth=DepthState("less", write=False),
                samples=samples,
            )
            draws += self.painter(names, samples).draws(rest) + self.lighting.sky(names, samples)
            colors = tuple(targets.cleared(self.context, name, written) for name in names)
            yield RenderPass("lighting", colors, draws, Attachment(written["z"].level(), None))

        reads = (*self._layout.images, *(("surfaces", "tiles") if self._tiled else ()))
        writes = {name: Target(targets.FORMATS[name], samples=samples) for name in names}
        return Step("lighting", encode, reads, {**writes, "z": Over("z")})

    def _resolving_step(self, deferred: Sequence[Batch]) -> Step:
        """Lights the G-buffer into one sample a pixel. Variants that meet in a pixel add up."""
        target = ColorTarget(Format.RGBA16F, "add") if self.variants.several else ColorTarget(Format.RGBA32F)

        def encode(read: Images, written: Images) -> Iterator[Command]:
            draws = self._lighting_draws(
                deferred, ["displayed"], read, fragment="resolved", targets=(target,)
            )
            yield RenderPass("lighting", (Attachment(written["resolved"].level()),), draws)

        reads = (*self._layout.images, "surfaces", "tiles")
        return Step("lighting", encode, reads, {"resolved": Target(target.format)})

    def _lighting_draws(
        self, batches: Sequence[Batch], names: Sequence[str], read: Images, **state: Any
    ) -> tuple[Draw, ...]:
        seen = {batch.look for batch in batches}
        variants = (variant for variant in self.variants.all if not seen.isdisjoint(variant.looks))
        return tuple(self._lighting_draw(variant, names, read, state) for variant in variants)

    def _lighting_draw(
        self, variant: Variant, names: Sequence[str], read: Images, state: dict[str, Any]
    ) -> Draw:
        context, shader = self.context, variant.shader
        constants = targets.constants(context, names) | self.lighting.constants | self._constants
        constants |= {"TILED": self._tiled, "TILE": self._tile, "RESOLVES": self._resolves}
        parts = (
            declarations(**constants, GBuffer=self._layout.struct, ROWS=variant.rows),
            Source(shader.declaration(), "<material>"),
            source(targets.__file__, "targets.slang"),
            *self.lighting.parts,
            source(__file__, "light.slang"),
        )
        modules = (*_MODULES, *shader.modules, *targets.modules(context, names))
        pipeline = context.raster_pipeline(
            Unit(parts, ("vertex", state["fragment"]), tuple(dict.fromkeys(modules))),
            **state,
            label=f"{shader.material} lit deferred by {shader.brdf}",
        )
        across, down = read["tiles"].size if self._tiled else (0, 0)
        scene = {
            "number": variant.number,
            "bits": self.variants.bits,
            "tiles_across": across,
            "camera": context.camera_buffer,
            "numbers.texels": variant.numbers,
            **self._layout.values(read),
        }
        groups = {"scene": scene, "lighting": self.lighting.values(), "tables": context.tables.values}
        bindings = context.gpu.bind_all(pipeline.program, groups)
        return Draw(pipeline, bindings, 6 * across * down or 3, instances=pipeline.samples)
