"""Repairs of SPIR-V that depend on the pipeline that it is built into, or that an export must not have."""

import zlib

from oneshade_slang import spirv as op
from oneshade_slang.spirv import Instruction, Module

_FLOAT_ONE = 0x3F800000
# These use no variable, and their literal operands could be mistaken for one.
_USES_NO_VARIABLE = (op.FUNCTION, op.VARIABLE, op.VECTOR_SHUFFLE, op.COMPOSITE_EXTRACT, op.COMPOSITE_INSERT)


def portable_name(entry: str) -> str:
    """An entry point's name after `rename_entries`."""
    return f"entry{zlib.crc32(entry.encode())}"


def rename_entries(module: Module) -> None:
    """Give each entry point its `portable_name`.

    MoltenVK before 1.3 gives Metal each name as it is, though `vertex` and `fragment` are keywords there.
    """
    for name, declaration in module.entry_points().items():
        declaration[3 : 3 + len(op.string(name))] = op.string(portable_name(name))


def write_point_size(module: Module, entry: str) -> None:
    """Have a vertex shader set the point size to 1, unless it sets one itself.

    Vulkan leaves a point's size undefined unless the vertex shader writes it, and WGSL has no way to
    write it, so no one Slang source can serve both. Like every WebGPU on Vulkan, this adds the write.
    """
    declaration = module.entry_points()[entry]
    variables = module.interface(entry)
    if any([op.DECORATE, variable, op.BUILT_IN, op.POINT_SIZE] in module.head for variable in variables):
        return
    float32, size = module.type(op.TYPE_FLOAT, 32), module.new_id()
    one = module.constant(float32, _FLOAT_ONE)
    module.head.append([op.VARIABLE, module.type(op.TYPE_POINTER, op.OUTPUT, float32), size, op.OUTPUT])
    module.decorate(size, op.BUILT_IN, op.POINT_SIZE)
    declaration.append(size)
    function = module.functions[declaration[2]]
    for index in reversed(range(len(function))):
        if function[index][0] == op.RETURN:
            function.insert(index, [op.STORE, size, one])


def keep_only_entry(module: Module, entry: str) -> None:
    """Drop the other entry points, and the functions and variables that only those use.

    Slang can generate one stage alone, but only by doing most of its work again.
    """
    declaration, functions = module.entry_points()[entry], module.functions
    called = module.with_callees([declaration[2]])
    dropped = [each for function in functions.keys() - called for each in functions.pop(function)]

    used = set(module.interface(entry))
    for function in called:
        for each in functions[function]:
            if each[0] not in _USES_NO_VARIABLE:
                used.update(each[5:] if each[0] == op.EXT_INST else each[1:])
    gone = {variable[2] for variable in module.find(op.VARIABLE)} - used
    # An instruction that has a result begins with that result's type.
    types = module.types()
    gone |= {each[2] for each in dropped if len(each) > 2 and each[1] in types}

    def stays(instruction: Instruction) -> bool:
        if instruction[0] == op.ENTRY_POINT:
            return instruction is declaration
        if instruction[0] in (op.DECORATE, op.EXECUTION_MODE):
            return instruction[1] not in gone
        if instruction[0] == op.VARIABLE:
            return instruction[2] not in gone
        return instruction[0] != op.NAME

    module.head = list(filter(stays, module.head))
