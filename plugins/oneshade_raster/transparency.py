"""Blended and transmissive surfaces: drawn from back to front, with copies of the picture between."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np

from oneshade.device import Attachment, Command, DepthState, Format, RenderPass, Sampler
from oneshade.pipeline import (
    Batch,
    Boxes,
    FrameInputs,
    ImageSpec,
    MeshPass,
    Over,
    Resources,
    Step,
    halving_passes,
    mean_pass,
    source,
)
from oneshade.scene import Camera
from oneshade_raster.forward import forward_pass
from oneshade_raster.lighting import Lighting
from oneshade_raster.order import DrawOrder
from oneshade_raster.targets import Targets

# Glass shows through glass this many deep. Each layer costs a copy of the picture.
MOST_LAYERS = 4
_MOST_COMPARED = 256
# Depth only sets the blur, so its finest mips are never read.
_FIRST_DEPTH_MIP = 2


def transparent_steps(order: DrawOrder, lighting: Lighting, targets: Targets) -> Iterator[Step]:
    """The steps that draw transparent surfaces over `z` and the images of `targets`."""
    points = _copy_points(targets.inputs, order)
    sealed = _seen_from_outside(targets.inputs, order)
    key = order, lighting.key, points, sealed
    for layer, (start, end) in enumerate(itertools.pairwise((0, *points, len(order.transparent)))):
        if layer:
            yield _copy_step(targets)
        yield _layer_step(
            order.transparent[start:end],
            order.transparent if not layer else (),
            sealed,
            lighting,
            targets,
            layer,
            key,
        )


def _seen_from_outside(inputs: FrameInputs, order: DrawOrder) -> frozenset[Batch]:
    """The sealed glass that lies wholly beyond the near plane."""
    if order.transparent_hulls is None:
        return frozenset()
    back, eye = inputs.camera.pose[:3, 2:].T
    centres, radii = inputs.scene.batches.boxes.take(order.transparent_indices)
    beyond = (eye - centres) @ back - radii @ abs(back) > (inputs.camera.near or 0)
    return frozenset(itertools.compress(order.transparent, beyond & order.transparent_hulls.sealed))


def _has_opaque_part(batch: Batch) -> bool:
    material = batch.material.instance
    return material.alpha_mode == "blend" and not (material.translucent or material.transmits)


def _layer_step(
    batches: Sequence[Batch],
    first: Sequence[Batch],
    sealed: frozenset[Batch],
    lighting: Lighting,
    targets: Targets,
    layer: int,
    key: object,
) -> Step:
    """Draws the opaque parts of the batches `first`, which hide what is behind them, then `batches`.

    The back faces of those that are `sealed` are left out.
    """

    def encode(read: Resources, written: Resources) -> Iterator[Command]:
        @functools.cache
        def meshes(
            blends: bool, transmits: bool, split: bool, cull: Literal["front", "back"] | None
        ) -> MeshPass:
            sampler = targets.inputs.cache.get("behind filter", Sampler)
            behind = {"layers": read["behind"], "filter": sampler} if transmits else None
            return dataclasses.replace(
                forward_pass(lighting, targets, behind, SKIPS_OPAQUE=split),
                targets=targets.color_targets("over" if blends else None),
                depth=DepthState(write=not blends),
                cull=cull,
            )

        solid = [batch for batch in reversed(first) if _has_opaque_part(batch)]
        draws = list(forward_pass(lighting, targets, ONLY_OPAQUE=True).draws(solid))
        for batch in batches:
            material = batch.material.instance
            blends = material.alpha_mode == "blend"
            # The far side of a blended shell goes first.
            shell = blends and material.double_sided and batch.geometry.topology == "triangles"
            for cull in ("front", "back") if shell else ("back",) if batch in sealed else (None,):
                draws.append(meshes(blends, material.transmits, _has_opaque_part(batch), cull).draw(batch))
        if draws:
            colors = tuple(Attachment(written[name].level(), None) for name in targets.formats)
            yield RenderPass("blended", colors, tuple(draws), Attachment(written["z"].level(), None))

    reads = (*lighting.reads, "behind") if layer else lighting.reads
    return Step("blended", encode, reads, {name: Over(name) for name in (*targets.formats, "z")}, key=key)


def _copy_step(targets: Targets) -> Step:
    """Writes `behind`, as transmission.slang reads it."""
    inputs, images = targets.inputs, tuple(targets.formats)
    mips = max(inputs.options.size).bit_length()

    def encode(read: Resources, written: Resources) -> Iterator[Command]:
        behind, depth_mip = written["behind"], min(_FIRST_DEPTH_MIP, mips - 1)
        struct = "BeyondOneSample" if targets.samples == 1 else "BeyondFourSamples"
        modules = (source(__file__, "behind.slang"),)
        values = {"background": inputs.options.backdrop, "z": read["z"]}
        yield inputs.shaders.pixel_pass("behind", struct, modules, values, behind.level(depth_mip))
        for layer, name in enumerate(images, 1):
            yield mean_pass(inputs, read[name], behind.level(0, layer))
        for layer in range(behind.layers):
            levels = [behind.level(mip, layer) for mip in range(0 if layer else depth_mip, mips)]
            yield from halving_passes(inputs, "behind", levels)

    spec = ImageSpec(Format.RGBA16F, layers=1 + len(images), mips=mips)
    return Step("behind", encode, (*images, "z"), {"behind": spec})


def _copy_points(inputs: FrameInputs, order: DrawOrder) -> tuple[int, ...]:
    """Where in `order.transparent` the picture is copied: before glass that covers something new."""
    glass = [batch.material.instance.transmits for batch in order.transparent]
    if not any(glass) or order.transparent_hulls is None:
        return ()
    points: list[int] = []
    start = max(glass.index(True), len(glass) - _MOST_COMPARED)
    boxes = inputs.scene.batches.boxes.take(order.transparent_indices[start:])
    hulls = order.transparent_hulls.take(slice(start, None))
    stretch = np.linalg.norm(inputs.scene.instances.poses.world[hulls.items, :3, :3], 2, axis=(1, 2))
    balls = _balls_overlap(boxes.centres, stretch * hulls.radii, inputs.camera)
    overlaps = np.tril(balls & _boxes_overlap(boxes, inputs.camera), -1)
    # From the front, since the nearest layers matter most. `covered` is what this layer's glass lies over.
    covered, rearmost = np.zeros(len(overlaps), bool), start
    for index in reversed(range(len(overlaps))):
        if covered[index] and len(points) < MOST_LAYERS - 1:
            points.append(rearmost)
            covered[:] = False
        if glass[start + index]:
            covered |= overlaps[index]
            rearmost = start + index
    return glass.index(True), *reversed(points)


def _balls_overlap(centres: Any, radii: Any, camera: Camera) -> Any:
    """For each pair of balls, whether they meet in the picture."""
    centres = (centres - camera.pose[:3, 3]) @ camera.pose[:3, :3]
    if camera.lens.orthographic:
        return np.linalg.norm(centres[:, None, :2] - centres[:, :2], axis=2) < radii[:, None] + radii
    distances = np.maximum(np.linalg.norm(centres, axis=1), 1e-30)
    angles = np.where(radii < distances, np.arcsin(np.minimum(radii / distances, 1)), np.pi)
    toward = centres / distances[:, None]
    return np.arccos(np.clip(toward @ toward.T, -1, 1)) < angles[:, None] + angles


def _boxes_overlap(boxes: Boxes, camera: Camera) -> Any:
    """For each pair of boxes, whether the rectangles around them in the picture meet."""
    turn = camera.pose[:3, :3]
    centres, radii = (boxes.centres - camera.pose[:3, 3]) @ turn, boxes.radii @ abs(turn)
    low, high = centres[:, :2] - radii[:, :2], centres[:, :2] + radii[:, :2]
    if not camera.lens.orthographic:
        depths = np.maximum([-centres[:, 2:] - radii[:, 2:], -centres[:, 2:] + radii[:, 2:]], 1e-30)
        low, high = (low / depths).min(0), (high / depths).max(0)
    before = (low[:, None] < high).all(2)
    return before & before.T
