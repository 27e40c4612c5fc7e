"""The binding to Slang's COM interfaces that check, link and compile modules.

The numbers here must agree with slang.h. Only the child process imports this.
"""

from __future__ import annotations

import ctypes as c
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from oneshade_slang import com, files
from oneshade_slang.layouts import STAGES, ProgramLayout, Scope
from oneshade_slang.program import CompileTarget

_TARGETS: dict[CompileTarget, int] = {"spirv": 6, "wgsl": 28, "glsl": 2, "hlsl": 5, "metal": 24}
_PROFILES: dict[CompileTarget, bytes] = {"spirv": b"spirv_1_4", "glsl": b"glsl_450", "hlsl": b"sm_6_0"}
_ROW_MAJOR = 1
_NO_LINE_DIRECTIVES, _LINE_DIRECTIVES = 1, 2
_DEBUG_INFORMATION = 44  # At level 1, SPIR-V has an OpLine for each statement.
_DIRECT_SPIRV = 1 << 10
_OPTIONS = {
    11: 1,  # IgnoreCapabilities. Slang would hold every entry point of a file to all five targets.
    40: 1,  # DefaultImageFormatUnknown. A guessed format would have to be that of the image that is bound.
    46: 0,  # Optimization: none. Drivers optimise anyway, and level 1 takes up to five times as long.
    52: 1,  # VulkanUseEntryPointName
    141: 1,  # EnableRichDiagnostics
    143: 1,  # EnableMachineReadableDiagnostics
}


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


class _FileSystem:
    """An ISlangFileSystem, through which the compiler reads every file."""

    def __init__(self, read: Callable[[str], bytes | None]) -> None:
        def load(this: int, path: bytes, blob: Any) -> int:
            if (data := read(path.decode(errors="replace"))) is None:
                return -0x7DFF_FFFB  # SLANG_E_NOT_FOUND
            blob[0] = com.function("slang_createBlob", c.c_void_p, data, len(data))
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

    def __init__(self, path: str, prelude: bool = True) -> None:
        com.load(path)
        made = c.c_void_p()
        if com.function("slang_createGlobalSession", c.c_int32, 0, c.byref(made)) < 0 or not made.value:
            raise OSError("it did not start")
        self.this = made.value
        tag = com.function("spGetBuildTagString", c.c_char_p).decode()
        self.version = tuple(int(number) for number in re.findall(r"\d+", tag))
        if prelude:  # An error in it ends the process.
            name, text = files.PRELUDE.name.encode(), files.PRELUDE.read_bytes()
            com.method(self.this, 14, None, name, text)  # addBuiltins


class Session:
    """ISession: checked modules, ready for any target. `read` supplies imports by relative path.

    With `lines`, code says which line it came from. That puts paths into it, so ordinary code does not.
    """

    def __init__(self, compiler: Compiler, read: Callable[[str], bytes | None], lines: bool) -> None:
        self._files = _FileSystem(read)
        values = {**_OPTIONS, _DEBUG_INFORMATION: 1} if lines else _OPTIONS
        options = [_Option(name, integers=(value, 0)) for name, value in values.items()]
        targets = [
            _TargetDesc(
                size=c.sizeof(_TargetDesc),
                format=number,
                profile=com.method(compiler.this, 4, c.c_uint, _PROFILES.get(target, b"")),  # findProfile
                flags=_DIRECT_SPIRV,
                line_directives=_LINE_DIRECTIVES if lines else _NO_LINE_DIRECTIVES,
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
        com.method(compiler.this, 3, c.c_int32, c.byref(description), c.byref(made))  # createSession
        self._this = made.value or 0
        self._owned: list[int] = []
        self._entry_points: list[int] = []

    def load(self, name: str, text: str) -> Module:
        """Check a module, as though read from `name`.slang."""
        path = f"{name}.slang".encode()
        # loadModuleFromSourceString
        return Module(com.get(self._this, 20, name.encode(), path, text.encode()))

    def entry_point(self, module: Module, name: str, stage: str | None = None) -> Linked | None:
        """A function that is marked as an entry point, or one that can be that of `stage`."""
        made = c.c_void_p()
        if stage:
            number = next(number for number, each in STAGES.items() if each == stage)
            # findAndCheckEntryPoint
            com.method(module.this, 25, c.c_int32, name.encode(), number, c.byref(made), None)
        else:
            com.method(module.this, 17, c.c_int32, name.encode(), c.byref(made))  # findEntryPointByName
        self._entry_points += filter(None, [made.value])
        return Linked(made.value) if made.value else None

    def link(self, module: Module, entries: Mapping[str, Linked], others: Sequence[Module] = ()) -> Linked:
        """Join a module, entry points under these names, and other modules. It lasts until the next call."""
        self._release_owned()
        for name, entry in entries.items():
            made = c.c_void_p()
            com.method(entry.this, 12, c.c_int32, name.encode(), c.byref(made))  # renameEntryPoint
            self._owned.append(made.value or 0)
        members = [each.this for each in (module, *others)] + self._owned
        parts = (c.c_void_p * len(members))(*members)
        self._owned.append(com.create(self._this, 6, parts, len(parts)))  # createCompositeComponentType
        self._owned.append(com.create(self._owned[-1], 10))  # link
        return Linked(self._owned[-1])

    def close(self) -> None:
        self._owned += self._entry_points
        self._release_owned()
        com.release(self._this)

    def _release_owned(self) -> None:
        while self._owned:
            com.release(self._owned.pop())


class Module(NamedTuple):
    """IModule."""

    this: int

    def name(self) -> str:
        return str(com.method(self.this, 22, c.c_char_p).decode())  # getName

    def scope(self) -> Scope:
        return Scope(com.method(self.this, 28, c.c_void_p))  # getModuleReflection


class Linked(NamedTuple):
    """An IComponentType: a linked program, or one entry point."""

    this: int

    def code(self, target: CompileTarget) -> bytes:
        return com.consume(com.create(self.this, 14, list(_TARGETS).index(target)))  # getTargetCode

    def entry_code(self, index: int, target: CompileTarget) -> bytes:
        return com.consume(com.create(self.this, 6, index, list(_TARGETS).index(target)))  # getEntryPointCode

    def layout(self, target: CompileTarget) -> ProgramLayout:
        return ProgramLayout(com.get(self.this, 4, list(_TARGETS).index(target)))  # getLayout
