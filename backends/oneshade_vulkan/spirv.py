"""The changes that this backend makes to the compiler's SPIR-V."""

import itertools
import zlib
from array import array

from oneshade_slang.spirv import HEADER_WORDS, ID_BOUND, Instruction, decode, encode

# From the SPIR-V specification.
ENTRY_POINT, TYPE_FLOAT, TYPE_POINTER, CONSTANT, FUNCTION, VARIABLE = 15, 22, 32, 43, 54, 59
EXTENSION, IMPORT, MEMORY_MODEL, CAPABILITY = 10, 11, 14, 17
STORE, DECORATE, RETURN = 62, 71, 253
NAME, EXTENDED, EXECUTION_MODE, FUNCTION_CALL = 5, 12, 16, 57
TYPES = range(19, 34)
NO_POINTERS = (FUNCTION, VARIABLE, 79, 81, 82)  # And those that shuffle, extract and insert components.
OUTPUT, BUILT_IN, POINT_SIZE = 3, 11, 1
FLOAT_ONE = 0x3F800000
MODULE_HEAD = (CAPABILITY, EXTENSION, IMPORT, MEMORY_MODEL, ENTRY_POINT)


def portable_name(entry: str) -> str:
    """An entry point's name in the result of `with_portable_names`."""
    return f"entry{zlib.crc32(entry.encode())}"


def with_portable_names(code: bytes) -> bytes:
    """`code`, with its entry points renamed.

    MoltenVK before 1.3 gives Metal each name as it is, though `vertex` and `fragment` are keywords there.
    """
    words = array("I", code)
    result, end = words[:HEADER_WORDS], HEADER_WORDS
    for opcode, *operands in itertools.takewhile(lambda each: each[0] in MODULE_HEAD, decode(words)):
        end += 1 + len(operands)
        if opcode == ENTRY_POINT:
            name = array("I", operands[2:]).tobytes().partition(b"\0")[0].decode()
            operands[2 : 2 + len(_string(name))] = _string(portable_name(name))
        result.extend(encode(opcode, operands))
    return (result + words[end:]).tobytes()


def with_point_size(code: bytes, entry: str) -> bytes:
    """`code`, in which the vertex shader `entry` sets the point size to 1 unless it sets one itself.

    Vulkan leaves a point's size undefined unless the vertex shader writes it, and WGSL has no way to
    write it, so no one Slang source can serve both. Like every WebGPU on Vulkan, this adds the write.
    """
    words = array("I", code)
    module = list(decode(words))
    name = _string(entry)
    declaration = next(i for i in module if i[0] == ENTRY_POINT and i[3 : 3 + len(name)] == name)
    interface = declaration[3 + len(name) :]
    if any([DECORATE, output, BUILT_IN, POINT_SIZE] in module for output in interface):
        return code

    pointer, one, size = range(words[ID_BOUND], words[ID_BOUND] + 3)
    float32 = next(i[1] for i in module if i[0] == TYPE_FLOAT and i[2] == 32)
    declaration.append(size)
    # Each section of a module has its place: these go before the first of another instruction.
    additions = {
        DECORATE: [[DECORATE, size, BUILT_IN, POINT_SIZE]],
        FUNCTION: [
            [TYPE_POINTER, pointer, OUTPUT, float32],
            [CONSTANT, float32, one, FLOAT_ONE],
            [VARIABLE, pointer, size, OUTPUT],
        ],
    }
    result = words[:HEADER_WORDS]
    result[ID_BOUND] = size + 1
    function = None
    for instruction in module:
        added = additions.pop(instruction[0], [])
        if instruction[0] == FUNCTION:
            function = instruction[2]
        elif instruction[0] == RETURN and function == declaration[2]:
            added = [[STORE, size, one]]
        for opcode, *operands in (*added, instruction):
            result.extend(encode(opcode, operands))
    return result.tobytes()


def only_entry(code: bytes, entry: str) -> bytes:
    """`code` without its other entry points, and the functions and variables that only those use.

    If a module has a variable that a stage never uses, lavapipe 22 reads all of it again for each of its
    functions. That is half of the 190 ms that it takes to build a pipeline for the default material.
    """
    words, head = array("I", code), list[Instruction]()
    functions: dict[int, list[Instruction]] = {}
    section = head
    for instruction in decode(words):
        if instruction[0] == FUNCTION:
            section = functions[instruction[2]] = []
        section.append(instruction)
    name = _string(entry)
    declaration = next(i for i in head if i[0] == ENTRY_POINT and i[3 : 3 + len(name)] == name)
    called = [declaration[2]]
    for function in called:
        called += {i[3] for i in functions[function] if i[0] == FUNCTION_CALL}.difference(called)
    body = [i for function, each in functions.items() if function in called for i in each]

    # A literal may be taken for a variable, which is then kept for nothing.
    used = {word for i in body if i[0] not in NO_POINTERS for word in i[5 if i[0] == EXTENDED else 1 :]}
    gone = {i[2] for i in head if i[0] == VARIABLE}.difference(used, declaration[3 + len(name) :])
    dropped = (i for function in functions.keys() - called for i in functions[function])
    # An instruction that has a result begins with that result's type.
    types = {i[1] for i in head if i[0] in TYPES}
    gone |= {i[2] for i in dropped if len(i) > 2 and i[1] in types}

    def stays(instruction: Instruction) -> bool:
        if instruction[0] == ENTRY_POINT:
            return instruction is declaration
        if instruction[0] in (DECORATE, EXECUTION_MODE):
            return instruction[1] not in gone
        return instruction[0] != NAME and not (instruction[0] == VARIABLE and instruction[2] in gone)

    result = words[:HEADER_WORDS]
    for opcode, *operands in (*filter(stays, head), *body):
        result.extend(encode(opcode, operands))
    return result.tobytes()


def _string(text: str) -> list[int]:
    """Text as operands: ended by a zero byte, and padded to whole words."""
    data = text.encode()
    return list(array("I", data + bytes(4 - len(data) % 4)))
