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


def add_to_spirv(module: op.Module, buffer: int) -> int:
    """Add the function, and return its id."""
    void, boolean = module.type(op.TYPE_VOID), module.type(op.TYPE_BOOL)
    uint, signature = module.type(op.TYPE_INT, 32, 0), module.type(op.TYPE_FUNCTION, void)
    word_pointer = module.type(op.TYPE_POINTER, op.STORAGE_BUFFER, uint)
    zero, one, two = (module.constant(uint, value) for value in range(3))
    check = module.new_id()
    start, test, turn, after, report, end = (module.new_id() for _ in range(6))
    word, held, wanted, turns, more_turns, goes_on, was_cut = (module.new_id() for _ in range(7))
    module.functions[check] = [  # The same as WGSL.
        [op.FUNCTION, void, check, 0, signature],
        [op.LABEL, start],
        [op.ACCESS_CHAIN, word_pointer, word, buffer, zero, zero],
        [op.LOAD, uint, held, word],
        [op.I_ADD, uint, wanted, two, held],
        [op.BRANCH, test],
        [op.LABEL, test],
        [op.PHI, uint, turns, zero, start, more_turns, turn],
        [op.U_LESS, boolean, goes_on, turns, wanted],
        [op.LOOP_MERGE, after, turn, 0],
        [op.BRANCH_IF, goes_on, turn, after],
        [op.LABEL, turn],
        [op.I_ADD, uint, more_turns, turns, one],
        [op.BRANCH, test],
        [op.LABEL, after],
        [op.U_LESS, boolean, was_cut, turns, two],
        [op.SELECTION_MERGE, end, 0],
        [op.BRANCH_IF, was_cut, report, end],
        [op.LABEL, report],
        [op.STORE, word, one],
        [op.BRANCH, end],
        [op.LABEL, end],
        [op.RETURN],
        [op.FUNCTION_END],
    ]
    return check
