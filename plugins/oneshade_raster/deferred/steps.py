"""The steps that fill a G-buffer and light it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from oneshade.device import Attachment, ColorTarget, Command, DepthState, Draw, Format, RenderPass
from oneshade.pipeline import (
    Encoding,
    FrameInputs,
    ImageSpec,
    MeshPass,
    Over,
    Resources,
    Step,
    alias,
    constants,
    source,
    upload,
)
from oneshade_raster.deferred.gbuffer import Layout
from oneshade_raster.deferred.variants import INDEX_BITS, Variants
from oneshade_raster.forward import opaque_draws
from oneshade_raster.lighting import CARRIED_LIGHT_ROWS, Lighting
from oneshade_raster.order import DrawOrder
from oneshade_raster.targets import NO_GEOMETRY, Targets


class DeferredFrame:
    """Lights each visible surface once, in one draw for each shader, however many materials share it.

    It writes `z` and `targets`. Those are the `offered` ones, but that it may resolve the samples itself,
    and leaves `object_id` to another step if the G-buffer has no room for it.
    """

    def __init__(
        self, inputs: FrameInputs, order: DrawOrder, lighting: Lighting, variants: Variants, offered: Targets
    ) -> None:
        self._inputs, self._order, self._lighting, self._variants = inputs, order, lighting, variants
        self._viewed = "gbuffer.key" in inputs.wanted
        self._layout = Layout(offered.samples, self._viewed or variants.detailed)
        self._tiled = offered.samples > 1 or variants.several
        self._key = order, lighting.key
        # Lighting resolves the samples itself if nothing else is drawn on them, which is much faster.
        self._resolves = (
            offered.encoding is Encoding.DISPLAYED
            and inputs.options.background != "environment"
            and variants.batches.issuperset(order.opaque)
        )
        # Large tiles waste less along their diagonals, and small ones less around edges.
        self._tile = 32 if self._resolves else 16
        self.targets = offered._replace(encoding=Encoding.RESOLVED) if self._resolves else offered
        if "object_id" in offered.geometry.formats and not self._holds_ids():
            self.targets = offered._replace(geometry=NO_GEOMETRY)

    def fill_step(self) -> Step:
        """Writes the G-buffer and `z`."""
        layout = self._layout
        formats = dict.fromkeys(layout.images, layout.format) | {"z": Format.DEPTH32F}
        writes = {name: ImageSpec(format, samples=layout.samples) for name, format in formats.items()}
        return Step("gbuffer", self._fill, (), writes, key=self._key)

    def steps(self) -> Iterator[Step]:
        layout, targets, (width, height) = self._layout, self.targets, self._inputs.options.size
        yield self.fill_step()
        reads = (*self._lighting.reads, *layout.images)
        if self._tiled:
            tiles = ImageSpec(Format.RGBA32F, (-(-width // self._tile), -(-height // self._tile)))
            found = {"surfaces": ImageSpec(Format.RGBA32F), "tiles": tiles}
            yield Step("tiles", self._find_tiles, layout.images, found)
            reads += ("surfaces", "tiles")
        if self._resolves:
            resolved = ImageSpec(Format.RGBA16F if self._variants.several else Format.RGBA32F)
            yield Step("lighting", self._light_and_resolve, reads, {"resolved": resolved}, key=self._key)
        else:
            yield Step("lighting", self._light, reads, {**targets.specs, "z": Over("z")}, key=self._key)

    def _holds_ids(self) -> bool:
        ids = self._inputs.scene.instances.items.node_id
        return not self._layout.detailed and ids.max(initial=0) < 1 << 16

    def _flags(self) -> dict[str, bool]:
        return {"DETAILED": self._layout.detailed, "TANGENTS": self._viewed or self._variants.directional}

    def _fill(self, read: Resources, written: Resources) -> Iterator[Command]:
        inputs, layout, variants = self._inputs, self._layout, self._variants
        items, slots = inputs.scene.instances.items, inputs.scene.batches.draws.items
        ids = items.node_id[slots].astype(np.uint32) << INDEX_BITS | variants.indices[items.material[slots]]
        split = constants(SPLIT=layout.samples > 1, SPLIT_DETAIL=layout.samples > 1 and layout.detailed)
        meshes = MeshPass(
            inputs,
            source(__file__, "fill.slang"),
            (ColorTarget(layout.format),) * len(layout.images),
            split + constants(HAS_IDS=True, INDEX_BITS=INDEX_BITS, **self._flags()),
            {"objects": {"ids": upload(inputs.gpu, ids, "material indices")}},
            samples=layout.samples,
            sealed=self._order.sealed,
        )
        # Lighting reads only what passes the depth test. Tiles and views look everywhere.
        clear = (0, 0, 0, 0) if self._tiled or self._viewed else None
        colors = tuple(Attachment(written[name].level(), clear) for name in layout.images)
        draws = meshes.draws([batch for batch in self._order.opaque if batch in variants.batches])
        yield RenderPass("gbuffer", colors, draws, Attachment(written["z"].level()))

    def _find_tiles(self, read: Resources, written: Resources) -> Iterator[Command]:
        run, modules = self._inputs.shaders.pixel_pass, (source(__file__, "tiles.slang"),)
        values = {"variant_mask": (1 << self._variants.bits) - 1, **self._layout.values(read)}
        yield run("surfaces", f"Surfaces<{self._layout.struct}>", modules, values, written["surfaces"])
        yield run(
            "tiles", f"Tiles<{self._tile}>", modules, {"surfaces": written["surfaces"]}, written["tiles"]
        )

    def _light(self, read: Resources, written: Resources) -> Iterator[Command]:
        """Lights the G-buffer, then draws the opaque surfaces that are not in it, and the sky."""
        targets = self.targets
        state = {
            "targets": targets.color_targets(),
            "depth": DepthState("less", write=False),
            "samples": targets.samples,
        }
        entry = "plain" if targets.samples == 1 else "multisampled"
        draws = self._lighting_draws(read, targets, entry, state)
        draws += opaque_draws(self._order, self._lighting, targets, self._variants.batches)
        yield RenderPass("lighting", targets.cleared(written), draws, Attachment(written["z"].level(), None))

    def _light_and_resolve(self, read: Resources, written: Resources) -> Iterator[Command]:
        """Lights the G-buffer into one sample a pixel. Variants that meet in a pixel add up."""
        target = ColorTarget(written["resolved"].format, "add" if self._variants.several else None)
        displayed = self.targets._replace(encoding=Encoding.DISPLAYED)
        draws = self._lighting_draws(read, displayed, "resolved", {"targets": (target,)})
        yield RenderPass("lighting", (Attachment(written["resolved"].level()),), draws)

    def _lighting_draws(
        self, read: Resources, targets: Targets, entry: str, state: dict[str, Any]
    ) -> tuple[Draw, ...]:
        inputs, variants, materials = self._inputs, self._variants, self._inputs.scene.materials.layout
        shared = self._lighting.specialization + targets.specialization + inputs.workarounds.specialization
        shared += constants(TILED=self._tiled, TILE=self._tile, RESOLVES=self._resolves, **self._flags())
        shared += constants(MATERIAL_ROWS=materials.rows, TRANSMITS=False)
        shared += inputs.workarounds.carried_rows(CARRIED_LIGHT_ROWS * self._lighting.fixed_lights)
        shared += alias(
            "GBuffer : IGBuffer", self._layout.struct, imports=["oneshade_raster.deferred.gbuffer"]
        )
        across, down = read["tiles"].size if self._tiled else (0, 0)
        values = {
            "bits": variants.bits,
            "tiles_across": across,
            "camera": inputs.shaders.camera,
            "materials": materials.table,
        }
        values |= self._layout.values(read)
        seen, draws = {batch.material.index for batch in self._order.opaque if batch in variants.batches}, []
        for number, (shader, members) in enumerate(variants.members.items()):
            if not seen.isdisjoint(members):
                unit = (shared + shader.specialization).unit(source(__file__, "light.slang"), "vertex", entry)
                label = " lit deferred by ".join(shader.names)
                pipeline = inputs.shaders.raster_pipeline(unit, fragment=entry, label=label, **state)
                own = values | {"number": number, "first": members[0]}
                bindings = inputs.shaders.bind(pipeline.program, variant=own, lighting=self._lighting.values)
                draws.append(Draw(pipeline, bindings, 6 * across * down or 3, instances=pipeline.samples))
        return tuple(draws)
