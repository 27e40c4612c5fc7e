"""Writing files whole or not at all, and never over what a user would lose.

A file that the job reads is not replaced. One whose name the user did not give is replaced only if oneshade
wrote it and it is unchanged.
"""

import itertools
import os
import shutil
import stat
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from oneshade.errors import Error
from oneshade.plumbing.receipts import Receipts

StrPath = str | os.PathLike[str]

_PARTIAL = ".partial-"
_OWNER_ONLY = 0o600

_protected: list[Collection[str]] = []
_name_checks: list[Callable[[Path], bool]] = []


@contextmanager
def atomic(
    path: StrPath, *, update: bool = False, tag: str = "", receipts: Receipts | None = None
) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if the block succeeds.

    A file that is replaced keeps its permissions. Give `receipts` for a name that the user did not give;
    within a command, that is known without. With `update`, the caller has read what is there and means to
    replace it. `tag` marks the scratch file for `remove_partials`.
    """
    if Path(path).name.startswith(_PARTIAL):  # An outer block's scratch file.
        yield Path(path)
        return
    old = _replaceable(path, () if update else _protected)
    file = Path(path).expanduser()
    receipts = None if update else receipts or _receipts_if_unnamed(file)
    old_receipt = receipts and _required_receipt(file, receipts)
    final = Path(os.path.realpath(file))
    scratch = final.with_name(f"{_PARTIAL}{os.urandom(6).hex()}{tag}{final.suffix}")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        if old:
            scratch.touch(_OWNER_ONLY)
        yield scratch
        if receipts:
            receipts.add(receipt := receipts.of(file, scratch))
        if old:
            _inherit_access(scratch, final, old)
        scratch.replace(final)
        if receipts and old_receipt and old_receipt != receipt:
            receipts.remove(old_receipt)
    except OSError as error:
        raise Error(f"Cannot write {os.fspath(path)}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write(path: StrPath, content: bytes | memoryview, *, update: bool = False) -> None:
    """Write bytes through `atomic`."""
    with atomic(path, update=update) as scratch:
        scratch.write_bytes(content)


@contextmanager
def protected(paths: Collection[str], is_named: Callable[[Path], bool] = lambda _: True) -> Iterator[None]:
    """Tell `atomic` of a job: the files that it reads, which may grow, and which names its user gave."""
    _protected.append(paths)
    _name_checks.append(is_named)
    try:
        yield
    finally:
        _protected[:] = [each for each in _protected if each is not paths]
        _name_checks.remove(is_named)


def check_output(path: StrPath) -> None:
    """Raise now what `atomic` would raise for a file that must not be replaced, to save the work between."""
    _replaceable(path, _protected)
    file = Path(path).expanduser()
    if receipts := _receipts_if_unnamed(file):
        _required_receipt(file, receipts)


def alternatives(stem: str, suffix: str) -> Iterator[str]:
    """The names to try in turn for a file: `chair.png`, `chair-2.png` and so on."""
    yield f"{stem}{suffix}"
    yield from (f"{stem}-{number}{suffix}" for number in itertools.count(2))


def beside(path: Path, suffix: str) -> Path:
    """The first of the `alternatives` for a file that goes with `path` which may be written."""
    for name in alternatives(path.stem, suffix):
        with suppress(Error):
            check_output(path.with_name(name))
            break
    return path.with_name(name)


def not_ours(file: Path) -> Error:
    """The error for a file that has no receipt."""
    return Error(
        f"Cannot write {file}: you did not name that file, and oneshade did not write it as it is now. "
        "Move or delete it, or choose another output."
    )


def _receipts_if_unnamed(file: Path) -> Receipts | None:
    return None if all(is_named(file) for is_named in _name_checks) else Receipts(file.parent)


def _required_receipt(file: Path, receipts: Receipts) -> str | None:
    """The receipt of what is at a name, if anything is."""
    receipt = receipts.find(file)
    if receipt is None and os.path.lexists(file):
        raise not_ours(file)
    return receipt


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
