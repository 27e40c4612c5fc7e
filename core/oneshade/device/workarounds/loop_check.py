"""Adds a check for loops that were cut short to compiled entry points.

Before an entry point returns or discards, the check tries a loop of two turns. If that ends early, so may
any loop before it have, and it sets the one word of a buffer. The count is read from that same word, which
starts at zero, so that the driver cannot unroll the loop.
"""

import re
from collections.abc import Sequence

from oneshade_slang import Binding, CompileTarget, Group, Program
from oneshade_slang import spirv as op

_WGSL_CHECK = """
@group({group}) @binding(0) var<storage, read_write> loops_were_cut : u32;
fn check_loops()
{{
    let wanted = 2u + loops_were_cut;
    var turns = 0u;
    while turns < wanted {{ turns += 1u; }}
    if turns < 2u {{ loops_were_cut = 1u; }}
}}
"""

# From the SPIR-V specification.
_TYPE_INT, _TYPE_STRUCT, _FUNCTION_END, _LOAD, _ACCESS_CHAIN, _MEMBER_DECORATE = 21, 30, 56, 61, 65, 72
_ADD, _LESS, _PHI, _LOOP_MERGE, _SELECTION_MERGE = 128, 176, 245, 246, 247
_LABEL, _BRANCH, _BRANCH_IF, _DISCARDS = 248, 249, 250, (252, 4416, 5380)
_BLOCK, _BINDING, _DESCRIPTOR_SET, _OFFSET, _STORAGE_BUFFER = 2, 33, 34, 35, 12


def with_loop_check(program: Program, entries: Sequence[str], target: CompileTarget) -> Program:
    """`program`, with the check in `entries`, and with one more group that binds the buffer."""
    index = max((group.index + 1 for group in program.groups), default=0)
    binding = Binding("loops_were_cut", 0, "rw_storage")
    groups = (*program.groups, Group("loop check", index, (binding,)))
    code = (_checked_wgsl if target == "wgsl" else _checked_spirv)(program.code, entries, index)
    return Program(code, f"{program.key} checked in {entries}", program.entries, groups)


def _checked_wgsl(code: bytes, entries: Sequence[str], group: int) -> bytes:
    def checked_returns(function: re.Match[str]) -> str:
        body = function[0].replace("return;", "check_loops(); return;")
        return re.sub(r"\breturn ([^;]+);", r"{ let returned = \1; check_loops(); return returned; }", body)

    text = re.sub(rf"(?ms)^fn (?:{'|'.join(entries)})\(.*?^\}}", checked_returns, code.decode())
    text = re.sub(r"\bdiscard;", "check_loops(); discard;", text)
    return (text + _WGSL_CHECK.format(group=group)).encode()


def _checked_spirv(code: bytes, entries: Sequence[str], group: int) -> bytes:
    module = op.Module(code)
    mains = [module.entry_points()[entry][2] for entry in entries]
    _, void, _, _, signature = module.functions[mains[0]][0]
    check = module.new_id()
    for name, function in module.functions.items():
        for index, (opcode, *_) in reversed(list(enumerate(function))):
            if opcode in _DISCARDS or (opcode == op.RETURN and name in mains):
                function.insert(index, [op.FUNCTION_CALL, void, module.new_id(), check])

    boolean, uint = module.type(op.TYPE_BOOL), module.type(_TYPE_INT, 32, 0)
    word_pointer = module.type(op.TYPE_POINTER, _STORAGE_BUFFER, uint)
    buffer = _buffer(module, uint, group)
    zero, one, two = (module.new_id() for _ in range(3))
    module.head += [[op.CONSTANT, uint, name, value] for value, name in enumerate((zero, one, two))]
    start, test, turn, after, report, end = (module.new_id() for _ in range(6))
    word, held, wanted, turns, more_turns, goes_on, was_cut = (module.new_id() for _ in range(7))
    module.functions[check] = [  # The same as _WGSL_CHECK.
        [op.FUNCTION, void, check, 0, signature],
        [_LABEL, start],
        [_ACCESS_CHAIN, word_pointer, word, buffer, zero],
        [_LOAD, uint, held, word],
        [_ADD, uint, wanted, two, held],
        [_BRANCH, test],
        [_LABEL, test],
        [_PHI, uint, turns, zero, start, more_turns, turn],
        [_LESS, boolean, goes_on, turns, wanted],
        [_LOOP_MERGE, after, turn, 0],
        [_BRANCH_IF, goes_on, turn, after],
        [_LABEL, turn],
        [_ADD, uint, more_turns, turns, one],
        [_BRANCH, test],
        [_LABEL, after],
        [_LESS, boolean, was_cut, turns, two],
        [_SELECTION_MERGE, end, 0],
        [_BRANCH_IF, was_cut, report, end],
        [_LABEL, report],
        [op.STORE, word, one],
        [_BRANCH, end],
        [_LABEL, end],
        [op.RETURN],
        [_FUNCTION_END],
    ]
    return bytes(module)


def _buffer(module: op.Module, uint: int, group: int) -> int:
    """Declare a storage buffer of one word."""
    block, pointer, buffer = (module.new_id() for _ in range(3))
    module.head += [
        [_TYPE_STRUCT, block, uint],
        [op.TYPE_POINTER, pointer, _STORAGE_BUFFER, block],
        [op.VARIABLE, pointer, buffer, _STORAGE_BUFFER],
    ]
    module.decorate(block, _BLOCK)
    module.decorate(buffer, _DESCRIPTOR_SET, group)
    module.decorate(buffer, _BINDING, 0)
    place = module.head.index([op.DECORATE, block, _BLOCK])
    module.head.insert(place, [_MEMBER_DECORATE, block, 0, _OFFSET, 0])
    return buffer
