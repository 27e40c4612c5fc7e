"""Vulkan's names for the device protocol's values."""

from oneshade.device import Format, VertexFormat
from oneshade_vulkan.api import vk

FORMATS: dict[Format, int] = {
    Format.R8: vk.VK_FORMAT_R8_UNORM,
    Format.RGBA8: vk.VK_FORMAT_R8G8B8A8_UNORM,
    Format.RGBA8_SRGB: vk.VK_FORMAT_R8G8B8A8_SRGB,
    Format.RGB10A2: vk.VK_FORMAT_A2B10G10R10_UNORM_PACK32,
    Format.R16F: vk.VK_FORMAT_R16_SFLOAT,
    Format.RG16F: vk.VK_FORMAT_R16G16_SFLOAT,
    Format.RGBA16F: vk.VK_FORMAT_R16G16B16A16_SFLOAT,
    Format.RGBA16U: vk.VK_FORMAT_R16G16B16A16_UINT,
    Format.R32F: vk.VK_FORMAT_R32_SFLOAT,
    Format.RG32F: vk.VK_FORMAT_R32G32_SFLOAT,
    Format.RGBA32F: vk.VK_FORMAT_R32G32B32A32_SFLOAT,
    Format.R32U: vk.VK_FORMAT_R32_UINT,
    Format.RG32U: vk.VK_FORMAT_R32G32_UINT,
    Format.RGBA32U: vk.VK_FORMAT_R32G32B32A32_UINT,
    Format.R32I: vk.VK_FORMAT_R32_SINT,
    Format.RG32I: vk.VK_FORMAT_R32G32_SINT,
    Format.RGBA32I: vk.VK_FORMAT_R32G32B32A32_SINT,
    Format.DEPTH32F: vk.VK_FORMAT_D32_SFLOAT,
}
VERTEX_FORMATS: dict[VertexFormat, int] = {
    VertexFormat.FLOAT: vk.VK_FORMAT_R32_SFLOAT,
    VertexFormat.FLOAT2: vk.VK_FORMAT_R32G32_SFLOAT,
    VertexFormat.FLOAT3: vk.VK_FORMAT_R32G32B32_SFLOAT,
    VertexFormat.FLOAT4: vk.VK_FORMAT_R32G32B32A32_SFLOAT,
    VertexFormat.UINT: vk.VK_FORMAT_R32_UINT,
}
COMPARES: dict[str, int] = {
    "less": vk.VK_COMPARE_OP_LESS,
    "less-equal": vk.VK_COMPARE_OP_LESS_OR_EQUAL,
    "equal": vk.VK_COMPARE_OP_EQUAL,
    "greater": vk.VK_COMPARE_OP_GREATER,
    "greater-equal": vk.VK_COMPARE_OP_GREATER_OR_EQUAL,
    "always": vk.VK_COMPARE_OP_ALWAYS,
}
STAGES: dict[str, int] = {
    "vertex": vk.VK_SHADER_STAGE_VERTEX_BIT,
    "fragment": vk.VK_SHADER_STAGE_FRAGMENT_BIT,
    "compute": vk.VK_SHADER_STAGE_COMPUTE_BIT,
}


def attachment_layout(format: Format) -> int:
    if format is Format.DEPTH32F:
        return int(vk.VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL)
    return int(vk.VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL)
