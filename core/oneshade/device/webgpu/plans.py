"""A recording as WebGPU passes and copies, and the way back from mapped bytes to results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.device.commands import (
    Attachment,
    ComputePass,
    Dispatch,
    Draw,
    ReadBuffer,
    Recording,
    RenderPass,
)
from oneshade.device.limits import LIMITS
from oneshade.device.protocol import CANNOT_TIME, Results
from oneshade.device.resources import Resource, TextureView
from oneshade.device.webgpu.objects import (
    COPY_DST,
    COPY_SRC,
    MAP_READ,
    QUERY_RESOLVE,
    Descriptor,
    New,
    Ref,
    extent,
    new_buffer,
    new_view,
)
from oneshade.errors import DeviceError

# An encoder's method, then its arguments, with an id in place of each object.
Call = tuple[Any, ...]

_ROW_ALIGNMENT = 256


@dataclass(frozen=True)
class PassPlan:
    """A pass as WebGPU calls. A render pass has `bundle`, which describes the encoder that takes them."""

    descriptor: Descriptor
    bundle: Descriptor | None
    calls: list[Call]


@dataclass(frozen=True)
class Copy:
    """Bytes that reach the host through a buffer of their own, `staging`, in rows `pitch` apart.

    With an `extent` the source is part of a texture; without, it is `{"buffer", "offset"}`.
    """

    source: Descriptor
    extent: Descriptor | None
    pitch: int
    rows: int
    staging: New


def bands(view: TextureView, most_bytes: int) -> Iterator[tuple[range, Descriptor, Descriptor]]:
    """Cut a level into bands of at most `most_bytes`: each one's rows, and place and extent in a copy."""
    width, height = view.texture.mip_size(view.mip)
    step = most_bytes // _pitch(view)
    for first in range(0, height, step):
        rows, origin = range(first, min(first + step, height)), {"x": 0, "y": first, "z": view.layer}
        place = {"texture": Ref(view.texture.id), "mipLevel": view.mip, "origin": origin, "aspect": "all"}
        yield rows, place, extent(width, len(rows))


def _pitch(view: TextureView) -> int:
    row_bytes = view.texture.mip_size(view.mip)[0] * view.texture.format.texel_bytes
    return row_bytes + -row_bytes % _ROW_ALIGNMENT


class Plan:
    """A `Recording` in WebGPU's terms.

    Make `objects` once. For each submission encode `passes`, then `resolve` if it is set, then `copies`.
    `resolve` is a query set's id, its count of timestamps, and the id of the buffer that they go to.
    """

    def __init__(self, recording: Recording, can_time: bool) -> None:
        if recording.timed and not can_time:
            raise DeviceError(CANNOT_TIME)
        passes = [c for c in recording.commands if isinstance(c, RenderPass | ComputePass)]
        self.passes = [_render_plan(p) if isinstance(p, RenderPass) else _compute_plan(p) for p in passes]
        self.objects: dict[int, New] = {}
        self.resolve: tuple[int, int, int] | None = None
        self.copies: list[Copy] = []
        self._timed = [command.name for command in passes] if recording.timed else []
        self._arrays: list[tuple[str, tuple[int, ...], str]] = []
        self._places: list[tuple[str, slice, tuple[int, ...], tuple[int, ...]]] = []
        for command in recording.commands[len(passes) :]:
            if isinstance(command, ReadBuffer):
                part = command.range
                self._copy_buffer(part.buffer.id, part.offset, part.size)
                self._arrays.append((command.name, (part.size,), "u1"))
                self._places.append((command.name, slice(None), (part.size,), (1,)))
            elif not isinstance(command, RenderPass | ComputePass):
                self._read_texture(command.name, command.view)
        if self._timed:
            self._time_passes()

    def results(self, mapped: Sequence[memoryview], tick: float) -> Results:
        """Copy out of the staging buffers of one submission. A timestamp counts `tick` seconds."""
        arrays: dict[str, NDArray[Any]] = {
            name: np.empty(shape, dtype) for name, shape, dtype in self._arrays
        }
        for (name, rows, shape, strides), data in zip(self._places, mapped, strict=False):
            array = arrays[name]
            array[rows] = np.ndarray(shape, array.dtype, data, 0, strides)
        timings = dict.fromkeys(self._timed, 0.0)
        if timings:
            stamps = np.frombuffer(mapped[-1], np.uint64).reshape(-1, 2).tolist()
            for name, (begin, end) in zip(self._timed, stamps, strict=True):
                timings[name] += max(end - begin, 0) * tick  # WebGPU lets the clock be reset in between.
        return Results(arrays, timings)

    def _copy(self, source: Descriptor, extent: Descriptor | None, pitch: int, rows: int) -> None:
        self.copies.append(Copy(source, extent, pitch, rows, new_buffer(pitch * rows, MAP_READ | COPY_DST)))

    def _copy_buffer(self, buffer_id: int, offset: int, size: int) -> None:
        self._copy({"buffer": Ref(buffer_id), "offset": offset}, None, size, 1)

    def _read_texture(self, name: str, view: TextureView) -> None:
        format, pitch = view.texture.format, _pitch(view)
        width, height = view.texture.mip_size(view.mip)
        self._arrays.append((name, (height, width, format.channels), format.dtype))
        strides = (pitch, format.texel_bytes, format.texel_bytes // format.channels)
        for rows, place, size in bands(view, LIMITS.buffer_size):
            self._copy(place, size, pitch, len(rows))
            self._places.append(
                (name, slice(rows.start, rows.stop), (len(rows), width, format.channels), strides)
            )

    def _time_passes(self) -> None:
        queries, count, stamps = self.resolve = Resource().id, 2 * len(self.passes), Resource().id
        self.objects[queries] = New("QuerySet", {"type": "timestamp", "count": count})
        self.objects[stamps] = new_buffer(8 * count, QUERY_RESOLVE | COPY_SRC)
        self._copy_buffer(stamps, 0, 8 * count)
        for index, each in enumerate(self.passes):
            ends = {"beginningOfPassWriteIndex": 2 * index, "endOfPassWriteIndex": 2 * index + 1}
            each.descriptor["timestampWrites"] = {"querySet": Ref(queries), **ends}


def _color_attachment(attachment: Attachment) -> Descriptor:
    clear = dict(zip("rgba", attachment.clear or (0, 0, 0, 0), strict=True))
    load = "load" if attachment.clear is None else "clear"
    return {"view": new_view(attachment.view), "loadOp": load, "storeOp": "store", "clearValue": clear}


def _render_plan(command: RenderPass) -> PassPlan:
    descriptor: Descriptor = {"colorAttachments": [_color_attachment(color) for color in command.colors]}
    bundle: Descriptor = {
        "colorFormats": [color.view.texture.format for color in command.colors],
        "sampleCount": command.attachments[0].view.texture.samples,
    }
    if depth := command.depth:
        bundle["depthStencilFormat"] = depth.view.texture.format
        descriptor["depthStencilAttachment"] = {
            "view": new_view(depth.view),
            "depthLoadOp": "load" if depth.clear is None else "clear",
            "depthStoreOp": "store",
            "depthClearValue": depth.clear[0] if depth.clear else 0,
        }
    return PassPlan(descriptor, bundle, list(_calls([d for d in command.draws if d.count and d.instances])))


def _compute_plan(command: ComputePass) -> PassPlan:
    return PassPlan({}, None, list(_calls([d for d in command.dispatches if all(d.groups)])))


def _calls(work: Sequence[Draw | Dispatch]) -> Iterator[Call]:
    """The calls of a pass, without those that would set what is set already."""
    pipeline = indices = index_format = vertices = None
    bound: dict[int, Resource] = {}
    for item in work:
        if item.pipeline is not pipeline:
            pipeline = item.pipeline
            yield "setPipeline", pipeline.id
        for bindings in item.bindings:
            if bound.get(index := bindings.group.index) is not bindings:
                bound[index] = bindings
                yield "setBindGroup", index, bindings.id
        if isinstance(item, Dispatch):
            yield "dispatchWorkgroups", *item.groups
            continue
        if item.vertex_buffers != vertices:
            vertices = item.vertex_buffers
            yield from (("setVertexBuffer", slot, buffer.id) for slot, buffer in enumerate(vertices))
        if item.indices is None:
            yield "draw", item.count, item.instances, item.first, item.first_instance
            continue
        if item.indices is not indices or item.index_format != index_format:
            indices, index_format = item.indices, item.index_format
            yield "setIndexBuffer", indices.id, index_format
        yield "drawIndexed", item.count, item.instances, item.first, 0, item.first_instance
