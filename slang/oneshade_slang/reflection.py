"""Read the compiler's layouts into plain descriptions."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from typing import Literal

from oneshade_slang.layouts import Category, Kind, ProgramLayout, Type, Variable, WrappedType
from oneshade_slang.messages import REFLECTED
from oneshade_slang.program import Binding, BindingKind, CompileError, CompileTarget, Field, Group, Struct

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
_DEPTH_TEXTURES = {
    "2d": "DepthTexture2D",
    "2d-array": "DepthTexture2DArray",
    "cube": "DepthTextureCube",
    "cube-array": "DepthTextureCubeArray",
}


def groups(layout: ProgramLayout, target: CompileTarget) -> tuple[Group, ...]:
    if target == "metal":  # It has argument buffers, and no bind groups.
        return ()
    found = sorted(_groups("globals", layout.globals().type(), None), key=lambda group: group.index)
    for group in found if target == "wgsl" else ():
        for binding in group.bindings:
            _refuse_bools(binding.layout)
    return tuple(found)


def reflected_struct(layout: ProgramLayout) -> Struct:
    scope = layout.globals().type()
    fields = (scope if scope.kind() == Kind.STRUCT else scope.element()).fields()
    struct = _layout(next(field for field in fields if field.name() == REFLECTED).type().element())
    own = [f.name() for f in fields if f.name() != REFLECTED and "TableStore" not in f.type().full_name()]
    return Struct(struct.name, struct.size, struct.fields, tuple(own))


def _groups(name: str, block: Type, index: int | None) -> Iterator[Group]:
    """The group of a block, then those of the blocks within it. The global scope has no `index`."""
    bindings = []
    base: _Path = ()
    contents = block
    if block.kind() != Kind.STRUCT:
        contents, base = block.contents().type(), (block.contents(),)
        if contents.size(Category.BYTES):
            slot = block.container().offset(Category.DESCRIPTOR)
            bindings.append(Binding("", slot, "uniform", layout=_layout(contents)))
    for field in contents.fields():
        for path, type_ in leaves(field):
            if type_.kind() == Kind.PARAMETER_BLOCK:
                inner = (index or 0) + sum(step.offset(Category.GROUP) for step in base + path)
                inner_name = _dotted(path) if index is None else f"{name}.{_dotted(path)}"
                yield from _groups(inner_name, type_, inner)
            elif binding := _binding(base, path, type_):
                bindings.append(binding)
    if bindings:  # An empty block is given no index.
        yield Group(name, index or 0, tuple(bindings))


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


def leaves(variable: Variable) -> Iterator[tuple[_Path, Type]]:
    """Everything in a variable that is not a struct."""
    type_ = variable.type()
    if type_.kind() != Kind.STRUCT:
        yield (variable,), type_
        return
    if isinstance(type_, WrappedType) and any(type_.unwrapped.size(category) for category in _SLOTS):
        raise _misplaced(variable)
    for field in type_.fields():
        for path, leaf in leaves(field):
            yield (variable, *path), leaf


def _dotted(path: _Path) -> str:
    return ".".join(step.name() for step in path)


def _binding(base: _Path, path: _Path, type_: Type) -> Binding | None:
    category = next((category for category in _SLOTS if type_.size(category)), None)
    if category is None:
        return None
    name = _dotted(path)
    if any(step.space(category) for step in path):
        raise CompileError(f"The shader parameter '{name}' names its own set. Put it in a ParameterBlock.")
    index = sum(step.offset(category) for step in base + path)
    attributes = tuple(dict.fromkeys(attribute.name() for step in path for attribute in step.attributes()))
    if type_.kind() == Kind.CONSTANT_BUFFER:
        return Binding(name, index, "uniform", layout=_layout(type_.element()), attributes=attributes)
    kind: BindingKind
    if type_.kind() == Kind.SAMPLER:
        kind = "comparison_sampler" if "Comparison" in type_.name() else "sampler"
        return Binding(name, index, kind, attributes=attributes)
    shape, access, depth, multisampled = type_.resource()
    if type_.kind() != Kind.RESOURCE:
        shape = None
    if shape in ("structured", "bytes") and access in ("read", "read_write"):
        kind = "storage" if access == "read" else "rw_storage"
        layout = _layout(type_.element()) if shape == "structured" else None
        return Binding(name, index, kind, layout=layout, attributes=attributes)
    if shape is None or access not in ("read", "write"):
        raise CompileError(
            f"The shader parameter '{name}' is a {type_.full_name()}, which is not portable. Use buffers, "
            "samplers, 2D or cube textures, or WTexture2D, each in a field of its own."
        )
    kind = "storage_texture" if access == "write" else "depth_texture" if depth else "texture"
    image_format = path[-1].image_format() if access == "write" else None
    if access == "write" and image_format is None:
        raise CompileError(
            f"The storage texture '{name}' needs a format that WebGPU can write, "
            'such as [format("rgba16f")], "rgba32f", "r32f", "rgba8" or "r32ui".'
        )
    scalar: Literal["float", "uint", "int"] = type_.scalar() or "float"
    return Binding(name, index, kind, shape, scalar, image_format, multisampled, attributes=attributes)


def _layout(type_: Type) -> Struct:
    """A struct's layout. Anything else, such as a buffer's float4, is given as one field named ""."""
    if type_.kind() != Kind.STRUCT:
        return Struct(type_.full_name(), type_.stride(), (_field("", 0, type_, {}),))
    fields = [
        _field(field.name(), field.offset(Category.BYTES), field.type(), _attributes(field, type_))
        for field in type_.fields()
        if _present(field) and field.type().kind() != Kind.PARAMETER_BLOCK
    ]
    return Struct(type_.full_name() or "globals", type_.stride(), tuple(fields))


def _field(
    name: str, offset: int, type_: Type, attributes: dict[str, tuple[float | int | str, ...]]
) -> Field:
    count, stride = None, 0
    while type_.kind() == Kind.ARRAY:  # An array of arrays is described as one long array.
        count, stride, type_ = (count or 1) * type_.element_count(), type_.element_stride(), type_.element()
    kind = type_.kind()
    scalar = None
    if kind in (Kind.SCALAR, Kind.VECTOR, Kind.MATRIX) and not (scalar := type_.scalar()):
        raise CompileError(
            f"The field '{name}' is a {type_.full_name()}, which is not portable. Use float, int or uint."
        )
    rows, columns = type_.rows_and_columns()
    shape = (rows, columns) if kind == Kind.MATRIX else (columns,) if kind == Kind.VECTOR else ()
    type_name = scalar + "x".join(map(str, shape)) if scalar else _type_name(type_)
    nested = _layout(type_) if kind == Kind.STRUCT else None
    return Field(name, offset, type_name, scalar, shape, count, stride, nested, attributes)


def _refuse_bools(layout: Struct | None) -> None:
    for field in layout.fields if layout else ():
        if layout and field.scalar == "bool":
            raise CompileError(
                f"WGSL allows no bool in a buffer. Make the field '{field.name}' of {layout.name} a uint."
            )
        _refuse_bools(field.struct)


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
