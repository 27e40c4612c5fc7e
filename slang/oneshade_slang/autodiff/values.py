"""What is known of a value while a shader is inlined, and arithmetic on those that are constants."""

from __future__ import annotations

import math
import operator
import re
from array import array
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from oneshade_slang.autodiff.hlsl import BASIC_TYPE

_SCALARS: dict[str, Callable[[Any], Any]] = {
    "float": lambda number: array("f", [float(number)])[0], "int": int, "uint": int, "bool": bool,
}  # fmt: skip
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
_INTEGRAL = re.compile(r"(bool|u?int)\d?")
_FRACTION = 0x7FFFFF  # Of a float's bits.
_TO_BITS = ("asint", "asuint", "f32tof16")
_FROM_BITS = re.compile(r"float(\d(x\d)?)?|asfloat|f16tof32")

# Steps, and differences between pixels.
_FLAT = re.compile(r"ceil|floor|round|trunc|step|sign|dd[xy]\w*|fwidth|any|all|isnan|isinf|isfinite|bool\d?")

# Those whose derivatives the tests hold to differences.
DIFFERENTIABLE = re.compile(
    r"[-+*/]|float(\d(x\d)?)?|a?(sin|cos|tan)|(sin|cos|tan)h|atan2|(exp|log)(2|10)?|ldexp|pow|r?sqrt|rcp|abs|min|"
    r"max|clamp|saturate|select|lerp|smoothstep|mad|frac|fmod|degrees|radians|dot|cross|length|distance|"
    r"normalize|reflect|refract|mul|transpose|determinant"
)


class Activity(IntEnum):
    """How a value depends on what is tracked."""

    NONE = 0
    SMOOTH = 1
    BITS = 2  # An integer from the bits of a smooth value. A float made from it would lose its gradient.


class Value(NamedTuple):
    """The Slang `text` of a value, or the `parts` of a struct or an array. A constant has `components`."""

    text: str = ""
    type: str = ""  # Known once it has been stored.
    active: Activity = Activity.NONE  # Of the text.
    components: tuple[Any, ...] = ()
    parts: dict[str, Value] | None = None  # By what follows the whole to name each, as `.x` or `[0]`.

    @property
    def activity(self) -> Activity:
        return self.active if self.text or not self.parts else max(p.activity for p in self.parts.values())

    @property
    def scalar(self) -> str:
        return self.type.rstrip("1234")


def part_of(text: str, type_name: str, whole: Activity) -> Value:
    """A member or an element, which is as active as its whole unless it is an integer."""
    is_whole_number = whole == Activity.SMOOTH and _INTEGRAL.fullmatch(type_name.partition("[")[0])
    return Value(text, type_name, Activity.NONE if is_whole_number else whole)


def activity_of(name: str, arguments: Sequence[Value]) -> tuple[Activity, str]:
    """That of the result of an operator, a constructor or an intrinsic, and why it has no gradient, if so."""
    given = max((each.activity for each in arguments), default=Activity.NONE)
    if not given or name in _TESTS or _FLAT.fullmatch(name):
        return Activity.NONE, ""
    masks = (each.components for each in arguments if name == "&" and each.components)
    if any(not any(bits & _FRACTION for bits in mask) for mask in masks):
        return Activity.NONE, ""  # A sign and an exponent are steps.
    if given == Activity.BITS and _FROM_BITS.fullmatch(name):
        return Activity.SMOOTH, f"{name} makes a number from the bits of another, whose gradient is then lost"
    if given == Activity.BITS or name in _TO_BITS:
        return Activity.BITS, ""
    if _INTEGRAL.fullmatch(name):
        return Activity.NONE, ""
    return Activity.SMOOTH, "" if DIFFERENTIABLE.fullmatch(name) else f"{name} has no derivative"


def constant(scalar: str, components: Sequence[Any]) -> Value:
    numbers = tuple(map(_SCALARS[scalar], components))
    type_name = f"{scalar}{len(numbers) if len(numbers) > 1 else ''}"
    texts = ", ".join(f"{number!r}{'u' if scalar == 'uint' else ''}".lower() for number in numbers)
    return Value(f"{type_name if numbers[1:] else ''}({texts})", type_name, components=numbers)


def literal(token: str) -> Value:
    if token in ("true", "false"):
        return constant("bool", [token == "true"])
    if not token.rstrip("U").isdigit():
        return constant("float", [token.rstrip("f")])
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
