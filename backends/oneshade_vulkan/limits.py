"""Where Vulkan lets a device offer less than WebGPU does. Passing such a limit is undefined, not an error."""

import math
from collections import Counter
from collections.abc import Iterator

from oneshade.device import (
    Bindings,
    BufferRange,
    ComputePipeline,
    RasterPipeline,
    Resource,
    Texture,
    Usage,
    named,
)
from oneshade.errors import DeviceError
from oneshade_vulkan.instance import PhysicalDevice


def check_fits(physical: PhysicalDevice, resource: Resource) -> None:
    for limit, needed in _demands(resource):
        name, _, axis = limit.partition(" ")
        offered = getattr(physical.properties.limits, name)
        offered = offered["xyz".index(axis)] if axis else offered
        if needed > offered:
            raise DeviceError(
                f"{named(resource)} needs a {limit} of {needed:,}, and {physical.adapter.name} has "
                f"{offered:,}. Try a smaller picture or scene, or another adapter."
            )


def _demands(resource: Resource) -> Iterator[tuple[str, int]]:
    """What a resource needs of each `VkPhysicalDeviceLimits` field that may be under WebGPU's default."""
    if isinstance(resource, Texture) and Usage.ATTACHMENT in resource.usage:
        yield from zip(("maxFramebufferWidth", "maxFramebufferHeight"), resource.size, strict=True)
    if isinstance(resource, Bindings):
        for binding, value in zip(resource.group.used, resource.values, strict=True):
            if binding.kind == "uniform" and isinstance(value, BufferRange):
                yield "maxUniformBufferRange", value.size
    if isinstance(resource, RasterPipeline | ComputePipeline):
        kinds = Counter(binding.kind for group in resource.program.groups for binding in group.used)
        yield "maxPerStageDescriptorStorageBuffers", kinds["storage"] + kinds["rw_storage"]
    if isinstance(resource, RasterPipeline):
        yield "maxColorAttachments", len(resource.targets)
    if isinstance(resource, ComputePipeline):
        threads = resource.program.entries[resource.entry].threads
        yield "maxComputeWorkGroupInvocations", math.prod(threads)
        yield from zip((f"maxComputeWorkGroupSize {axis}" for axis in "xyz"), threads, strict=True)
