"""What the compiler is given."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec

from oneshade_slang.program import CompileError
from oneshade_slang.text import only_code

Folders = Iterable[str | os.PathLike[str]] | str | os.PathLike[str]
Defines = Mapping[str, object]

CALL_OF = "<call of "
"""How the file name of a generated entry point starts, before the name of the function that it calls."""


class Source(msgspec.Struct, frozen=True, cache_hash=True):
    """Slang or HLSL text, and where it stands: in a file of its own, or in a string within a Python file.

    What it includes or imports, at any depth, is looked for beside the file that asks, then in the `include`
    folders, its own folder, the library and its Python package. All but the library get its `defines`.
    """

    text: str
    file: str = "<inline>"
    line: int = 1
    include: tuple[str, ...] = ()
    defines: tuple[tuple[str, str], ...] = ()

    @property
    def code(self) -> str:
        """The text with its comments blank and its strings filled with quotes, so that neither misleads."""
        return only_code(self.text)

    @classmethod
    def read(
        cls, path: str | os.PathLike[str], include: Folders = (), defines: Defines | None = None
    ) -> Source:
        """Read a file, to be compiled with these include folders and macros."""
        file = Path(path).absolute()
        return cls(_decoded(file.read_bytes()), str(file)).configured(include, defines)

    def configured(self, include: Folders = (), defines: Defines | None = None) -> Source:
        """The same text with more include folders and macros. None is an empty macro, and True is 1."""
        folders = (str(Path(folder).expanduser().absolute()) for folder in listed(include))
        macros = dict(self.defines) | dict(_macro(name, value) for name, value in (defines or {}).items())
        return Source(
            self.text, self.file, self.line, (*self.include, *folders), tuple(sorted(macros.items()))
        )


def listed(include: Folders) -> list[str | os.PathLike[str]]:
    return [include] if isinstance(include, str | os.PathLike) else list(include)


def _macro(name: str, value: object) -> tuple[str, str]:
    text = "" if value is None else str(int(value) if isinstance(value, bool) else value)
    if not re.fullmatch(r"[A-Za-z_]\w*(\([\w, .]*\))?", str(name)) or re.search(r"[\r\n]|\\$", text):
        raise CompileError(f"Cannot define {name!r} as {text!r}. A macro is a name, and one line of text.")
    return name, text


def _decoded(data: bytes) -> str:
    """Text as any editor may have saved it."""
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeError:
        text = data.removeprefix(codecs.BOM_UTF8).decode("latin-1")
    return text.replace("\r\n", "\n").replace("\r", "\n")


class Derivative(msgspec.Struct, frozen=True):
    """The reverse derivative of a root's `float3 function(argument)`, which needs no attributes.

    The root calls it as `backward(argument, float3 gradient)`. Gradients end at functions named `tracked_X`:
    each call's goes to the root's `deposit_X`, after the same arguments, which are numbers or vectors.
    Functions named `untracked_X` count as constants. Both kinds must be `__extern_cpp`, which tells them from
    a plugin's. A loop whose length is not known calls the root's `overran()` if it passes `most_turns`.
    """

    function: str
    argument: str
    most_turns: int = 32


class Unit(msgspec.Struct, frozen=True, cache_hash=True):
    """The sources of one program.

    `parts` are joined into the root module, whose entry points `entries` names, unless all are meant.
    Each of `modules` is checked once and then reused between units. All of them see the `oneshade` library.

    `exports` defines the constants and types that the root, or what it imports, declares `extern`. It then
    sees `modules` in the root's place, so the root too is checked once, however it is specialised.

    `skipped_repairs` names repairs to leave out, which shows whether the compiler still needs them.
    With `lines`, the program says where each statement was written. `debug` keeps `print` and `assert`.
    """

    parts: tuple[Source, ...]
    entries: tuple[str, ...] = ()
    modules: tuple[Source, ...] = ()
    exports: tuple[Source, ...] = ()
    derivative: Derivative | None = None
    skipped_repairs: tuple[str, ...] = ()
    lines: bool = False
    debug: bool = False

    @property
    def files(self) -> str:
        """Where the sources stand, for a message."""
        return ", ".join(dict.fromkeys(source.file for source in self.modules + self.parts))
