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
from oneshade_vulkan.layouts import Layouts
from oneshade_vulkan.memory import BoundBuffer, Purpose, align
from oneshade_vulkan.passes import PassEncoder
from oneshade_vulkan.queue import REPEATEDLY, SIMULTANEOUSLY
from oneshade_vulkan.resources import DeviceBuffer, levels_of
from oneshade_vulkan.transfers import Transfers

SOURCE = vk.VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL
READ_ALIGNMENT = 256
TICK_BYTES = 8


class Read:
    """One result: where it comes from, and where it lies in a readback buffer."""

    def __init__(
        self, command: ReadTexture | ReadBuffer, offset: int, objects: Mapping[int, Any], encoder: PassEncoder
    ) -> None:
        self.name, self.offset = command.name, offset
        self.shape: tuple[int, ...]
        if isinstance(command, ReadBuffer):
            span = command.range
            self._source, self.shape, self.dtype = objects[span.buffer.id], (span.size,), "u1"
            self._region = ffi.new("VkBufferCopy *", (span.offset, offset, span.size))
            encoder.use_buffer(self._source)
        else:
            level, texture = command.view, command.view.texture
            width, height = texture.mip_size(level.mip)
            self._source, self.dtype = objects[texture.id], texture.format.dtype
            self.shape = height, width, texture.format.channels
            self._region = self._source.region(level, offset, 0, height)
            encoder.use_levels(self._source, levels_of(level))
        self.end = offset + math.prod(self.shape) * np.dtype(self.dtype).itemsize

    def encode(self, commands: Handle, destination: Handle) -> None:
        source, region = self._source, self._region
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
        self, transfers: Transfers, layouts: Layouts, objects: Mapping[int, Any], recording: Recording
    ) -> None:
        self._allocator, self._queue = transfers.allocator, transfers.queue
        passes = [each for each in recording.commands if isinstance(each, RenderPass | ComputePass)]
        if recording.timed and not self._allocator.physical.timestamp_bits:
            raise DeviceError(CANNOT_TIME)
        self._timed = [each.name for each in passes] if recording.timed else []
        self._queries = NULL
        self._reads: list[Read] = []
        self._size = 2 * len(self._timed) * TICK_BYTES
        self._readbacks: list[Readback] = []
        self._spare: list[Readback] = []
        self._commands = self._queue.new_commands()
        encoder = PassEncoder(transfers, layouts, objects, self._commands)
        self._framebuffers, self._cleared = encoder.framebuffers, encoder.cleared
        try:
            self._encode(encoder, passes)
            for command in recording.commands:
                if isinstance(command, ReadTexture | ReadBuffer):
                    self._reads.append(Read(command, align(self._size, READ_ALIGNMENT), objects, encoder))
                    self._size = self._reads[-1].end
        except BaseException:
            self.destroy()
            raise

    def _encode(self, encoder: PassEncoder, passes: list[RenderPass | ComputePass]) -> None:
        check(vk.vkBeginCommandBuffer(self._commands, SIMULTANEOUSLY), "begin a recording")
        if self._timed:
            count, kind = 2 * len(passes), vk.VK_QUERY_TYPE_TIMESTAMP
            self._queries = create(self._allocator.device, "QueryPool", queryType=kind, queryCount=count)
            vk.vkCmdResetQueryPool(self._commands, self._queries, 0, count)
        for index, each in enumerate(passes):
            self._stamp(2 * index)
            if isinstance(each, RenderPass):
                encoder.render(each)
            else:
                encoder.compute(each)
            self._stamp(2 * index + 1)
        check(vk.vkEndCommandBuffer(self._commands), "record commands")

    def _stamp(self, query: int) -> None:
        if self._timed:
            vk.vkCmdWriteTimestamp(
                self._commands, vk.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, self._queries, query
            )
            barrier(self._commands)  # Or lavapipe would read its clock after the next dispatch.

    def submit(self) -> tuple[int, Readback]:
        """Return the queue's serial of the submission, and where its results will be."""
        readback = self._spare.pop() if self._spare else self._new_readback()
        while self._cleared:
            image, levels = self._cleared.popitem()
            image.undefined -= levels
        return self._queue.submit(self._commands, readback.commands), readback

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
        ticks = memory[: stamps * TICK_BYTES].view(np.uint64)
        self._readbacks.append(Readback(buffer, commands, arrays, ticks))
        return self._readbacks[-1]

    def results(self, readback: Readback) -> Results:
        """Copy out what a finished submission read, and free its readback for the next."""
        self._spare.append(readback)
        readback.buffer.invalidate()
        arrays = {name: array.copy() for name, array in readback.arrays.items()}
        return Results(arrays, self._seconds(readback.ticks.tolist()) if self._timed else {})

    def _seconds(self, ticks: list[int]) -> dict[str, float]:
        physical = self._allocator.physical
        wrap, period = 1 << physical.timestamp_bits, physical.properties.limits.timestampPeriod
        seconds = dict.fromkeys(self._timed, 0.0)
        for name, start, end in zip(self._timed, ticks[::2], ticks[1::2], strict=True):
            seconds[name] += (end - start) % wrap * period * 1e-9
        return seconds

    def destroy(self) -> None:
        for readback in self._readbacks:
            self._queue.free_commands(readback.commands)
            readback.buffer.destroy()
        self._queue.free_commands(self._commands)
        for framebuffer in self._framebuffers:
            vk.vkDestroyFramebuffer(self._allocator.device, framebuffer, NULL)
        vk.vkDestroyQueryPool(self._allocator.device, self._queries, NULL)
