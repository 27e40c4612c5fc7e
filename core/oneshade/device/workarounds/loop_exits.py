"""Gives loops a second way out, at the top, which is never taken.

Lavapipe 22 and SwiftShader go on computing a loop for lanes that have left it, and give them the results of
the last turn that any lane took. A lane keeps its own only where two ways out bring different values, or if
it left before anything was computed. So `do`-`while`, or a lone `break` or `return`, gives wrong values.
"""

import re

from oneshade_slang import spirv as op
from oneshade_slang.spirv import Instruction, Module

_Blocks = dict[int, list[Instruction]]

# Unless its first statement is a test that leaves it, and that reads no buffer.
_WGSL_LOOP = re.compile(r"for\(;;\)(?!\s*\{\s*if\([^[\n]*\)\s*\{\s*(?:\}\s*else\s*\{\s*)?break;)")

_HANDLES = (op.TYPE_IMAGE, op.TYPE_SAMPLER, op.TYPE_SAMPLED_IMAGE, op.TYPE_POINTER)  # No variable holds one.
# The operands that are not ids, and could be mistaken for one.
_LITERALS = {
    op.LINE: slice(None),
    op.EXT_INST: slice(4, 5),
    op.COMPOSITE_EXTRACT: slice(4, None),
    op.COMPOSITE_INSERT: slice(5, None),
    op.VECTOR_SHUFFLE: slice(5, None),
    op.IMAGE_FETCH: slice(5, 6),
    op.SWITCH: slice(2, None),
}


def add_to_wgsl(wgsl: str) -> str:
    return _WGSL_LOOP.sub("for(var turns = 0u; turns != 1u; turns += 2u)", wgsl)


def add_to_spirv(module: Module) -> None:
    for function in module.functions.values():
        blocks: _Blocks = {0: []}
        for instruction in function[:-1]:
            label = instruction[1] if instruction[0] == op.LABEL else next(reversed(blocks))
            blocks.setdefault(label, []).append(instruction)
        for header, block in blocks.items():
            if [each[0] for each in block[-2:]] == [op.LOOP_MERGE, op.BRANCH]:
                merge = block[-2][1]
                has_results = _carry_out(module, blocks, header, merge)
                if has_results or not _tests_first(module, blocks, header, merge):
                    _add_exit(module, block, blocks[merge], result=function[0][1])
        function[:-1] = [instruction for block in blocks.values() for instruction in block]


def _tests_first(module: Module, blocks: _Blocks, label: int, merge: int) -> bool:
    """Whether a loop can be left before it changes anything, or reads a word that a driver may use again."""
    buffers = [
        [op.ACCESS_CHAIN, each[1]] for each in module.find(op.TYPE_POINTER) if each[2] == op.STORAGE_BUFFER
    ]
    while not any(each[0] in (op.STORE, op.FUNCTION_CALL) or each[:2] in buffers for each in blocks[label]):
        if len(targets := op.targets(blocks[label][-1])) != 1:
            return any(blocks[target][-1] == [op.BRANCH, merge] for target in targets)
        if (label := targets[0]) == merge or blocks[label][-2][0] == op.LOOP_MERGE:
            break
    return False


def _carry_out(module: Module, blocks: _Blocks, header: int, merge: int) -> bool:
    """Pass what a loop computes to the code after it in variables. Return whether there was any."""
    inside = [header]
    for label in inside:
        inside += set(op.targets(blocks[label][-1])).difference(inside, [merge])
    kinds = {each[1]: each[0] for each in module.head if each[0] in op.TYPES}
    made = {
        each[2]: (blocks[label], each)
        for label in inside
        for each in blocks[label]
        if each[1:] and each[1] in kinds
    }
    reloads: dict[int, Instruction] = {}

    def carried(name: int) -> int:
        if name in made and name not in reloads:
            block, instruction = made[name]
            opcode, type_, _, *operands = instruction
            if kinds[type_] in _HANDLES:
                reloads[name] = [opcode, type_, module.new_id(), *map(carried, operands)]
            else:
                variable = _variable(module, type_)
                block.insert(block.index(instruction) + 1, [op.STORE, variable, name])
                reloads[name] = [op.LOAD, type_, module.new_id(), variable]
        return reloads[name][2] if name in reloads else name

    for each in (each for label in blocks.keys() - {0, *inside} for each in blocks[label]):
        literals = range(len(each))[_LITERALS.get(each[0], slice(0))]
        each[1:] = [word if place in literals else carried(word) for place, word in enumerate(each[1:], 1)]
    blocks[merge][1:1] = reloads.values()
    return bool(reloads)


def _add_exit(module: Module, header: list[Instruction], merge: list[Instruction], result: int) -> None:
    """The same as in WGSL. `result` is the function's type."""
    uint = module.type(op.TYPE_INT, 32, 0)
    turns, (held, more, goes_on) = _variable(module, uint), (module.new_id() for _ in range(3))
    loop_merge, (_, body) = header[-2:]
    header[-2:] = [
        [op.LOAD, uint, held, turns],
        [op.I_ADD, uint, more, held, module.constant(uint, 2)],
        [op.STORE, turns, more],
        [op.I_NOT_EQUAL, module.type(op.TYPE_BOOL), goes_on, held, module.constant(uint, 1)],
        loop_merge,
        [op.BRANCH_IF, goes_on, body, merge[0][1]],
    ]
    if merge[-1] == [op.UNREACHABLE]:
        is_void = result == module.type(op.TYPE_VOID)
        merge[-1] = [op.RETURN] if is_void else [op.RETURN_VALUE, module.null(result)]


def _variable(module: Module, type_: int) -> int:
    pointer, zero = module.type(op.TYPE_POINTER, op.PRIVATE, type_), module.null(type_)
    module.head.append([op.VARIABLE, pointer, module.new_id(), op.PRIVATE, zero])
    return module.head[-1][2]
