"""Takes a function, with all that it uses, out of a program that Slang wrote, and renames it.

Slang writes C-like text in which each name is declared before it is used, and is unique in the program.
"""

import re
from collections.abc import Container, Iterator, Mapping

# A name that Slang made: an author's with a number added, a temporary, or one of its own helpers.
_NAME = re.compile(r"\b(?:[A-Za-z_]\w*_\d+|_S\d+|_slang_\w+)\b")
_DIRECTIVE = re.compile(r"^[ \t]*(#|//).*\n", re.MULTILINE)
_DECLARATION_END = re.compile(r"[{;]|\}(?:\s*\w*\s*;)?")


def declarations(code: str) -> dict[str, str]:
    """The program's structs, constants, variables and functions by name, in order."""
    found: dict[str, str] = {}
    for text in _split(_DIRECTIVE.sub("", code)):
        names = _NAME.findall(text)
        # An overload has no name of its own.
        name = next((each for each in names if each not in found or each.startswith("_slang")), None)
        if name:
            found[name] = f"{found[name]}\n\n{text}" if name in found else text
    return found


def used_by(name: str, declared: Mapping[str, str]) -> dict[str, str]:
    """The declaration of `name`, after those that it depends on."""
    needed = {name}
    for each in reversed(list(declared)):
        if each in needed:
            needed.update(_NAME.findall(declared[each]))
    return {each: text for each, text in declared.items() if each in needed}


def prefixed(names: Mapping[str, object], prefix: str, taken: Container[str]) -> dict[str, str]:
    """A new name for each, which starts with `prefix`, and drops Slang's number where it can."""
    renamed: dict[str, str] = {}
    for name in names:
        stem = name.replace("x24", "").strip("_")  # Slang spells a constructor's "$init" as "x24init".
        new = prefix + stem.removesuffix("_0")
        while new in taken or new in renamed.values():
            new += "_0"
        renamed[name] = new
    return renamed


def with_names(code: str, renamed: Mapping[str, str]) -> str:
    return _NAME.sub(lambda found: renamed.get(found[0], found[0]), code)


def _split(code: str) -> Iterator[str]:
    depth = start = 0
    for mark in _DECLARATION_END.finditer(code):
        depth += {"{": 1, "}": -1, ";": 0}[mark[0][0]]
        if depth == 0:
            yield code[start : mark.end()].strip()
            start = mark.end()
