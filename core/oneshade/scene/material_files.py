"""Materials from files, which plugins read."""

import inspect
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from oneshade import inputs, registry
from oneshade.errors import Error
from oneshade.files import StrPath
from oneshade.hooks import MaterialImporterType
from oneshade_slang import warm_up_if_cold

_LARGEST_FILE = 256 << 20
# A path, whose only colon may follow a drive's letter, and then any parameters.
_TYPED_FILE = re.compile(r"((?:[A-Za-z]:[\\/])?[^:]+)(:.*)?", re.DOTALL)


def file_named(text: str) -> tuple[str, str] | None:
    """The path and the rest of `"FILE"` or `"FILE:key=value,..."`. None if the text names no file."""
    if Path(text).suffix.lower() in _importers() and os.path.isfile(text):  # noqa: PTH113  Never raises.
        return text, ""
    found = _TYPED_FILE.fullmatch(text)
    if not found or found[1] in registry.materials or not (suffix := Path(found[1]).suffix.lower()):
        return None
    return (found[1], found[2] or "") if suffix in _importers() or os.path.isfile(found[1]) else None  # noqa: PTH113


def read_material(source: StrPath, given: Mapping[str, Any]) -> tuple[Any, Path, dict[str, Any]]:
    """A file's material, its absolute path, and those of `given` that its importer took as options."""
    with _reading(source) as (path, importer):
        declared = list(inspect.signature(importer.load).parameters)[1:]
        options = {name: given[name] for name in declared if name in given}
        return importer.load(path, **options), path.absolute(), options


def read_look(source: StrPath, scene: Any, name: str | None, root: StrPath | None) -> tuple[Any, Path]:
    """The materials that a file's look gives to a scene's nodes, and its absolute path."""
    with _reading(source) as (path, importer):
        if importer.look is None:
            raise Error("Such a file has no looks.")
        return importer.look(path, scene, name, root), path.absolute()


@contextmanager
def _reading(source: StrPath) -> Iterator[tuple[Path, MaterialImporterType]]:
    """A file's path and its importer. Errors name the file."""
    if not isinstance(source, str | os.PathLike):
        raise Error(f"A material is loaded from a path, not from a {type(source).__name__}.")
    path = Path(os.path.expanduser(source))  # noqa: PTH111  These never raise.
    if not os.path.isfile(path):  # noqa: PTH113
        raise Error(f"There is no file {os.fspath(source)}.")
    try:
        inputs.admit(path)
        if (suffix := path.suffix.lower()) not in (importers := _importers()):
            raise registry.missing("type of material file", suffix, list(importers))
        if path.stat().st_size > _LARGEST_FILE:
            raise Error(f"A material's file may have at most {_LARGEST_FILE >> 20} MiB.")
        warm_up_if_cold()  # The compiler, which every material needs, starts while the file is read.
        yield path, importers[suffix]
    except Error as error:
        error.args = (f"Cannot load {os.fspath(source)}. {error}",)
        raise
    except (OSError, MemoryError) as error:
        reason = getattr(error, "strerror", "There is not enough memory")
        raise Error(f"Cannot load {os.fspath(source)}. {reason}.") from error


def _importers() -> dict[str, MaterialImporterType]:
    return {suffix: each for each in registry.material_importers.values() for suffix in each.suffixes}
