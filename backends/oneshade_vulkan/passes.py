"""Turns passes into Vulkan commands, and notes what they use."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from oneshade.device import Attachment, Bindings, Buffer, ComputePass, Draw, Format, RenderPass, TextureView
from oneshade_vulkan.api import NULL, Handle, create, ffi, struct, vk
from oneshade_vulkan.barriers import barrier
from oneshade_vulkan.descriptors import DescriptorSet
from oneshade_vulkan.layouts import AttachmentDescription, Layouts
from oneshade_vulkan.resources import DeviceBuffer, Image, Level
from oneshade_vulkan.transfers import Transfers

GRAPHICS = vk.VK_PIPELINE_BIND_POINT_GRAPHICS
COMPUTE = vk.VK_PIPELINE_BIND_POINT_COMPUTE


class Uses:
    """The resources that a recording reads, which must be zeroed first if new, and those that it clears."""

    def __init__(self) -> None:
        self.buffers: set[DeviceBuffer] = set()
        self._sets: set[DescriptorSet] = set()
        self._needed: dict[Image, set[Level]] = defaultdict(set)
        self._cleared: dict[Image, set[Level]] = defaultdict(set)

    def add_level(self, image: Image, level: TextureView, cleared: bool = False) -> None:
        if cleared:
            self._cleared[image].add((level.mip, level.layer))
        elif (level.mip, level.layer) not in self._cleared[image]:
            self._needed[image].add((level.mip, level.layer))

    def add_set(self, descriptors: DescriptorSet) -> None:
        if descriptors not in self._sets:
            self._sets.add(descriptors)
            self.buffers.update(descriptors.buffers)
            for image, levels in descriptors.levels:
                if image.undefined:
                    self._needed[image] |= levels - self._cleared[image]

    def prepare(self, transfers: Transfers) -> None:
        for buffer in self.buffers:
            transfers.define_buffer(buffer, buffer.size)
            buffer.used = True
        for image, levels in self._needed.items():
            transfers.define_image(image, levels)
        for image, levels in self._cleared.items():
            image.undefined -= levels


class PassEncoder:
    """Encodes passes into one command buffer, whose owner destroys the `framebuffers` that this makes."""

    def __init__(
        self, device: Handle, layouts: Layouts, objects: Mapping[int, Any], commands: Handle
    ) -> None:
        self._device, self._layouts, self._objects, self._commands = device, layouts, objects, commands
        self.framebuffers: list[Handle] = []
        self.uses = Uses()

    def compute(self, compute_pass: ComputePass) -> None:
        for dispatch in compute_pass.dispatches:
            pipeline = self._objects[dispatch.pipeline.id]
            vk.vkCmdBindPipeline(self._commands, COMPUTE, pipeline.handle)
            for bindings in dispatch.bindings:
                self._bind(COMPUTE, pipeline.layout, bindings)
            vk.vkCmdDispatch(self._commands, *dispatch.groups)
            barrier(self._commands)

    def render(self, render_pass: RenderPass) -> None:
        self._begin(render_pass.attachments)
        self._draw(render_pass.draws)
        vk.vkCmdEndRenderPass(self._commands)

    def _begin(self, attachments: tuple[Attachment, ...]) -> None:
        targets, views = [], []
        for attachment in attachments:
            texture, cleared = attachment.view.texture, attachment.clear is not None
            image = self._objects[texture.id]
            self.uses.add_level(image, attachment.view, cleared)
            targets.append(AttachmentDescription(texture.format, texture.samples, cleared, image.resting))
            views.append(image.view(attachment.view))
        render_pass = self._layouts.render_pass(tuple(targets))
        width, height = attachments[0].view.texture.mip_size(attachments[0].view.mip)
        framebuffer = create(
            self._device,
            "Framebuffer",
            renderPass=render_pass,
            attachmentCount=len(views),
            pAttachments=views,
            width=width,
            height=height,
            layers=1,
        )
        self.framebuffers.append(framebuffer)
        area = ((0, 0), (width, height))
        clears = ffi.new("VkClearValue[]", [_clear_value(attachment) for attachment in attachments])
        info = struct(
            "VkRenderPassBeginInfo",
            renderPass=render_pass,
            framebuffer=framebuffer,
            renderArea=area,
            clearValueCount=len(clears),
            pClearValues=clears,
        )
        vk.vkCmdBeginRenderPass(self._commands, info, vk.VK_SUBPASS_CONTENTS_INLINE)
        # A negative height puts +y up, as in WebGPU.
        vk.vkCmdSetViewport(self._commands, 0, 1, [(0, height, width, -height, 0, 1)])
        vk.vkCmdSetScissor(self._commands, 0, 1, [area])

    def _draw(self, draws: tuple[Draw, ...]) -> None:
        commands = self._commands
        pipeline = layout = indices = None
        bound: tuple[Bindings, ...] = ()
        vertex_buffers: tuple[Buffer, ...] = ()
        for draw in draws:
            if draw.pipeline is not pipeline:
                pipeline = draw.pipeline
                built = self._objects[pipeline.id]
                vk.vkCmdBindPipeline(commands, GRAPHICS, built.handle)
                if built.layout is not layout:
                    layout, bound = built.layout, ()
            if draw.bindings != bound:
                for bindings in draw.bindings:
                    if bindings not in bound:
                        self._bind(GRAPHICS, layout, bindings)
                bound = draw.bindings
            if draw.vertex_buffers and draw.vertex_buffers != vertex_buffers:
                vertex_buffers = draw.vertex_buffers
                handles = [self._use(buffer) for buffer in vertex_buffers]
                vk.vkCmdBindVertexBuffers(commands, 0, len(handles), handles, [0] * len(handles))
            if draw.indices is None:
                vk.vkCmdDraw(commands, draw.count, draw.instances, draw.first, draw.first_instance)
                continue
            if draw.indices is not indices:
                indices = draw.indices
                vk.vkCmdBindIndexBuffer(commands, self._use(indices), 0, vk.VK_INDEX_TYPE_UINT32)
            vk.vkCmdDrawIndexed(commands, draw.count, draw.instances, draw.first, 0, draw.first_instance)

    def _bind(self, point: int, layout: Handle, bindings: Bindings) -> None:
        descriptors = self._objects[bindings.id]
        self.uses.add_set(descriptors)
        vk.vkCmdBindDescriptorSets(
            self._commands, point, layout, descriptors.index, 1, descriptors.handles, 0, NULL
        )

    def _use(self, buffer: Buffer) -> Handle:
        built = self._objects[buffer.id]
        self.uses.buffers.add(built)
        return built.handle


def _clear_value(attachment: Attachment) -> dict[str, Any]:
    format, clear = attachment.view.texture.format, attachment.clear
    if clear is None:
        return {}
    if format is Format.DEPTH32F:
        return {"depthStencil": {"depth": clear[0]}}
    if format.endswith("uint"):
        return {"color": {"uint32": [int(value) for value in clear]}}
    return {"color": {"float32": list(clear)}}
