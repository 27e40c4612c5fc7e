"""Reading TOML, with errors that name the key."""

import os
import re
import reprlib
import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from oneshade import inputs
from oneshade.errors import Error, unknown
from oneshade.folder import respelled
from oneshade.options import one_of, spelled_keys
from oneshade.scene import number
from oneshade_importers import limits
from oneshade_importers.limits import read
from oneshade_importers.text import decode

VERSION = 1

Table = dict[str, Any]
T = TypeVar("T")

# A path in double quotes. \" is a quote if the value then ends where one can, and else ends a folder's name.
_QUOTED_PATH = re.compile(
    r"""(\b(?:model|file|textures|root|environment)|_map)(["']?\s*=\s*)"""
    r""""(?:((?:[^"\\\n]|\\.)*+)"(?=[ \t]*+(?:[,}#\r\n]|\Z))|([^"\n]*+)")""",
    re.IGNORECASE,
)
_KINDS = {dict: "a table", list: "a list", str: "text", bool: "true or false"}


class _Located(Error):
    def __init__(self, key: str, reason: str) -> None:
        super().__init__(f"At {key}: {reason}")
        self.key, self.reason = key, reason


@contextmanager
def at(key: str | int) -> Iterator[None]:
    """Add a key, or a position in a list, to the place that an error in the block names."""
    name = f"[{key}]" if isinstance(key, int) else key
    try:
        yield
    except _Located as error:
        raise _Located(name + ("" if error.key[:1] == "[" else ".") + error.key, error.reason) from error
    except Error as error:
        raise _Located(name, str(error)) from error


def parse(path: Path) -> Table:
    limits.check(path.stat().st_size, limits.SCENE_FILE_BYTES, "bytes")
    text = decode(read(path), "strict")
    try:
        if re.search(r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){32}""", text):
            raise RecursionError  # tomllib takes quadratic time over long dotted keys.
        document = tomllib.loads(_QUOTED_PATH.sub(_keep_backslashes, text))
    except RecursionError as error:
        raise Error("Its tables or lists are nested too deeply.") from error
    except ValueError as error:
        # Spelling the line out shows what an editor hides, such as a no-break space.
        place = re.search(r"at line (\d+)", str(error))
        line = " The line is " + repr(text.split("\n")[int(place[1]) - 1][:200]) + "." if place else ""
        raise Error(f"It is not valid TOML: {error}.{line}") from error
    document = spelled_keys(document, ("version",))
    if "version" not in document:
        raise Error(f"It has no version. Start the file with: version = {VERSION}")
    if document["version"] != VERSION:
        given = reprlib.repr(document["version"])
        raise Error(f"It has version = {given}, and this release reads only the number {VERSION} there.")
    return document


def _keep_backslashes(found: re.Match[str]) -> str:
    """Escape the backslashes of a quoted Windows path, in which nobody means a tab or a line feed."""
    escapes = r'(\\["\\]|\\u[0-9A-Fa-f]{4}|\\U[0-9A-Fa-f]{8})|\\'
    path = re.sub(escapes, lambda each: each[1] or "\\\\", found[3] or found[4] or "")
    return f'{found[1]}{found[2]}"{path}"'


def typed(value: Any, kind: type[T]) -> T:
    """The value, if it is of this type."""
    if not isinstance(value, kind):
        raise Error(f"It must be {_KINDS[kind]}, not {reprlib.repr(value)}.")
    return value


def get(table: Table, key: str, kind: type[T], default: T) -> T:
    with at(key):
        return typed(table.get(key, default), kind)


def spelled(value: Any, *keys: str) -> Table:
    """The value, if it is a table. Any of these keys that it has in another case is spelled as here."""
    return spelled_keys(typed(value, dict), keys)


def keyed(value: Any, valid: Collection[str]) -> Table:
    """As `spelled`, for a table that may have no other keys."""
    table = spelled(value, *valid)
    for key in table:
        if key not in valid:
            raise unknown("key", key, valid)
    return table


def choice(table: Table, key: str, valid: Collection[str]) -> str:
    """The value of a required key, if it is one of `valid`."""
    if key not in table:
        raise Error(f"It needs a {key}. Valid: {', '.join(sorted(valid))}.")
    name = get(table, key, str, "")
    with at(key):
        return str(one_of(key, name, list(valid)))


def entries(value: Any) -> list[Any]:
    """A value as a list, so that `[name]` can stand for a single `[[name]]`."""
    return value if isinstance(value, list) else [value]


def whole(name: str, value: Any, low: int, high: int) -> int:
    """The value as an int, if it is a whole number in range."""
    result = number(name, value, low, high)
    if result != int(result):
        raise Error(f"{name} must be a whole number, not {value!r}.")
    return int(result)


def locate(folder: Path, value: Any) -> Path:
    """A path that the file gives, which is relative to the file. One that a confinement bars is refused."""
    if "://" in typed(value, str) or "\0" in value:
        raise Error(f"{value!r} is not a path. URLs are never fetched.")
    path: Path = folder / os.path.expanduser(value.replace("\\", "/"))  # noqa: PTH111  Never raises.
    inputs.admit(path)
    with suppress(OSError, ValueError):
        path = path if path.exists() else respelled(path, {})
    inputs.admit(path)
    return path
