"""Rewrites calls of `print`, `assert` and `printf` before the compiler sees them.

An ordinary build has blanks in their place, so its code cannot depend on them. A debug build calls the
library's debug.slang with the number of each call's `Site`. Both keep every line where it was.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Collection, Hashable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from oneshade_slang.program import Site
from oneshade_slang.source import Source, Unit

IMPORT = Source("import oneshade.debug;", "<debug build>")
ROOTS = "oneshade_debug_roots"
"""An entry point that keeps the functions which are called only by code that is added after compiling."""

_ROOTS_SOURCE = Source(
    f"{IMPORT.text} import oneshade.undefined;"
    f'[shader("compute")] [numthreads(1, 1, 1)] void {ROOTS}(uint3 t : SV_DispatchThreadID)'
    "{ oneshade_debug_keep(t.xyzz); oneshade_debug_keep_rules(t.x); }",
    IMPORT.file,
)

_KINDS = {"print": "print", "printf": "printf", "assert": "assert", "debug_explain": "shading"}
_NAMES = "|".join([*_KINDS, "debug_at", "debug_mute", "debug_surface"])  # The last are in debug.slang.
_MENTION = re.compile(rf"\b(?:{_NAMES})\b")
_CALL = re.compile(rf"(?<![\w.])(?<!::)({_NAMES})\s*\(")
_TYPE = r"(?:\bvoid\s+|(?:\b(?!else\b|do\b|return\b)\w+|>)[ \t]+)"
_DECLARATION = re.compile(rf"(?:#\s*define\s+|{_TYPE}(?=\w+\s*[(<]))({_NAMES})\b")
_MACRO_NAME = re.compile(rf"#\s*define\s+(?!(?:{_NAMES})\b)\w+")  # It is no type of what follows it.
_STRING = r'"(?:\\.|[^"\\\n])*"'
_NOT_CODE = re.compile(rf"//[^\n]*|/\*.*?\*/|(?P<string>{_STRING})", re.DOTALL)
_GENERIC = re.compile(r"\w<[\w\s,]*>[(.:]")  # Its commas part no arguments.
_PUNCTUATION = re.compile(r"[][(){},;]")
_ESCAPES = {"n": "\n", "t": "\t", "\n": ""}


class _Call(NamedTuple):
    name: str
    start: int
    end: int
    arguments: list[slice]


Sites = dict[Hashable, Site]
"""A site's number is its position. Its key stays the same when the same text is read from another file."""


def prepared(unit: Unit) -> Unit:
    """A unit with what a debug build adds to it."""
    entries = (*unit.entries, ROOTS) if unit.entries else ()
    return replace(unit, parts=(*unit.parts, _ROOTS_SOURCE), entries=entries) if unit.debug else unit


def rewritten(source: Source, own: Collection[str], sites: Sites | None, key: Hashable) -> str:
    """The text to compile, in which calls of the author's `own` names stay. A debug build adds to `sites`."""
    if not _MENTION.search(source.text):
        return source.text
    code, pieces, end = _code(source.text), [], 0
    for call in _calls(code):
        if call.name not in own and call.start >= end:
            pieces += [source.text[end : call.start], _replacement(source, code, call, sites, key)]
            end = call.end
    return "".join(pieces) + source.text[end:]


@functools.lru_cache(maxsize=4096)
def declared(source: Source) -> frozenset[str]:
    """Those of the rewritten names that a source defines, as a function or a macro."""
    text = _code(source.text) if _MENTION.search(source.text) else ""
    macros = {macro.partition("(")[0] for macro, _ in source.defines}
    return frozenset(_DECLARATION.findall(_MACRO_NAME.sub("#", text))) | macros


def _code(text: str) -> str:
    """The text with its comments blank and its strings filled with quotes, so that neither can mislead."""
    return _NOT_CODE.sub(lambda found: '"' * len(found[0]) if found["string"] else _blank(found[0]), text)


def _blank(text: str) -> str:
    """Spaces, but for the ends of lines, which in a macro have a backslash."""
    return re.sub(r"(?!\\\r?\n)[^\r\n]", " ", text)


def _calls(code: str) -> Iterator[_Call]:
    code = _GENERIC.sub(lambda generic: generic[0].replace(",", " "), code)
    for found in _CALL.finditer(code):
        arguments, start, depth = [], found.end(), 0
        for mark in _PUNCTUATION.finditer(code, start):
            at = mark.start()
            depth += (mark[0] in "([{") - (mark[0] in ")]}")
            if mark[0] == ";":  # The compiler will say what is missing.
                break
            if depth < 0 or (depth == 0 and mark[0] == ","):
                arguments += [slice(start, at)] if code[start:at].strip() else []
                start = at + 1
            if depth < 0:
                yield _Call(found[1], found.start(), start, arguments)
                break


def _replacement(source: Source, code: str, call: _Call, sites: Sites | None, key: Hashable) -> str:
    whole = source.text[call.start : call.end]
    if call.name not in _KINDS:
        return _blank(whole) if sites is None else whole
    condition = call.arguments[:1] if call.name == "assert" else []
    operands = call.arguments[len(condition) :]
    if operands and not code[operands[0]].strip('" \t\r\n\\'):
        format = _unquoted(source.text[operands.pop(0)])
    else:
        format = ", ".join(f"{_quoted(code[each])} = {{}}" for each in operands)
    if call.name != "printf" and format.count("{}") != len(operands) and "__VA_ARGS__" not in whole:
        fault = f"the format takes {format.count('{}')} values, one for each {{}}, but has {len(operands)}"
        return f'static_assert(false, "{fault}"){_blank(whole)}'
    if sites is None:
        return _blank(whole)

    format = ": ".join(filter(None, [*(_quoted(code[each]) for each in condition), format]))
    line = source.line + code.count("\n", 0, call.start)
    sites[key, call.start] = Site(_KINDS[call.name], source.file, line, format)
    site = list(sites).index((key, call.start))
    kept = [source.text[each] for each in condition + operands]
    ends = re.findall(r"\\?\r?\n", whole)[sum(each.count("\n") for each in kept) :]
    wanted = "DEBUG_EXPLAINS" if call.name == "debug_explain" else "true"
    wanted = f"!all({kept.pop(0)})" if condition else wanted
    return f"oneshade_debug_print({', '.join([wanted, str(site), *kept])}){''.join(ends)}"


def _unquoted(literals: str) -> str:
    text = "".join(found["string"][1:-1] for found in _NOT_CODE.finditer(literals) if found["string"])
    return re.sub(r"(?s)\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)


def _quoted(expression: str) -> str:
    """An expression on one line, to be part of a format."""
    return " ".join(expression.replace("\\\n", "").replace("{}", "{ }").split())
