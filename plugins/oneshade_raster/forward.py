"""Steps that shade surfaces as they draw them."""

import dataclasses
from collections.abc import Iterator, Mapping, Set
from typing import Any

from oneshade.device import Attachment, Command, Draw, Format, RenderPass
from oneshade.pipeline import (
    Batch,
    FrameInputs,
    ImageSpec,
    MeshPass,
    OutputGroup,
    Resources,
    Step,
    constants,
    source,
)
from oneshade_raster.lighting import CARRIED_LIGHT_ROWS, Lighting
from oneshade_raster.order import DrawOrder
from oneshade_raster.targets import Targets


def forward_pass(
    lighting: Lighting, targets: Targets, behind: Mapping[str, Any] | None = None, **flags: bool
) -> MeshPass:
    """Draws lit surfaces. Those that transmit need what is `behind` them; `flags` are forward.slang's."""
    own = constants(TRANSMITS=behind is not None, HAS_IDS="object_id" in targets.geometry.formats, **flags)
    return MeshPass(
        targets.inputs,
        source(__file__, "forward.slang"),
        targets.color_targets(),
        lighting.specialization + targets.specialization + own,
        {"forward": {"lighting": lighting.values, "behind": behind}},
        samples=targets.samples,
        own_rows=CARRIED_LIGHT_ROWS * lighting.fixed_lights,
    )


def opaque_draws(
    order: DrawOrder, lighting: Lighting, targets: Targets, deferred: Set[Batch] = frozenset()
) -> tuple[Draw, ...]:
    """The opaque surfaces that are not `deferred`, and then the sky behind them."""
    left_out = sum(batch.primitives for batch in deferred)
    meshes = dataclasses.replace(forward_pass(lighting, targets), left_out=left_out, sealed=order.sealed)
    batches = [batch for batch in order.opaque if batch not in deferred]
    return meshes.draws(batches) + lighting.sky_draws(targets)


def opaque_step(order: DrawOrder, lighting: Lighting, targets: Targets) -> Step:
    """Writes `targets` and the depth buffer `z`."""

    def encode(read: Resources, written: Resources) -> Iterator[Command]:
        draws = opaque_draws(order, lighting, targets)
        yield RenderPass("opaque", targets.cleared(written), draws, Attachment(written["z"].level()))

    writes = targets.specs | {"z": ImageSpec(Format.DEPTH32F, samples=targets.samples)}
    return Step("opaque", encode, lighting.reads, writes, key=(order, lighting.key))


def geometry_step(inputs: FrameInputs, order: DrawOrder, group: OutputGroup) -> Step:
    """Writes the outputs that anti-aliasing and blending must not mix, from the centre of each pixel."""
    targets = Targets(inputs, None, group, 1)

    def encode(read: Resources, written: Resources) -> Iterator[Command]:
        variant = targets.specialization + constants(HAS_IDS="object_id" in group.formats)
        shader, alone = source(__file__, "geometry.slang"), inputs.options.antialias == 1
        # Without anti-aliasing, these outputs have just the holes that the picture has.
        meshes = MeshPass(
            inputs, shader, targets.color_targets(), variant, dithered=alone, sealed=order.sealed
        )
        draws = meshes.draws([*order.opaque, *reversed(order.transparent)])
        yield RenderPass(
            "geometry", targets.cleared(written), draws, Attachment(written["geometry.z"].level())
        )

    return Step("geometry", encode, (), targets.specs | {"geometry.z": ImageSpec(Format.DEPTH32F)}, key=order)
