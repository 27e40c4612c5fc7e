"""Unrolls the loops in which Slang's WGSL applies a scalar function to each component of a vector.

Slang does that for `rsqrt`, `isnan` and the others that it has no vector form of, where SPIR-V has one
instruction. SwiftShader cannot remove a branch that holds a loop, and runs its arithmetic in every pixel
even if the condition is a constant: one such loop made frames under an environment 45% slower.
"""

import re

# The whole body of a function, after the result's declaration. So the counter has no other use.
_LOOP = re.compile(
    rb"""var\ (?P<i>\w+)\ :\ i32\ =\ i32\(0\);\s*
    for\(;;\)\s*\{\s*
        if\((?P=i)\ <\ i32\((?P<count>[234])\)\)\s*\{\s*\}\s*else\s*\{\s*break;\s*\}\s*
        (?P<step>(?P<result>\w+)\[(?P=i)\]\ =\ [^;{}]*;)\s*
        (?P=i)\ =\ (?P=i)\ \+\ i32\(1\);\s*
    \}\s*
    (?=return\ (?P=result);\n\})""",
    re.VERBOSE,
)


def unrolled(wgsl: bytes) -> bytes:
    return _LOOP.sub(_steps, wgsl)


def _steps(loop: re.Match[bytes]) -> bytes:
    counter = re.compile(rb"\b%s\b" % loop["i"])
    return b"".join(
        counter.sub(b"i32(%d)" % index, loop["step"]) + b"\n    " for index in range(int(loop["count"]))
    )
