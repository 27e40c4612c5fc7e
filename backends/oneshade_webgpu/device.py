"""The `Device` protocol on wgpu."""

import itertools

from oneshade.device import (
    Adapter,
    Buffer,
    ComputePipeline,
    RasterPipeline,
    Recording,
    Resource,
    Results,
    TextureView,
    named,
)
from oneshade.device.webgpu import bands, describe
from oneshade.errors import DeviceError, ShaderError
from oneshade_slang import CompileTarget
from oneshade_webgpu.library import ffi, lib
from oneshade_webgpu.native import Arena, Connection, release
from oneshade_webgpu.replay import Readback, Replay

# wgpu holds a copy of all that is written until the next submission is done, which would double the peak
# memory of loading a scene. So writes go in pieces, and the queue is drained when this much is waiting.
_STAGED_BYTES = 8 << 20


class WgpuDevice:
    target: CompileTarget = "wgsl"

    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self._connection = Connection(adapter)
        self._replays: dict[int, Replay] = {}
        self._in_flight: dict[int, tuple[Replay, int, Readback]] = {}
        self._tickets = itertools.count()
        self._awaited = ffi.new("WGPUSubmissionIndex *")
        self._staged = 0

    def create(self, resource: Resource) -> None:
        connection = self._connection
        if isinstance(resource, Recording):
            connection.check("Cannot record")
            self._replays[resource.id] = Replay(connection, resource)
            return
        arena = Arena(connection)
        try:
            handle = arena.create(describe(resource))
        finally:
            arena.release()
        if connection.errors or connection.lost:
            release(handle)
            is_shader = isinstance(resource, RasterPipeline | ComputePipeline)
            connection.check(f"wgpu refused {named(resource)}", ShaderError if is_shader else DeviceError)
        connection.objects[resource.id] = handle

    def destroy(self, resource_id: int) -> None:
        if replay := self._replays.pop(resource_id, None):
            replay.release()
        else:
            release(self._connection.objects.pop(resource_id))

    def write_buffer(self, buffer: Buffer, offset: int, data: memoryview) -> None:
        queue, handle = self._connection.queue, self._connection.objects[buffer.id]
        for start in range(0, len(data), _STAGED_BYTES):
            piece = data[start : start + _STAGED_BYTES]
            lib.wgpuQueueWriteBuffer(queue, handle, offset + start, ffi.from_buffer(piece), len(piece))
            self._wrote(len(piece))

    def write_texture(self, view: TextureView, data: memoryview) -> None:
        arena, row_bytes = Arena(self._connection), len(data) // view.texture.mip_size(view.mip)[1]
        for rows, place, extent in bands(view, _STAGED_BYTES):
            piece = data[rows.start * row_bytes : rows.stop * row_bytes]
            lib.wgpuQueueWriteTexture(
                self._connection.queue,
                arena.struct("TexelCopyTextureInfo", place),
                ffi.from_buffer(piece),
                len(piece),
                arena.struct("TexelCopyBufferLayout", {"bytesPerRow": row_bytes, "rowsPerImage": len(rows)}),
                arena.struct("Extent3D", extent),
            )
            self._wrote(len(piece))

    def submit(self, recording: Recording) -> int:
        replay, ticket = self._replays[recording.id], next(self._tickets)
        self._in_flight[ticket] = replay, *replay.submit()
        self._staged = 0
        return ticket

    def read(self, ticket: int) -> Results:
        replay, self._awaited[0], readback = self._in_flight.pop(ticket)
        if not self._connection.lost:
            lib.wgpuDevicePoll(self._connection.device, True, self._awaited)
        self._connection.check("The submission failed")
        return replay.read(readback)

    def close(self) -> None:
        if not self._connection.lost:
            self._drain()
        for replay in self._replays.values():
            replay.release()
        self._replays.clear()
        self._in_flight.clear()
        self._connection.close()

    def _wrote(self, size: int) -> None:
        self._connection.check("Cannot write to the device")
        self._staged += size + 256  # Each write is an allocation, however small.
        if self._staged >= _STAGED_BYTES:
            self._drain()

    def _drain(self) -> None:
        self._awaited[0] = lib.wgpuQueueSubmitForIndex(self._connection.queue, 0, ffi.NULL)
        lib.wgpuDevicePoll(self._connection.device, True, self._awaited)
        self._staged = 0
