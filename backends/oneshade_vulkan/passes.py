"""Turns passes into Vulkan commands, and has what they read zeroed first if it is new."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from oneshade.device import Attachment, Bindings, Buffer, ComputePass, Draw, Format, RenderPass
from oneshade_vulkan.api import NULL, Handle, create, ffi, struct, vk
from oneshade_vulkan.barriers import barrier
from oneshade_vulkan.descriptors import DescriptorSet
from oneshade_vulkan.layouts import AttachmentDescription, Layouts
from oneshade_vulkan.resources import DeviceBuffer, Image, Level, levels_of
from oneshade_vulkan.transfers import Transfers

GRAPHICS = vk.VK_PIPELINE_BIND_POINT_GRAPHICS
COMPUTE = vk.VK_PIPELINE_BIND_POINT_COMPUTE


class PassEncoder:
    """Encodes passes into one command buffer.

    Its owner destroys the `framebuffers`. The `cleared` levels have a value once the commands have run.
    """

    def __init__(
        self, transfers: Transfers, layouts: Layouts, objects: Mapping[int, Any], commands: Handle
    ) -> None:
        self._transfers, self._layouts, self._objects, self._commands = transfers, layouts, objects, commands
        self.framebuffers: list[Handle] = []
        self.cleared: dict[Image, set[Level]] = defaultdict(set)
        self._used_sets: set[DescriptorSet] = set()

    def use_buffer(self, buffer: DeviceBuffer) -> Handle:
        self._transfers.define_buffer(buffer, buffer.size)
        buffer.used = True
        return buffer.handle

    def use_levels(self, image: Image, levels: set[Level]) -> None:
        if image.undefined:
            self._transfers.define_image(image, levels - self.cleared[image])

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
            if cleared:
                self.cleared[image] |= levels_of(attachment.view)
            self.use_levels(image, levels_of(attachment.view))
            targets.append(AttachmentDescription(texture.format, texture.samples, cleared, image.resting))
            views.append(image.view(attachment.view))
        render_pass = self._layouts.render_pass(tuple(targets))
        width, height = attachments[0].view.texture.mip_size(attachments[0].view.mip)
        framebuffer = create(
            self._layouts.device,
            "Framebuffer",
            renderPass=render_pass,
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
            pClearValues=clears,
        )
        vk.vkCmdBeginRenderPass(self._commands, info, vk.VK_SUBPASS_CONTENTS_INLINE)
        # A negative height puts +y up, as in WebGPU.
        vk.vkCmdSetViewport(self._commands, 0, 1, [(0, height, width, -height, 0, 1)])
        vk.vkCmdSetScissor(self._commands, 0, 1, [area])

    def _draw(self, draws: tuple[Draw, ...]) -> None:
        commands = self._commands
        pipeline = layout = indices = index_format = None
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
                handles = [self.use_buffer(self._objects[buffer.id]) for buffer in vertex_buffers]
                vk.vkCmdBindVertexBuffers(commands, 0, len(handles), handles, [0] * len(handles))
            if draw.indices is None:
                vk.vkCmdDraw(commands, draw.count, draw.instances, draw.first, draw.first_instance)
                continue
            if draw.indices is not indices or draw.index_format != index_format:
                indices, index_format = draw.indices, draw.index_format
                handle = self.use_buffer(self._objects[indices.id])
                vk.vkCmdBindIndexBuffer(
                    commands, handle, 0, getattr(vk, f"VK_INDEX_TYPE_{index_format.upper()}")
                )
            vk.vkCmdDrawIndexed(commands, draw.count, draw.instances, draw.first, 0, draw.first_instance)

    def _bind(self, point: int, layout: Handle, bindings: Bindings) -> None:
        descriptors = self._objects[bindings.id]
        if descriptors not in self._used_sets:
            self._used_sets.add(descriptors)
            for buffer in descriptors.buffers:
                self.use_buffer(buffer)
            for image, levels in descriptors.levels:
                self.use_levels(image, levels)
        vk.vkCmdBindDescriptorSets(
            self._commands, point, layout, descriptors.index, 1, descriptors.handles, 0, NULL
        )


def _clear_value(attachment: Attachment) -> dict[str, Any]:
    format, clear = attachment.view.texture.format, attachment.clear
    if clear is None:
        return {}
    if format is Format.DEPTH32F:
        return {"depthStencil": {"depth": clear[0]}}
    if format.scalar != "float":
        return {"color": {"uint32": [int(value) for value in clear]}}
    return {"color": {"float32": list(clear)}}
