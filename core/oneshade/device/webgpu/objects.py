"""Resources as WebGPU objects.

Descriptors are the dictionaries of the JavaScript API, with every default that the C API lacks spelt out.
"""

import functools
from dataclasses import dataclass
from typing import Any

from oneshade.device import resources
from oneshade.device.formats import Format
from oneshade.device.resources import Resource, TextureView, Usage
from oneshade_slang import Binding, Group, Program

Descriptor = dict[str, Any]

MAP_READ, COPY_SRC, COPY_DST, QUERY_RESOLVE = 1, 4, 8, 512
_BUFFER_USAGES = {Usage.INDEX: 16, Usage.VERTEX: 32, Usage.UNIFORM: 64, Usage.STORAGE: 128}
_TEXTURE_COPIES = 1 | 2
_TEXTURE_USAGES = {Usage.SAMPLED: 4, Usage.STORAGE: 8, Usage.ATTACHMENT: 16}
_ENTRY = "_0000"  # After an entry point's name, which may be a word of WGSL's. Slang numbers all other names.
_STAGES = {"vertex": 1, "fragment": 2, "compute": 4}
_ACCESS = {"write": "write-only", "read": "read-only", "read_write": "read-write"}
_BUFFER_TYPES = {"uniform": "uniform", "storage": "read-only-storage", "rw_storage": "storage"}


@dataclass(frozen=True)
class Ref:
    """Within a descriptor, the object that is filed under `id`."""

    id: int


@dataclass(frozen=True, eq=False)
class New:
    """An object to make with `device.create<kind>(descriptor)`, or with `texture.createView`."""

    kind: str
    descriptor: Descriptor
    texture: Ref | None = None


def describe(resource: Resource) -> New:
    """The WebGPU object for any resource but a recording, which has a `plan`."""
    match resource:
        case resources.Buffer():
            usage = sum(_BUFFER_USAGES[flag] for flag in resource.usage)
            return new_buffer(resource.size, usage | COPY_SRC | COPY_DST)
        case resources.Texture():
            return _texture(resource)
        case resources.Sampler():
            return _sampler(resource)
        case resources.Bindings():
            pairs = zip(resource.group.used, resource.values, strict=True)
            entries = [
                {"binding": binding.index, "resource": _bound(binding, value)} for binding, value in pairs
            ]
            return New("BindGroup", {"layout": _group_layout(resource.group), "entries": entries})
        case resources.RasterPipeline():
            return _raster_pipeline(resource)
        case resources.ComputePipeline():
            stage = {"module": _module(resource.program), "entryPoint": resource.entry + _ENTRY}
            return New("ComputePipeline", {"layout": _pipeline_layout(resource.program), "compute": stage})
    raise TypeError(f"{type(resource).__name__} is not a WebGPU object")


def new_buffer(size: int, usage: int) -> New:
    return New("Buffer", {"size": size, "usage": usage})


def extent(width: int, height: int, layers: int = 1) -> Descriptor:
    return {"width": width, "height": height, "depthOrArrayLayers": layers}


def _texture(texture: resources.Texture) -> New:
    copies = 0 if texture.samples > 1 or texture.format is Format.DEPTH32F else _TEXTURE_COPIES
    descriptor = {
        "size": extent(*texture.size, texture.layers),
        "dimension": "3d" if texture.volume else "2d",
        "format": texture.format,
        "usage": sum(_TEXTURE_USAGES[flag] for flag in texture.usage) | copies,
        "mipLevelCount": texture.mips,
        "sampleCount": texture.samples,
    }
    return New("Texture", descriptor)


def new_view(view: TextureView, dimension: str = "2d") -> New:
    mips = {"baseMipLevel": view.mip, "mipLevelCount": view.mips}
    layers = {"baseArrayLayer": view.layer, "arrayLayerCount": 1 if view.texture.volume else view.layers}
    return New("View", {"dimension": dimension, "aspect": "all", **mips, **layers}, Ref(view.texture.id))


def _sampler(sampler: resources.Sampler) -> New:
    descriptor = {
        "addressModeU": sampler.wrap[0],
        "addressModeV": sampler.wrap[1],
        "addressModeW": sampler.wrap[-1],
        "magFilter": sampler.magnify,
        "minFilter": sampler.minify,
        "mipmapFilter": sampler.mip or "nearest",
        # A quarter rounds to the top level, yet is above zero, so that the minifying filter is still chosen.
        "lodMaxClamp": 32 if sampler.mip else 0.25,
        "maxAnisotropy": 1,
    }
    return New("Sampler", descriptor | ({"compare": sampler.compare} if sampler.compare else {}))


def _bound(binding: Binding, value: resources.Bindable) -> Descriptor | New | Ref:
    if isinstance(value, resources.BufferRange):
        return {"buffer": Ref(value.buffer.id), "offset": value.offset, "size": value.size}
    return new_view(value, binding.dimension) if isinstance(value, TextureView) else Ref(value.id)


def _slot(binding: Binding) -> Descriptor:
    if binding.kind in _BUFFER_TYPES:
        least = binding.layout.size if binding.layout else 4
        return {"buffer": {"type": _BUFFER_TYPES[binding.kind], "minBindingSize": least}}
    if binding.kind in ("sampler", "comparison_sampler"):
        plain = "filtering" if binding.filtered else "non-filtering"
        return {"sampler": {"type": plain if binding.kind == "sampler" else "comparison"}}
    shape = {"viewDimension": binding.dimension}
    if binding.kind == "storage_texture":
        return {"storageTexture": {"access": _ACCESS[binding.access], "format": binding.format, **shape}}
    floats = "float" if binding.filtered else "unfilterable-float"
    texels = {"float": floats, "uint": "uint", "int": "sint"}[binding.scalar]
    sample_type = "depth" if binding.kind == "depth_texture" else texels
    return {"texture": {"sampleType": sample_type, "multisampled": binding.multisampled, **shape}}


@functools.lru_cache(maxsize=1024)
def _group_layout(group: Group) -> New:
    entries = [
        {"binding": b.index, "visibility": sum(_STAGES[stage] for stage in b.stages), **_slot(b)}
        for b in group.used
    ]
    return New("BindGroupLayout", {"entries": entries})


def _pipeline_layout(program: Program) -> New:
    groups = {group.index: group for group in program.groups}
    layouts = [_group_layout(groups.get(i, Group("", i, ()))) for i in range(max(groups, default=-1) + 1)]
    return New("PipelineLayout", {"bindGroupLayouts": layouts})


def _module(program: Program) -> New:
    code = program.code.decode()
    for name in program.entries:
        code = code.replace(f"fn {name}(", f"fn {name}{_ENTRY}(")
    return New("ShaderModule", {"code": code})


def _color_target(target: resources.ColorTarget, written: bool) -> Descriptor:
    state: Descriptor = {"format": target.format, "writeMask": 0xF if written else 0}
    if target.blend and written:
        kept = "one" if target.blend == "add" else "one-minus-src-alpha"
        equation = {"operation": "add", "srcFactor": "one", "dstFactor": kept}
        state["blend"] = {"color": equation, "alpha": equation}
    return state


def _raster_pipeline(pipeline: resources.RasterPipeline) -> New:
    module, inputs = _module(pipeline.program), pipeline.program.entries[pipeline.vertex].inputs
    buffers = [
        {
            "arrayStride": layout.stride,
            "stepMode": "vertex",
            "attributes": [
                {"format": format, "offset": offset, "shaderLocation": inputs[name]}
                for name, (format, offset) in layout.attributes.items()
                if name in inputs
            ],
        }
        for layout in pipeline.vertex_layouts
    ]
    descriptor: Descriptor = {
        "layout": _pipeline_layout(pipeline.program),
        "vertex": {"module": module, "entryPoint": pipeline.vertex + _ENTRY, "buffers": buffers},
        "primitive": {"topology": pipeline.topology, "frontFace": pipeline.front, "cullMode": pipeline.cull},
        "multisample": {"count": pipeline.samples, "mask": 0xFFFFFFFF},
    }
    if pipeline.fragment is not None:
        targets = [_color_target(each, pipeline.writes(index)) for index, each in enumerate(pipeline.targets)]
        descriptor["fragment"] = {
            "module": module,
            "entryPoint": pipeline.fragment + _ENTRY,
            "targets": targets,
        }
    if depth := pipeline.depth:
        test = {"depthWriteEnabled": depth.write, "depthCompare": depth.compare}
        descriptor["depthStencil"] = {"format": Format.DEPTH32F, **test}
    return New("RenderPipeline", descriptor)
