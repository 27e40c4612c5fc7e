"""Rewrites Slang's newest GLSL and HLSL in forms that GLSL 3.30, GLSL ES 3.00 and HLSL 2018 have too."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

from oneshade_slang.text import split_list

_ATTRIBUTE = re.compile(r"^[ \t]*\[\[\w+\]\]\s*\n", re.MULTILINE)
_INITIALIZED = re.compile(r"\b(\w+)\s+\w+((?:\[\d+\])*)\s*=\s*(\{[^;]*\});")
FIELD = re.compile(r"(\w+)\s+\w+((?:\[\d+\])*);")
_COMPARISONS = ("bvec.", "lessThan(?:Equal)?", "greaterThan(?:Equal)?", "equal", "notEqual", "isnan", "isinf")
_CHOOSE, _FMA = "_slang_choose", "_slang_fma"  # Named as Slang's own helpers are, to be renamed with them.
_SIZES = (2, 3, 4)


def older_glsl(declared: Mapping[str, str]) -> dict[str, str]:
    """GLSL declarations with no loop attributes, lists in braces, `fma` or `mix` of integers."""

    def constructed(found: re.Match[str]) -> str:
        before = found[0][: found.start(3) - found.start()]
        return f"{before}{_constructor(found[1], found[2], found[3], declared)};"

    # Types are not known here, so this takes every `mix` that stands on a line with a vector of bools.
    masks = "|".join([*_COMPARISONS, *re.findall(r"\bbvec. +(\w+)", "".join(declared.values()))])
    rewritten = {
        name: _INITIALIZED.sub(constructed, _ATTRIBUTE.sub("", text)) for name, text in declared.items()
    }
    floats = ("float", "vec2", "vec3", "vec4")
    blends = [f"{t} {_CHOOSE}({t} a, {t} b, {t} share) {{ return mix(a, b, share); }}" for t in floats]
    choices = _choices(("vec", "ivec", "uvec", "bvec"), "{type} no, {type} yes, bvec{size} mask")
    sums = [f"{t} {_FMA}({t} a, {t} b, {t} c) {{ return a * b + c; }}" for t in floats]
    rewritten = _with_helper(rewritten, rf"\bmix(?=\(.*\b(?:{masks})\b)", _CHOOSE, [*blends, *choices])
    return _with_helper(rewritten, r"\bfma(?=\()", _FMA, sums)


def older_hlsl(declared: Mapping[str, str]) -> dict[str, str]:
    """HLSL declarations with no `select`."""
    choices = _choices(("float", "int", "uint", "bool"), "bool{size} mask, {type} yes, {type} no")
    return _with_helper(declared, r"\bselect(?=\()", _CHOOSE, list(choices))


def _choices(kinds: Sequence[str], parameters: str) -> Iterator[str]:
    """Overloads that choose between two vectors, one component at a time."""
    for kind, size in itertools.product(kinds, _SIZES):
        type_, picks = f"{kind}{size}", ", ".join(f"mask.{c} ? yes.{c} : no.{c}" for c in "xyzw"[:size])
        yield f"{type_} {_CHOOSE}({parameters.format(type=type_, size=size)}) {{ return {type_}({picks}); }}"


def _with_helper(
    declared: Mapping[str, str], calls: str, helper: str, overloads: Sequence[str]
) -> dict[str, str]:
    """The declarations, with a helper in place of the built-in function that the pattern `calls` finds."""
    rewritten = {name: re.sub(calls, helper, text) for name, text in declared.items()}
    return rewritten if rewritten == declared else {helper: "\n".join(overloads)} | rewritten


def _constructor(element: str, counts: str, value: str, declared: Mapping[str, str]) -> str:
    """A value of type `element` with `counts` after it, such as "[3]", with constructors for its braces."""
    if not value.startswith("{"):
        return value
    parts, _ = split_list(value[1:])
    if counts:
        types = [(element, counts.partition("]")[2])] * len(parts)
    else:
        types = FIELD.findall(declared[element]) if element in declared else [("", "")] * len(parts)
    values = (_constructor(*type_, part, declared) for type_, part in zip(types, parts, strict=True))
    return f"{element}{counts}({', '.join(values)})"
