"""Repairs of WGSL's operators and built-in functions, which take fewer types than Slang gives them."""

import re

from oneshade_slang.repairs.wgsl import with_functions
from oneshade_slang.wgsl import Expression, on_lines_with, rewrite

# Those that can give an infinity or NaN.
_PARTIAL = (
    r"acosh?|asin|atanh|cosh|sinh|(?:ld)?exp2?|log2?|pow|sqrt|inverseSqrt|normalize|bitcast<.{0,5}f32>+"
)
_CONSTANT_ARGUMENT = rf"\b(?:{_PARTIAL})\((?:[-( ]|[\w<>]+\()*\d"
_ZERO_DIVISOR = r"[/%] [\w<>(),. ]*?\b0(?:\.0f)?\)"
_OVERFLOWING_SHIFT = r"\d\)\)+ (?:<<|>>) |(?:<<|>>) .*\((?:3[2-9]|[4-9]\d|\d{3,})\)"
_RUN_TIME = "fn _slang_runTime() -> bool { return true; }\n\n"


@on_lines_with(r"- (?<![\d)\]fxyzw] - )")
def negate_unsigned(expression: Expression) -> str | None:
    """WGSL cannot negate a `uint`."""
    if expression[:2] == ("prefix", "-") and expression.scalar == "u32":
        return f"(0u - {expression.operands[0]})"
    return None


@on_lines_with(r"\^")
def xor_bools(expression: Expression) -> str | None:
    """WGSL has `^` only for integers."""
    if expression.word == "^" and expression.scalar == "bool":
        return "({}) != ({})".format(*expression.operands)
    return None


@on_lines_with(r"bitcast<(?:vec\d<)?bool|\] = bitcast<u32>")
def convert_bools(expression: Expression) -> str | None:
    """WGSL has no `bitcast` to or from a `bool`, which is how Slang keeps one in a byte-address buffer."""
    if expression.word.startswith("bitcast") and "bool" in (expression.scalar, expression.operands[0].scalar):
        return f"{expression.type}({expression.operands[0]})"
    return None


@on_lines_with(r"!= (?![iu]32\()")
def let_nan_differ(expression: Expression) -> str | None:
    """NaN is unequal to everything, but WebGPU's compilers make `!=` false for it."""
    if expression.word == "!=" and expression.operands[0].scalar == "f32":
        return "!({} == {})".format(*expression.operands)
    return None


@on_lines_with(r"select\((?!\d|[iuf]32\(|vec\d)")
def select_composites(expression: Expression) -> str | None:
    """WGSL has no `select` between structs, arrays or matrices."""
    if expression.word == "select" and re.match(r"array|mat|\w+_\d+$", expression.type):
        return "array({}, {})[u32({})]".format(*expression.operands)
    return None


def compute_at_run_time(wgsl: str) -> str:
    """WGSL refuses a constant that is infinite or NaN, or that overflows. The driver folds these instead."""

    def delayed(operand: Expression) -> str:
        return f"select({operand}, {operand}, _slang_runTime())"

    def rule(expression: Expression) -> str | None:
        word, operands = expression.word, expression.operands
        if expression.form == "call" and re.fullmatch(_PARTIAL, word) and expression.constant:
            return f"{word}({', '.join(map(delayed, operands))})"
        if word not in ("/", "%", "<<", ">>") or not operands[1].constant:
            return None
        numbers = [float(number) for number in re.findall(r"(?<!\w)\d[\d.]*", str(operands[1]))]
        overflows = 0 in numbers if word in "/%" else max(numbers) >= 32 or operands[0].constant
        return f"{operands[0]} {word} {delayed(operands[1])}" if overflows else None

    wgsl = rewrite(wgsl, f"{_CONSTANT_ARGUMENT}|{_ZERO_DIVISOR}|{_OVERFLOWING_SHIFT}", rule)
    return with_functions(wgsl, _RUN_TIME) if "_slang_runTime" in wgsl else wgsl
