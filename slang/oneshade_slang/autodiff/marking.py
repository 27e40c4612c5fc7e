"""Writes the Slang that is joined to a unit: its function with the attributes of autodiff, and `backward`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from oneshade_slang.autodiff.hlsl import NAME, Function, Program, Unsupported, plain
from oneshade_slang.autodiff.inlining import INTEGRAL, NO_GRADIENT, ORIGINAL, TRACKED, Inliner
from oneshade_slang.program import CompileError, Group
from oneshade_slang.source import Derivative, Source

_FILE = "<derivative>"
_LOOP = re.compile(r"^ *for\(;;\)\n *\{\n(?= *(?:if\((\w+) <(=?) (-?\d+)\)\n)?)", re.MULTILINE)
_ORIGIN = re.compile(r"^\S.*?(\w+)\(.*\)$|// (\w+)$", re.MULTILINE)  # A heading, or an inlined line's note.
_INTRINSIC = re.compile(r"\b(exp10|ldexp|smoothstep)\(")  # Those of the library's intrinsics.slang.


def undifferentiated(derivative: Derivative) -> Source:
    """A `backward` that only calls the function, for the first compile."""
    call = f"primal_result = {derivative.function}(argument);"
    return Source(f"static float3 primal_result; {_signature(derivative)} {{ {call} }}", _FILE)


def differentiated(derivative: Derivative, hlsl: str, groups: Iterable[Group]) -> Source:
    """The real `backward`, from the result of the first compile."""
    try:
        program = Program(hlsl, groups)
        caller = next(each for each in program.functions.values() if "primal_result" in each.body)
        root = next(name for name in NAME.findall(caller.body) if plain(name) == derivative.function)
        inliner = Inliner(program)
        body = inliner.body(program.functions[root], "argument")
    except Unsupported as error:
        raise CompileError(f"This shader cannot be differentiated, because of: {error}") from None
    argument = caller.parameters[0].type
    used = program.reached([argument, *NAME.findall(re.sub("//.*", "", body))], _is_original)
    call = f"bwd_diff(inlined_root)(reinterpret<{argument}>(argument), gradient);"
    lines = [
        "import oneshade.intrinsics;",
        "[Differentiable] float loop_result(float x) { return x; }",
        *_structs(program, used),
        *(text for name, text in program.statics.items() if name in used),
        *_functions(program, used, inliner.differentiated, derivative.most_turns),
        f"[Differentiable] float3 inlined_root(no_diff {argument} argument)\n{{\n{body}\n}}",
        f"{_signature(derivative)} {{ {call} }}",
    ]
    return Source(_INTRINSIC.sub(r"intrinsic_\1(", "\n".join(lines)), _FILE)


def refusal(error: CompileError, source: Source) -> CompileError:
    """An error in the result of `differentiated`, restated to name the method that it is in."""
    found = re.match(rf"{_FILE}:(\d+): error: (.*)", str(error))
    if not found:
        return CompileError(f"Slang cannot differentiate this shader.\n{error}")
    before = "\n".join(source.text.split("\n")[: int(found[1])])
    functions = [heading or comment for heading, comment in _ORIGIN.findall(before)]
    method = re.sub(r"^([A-Z]\w*?)_", r"\1.", plain(functions[-1])) if functions else "this shader"
    return CompileError(f"Slang cannot differentiate {method}: {found[2]}")


def _signature(derivative: Derivative) -> str:
    return f"void backward({derivative.argument} argument, float3 gradient)"


def _is_original(name: str) -> bool:
    return name.startswith(ORIGINAL)


def _structs(program: Program, used: set[str]) -> Iterator[str]:
    """The used structs. Those of uniform buffers are the unit's own, and have no derivative."""
    uniform = program.reached(program.uniform_types) & program.structs.keys()
    for name, fields in program.structs.items():
        if name in used and name in uniform:
            yield f"typealias {name} = {plain(name)};"
        elif name in used:
            declared = (f"{'no_diff ' if f.type in uniform else ''}{f.declaration};" for f in fields)
            yield f"struct {name} : IDifferentiable {{ {' '.join(declared)} }};"


def _functions(program: Program, used: set[str], roots: set[str], most_turns: int) -> Iterator[str]:
    """The functions that were not inlined, and all that they call."""

    def is_integral(name: str) -> bool:
        function = program.functions.get(name)
        return bool(function and INTEGRAL.fullmatch(function.result) and "out " not in function.text)

    varying = program.reached(roots, lambda name: _is_original(name) or is_integral(name))
    for name, function in program.functions.items():
        if name not in used:
            continue
        if _is_original(name):
            yield _forwarded(function)
        elif name in varying and not is_integral(name):
            text = _bounded(_with_loop_results_kept(function.text), most_turns)
            yield "[Differentiable] " + re.sub(rf"{NO_GRADIENT.pattern}\(", r"no_diff \1(", text)
        else:
            yield function.text


def _forwarded(function: Function) -> str:
    """A call of the unit's own function. If it is tracked, its derivative deposits the gradient."""
    result, name, parameters = function.result, function.name, function.parameters
    arguments = ", ".join(each.name for each in parameters)
    held = ", ".join(f"no_diff {each.declaration}" for each in parameters)
    call = f"{result} {name}({held}) {{ return no_diff {plain(name)}({arguments}); }}"
    if not name.startswith(TRACKED):
        return f"[Differentiable] {call}"  # With [TreatAsDifferentiable], Slang 2026.12 would return zeros.
    declared = ", ".join([*(each.declaration for each in parameters), f"{result} gradient"])
    deposit = f"deposit_{plain(name).removeprefix(TRACKED)}({arguments}, gradient);"
    return f"void backward_{name}({declared}) {{ {deposit} }}\n[BackwardDerivative(backward_{name})] {call}"


def _with_loop_results_kept(text: str) -> str:
    """`text` with each float that a loop sets passed through a call after it.

    Slang 2026.12 otherwise reads such a float as 0 in the reverse derivative, where it scales a vector.
    """
    for loop in reversed([*re.finditer(r"^( *)for\(;;\)\n", text, re.MULTILINE)]):
        closing = f"\n{loop[1]}}}\n"
        end = text.index(closing, loop.end()) + len(closing)
        before, body, after = text[: loop.start()], text[loop.start() : end], text[end:]
        floats = re.findall(r"\bfloat (\w+)\b(?!\()", before)
        results = [
            name for name in floats if re.search(rf"\b{name} = ", body) and name in NAME.findall(after)
        ]
        text = before + body + "".join(f"{name} = loop_result({name});\n" for name in results) + after
    return text


def _bounded(text: str, most_turns: int) -> str:
    """`text` with a bound on each loop, which the reverse derivative needs to make room for its turns."""

    def bounded(loop: re.Match[str]) -> str:
        counter, inclusive, end = loop.groups()
        starts = re.findall(rf"\b{counter} = (.*);", text[: loop.start()]) if counter else []
        counts_up = f"{counter} = {counter} + 1;" in text[loop.end() :]
        if counts_up and starts and starts[-1].lstrip("-").isdigit():
            return f"[MaxIters({max(int(end) + len(inclusive) - int(starts[-1]), 1)})]\n{loop[0]}"
        turns = f"turns{loop.start()}"
        guard = f"    if (++{turns} > {most_turns}) {{ overran(); break; }}\n"
        return f"    int {turns} = 0;\n    [MaxIters({most_turns})]\n{loop[0]}{guard}"

    return _LOOP.sub(bounded, text)
