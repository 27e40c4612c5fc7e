"""Where a plugin's Slang source stands, so that the compiler can name the author's file and line."""

from __future__ import annotations

import functools
import linecache
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from oneshade.errors import Error

if TYPE_CHECKING:
    from oneshade_slang import Source


_plugins: dict[Source, dict[str, str]] = {}


def plugins_in(source: Source) -> dict[str, str]:
    """The plugins that have read a source, for errors to name: each one's struct, by its name."""
    return _plugins.setdefault(source, {})


def caller() -> tuple[str, int]:
    """The file and line that is constructing a dataclass, for use as a field's default factory."""
    frame = sys._getframe(2)
    return frame.f_code.co_filename, frame.f_lineno


@functools.cache
def source(beside: str, name: str) -> Source:
    """A Slang file in the folder of the Python file `beside`."""
    from oneshade_slang import Source

    return Source.read(Path(beside).parent / name)


def locate(source: str | Path, origin: tuple[str, int]) -> Source:
    """Read a file, named relative to the Python file `origin`, or find a string literal in that file."""
    from oneshade_slang import Source

    file, line = origin
    if isinstance(source, Path) or (source.endswith(".slang") and "\n" not in source):
        path = Path(file).parent / source
        try:
            return Source.read(path)
        except (OSError, UnicodeError) as error:
            raise Error(f"Cannot read the Slang file {path}: {error}") from error
    python = "".join(linecache.getlines(file))
    start = python.find(source)
    return Source(source, file, line if start < 0 else python.count("\n", 0, start) + 1)
