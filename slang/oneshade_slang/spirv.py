"""Reads and writes SPIR-V modules. The numbers are those of its specification."""

import functools
from array import array

Instruction = list[int]
"""An opcode, then its operands."""

NAME, STRING, LINE, EXT_INST, ENTRY_POINT, EXECUTION_MODE = 5, 7, 8, 12, 15, 16
TYPE_BOOL, TYPE_FLOAT, TYPE_VECTOR, TYPE_POINTER, TYPES = 20, 22, 23, 32, range(19, 34)
CONSTANT, FUNCTION, FUNCTION_CALL, VARIABLE, STORE, DECORATE = 43, 54, 57, 59, 62, 71
VECTOR_SHUFFLE, COMPOSITE_CONSTRUCT, COMPOSITE_EXTRACT, COMPOSITE_INSERT = 79, 80, 81, 82
TYPE_VOID, TYPE_INT, LOAD, ACCESS_CHAIN, LABEL, DISCARDS = 19, 21, 61, 65, 248, (252, 4416, 5380)
SELECT, RETURN = 169, 253

BUILT_IN, INVARIANT = 11, 18  # Decorations.
POSITION, POINT_SIZE = 0, 1  # Built-in variables.
OUTPUT, STORAGE_BUFFER = 3, 12  # Storage classes.

_HEADER_WORDS, _VERSION, _ID_BOUND = 5, 1, 3
_CONSTANT_NULL = 46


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

    def find(self, opcode: int) -> list[Instruction]:
        """The instructions of the head that have this opcode."""
        return [instruction for instruction in self.head if instruction[0] == opcode]

    def entry_points(self) -> dict[str, Instruction]:
        """Each OpEntryPoint by name. Its operands are a stage, a function, the name, and its variables."""
        return {text(instruction[3:]): instruction for instruction in self.find(ENTRY_POINT)}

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
        self.head.append([_CONSTANT_NULL, type_, self.new_id()])
        return self.head[-1][2]

    def decorate(self, target: int, *decoration: int) -> None:
        first_type = next(index for index, instruction in enumerate(self.head) if instruction[0] in TYPES)
        self.head.insert(first_type, [DECORATE, target, *decoration])

    def __bytes__(self) -> bytes:
        body = b"".join(map(_written, self.functions.values())) if "functions" in vars(self) else self._body
        return b"".join((self._header, _written(self.head), body))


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
