"""What the compiler is given."""

from __future__ import annotations

import os
from pathlib import Path

import msgspec


class Source(msgspec.Struct, frozen=True, cache_hash=True):
    """Slang text, and where it stands: in a .slang file, or in a string within a Python file."""

    text: str
    file: str = "<inline>"
    line: int = 1

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Source:
        """Read a file. What it imports is looked for in the library, the file's folder and its package."""
        file = Path(path).absolute()
        return cls(file.read_text(encoding="utf-8-sig"), str(file))


class Derivative(msgspec.Struct, frozen=True):
    """The reverse derivative of a root's `float3 function(argument)`, which needs no attributes.

    The root calls it as `backward(argument, float3 gradient)`. Gradients end at functions named `tracked_X`:
    each call's goes to the root's `deposit_X`, after the same arguments, which are numbers or vectors.
    Functions named `untracked_X` count as constants. A loop whose length is not
    a literal calls the root's `overran()` and ends, if it would pass `most_turns`.
    """

    function: str
    argument: str
    most_turns: int = 32


class Unit(msgspec.Struct, frozen=True, cache_hash=True):
    """The sources of one program.

    `parts` are joined into the root module, which holds the entry points named by `entries`. Each of
    `modules` is checked once and then reused between units. All of them see the `oneshade` library.

    `exports` defines the constants and types that the root, or what it imports, declares `extern`. It then
    sees `modules` in the root's place, so the root too is checked once, however it is specialised.

    `skipped_repairs` names repairs to leave out, which shows whether the compiler still needs them.
    """

    parts: tuple[Source, ...]
    entries: tuple[str, ...]
    modules: tuple[Source, ...] = ()
    exports: tuple[Source, ...] = ()
    derivative: Derivative | None = None
    skipped_repairs: tuple[str, ...] = ()

    @property
    def files(self) -> str:
        """Where the sources stand, for a message."""
        return ", ".join(dict.fromkeys(source.file for source in self.modules + self.parts))
