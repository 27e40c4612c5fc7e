"""Writes Slang definitions with the attributes of autodiff. A value's text is here its name."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from string import Template

from oneshade_slang.autodiff.hlsl import OWN_FUNCTION, Function, Variable, is_numeric
from oneshade_slang.autodiff.values import DIFFERENTIABLE, Activity, Value

# Those of the library's intrinsics.slang.
_REPLACED = ("exp10", "ldexp", "smoothstep", "fmod", "sqrt", "pow", "atan2", "length", "distance")

# Slang differentiates only one turn. The derivative of the loop keeps each turn's state, and goes back
# through them. Every loop has two ways out: see workarounds.slang.
_LOOP = Template("""
struct ${name}_Fixed : IDifferentiable { float unused; $fixed };
struct ${name}_State : IDifferentiable { float unused; $state bool ends; };
$turn
$derivative ${name}_State $name(${name}_Fixed fixed, ${name}_State state)
{
    while (!state.ends)
    {
        state = ${name}_turn(fixed, state);
        if (state.ends) break;
    }
    return state;
}""")
_REVERSE = Template("""
void ${name}_reverse(
    inout DifferentialPair<${name}_Fixed> fixed, inout DifferentialPair<${name}_State> first,
    ${name}_State.Differential gradient)
{
    ${name}_State states[$room];
    var state = first.p;
    var turns = 0;
    while (!state.ends)
    {
        states[turns++] = state;
        state = ${name}_turn(fixed.p, state);
        if (or(state.ends, turns == $room)) break;
    }
    if (!state.ends) overran();
    var sum = ${name}_Fixed.dzero();
    while (turns > 0)
    {
        var given = diffPair(fixed.p);
        var before = diffPair(states[--turns]);
        bwd_diff(${name}_turn)(given, before, gradient);
        sum = ${name}_Fixed.dadd(sum, given.d);
        gradient = before.d;
        if (turns == 0) break;
    }
    fixed = diffPair(fixed.p, sum);
    first = diffPair(first.p, gradient);
}
[BackwardDerivative(${name}_reverse)]""")


def is_tracked(name: str) -> bool:
    return name.startswith("tracked_") and bool(OWN_FUNCTION.fullmatch(name))


def call(name: str, arguments: Iterable[str], active: Activity) -> str:
    """Slang 2026.5 refuses `no_diff` before what has a derivative."""
    mark = (
        "" if active == Activity.SMOOTH or DIFFERENTIABLE.fullmatch(name) or is_numeric(name) else "no_diff "
    )
    return f"{mark}{'intrinsic_' if name in _REPLACED else ''}{name}({', '.join(arguments)})"


def struct(name: str, fields: Iterable[Variable]) -> str:
    return f"struct {name} : IDifferentiable {{ {' '.join(f'{each.declaration};' for each in fields)} }};"


def function(name: str, parameters: Sequence[Value], result: Value, body: str) -> str:
    text = f"{result.type} {name}({', '.join(map(_declared, parameters))})\n{{\n{body}\n}}"
    return f"[Differentiable] {text}" if result.activity == Activity.SMOOTH else text.replace("no_diff ", "")


def loop(name: str, fixed: Sequence[Value], state: Sequence[Value], body: str, most_turns: int) -> str:
    """A function that runs `body` until its state `ends`. The test that ends it counts as one more turn."""
    active = Activity(any(each.active == Activity.SMOOTH for each in state))
    parameters = Value("fixed", f"{name}_Fixed", active), Value("state", f"{name}_State", active)
    return _LOOP.substitute(
        name=name,
        fixed=" ".join(f"{_declared(each)};" for each in fixed),
        state=" ".join(f"{_declared(each)};" for each in state),
        turn=function(f"{name}_turn", parameters, parameters[1], body),
        derivative=_REVERSE.substitute(name=name, room=most_turns + 1) if active else "",
    )


def forwarded(function: Function) -> str:
    """A call of the unit's own function. If it is tracked, its derivative deposits the gradient."""
    result, name, parameters = function.result, function.name, function.parameters
    arguments = ", ".join(each.name for each in parameters)
    held = ", ".join(f"no_diff {each.declaration}" for each in parameters)
    call = f"{result} own_{name}({held}) {{ return {name}({arguments}); }}"
    if not is_tracked(name):
        return call
    declared = ", ".join([*(each.declaration for each in parameters), f"{result} gradient"])
    deposit = f"deposit_{name.removeprefix('tracked_')}({arguments}, gradient);"
    return f"void backward_{name}({declared}) {{ {deposit} }}\n[BackwardDerivative(backward_{name})] {call}"


def size(name: str, image: str, count: int) -> str:
    """A function that gives an image's dimensions."""
    outputs = ", ".join(f"size[{index}]" for index in range(count))
    return f"uint4 {name}() {{ var size = uint4(0); {image}.GetDimensions({outputs}); return size; }}"


def _declared(value: Value) -> str:
    mark = "" if value.active == Activity.SMOOTH else "no_diff "
    return mark + Variable(value.type, value.text).declaration
