"""Where a plugin's Slang source stands, so that the compiler can name the author's file and line."""

from __future__ import annotations

import functools
import importlib.metadata
import importlib.util
import linecache
import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard

from oneshade.errors import Error

if TYPE_CHECKING:
    from oneshade_slang import Source
    from oneshade_slang.source import Defines, Folders

_PATH = re.compile(r".*\.slang|(?!//)[^\n;{}]*\.[A-Za-z]\w*")
_plugins: dict[Source, dict[str, str]] = {}


def plugins_in(source: Source) -> dict[str, str]:
    """The plugins that have read a source, for errors to name: each one's struct, by its name."""
    return _plugins.setdefault(source, {})


def is_built_in(source: Source) -> bool:
    return source.file.startswith(_own_folders())


@functools.cache
def _own_folders() -> tuple[str, ...]:
    """Those of core, the compiler's package and the built-in plugins, each with a separator at its end."""
    entry_points = importlib.metadata.distribution("oneshade").entry_points
    packages = {"oneshade", "oneshade_slang", *(each.module.partition(".")[0] for each in entry_points)}
    specs = filter(None, map(importlib.util.find_spec, packages))
    return tuple(folder + os.sep for spec in specs for folder in spec.submodule_search_locations or ())


def caller() -> tuple[str, int]:
    """The file and line that is constructing a dataclass, for use as a field's default factory."""
    frame = sys._getframe(2)
    return frame.f_code.co_filename, frame.f_lineno


@functools.cache
def source(beside: str, name: str) -> Source:
    """A Slang file in the folder of the Python file `beside`."""
    from oneshade_slang import Source

    return Source.read(Path(beside).parent / name)


def is_path(source: object) -> TypeGuard[str | Path]:
    """Whether a source names a file, and is not the text itself."""
    return isinstance(source, Path) or (isinstance(source, str) and bool(_PATH.fullmatch(source)))


def source_options(include: Folders, defines: Defines | None, base: Path = Path()) -> dict[str, Any]:
    """`include` and `defines`, checked, and with full paths. Those that are empty are left out."""
    from oneshade_slang import CompileError, Source
    from oneshade_slang.source import listed

    try:
        checked = Source("").configured([base / Path(each).expanduser() for each in listed(include)], defines)
    except (TypeError, AttributeError):
        raise Error("include must be a list of folders, and defines a dict such as {'FAST': 1}.") from None
    except CompileError as error:
        raise Error(str(error)) from None
    for folder in checked.include:
        if not Path(folder).is_dir():
            raise Error(f"There is no include folder {folder}.")
    options = {"include": checked.include, "defines": dict(checked.defines)}
    return {name: value for name, value in options.items() if value}


def locate(
    source: str | Path, origin: tuple[str, int], include: Folders = (), defines: Defines | None = None
) -> Source:
    """Read a file, or find a string literal in the Python file `origin`, to which all paths are relative."""
    from oneshade_slang import Source

    file, line = origin
    options = source_options(include, defines, Path(file).parent)
    if is_path(source):
        path = Path(file).parent / Path(source).expanduser()
        try:
            return Source.read(path, **options)
        except (OSError, ValueError) as error:
            raise Error(f"Cannot read the Slang file {path}: {error}") from error
    python, text = "".join(linecache.getlines(file)), str(source)
    start = python.find(text)
    return Source(text, file, line if start < 0 else python.count("\n", 0, start) + 1).configured(**options)
