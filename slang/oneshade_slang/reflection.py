"""Read the compiler's layouts into plain descriptions."""

import ctypes
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from oneshade_slang.binding import Linked
from oneshade_slang.layouts import Category, Kind, ProgramLayout, Type, Variable, WrappedType
from oneshade_slang.messages import REFLECTED
from oneshade_slang.program import (
    TABLE_WORDS,
    Binding,
    BindingKind,
    CompileError,
    CompileTarget,
    Entry,
    Field,
    Group,
    Struct,
)
from oneshade_slang.uses import MOST_GROUPS, WHOLE, Slot, Uses

# The variables that lead from a block to something within it, outermost first.
_Path = tuple[Variable, ...]

# SPIR-V, WGSL and GLSL number all of a group's bindings together. HLSL and Metal number each class apart.
_SLOTS = (
    Category.DESCRIPTOR,
    Category.CONSTANT_BUFFER,
    Category.SHADER_RESOURCE,
    Category.UNORDERED_ACCESS,
    Category.SAMPLER,
)
# Lavapipe 22 crashes on a branch on a stage's fourth uniform buffer. The renderer's shaders are written so
# that theirs has none, which holds for every variant only if each stage is given all that are declared.
_FRAGILE_UNIFORM = 4
_CBUFFER = "SLANG_ParameterGroup_"  # How the name of a `cbuffer`'s struct begins.
# What to write, by a word in the name of a type that cannot be bound.
_INSTEAD = {
    "[": "a variable for each element, or a Texture2DArray",
    "Sampler": "a texture and a SamplerState",
    "1D": "a Texture2D that is one texel high",
    "Append": "an RWStructuredBuffer, with an Atomic<uint> to count its elements",
    "Consume": "a StructuredBuffer, with an Atomic<uint> to count its elements",
    "Buffer": "a StructuredBuffer or an RWStructuredBuffer",
    "": "a buffer or a texture",
}
_DEPTH_TEXTURES = {
    "2d": "DepthTexture2D",
    "2d-array": "DepthTexture2DArray",
    "cube": "DepthTextureCube",
    "cube-array": "DepthTextureCubeArray",
}


def groups(linked: Linked, target: CompileTarget) -> tuple[Group, ...]:
    """All that is declared. What no device can bind is refused if the code uses it, and else left out."""
    if target == "metal":  # It has argument buffers, and no bind groups.
        return ()
    found, refusals = _declared(linked.layout("spirv"))
    used = Uses(linked.code("spirv"), "spirv").members if refusals else {}  # Other targets may fail on them.
    for slot in sorted(refusals.keys() & used.keys()):
        raise refusals[slot]
    if target != "spirv":
        found, _ = _declared(linked.layout(target))
    return found


def with_uses(
    groups: tuple[Group, ...],
    entries: Mapping[str, Entry],
    code: bytes,
    target: CompileTarget,
    specialized: bool,
) -> tuple[Group, ...]:
    """The groups, with what the code does with each binding. That of the library's tables goes if unused."""
    if TABLE_WORDS.encode() not in code:
        groups = tuple(group for group in groups if group.bindings[0].name != TABLE_WORDS)
    if target not in ("spirv", "wgsl"):
        return groups
    uses = Uses(code, target)
    declared = {(group.index, binding.index): binding for group in groups for binding in group.bindings}
    for texture, sampler in uses.pairs:
        if declared[sampler].kind == "comparison_sampler":
            declared[texture] = replace(declared[texture], kind="depth_texture")
    reached = [(entry.stage, uses.reached_by(entry.name)) for entry in entries.values()]
    uniforms = {slot for slot, binding in declared.items() if binding.kind == "uniform"}
    if specialized and len(uniforms) >= _FRAGILE_UNIFORM and len(groups) <= MOST_GROUPS:
        reached += [(stage, uniforms) for stage, _ in reached]

    def used(slot: Slot) -> Binding:
        stages = tuple(sorted({stage for stage, slots in reached if slot in slots}))
        partners = [declared[other] for pair in uses.pairs if slot in pair for other in pair if other != slot]
        return _as_used(replace(declared[slot], stages=stages), uses, slot, partners)

    return tuple(replace(g, bindings=tuple(used((g.index, b.index)) for b in g.bindings)) for g in groups)


def _as_used(binding: Binding, uses: Uses, slot: Slot, partners: list[Binding]) -> Binding:
    """`partners` are the samplers that a texture meets, or the textures that a sampler does."""
    if binding.kind in ("rw_storage", "storage_texture") and "vertex" in binding.stages:
        raise CompileError(
            f"A vertex shader uses '{binding.name}', which can be written, and WebGPU does not allow that. "
            "Make it a StructuredBuffer or a Texture2D."
        )
    if binding.kind == "uniform" and binding.layout:
        return replace(binding, unread=_unread(binding.layout, uses.members[slot]))
    if binding.kind == "sampler":
        can_filter = all(each.kind == "texture" and each.scalar == "float" for each in partners)
        return replace(binding, filtered=can_filter)
    if binding.kind == "texture":
        return replace(binding, filtered=bool(partners) and binding.scalar == "float")
    if binding.kind != "storage_texture" or slot not in uses.loaded:
        return binding
    if slot not in uses.stored:
        return replace(binding, access="read")
    if not str(binding.format).startswith("r32"):
        raise CompileError(
            f"The texture '{binding.name}' is both read and written, which WebGPU allows only for one "
            "channel of 32 bits. Read from a Texture2D that holds a copy, or use an RWStructuredBuffer."
        )
    return replace(binding, access="read_write")


def _unread(layout: Struct, members: set[str]) -> tuple[str, ...]:
    """The fields that are not among `members`, whose underscores WGSL may have changed."""
    read = {member.replace("_", "") for member in members}
    fields = {field.name: field.name.replace("_", "") for field in layout.fields}
    if WHOLE in members or not read <= set(fields.values()):
        return ()
    return tuple(name for name, bare in fields.items() if bare not in read)


def reflected_struct(layout: ProgramLayout) -> Struct:
    fields = layout.global_fields()
    struct = _layout(next(field for field in fields if field.name() == REFLECTED).type().element())
    own = [f.name() for f in fields if f.name() != REFLECTED and "TableStore" not in f.type().full_name()]
    return Struct(struct.name, struct.size, struct.fields, tuple(own))


def _declared(layout: ProgramLayout) -> tuple[tuple[Group, ...], dict[Slot, CompileError]]:
    """The groups, and why each parameter that they lack cannot be bound."""
    groups, refusals = [], {}
    blocks = [("globals", layout.globals().type(), 0)]
    for group, block, index in blocks:
        bindings: dict[tuple[Category, int], Binding] = {}
        for name, path, type_ in _parameters("", (), block):
            if type_.kind() == Kind.PARAMETER_BLOCK and type_ is not block:
                inner = index + sum(step.offset(Category.GROUP) for step in path)
                blocks.append((name if block is blocks[0][1] else f"{group}.{name}", type_, inner))
                continue
            category = next((category for category in _SLOTS if type_.size(category)), Category.DESCRIPTOR)
            place = sum(step.offset(category) for step in path)
            if (category, place) in bindings or any(step.space(category) for step in path):
                raise CompileError(f"The parameter '{name}' names its own binding or set. Remove that.")
            try:
                bindings[category, place] = _binding(name, place, path[-1], type_)
            except CompileError as refusal:
                refusals[index, place] = refusal
        if bindings:  # An empty block is given no index.
            groups.append(Group(group, index, tuple(bindings.values())))
    return tuple(sorted(groups, key=lambda group: group.index)), refusals


def _parameters(name: str, path: _Path, type_: Type) -> Iterator[tuple[str, _Path, Type]]:
    """All within a type that takes a binding or a group, by its dotted name."""
    kind = type_.kind()
    _check_length(name, type_)  # Even if it is unused, since all that follows it is misplaced.
    if kind == Kind.STRUCT:
        if isinstance(type_, WrappedType) and any(type_.unwrapped.size(category) for category in _SLOTS):
            raise _misplaced(path[-1])
        for field in type_.fields():
            yield from _parameters(f"{name}.{field.name()}".lstrip("."), (*path, field), field.type())
    elif kind == Kind.CONSTANT_BUFFER or (kind == Kind.PARAMETER_BLOCK and not path):
        contents = type_.contents()
        if contents.type().size(Category.BYTES):
            yield name, (*path, type_.container()), type_
        is_cbuffer = contents.type().name().startswith(_CBUFFER)  # Its fields are globals to their author.
        yield from _parameters("" if is_cbuffer else name, (*path, contents), contents.type())
    elif kind == Kind.PARAMETER_BLOCK or any(type_.size(category) for category in _SLOTS):
        yield name, path, type_


def _check_length(name: str, type_: Type) -> None:
    if type_.kind() == Kind.ARRAY and type_.size(Category.BYTES) < 0:
        raise CompileError(
            f"Slang cannot tell the length of '{name}'. Give a number or one constant, and no "
            "expression of `extern` constants. For an array of any length, use a StructuredBuffer."
        )


def _present(variable: Variable) -> bool:
    """A Conditional<T, true> is reflected as a plain T, so only an absent one keeps its name."""
    type_ = variable.type()
    absent = type_.name() == "Conditional"
    if (absent or isinstance(type_, WrappedType)) and type_.size(Category.BYTES):
        raise _misplaced(variable)
    return not absent


def _misplaced(variable: Variable) -> CompileError:
    """The error for a Conditional whose layout Slang 2026.5 gets wrong."""
    return CompileError(
        f"This version of Slang cannot lay out the Conditional '{variable.name()}'. "
        "In a block or a buffer, use Conditional only around a single texture, sampler or buffer."
    )


def _binding(name: str, index: int, variable: Variable, type_: Type) -> Binding:
    if type_.kind() in (Kind.CONSTANT_BUFFER, Kind.PARAMETER_BLOCK):
        return Binding(name, index, "uniform", layout=_layout(type_.contents().type(), name))
    kind: BindingKind
    if type_.kind() == Kind.SAMPLER:
        return Binding(name, index, "comparison_sampler" if "Comparison" in type_.name() else "sampler")
    shape, access, depth, multisampled = type_.resource()
    if type_.kind() != Kind.RESOURCE:
        shape = None
    if shape in ("structured", "bytes") and access in ("read", "read_write"):
        kind = "storage" if access == "read" else "rw_storage"
        layout = _layout(type_.element(), name) if shape == "structured" else None
        return Binding(name, index, kind, layout=layout)
    if shape in (None, "structured", "bytes") or access is None or (multisampled and shape != "2d"):
        type_name = type_.full_name()
        advice = next(advice for word, advice in _INSTEAD.items() if word in type_name)
        raise CompileError(f"The parameter '{name}' is a {type_name}, which WebGPU lacks. Use {advice}.")
    scalar: Any = type_.texel().scalar() or "float"
    if access == "read":
        kind = "depth_texture" if depth else "texture"
        return Binding(name, index, kind, shape, scalar, multisampled=multisampled)
    if (given := variable.image_format()) is None:
        raise CompileError(
            f"The texture '{name}' has a format that WebGPU cannot write. "
            'Use [format("rgba16f")], "rgba32f", "rg32f", "r32f", "rgba8" or "r32ui", or give none.'
        )
    channels = {1: "r", 2: "rg"}.get(type_.texel().rows_and_columns()[1], "rgba")
    usual = f"{channels}32{'sint' if scalar == 'int' else scalar}"
    any_format = not given and channels == "rgba"
    return Binding(name, index, "storage_texture", shape, scalar, given or usual, any_format=any_format)


def _layout(type_: Type, holder: str = "") -> Struct:
    """A struct's layout. Anything else, such as a buffer's float4, is given as one field named ""."""
    if type_.kind() != Kind.STRUCT:
        return Struct(type_.full_name(), type_.stride(), (replace(_field(holder, 0, type_, {}), name=""),))
    fields = [
        _field(field.name(), field.offset(Category.BYTES), field.type(), _attributes(field, type_))
        for field in type_.fields()
        if _present(field) and field.type().kind() != Kind.PARAMETER_BLOCK
    ]
    return Struct(type_.full_name().removeprefix(_CBUFFER) or "globals", type_.stride(), tuple(fields))


def _field(
    name: str, offset: int, type_: Type, attributes: dict[str, tuple[float | int | str, ...]]
) -> Field:
    count, stride = None, 0
    _check_length(name, type_)
    while type_.kind() == Kind.ARRAY:  # An array of arrays is described as one long array.
        count, stride, type_ = (count or 1) * type_.element_count(), type_.element_stride(), type_.element()
    kind = type_.kind()
    scalar = None
    if kind in (Kind.SCALAR, Kind.VECTOR, Kind.MATRIX) and not (scalar := type_.scalar()):
        raise CompileError(
            f"'{name}' holds {type_.full_name()}, which core WebGPU lacks. Use float, int or uint."
        )
    rows, columns = type_.rows_and_columns()
    shape = (rows, columns) if kind == Kind.MATRIX else (columns,) if kind == Kind.VECTOR else ()
    type_name = scalar + "x".join(map(str, shape)) if scalar else _type_name(type_)
    nested = _layout(type_) if kind == Kind.STRUCT else None
    if transposed := kind == Kind.MATRIX and type_.is_column_major():
        shape = columns, rows
    return Field(name, offset, type_name, scalar, shape, count, stride, nested, attributes, transposed)


def _type_name(type_: Type) -> str:
    """A struct's name has its generic arguments. A resource's is bare, as in "Texture2D"."""
    if type_.kind() == Kind.STRUCT:
        return type_.full_name()
    shape, _, depth, _ = type_.resource()
    name = type_.full_name().partition("<")[0]
    if name == "_Texture":  # Slang does not give the write-only texture its usual name.
        return "WTexture2D"
    return _DEPTH_TEXTURES.get(shape, "DepthTexture") if depth else name


def _attributes(field: Variable, owner: Type) -> dict[str, tuple[float | int | str, ...]]:
    found = {}
    for attribute in field.attributes():
        arguments = attribute.arguments()
        if None in arguments:
            raise CompileError(
                f"[{attribute.name()}] on the field '{field.name()}' of {owner.full_name()} has an argument "
                "that is not a literal. Write a plain number or string, not a constant or an expression."
            )
        found[attribute.name()] = tuple(_as_typed(value) for value in arguments if value is not None)
    return found


def _as_typed(value: float | int | str) -> float | int | str:
    """The shortest decimal that rounds to the same 32-bit float: 0.045, not 0.04500000179."""
    if not isinstance(value, float):
        return value
    shortened = (float(f"{value:.{digits}g}") for digits in range(1, 9))
    return next((short for short in shortened if ctypes.c_float(short).value == value), value)
