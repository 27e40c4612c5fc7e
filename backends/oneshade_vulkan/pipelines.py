"""Raster and compute pipelines. Several threads may build them at once."""

from collections.abc import Iterator
from typing import Any

from oneshade.device import ColorTarget, ComputePipeline, Format, RasterPipeline
from oneshade.errors import ShaderError
from oneshade_slang.repairs.pipelines import keep_only_entry, portable_name, rename_entries, write_point_size
from oneshade_slang.spirv import Module
from oneshade_vulkan.api import NULL, Handle, check, create, ffi, result_name, struct, vk
from oneshade_vulkan.formats import COMPARES, STAGES, VERTEX_FORMATS
from oneshade_vulkan.layouts import AttachmentDescription, Layouts

TOPOLOGIES = {
    "triangle-list": vk.VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST,
    "line-list": vk.VK_PRIMITIVE_TOPOLOGY_LINE_LIST,
    "point-list": vk.VK_PRIMITIVE_TOPOLOGY_POINT_LIST,
}
CULLS = {"none": vk.VK_CULL_MODE_NONE, "back": vk.VK_CULL_MODE_BACK_BIT, "front": vk.VK_CULL_MODE_FRONT_BIT}
FRONTS = {"ccw": vk.VK_FRONT_FACE_COUNTER_CLOCKWISE, "cw": vk.VK_FRONT_FACE_CLOCKWISE}
DESTINATION_FACTORS = {"over": vk.VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA, "add": vk.VK_BLEND_FACTOR_ONE}
ALL_CHANNELS = 0b1111

# Drivers answer a shader that they cannot compile with any of these.
REJECTIONS = (vk.VK_ERROR_UNKNOWN, vk.VK_ERROR_INITIALIZATION_FAILED, vk.VK_ERROR_INVALID_SHADER_NV)


class Pipeline:
    """A `VkPipeline`. With `split`, its fragment stage gets a module of its own."""

    def __init__(
        self, layouts: Layouts, cache: Handle, pipeline: RasterPipeline | ComputePipeline, split: bool
    ) -> None:
        device = self._device = layouts.device
        self.layout = layouts.pipeline_layout(pipeline.program.groups)
        modules = [_module(device, code) for code in _codes(pipeline, split)]
        handle = ffi.new("VkPipeline *")
        try:
            if isinstance(pipeline, RasterPipeline):
                state = _raster_state(layouts, modules[0], modules[-1], pipeline)
                info = struct("VkGraphicsPipelineCreateInfo", layout=self.layout, **state)
                result = vk.vkCreateGraphicsPipelines(device, cache, 1, info, NULL, handle)
            else:
                stage = _stage(modules[0], "compute", pipeline.entry)
                info = struct("VkComputePipelineCreateInfo", layout=self.layout, stage=stage)
                result = vk.vkCreateComputePipelines(device, cache, 1, info, NULL, handle)
        finally:
            for module in modules:
                vk.vkDestroyShaderModule(device, module, NULL)
        if result in REJECTIONS:
            raise ShaderError(
                f"The Vulkan driver rejected the shaders of '{pipeline.label}' ({result_name(result)}). "
                "Run with ONESHADE_VALIDATE=1 to learn why."
            )
        check(result, f"build pipeline '{pipeline.label}'")
        self.handle = handle[0]

    def destroy(self) -> None:
        vk.vkDestroyPipeline(self._device, self.handle, NULL)


def _codes(pipeline: RasterPipeline | ComputePipeline, split: bool) -> Iterator[bytes]:
    """The SPIR-V of all stages, and then with `split` that of the fragment stage alone.

    If a module has a variable that a stage never uses, lavapipe 22 reads all of it again for each function.
    """
    module = Module(pipeline.program.code)
    if isinstance(pipeline, RasterPipeline) and pipeline.topology == "point-list":
        write_point_size(module, pipeline.vertex)
    rename_entries(module)
    yield bytes(module)
    if split and isinstance(pipeline, RasterPipeline) and pipeline.fragment:
        keep_only_entry(module, portable_name(pipeline.fragment))
        yield bytes(module)


def _module(device: Handle, code: bytes) -> Handle:
    return create(device, "ShaderModule", codeSize=len(code), pCode=ffi.from_buffer("uint32_t[]", code))


def _stage(module: Handle, stage: str, entry: str) -> dict[str, Any]:
    return {"stage": STAGES[stage], "module": module, "pName": portable_name(entry).encode()}


def _raster_state(
    layouts: Layouts, vertex: Handle, fragment: Handle, pipeline: RasterPipeline
) -> dict[str, Any]:
    stages = [_stage(vertex, "vertex", pipeline.vertex)]
    if pipeline.fragment:
        stages.append(_stage(fragment, "fragment", pipeline.fragment))
    formats = [target.format for target in pipeline.targets]
    depth = {}
    if pipeline.depth:
        formats.append(Format.DEPTH32F)
        depth = {
            "depthTestEnable": True,
            "depthWriteEnable": pipeline.depth.write,
            "depthCompareOp": COMPARES[pipeline.depth.compare],
        }
    return {
        "pStages": stages,
        "pVertexInputState": _vertex_input(pipeline),
        "pInputAssemblyState": {"topology": TOPOLOGIES[pipeline.topology]},
        "pViewportState": {"viewportCount": 1, "scissorCount": 1},
        "pRasterizationState": {
            "cullMode": CULLS[pipeline.cull],
            "frontFace": FRONTS[pipeline.front],
            "lineWidth": 1.0,
        },
        "pMultisampleState": {"rasterizationSamples": pipeline.samples},
        "pDepthStencilState": depth,
        "pColorBlendState": {
            "pAttachments": [
                _blend(each) if pipeline.writes(index) else {} for index, each in enumerate(pipeline.targets)
            ]
        },
        "pDynamicState": {"pDynamicStates": [vk.VK_DYNAMIC_STATE_VIEWPORT, vk.VK_DYNAMIC_STATE_SCISSOR]},
        "renderPass": layouts.render_pass(
            tuple(AttachmentDescription(format, pipeline.samples) for format in formats)
        ),
    }


def _vertex_input(pipeline: RasterPipeline) -> dict[str, Any]:
    locations = pipeline.program.entries[pipeline.vertex].inputs
    buffers = [(slot, layout.stride) for slot, layout in enumerate(pipeline.vertex_layouts)]
    attributes = [
        (locations[name], slot, VERTEX_FORMATS[format], offset)
        for slot, layout in enumerate(pipeline.vertex_layouts)
        for name, (format, offset) in layout.attributes.items()
        if name in locations
    ]
    return {"pVertexBindingDescriptions": buffers, "pVertexAttributeDescriptions": attributes}


def _blend(target: ColorTarget) -> dict[str, Any]:
    if target.blend is None:
        return {"colorWriteMask": ALL_CHANNELS}
    return {
        "blendEnable": True,
        "srcColorBlendFactor": vk.VK_BLEND_FACTOR_ONE,
        "srcAlphaBlendFactor": vk.VK_BLEND_FACTOR_ONE,
        "dstColorBlendFactor": DESTINATION_FACTORS[target.blend],
        "dstAlphaBlendFactor": DESTINATION_FACTORS[target.blend],
        "colorWriteMask": ALL_CHANNELS,
    }
