"""The compute shader that calls a Slang function once for each element of some arrays."""

import itertools
import math
from collections.abc import Iterator, Sequence

from oneshade_slang import Signature, Source, Value

ENTRY = "call_function"

FieldPath = tuple[Value, ...]
"""A parameter or the result, and the fields that lead from it to some numbers."""

_THREADS = 64


def call_shader(
    name: str, signature: Signature, passed: int, read: Sequence[FieldPath], written: Sequence[FieldPath]
) -> Source:
    """An entry point that fills the first `passed` parameters, calls `name`, and stores what it gives.

    `read` and `written` are in the order of the library's call.slang.
    """
    parameters, lines = signature.parameters[:passed], []
    for parameter in parameters:
        counts = "".join(f"[{count}]" for count in parameter.counts)
        whole = sum(path[0] == parameter for path in read) == _leaves(parameter)
        start = "" if whole or parameter.direction == "out" else " = {}"
        lines.append(f"{parameter.type_name} {_variable(parameter)}{counts}{start}")
    for argument, path in enumerate(read):
        leaf = path[-1]
        cast = "asfloat" if leaf.scalar == "float" else leaf.scalar if leaf.shape else leaf.type_name
        for word, target in enumerate(_components(path)):
            lines.append(f"{target} = {cast}(this_call.read({argument}, {word}))")
    keep = f"let {_variable(signature.result)} = " if signature.result else ""
    lines.append(f"{keep}{name}({', '.join(map(_variable, parameters))})")
    before = 0
    for path in written:
        cast, size = "asint" if path[-1].scalar == "float" else "int", math.prod(shape_of(path))
        for word, origin in enumerate(_components(path)):
            lines.append(f"this_call.write({before}, {size}, {word}, {cast}({origin}))")
        before += size
    body = "".join(f"    {line};\n" for line in lines)
    return Source(
        f'import oneshade.call;\n[shader("compute")] [numthreads({_THREADS}, 1, 1)]\n'
        f"void {ENTRY}(uint3 this_thread : SV_DispatchThreadID)\n{{\n"
        "    let this_call = function_call::Call(int(this_thread.x));\n"
        f"    if (!this_call.is_wanted()) return;\n{body}}}\n",
        f"<call of {name}>",
    )


def shape_of(path: FieldPath) -> tuple[int, ...]:
    """The axes of one call's numbers: those of each array on the way, then the vector's or matrix's."""
    return (*(count for step in path for count in step.counts), *path[-1].shape)


def _components(path: FieldPath) -> Iterator[str]:
    """An expression for each number, in the order of a NumPy array."""
    names = [_variable(path[0]), *(step.name for step in path[1:])]
    steps = (
        name + "[{}]" * (len(step.counts) + len(step.shape)) for name, step in zip(names, path, strict=True)
    )
    template = ".".join(steps)
    return (template.format(*index) for index in itertools.product(*map(range, shape_of(path))))


def _variable(value: Value) -> str:
    return f"passed_{value.name}" if value.name else "returned_value"


def _leaves(value: Value) -> int:
    return 1 if value.fields is None else sum(map(_leaves, value.fields))
