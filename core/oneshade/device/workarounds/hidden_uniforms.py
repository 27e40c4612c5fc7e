"""Hides from the driver which uniforms a shader reads, as the library's `opaque_zero` does by hand.

Each uniform buffer becomes an array of one. The index is the count of the bits of its first word, over 64:
a zero that Mesa cannot see through, and that LLVM then folds away.
"""

import re

from oneshade_slang import spirv as op
from oneshade_slang.repairs.expressions import element
from oneshade_slang.spirv import Module
from oneshade_slang.stages import WGSL_STRUCT

_WGSL_UNIFORM = re.compile(r"var<uniform> (\w+) : (\w+);")
_FIRST_FIELD = re.compile(r"(\w+) : (.*),")

# From the SPIR-V specification.
_TYPE_ARRAY, _TYPE_STRUCT, _MEMBER_DECORATE, _BITCAST, _SHIFT_RIGHT, _BIT_COUNT = 28, 30, 72, 124, 194, 205
_UNIFORM, _BLOCK, _ARRAY_STRIDE, _OFFSET = 2, 2, 6, 35
_LARGEST_UNIFORM = 1 << 16


def hide_in_wgsl(wgsl: str) -> str:
    structs = dict(WGSL_STRUCT.findall(wgsl))
    for name, block in _WGSL_UNIFORM.findall(wgsl):
        word, type_ = f"{name}[0]", block
        while type_ in structs or "<" in type_:
            if field := _FIRST_FIELD.search(structs.get(type_, "")):
                word, type_ = f"{word}.{field[1]}", field[2]
            else:
                word, type_ = f"{word}[0]", element(type_)
        if block in structs:
            wgsl = re.sub(
                rf"(?<!\.)\b{name}\b(?! :)", f"{name}[countOneBits(bitcast<u32>({word})) >> 6u]", wgsl
            )
            wgsl = wgsl.replace(f" {name} : {block};", f" {name} : array<{block}, 1>;")
    return wgsl


def hide_in_spirv(module: Module) -> None:
    declared = {each[1]: each for each in module.head if each[0] in op.TYPES}
    uint = module.type(op.TYPE_INT, 32, 0)
    zero, one, six = (module.constant(uint, value) for value in (0, 1, 6))
    for variable in [each for each in module.find(op.VARIABLE) if each[3] == _UNIFORM]:
        _, pointer, name, _ = variable
        block = scalar = declared[pointer][3]
        first_word = [zero, zero]
        while declared[scalar][0] not in (op.TYPE_INT, op.TYPE_FLOAT):
            scalar, first_word = declared[scalar][2], [*first_word, zero]

        array, wrapper = module.new_id(), module.new_id()
        module.head = [each for each in module.head if each not in (variable, [op.DECORATE, block, _BLOCK])]
        module.head += [[_TYPE_ARRAY, array, block, one], [_TYPE_STRUCT, wrapper, array]]
        module.head.append([op.VARIABLE, module.type(op.TYPE_POINTER, _UNIFORM, wrapper), name, _UNIFORM])
        module.decorate(array, _ARRAY_STRIDE, _LARGEST_UNIFORM)
        module.decorate(wrapper, _BLOCK)
        module.head.insert(
            module.head.index([op.DECORATE, wrapper, _BLOCK]), [_MEMBER_DECORATE, wrapper, 0, _OFFSET, 0]
        )

        scalar_pointer = module.type(op.TYPE_POINTER, _UNIFORM, scalar)
        for function in module.functions.values():
            for at, use in reversed(list(enumerate(function))):
                if use[0] in (op.LOAD, op.ACCESS_CHAIN) and use[3] == name:
                    place, word, bits, count, index, use[3] = (module.new_id() for _ in range(6))
                    function[at:at] = [
                        [op.ACCESS_CHAIN, scalar_pointer, place, name, *first_word],
                        [op.LOAD, scalar, word, place],
                        [_BITCAST, uint, bits, word],
                        [_BIT_COUNT, uint, count, bits],
                        [_SHIFT_RIGHT, uint, index, count, six],
                        [op.ACCESS_CHAIN, pointer, use[3], name, zero, index],
                    ]
