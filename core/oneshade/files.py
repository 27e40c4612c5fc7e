"""Writing files whole or not at all, and never over what the job reads."""

import os
import shutil
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from oneshade.errors import Error

StrPath = str | os.PathLike[str]

_PARTIAL = ".partial-"
_OWNER_ONLY = 0o600

_protected: list[Collection[str]] = []


@contextmanager
def atomic(path: StrPath, *, update: bool = False, tag: str = "") -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if the block succeeds.

    A file that is replaced keeps its permissions. One that is `protected` is refused, unless it was
    read in order to `update` it. `tag` marks the scratch file for `remove_partials`.
    """
    if Path(path).name.startswith(_PARTIAL):  # An outer block's scratch file.
        yield Path(path)
        return
    old = _replaceable(path, () if update else _protected)
    final = Path(os.path.realpath(Path(path).expanduser()))
    scratch = final.with_name(f"{_PARTIAL}{os.urandom(6).hex()}{tag}{final.suffix}")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        if old:
            scratch.touch(_OWNER_ONLY)
        yield scratch
        if old:
            _inherit_access(scratch, final, old)
        scratch.replace(final)
    except OSError as error:
        raise Error(f"Cannot write {os.fspath(path)}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def protected(paths: Collection[str]) -> Iterator[None]:
    """Have `atomic` refuse to replace these files, by whatever name. The collection may grow meanwhile."""
    _protected.append(paths)
    try:
        yield
    finally:
        _protected[:] = [each for each in _protected if each is not paths]


def check_output(path: StrPath) -> None:
    """Raise now what `atomic` would raise for a file that must not be replaced, to save the work between."""
    _replaceable(path, _protected)


def remove_partials(folder: Path, before: float, tag: str) -> None:
    """Remove what killed writers left: scratch files with this tag, or last written `before` a time."""
    for scratch in folder.glob(f"{_PARTIAL}{'[0-9a-f]' * 12}*"):
        with suppress(OSError):
            if scratch.stem.endswith(tag) or scratch.stat().st_mtime < before:
                scratch.unlink()


def _replaceable(path: StrPath, inputs: Collection[Collection[str]]) -> os.stat_result | None:
    """The status of the file that writing to `path` would replace, if there is one."""
    name = os.fspath(path)
    try:
        old = Path(path).expanduser().stat()
    except OSError:  # If it is not simply absent, writing fails too, and says why.
        return None
    except (ValueError, RuntimeError) as error:
        raise Error(f"Cannot write {name}: {error}") from error
    if not stat.S_ISREG(old.st_mode):
        kind = "a folder" if stat.S_ISDIR(old.st_mode) else "a device or a pipe"
        raise Error(f"Cannot write {name}: it is {kind}, not a file.")
    for read in [each for paths in inputs for each in tuple(paths)]:
        with suppress(OSError, ValueError):
            if os.path.samestat(old, Path(read).stat()):
                raise Error(f"Cannot write {name}: this job reads that file. Choose another output.")
    return old


def _inherit_access(scratch: Path, final: Path, old: os.stat_result) -> None:
    if hasattr(os, "chown"):
        with suppress(OSError):  # Anyone may set a group that they are in, but only root an owner.
            os.chown(scratch, -1, old.st_gid)
            os.chown(scratch, old.st_uid, -1)
    written = scratch.stat()
    with suppress(OSError):  # Some file systems have no permissions.
        shutil.copystat(final, scratch)  # With access lists, and with the times, which are put back.
    with suppress(OSError):
        os.utime(scratch, ns=(written.st_atime_ns, written.st_mtime_ns))
