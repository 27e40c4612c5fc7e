"""Repairs of every WGSL module."""

import re

_UNUSED_STRUCT = re.compile(r"^struct (\w+\s*\{\s*|LiteralConditionals\w*\s*\{[^}]*)\};", re.MULTILINE)

_LONE_INTERPOLATION = re.compile(r"^( *)@interpolate\([^)]*\) +(?=\w)", re.MULTILINE)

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
_PARENTHESIS = re.compile(r"(?P<negation>\(vec[234]<\w+>\(0\) - )|\(|\)")


def drop_unused_structs(wgsl: str) -> str:
    """Drop empty structs, and the library's `LiteralConditionals`, which holds some.

    Slang writes an exported type even if nothing uses it, and WGSL allows no empty struct.
    """
    return _UNUSED_STRUCT.sub("", wgsl)


def drop_lone_interpolation(wgsl: str) -> str:
    """Drop `@interpolate` from a field with no location, as in a struct of varyings that no stage passes."""
    return _LONE_INTERPOLATION.sub(r"\1", wgsl)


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
    """Put a negated vector in parentheses. Slang turns `-(a + b)` into `(vec3<f32>(0) - a + b)`."""
    negations: list[bool] = []  # For each parenthesis that is open.

    def bracketed(found: re.Match[str]) -> str:
        if found[0] == ")":
            return "))" if negations and negations.pop() else ")"
        negations.append(bool(found["negation"]))
        return found[0] + "(" if found["negation"] else found[0]

    return _PARENTHESIS.sub(bracketed, wgsl)


def mark_positions_invariant(wgsl: str) -> str:
    """As `decorate_positions_invariant` does in SPIR-V. WGSL ignores the mark on a fragment's input."""
    return wgsl.replace("@builtin(position)", "@invariant @builtin(position)")
