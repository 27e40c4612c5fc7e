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


class Unit(msgspec.Struct, frozen=True, cache_hash=True):
    """The sources of one program.

    `parts` are joined into the root module, which holds the entry points named by `entries`. Each of
    `modules` is checked once and then reused between units. All of them see the `oneshade` library.

    `exports` defines the constants and types that the root, or what it imports, declares `extern`. It then
    sees `modules` in the root's place, so the root too is checked once, however it is specialised.
    """

    parts: tuple[Source, ...]
    entries: tuple[str, ...]
    modules: tuple[Source, ...] = ()
    exports: tuple[Source, ...] = ()

    @property
    def files(self) -> str:
        """Where the sources stand, for a message."""
        return ", ".join(dict.fromkeys(source.file for source in self.modules + self.parts))
