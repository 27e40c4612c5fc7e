"""What every WebGPU implementation must offer, and so all that oneshade asks of any device."""

from typing import NamedTuple

from oneshade.device.formats import Format


class Limits(NamedTuple):
    """WebGPU's default limits. Sizes are in bytes or texels; bindings are counted per shader stage."""

    texture_size: int = 8192
    texture_layers: int = 256
    volume_size: int = 2048
    buffer_size: int = 256 << 20
    storage_binding_size: int = 128 << 20
    uniform_binding_size: int = 64 << 10
    binding_alignment: int = 256
    groups: int = 4
    textures: int = 16
    samplers: int = 16
    storage_buffers: int = 8
    storage_textures: int = 4
    uniform_buffers: int = 12
    vertex_buffers: int = 8
    vertex_attributes: int = 16
    vertex_stride: int = 2048
    varyings: int = 16
    color_attachments: int = 8
    color_bytes_per_sample: int = 32
    workgroup_size: tuple[int, int, int] = (256, 256, 64)
    workgroup_threads: int = 256
    workgroups: int = 65535
    timed_passes: int = 2048


LIMITS = Limits()

FILTERABLE = BLENDABLE = frozenset(f for f in Format if f.dtype in ("u1", "f2")) | {Format.RGB10A2}
MULTISAMPLED = FILTERABLE | {Format.RGBA16U, Format.R32F, Format.DEPTH32F}
STORABLE = frozenset(Format) - {
    Format.R8,
    Format.RGBA8_SRGB,
    Format.RGB10A2,
    Format.R16F,
    Format.RG16F,
    Format.DEPTH32F,
}
INTEGER = frozenset(f for f in Format if f.scalar != "float")
