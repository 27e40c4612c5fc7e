"""A check for loops that were cut short, which the channel adds to compiled entry points.

Before an entry point returns or discards, the check tries a loop of two turns. If that ends early, so may
any loop before it have, and it sets the buffer's first word. The count is read from that same word, which
starts at zero, so that the driver cannot unroll the loop.
"""

from oneshade_slang import spirv as op

WGSL = """
fn check_loops()
{
    let wanted = 2u + atomicLoad(&oneshade_channel[0]);
    var turns = 0u;
    while turns < wanted { turns += 1u; }
    if turns < 2u { atomicStore(&oneshade_channel[0], 1u); }
}
"""

# From the SPIR-V specification.
_TYPE_FUNCTION, _FUNCTION_END, _ADD, _LESS, _PHI = 33, 56, 128, 176, 245
_LOOP_MERGE, _SELECTION_MERGE, _BRANCH, _BRANCH_IF = 246, 247, 249, 250


def add_to_spirv(module: op.Module, buffer: int) -> int:
    """Add the function, and return its id."""
    void, boolean, uint = (
        module.type(op.TYPE_VOID),
        module.type(op.TYPE_BOOL),
        module.type(op.TYPE_INT, 32, 0),
    )
    signature, word_pointer = (
        module.type(_TYPE_FUNCTION, void),
        module.type(op.TYPE_POINTER, op.STORAGE_BUFFER, uint),
    )
    zero, one, two = (module.constant(uint, value) for value in range(3))
    check = module.new_id()
    start, test, turn, after, report, end = (module.new_id() for _ in range(6))
    word, held, wanted, turns, more_turns, goes_on, was_cut = (module.new_id() for _ in range(7))
    module.functions[check] = [  # The same as WGSL.
        [op.FUNCTION, void, check, 0, signature],
        [op.LABEL, start],
        [op.ACCESS_CHAIN, word_pointer, word, buffer, zero, zero],
        [op.LOAD, uint, held, word],
        [_ADD, uint, wanted, two, held],
        [_BRANCH, test],
        [op.LABEL, test],
        [_PHI, uint, turns, zero, start, more_turns, turn],
        [_LESS, boolean, goes_on, turns, wanted],
        [_LOOP_MERGE, after, turn, 0],
        [_BRANCH_IF, goes_on, turn, after],
        [op.LABEL, turn],
        [_ADD, uint, more_turns, turns, one],
        [_BRANCH, test],
        [op.LABEL, after],
        [_LESS, boolean, was_cut, turns, two],
        [_SELECTION_MERGE, end, 0],
        [_BRANCH_IF, was_cut, report, end],
        [op.LABEL, report],
        [op.STORE, word, one],
        [_BRANCH, end],
        [op.LABEL, end],
        [op.RETURN],
        [_FUNCTION_END],
    ]
    return check
