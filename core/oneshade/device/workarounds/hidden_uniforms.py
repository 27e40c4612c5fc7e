"""Hides from the driver which uniforms a shader reads, as the library's `opaque_zero` does by hand.

Each uniform buffer becomes an array of one. The index is the count of the bits of its first word, over 64:
a zero that Mesa cannot see through, and that LLVM then folds away.
"""

import re

from oneshade_slang import spirv as op
from oneshade_slang.spirv import Module
from oneshade_slang.wgsl import STRUCT, element

_WGSL_UNIFORM = re.compile(r"var<uniform> (\w+) : (\w+);")
_FIRST_FIELD = re.compile(r"(\w+) : (.*),")
_LARGEST_UNIFORM = 1 << 16


def hide_in_wgsl(wgsl: str) -> str:
    structs = dict(STRUCT.findall(wgsl))
    for name, block in _WGSL_UNIFORM.findall(wgsl):
        word, type_ = f"{name}[0]", block
        while type_ in structs or "<" in type_:
            if field := _FIRST_FIELD.search(structs.get(type_, "")):
                word, type_ = f"{word}.{field[1]}", field[2]
            else:
                word, type_ = f"{word}[0]", element(type_)
        if block in structs:
            zero = f"countOneBits(bitcast<u32>({word})) >> 6u"
            wgsl = re.sub(rf"(?<!\.)\b{name}\b(?! :)", f"{name}[{zero}]", wgsl)
            wgsl = wgsl.replace(f" {name} : {block};", f" {name} : array<{block}, 1>;")
    return wgsl


def hide_in_spirv(module: Module) -> None:
    declared = module.types()
    uint = module.type(op.TYPE_INT, 32, 0)
    zero, one, six = (module.constant(uint, value) for value in (0, 1, 6))
    for variable in [each for each in module.find(op.VARIABLE) if each[3] == op.UNIFORM]:
        _, pointer, name, _ = variable
        block = scalar = declared[pointer][3]
        first_word = [zero, zero]
        while declared[scalar][0] not in (op.TYPE_INT, op.TYPE_FLOAT):
            scalar, first_word = declared[scalar][2], [*first_word, zero]

        array = module.new_id()
        module.head = [each for each in module.head if each not in (variable, [op.DECORATE, block, op.BLOCK])]
        module.head.append([op.TYPE_ARRAY, array, block, one])
        wrapper = module.type(op.TYPE_POINTER, op.UNIFORM, module.block(array))
        module.head.append([op.VARIABLE, wrapper, name, op.UNIFORM])
        module.decorate(array, op.ARRAY_STRIDE, _LARGEST_UNIFORM)

        scalar_pointer = module.type(op.TYPE_POINTER, op.UNIFORM, scalar)
        for function in module.functions.values():
            for at, use in reversed(list(enumerate(function))):
                if use[0] in (op.LOAD, op.ACCESS_CHAIN) and use[3] == name:
                    place, word, bits, count, index, use[3] = (module.new_id() for _ in range(6))
                    function[at:at] = [
                        [op.ACCESS_CHAIN, scalar_pointer, place, name, *first_word],
                        [op.LOAD, scalar, word, place],
                        [op.BITCAST, uint, bits, word],
                        [op.BIT_COUNT, uint, count, bits],
                        [op.SHIFT_RIGHT, uint, index, count, six],
                        [op.ACCESS_CHAIN, pointer, use[3], name, zero, index],
                    ]
