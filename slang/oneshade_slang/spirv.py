"""Reads and writes SPIR-V, and mends what Slang writes that is not valid for Vulkan 1.1."""

from array import array
from collections.abc import Iterator

# From the SPIR-V specification.
HEADER_WORDS, ID_BOUND = 5, 3
_TYPE_BOOL, _TYPE_VECTOR, _FUNCTION, _COMPOSITE_CONSTRUCT, _SELECT = 20, 23, 54, 80, 169

Instruction = list[int]
"""An opcode, then its operands."""


def decode(words: "array[int]") -> Iterator[Instruction]:
    """The instructions of a module."""
    start = HEADER_WORDS
    while start < len(words):
        length, opcode = divmod(words[start], 1 << 16)
        yield [opcode, *words[start + 1 : start + length]]
        start += length


def encode(opcode: int, operands: list[int]) -> list[int]:
    """The words of one instruction."""
    return [(len(operands) + 1) << 16 | opcode, *operands]


def with_vector_conditions(code: bytes) -> bytes:
    """`code`, in which a `select` between vectors has a flag for each component, as SPIR-V 1.3 demands."""
    words = array("I", code)
    module = list(decode(words))
    boolean = next((each[1] for each in module if each[0] == _TYPE_BOOL), None)
    vectors = {each[1]: (each[2], each[3]) for each in module if each[0] == _TYPE_VECTOR}
    flags = {each[2] for each in module if len(each) > 2 and each[1] == boolean}  # A type, then a result.
    faulty = [each for each in module if each[0] == _SELECT and each[1] in vectors and each[3] in flags]
    if boolean is None or not faulty:
        return code

    result = words[:HEADER_WORDS]

    def new_id() -> int:
        result[ID_BOUND] += 1
        return result[ID_BOUND] - 1

    flag_types = {count: name for name, (component, count) in vectors.items() if component == boolean}
    missing = sorted({vectors[each[1]][1] for each in faulty} - flag_types.keys())
    for opcode, *operands in module:
        while opcode == _FUNCTION and missing:
            count = missing.pop()
            flag_types[count] = new_id()
            result.extend(encode(_TYPE_VECTOR, [flag_types[count], boolean, count]))
        if opcode == _SELECT and operands[0] in vectors and operands[2] in flags:
            count, flag, operands[2] = vectors[operands[0]][1], operands[2], new_id()
            result.extend(encode(_COMPOSITE_CONSTRUCT, [flag_types[count], operands[2], *[flag] * count]))
        result.extend(encode(opcode, operands))
    return result.tobytes()
