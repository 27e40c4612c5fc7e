"""Find the files that a compilation reads, the compiler included, and tell when they change."""

# Every cache hit checks each import, and pathlib would double the cost.
# ruff: noqa: PTH116, PTH118

from __future__ import annotations

import functools
import hashlib
import importlib.util
import os
import re
import time
from collections.abc import Mapping
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from oneshade_slang.program import CompileError
from oneshade_slang.source import Source

LIBRARY = Path(__file__).absolute().with_name("library")
_LIBRARY = str(LIBRARY)

# Two writes this close together can leave the same timestamp, on the coarsest file systems.
_SETTLED_NS = 2_000_000_000


class File(NamedTuple):
    source: Source
    digest: str


_settled: dict[str, tuple[tuple[int, ...], File]] = {}


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


@functools.lru_cache(maxsize=256)
def import_folders(folder: Path) -> tuple[str, ...]:
    """Where a file in `folder` finds its imports: beside itself, and by package name as Python does."""
    root = folder
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    return tuple(dict.fromkeys((str(folder), str(root))))


def find_import(name: str, folders: tuple[str, ...]) -> File | None:
    """The file that a relative name stands for: the library's, or else that of one of `folders`."""
    if file := _read(f"{_LIBRARY}/{name}"):
        return file
    found = [file for folder in folders if (file := _read(os.path.join(folder, name)))]
    for other in found[1:]:
        if other.digest != found[0].digest:
            raise CompileError(
                f"An import could mean {found[0].source.file} or {other.source.file}. Rename one of them."
            )
    return found[0] if found else None


def import_digest(name: str, folders: tuple[str, ...]) -> str:
    """A digest of the file that `name` now stands for; empty if no usable file does."""
    try:
        file = find_import(name, folders)
    except CompileError:  # It is the compiler's to report, if it still asks for this file.
        return ""
    return file.digest if file else ""


def unchanged(digests: Mapping[str, str], folders: tuple[str, ...]) -> bool:
    return all(import_digest(name, folders) == known for name, known in digests.items())


def _read(path: str) -> File | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    if not S_ISREG(status.st_mode):
        return None
    stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
    if (known := _settled.get(path)) and known[0] == stamp:
        return known[1]
    settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NS
    try:
        source = Source.read(path)
    except OSError as error:
        raise CompileError(f"Cannot read the Slang file {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise CompileError(f"The Slang file {path} is not UTF-8 text. Save it as UTF-8.") from error
    file = File(source, digest(source.text.encode()))
    if settled:
        _settled[path] = (stamp, file)
    return file


@functools.cache
def compiler_library() -> Path:
    """The compiler's shared library within the slangpy wheel, found without importing slangpy."""
    spec = importlib.util.find_spec("slangpy")
    for folder in (spec and spec.submodule_search_locations) or ():
        for path in sorted(Path(folder).glob("*slang-compiler*")):
            if not path.name.endswith((".lib", ".pdb")):
                return path
    raise CompileError("The Slang compiler is missing. Reinstall the slangpy package, which carries it.")


@functools.cache
def compiler_version() -> str:
    """The version of Slang, such as "2026.12", without loading the compiler."""
    library = compiler_library()
    names = sorted(path.name for path in library.parent.glob("slang-standard-module-*"))
    version = re.search(r"20\d\d(\.\d+)+", " ".join([library.name, *names]))
    return version[0] if version else "unknown"
