"""Read the files that a compilation needs, the compiler included, and tell when they change."""

# Every cache hit checks each import, and pathlib would double the cost.
# ruff: noqa: PTH116

import functools
import hashlib
import importlib.util
import os
import re
import time
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from oneshade_slang.program import CompileError
from oneshade_slang.source import Source

LIBRARY = Path(__file__).absolute().with_name("library")
PRELUDE = LIBRARY.with_name("repairs") / "prelude.meta.slang"

# An `import` or `include`, and its target. The leading letter stands apart so that the search is fast.
REFERENCE = re.compile(
    r"""i(?:(?<!\wi)|(?<=\b__i))(mport|nclude)\b[ \t]*("[^"\n]+"|<[^>\n]+>|[\w.]+(?=\s*;))"""
)

# Two writes this close together can leave the same timestamp, on the coarsest file systems.
_SETTLED_NS = 2_000_000_000


class File(NamedTuple):
    """A source, with each match of `REFERENCE` in it. Some may be in comments, or in branches not taken."""

    source: Source
    digest: str
    references: tuple[tuple[str, str], ...]


_settled: dict[str, tuple[tuple[int, ...], File]] = {}


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


@functools.lru_cache(maxsize=512)
def scanned(source: Source) -> File:
    return File(source, digest(source.text.encode()), tuple(REFERENCE.findall(source.text)))


def read(path: str) -> File | None:
    """The file as it is now, if there is one."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    if not S_ISREG(status.st_mode):
        return None
    stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
    if (known := _settled.get(path)) and known[0] == stamp:
        return known[1]
    settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NS
    try:
        file = scanned(Source.read(path))
    except OSError as error:
        raise CompileError(f"Cannot read the Slang file {path}: {error.strerror}.") from error
    if settled:
        _settled[path] = (stamp, file)
    return file


@functools.cache
def compiler_library(part: str = "compiler") -> Path:
    """One of the compiler's shared libraries within the slangpy wheel, found without importing slangpy."""
    spec = importlib.util.find_spec("slangpy")
    for folder in (spec and spec.submodule_search_locations) or ():
        for path in sorted(Path(folder).glob(f"*slang-{part}*")):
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
