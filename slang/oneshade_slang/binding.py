"""The ctypes binding to Slang's COM interfaces and reflection functions, as declared in slang.h.

Every number that must agree with that header is in this file. Only the child process imports it.
"""

from __future__ import annotations

import ctypes as c
import enum
import re
from collections.abc import Callable, Sequence
from typing import Any

from oneshade_slang.program import CompileTarget

_TARGETS: dict[CompileTarget, int] = {"spirv": 6, "wgsl": 28, "glsl": 2, "hlsl": 5, "metal": 24}
_PROFILES: dict[CompileTarget, bytes] = {"spirv": b"spirv_1_3", "glsl": b"glsl_450", "hlsl": b"sm_6_0"}
_ROW_MAJOR = 1
_NO_LINE_DIRECTIVES = 1  # They would put paths into the code.
_DIRECT_SPIRV = 1 << 10
_OPTIONS = {
    46: 0,  # Optimization: none. Drivers optimise again, whatever they are given.
    52: 1,  # VulkanUseEntryPointName
    141: 1,  # EnableRichDiagnostics
    143: 1,  # EnableMachineReadableDiagnostics
}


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
_STAGES = {1: "vertex", 5: "fragment", 6: "compute"}
_SHAPES = {0x02: "2d", 0x42: "2d-array", 0x04: "cube", 0x44: "cube-array", 0x06: "structured", 0x07: "bytes"}
_SHADOW, _MULTISAMPLE = 0x20, 0x80
_ACCESS = {1: "read", 2: "read_write", 6: "write"}
# The formats that core WebGPU allows in a storage texture, by SlangImageFormat.
_FORMATS = {
    1: "rgba32float", 2: "rgba16float", 3: "rg32float", 6: "r32float", 10: "rgba8unorm", 16: "rgba8snorm",
    21: "rgba32sint", 22: "rgba16sint", 23: "rgba8sint", 24: "rg32sint", 27: "r32sint",
    30: "rgba32uint", 31: "rgba16uint", 33: "rgba8uint", 34: "rg32uint", 37: "r32uint",
}  # fmt: skip


class _Option(c.Structure):
    _fields_ = (
        ("name", c.c_int),
        ("padding", c.c_int),
        ("kind", c.c_int),
        ("integers", c.c_int * 2),
        ("strings", c.c_char_p * 2),
    )


class _TargetDesc(c.Structure):
    _fields_ = (
        ("size", c.c_size_t),
        ("format", c.c_int),
        ("profile", c.c_uint),
        ("flags", c.c_uint),
        ("floating_point_mode", c.c_uint),
        ("line_directives", c.c_uint),
        ("scalar_layout", c.c_bool),
        ("options", c.POINTER(_Option)),
        ("option_count", c.c_uint32),
    )


class _SessionDesc(c.Structure):
    _fields_ = (
        ("size", c.c_size_t),
        ("targets", c.POINTER(_TargetDesc)),
        ("target_count", c.c_int64),
        ("flags", c.c_uint32),
        ("matrix_layout", c.c_uint),
        ("search_paths", c.POINTER(c.c_char_p)),
        ("search_path_count", c.c_int64),
        ("macros", c.c_void_p),
        ("macro_count", c.c_int64),
        ("file_system", c.c_void_p),
        ("effect_annotations", c.c_bool),
        ("glsl_syntax", c.c_bool),
        ("options", c.POINTER(_Option)),
        ("option_count", c.c_uint32),
        ("skip_spirv_validation", c.c_bool),
    )


class Refused(Exception):
    """The compiler refused a call. The argument is its diagnostics, one to a line."""


_library: c.CDLL


def _word(argument: Any) -> Any:
    """Every integer that Slang is passed fills a register, so none needs a declared type."""
    return c.c_void_p(argument) if isinstance(argument, int) else argument


def _function(name: str, returns: Any, *arguments: Any) -> Any:
    function = getattr(_library, name)
    function.restype = returns
    return function(*map(_word, arguments))


def _method(this: int, slot: int, returns: Any, *arguments: Any) -> Any:
    """Call the method in a slot of a COM object's table. The first three slots are IUnknown's."""
    table = c.cast(this, c.POINTER(c.POINTER(c.c_void_p)))[0]
    return c.CFUNCTYPE(returns)(table[slot])(*map(_word, (this, *arguments)))


def _release(this: int) -> None:
    _method(this, 2, c.c_uint32)


def _consume(blob: int | None) -> bytes:
    if not blob:
        return b""
    data = c.string_at(_method(blob, 3, c.c_void_p), _method(blob, 4, c.c_size_t))
    _release(blob)
    return data


def _checked(succeeded: bool, diagnostics: c.c_void_p) -> None:
    text = _consume(diagnostics.value).decode(errors="replace")
    # An unknown attribute is an error. Slang 2026.5 gives its warning's number to a harmless one too.
    text, misspelt = re.subn(r"\twarning(?=\t.*unknown attribute)", "\terror", text)
    if misspelt or not succeeded:
        raise Refused(text)


def _create(this: int, slot: int, *arguments: Any) -> int:
    """Call a method whose last two parameters receive an object and diagnostics."""
    made, diagnostics = c.c_void_p(), c.c_void_p()
    status = _method(this, slot, c.c_int32, *arguments, c.byref(made), c.byref(diagnostics))
    _checked(status >= 0 and bool(made), diagnostics)
    return made.value or 0


def _get(this: int, slot: int, *arguments: Any) -> int:
    """Call a method that returns a borrowed object, and whose last parameter receives diagnostics."""
    diagnostics = c.c_void_p()
    found: int = _method(this, slot, c.c_void_p, *arguments, c.byref(diagnostics))
    _checked(bool(found), diagnostics)
    return found


class _FileSystem:
    """An ISlangFileSystem, through which the compiler reads every file."""

    def __init__(self, read: Callable[[str], bytes | None]) -> None:
        def load(this: int, path: bytes, blob: Any) -> int:
            if (data := read(path.decode(errors="replace"))) is None:
                return -0x7DFF_FFFB  # SLANG_E_NOT_FOUND
            blob[0] = _function("slang_createBlob", c.c_void_p, data, len(data))
            return 0

        count = c.CFUNCTYPE(c.c_uint32)(lambda: 1)
        self.methods = (
            c.CFUNCTYPE(c.c_int32)(lambda: -0x7FFF_BFFE),  # queryInterface: SLANG_E_NO_INTERFACE
            count,  # addRef
            count,  # release
            c.CFUNCTYPE(c.c_void_p)(lambda: None),  # castAs
            c.CFUNCTYPE(c.c_int32, c.c_void_p, c.c_char_p, c.POINTER(c.c_void_p))(load),
        )
        self.table = (c.c_void_p * 5)(*(c.cast(method, c.c_void_p) for method in self.methods))
        self.instance = c.c_void_p(c.addressof(self.table))


class Compiler:
    """IGlobalSession. Making one loads Slang's core module, which is slow."""

    def __init__(self, path: str) -> None:
        global _library
        _library = c.CDLL(path)
        made = c.c_void_p()
        if _function("slang_createGlobalSession", c.c_int32, 0, c.byref(made)) < 0 or not made.value:
            raise OSError("it did not start")
        self.this = made.value
        tag = _function("spGetBuildTagString", c.c_char_p).decode()
        self.version = tuple(int(number) for number in re.findall(r"\d+", tag))


class Session:
    """ISession: checked modules, ready for any target. `read` supplies imports by relative path."""

    def __init__(self, compiler: Compiler, read: Callable[[str], bytes | None]) -> None:
        self._files = _FileSystem(read)
        options = [_Option(name, integers=(value, 0)) for name, value in _OPTIONS.items()]
        targets = [
            _TargetDesc(
                size=c.sizeof(_TargetDesc),
                format=number,
                profile=_method(compiler.this, 4, c.c_uint, _PROFILES.get(target, b"")),  # findProfile
                flags=_DIRECT_SPIRV,
                line_directives=_NO_LINE_DIRECTIVES,
            )
            for target, number in _TARGETS.items()
        ]
        description = _SessionDesc(
            size=c.sizeof(_SessionDesc),
            targets=(_TargetDesc * len(targets))(*targets),
            target_count=len(targets),
            matrix_layout=_ROW_MAJOR,
            search_paths=(c.c_char_p * 1)(b"."),
            search_path_count=1,
            file_system=c.addressof(self._files.instance),
            options=(_Option * len(options))(*options),
            option_count=len(options),
        )
        made = c.c_void_p()
        _method(compiler.this, 3, c.c_int32, c.byref(description), c.byref(made))  # createSession
        self._this = made.value or 0
        self._owned: list[int] = []

    def load(self, name: str, text: str) -> Module:
        """Check a module, as though read from `name`.slang."""
        path = f"{name}.slang".encode()
        return Module(_get(self._this, 20, name.encode(), path, text.encode()))  # loadModuleFromSourceString

    def link(self, module: Module, entries: Sequence[str], others: Sequence[Module] = ()) -> Linked:
        """Join a module, some of its entry points, and others. The result lasts until the next call."""
        self._release_owned()
        for name in entries:
            made = c.c_void_p()
            _method(module.this, 17, c.c_int32, name.encode(), c.byref(made))  # findEntryPointByName
            if not made.value:
                raise KeyError(name)
            self._owned.append(made.value)
        members = [each.this for each in (module, *others)] + self._owned
        parts = (c.c_void_p * len(members))(*members)
        self._owned.append(_create(self._this, 6, parts, len(parts)))  # createCompositeComponentType
        self._owned.append(_create(self._owned[-1], 10))  # link
        return Linked(self._owned[-1])

    def close(self) -> None:
        self._release_owned()
        _release(self._this)

    def _release_owned(self) -> None:
        while self._owned:
            _release(self._owned.pop())


class _Handle:
    def __init__(self, this: int) -> None:
        self.this = this

    def _call(self, name: str, returns: Any, *arguments: Any) -> Any:
        return _function(f"spReflection{name}", returns, self.this, *arguments)

    def _int(self, name: str, *arguments: Any) -> int:
        return int(self._call(name, c.c_int32, *arguments))

    def _pointer(self, name: str, *arguments: Any) -> int:
        return self._call(name, c.c_void_p, *arguments) or 0

    def _text(self, name: str, *arguments: Any) -> str:
        return (self._call(name, c.c_char_p, *arguments) or b"").decode()

    def _list(self, count: str, item: str) -> list[int]:
        return [self._pointer(item, index) for index in range(self._int(count))]


class Module(_Handle):
    """IModule."""

    def name(self) -> str:
        return str(_method(self.this, 22, c.c_char_p).decode())  # getName

    def file_names(self) -> set[str]:
        """The files that went into the module, at any depth: in lower case, without their folders."""
        count = _method(self.this, 26, c.c_int32)  # getDependencyFileCount, then getDependencyFilePath
        identities = (_method(self.this, 27, c.c_char_p, index) for index in range(count))
        return {name.rsplit(b":", 1)[0].decode().casefold() for name in identities}  # Each is "name:hash".


class Linked(_Handle):
    """A linked IComponentType."""

    def code(self, target: CompileTarget) -> bytes:
        return _consume(_create(self.this, 14, list(_TARGETS).index(target)))  # getTargetCode

    def entry_code(self, index: int, target: CompileTarget) -> bytes:
        return _consume(_create(self.this, 6, index, list(_TARGETS).index(target)))  # getEntryPointCode

    def layout(self, target: CompileTarget) -> ProgramLayout:
        return ProgramLayout(_get(self.this, 4, list(_TARGETS).index(target)))  # getLayout


class ProgramLayout(_Handle):
    def globals(self) -> Variable:
        return Variable(self._pointer("_getGlobalParamsVarLayout"))

    def entry_points(self) -> list[EntryPoint]:
        return [EntryPoint(this) for this in self._list("_getEntryPointCount", "_getEntryPointByIndex")]

    def functions(self, name: str) -> list[Function]:
        """The overloads that a name such as "lerp", "Frame.around" or "lobe<Ggx>" stands for."""
        found = Function(self._pointer("_FindFunctionByName", name.encode()))
        if found.this and found._call("Function_isOverloaded", c.c_bool):
            return [*map(Function, found._list("Function_getOverloadCount", "Function_getOverload"))]
        return [found] if found.this else []


class Function(_Handle):
    def module_name(self) -> str:
        scope = _Handle(self._pointer("Function_asDecl"))
        while parent := scope._pointer("Decl_getParent"):
            scope = _Handle(parent)
        return scope._text("Decl_getName")

    def parameters(self) -> list[Declaration]:
        return [*map(Declaration, self._list("Function_GetParameterCount", "Function_GetParameter"))]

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
        return _consume(blob.value).decode()

    def fields(self) -> list[Declaration]:
        return [*map(Declaration, self._list("Type_GetFieldCount", "Type_GetFieldByIndex"))]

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
        return self._text("EntryPoint_getName")

    def stage(self) -> Any:
        return _STAGES.get(self._int("EntryPoint_getStage"))

    def threads(self) -> tuple[int, int, int]:
        size = (c.c_uint64 * 3)(1, 1, 1)
        self._call("EntryPoint_getComputeThreadGroupSize", None, 3, size)
        return (size[0], size[1], size[2])

    def parameters(self) -> list[Variable]:
        found = self._list("EntryPoint_getParameterCount", "EntryPoint_getParameterByIndex")
        return [Variable(this) for this in found]

    def result(self) -> Variable:
        return Variable(self._pointer("EntryPoint_getResultVarLayout"))


class Variable(_Handle):
    """A variable or field, with its layout."""

    def name(self) -> str:
        return self._declaration()._text("Variable_GetName")

    def type(self) -> Type:
        """The variable's type. That of a Conditional<T, true> is T."""
        declared = Type(self._pointer("VariableLayout_GetTypeLayout"))
        storage = declared.fields() if declared.name() == "Conditional" else ()
        return WrappedType(storage[0].type()) if storage and storage[0].type().element().this else declared

    def offset(self, category: Category) -> int:
        return self._int("VariableLayout_GetOffset", category)

    def space(self, category: Category) -> int:
        return self._int("VariableLayout_GetSpace", category)

    def semantic(self) -> tuple[str, int]:
        name = self._text("VariableLayout_GetSemanticName")
        return name.upper(), self._int("VariableLayout_GetSemanticIndex")

    def image_format(self) -> str | None:
        return _FORMATS.get(self._int("VariableLayout_GetImageFormat"))

    def attributes(self) -> list[Attribute]:
        found = self._declaration()._list("Variable_GetUserAttributeCount", "Variable_GetUserAttribute")
        return [Attribute(this) for this in found]

    def _declaration(self) -> _Handle:
        return _Handle(self._pointer("VariableLayout_GetVariable"))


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
        found = self._list("TypeLayout_GetFieldCount", "TypeLayout_GetFieldByIndex")
        return [Variable(this) for this in found]

    def element(self) -> Type:
        return Type(self._pointer("TypeLayout_GetElementTypeLayout"))

    def element_count(self) -> int:
        count = self._plain().element_count()
        # One that depends on an `extern` constant is known only to the layout.
        return count if count >= 0 else -(-self.size(Category.BYTES) // self.element_stride())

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
        """The scalar type of a number, vector or matrix, or of a texture's texels. None unless 32-bit."""
        plain = self._plain()
        if self.kind() == Kind.RESOURCE:
            plain = PlainType(plain._pointer("Type_GetResourceResultType"))
        return plain.scalar()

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
