"""Mends the negation of a vector in Slang's WGSL, which turns `-(a + b)` into `(vec3<f32>(0) - a + b)`."""

import re

# Only a negation has a bare 0. A zero of the author's is `0.0f` or `i32(0)`.
_PARENTHESIS = re.compile(rb"(?P<negation>\(vec[234]<\w+>\(0\) - )|\(|\)")


def bracketed(wgsl: bytes) -> bytes:
    """The same code, with parentheses around each negated operand."""
    negations: list[bool] = []  # For each parenthesis that is open.

    def mended(found: re.Match[bytes]) -> bytes:
        if found[0] == b")":
            return b"))" if negations and negations.pop() else b")"
        negations.append(bool(found["negation"]))
        return found[0] + b"(" if found["negation"] else found[0]

    return _PARENTHESIS.sub(mended, wgsl)
