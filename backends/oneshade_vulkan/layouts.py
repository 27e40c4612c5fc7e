"""Set layouts, pipeline layouts, render passes and samplers: small objects that equal descriptions share."""

import threading
from collections import Counter
from typing import Any, NamedTuple

from oneshade.device import Format
from oneshade_slang import Group
from oneshade_vulkan.api import NULL, Handle, check, create, ffi, struct, vk
from oneshade_vulkan.barriers import PASS_DEPENDENCIES
from oneshade_vulkan.formats import FORMATS, STAGES, attachment_layout

DESCRIPTOR_TYPES: dict[str, int] = {
    "uniform": vk.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
    "storage": vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    "rw_storage": vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    "texture": vk.VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
    "depth_texture": vk.VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
    "storage_texture": vk.VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
    "sampler": vk.VK_DESCRIPTOR_TYPE_SAMPLER,
    "comparison_sampler": vk.VK_DESCRIPTOR_TYPE_SAMPLER,
}
MOST_SETS_PER_POOL = 256


class Slot(NamedTuple):
    """The leading fields of a `VkDescriptorSetLayoutBinding`."""

    binding: int
    type: int
    descriptors: int
    stages: int


class AttachmentDescription(NamedTuple):
    """What a render pass knows of an attachment. Pipelines care only for the format and samples."""

    format: Format
    samples: int
    cleared: bool = True
    resting: int = vk.VK_IMAGE_LAYOUT_GENERAL


class SetLayout:
    """A layout and its descriptor sets, which are reused, so pools never fragment."""

    def __init__(self, device: Handle, slots: tuple[Slot, ...]) -> None:
        self._device, self._slots = device, slots
        self.handle = create(device, "DescriptorSetLayout", pBindings=slots)
        self.spare: list[Handle] = []
        self._pools: list[Handle] = []

    def take(self) -> Handle:
        if not self.spare:
            self._grow(min(4 << len(self._pools), MOST_SETS_PER_POOL))
        return self.spare.pop()

    def _grow(self, count: int) -> None:
        types = Counter(slot.type for slot in self._slots) or {DESCRIPTOR_TYPES["sampler"]: 1}
        sizes = [(type, each * count) for type, each in types.items()]
        pool = create(self._device, "DescriptorPool", maxSets=count, pPoolSizes=sizes)
        self._pools.append(pool)
        sets = ffi.new("VkDescriptorSet[]", count)
        info = struct("VkDescriptorSetAllocateInfo", descriptorPool=pool, pSetLayouts=[self.handle] * count)
        check(vk.vkAllocateDescriptorSets(self._device, info, sets), "allocate descriptor sets")
        self.spare.extend(sets)

    def destroy(self) -> None:
        for pool in self._pools:
            vk.vkDestroyDescriptorPool(self._device, pool, NULL)
        vk.vkDestroyDescriptorSetLayout(self._device, self.handle, NULL)


class Layouts:
    """A device's shared objects, which live until it closes. Threads may share it."""

    def __init__(self, device: Handle) -> None:
        self.device = device
        self._lock = threading.Lock()
        self._sets: dict[tuple[Slot, ...], SetLayout] = {}
        self._shared: dict[tuple[str, str], Handle] = {}

    def shared(self, kind: str, **fields: Any) -> Handle:
        """The one `Vk<kind>` that is created from these fields."""
        key = kind, repr(fields)
        with self._lock:
            if key not in self._shared:
                self._shared[key] = create(self.device, kind, **fields)
            return self._shared[key]

    def set_layout(self, group: Group | None) -> SetLayout:
        slots = tuple(
            Slot(binding.index, DESCRIPTOR_TYPES[binding.kind], 1, sum(STAGES[s] for s in binding.stages))
            for binding in (group.used if group else ())
        )
        with self._lock:
            if slots not in self._sets:
                self._sets[slots] = SetLayout(self.device, slots)
            return self._sets[slots]

    def pipeline_layout(self, groups: tuple[Group, ...]) -> Handle:
        by_index = {group.index: group for group in groups}
        sets = tuple(self.set_layout(by_index.get(i)).handle for i in range(max(by_index, default=-1) + 1))
        return self.shared("PipelineLayout", pSetLayouts=sets)

    def render_pass(self, targets: tuple[AttachmentDescription, ...]) -> Handle:
        """The render pass for these attachments, of which depth comes last."""
        attachments = [
            {
                "format": FORMATS[target.format],
                "samples": target.samples,
                "loadOp": vk.VK_ATTACHMENT_LOAD_OP_CLEAR if target.cleared else vk.VK_ATTACHMENT_LOAD_OP_LOAD,
                "storeOp": vk.VK_ATTACHMENT_STORE_OP_STORE,
                "stencilLoadOp": vk.VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                "stencilStoreOp": vk.VK_ATTACHMENT_STORE_OP_DONT_CARE,
                "initialLayout": vk.VK_IMAGE_LAYOUT_UNDEFINED if target.cleared else target.resting,
                "finalLayout": target.resting,
            }
            for target in targets
        ]
        references = [(index, attachment_layout(target.format)) for index, target in enumerate(targets)]
        colors = sum(target.format is not Format.DEPTH32F for target in targets)
        subpass = {
            "pColorAttachments": references[:colors],
            "pDepthStencilAttachment": references[colors:] or NULL,
        }
        return self.shared(
            "RenderPass", pAttachments=attachments, pSubpasses=[subpass], pDependencies=PASS_DEPENDENCIES
        )

    def close(self) -> None:
        for (kind, _), handle in self._shared.items():
            getattr(vk, f"vkDestroy{kind}")(self.device, handle, NULL)
        for set_layout in self._sets.values():
            set_layout.destroy()
