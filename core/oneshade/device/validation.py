"""WebGPU's rules for resources, checked above the backends: native drivers accept what a browser refuses."""

import math
from collections import Counter
from collections.abc import Iterable

from oneshade.device.formats import Format, VertexFormat
from oneshade.device.limits import BLENDABLE, FILTERABLE, LIMITS, MULTISAMPLED, STORABLE
from oneshade.device.resources import (
    Bindable,
    Bindings,
    Buffer,
    BufferRange,
    ComputePipeline,
    RasterPipeline,
    Resource,
    Sampler,
    Texture,
    TextureView,
    Usage,
    VertexLayout,
)
from oneshade.errors import Error, choices
from oneshade_slang import Binding, Entry, Program

BUFFER_USAGES = Usage.VERTEX | Usage.INDEX | Usage.UNIFORM | Usage.STORAGE
TEXTURE_USAGES = Usage.SAMPLED | Usage.STORAGE | Usage.ATTACHMENT


def named(resource: Resource) -> str:
    """A resource's name in a message, such as "Buffer 'lights'"."""
    kind = type(resource).__name__
    return f"{kind} '{resource.label}'" if resource.label else f"{kind} #{resource.id}"


def at_most(subject: str, what: str, value: int, limit: int) -> None:
    if value > limit:
        raise Error(f"{subject} needs {value:,} {what}, and WebGPU's limit is {limit:,}.")


def needs_usage(subject: str, resource: Buffer | Texture, usage: Usage) -> None:
    if usage not in resource.usage:
        raise Error(f"{subject} needs {named(resource)} to have Usage.{usage.name}.")


def _needs_ability(subject: str, format: Format, able: Iterable[Format], ability: str) -> None:
    if format not in able:
        raise Error(f"{subject}: WebGPU cannot {ability} {format}. Use one of {', '.join(sorted(able))}.")


def _check_usage(resource: Buffer | Texture, valid: Usage) -> None:
    if resource.usage not in valid:
        raise Error(f"{named(resource)} cannot have {resource.usage & ~valid}. Valid: {valid}.")


def _check_samples(subject: str, samples: int, formats: Iterable[Format]) -> None:
    if samples not in (1, 4):
        raise Error(f"{subject} has {samples} samples, and WebGPU offers 1 or 4.")
    for format in formats if samples > 1 else ():
        _needs_ability(subject, format, MULTISAMPLED, "multisample")


def check_buffer(buffer: Buffer) -> None:
    if buffer.size <= 0 or buffer.size % 4:
        raise Error(f"{named(buffer)} has {buffer.size} bytes. The size must be a positive multiple of 4.")
    at_most(named(buffer), "bytes", buffer.size, LIMITS.buffer_size)
    _check_usage(buffer, BUFFER_USAGES)


def check_range(subject: str, buffer: Buffer, offset: int, size: int, alignment: int = 4) -> None:
    if offset % alignment or size % 4:
        raise Error(
            f"{subject} takes {size} bytes at {offset} in {named(buffer)}. "
            f"The offset must be a multiple of {alignment}, and the size of 4."
        )
    if not 0 <= offset <= offset + size <= buffer.size:
        raise Error(
            f"{subject} takes bytes {offset} to {offset + size} of the {buffer.size} in {named(buffer)}."
        )


def check_texture(texture: Texture) -> None:
    subject, (width, height) = named(texture), texture.size
    if min(width, height, texture.layers, texture.mips) < 1:
        raise Error(f"{subject} is empty: {width}x{height}, {texture.layers} layers, {texture.mips} mips.")
    side = max(width, height, texture.layers * texture.volume)
    at_most(subject, "texels on a side", side, LIMITS.volume_size if texture.volume else LIMITS.texture_size)
    at_most(subject, "layers", texture.layers * (not texture.volume), LIMITS.texture_layers)
    at_most(subject, f"mips at {width}x{height}", texture.mips, int(side).bit_length())
    if texture.volume and (Usage.ATTACHMENT in texture.usage or texture.format is Format.DEPTH32F):
        raise Error(f"{subject} is a volume, so it cannot be an attachment or hold depth.")
    _check_usage(texture, TEXTURE_USAGES)
    _check_samples(subject, texture.samples, [texture.format])
    if Usage.STORAGE in texture.usage:
        _needs_ability(subject, texture.format, STORABLE, "use as a storage texture")
    if texture.samples > 1:
        needs_usage("Multisampling", texture, Usage.ATTACHMENT)
        if texture.mips > 1 or texture.layers > 1 or Usage.STORAGE in texture.usage:
            raise Error(f"{subject} is multisampled, so it can have no mips, layers or Usage.STORAGE.")


def check_view(subject: str, view: TextureView) -> None:
    texture = view.texture
    for what, first, count, total in (
        ("mips", view.mip, view.mips, texture.mips),
        ("layers", view.layer, view.layers, texture.mip_layers(view.mip)),
    ):
        if not 0 <= first < first + count <= total:
            raise Error(
                f"{subject} takes {what} {first} to {first + count - 1} of the {total} in {named(texture)}."
            )


def check_copy(subject: str, view: TextureView) -> None:
    """Check a view that is written from, or read into, an array."""
    check_view(subject, view)
    if view.texture.samples > 1 or view.texture.format is Format.DEPTH32F:
        raise Error(
            f"{subject} cannot copy {named(view.texture)}, a depth or multisampled texture. Use a shader."
        )


def check_bindings(bindings: Bindings) -> None:
    group = bindings.group
    if len(bindings.values) != len(group.used):
        raise Error(f"Group '{group.name}' has {len(group.used)} bindings, not {len(bindings.values)}.")
    for binding, value in zip(group.used, bindings.values, strict=True):
        _check_bound(f"Binding '{group.name}.{binding.name}'".replace(".'", "'"), binding, value)


def _check_bound(subject: str, binding: Binding, value: Bindable) -> None:
    match binding.kind, value:
        case "uniform" | "storage" | "rw_storage", BufferRange() as part:
            _check_bound_buffer(subject, binding, part)
        case "texture" | "depth_texture" | "storage_texture", TextureView() as view:
            _check_bound_shape(subject, binding, view)
            _check_bound_format(subject, binding, view.texture)
        case "sampler" | "comparison_sampler", Sampler() as sampler:
            if (sampler.compare is None) != (binding.kind == "sampler"):
                raise Error(
                    f"{subject} is a {binding.kind}, and {named(sampler)} has compare={sampler.compare}."
                )
            if (
                binding.kind == "sampler"
                and not binding.filtered
                and "linear" in (sampler.magnify, sampler.minify, sampler.mip)
            ):
                raise Error(
                    f"{subject} meets depth or integers, which WebGPU cannot filter. Make it 'nearest'."
                )
        case _:
            raise Error(f"{subject} is a {binding.kind}, and cannot take a {type(value).__name__}.")


def _check_bound_buffer(subject: str, binding: Binding, part: BufferRange) -> None:
    uniform = binding.kind == "uniform"
    needs_usage(subject, part.buffer, Usage.UNIFORM if uniform else Usage.STORAGE)
    check_range(subject, part.buffer, part.offset, part.size, LIMITS.binding_alignment)
    limit = LIMITS.uniform_binding_size if uniform else LIMITS.storage_binding_size
    at_most(subject, f"bytes of {named(part.buffer)}", part.size, limit)
    least = binding.layout.size if binding.layout else 4
    if part.size < least:
        raise Error(f"{subject} needs at least {least} bytes, and gets {part.size} of {named(part.buffer)}.")


def _check_bound_shape(subject: str, binding: Binding, view: TextureView) -> None:
    check_view(subject, view)
    texture = view.texture
    if texture.volume != (binding.dimension == "3d"):
        raise Error(f"{subject} is {binding.dimension}, and {named(texture)} has volume={texture.volume}.")
    square = texture.size[0] == texture.size[1]
    fits, rule = {
        "2d": (view.layers == 1, "one layer"),
        "2d-array": (True, ""),
        "3d": (view.layers == texture.mip_layers(view.mip), "every layer"),
        "cube": (square and view.layers == 6, "six square layers"),
        "cube-array": (square and view.layers % 6 == 0, "a multiple of six square layers"),
    }[binding.dimension]
    if not fits:
        raise Error(
            f"{subject} needs {rule}, and gets {view.layers} of {named(texture)}, sized {texture.size}."
        )
    if binding.multisampled != (texture.samples > 1):
        wanted = "4 samples" if binding.multisampled else "1 sample"
        raise Error(f"{subject} needs {wanted}, and {named(texture)} has {texture.samples}.")
    if binding.kind == "storage_texture" and view.mips > 1:
        raise Error(f"{subject} writes one mip, and gets {view.mips} of {named(texture)}.")


def _check_bound_format(subject: str, binding: Binding, texture: Texture) -> None:
    needs_usage(subject, texture, Usage.STORAGE if binding.kind == "storage_texture" else Usage.SAMPLED)
    wanted, actual = binding.format, str(texture.format)
    if binding.kind == "texture":
        wanted, actual = binding.scalar, texture.format.scalar
    elif binding.kind == "depth_texture":
        wanted = Format.DEPTH32F
    if wanted != actual:
        advice = " For another format, give it a [format] attribute." if binding.any_format else ""
        raise Error(f"{subject} needs {wanted} texels, and {named(texture)} is {texture.format}.{advice}")
    if binding.filtered:
        _needs_ability(f"{subject} gets {named(texture)}", texture.format, FILTERABLE, "filter")


def _check_groups(subject: str, program: Program) -> None:
    at_most(subject, "parameter blocks", max((g.index + 1 for g in program.groups), default=0), LIMITS.groups)
    count: Counter[str] = Counter()  # In the stage that sees the most of each kind.
    for stage in ("vertex", "fragment", "compute"):
        count |= Counter(b.kind for group in program.groups for b in group.used if stage in b.stages)
    at_most(subject, "textures", count["texture"] + count["depth_texture"], LIMITS.textures)
    at_most(subject, "samplers", count["sampler"] + count["comparison_sampler"], LIMITS.samplers)
    at_most(subject, "storage buffers", count["storage"] + count["rw_storage"], LIMITS.storage_buffers)
    at_most(subject, "storage textures", count["storage_texture"], LIMITS.storage_textures)
    at_most(subject, "uniform buffers", count["uniform"], LIMITS.uniform_buffers)


def _entry(subject: str, program: Program, name: str, stage: str) -> Entry:
    valid = [key for key, entry in program.entries.items() if entry.stage == stage]
    if name not in valid:
        raise Error(f"{subject} has no {stage} entry point '{name}'. {choices(name, valid)}")
    return program.entries[name]


def check_compute_pipeline(pipeline: ComputePipeline) -> None:
    subject = named(pipeline)
    _check_groups(subject, pipeline.program)
    threads = _entry(subject, pipeline.program, pipeline.entry, "compute").threads
    at_most(subject, "threads in a workgroup", math.prod(threads), LIMITS.workgroup_threads)
    for axis, size, limit in zip("xyz", threads, LIMITS.workgroup_size, strict=True):
        at_most(subject, f"threads along a workgroup's {axis}", size, limit)


def check_raster_pipeline(pipeline: RasterPipeline) -> None:
    subject = named(pipeline)
    _check_groups(subject, pipeline.program)
    _check_vertex_layouts(subject, pipeline, _entry(subject, pipeline.program, pipeline.vertex, "vertex"))
    if pipeline.fragment is not None:
        _check_fragment(subject, pipeline, _entry(subject, pipeline.program, pipeline.fragment, "fragment"))
    elif pipeline.targets:
        raise Error(f"{subject} has colour targets, but no fragment entry point.")
    if not pipeline.targets and not pipeline.depth:
        raise Error(f"{subject} has neither colour targets nor depth.")
    formats = [target.format for target in pipeline.targets]
    _check_samples(subject, pipeline.samples, formats)
    check_color_formats(subject, formats)
    for target in pipeline.targets:
        if target.blend:
            _needs_ability(subject, target.format, BLENDABLE, "blend")


def _check_fragment(subject: str, pipeline: RasterPipeline, fragment: Entry) -> None:
    varyings = pipeline.program.entries[pipeline.vertex].output_types
    at_most(subject, "varyings", max(varyings, default=-1) + 1, LIMITS.varyings)
    if not fragment.input_types.items() <= varyings.items():
        raise Error(f"{subject}: '{fragment.name}' takes varyings that '{pipeline.vertex}' does not give.")
    for index, target in enumerate(pipeline.targets):
        scalar = target.format.scalar
        least = 4 if target.blend == "over" or target.format is Format.RGB10A2 else target.format.channels
        given = fragment.output_types.get(index)
        if given and given not in [scalar, f"{scalar}2", f"{scalar}3", f"{scalar}4"][least - 1 :]:
            raise Error(
                f"{subject}: '{fragment.name}' gives a {given} to target {index}, which is {target.format}."
            )


def check_color_formats(subject: str, formats: list[Format]) -> None:
    at_most(subject, "colour attachments", len(formats), LIMITS.color_attachments)
    if Format.DEPTH32F in formats:
        raise Error(f"{subject} has {Format.DEPTH32F} as a colour target.")
    total = 0
    for format in formats:
        total += -total % (format.texel_bytes // format.channels)
        # WebGPU counts four 8-bit channels as 8 bytes, the room they take in tile memory.
        total += 8 if format in (Format.RGBA8, Format.RGBA8_SRGB, Format.RGB10A2) else format.texel_bytes
    at_most(subject, "bytes of colour attachments a sample", total, LIMITS.color_bytes_per_sample)


def vertex_bytes(layout: VertexLayout) -> int:
    """How far into a vertex its attributes reach."""
    sizes = {VertexFormat.FLOAT2: 8, VertexFormat.FLOAT3: 12, VertexFormat.FLOAT4: 16}
    return max((offset + sizes.get(format, 4) for format, offset in layout.attributes.values()), default=0)


def _check_vertex_layouts(subject: str, pipeline: RasterPipeline, entry: Entry) -> None:
    layouts = pipeline.vertex_layouts
    at_most(subject, "vertex buffers", len(layouts), LIMITS.vertex_buffers)
    at_most(subject, "vertex attributes", len(entry.inputs), LIMITS.vertex_attributes)
    given = Counter(name for layout in layouts for name in layout.attributes)
    for name in entry.inputs:
        if given[name] != 1:
            raise Error(f"{subject} has {given[name]} vertex layouts for the input '{name}', and needs one.")
    for layout in layouts:
        for name in layout.attributes.keys() & entry.inputs.keys():
            format, taken = layout.attributes[name][0], entry.input_types[entry.inputs[name]]
            if not format.startswith(taken.rstrip("234")):
                raise Error(f"{subject} gives {format} to the input '{name}', which is a {taken}.")
        at_most(subject, "bytes between vertices", layout.stride, LIMITS.vertex_stride)
        offsets = [offset for _, offset in layout.attributes.values()]
        if any(n < 0 or n % 4 for n in (layout.stride, *offsets)):
            raise Error(f"{subject} has a vertex stride or offset that is not a multiple of 4.")
        if vertex_bytes(layout) > (layout.stride or LIMITS.vertex_stride):
            raise Error(f"{subject} has a vertex attribute that ends past the stride of {layout.stride}.")
