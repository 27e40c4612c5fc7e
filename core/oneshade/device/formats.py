"""Texture and vertex formats, under their WebGPU names."""

from enum import StrEnum


class Format(StrEnum):
    """A texture format, with the NumPy type and the channel count of a texel."""

    dtype: str
    channels: int

    def __new__(cls, name: str, dtype: str = "", channels: int = 0) -> "Format":
        member = str.__new__(cls, name)
        member._value_, member.dtype, member.channels = name, dtype, channels
        return member

    R8 = "r8unorm", "u1", 1
    RGBA8 = "rgba8unorm", "u1", 4
    RGBA8_SRGB = "rgba8unorm-srgb", "u1", 4
    RGB10A2 = "rgb10a2unorm", "u4", 1  # Packed, with red in the low bits.
    R16F = "r16float", "f2", 1
    RG16F = "rg16float", "f2", 2
    RGBA16F = "rgba16float", "f2", 4
    RGBA16U = "rgba16uint", "u2", 4
    R32F = "r32float", "f4", 1
    RG32F = "rg32float", "f4", 2
    RGBA32F = "rgba32float", "f4", 4
    R32U = "r32uint", "u4", 1
    RG32U = "rg32uint", "u4", 2
    RGBA32U = "rgba32uint", "u4", 4
    R32I = "r32sint", "i4", 1
    RG32I = "rg32sint", "i4", 2
    RGBA32I = "rgba32sint", "i4", 4
    DEPTH32F = "depth32float", "f4", 1

    @property
    def texel_bytes(self) -> int:
        return int(self.dtype[1]) * self.channels

    @property
    def scalar(self) -> str:
        """What a shader sees in a channel."""
        return {"uint": "uint", "sint": "int"}.get(self[-4:], "float")


class VertexFormat(StrEnum):
    FLOAT = "float32"
    FLOAT2 = "float32x2"
    FLOAT3 = "float32x3"
    FLOAT4 = "float32x4"
    UINT = "uint32"
