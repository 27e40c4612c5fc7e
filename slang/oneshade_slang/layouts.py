"""The binding to Slang's reflection functions: handles to a linked program's types and their layouts.

The numbers here must agree with slang.h. Only the child process imports this.
"""

from __future__ import annotations

import ctypes as c
import enum
from typing import Any, TypeVar

from oneshade_slang import com


class Kind(enum.IntEnum):
    STRUCT = 1
    ARRAY = 2
    MATRIX = 3
    VECTOR = 4
    SCALAR = 5
    CONSTANT_BUFFER = 6
    RESOURCE = 7
    SAMPLER = 8
    PARAMETER_BLOCK = 11
    ENUM = 20


class Modifier(enum.IntEnum):
    IN = 8
    OUT = 9
    INOUT = 10


class Category(enum.IntEnum):
    """The units in which a layout counts."""

    CONSTANT_BUFFER = 2
    SHADER_RESOURCE = 3
    UNORDERED_ACCESS = 4
    VARYING_INPUT = 5
    VARYING_OUTPUT = 6
    SAMPLER = 7
    BYTES = 8
    DESCRIPTOR = 9
    GROUP = 20


_SCALARS = {2: "bool", 3: "int", 4: "uint", 8: "float"}
_DECLARATIONS = {1: "struct", 2: "function", 6: "namespace"}
STAGES = {1: "vertex", 5: "fragment", 6: "compute"}
_SHAPES = {
    0x02: "2d",
    0x03: "3d",
    0x42: "2d-array",
    0x04: "cube",
    0x44: "cube-array",
    0x06: "structured",
    0x07: "bytes",
}
_SHADOW, _MULTISAMPLE = 0x20, 0x80
_ACCESS = {1: "read", 2: "read_write", 6: "write"}
# The formats that core WebGPU allows in a storage texture, by SlangImageFormat.
_FORMATS = {
    0: "", 1: "rgba32float", 2: "rgba16float", 3: "rg32float", 6: "r32float", 10: "rgba8unorm",
    16: "rgba8snorm", 21: "rgba32sint", 22: "rgba16sint", 23: "rgba8sint", 24: "rg32sint", 27: "r32sint",
    30: "rgba32uint", 31: "rgba16uint", 33: "rgba8uint", 34: "rg32uint", 37: "r32uint",
}  # fmt: skip

H = TypeVar("H", bound="_Handle")


class _Handle:
    def __init__(self, this: int) -> None:
        self.this = this

    def _call(self, name: str, returns: Any, *arguments: Any) -> Any:
        return com.function(f"spReflection{name}", returns, self.this, *arguments)

    def _int(self, name: str, *arguments: Any) -> int:
        return int(self._call(name, c.c_int32, *arguments))

    def _pointer(self, name: str, *arguments: Any) -> int:
        return self._call(name, c.c_void_p, *arguments) or 0

    def _text(self, name: str, *arguments: Any) -> str:
        return (self._call(name, c.c_char_p, *arguments) or b"").decode()

    def _list(self, kind: type[H], count: str, item: str) -> list[H]:
        return [kind(self._pointer(item, index)) for index in range(self._int(count))]


class ProgramLayout(_Handle):
    def globals(self) -> Variable:
        return Variable(self._pointer("_getGlobalParamsVarLayout"))

    def global_fields(self) -> list[Variable]:
        scope = self.globals().type()
        return (scope if scope.kind() == Kind.STRUCT else scope.element()).fields()

    def entry_points(self) -> list[EntryPoint]:
        return self._list(EntryPoint, "_getEntryPointCount", "_getEntryPointByIndex")

    def hashed_strings(self) -> dict[int, str]:
        """The strings that are given to `getStringHash`, by their hashes."""
        count, length = self._int("_getHashedStringCount"), c.c_size_t()
        texts = [self._call("_getHashedString", c.c_char_p, index, c.byref(length)) for index in range(count)]
        return {
            com.function("spComputeStringHash", c.c_uint32, s, len(s)): s.decode(errors="replace")
            for s in texts
        }

    def implements(self, struct: str, interface: str) -> bool:
        types = [self._pointer("_FindTypeByName", name.encode()) for name in (struct, interface)]
        return all(types) and bool(self._call("_isSubType", c.c_bool, *types))

    def functions(self, name: str) -> list[Function]:
        """The overloads that a name such as "lerp", "Frame.around" or "lobe<Ggx>" stands for."""
        found = Function(self._pointer("_FindFunctionByName", name.encode()))
        if found.this and found._call("Function_isOverloaded", c.c_bool):
            return found._list(Function, "Function_getOverloadCount", "Function_getOverload")
        return [found] if found.this else []


class Scope(_Handle):
    """A declaration that may hold others: a module, a namespace, a struct or a function."""

    def name(self) -> str:
        return self._text("Decl_getName")

    def kind(self) -> str | None:
        return _DECLARATIONS.get(self._int("Decl_getKind"))

    def members(self) -> list[Scope]:
        return self._list(Scope, "Decl_getChildrenCount", "Decl_getChild")

    def is_test(self) -> bool:
        function = _Handle(self._pointer("Decl_castToFunction"))
        marks = function._list(Attribute, "Function_GetUserAttributeCount", "Function_GetUserAttribute")
        return any(mark.name() == "Test" for mark in marks)


class Function(_Handle):
    def module_name(self) -> str:
        scope = _Handle(self._pointer("Function_asDecl"))
        while parent := scope._pointer("Decl_getParent"):
            scope = _Handle(parent)
        return scope._text("Decl_getName")

    def parameters(self) -> list[Declaration]:
        return self._list(Declaration, "Function_GetParameterCount", "Function_GetParameter")

    def result(self) -> PlainType:
        return PlainType(self._pointer("Function_GetResultType"))


class Declaration(_Handle):
    """A parameter or field, with no layout."""

    def name(self) -> str:
        return self._text("Variable_GetName")

    def type(self) -> PlainType:
        return PlainType(self._pointer("Variable_GetType"))

    def has(self, modifier: Modifier) -> bool:
        return bool(self._pointer("Variable_FindModifier", modifier))

    def has_default(self) -> bool:
        return bool(self._call("Variable_HasDefaultValue", c.c_bool))


class PlainType(_Handle):
    """A type, with no layout."""

    def kind(self) -> int:
        return self._int("Type_GetKind")

    def full_name(self) -> str:
        blob = c.c_void_p()
        self._int("Type_GetFullName", c.byref(blob))
        return com.consume(blob.value).decode()

    def fields(self) -> list[Declaration]:
        return self._list(Declaration, "Type_GetFieldCount", "Type_GetFieldByIndex")

    def element(self) -> PlainType:
        return PlainType(self._pointer("Type_GetElementType"))

    def element_count(self) -> int:
        return self._int("Type_GetElementCount")

    def rows_and_columns(self) -> tuple[int, int]:
        return self._int("Type_GetRowCount"), self._int("Type_GetColumnCount")

    def scalar(self) -> Any:
        """The scalar type of a number, vector or matrix. None unless 32-bit."""
        return _SCALARS.get(self._int("Type_GetScalarType"))


class EntryPoint(_Handle):
    def name(self) -> str:
        return self._text("EntryPoint_getNameOverride")

    def stage(self) -> Any:
        return STAGES.get(self._int("EntryPoint_getStage"))

    def threads(self) -> tuple[int, int, int]:
        size = (c.c_uint64 * 3)(1, 1, 1)
        self._call("EntryPoint_getComputeThreadGroupSize", None, 3, size)
        return (size[0], size[1], size[2])

    def parameters(self) -> list[Variable]:
        return self._list(Variable, "EntryPoint_getParameterCount", "EntryPoint_getParameterByIndex")

    def result(self) -> Variable:
        return Variable(self._pointer("EntryPoint_getResultVarLayout"))


class Variable(_Handle):
    """A variable or field, with its layout."""

    def name(self) -> str:
        return self._declaration().name()

    def type(self) -> Type:
        """The variable's type. That of a Conditional<T, true> is T."""
        declared = Type(self._pointer("VariableLayout_GetTypeLayout"))
        storage = declared.fields() if declared.name() == "Conditional" else ()
        return WrappedType(storage[0].type()) if storage and storage[0].type().element().this else declared

    def declared_type(self) -> PlainType | None:
        """As it was written: a layout shows an enum as an int, and a Conditional as its value."""
        return self._declaration().type() if self._declaration().this else None

    def has(self, modifier: Modifier) -> bool:
        return self._declaration().has(modifier)

    def offset(self, category: Category) -> int:
        return self._int("VariableLayout_GetOffset", category)

    def space(self, category: Category) -> int:
        return self._int("VariableLayout_GetSpace", category)

    def semantic(self) -> tuple[str, int]:
        name = self._text("VariableLayout_GetSemanticName")
        return name.upper(), self._int("VariableLayout_GetSemanticIndex")

    def image_format(self) -> str | None:
        """That of a `[format]` attribute: "" if there is none, and None if WebGPU lacks it."""
        return _FORMATS.get(self._int("VariableLayout_GetImageFormat"))

    def attributes(self) -> list[Attribute]:
        declaration = self._declaration()
        return declaration._list(Attribute, "Variable_GetUserAttributeCount", "Variable_GetUserAttribute")

    def _declaration(self) -> Declaration:
        return Declaration(self._pointer("VariableLayout_GetVariable"))


class Attribute(_Handle):
    def name(self) -> str:
        return self._text("UserAttribute_GetName")

    def arguments(self) -> list[int | float | str | None]:
        """Each argument, or None where it is not a literal. Floats have been rounded to 32 bits."""
        return [self._argument(index) for index in range(self._int("UserAttribute_GetArgumentCount"))]

    def _argument(self, index: int) -> int | float | str | None:
        whole, real, size = c.c_int(), c.c_float(), c.c_size_t()
        if self._int("UserAttribute_GetArgumentValueInt", index, c.byref(whole)) >= 0:
            return whole.value
        if self._int("UserAttribute_GetArgumentValueFloat", index, c.byref(real)) >= 0:
            return real.value
        text = self._pointer("UserAttribute_GetArgumentValueString", index, c.byref(size))
        return c.string_at(text, size.value).decode(errors="replace") if text else None


class Type(_Handle):
    """A type, with its layout."""

    def kind(self) -> int:
        return self._int("TypeLayout_getKind")

    def name(self) -> str:
        """The name without generic arguments."""
        return self._plain()._text("Type_GetName")

    def full_name(self) -> str:
        return self._plain().full_name()

    def size(self, category: Category) -> int:
        return self._int("TypeLayout_GetSize", category)

    def stride(self) -> int:
        """The size in bytes, padded to the alignment."""
        return self._int("TypeLayout_GetStride", Category.BYTES)

    def fields(self) -> list[Variable]:
        return self._list(Variable, "TypeLayout_GetFieldCount", "TypeLayout_GetFieldByIndex")

    def element(self) -> Type:
        return Type(self._pointer("TypeLayout_GetElementTypeLayout"))

    def element_count(self) -> int:
        count = self._plain().element_count()
        # One that depends on an `extern` constant is known only to the layout.
        return count if count >= 0 else -(-self.size(Category.BYTES) // self.element_stride())

    def is_column_major(self) -> bool:
        return self._int("TypeLayout_GetMatrixLayoutMode") == 2

    def element_stride(self) -> int:
        return self._int("TypeLayout_GetElementStride", Category.BYTES)

    def container(self) -> Variable:
        """Of a block, the uniform buffer that holds its ordinary fields."""
        return Variable(self._pointer("TypeLayout_getContainerVarLayout"))

    def contents(self) -> Variable:
        """Of a block, the struct within."""
        return Variable(self._pointer("TypeLayout_GetElementVarLayout"))

    def rows_and_columns(self) -> tuple[int, int]:
        return self._plain().rows_and_columns()

    def scalar(self) -> Any:
        """The scalar type of a number, vector or matrix. None unless 32-bit."""
        return self._plain().scalar()

    def texel(self) -> PlainType:
        return PlainType(self._plain()._pointer("Type_GetResourceResultType"))

    def resource(self) -> tuple[Any, str | None, bool, bool]:
        """Shape, access, whether it holds depth, and whether it is multisampled."""
        bits = self._plain()._int("Type_GetResourceShape")
        access = _ACCESS.get(self._plain()._int("Type_GetResourceAccess"))
        shape = _SHAPES.get(bits & ~(_SHADOW | _MULTISAMPLE))
        return shape, access, bool(bits & _SHADOW), bool(bits & _MULTISAMPLE)

    def _plain(self) -> PlainType:
        return PlainType(self._pointer("TypeLayout_GetType"))


class WrappedType(Type):
    """The T of a Conditional<T, true>, which Slang 2026.5 reflects as a struct around a vector of one T."""

    def __init__(self, vector: Type) -> None:
        super().__init__(vector.element().this)
        self._vector, self.unwrapped = vector, vector.element()

    def size(self, category: Category) -> int:
        return self._vector.size(category)
