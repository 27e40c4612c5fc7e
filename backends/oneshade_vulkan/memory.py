"""Device memory. Drivers may allow only 4,096 allocations, so small resources share blocks."""

import bisect
from collections import defaultdict
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from oneshade.errors import DeviceError
from oneshade_vulkan.api import NULL, WHOLE_SIZE, Handle, OutOfMemory, check, create, ffi, struct, vk
from oneshade_vulkan.instance import PhysicalDevice

LOCAL = vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
VISIBLE = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT
COHERENT = vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
CACHED = vk.VK_MEMORY_PROPERTY_HOST_CACHED_BIT


class Purpose(Enum):
    """What memory is for.

    Each purpose has blocks of its own, so no buffer lies within `bufferImageGranularity` of an image.
    """

    IMAGE = auto()
    BUFFER = auto()
    UPLOAD = auto()
    READBACK = auto()


def rank_types(types: list[int], purpose: Purpose, unified: bool) -> list[int]:
    """The indices of the memory types that can serve, best first, from each type's property flags."""
    required, preferred = {
        Purpose.IMAGE: (0, [LOCAL]),
        Purpose.BUFFER: (0, [LOCAL, VISIBLE | COHERENT] if unified else [LOCAL]),
        Purpose.UPLOAD: (VISIBLE | COHERENT, []),
        Purpose.READBACK: (VISIBLE, [CACHED, COHERENT]),
    }[purpose]
    ordinary = LOCAL | VISIBLE | COHERENT | CACHED
    usable = [i for i, flags in enumerate(types) if flags & required == required and not flags & ~ordinary]
    # Of equals, the type with the fewest properties leaves the scarce ones free.
    return sorted(usable, key=lambda i: ([types[i] & p != p for p in preferred], types[i].bit_count()))


def align(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


class Block:
    """One `VkDeviceMemory`, and its free (start, end) ranges in order."""

    def __init__(self, handle: Handle, size: int, flags: int, mapped: NDArray[np.uint8] | None) -> None:
        self.handle, self.size, self.flags, self.mapped = handle, size, flags, mapped
        self.gaps = [(0, size)]

    def take(self, size: int, alignment: int) -> int | None:
        for index, (start, end) in enumerate(self.gaps):
            offset = align(start, alignment)
            if offset + size <= end:
                self.gaps[index : index + 1] = [
                    (a, b) for a, b in ((start, offset), (offset + size, end)) if a < b
                ]
                return offset
        return None

    def give_back(self, start: int, end: int) -> None:
        index = bisect.bisect(self.gaps, (start, end))
        if index < len(self.gaps) and self.gaps[index][0] == end:
            end = self.gaps.pop(index)[1]
        if index and self.gaps[index - 1][1] == start:
            index -= 1
            start = self.gaps.pop(index)[0]
        self.gaps.insert(index, (start, end))

    @property
    def empty(self) -> bool:
        return self.gaps == [(0, self.size)]


@dataclass(frozen=True)
class Allocation:
    pool: list[Block]
    block: Block
    offset: int
    size: int


class Allocator:
    """Hands out ranges of blocks of device memory, from a pool for each purpose and memory type."""

    def __init__(self, device: Handle, physical: PhysicalDevice) -> None:
        self.device, self.physical = device, physical
        # A software driver's memory is the process's, where holes in large blocks would stay resident.
        self.block_size = (4 if physical.adapter.kind == "software" else 32) << 20
        self._unified = physical.adapter.kind in ("software", "integrated")
        self._atom = physical.properties.limits.nonCoherentAtomSize
        memory = struct("VkPhysicalDeviceMemoryProperties")
        vk.vkGetPhysicalDeviceMemoryProperties(physical.handle, memory)
        types = list(memory.memoryTypes)[: memory.memoryTypeCount]
        self._flags = [each.propertyFlags for each in types]
        self._heap_sizes = [memory.memoryHeaps[each.heapIndex].size for each in types]
        self._ranked = {purpose: rank_types(self._flags, purpose, self._unified) for purpose in Purpose}
        self._pools: dict[tuple[Purpose, int], list[Block]] = defaultdict(list)

    def bind(self, kind: str, handle: Handle, purpose: Purpose) -> Allocation:
        """Give memory to a new "Buffer" or "Image". If there is none, the object is destroyed."""
        needs = ffi.new("VkMemoryRequirements *")
        getattr(vk, f"vkGet{kind}MemoryRequirements")(self.device, handle, needs)
        try:
            allocation = self.allocate(needs, purpose)
        except DeviceError:
            getattr(vk, f"vkDestroy{kind}")(self.device, handle, NULL)
            raise
        bind = getattr(vk, f"vkBind{kind}Memory")
        check(
            bind(self.device, handle, allocation.block.handle, allocation.offset), f"bind a Vk{kind}'s memory"
        )
        return allocation

    def allocate(self, needs: Handle, purpose: Purpose) -> Allocation:
        """Meet a `VkMemoryRequirements` from the best type of memory that has room."""
        failure = DeviceError("The Vulkan device has no memory of a suitable type. Try another adapter.")
        for index in self._ranked[purpose]:
            if needs.memoryTypeBits >> index & 1:
                try:
                    return self._allocate_from(index, needs, purpose)
                except OutOfMemory as error:
                    failure = error
        raise failure

    def _allocate_from(self, index: int, needs: Handle, purpose: Purpose) -> Allocation:
        # Whole atoms, so that invalidating one allocation never touches its neighbour.
        size, alignment = align(needs.size, self._atom), max(needs.alignment, self._atom)
        pool = self._pools[purpose, index]
        for block in reversed(pool):
            if (offset := block.take(size, alignment)) is not None:
                return Allocation(pool, block, offset, size)
        block = self._new_block(index, size if size > self.block_size // 2 else self.block_size, purpose)
        pool.append(block)
        block.take(size, alignment)
        return Allocation(pool, block, 0, size)

    def _new_block(self, index: int, size: int, purpose: Purpose) -> Block:
        doing = f"allocate {size / 2**20:,.0f} MiB"
        if size > self._heap_sizes[index]:
            check(vk.VK_ERROR_OUT_OF_DEVICE_MEMORY, doing)
        handle = ffi.new("VkDeviceMemory *")
        info = struct("VkMemoryAllocateInfo", allocationSize=size, memoryTypeIndex=index)
        check(vk.vkAllocateMemory(self.device, info, NULL, handle), doing)
        flags, mapped = self._flags[index], None
        shared = purpose is Purpose.BUFFER and self._unified and flags & COHERENT
        if shared or purpose in (Purpose.UPLOAD, Purpose.READBACK):
            address = ffi.new("void **")
            result = vk.vkMapMemory(self.device, handle[0], 0, WHOLE_SIZE, 0, address)
            if result < 0:
                vk.vkFreeMemory(self.device, handle[0], NULL)
                check(result, doing)
            mapped = np.frombuffer(ffi.buffer(address[0], size), np.uint8)
        return Block(handle[0], size, flags, mapped)

    def free(self, allocation: Allocation) -> None:
        block, pool = allocation.block, allocation.pool
        block.give_back(allocation.offset, allocation.offset + allocation.size)
        if not block.empty:
            return
        # One spare block stays, or a frame that stages its writes would allocate every time.
        if block.size != self.block_size or any(other.empty for other in pool if other is not block):
            pool.remove(block)
            vk.vkFreeMemory(self.device, block.handle, NULL)

    def close(self) -> None:
        for pool in self._pools.values():
            for block in pool:
                vk.vkFreeMemory(self.device, block.handle, NULL)
        self._pools.clear()


class BoundBuffer:
    """A `VkBuffer` with its memory. `mapped` is its bytes, where the host can reach them."""

    def __init__(self, allocator: Allocator, size: int, usage: int, purpose: Purpose) -> None:
        self._allocator, self.size = allocator, size
        self.handle = create(allocator.device, "Buffer", size=size, usage=usage)
        self._allocation = allocator.bind("Buffer", self.handle, purpose)
        block, offset = self._allocation.block, self._allocation.offset
        self.mapped = None if block.mapped is None else block.mapped[offset : offset + size]

    def invalidate(self) -> None:
        """Let the host see what the device wrote."""
        allocation = self._allocation
        if not allocation.block.flags & COHERENT:
            span = struct(
                "VkMappedMemoryRange",
                memory=allocation.block.handle,
                offset=allocation.offset,
                size=allocation.size,
            )
            check(vk.vkInvalidateMappedMemoryRanges(self._allocator.device, 1, span), "read mapped memory")

    def destroy(self) -> None:
        vk.vkDestroyBuffer(self._allocator.device, self.handle, NULL)
        self._allocator.free(self._allocation)
