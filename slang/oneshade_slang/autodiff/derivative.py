"""Writes the Slang that is joined to a unit in each of its two compiles."""

from __future__ import annotations

import re
from collections.abc import Iterable

from oneshade_slang.autodiff.hlsl import NAME, Program, Unsupported, plain, reached
from oneshade_slang.autodiff.inlining import Inliner
from oneshade_slang.names import restored_text
from oneshade_slang.program import CompileError, Group
from oneshade_slang.source import Derivative, Source

_FILE = "<derivative>"
_ORIGIN = re.compile(r"// (\w+)$", re.MULTILINE)  # An inlined line's note.


def undifferentiated(derivative: Derivative) -> Source:
    """A `backward` that only calls the function, for the first compile."""
    call = f"primal_result = {derivative.function}(argument);"
    return Source(f"static float3 primal_result; __extern_cpp {_signature(derivative)} {{ {call} }}", _FILE)


def differentiated(derivative: Derivative, hlsl: str, groups: Iterable[Group]) -> Source:
    """The real `backward`, from the result of the first compile."""
    program = Program(hlsl, groups)
    caller = next(each for name, each in program.functions.items() if restored_text(name) == "backward")
    called = NAME.findall(caller.body)
    root = program.functions[next(name for name in called if plain(name) == derivative.function)]
    inliner = Inliner(program, derivative.most_turns)
    try:
        definition, is_active = inliner.root(root)
    except Unsupported as error:
        raise _refusal(inliner.within, str(error)) from None
    call = f"bwd_diff(inlined_root)(reinterpret<{root.parameters[0].type}>(argument), gradient);"
    used = reached(NAME.findall(definition), inliner.definitions)
    lines = [
        "import oneshade.intrinsics;",
        *(text for name, text in inliner.definitions.items() if name in used),
        definition,
        f"{_signature(derivative)} {{ {call if is_active else ''} }}",
    ]
    return Source("\n".join(lines), _FILE)


def refusal(error: CompileError, source: Source) -> CompileError:
    """An error in the result of `differentiated`, restated to name the method that it is in."""
    found = re.match(rf"{_FILE}:(\d+): error: (?:.*#error:? )?(.*?)( *//.*)?$", str(error), re.MULTILINE)
    if not found:
        return CompileError(f"Slang cannot differentiate this shader.\n{error}")
    functions = _ORIGIN.findall("\n".join(source.text.split("\n")[: int(found[1])]))
    return _refusal(functions[-1] if functions else "this shader", found[2])


def _refusal(function: str, reason: str) -> CompileError:
    method = re.sub(r"^([A-Z]\w*?)_", r"\1.", restored_text(plain(function)))
    return CompileError(f"Slang cannot differentiate {method}: {reason}")


def _signature(derivative: Derivative) -> str:
    return f"void backward({derivative.argument} argument, float3 gradient)"
