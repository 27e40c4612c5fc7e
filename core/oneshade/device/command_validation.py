"""WebGPU's rules for commands. What draws share is checked once, so the cost per draw is two look-ups."""

import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from oneshade.device.commands import ComputePass, Draw, ReadBuffer, ReadTexture, Recording, RenderPass
from oneshade.device.formats import Format
from oneshade.device.limits import INTEGER, LIMITS
from oneshade.device.resources import (
    Bindings,
    Buffer,
    BufferRange,
    ComputePipeline,
    RasterPipeline,
    TextureView,
    Usage,
)
from oneshade.device.validation import (
    at_most,
    check_color_formats,
    check_copy,
    check_range,
    check_view,
    named,
    needs_usage,
    vertex_bytes,
)
from oneshade.errors import Error

UINT32_MAX = 2**32 - 1


def check_recording(recording: Recording) -> None:
    reads: set[str] = set()
    for command in recording.commands:
        if isinstance(command, ReadTexture | ReadBuffer):
            if command.name in reads:
                raise Error(f"{named(recording)} has two reads named '{command.name}'.")
            reads.add(command.name)
            _check_read(f"Read '{command.name}'", command)
        elif reads:
            raise Error(f"Pass '{command.name}' follows a read. Reads come last in a recording.")
        elif isinstance(command, RenderPass):
            _check_render_pass(f"Pass '{command.name}'", command)
        else:
            _check_compute_pass(f"Pass '{command.name}'", command)
    if recording.timed:
        at_most(named(recording), "timed passes", len(recording.commands) - len(reads), LIMITS.timed_passes)


def _check_level(subject: str, view: TextureView) -> None:
    check_view(subject, view)
    if view.mips != 1 or view.layers != 1:
        raise Error(f"{subject} needs one mip of one layer of {named(view.texture)}. Use Texture.level.")


def _check_read(subject: str, read: ReadTexture | ReadBuffer) -> None:
    if isinstance(read, ReadTexture):
        _check_level(subject, read.view)
        check_copy(subject, read.view)
    elif read.range.size <= 0:
        raise Error(f"{subject} takes no bytes of {named(read.range.buffer)}.")
    else:
        check_range(subject, read.range.buffer, read.range.offset, read.range.size)


def _check_compute_pass(subject: str, command: ComputePass) -> None:
    for pipeline, bindings in {(d.pipeline, d.bindings): None for d in command.dispatches}:
        _check_groups(subject, pipeline, bindings)
        _check_hazards(subject, bindings)
    for dispatch in command.dispatches:
        if min(dispatch.groups) < 0:
            raise Error(f"{subject} dispatches {dispatch.groups} workgroups.")
        at_most(subject, "workgroups along one axis", max(dispatch.groups), LIMITS.workgroups)


def _check_render_pass(subject: str, command: RenderPass) -> None:
    views = [attachment.view for attachment in command.attachments]
    _check_attachments(subject, command, views)
    formats = [attachment.view.texture.format for attachment in command.colors]
    check_color_formats(subject, formats)
    offered = _signature(formats, command.depth is not None, views[0].texture.samples)
    for pipeline in {draw.pipeline: None for draw in command.draws}:
        wanted = _signature(
            [t.format for t in pipeline.targets], pipeline.depth is not None, pipeline.samples
        )
        if wanted != offered:
            raise Error(f"{subject} draws on {offered}, but {named(pipeline)} is made for {wanted}.")
    for pipeline, bindings in {(draw.pipeline, draw.bindings): None for draw in command.draws}:
        _check_groups(subject, pipeline, bindings)
    geometry = _check_draws(subject, command.draws)
    _check_hazards(subject, {b: None for draw in command.draws for b in draw.bindings}, views, geometry)


def _signature(formats: list[Format], depth: bool, samples: int) -> str:
    return f"[{', '.join(formats)}] {'with' if depth else 'without'} depth, samples={samples}"


def _check_attachments(subject: str, command: RenderPass, views: list[TextureView]) -> None:
    if not views:
        raise Error(f"{subject} has no attachment.")
    for view in views:
        _check_level(subject, view)
        needs_usage(subject, view.texture, Usage.ATTACHMENT)
    if len({(view.texture.mip_size(view.mip), view.texture.samples) for view in views}) > 1:
        sizes = (f"{named(v.texture)} is {v.texture.mip_size(v.mip)} x {v.texture.samples}" for v in views)
        raise Error(f"{subject} needs attachments of one size and sample count: {', '.join(sizes)}.")
    if len(set(views)) < len(views):
        raise Error(f"{subject} has one level as two attachments.")
    for attachment in command.colors:
        if not all(map(math.isfinite, attachment.clear or ())):
            raise Error(f"{subject} clears to {attachment.clear}, and WebGPU takes only finite colours.")
        if attachment.clear and attachment.view.texture.format in INTEGER:
            _check_integer_clear(subject, attachment.view.texture.format, attachment.clear)
    if depth := command.depth:
        if depth.view.texture.format is not Format.DEPTH32F:
            raise Error(
                f"{subject} has {named(depth.view.texture)} for depth, which is not {Format.DEPTH32F}."
            )
        if depth.clear and not 0 <= depth.clear[0] <= 1:
            raise Error(f"{subject} clears depth to {depth.clear[0]}, which is outside 0 to 1.")


def _check_integer_clear(subject: str, format: Format, clear: Sequence[float]) -> None:
    """Direct3D 12 clears through float32, so a packed value would lose its low bits there."""
    most = np.iinfo(format.dtype).max
    for value in clear[: format.channels]:
        if not (0 <= value <= most and value == int(np.float32(value))):
            raise Error(
                f"{subject} clears a {format} target to {value}. That must be a whole number up to {most} "
                "which float32 holds exactly, or Direct3D 12 would round it. Draw the value instead."
            )


def _check_draws(subject: str, draws: Iterable[Draw]) -> list[Buffer]:
    """Check that draws stay within their buffers, and return those buffers."""
    capacities: dict[tuple[RasterPipeline, tuple[Buffer, ...], Buffer | None, str], int] = {}
    for draw in draws:
        key = draw.pipeline, draw.vertex_buffers, draw.indices, draw.index_format
        if (capacity := capacities.get(key)) is None:
            capacity = capacities[key] = _capacity(subject, *key)
        if not 0 <= draw.first <= draw.first + draw.count <= capacity:
            what = f"indices of {named(draw.indices)}" if draw.indices else "vertices"
            raise Error(
                f"{subject} draws {draw.first} to {draw.first + draw.count} of the {capacity} {what}."
            )
        if not 0 <= draw.first_instance <= draw.first_instance + draw.instances <= UINT32_MAX:
            raise Error(f"{subject} draws {draw.instances} instances from {draw.first_instance}.")
    return [buffer for _, vertices, indices, _ in capacities for buffer in (*vertices, indices) if buffer]


def _capacity(
    subject: str,
    pipeline: RasterPipeline,
    buffers: tuple[Buffer, ...],
    indices: Buffer | None,
    index_format: str,
) -> int:
    layouts = pipeline.vertex_layouts
    if len(buffers) != len(layouts):
        raise Error(
            f"{subject} gives {len(buffers)} vertex buffers to {named(pipeline)}, not {len(layouts)}."
        )
    for buffer in buffers:
        needs_usage(subject, buffer, Usage.VERTEX)
    if indices:
        needs_usage(subject, indices, Usage.INDEX)
        if index_format not in ("uint16", "uint32"):
            raise Error(f"{subject} has {index_format} indices, and WebGPU offers uint16 and uint32.")
        return indices.size // np.dtype(index_format).itemsize
    pairs = zip(buffers, layouts, strict=True)
    return min(((b.size - vertex_bytes(l)) // l.stride + 1 for b, l in pairs if l.stride), default=UINT32_MAX)


def _check_groups(
    subject: str, pipeline: RasterPipeline | ComputePipeline, bindings: Sequence[Bindings]
) -> None:
    wanted, given = pipeline.program.groups, tuple(b.group for b in bindings)
    if wanted != given:
        raise Error(
            f"{subject} binds the groups {[g.name for g in given]}, but {named(pipeline)} needs "
            f"{[g.name for g in wanted]}, as its own program lays them out. Use Gpu.bind_all."
        )
    written = [
        value
        for b in bindings
        for binding, value in zip(b.group.used, b.values, strict=True)
        if binding.writable
    ]
    for a, b in itertools.combinations(written, 2):
        if _overlap(a, b):
            raise Error(
                f"{subject} writes the same part of a resource through two bindings of {named(pipeline)}."
            )


def _overlap(a: object, b: object) -> bool:
    if isinstance(a, BufferRange) and isinstance(b, BufferRange):
        return a.buffer is b.buffer and a.offset < b.offset + b.size and b.offset < a.offset + a.size
    return (
        isinstance(a, TextureView)
        and isinstance(b, TextureView)
        and a.texture is b.texture
        and max(a.mip, b.mip) < min(a.mip + a.mips, b.mip + b.mips)
        and max(a.layer, b.layer) < min(a.layer + a.layers, b.layer + b.layers)
    )


def _check_hazards(
    subject: str,
    groups: Iterable[Bindings],
    drawn: Sequence[TextureView] = (),
    geometry: Sequence[Buffer] = (),
) -> None:
    """Within one render pass or one dispatch, nothing may be both written and read."""
    read_buffers, written_buffers = set(geometry), set[Buffer]()
    sampled: list[TextureView] = []
    stored: set[TextureView] = set()
    for bindings in groups:
        for binding, value in zip(bindings.group.used, bindings.values, strict=True):
            if isinstance(value, BufferRange):
                (written_buffers if binding.kind == "rw_storage" else read_buffers).add(value.buffer)
            elif isinstance(value, TextureView):
                (stored.add if binding.writable else sampled.append)(value)
    for buffer in read_buffers & written_buffers:
        raise Error(f"{subject} binds {named(buffer)} both to write and to read. Use two buffers.")
    for a, b in itertools.chain(
        itertools.product((*drawn, *stored), sampled), itertools.product(drawn, stored)
    ):
        if a.texture is b.texture and _overlap(a, b):
            raise Error(
                f"{subject} writes mip {a.mip} of {named(a.texture)} while a shader is bound to it. "
                "Use another level or texture."
            )
