"""How users type our names: in any case, and with parameters as in `name:key=value,key=value`."""

import ast
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from oneshade.errors import Error, unknown


def spelling(name: Any, valid: Collection[str]) -> Any:
    """The one of `valid` that is `name` but for its case, or else `name` itself."""
    if not isinstance(name, str) or name in valid:
        return name
    return next((each for each in valid if each.casefold() == name.casefold()), name)


def one_of(kind: str, name: Any, valid: Collection[str]) -> Any:
    """The `spelling` of a name that must be among `valid`."""
    found = spelling(name, valid)
    if not isinstance(found, str) or found not in valid:
        raise unknown(kind, name, valid)
    return found


def is_named(typed: object, key: str) -> bool:
    """Whether `typed` is the `KIND/NAME` in `key`, or its NAME alone, in any case."""
    return str(typed).casefold() in (key.casefold(), key.partition("/")[2].casefold() or key.casefold())


def spelled_keys(values: Mapping[str, Any], valid: Collection[str]) -> dict[str, Any]:
    """The values under the `spelling` of their keys."""
    spelled = {}
    for key, value in values.items():
        if (name := spelling(key, valid)) in spelled:
            raise Error(f"'{name}' is given twice.")
        spelled[name] = value
    return spelled


def parse_named(text: str) -> tuple[str, dict[str, Any]]:
    """Split `"outline:width=2,color=1,0,0"` into `("outline", {"width": 2, "color": (1, 0, 0)})`."""
    name, _, rest = text.partition(":")
    options = {}
    for pair in re.split(r",\s*(?=[A-Za-z_]\w*\s*=)", rest) if rest.strip() else ():
        key, equals, value = pair.partition("=")
        if not equals:
            raise Error(f"In '{text}', '{pair}' has no value. Write {name}:key=value,key=value.")
        options[key.strip()] = parse_value(value.strip())
    return name.strip(), options


def parse_defines(macros: Iterable[str]) -> dict[str, str]:
    """Macros from `NAME=VALUE`, or from `NAME`, which is 1."""
    parts = (each.partition("=") for each in macros)
    return {name: value if equals else "1" for name, equals, value in parts}


def parse_value(text: str) -> Any:
    """A number, a tuple of numbers, true or false, or else the text itself."""
    try:
        return ast.literal_eval({"true": "True", "false": "False"}.get(text.lower(), text))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text
