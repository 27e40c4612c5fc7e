"""Repairs of every SPIR-V module."""

from oneshade_slang import spirv as op
from oneshade_slang.spirv import Module


def widen_select_conditions(module: Module) -> None:
    """Give each `select` between vectors a flag for each component, as SPIR-V 1.3 demands."""
    if not (booleans := module.find(op.TYPE_BOOL)):
        return
    boolean = booleans[0][1]
    vectors = {name: (component, count) for _, name, component, count in module.find(op.TYPE_VECTOR)}
    flag_types = {count: name for name, (component, count) in vectors.items() if component == boolean}
    # An instruction that has a result begins with that result's type.
    sections = (module.head, *module.functions.values())
    flags = {each[2] for section in sections for each in section if len(each) > 2 and each[1] == boolean}

    for function in module.functions.values():
        for index, select in reversed(list(enumerate(function))):
            if select[0] == op.SELECT and select[1] in vectors and select[3] in flags:
                count = vectors[select[1]][1]
                if count not in flag_types:
                    flag_types[count] = module.new_id()
                    module.head.append([op.TYPE_VECTOR, flag_types[count], boolean, count])
                flag, select[3] = select[3], module.new_id()
                function.insert(
                    index, [op.COMPOSITE_CONSTRUCT, flag_types[count], select[3], *[flag] * count]
                )


def decorate_positions_invariant(module: Module) -> None:
    """Make two pipelines that compute a position alike get the same bits. Slang has no way to ask for it.

    Without that, a pass cannot rely on meeting the very depth that another pass wrote.
    """
    for _, target, *decoration in module.find(op.DECORATE):
        if decoration == [op.BUILT_IN, op.POSITION]:
            module.decorate(target, op.INVARIANT)
