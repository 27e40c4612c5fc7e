"""Samplers. A device may allow as few as 1,024, so equal ones are shared and live until it closes."""

from oneshade.device import Sampler
from oneshade_vulkan.api import vk
from oneshade_vulkan.formats import COMPARES
from oneshade_vulkan.layouts import Layouts

FILTERS = {"nearest": vk.VK_FILTER_NEAREST, "linear": vk.VK_FILTER_LINEAR}
MIP_FILTERS = {"nearest": vk.VK_SAMPLER_MIPMAP_MODE_NEAREST, "linear": vk.VK_SAMPLER_MIPMAP_MODE_LINEAR}
WRAPS = {
    "repeat": vk.VK_SAMPLER_ADDRESS_MODE_REPEAT,
    "mirror-repeat": vk.VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT,
    "clamp-to-edge": vk.VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
}


class SharedSampler:
    """The `VkSampler` of a `Sampler`."""

    def __init__(self, layouts: Layouts, sampler: Sampler) -> None:
        self.handle = layouts.shared(
            "Sampler",
            magFilter=FILTERS[sampler.magnify],
            minFilter=FILTERS[sampler.minify],
            mipmapMode=MIP_FILTERS[sampler.mip or "nearest"],
            addressModeU=WRAPS[sampler.wrap[0]],
            addressModeV=WRAPS[sampler.wrap[1]],
            addressModeW=WRAPS[sampler.wrap[-1]],
            compareEnable=sampler.compare is not None,
            compareOp=COMPARES[sampler.compare or "always"],
            # 0.25 rounds to the top level, yet still tells minifying from magnifying.
            maxLod=32.0 if sampler.mip else 0.25,
        )

    def destroy(self) -> None:
        """Others may still use it: `Layouts.close` frees it."""
