"""The `Device` protocol on a Vulkan logical device."""

from typing import Any, cast

from oneshade.device import (
    Adapter,
    Bindings,
    Buffer,
    ComputePipeline,
    Device,
    RasterPipeline,
    Recording,
    Resource,
    Results,
    Sampler,
    Texture,
    TextureView,
)
from oneshade_slang import CompileTarget
from oneshade_vulkan.api import NULL, vk
from oneshade_vulkan.descriptors import DescriptorSet
from oneshade_vulkan.instance import PhysicalDevice, shared_instance
from oneshade_vulkan.layouts import Layouts
from oneshade_vulkan.limits import check_fits
from oneshade_vulkan.memory import Allocator
from oneshade_vulkan.pipeline_cache import PipelineCache
from oneshade_vulkan.pipelines import Pipeline
from oneshade_vulkan.queue import Queue
from oneshade_vulkan.recording import Readback, Replay
from oneshade_vulkan.resources import DeviceBuffer, Image
from oneshade_vulkan.samplers import SharedSampler
from oneshade_vulkan.transfers import Transfers
from oneshade_vulkan.validation import Validated


def open_device(adapter: Adapter) -> Device:
    instance = shared_instance()
    device = VulkanDevice(instance.physical_devices[adapter.index])
    return cast(Device, Validated(device)) if instance.validated else device


class VulkanDevice:
    target: CompileTarget = "spirv"

    def __init__(self, physical: PhysicalDevice) -> None:
        self.adapter = physical.adapter
        self._device = physical.open()
        self._allocator = Allocator(self._device, physical)
        self._queue = Queue(self._device, physical.family)
        self._transfers = Transfers(self._allocator, self._queue)
        self._layouts = Layouts(self._device)
        self._pipeline_cache = PipelineCache(self._device, physical)
        self._objects: dict[int, Any] = {}
        self._unread: dict[int, tuple[Replay, Readback]] = {}

    def create(self, resource: Resource) -> None:
        check_fits(self._allocator.physical, resource)
        self._objects[resource.id] = self._build(resource)

    def _build(self, resource: Resource) -> object:
        match resource:
            case Buffer():
                return DeviceBuffer(self._allocator, resource)
            case Texture():
                return Image(self._allocator, resource)
            case Sampler():
                return SharedSampler(self._layouts, resource)
            case Bindings():
                return DescriptorSet(self._layouts, self._objects, resource)
            case RasterPipeline() | ComputePipeline():
                split = "llvmpipe" in self.adapter.name
                return Pipeline(self._layouts, self._pipeline_cache.handle, resource, split)
            case Recording():
                return Replay(self._transfers, self._layouts, self._objects, resource)
        raise TypeError(f"{type(resource).__name__} is not a kind of resource")

    def destroy(self, resource_id: int) -> None:
        self._queue.afterwards(self._objects.pop(resource_id).destroy)

    def write_buffer(self, buffer: Buffer, offset: int, data: memoryview) -> None:
        self._transfers.write_buffer(self._objects[buffer.id], offset, data.cast("B"))

    def write_texture(self, view: TextureView, data: memoryview) -> None:
        self._transfers.write_image(self._objects[view.texture.id], view, data.cast("B"))

    def submit(self, recording: Recording) -> int:
        replay: Replay = self._objects[recording.id]
        ticket, readback = replay.submit()
        self._unread[ticket] = replay, readback
        return ticket

    def read(self, ticket: int) -> Results:
        replay, readback = self._unread.pop(ticket)
        self._queue.wait(ticket)
        return replay.results(readback)

    def close(self) -> None:
        if self._device is None:
            return
        self._queue.drain()
        self._unread.clear()
        while self._objects:
            self._objects.popitem()[1].destroy()
        self._pipeline_cache.close()
        self._layouts.close()
        self._queue.close()
        self._allocator.close()
        vk.vkDestroyDevice(self._device, NULL)
        self._device = None
