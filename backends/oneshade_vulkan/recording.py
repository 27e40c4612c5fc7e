"""A recording: one command buffer of passes, and a readback for each of its submissions in flight."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.device import CANNOT_TIME, ComputePass, ReadBuffer, ReadTexture, Recording, RenderPass, Results
from oneshade.errors import DeviceError
from oneshade_vulkan.api import NULL, Handle, check, create, ffi, vk
from oneshade_vulkan.barriers import barrier, host_barrier, transition
from oneshade_vulkan.instance import PhysicalDevice
from oneshade_vulkan.layouts import Layouts
from oneshade_vulkan.memory import Allocator, BoundBuffer, Purpose, align
from oneshade_vulkan.passes import PassEncoder, Uses
from oneshade_vulkan.queue import REPEATEDLY, SIMULTANEOUSLY, Queue
from oneshade_vulkan.resources import DeviceBuffer, Image

SOURCE = vk.VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL
READ_ALIGNMENT = 256
TICK_BYTES = 8


@dataclass(frozen=True)
class Read:
    """One result: where it comes from, and where it lies in a readback buffer."""

    name: str
    source: Image | DeviceBuffer
    region: Handle
    offset: int
    shape: tuple[int, ...]
    dtype: str

    @property
    def end(self) -> int:
        return self.offset + math.prod(self.shape) * np.dtype(self.dtype).itemsize

    def encode(self, commands: Handle, destination: Handle) -> None:
        source, region = self.source, self.region
        if isinstance(source, DeviceBuffer):
            vk.vkCmdCopyBuffer(commands, source.handle, destination, 1, region)
            return
        levels = source.range(region.imageSubresource.mipLevel, region.imageSubresource.baseArrayLayer)
        transition(commands, source.handle, levels, source.resting, SOURCE)
        vk.vkCmdCopyImageToBuffer(commands, source.handle, SOURCE, destination, 1, region)
        transition(commands, source.handle, levels, SOURCE, source.resting)


@dataclass(frozen=True)
class Readback:
    """Host memory for one submission's results, the commands that fill it, and views of it."""

    buffer: BoundBuffer
    commands: Handle
    arrays: dict[str, NDArray[Any]]
    ticks: NDArray[np.uint64]


class Replay:
    """A `Recording` as a command buffer that is encoded once and submitted many times."""

    def __init__(
        self,
        physical: PhysicalDevice,
        allocator: Allocator,
        queue: Queue,
        layouts: Layouts,
        objects: Mapping[int, Any],
        recording: Recording,
    ) -> None:
        self._physical, self._allocator, self._queue = physical, allocator, queue
        passes = [each for each in recording.commands if isinstance(each, RenderPass | ComputePass)]
        if recording.timed and not physical.timestamp_bits:
            raise DeviceError(CANNOT_TIME)
        self._timed = [each.name for each in passes] if recording.timed else []
        self._queries = NULL
        self._readbacks: list[Readback] = []
        self._spare: list[Readback] = []
        self.commands = queue.new_commands()
        encoder = PassEncoder(allocator.device, layouts, objects, self.commands)
        self._framebuffers = encoder.framebuffers
        try:
            self._encode(encoder, passes)
        except BaseException:
            self.destroy()
            raise
        self._reads: list[Read] = []
        self._size = 2 * len(self._timed) * TICK_BYTES
        for command in recording.commands:
            if isinstance(command, ReadTexture | ReadBuffer):
                self._reads.append(_plan(command, align(self._size, READ_ALIGNMENT), objects, encoder.uses))
                self._size = self._reads[-1].end
        # Until the first submission has given every resource a value.
        self.uses: Uses | None = encoder.uses

    def _encode(self, encoder: PassEncoder, passes: list[RenderPass | ComputePass]) -> None:
        check(vk.vkBeginCommandBuffer(self.commands, SIMULTANEOUSLY), "begin a recording")
        if self._timed:
            count, kind = 2 * len(passes), vk.VK_QUERY_TYPE_TIMESTAMP
            self._queries = create(self._allocator.device, "QueryPool", queryType=kind, queryCount=count)
            vk.vkCmdResetQueryPool(self.commands, self._queries, 0, count)
        for index, each in enumerate(passes):
            self._stamp(2 * index)
            if isinstance(each, RenderPass):
                encoder.render(each)
            else:
                encoder.compute(each)
            self._stamp(2 * index + 1)
        check(vk.vkEndCommandBuffer(self.commands), "record commands")

    def _stamp(self, query: int) -> None:
        if self._timed:
            vk.vkCmdWriteTimestamp(
                self.commands, vk.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, self._queries, query
            )
            barrier(self.commands)  # Or lavapipe would read its clock after the next dispatch.

    def take_readback(self) -> Readback:
        if self._spare:
            return self._spare.pop()
        self._readbacks.append(self._new_readback())
        return self._readbacks[-1]

    def _new_readback(self) -> Readback:
        usage = vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
        buffer = BoundBuffer(self._allocator, max(self._size, TICK_BYTES), usage, Purpose.READBACK)
        commands, stamps = self._queue.new_commands(), 2 * len(self._timed)
        check(vk.vkBeginCommandBuffer(commands, REPEATEDLY), "begin a readback")
        if stamps:
            flags = vk.VK_QUERY_RESULT_64_BIT | vk.VK_QUERY_RESULT_WAIT_BIT
            vk.vkCmdCopyQueryPoolResults(
                commands, self._queries, 0, stamps, buffer.handle, 0, TICK_BYTES, flags
            )
        for read in self._reads:
            read.encode(commands, buffer.handle)
        host_barrier(commands)
        check(vk.vkEndCommandBuffer(commands), "record a readback")
        memory = buffer.mapped
        assert memory is not None
        arrays = {r.name: memory[r.offset : r.end].view(r.dtype).reshape(r.shape) for r in self._reads}
        return Readback(buffer, commands, arrays, memory[: stamps * TICK_BYTES].view(np.uint64))

    def results(self, readback: Readback) -> Results:
        """Copy out what a finished submission read, and free its readback for the next."""
        self._spare.append(readback)
        readback.buffer.invalidate()
        arrays = {name: array.copy() for name, array in readback.arrays.items()}
        return Results(arrays, self._seconds(readback.ticks.tolist()) if self._timed else {})

    def _seconds(self, ticks: list[int]) -> dict[str, float]:
        wrap, period = 1 << self._physical.timestamp_bits, self._physical.properties.limits.timestampPeriod
        seconds = dict.fromkeys(self._timed, 0.0)
        for name, start, end in zip(self._timed, ticks[::2], ticks[1::2], strict=True):
            seconds[name] += (end - start) % wrap * period * 1e-9
        return seconds

    def destroy(self) -> None:
        for readback in self._readbacks:
            self._queue.free_commands(readback.commands)
            readback.buffer.destroy()
        self._queue.free_commands(self.commands)
        for framebuffer in self._framebuffers:
            vk.vkDestroyFramebuffer(self._allocator.device, framebuffer, NULL)
        vk.vkDestroyQueryPool(self._allocator.device, self._queries, NULL)


def _plan(command: ReadTexture | ReadBuffer, offset: int, objects: Mapping[int, Any], uses: Uses) -> Read:
    if isinstance(command, ReadBuffer):
        span = command.range
        buffer = objects[span.buffer.id]
        uses.buffers.add(buffer)
        region = ffi.new("VkBufferCopy *", (span.offset, offset, span.size))
        return Read(command.name, buffer, region, offset, (span.size,), "u1")
    level, format = command.view, command.view.texture.format
    image = objects[level.texture.id]
    uses.add_level(image, level)
    width, height = level.texture.mip_size(level.mip)
    region = image.region(level, offset, 0, height)
    return Read(command.name, image, region, offset, (height, width, format.channels), format.dtype)
