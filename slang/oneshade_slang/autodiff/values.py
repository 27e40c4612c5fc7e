"""What is known of a value while a shader is inlined, and arithmetic on those that are constants."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from oneshade_slang.autodiff.hlsl import BASIC_TYPE

_SCALARS: dict[str, Callable[[Any], Any]] = {"float": float, "int": int, "uint": int, "bool": bool}
_TESTS: dict[str, Callable[..., bool]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt, "<=": operator.le,
    ">=": operator.ge, "&&": operator.and_, "||": operator.or_, "!": operator.not_,
}  # fmt: skip
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": operator.add, "-": lambda a, b=None: -a if b is None else a - b, "*": operator.mul,
    "/": operator.truediv, "max": max, "min": min, "abs": abs, "sqrt": math.sqrt, "sin": math.sin,
    "cos": math.cos, "radians": math.radians, "saturate": lambda x: min(max(x, 0), 1),
    ">>": operator.rshift, "&": operator.and_,
}  # fmt: skip
TESTS = frozenset(_TESTS)


class Value(NamedTuple):
    """The Slang `text` of a value, or else the `parts` of a struct or an array.

    An `active` value depends on something tracked. A constant has its `components`.
    """

    text: str = ""
    type: str = ""  # Known once it has been stored.
    active: bool = False
    components: tuple[Any, ...] = ()
    parts: dict[str, Value] | None = None  # By what follows the whole to name each, as `.x` or `[0]`.

    @property
    def varies(self) -> bool:
        return self.active or any(part.varies for part in (self.parts or {}).values())

    @property
    def scalar(self) -> str:
        return self.type.rstrip("1234")


def constant(scalar: str, components: Sequence[Any]) -> Value:
    numbers = tuple(map(_SCALARS[scalar], components))
    type_name = f"{scalar}{len(numbers) if len(numbers) > 1 else ''}"
    return Value(f"{type_name}({', '.join(map(repr, numbers)).lower()})", type_name, components=numbers)


def literal(token: str) -> Value:
    if token in ("true", "false"):
        return constant("bool", [token == "true"])
    if token.endswith("f"):
        return constant("float", [token[:-1]])
    return constant("uint" if token.endswith("U") else "int", [token.rstrip("U")])


def folded(name: str, arguments: Sequence[Value]) -> Value | None:
    """The result of an operator, a constructor or an intrinsic, if it is one that can be worked out here."""
    if not arguments or not all(each.components for each in arguments):
        return None
    scalar, joined = arguments[0].scalar, [number for each in arguments for number in each.components]
    if name in ("any", "all"):
        return constant("bool", [any(joined) if name == "any" else all(joined)])
    if basic := BASIC_TYPE.fullmatch(name):
        scalar, size = basic[1], int(basic[2] or 1)
        results = (joined * size)[:size]
    elif name in _TESTS or (name in _ARITHMETIC and (scalar == "float" or name != "/")):
        size = max(len(each.components) for each in arguments)
        operands = [(each.components * size)[:size] for each in arguments]  # A scalar is repeated.
        try:
            results = list(map(_TESTS.get(name) or _ARITHMETIC[name], *operands))
        except (ArithmeticError, ValueError):
            return None
        scalar = "bool" if name in _TESTS else scalar
    else:
        return None
    low, high = {"uint": (0, 2**32), "int": (-(2**31), 2**31)}.get(scalar, (-3e38, 3e38))
    return constant(scalar, results) if all(low <= each < high for each in results) else None
