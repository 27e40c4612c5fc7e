"""Rewrites calls of `print`, `assert` and `printf` before the compiler sees them.

An ordinary build has blanks in their place, so its code cannot depend on them. A debug build calls the
library's debug.slang with the hash of a string that describes the call's `Site`. The preprocessor fills in
its file and line, so a macro has a site wherever it is used. Both builds keep every line where it was.
"""

import functools
import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from oneshade_slang import spirv as op
from oneshade_slang.origins import Parts, origin
from oneshade_slang.program import CompileTarget, Site
from oneshade_slang.source import Source, Unit
from oneshade_slang.text import blank, list_items, only_code, string_literals

IMPORT = Source("import oneshade.debug;", "<debug build>")
MACROS = Source(
    """#define oneshade_debug_quote(x, ...) #x
    #define oneshade_debug_value(x) oneshade_debug_quote(x)
    #define oneshade_debug_unless(condition, ...) !all(condition), __VA_ARGS__""",
    IMPORT.file,
)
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
_DECLARATION = re.compile(rf"(#\s*define\s+|{_TYPE}(?=\w+\s*[(<]))({_NAMES})\b(\s*<|\s*\([^)]*[sS]tring)?")
_MACRO_NAME = re.compile(rf"#\s*define\s+(?!(?:{_NAMES})\b)\w+")  # It is no type of what follows it.
_ALIAS = re.compile(r"(#[ \t]*define[ \t]+\w+)[ \t]+(printf?|assert)(?=[ \t]*(?:\r?$|//))", re.MULTILINE)
_GENERIC = re.compile(r"\w<[\w\s,]*>[(.:]")  # Its commas part no arguments.
_ESCAPES = {"n": "\n", "t": "\t", "\n": ""}
_SITE = "oneshade site"  # It starts a string of fields with tabs between them.


class _Call(NamedTuple):
    name: str
    start: int
    end: int
    arguments: list[slice]


Form = tuple[str, bool]
"""A way to call a function: its name, and whether an argument is a string."""


def prepared(unit: Unit) -> Unit:
    """A unit with what a debug build adds to it."""
    entries = (*unit.entries, ROOTS) if unit.entries else ()
    return replace(unit, parts=(*unit.parts, _ROOTS_SOURCE), entries=entries) if unit.debug else unit


def rewritten(source: Source, own: Collection[Form], debug: bool) -> str:
    """The text to compile, in which calls of the author's `own` functions stay."""
    if not _MENTION.search(source.text):
        return source.text
    text = _ALIAS.sub(r"\1(...) \2(__VA_ARGS__)", source.text)
    code, pieces, end = only_code(text), [], 0
    for call in _calls(code):
        has_string = any(code[each].lstrip().startswith('"') for each in call.arguments)
        if (call.name, has_string) not in own and call.start >= end:
            pieces += [text[end : call.start], _replacement(text, code, call, debug)]
            end = call.end
    return "".join(pieces) + text[end:]


@functools.lru_cache(maxsize=4096)
def declared(source: Source) -> frozenset[Form]:
    """The calls that a source's own macros, functions and methods could take in place of ours."""
    text = _MACRO_NAME.sub("#", source.code) if _MENTION.search(source.text) else ""
    forms = {(macro.partition("(")[0], True) for macro, _ in source.defines}
    for before, name, takes_string in _DECLARATION.findall(text):
        forms.add((name, before.startswith("#") or bool(takes_string)))
    return frozenset(forms | {(name, False) for name, _ in forms})


def numbered(
    code: bytes, target: CompileTarget, strings: Mapping[int, str], parts: Parts
) -> tuple[bytes, tuple[Site, ...]]:
    """A debug build's code with the index of each site in place of its hash, and the sites."""
    sites, numbers = [Site("drawn", "", 0, "")], {}
    for hashed, text in strings.items():
        if not text.startswith(_SITE):
            sites.append(Site("string", "", hashed, text))
            continue
        _, kind, path, line, format, condition = text.split("\t")
        texts = condition.replace("{}", "{ }"), bytes.fromhex(format).decode()
        numbers[hashed] = len(sites)
        sites.append(Site(kind, *origin(parts, path, int(line)), ": ".join(filter(None, texts))))

    def number(literal: re.Match[bytes]) -> bytes:
        return b"%d" % numbers[bits] if (bits := int(literal[0]) % 2**32) in numbers else literal[0]

    if target != "spirv":
        return re.sub(rb"-?\b\d+\b", number, code), tuple(sites)
    module = op.Module(code)
    for constant in module.find(op.CONSTANT):
        constant[3] = numbers.get(constant[3], constant[3])
    return bytes(module), tuple(sites)


def _calls(code: str) -> Iterator[_Call]:
    code = _GENERIC.sub(lambda generic: generic[0].replace(",", " "), code)
    for found in _CALL.finditer(code):
        if items := list_items(code, found.end()):  # Or else the compiler will say what is missing.
            arguments = [each for each in items if code[each].strip()]
            yield _Call(found[1], found.start(), items[-1].stop + 1, arguments)


def _replacement(text: str, code: str, call: _Call, debug: bool) -> str:
    whole = text[call.start : call.end]
    if call.name not in _KINDS:
        return whole if debug else blank(whole)
    condition = call.arguments[:1] if call.name == "assert" else []
    operands = call.arguments[len(condition) :]
    if operands and not code[operands[0]].strip('" \t\r\n\\'):
        format = _unquoted(text[operands.pop(0)])
    else:
        format = ", ".join(f"{_quoted(code[each])} = {{}}" for each in operands)
    if call.name != "printf" and format.count("{}") != len(operands) and "__VA_ARGS__" not in whole:
        fault = f"the format takes {format.count('{}')} values, one for each {{}}, but has {len(operands)}"
        return f'static_assert(false, "{fault}"){blank(whole)}'
    if not debug:
        return blank(whole)

    # In hexadecimal, a format is safe from whatever else rewrites the source.
    place = '" __FILE__ "\\t" oneshade_debug_value(__LINE__) "'
    fields = "\\t".join([_SITE, _KINDS[call.name], place, format.encode().hex()])
    asserted = "".join(_quoted(code[each]) for each in condition).replace('"', "")
    site = f'getStringHash("{fields}\\t" oneshade_debug_quote({asserted},))'
    values = [text[each] for each in operands]
    wanted = f"!all({text[condition[0]]})" if condition else "true"
    wanted = "oneshade_debug_unless(__VA_ARGS__)" if asserted == "__VA_ARGS__" else wanted
    arguments = ", ".join([site, str(call.name == "debug_explain").lower(), wanted, *values])
    line_ends = re.findall(r"\\?\r?\n", whole)[arguments.count("\n") :]
    return f"oneshade_debug_print({arguments}){''.join(line_ends)}"


def _unquoted(literals: str) -> str:
    text = "".join(string_literals(literals))
    return re.sub(r"(?s)\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)


def _quoted(expression: str) -> str:
    """An expression on one line, to be part of a format."""
    return " ".join(expression.replace("\\\n", "").replace("{}", "{ }").split())
