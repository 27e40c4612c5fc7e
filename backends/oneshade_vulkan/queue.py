"""The device's one queue: what is in flight, and what to free when it is done."""

from collections import deque
from collections.abc import Callable

from oneshade_vulkan.api import NULL, Handle, check, create, ffi, struct, vk
from oneshade_vulkan.barriers import host_barrier

ONCE = struct("VkCommandBufferBeginInfo", flags=vk.VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT)
REPEATEDLY = struct("VkCommandBufferBeginInfo")
SIMULTANEOUSLY = struct("VkCommandBufferBeginInfo", flags=vk.VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT)

# Waits return to Python this often, so that Ctrl-C works.
WAIT_NANOSECONDS = 200_000_000


class Batch:
    """One `vkQueueSubmit`: the transfers asked for since the last, then a recording. Batches are reused."""

    def __init__(self, device: Handle, transfers: Handle) -> None:
        self.fence = ffi.new("VkFence[]", [create(device, "Fence")])
        self.transfers = transfers
        self.serial = 0
        self.afterwards: list[Callable[[], None]] = []


class Queue:
    """Submits command buffers in order, and numbers the submissions so that they can be waited for."""

    def __init__(self, device: Handle, family: int) -> None:
        self._device = device
        queue = ffi.new("VkQueue *")
        vk.vkGetDeviceQueue(device, family, 0, queue)
        self._queue = queue[0]
        resettable = vk.VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT
        self._pool = create(device, "CommandPool", flags=resettable, queueFamilyIndex=family)
        self._commands = ffi.new("VkCommandBuffer[3]")
        self._info = struct("VkSubmitInfo", pCommandBuffers=self._commands)
        self._open: Batch | None = None
        self._in_flight: deque[Batch] = deque()
        self._spare: list[Batch] = []
        self._serial = 0
        self._failure = 0

    def new_commands(self) -> Handle:
        commands = ffi.new("VkCommandBuffer *")
        info = struct("VkCommandBufferAllocateInfo", commandPool=self._pool, commandBufferCount=1)
        check(vk.vkAllocateCommandBuffers(self._device, info, commands), "allocate a command buffer")
        return commands[0]

    def free_commands(self, commands: Handle) -> None:
        vk.vkFreeCommandBuffers(self._device, self._pool, 1, [commands])

    def transfers(self) -> Handle:
        """The command buffer that will run before the next submission."""
        if self._open is None:
            batch = self._batch()
            check(vk.vkBeginCommandBuffer(batch.transfers, ONCE), "begin a transfer")
            self._open = batch
        return self._open.transfers

    def submit(self, *commands: Handle) -> int:
        """Start the waiting transfers and then at most two command buffers. Return a serial to wait for."""
        batch, self._open = self._open, None
        if batch is None:
            batch = self._batch()
        else:
            host_barrier(batch.transfers)
            self._failure = self._failure or vk.vkEndCommandBuffer(batch.transfers)
            commands = (batch.transfers, *commands)
        self._commands[0 : len(commands)] = commands
        self._info.commandBufferCount = len(commands)
        # A failed submission loses its transfers, so every later one fails too.
        self._failure = self._failure or vk.vkQueueSubmit(self._queue, 1, self._info, batch.fence[0])
        if self._failure:
            self._spare.append(batch)
            check(self._failure, "submit work")
        batch.serial = self._serial = self._serial + 1
        self._in_flight.append(batch)
        return batch.serial

    def wait(self, serial: int) -> None:
        while self._in_flight and self._in_flight[0].serial <= serial:
            result = vk.vkWaitForFences(self._device, 1, self._in_flight[0].fence, 1, WAIT_NANOSECONDS)
            if result == 0:
                self._retire()
            else:
                check(result, "finish its work")

    def finish(self) -> None:
        """Run and wait for all that has been asked for."""
        self.wait(self.submit() if self._open else self._serial)

    def idle(self) -> bool:
        while self._in_flight and vk.vkGetFenceStatus(self._device, self._in_flight[0].fence[0]) == 0:
            self._retire()
        return not self._in_flight and self._open is None

    def afterwards(self, action: Callable[[], None]) -> None:
        """Call `action` once all that has been asked for so far is done."""
        if self.idle():
            action()
        else:
            (self._open or self._in_flight[-1]).afterwards.append(action)

    def drain(self) -> None:
        """Wait, even on a lost device, and free what was waiting to be freed. Transfers are dropped."""
        vk.vkDeviceWaitIdle(self._device)
        self._spare += [*self._in_flight, self._open] if self._open else self._in_flight
        self._in_flight.clear()
        self._open = None
        for batch in self._spare:
            while batch.afterwards:
                batch.afterwards.pop()()

    def close(self) -> None:
        for batch in self._spare:
            vk.vkDestroyFence(self._device, batch.fence[0], NULL)
        vk.vkDestroyCommandPool(self._device, self._pool, NULL)

    def _batch(self) -> Batch:
        return self._spare.pop() if self._spare else Batch(self._device, self.new_commands())

    def _retire(self) -> None:
        batch = self._in_flight.popleft()
        check(vk.vkResetFences(self._device, 1, batch.fence), "reset a fence")
        self._spare.append(batch)
        while batch.afterwards:
            batch.afterwards.pop()()
