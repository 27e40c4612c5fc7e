"""Descriptor sets."""

from collections.abc import Mapping
from typing import Any

from oneshade.device import Bindings, BufferRange, TextureView
from oneshade_vulkan.api import NULL, ffi, vk
from oneshade_vulkan.layouts import DESCRIPTOR_TYPES, Layouts
from oneshade_vulkan.resources import DeviceBuffer, Image, Level, levels_of


class DescriptorSet:
    """The `VkDescriptorSet` of a `Bindings`.

    `handles` is an array of the one set. `buffers` and `levels` are what shaders may reach through it.
    """

    def __init__(self, layouts: Layouts, objects: Mapping[int, Any], bindings: Bindings) -> None:
        self.index = bindings.group.index
        self.buffers: list[DeviceBuffer] = []
        self.levels: list[tuple[Image, set[Level]]] = []
        self._layout = layouts.set_layout(bindings.group)
        self.handles = ffi.new("VkDescriptorSet[]", [self._layout.take()])
        writes = []
        for binding, value in zip(bindings.group.used, bindings.values, strict=True):
            image_info = buffer_info = NULL
            if isinstance(value, BufferRange):
                buffer = objects[value.buffer.id]
                self.buffers.append(buffer)
                buffer_info = ffi.new("VkDescriptorBufferInfo *", (buffer.handle, value.offset, value.size))
            elif isinstance(value, TextureView):
                image = objects[value.texture.id]
                self.levels.append((image, levels_of(value)))
                view = image.view(value, binding.dimension)
                image_info = ffi.new("VkDescriptorImageInfo *", (NULL, view, image.resting))
            else:
                image_info = ffi.new("VkDescriptorImageInfo *", (objects[value.id].handle,))
            tag, kind = vk.VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, DESCRIPTOR_TYPES[binding.kind]
            writes.append((tag, NULL, self.handles[0], binding.index, 0, 1, kind, image_info, buffer_info))
        if writes:
            vk.vkUpdateDescriptorSets(layouts.device, len(writes), writes, 0, NULL)

    def destroy(self) -> None:
        self._layout.spare.append(self.handles[0])
