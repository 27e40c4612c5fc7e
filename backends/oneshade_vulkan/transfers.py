"""Writes to buffers and images, in queue order."""

from collections.abc import Iterable

from oneshade.device import TextureView
from oneshade_vulkan.api import Handle, ffi, vk
from oneshade_vulkan.barriers import barrier, transition
from oneshade_vulkan.memory import Allocator, BoundBuffer, Purpose
from oneshade_vulkan.queue import Queue
from oneshade_vulkan.resources import DeviceBuffer, Image, Level, levels_of

# The most that vkCmdUpdateBuffer carries.
INLINE_BYTES = 65536
UNDEFINED = vk.VK_IMAGE_LAYOUT_UNDEFINED
DESTINATION = vk.VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL


class Transfers:
    """Fills and zeroes buffers and images. Large writes go in pieces, which bounds staging memory."""

    def __init__(self, allocator: Allocator, queue: Queue) -> None:
        self.allocator, self.queue = allocator, queue
        self._piece = allocator.block_size // 2
        self._staged = 0

    def write_buffer(self, buffer: DeviceBuffer, offset: int, data: memoryview) -> None:
        size = len(data)
        if offset > buffer.defined:
            self.define_buffer(buffer, offset)
        if buffer.mapped is not None and (not buffer.used or self.queue.idle()):
            buffer.mapped.data[offset : offset + size] = data
        elif size > INLINE_BYTES:
            for start in range(0, size, self._piece):
                staging = self._stage(data[start : start + self._piece])
                region = ffi.new("VkBufferCopy *", (0, offset + start, min(self._piece, size - start)))
                vk.vkCmdCopyBuffer(self.queue.transfers(), staging, buffer.handle, 1, region)
            barrier(self.queue.transfers())
        elif size:
            commands = self.queue.transfers()
            vk.vkCmdUpdateBuffer(commands, buffer.handle, offset, size, ffi.from_buffer(data))
            barrier(commands)
        buffer.defined = max(buffer.defined, offset + size)

    def define_buffer(self, buffer: DeviceBuffer, end: int) -> None:
        """Zero what has no value yet, up to `end`."""
        start = buffer.defined
        if start >= end:
            return
        if buffer.mapped is not None:
            buffer.mapped[start:end] = 0
        else:
            commands = self.queue.transfers()
            vk.vkCmdFillBuffer(commands, buffer.handle, start, end - start, 0)
            barrier(commands)
        buffer.defined = end

    def write_image(self, image: Image, level: TextureView, data: memoryview) -> None:
        height = level.texture.mip_size(level.mip)[1]
        row_bytes = len(data) // height
        step = max(1, self._piece // row_bytes)
        (whole,) = levels_of(level)
        levels, before = image.range(*whole), UNDEFINED
        if level.texture.volume:  # Its other slices are in the same level, and must be kept.
            self.define_image(image, [whole])
            before = image.resting
        # Until the last piece is in, the level is not at rest: a failure leaves it to be zeroed.
        image.undefined.add(whole)
        transition(self.queue.transfers(), image.handle, levels, before, DESTINATION)
        for top in range(0, height, step):
            rows = min(step, height - top)
            staging = self._stage(data[top * row_bytes : (top + rows) * row_bytes])
            commands, region = self.queue.transfers(), image.region(level, 0, top, rows)
            if top:
                barrier(commands)  # Tiled rows may share memory with the last piece's.
            vk.vkCmdCopyBufferToImage(commands, staging, image.handle, DESTINATION, 1, region)
        transition(self.queue.transfers(), image.handle, levels, DESTINATION, image.resting)
        image.undefined.remove(whole)

    def define_image(self, image: Image, levels: Iterable[Level]) -> None:
        """Zero those of `levels` that have no value yet."""
        clear, value = (
            (vk.vkCmdClearDepthStencilImage, "VkClearDepthStencilValue *")
            if image.is_depth
            else (vk.vkCmdClearColorImage, "VkClearColorValue *")
        )
        for level in image.undefined.intersection(levels):
            commands, where = self.queue.transfers(), image.range(*level)
            transition(commands, image.handle, where, UNDEFINED, DESTINATION)
            clear(commands, image.handle, DESTINATION, ffi.new(value), 1, [where])
            transition(commands, image.handle, where, DESTINATION, image.resting)
            image.undefined.remove(level)

    def _stage(self, data: memoryview) -> Handle:
        """A buffer that holds `data` until the transfers being gathered have run."""
        size = len(data)
        if self._staged + size > self.allocator.block_size:
            self.queue.finish()
        self.queue.transfers()
        staging = BoundBuffer(self.allocator, size, vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT, Purpose.UPLOAD)
        self._staged += size
        self.queue.afterwards(lambda: self._release(staging))
        assert staging.mapped is not None
        staging.mapped.data[:] = data
        return staging.handle

    def _release(self, staging: BoundBuffer) -> None:
        self._staged -= staging.size
        staging.destroy()
