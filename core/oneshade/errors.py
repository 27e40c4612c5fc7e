"""The errors and warnings that users meet."""

import difflib
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FrameType

# Control characters but tab and newline, overrides of the text's direction, and a name's undecoded bytes.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """Text that is safe on a terminal: each character that could command it is written as an escape."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


class Error(Exception):
    """Something that a user can cause and mend. The message says how."""

    def __str__(self) -> str:
        return printable(super().__str__())  # Messages quote files.


class DeviceError(Error):
    """There is no usable device, or it was lost, ran out of memory or refused the work."""


class ShaderError(Error):
    """Slang source does not compile, or a driver rejects what it compiles to."""


class LoopLimitError(Error):
    """A shader's loops took more turns than the device allows one thread, so its results are wrong."""


class GraphError(Error):
    """The passes of a frame do not fit together."""


class OneshadeWarning(UserWarning):
    """The result is usable, but is not all that was asked for."""

    def __str__(self) -> str:
        return printable(super().__str__())


def warn(message: str) -> None:
    """Issue a `OneshadeWarning` at the line that called into oneshade, however deep in it this is."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("oneshade"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, OneshadeWarning, level)


@contextmanager
def enough_memory() -> Iterator[None]:
    """Report this process's own lack of memory as a device's is."""
    try:
        yield
    except MemoryError as error:
        raise DeviceError("The process is out of memory. Try a smaller picture or scene.") from error


def choices(name: object, valid: Iterable[str]) -> str:
    """List the valid names, and point at the one nearest to `name`."""
    names = sorted(valid)
    nearest = difflib.get_close_matches(str(name), names, n=1)
    hint = f"Did you mean '{nearest[0]}'? " if nearest else ""
    return f"{hint}Valid: {', '.join(names) or 'none'}."


def unknown(kind: str, name: object, valid: Iterable[str]) -> Error:
    """The error for a name that is not among `valid`."""
    return Error(f"Unknown {kind} {name!r}. {choices(name, valid)}")
