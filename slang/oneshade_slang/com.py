"""Calls into the Slang library through ctypes: its exported functions, and the methods of its COM objects."""

import ctypes as c
import re
from typing import Any

from oneshade_slang import files


class Refused(Exception):
    """The compiler refused a call. The argument is its diagnostics, one to a line."""


_library: c.CDLL
_validator: Any


def load(path: str) -> None:
    """Load the library that every later call goes to, and the validator that is beside it."""
    global _library, _validator
    _library = c.CDLL(path)
    _validator = c.CDLL(str(files.compiler_library("glslang"))).glslang_validateSPIRV
    _validator.restype = c.c_bool


def is_valid_spirv(code: bytes) -> bool:
    return bool(_validator(code, len(code) // 4))


def _word(argument: Any) -> Any:
    """Every integer that Slang is passed fills a register, so none needs a declared type."""
    return c.c_void_p(argument) if isinstance(argument, int) else argument


def function(name: str, returns: Any, *arguments: Any) -> Any:
    """Call a function that the library exports."""
    exported = getattr(_library, name)
    exported.restype = returns
    return exported(*map(_word, arguments))


def method(this: int, slot: int, returns: Any, *arguments: Any) -> Any:
    """Call the method in a slot of a COM object's table. The first three slots are IUnknown's."""
    table = c.cast(this, c.POINTER(c.POINTER(c.c_void_p)))[0]
    return c.CFUNCTYPE(returns)(table[slot])(*map(_word, (this, *arguments)))


def release(this: int) -> None:
    method(this, 2, c.c_uint32)


def consume(blob: int | None) -> bytes:
    """The bytes of an ISlangBlob, which is then released."""
    if not blob:
        return b""
    data = c.string_at(method(blob, 3, c.c_void_p), method(blob, 4, c.c_size_t))
    release(blob)
    return data


def _checked(succeeded: bool, diagnostics: c.c_void_p) -> None:
    text = consume(diagnostics.value).decode(errors="replace")
    # An unknown attribute is an error. Slang 2026.5 gives its warning's number to a harmless one too.
    text, misspelt = re.subn(r"\twarning(?=\t.*unknown attribute)", "\terror", text)
    if misspelt or not succeeded:
        raise Refused(text)


def create(this: int, slot: int, *arguments: Any) -> int:
    """Call a method whose last two parameters receive an object and diagnostics."""
    made, diagnostics = c.c_void_p(), c.c_void_p()
    status = method(this, slot, c.c_int32, *arguments, c.byref(made), c.byref(diagnostics))
    _checked(status >= 0 and bool(made), diagnostics)
    return made.value or 0


def get(this: int, slot: int, *arguments: Any) -> int:
    """Call a method that returns a borrowed object, and whose last parameter receives diagnostics."""
    diagnostics = c.c_void_p()
    found: int = method(this, slot, c.c_void_p, *arguments, c.byref(diagnostics))
    _checked(bool(found), diagnostics)
    return found
