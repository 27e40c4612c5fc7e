"""Repairs of every SPIR-V module."""

import struct
from collections.abc import Collection, Iterator

from oneshade_slang import spirv as op
from oneshade_slang.spirv import Instruction, Module

_BASES = (4424, 4425)  # Built-in variables.
_FLOAT16, _DRAW_PARAMETERS, _VARYINGS16, _BUFFERS16 = 9, 4427, 4436, (4433, 4434)  # Capabilities.

# The operands that name types, where that is not just the first. Vectors, matrices and all arrays have one.
_TYPE_OPERANDS = {
    **dict.fromkeys(op.TYPES, slice(0)),
    **dict.fromkeys(range(op.TYPE_VECTOR, op.TYPE_STRUCT), slice(2, 3)),
    **dict.fromkeys((op.TYPE_STRUCT, op.TYPE_FUNCTION), slice(2, None)),
    op.TYPE_POINTER: slice(3, 4),
    op.FUNCTION: slice(1, None, 3),
}


def lower_version(module: Module) -> None:
    """Turn SPIR-V 1.4 into the 1.3 that Vulkan 1.1 takes.

    Asked for 1.3 itself, Slang makes an `Atomic`'s load and store plain ones, and its exchange invalid.
    """
    module.set_version(1, 3)
    varyings = {each[2] for each in module.find(op.VARIABLE) if each[3] in (op.INPUT, op.OUTPUT)}
    _keep_in_interfaces(module, varyings)
    _withdraw(module, "SPV_KHR_storage_buffer_storage_class")
    # Pointers need no stride without arithmetic, and one makes SwiftShader forget that of a matrix's columns.
    pointers = {each[1] for each in module.find(op.TYPE_POINTER)}
    module.head = [each for each in module.head if each[0] != op.DECORATE or each[1] not in pointers]

    types, members = _result_types(module), module.member_types()

    def by_members(instruction: Instruction) -> Iterator[Instruction]:
        """A copy or a select of a struct, array or matrix, as one for each member."""
        opcode, type_, result, *operands = instruction
        flag, values = operands[:-2], operands[-2:]
        if opcode == op.COPY_LOGICAL and types[values[0]] == type_:
            yield [op.COPY_OBJECT, *instruction[1:]]
        elif type_ not in members:
            yield instruction
        else:
            parts = [module.new_id() for _ in members[type_]]
            for index, (part, member) in enumerate(zip(parts, members[type_], strict=True)):
                taken = [module.new_id() for _ in values]
                for name, value in zip(taken, values, strict=True):
                    types[name] = members[types[value]][index]
                    yield [op.COMPOSITE_EXTRACT, types[name], name, value, index]
                yield from by_members([opcode, member, part, *flag, *taken])
            yield [op.COMPOSITE_CONSTRUCT, type_, result, *parts]

    for function in module.functions.values():
        for index in reversed(range(len(function))):
            if function[index][0] in (op.COPY_LOGICAL, op.SELECT):
                function[index : index + 1] = by_members(function[index])


def widen_half_types(module: Module) -> None:
    """Compute `half` as `float`. One whose bits matter, in a buffer or a cast, is left for the gate."""
    halves = {each[1] for each in module.find(op.TYPE_FLOAT) if each[2:] == [16]}  # Not bfloat16.
    if not halves or any([op.CAPABILITY, each] in module.head for each in _BUFFERS16):
        return
    halves |= {name for _, name, component, _ in module.find(op.TYPE_VECTOR) if component in halves}
    types, definitions = _result_types(module), _definitions(module)
    if any(each[0] == op.BITCAST and halves & {each[1], types[each[3]]} for each in definitions):
        return
    for each in definitions:
        if each[0] == op.TYPE_FLOAT and each[1] in halves:
            each[2] = 32
        elif each[0] == op.CONSTANT and each[1] in halves:
            value = struct.unpack("<e", each[3].to_bytes(2, "little"))
            each[3] = int.from_bytes(struct.pack("<f", *value), "little")
        elif each[0] == op.F_CONVERT:
            each[0] = op.COPY_OBJECT
    _withdraw(module, "SPV_KHR_16bit_storage", _FLOAT16, _VARYINGS16)

    declared: dict[tuple[int, ...], int] = {}
    merged: dict[int, int] = {}  # Some types are now others' doubles, which SPIR-V forbids.
    for each in definitions:
        places = _TYPE_OPERANDS.get(each[0], slice(1, 2))
        each[places] = [merged.get(name, name) for name in each[places]]
        if each[0] in (op.TYPE_FLOAT, op.TYPE_VECTOR, op.TYPE_MATRIX, op.TYPE_FUNCTION):
            merged[each[1]] = declared.setdefault((each[0], *each[2:]), each[1])
    _drop(module, {name for name, first in merged.items() if name != first})


def keep_bases_in_ids(module: Module) -> None:
    """Count `SV_VertexID` and `SV_InstanceID` from a draw's first, as WGSL does. Slang subtracts that."""
    marks = [each for each in module.find(op.DECORATE) if each[2] == op.BUILT_IN and each[3] in _BASES]
    if not (bases := {each[1] for each in marks}):
        return
    definitions = _definitions(module)
    loaded = {each[2] for each in definitions if each[0] == op.LOAD and each[3] in bases}
    subtractions = [each for each in definitions if each[0] == op.I_SUB and each[4] in loaded]
    if len(subtractions) < len(loaded):  # The author reads a base too, which is left for the gate.
        return
    for each in subtractions:
        each[:] = [op.COPY_OBJECT, *each[1:4]]
    for function in module.functions.values():
        function[:] = [each for each in function if each[0] != op.LOAD or each[2] not in loaded]
    _keep_in_interfaces(module, {each[2] for each in module.find(op.VARIABLE)} - bases)
    _drop(module, bases)
    _withdraw(module, "SPV_KHR_shader_draw_parameters", _DRAW_PARAMETERS)


def cast_returned_integers(module: Module) -> None:
    """Cast an integer that is returned with the wrong sign, as one from `__intrinsic_op(0)` may be."""
    integers, types = {each[1] for each in module.find(op.TYPE_INT)}, _result_types(module)
    for function in (each for each in module.functions.values() if each[0][1] in integers):
        for index, each in reversed(list(enumerate(function))):
            if each[0] == op.RETURN_VALUE and types[each[1]] != function[0][1]:
                value, each[1] = each[1], module.new_id()
                function.insert(index, [op.BITCAST, function[0][1], each[1], value])


def zero_statics(module: Module) -> None:
    """Start a `static` that has no initialiser at zero, as HLSL and WGSL do."""
    for variable in [each for each in module.find(op.VARIABLE) if each[3:] == [op.PRIVATE]]:
        module.head.remove(variable)
        module.head.append([*variable, module.null(module.types()[variable[1]][3])])


def widen_select_conditions(module: Module) -> None:
    """Give each `select` between vectors a flag for each component, as SPIR-V 1.3 demands."""
    if not (booleans := module.find(op.TYPE_BOOL)):
        return
    boolean = booleans[0][1]
    vectors = {name: count for _, name, _, count in module.find(op.TYPE_VECTOR)}
    flags = {name for name, type_ in _result_types(module).items() if type_ == boolean}

    for function in module.functions.values():
        for index, select in reversed(list(enumerate(function))):
            if select[0] == op.SELECT and select[1] in vectors and select[3] in flags:
                count, flag = vectors[select[1]], select[3]
                type_, select[3] = module.type(op.TYPE_VECTOR, boolean, count), module.new_id()
                function.insert(index, [op.COMPOSITE_CONSTRUCT, type_, select[3], *[flag] * count])


def decorate_positions_invariant(module: Module) -> None:
    """Make two pipelines that compute a position alike get the same bits. Slang has no way to ask for it.

    Without that, a pass cannot rely on meeting the very depth that another pass wrote.
    """
    for _, target, *decoration in module.find(op.DECORATE):
        if decoration == [op.BUILT_IN, op.POSITION]:
            module.decorate(target, op.INVARIANT)


def _definitions(module: Module) -> list[Instruction]:
    """All from the first type on. Of those, any other that has a result begins with that result's type."""
    first = next(index for index, each in enumerate(module.head) if each[0] in op.TYPES)
    return module.head[first:] + [each for function in module.functions.values() for each in function]


def _result_types(module: Module) -> dict[int, int]:
    types = module.types()
    results = (each for each in _definitions(module) if len(each) > 2 and each[0] not in op.TYPES)
    return {each[2]: each[1] for each in results if each[1] in types}


def _keep_in_interfaces(module: Module, variables: Collection[int]) -> None:
    for name, entry in module.entry_points().items():
        first = 3 + len(op.string(name))
        entry[first:] = [variable for variable in entry[first:] if variable in variables]


def _drop(module: Module, names: Collection[int]) -> None:
    """Drop types or variables, with their names and decorations."""
    places = {**dict.fromkeys((op.NAME, op.DECORATE, *op.TYPES), 1), op.VARIABLE: 2}
    kept = (each for each in module.head if each[0] not in places or each[places[each[0]]] not in names)
    module.head = list(kept)


def _withdraw(module: Module, extension: str, *capabilities: int) -> None:
    gone = [[op.EXTENSION, *op.string(extension)], *([op.CAPABILITY, each] for each in capabilities)]
    module.head = [each for each in module.head if each not in gone]
