"""Reads and writes SPIR-V modules. The numbers are those of its specification."""

import functools
from array import array
from collections.abc import Iterable

Instruction = list[int]
"""An opcode, then its operands."""

# Opcodes: of a module's head,
NAME, MEMBER_NAME, STRING, LINE, EXTENSION, IMPORT, EXT_INST = 5, 6, 7, 8, 10, 11, 12
MEMORY_MODEL, ENTRY_POINT, EXECUTION_MODE, CAPABILITY, DECORATE, MEMBER_DECORATE = 14, 15, 16, 17, 71, 72
TYPE_VOID, TYPE_BOOL, TYPE_INT, TYPE_FLOAT, TYPE_VECTOR, TYPE_MATRIX, TYPE_IMAGE = range(19, 26)
TYPE_SAMPLER, TYPE_SAMPLED_IMAGE, TYPE_ARRAY, TYPE_RUNTIME_ARRAY, TYPE_STRUCT = range(26, 31)
TYPE_POINTER, TYPE_FUNCTION, TYPES = 32, 33, range(19, 34)
CONSTANT, CONSTANT_COMPOSITE, CONSTANT_NULL = 43, 44, 46
# of functions and memory,
FUNCTION, PARAMETER, FUNCTION_END, FUNCTION_CALL, VARIABLE, TEXEL_POINTER = 54, 55, 56, 57, 59, 60
LOAD, STORE, ACCESS_CHAIN, ACCESS_CHAINS, ARRAY_LENGTH = 61, 62, 65, (65, 66), 68
SAMPLED_IMAGE, IMAGE_FETCH, IMAGE_READ, IMAGE_WRITE = 86, 95, 98, 99
ATOMIC_ADD, ATOMICS = 234, range(228, 243)
# of values,
VECTOR_SHUFFLE, COMPOSITE_CONSTRUCT, COMPOSITE_EXTRACT, COMPOSITE_INSERT, COPY_OBJECT = range(79, 84)
F_CONVERT, BITCAST, SELECT, COPY_LOGICAL = 115, 124, 169, 400
F_ADD, F_SUB, F_MUL, F_DIV, F_REM = 129, 131, 133, 136, 140
I_ADD, I_SUB, I_NOT_EQUAL, U_LESS, SHIFT_RIGHT, BITWISE_AND, BIT_COUNT = 128, 130, 171, 176, 194, 199, 205
# and of control flow.
PHI, LOOP_MERGE, SELECTION_MERGE, LABEL, BRANCH, BRANCH_IF, SWITCH = range(245, 252)
RETURN, RETURN_VALUE, UNREACHABLE, DISCARDS = 253, 254, 255, (252, 4416, 5380)

BLOCK, ARRAY_STRIDE, BUILT_IN, INVARIANT = 2, 6, 11, 18  # Decorations.
LOCATION, BINDING, DESCRIPTOR_SET, OFFSET = 30, 33, 34, 35
POSITION, POINT_SIZE = 0, 1  # Built-in variables.
INPUT, UNIFORM, OUTPUT, WORKGROUP, PRIVATE, LOCAL, STORAGE_BUFFER = 1, 2, 3, 4, 6, 7, 12  # Storage classes.

_HEADER_WORDS, _VERSION, _ID_BOUND = 5, 1, 3
_BRANCH_TARGETS = {BRANCH: slice(1, 2), BRANCH_IF: slice(2, 4), SWITCH: slice(2, None, 2)}


class Module:
    """A module to edit in place. `head` is all that comes before its functions, and `bytes` encodes it."""

    def __init__(self, code: bytes) -> None:
        words = array("I", code)
        self._header = words[:_HEADER_WORDS]
        self.head, self._body = _read(words[_HEADER_WORDS:], until=FUNCTION)

    @functools.cached_property
    def functions(self) -> dict[int, list[Instruction]]:
        """Each function's instructions, by its id. They are most of a module, so are read only if needed."""
        functions: dict[int, list[Instruction]] = {}
        for instruction in _read(self._body)[0]:
            if instruction[0] == FUNCTION:
                current = functions[instruction[2]] = []
            current.append(instruction)
        return functions

    @functools.cached_property
    def glsl(self) -> int:
        """The id of the instruction set GLSL.std.450, which is imported if it has to be."""
        name = string("GLSL.std.450")
        if not any(each[2:] == name for each in self.find(IMPORT)):
            self.head.insert(self.head.index(self.find(MEMORY_MODEL)[0]), [IMPORT, self.new_id(), *name])
        return next(each[1] for each in self.find(IMPORT) if each[2:] == name)

    def find(self, opcode: int) -> list[Instruction]:
        """The instructions of the head that have this opcode."""
        return [instruction for instruction in self.head if instruction[0] == opcode]

    def types(self) -> dict[int, Instruction]:
        """The declaration of each type, by its id."""
        return {each[1]: each for each in self.head if each[0] in TYPES}

    def member_types(self) -> dict[int, list[int]]:
        """The types of the members of each struct, matrix and array."""
        numbers = {each[2]: each[3] for each in self.find(CONSTANT)}
        return (
            {name: members for _, name, *members in self.find(TYPE_STRUCT)}
            | {name: [column] * count for _, name, column, count in self.find(TYPE_MATRIX)}
            | {name: [item] * numbers[n] for _, name, item, n in self.find(TYPE_ARRAY) if n in numbers}
        )

    def entry_points(self) -> dict[str, Instruction]:
        """Each OpEntryPoint by name. Its operands are a stage, a function, the name, and its variables."""
        return {text(instruction[3:]): instruction for instruction in self.find(ENTRY_POINT)}

    def interface(self, entry: str) -> list[int]:
        """The variables that an entry point declares as its inputs and outputs."""
        return self.entry_points()[entry][3 + len(string(entry)) :]

    def with_callees(self, functions: Iterable[int]) -> list[int]:
        """Some functions, and all that they call at any depth."""
        found = list(functions)
        for name in found:
            found += {each[3] for each in self.functions[name] if each[0] == FUNCTION_CALL}.difference(found)
        return found

    def set_version(self, major: int, minor: int) -> None:
        self._header[_VERSION] = major << 16 | minor << 8

    def new_id(self) -> int:
        self._header[_ID_BOUND] += 1
        return self._header[_ID_BOUND] - 1

    def type(self, opcode: int, *operands: int) -> int:
        """The id of a type, which a module may declare only once."""
        for _, name, *declared in self.find(opcode):
            if declared == list(operands):
                return name
        self.head.append([opcode, self.new_id(), *operands])
        return self.head[-1][1]

    def constant(self, type_: int, value: int) -> int:
        """The id of a new constant of one word."""
        self.head.append([CONSTANT, type_, self.new_id(), value])
        return self.head[-1][2]

    def null(self, type_: int) -> int:
        """The id of a new constant that is all zeros."""
        self.head.append([CONSTANT_NULL, type_, self.new_id()])
        return self.head[-1][2]

    def decorate(self, target: int, *decoration: int) -> None:
        first_type = next(index for index, instruction in enumerate(self.head) if instruction[0] in TYPES)
        self.head.insert(first_type, [DECORATE, target, *decoration])

    def block(self, member: int) -> int:
        """The id of a new struct of one member, which a buffer can hold."""
        self.head.append([TYPE_STRUCT, block := self.new_id(), member])
        self.decorate(block, BLOCK)
        self.head.insert(self.head.index([DECORATE, block, BLOCK]), [MEMBER_DECORATE, block, 0, OFFSET, 0])
        return block

    def __bytes__(self) -> bytes:
        body = b"".join(map(_written, self.functions.values())) if "functions" in vars(self) else self._body
        return b"".join((self._header, _written(self.head), body))


def targets(last: Instruction) -> list[int]:
    """The labels that the last instruction of a block may go to."""
    return last[_BRANCH_TARGETS.get(last[0], slice(0))]


def string(value: str) -> list[int]:
    """Text as operands: ended by a zero byte, and padded to whole words."""
    data = value.encode()
    return list(array("I", data + bytes(4 - len(data) % 4)))


def text(operands: list[int]) -> str:
    """The text that operands begin with."""
    return array("I", operands).tobytes().partition(b"\0")[0].decode()


def _read(words: "array[int]", until: int | None = None) -> tuple[list[Instruction], "array[int]"]:
    """The instructions before the first whose opcode is `until`, and the words that are left."""
    instructions, start = [], 0
    while start < len(words):
        length, opcode = divmod(words[start], 1 << 16)
        if opcode == until:
            break
        instructions.append([opcode, *words[start + 1 : start + length]])
        start += length
    return instructions, words[start:]


def _written(instructions: list[Instruction]) -> bytes:
    words = []
    for instruction in instructions:
        words.append(len(instruction) << 16 | instruction[0])
        words += instruction[1:]
    return array("I", words).tobytes()
