"""Makes `%` and `fmod` of floats exact, for quotients below 4096.

Drivers round the quotient, each in its own way, so near a multiple they can be a whole divisor out.
Here the divisor is split in two parts, whose products with the quotient need no rounding.
"""

from oneshade_slang import spirv as op
from oneshade_slang.repairs.wgsl import with_functions
from oneshade_slang.spirv import Instruction, Module
from oneshade_slang.wgsl import Expression, element, rewrite

_HIGH_BITS = 0xFFFFF000
_WGSL = """fn {name}(x : {T}, y : {T}) -> {T}
{{
    let b = abs(y);
    let high = bitcast<{T}>(bitcast<{U}>(b) & {U}({mask}));
    let quotient = trunc(abs(x) / b);
    let rest = (abs(x) - quotient * high) - quotient * (b - high);
    return sign(x) * (rest + b * (sign(b) - step({T}(), rest) - step(b, rest)));
}}

"""

_TRUNC, _ABS, _SIGN, _STEP = 3, 4, 6, 48  # Instructions of GLSL.std.450.


def exact_wgsl_remainders(wgsl: str) -> str:
    """WGSL also has no `%` of matrices."""
    helpers: dict[str, str] = {}

    def remainder(type_: str, x: object, y: object) -> str:
        if type_.startswith("mat"):
            count = int(type_[len("mat")])
            columns = (remainder(element(type_), f"({x})[{i}]", f"({y})[{i}]") for i in range(count))
            return f"{type_}({', '.join(columns)})"
        name = f"_slang_remainder_{type_.partition('<')[0]}"
        helpers[name] = _WGSL.format(name=name, T=type_, U=type_.replace("f32", "u32"), mask=_HIGH_BITS)
        return f"{name}({type_}({x}), {type_}({y}))"

    def rule(expression: Expression) -> str | None:
        is_real = expression.word == "%" and expression.scalar == "f32"
        return remainder(expression.type, *expression.operands) if is_real else None

    wgsl = rewrite(wgsl, " % ", rule)
    return with_functions(wgsl, "".join(helpers.values()))


def exact_spirv_remainders(module: Module) -> None:
    for function in module.functions.values():
        for index in reversed([index for index, each in enumerate(function) if each[0] == op.F_REM]):
            function[index : index + 1] = _steps(module, *function[index][1:])


def _steps(module: Module, type_: int, result: int, x: int, y: int) -> list[Instruction]:
    """The same as `_WGSL`."""
    steps: list[Instruction] = []
    bits = module.type(op.TYPE_INT, 32, 0)
    mask = module.constant(bits, _HIGH_BITS)

    def step(opcode: int, *operands: int, of: int = type_) -> int:
        steps.append([opcode, of, module.new_id(), *operands])
        return steps[-1][2]

    def call(function: int, *arguments: int) -> int:
        return step(op.EXT_INST, module.glsl, function, *arguments)

    for _, name, _, count in module.find(op.TYPE_VECTOR):
        if name == type_:
            bits = module.type(op.TYPE_VECTOR, bits, count)
            mask = step(op.COMPOSITE_CONSTRUCT, *[mask] * count, of=bits)
    a, b = call(_ABS, x), call(_ABS, y)
    high = step(op.BITCAST, step(op.BITWISE_AND, step(op.BITCAST, b, of=bits), mask, of=bits))
    quotient = call(_TRUNC, step(op.F_DIV, a, b))
    rest = step(op.F_SUB, a, step(op.F_MUL, quotient, high))
    rest = step(op.F_SUB, rest, step(op.F_MUL, quotient, step(op.F_SUB, b, high)))
    is_under = step(op.F_SUB, call(_SIGN, b), call(_STEP, module.null(type_), rest))
    rest = step(op.F_ADD, rest, step(op.F_MUL, b, step(op.F_SUB, is_under, call(_STEP, b, rest))))
    sign = call(_SIGN, x)
    return [*steps, [op.F_MUL, type_, result, sign, rest]]
