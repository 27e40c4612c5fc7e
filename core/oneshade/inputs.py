"""Which files a job reads, and which it may read.

Python's audit events tell of every file that is opened, so an importer needs no help to be watched.
"""

import functools
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from oneshade.errors import Error

# For the whole process, since images are read on other threads.
_watchers: list[Callable[[str], object]] = []
# Each entry is the folders of one `confined` block. A file must satisfy them all.
_confinements: ContextVar[tuple[tuple[Path, ...], ...]] = ContextVar("confinements", default=())
_unwatched: ContextVar[bool] = ContextVar("unwatched", default=False)


@contextmanager
def watched(watcher: Callable[[str], object]) -> Iterator[None]:
    """Call `watcher` with the absolute path of each file that is opened for reading, or noted."""
    _listen()
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


def unwatched() -> AbstractContextManager[None]:
    """Count nothing as an input, for a look at what an output holds."""
    return _setting(_unwatched, True)


def note(path: str | bytes | os.PathLike[str]) -> None:
    """Count a path as an input though it is not opened: a link, a listed folder, or a file that is absent."""
    if _watchers and not _unwatched.get():
        name = os.fsdecode(path)
        # Not abspath, as `link/..` is not the folder that holds the link.
        absolute = name if os.path.isabs(name) else str(Path(name).absolute())  # noqa: PTH117  Faster.
        for watcher in tuple(_watchers):
            watcher(absolute)


def confined(*folders: str | os.PathLike[str]) -> AbstractContextManager[None]:
    """Let models and images be read only from these folders. An inner block cannot widen an outer one."""
    real = tuple(Path(os.path.realpath(folder)) for folder in folders)
    return _setting(_confinements, (*_confinements.get(), real))


def unconfined() -> AbstractContextManager[None]:
    """Lift every confinement, for files that a plugin's own code names."""
    return _setting(_confinements, ())


@contextmanager
def _setting(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def admit(path: str | os.PathLike[str]) -> None:
    """Note a path that is about to be read, or raise an `Error` if it leads out of a confinement."""
    for folders in _confinements.get():
        if not any(map(Path(os.path.realpath(path)).is_relative_to, folders)):
            raise Error(f"{os.fspath(path)} leads outside {folders[-1]}. Give a wider root= to allow that.")
    note(path)


def read(path: str | os.PathLike[str], what: str) -> bytes:
    """The content of a file that is admitted. `what` it is goes into any error."""
    try:
        admit(Path(path).expanduser())
        return Path(path).expanduser().read_bytes()
    except (OSError, ValueError) as error:
        raise Error(
            f"Cannot read the {what} {os.fspath(path)}: {getattr(error, 'strerror', error)}."
        ) from error


@functools.cache
def _listen() -> None:
    sys.addaudithook(_on_event)  # It can never be removed.


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and _watchers:
        path, _mode, flags = arguments
        if not (isinstance(path, int) or flags & (os.O_WRONLY | os.O_RDWR)):
            note(path)
