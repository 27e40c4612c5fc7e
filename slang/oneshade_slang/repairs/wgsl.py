"""Repairs of every WGSL module."""

import re

from oneshade_slang.text import split_list
from oneshade_slang.wgsl import FUNCTION

_UNUSED_STRUCT = re.compile(r"^struct (\w+\s*\{\s*|LiteralConditionals\w*\s*\{[^}]*)\};", re.MULTILINE)

# The whole body of a function, after the result's declaration. So the counter has no other use.
_VECTOR_LOOP = re.compile(
    r"""var\ (?P<i>\w+)\ :\ i32\ =\ i32\(0\);\s*
    for\(;;\)\s*\{\s*
        if\((?P=i)\ <\ i32\((?P<count>[234])\)\)\s*\{\s*\}\s*else\s*\{\s*break;\s*\}\s*
        (?P<step>(?P<result>\w+)\[(?P=i)\]\ =\ [^;{}]*;)\s*
        (?P=i)\ =\ (?P=i)\ \+\ i32\(1\);\s*
    \}\s*
    (?=return\ (?P=result);\n\})""",
    re.VERBOSE,
)

# Only a negation has a bare 0. A zero of the author's is `0.0f` or `i32(0)`.
_PARENTHESIS = re.compile(r"(?P<negation>\((?P<type>(?:vec|mat\dx)\d<\w+>)\(0\) - )|\(|\)")

_HALF_LITERAL = re.compile(r"\b(\d[\d.]*(?:e[-+]\d+)?|inf|nan)h\b")
_HALF_BITS = re.compile(r"bitcast<(?:>|[^(]*\bf16\b)")  # Slang has no name for the integer of 16 bits.
_NOT_FINITE = {"inf": "(1.0f / 0.0f)", "nan": "(0.0f / 0.0f)"}

_CALL_WITH_POINTER = re.compile(r"\b(?P<name>\w+_\d+)\((?P<rest>.*&\(.*)")
_NOT_CONSTANT = re.compile(r"^(?:var<private>|const) (\w+) : [^=\n]*= (.*_slang_get.*);", re.MULTILINE)


def with_functions(wgsl: str, functions: str) -> str:
    """They go before all others, since an export keeps a name only if it is declared before its use."""
    return FUNCTION.sub(lambda first: functions + first[0], wgsl, count=1) if functions else wgsl


def drop_unused_structs(wgsl: str) -> str:
    """Drop empty structs, and the library's `LiteralConditionals`, which holds some.

    Slang writes an exported type even if nothing uses it, and WGSL allows no empty struct.
    """
    return _UNUSED_STRUCT.sub("", wgsl)


def unroll_vector_loops(wgsl: str) -> str:
    """Unroll the loops in which Slang applies `rsqrt`, `isnan` and others to each component of a vector.

    SPIR-V has one instruction there. A driver may keep a branch that holds a loop though its condition is
    a constant: one such loop made frames under an environment 45% slower.
    """

    def unrolled(loop: re.Match[str]) -> str:
        counter = re.compile(rf"\b{loop['i']}\b")
        steps = (counter.sub(f"i32({index})", loop["step"]) for index in range(int(loop["count"])))
        return "".join(f"{step}\n    " for step in steps)

    return _VECTOR_LOOP.sub(unrolled, wgsl)


def bracket_negations(wgsl: str) -> str:
    """Put a negated vector or matrix in parentheses. Slang turns `-(a + b)` into `(vec3<f32>(0) - a + b)`."""
    negations: list[bool] = []  # For each parenthesis that is open.

    def bracketed(found: re.Match[str]) -> str:
        if found[0] == ")":
            return "))" if negations and negations.pop() else ")"
        negations.append(bool(found["negation"]))
        if not found["negation"]:
            return "("
        return "(-1.0f * (" if found["type"].startswith("mat") else f"{found[0]}("

    return _PARENTHESIS.sub(bracketed, wgsl)


def widen_halves(wgsl: str) -> str:
    """As `widen_half_types` does in SPIR-V."""
    if "enable f16;" not in wgsl or _HALF_BITS.search(wgsl):
        return wgsl
    wgsl = _HALF_LITERAL.sub(lambda literal: _NOT_FINITE.get(literal[1], f"{literal[1]}f"), wgsl)
    return re.sub(r"\bf16\b", "f32", wgsl.replace("enable f16;", ""))


def inline_infinite_constants(wgsl: str) -> str:
    """Write a constant that holds an infinity or NaN where it is used. Only a function can compute one."""
    while "_slang_get" in wgsl and (constant := _NOT_CONSTANT.search(wgsl)):
        wgsl = re.sub(rf"\b{constant[1]}\b", constant[2], wgsl.replace(constant[0], ""))
    return wgsl


def return_after_loops(wgsl: str) -> str:
    """End each function with a `return`. wgpu wants one even after a loop that has no other way out."""

    def ended(function: re.Match[str]) -> str:
        if not function["result"] or not function[0].endswith("}\n}"):
            return function[0]
        result = re.sub(r" -> +(@\w+(\([^)]*\))? +)*", "", function["result"])
        return f"{function[0][:-2]} return {result}();\n}}"

    return FUNCTION.sub(ended, wgsl) if "for(;;)" in wgsl else wgsl


def bind_global_arguments(wgsl: str) -> str:
    """Where a `static` or `groupshared` variable is an `inout` argument, call a function made for it.

    WGSL lets a parameter point to only one kind of memory, and wgpu not to a workgroup's.
    """
    pointers = {f"&({name})": name for name in re.findall(r"\nvar<(?:private|workgroup)> (\w+)", wgsl)}
    if not any(pointer in wgsl for pointer in pointers):
        return wgsl
    start = 0
    while call := _CALL_WITH_POINTER.search(wgsl, start):
        arguments, rest = split_list(call["rest"])
        start = call.start("rest")
        if bound := {index: pointers[text] for index, text in enumerate(arguments) if text in pointers}:
            name = "_".join([call["name"], *(f"{variable}_{index}" for index, variable in bound.items())])
            made = "" if f"fn {name}(" in wgsl else _bound_copy(wgsl, call["name"], name, bound)
            others = ", ".join(text for text in arguments if text not in pointers)
            start = max(caller.start() for caller in FUNCTION.finditer(wgsl) if caller.start() < start)
            wgsl = f"{wgsl[: call.start()]}{name}({others}){rest}{wgsl[call.end() :]}"
            wgsl = wgsl[:start] + made + wgsl[start:]
    return FUNCTION.sub(lambda found: "" if "ptr<workgroup" in found["parameters"] else found[0], wgsl)


def _bound_copy(wgsl: str, original: str, name: str, variables: dict[int, str]) -> str:
    """A function like `original`, which has the `variables` in place of the parameters at their indices."""
    function = next(each for each in FUNCTION.finditer(wgsl) if each["name"] == original)
    parameters = re.split(r", +(?=\w+ :)", function["parameters"].strip())
    body = wgsl[function.end("parameters") : function.end()]
    for index, variable in variables.items():
        body = body.replace(f"(*{parameters[index].split()[0]})", variable)
    others = ", ".join(text for index, text in enumerate(parameters) if index not in variables)
    return f"fn {name}( {others}{body}\n\n"


def allow_derivatives_in_branches(wgsl: str) -> str:
    """A browser refuses `ddx` or `Sample` in a branch that it cannot prove the same for all pixels."""
    takes_any = any(name in wgsl for name in ("dpd", "fwidth", "textureSample"))
    return f"diagnostic(off, derivative_uniformity);\n{wgsl}" if takes_any else wgsl


def mark_positions_invariant(wgsl: str) -> str:
    """As `decorate_positions_invariant` does in SPIR-V. WGSL ignores the mark on a fragment's input."""
    return wgsl.replace("@builtin(position)", "@invariant @builtin(position)")
