"""The compute shader that calls a Slang function once for each element of some arrays."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence

from oneshade.plumbing.sources import is_built_in
from oneshade_slang import Signature, Source, Value
from oneshade_slang.source import CALL_OF

ENTRY = "call_function"

FieldPath = tuple[Value, ...]
"""A parameter or the result, and the fields that lead from it to some numbers."""

_STATIC = re.compile(r"\b(?:const\s+)?static\b[^;=[{(]*[;=[]")  # Up to the end of a variable's name.
_ENTRY_POINT = """import oneshade.call;
[shader("compute")] [numthreads(32, 1, 1)]
void {entry}(uint3 thread_id : SV_DispatchThreadID)
{{
let this_thread = int(thread_id.x);
if (function_call::has_work(this_thread))
{{
{0}for (int this_turn = 0; this_turn < function_call::CALLS_PER_THREAD; this_turn++)
{{
{1}}}
{2}}}
}}
"""


def call_shader(
    name: str,
    signature: Signature,
    passed: int,
    read: Sequence[FieldPath],
    written: Sequence[FieldPath],
    alone: bool,
) -> Source:
    """An entry point that fills the first `passed` parameters, calls `name`, and stores what it gives.

    `read` and `written` are in the order of the library's call.slang. If `alone`, a thread makes one call.
    """
    parameters = signature.parameters[:passed]
    start, turn, end = [], [_declaration(parameter, read) for parameter in parameters], []
    for index, path in enumerate(read):
        queue, leaf = f"argument_queue{index}", path[-1]
        start.append(f"var {queue} = {_queue(path)}.read(this_thread, {index})")
        cast = "asfloat" if leaf.scalar == "float" else leaf.scalar if leaf.shape else leaf.type_name
        turn += [f"{target} = {cast}({queue}.first({word}))" for word, target in enumerate(_components(path))]
        turn.append(f"{queue}.advance()")

    keep = f"let {_variable(signature.result)} = " if signature.result else ""
    turn.append(f"{keep}{name.partition('(')[0]}({', '.join(map(_variable, parameters))})")

    before = 0
    for index, path in enumerate(written):
        queue, cast = f"result_queue{index}", "asuint" if path[-1].scalar == "float" else "uint"
        start.append(f"{_queue(path)} {queue} = {{}}")
        turn.append(f"{queue}.advance()")
        turn += [f"{queue}.set_last({word}, {cast}({each}))" for word, each in enumerate(_components(path))]
        end.append(f"{queue}.write(this_thread, {before})")
        before += math.prod(shape_of(path))
    turn += ["break"] if alone else []
    blocks = ("".join(f"{line};\n" for line in lines) for lines in (start, turn, end))
    text = _ENTRY_POINT.format(*blocks, entry=ENTRY)
    macros = sorted(set(re.findall(r"\b[A-Za-z_]\w*", text)))  # Any of its words may be one of the author's.
    return Source("".join(f"#undef {word}\n" for word in macros) + text, f"{CALL_OF}{name}>")


def keeps_state(source: Source) -> bool:
    """Whether a user's source has a `static` variable, which would outlast one call and reach the next."""
    statics = () if is_built_in(source) else _STATIC.findall(source.code)
    return any(not re.search(r"\bconst\b", each) for each in statics)


def shape_of(path: FieldPath) -> tuple[int, ...]:
    """The axes of one call's numbers: those of each array on the way, then the vector's or matrix's."""
    return (*(count for step in path for count in step.counts), *path[-1].shape)


def _declaration(parameter: Value, read: Sequence[FieldPath]) -> str:
    """Its variable, which starts at its type's defaults if some fields are not read."""
    counts = "".join(f"[{count}]" for count in parameter.counts)
    whole = parameter.direction == "out" or sum(path[0] == parameter for path in read) == _leaves(parameter)
    return f"{parameter.type_name} {_variable(parameter)}{counts}{'' if whole else ' = {}'}"


def _queue(path: FieldPath) -> str:
    return f"function_call::Queue<{math.prod(shape_of(path))}>"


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
