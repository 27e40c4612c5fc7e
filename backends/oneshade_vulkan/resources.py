"""Buffers and images.

Zeros are written late, and only where nothing else was: most resources are filled before any use.
"""

import math
from itertools import product

from oneshade.device import Buffer, Format, Texture, TextureView, Usage
from oneshade.errors import DeviceError
from oneshade_vulkan.api import NULL, Handle, create, ffi, vk
from oneshade_vulkan.formats import FORMATS, attachment_layout
from oneshade_vulkan.instance import PhysicalDevice
from oneshade_vulkan.memory import Allocator, BoundBuffer, Purpose

BUFFER_USAGES = {
    Usage.VERTEX: vk.VK_BUFFER_USAGE_VERTEX_BUFFER_BIT,
    Usage.INDEX: vk.VK_BUFFER_USAGE_INDEX_BUFFER_BIT,
    Usage.UNIFORM: vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT,
    Usage.STORAGE: vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT,
}
VIEW_TYPES = {
    "2d": vk.VK_IMAGE_VIEW_TYPE_2D,
    "2d-array": vk.VK_IMAGE_VIEW_TYPE_2D_ARRAY,
    "3d": vk.VK_IMAGE_VIEW_TYPE_3D,
    "cube": vk.VK_IMAGE_VIEW_TYPE_CUBE,
    "cube-array": vk.VK_IMAGE_VIEW_TYPE_CUBE_ARRAY,
}

# A mip and a layer. To Vulkan, all the slices of a volume are one layer.
Level = tuple[int, int]


def levels_of(view: TextureView) -> set[Level]:
    layers = [0] if view.texture.volume else range(view.layer, view.layer + view.layers)
    return set(product(range(view.mip, view.mip + view.mips), layers))


class DeviceBuffer(BoundBuffer):
    """The `VkBuffer` of a `Buffer`.

    Its first `defined` bytes have a value. `used` is whether any recording has it.
    """

    def __init__(self, allocator: Allocator, buffer: Buffer) -> None:
        usage = vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
        usage |= sum(bit for flag, bit in BUFFER_USAGES.items() if flag in buffer.usage)
        super().__init__(allocator, buffer.size, usage, Purpose.BUFFER)
        self.defined = 0
        self.used = False


class Image:
    """The `VkImage` of a `Texture`, and its views.

    Between commands, every level but the `undefined` ones is in the `resting` layout.
    """

    def __init__(self, allocator: Allocator, texture: Texture) -> None:
        self._allocator = allocator
        self.format = texture.format
        self.is_depth = texture.format is Format.DEPTH32F
        self.aspect = vk.VK_IMAGE_ASPECT_DEPTH_BIT if self.is_depth else vk.VK_IMAGE_ASPECT_COLOR_BIT
        self.resting = _resting_layout(texture)
        self.undefined = levels_of(texture.whole())
        self._views: dict[tuple[int, ...], Handle] = {}
        self.handle = _create_image(allocator.device, allocator.physical, texture)
        self._allocation = allocator.bind("Image", self.handle, Purpose.IMAGE)

    def range(self, mip: int, layer: int, mips: int = 1, layers: int = 1) -> tuple[int, ...]:
        """The fields of a `VkImageSubresourceRange`."""
        return self.aspect, mip, mips, layer, layers

    def region(self, level: TextureView, offset: int, top: int, rows: int) -> Handle:
        """A `VkBufferImageCopy` for whole rows of one level."""
        width = level.texture.mip_size(level.mip)[0]
        layer, depth = (0, level.layer) if level.texture.volume else (level.layer, 0)
        where = (self.aspect, level.mip, layer, 1)
        return ffi.new("VkBufferImageCopy *", (offset, 0, 0, where, (0, top, depth), (width, rows, 1)))

    def view(self, view: TextureView, dimension: str = "2d") -> Handle:
        levels = self.range(view.mip, view.layer, view.mips, 1 if view.texture.volume else view.layers)
        key = (VIEW_TYPES[dimension], *levels)
        if key not in self._views:
            self._views[key] = create(
                self._allocator.device,
                "ImageView",
                image=self.handle,
                viewType=VIEW_TYPES[dimension],
                format=FORMATS[self.format],
                subresourceRange=levels,
            )
        return self._views[key]

    def destroy(self) -> None:
        for view in self._views.values():
            vk.vkDestroyImageView(self._allocator.device, view, NULL)
        vk.vkDestroyImage(self._allocator.device, self.handle, NULL)
        self._allocator.free(self._allocation)


def _resting_layout(texture: Texture) -> int:
    if Usage.STORAGE not in texture.usage:
        if Usage.SAMPLED in texture.usage:
            return int(vk.VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL)
        if Usage.ATTACHMENT in texture.usage:
            return attachment_layout(texture.format)
    return int(vk.VK_IMAGE_LAYOUT_GENERAL)


def _bytes(texture: Texture) -> int:
    texels = sum(math.prod(texture.mip_size(mip)) for mip in range(texture.mips))
    return texels * texture.layers * texture.samples * texture.format.texel_bytes


def _create_image(device: Handle, physical: PhysicalDevice, texture: Texture) -> Handle:
    usages = {
        Usage.SAMPLED: vk.VK_IMAGE_USAGE_SAMPLED_BIT,
        Usage.STORAGE: vk.VK_IMAGE_USAGE_STORAGE_BIT,
        Usage.ATTACHMENT: vk.VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT
        if texture.format is Format.DEPTH32F
        else vk.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
    }
    usage = vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT
    usage |= sum(bit for flag, bit in usages.items() if flag in texture.usage)
    width, height = texture.size
    depth, layers = (texture.layers, 1) if texture.volume else (1, texture.layers)
    cubes = width == height and layers % 6 == 0
    flags = vk.VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT if cubes else 0
    kind = vk.VK_IMAGE_TYPE_3D if texture.volume else vk.VK_IMAGE_TYPE_2D
    format, tiling = FORMATS[texture.format], vk.VK_IMAGE_TILING_OPTIMAL

    limits = ffi.new("VkImageFormatProperties *")
    if (
        vk.vkGetPhysicalDeviceImageFormatProperties(
            physical.handle, format, kind, tiling, usage, flags, limits
        )
        or width > limits.maxExtent.width
        or height > limits.maxExtent.height
        or depth > limits.maxExtent.depth
        or layers > limits.maxArrayLayers
        or not texture.samples & limits.sampleCounts
        or _bytes(texture) > limits.maxResourceSize
    ):
        raise DeviceError(
            f"{physical.adapter.name} cannot make texture '{texture.label}': {width}x{height} "
            f"{texture.format}, {texture.layers} layer(s), {texture.samples} sample(s), {texture.usage}. "
            "Try a smaller size, or another adapter."
        )
    return create(
        device,
        "Image",
        flags=flags,
        imageType=kind,
        format=format,
        extent=(width, height, depth),
        mipLevels=texture.mips,
        arrayLayers=layers,
        samples=texture.samples,
        tiling=tiling,
        usage=usage,
    )
