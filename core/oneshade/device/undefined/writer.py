"""Writes SPIR-V that works on taints.

A value's taint has the value's shape, with a `uint` in place of each number. Of two, the larger prevails.
"""

import functools

from oneshade_slang import spirv as op

MIN, MAX = 38, 41  # Of GLSL.std.450, unsigned.
_VALUES = (1, *range(41, 53), op.VARIABLE)  # OpUndef, and every kind of constant.


class Writer:
    """Appends instructions to `code`, and knows the type of every value in a module."""

    def __init__(self, module: op.Module) -> None:
        self.module = module
        self.code: list[op.Instruction] = []
        self.types = module.types()
        self.constants = {each[2]: each[3] for each in module.find(op.CONSTANT)}
        values = [each for each in module.head if each[0] in _VALUES]
        values += [each for function in module.functions.values() for each in function if len(each) > 2]
        self.type_of = {each[2]: each[1] for each in values if each[1] in self.types}
        self.names = {each[1]: op.text(each[2:]) for each in module.find(op.NAME)}
        self._functions = {self.names.get(function): function for function in module.functions}
        # Arrays and structs may be declared twice, and the module's own may have a buffer's layout.
        unique = (each for each in self.types.values() if each[0] not in (op.TYPE_ARRAY, op.TYPE_STRUCT))
        self._declared = {(kind, *rest): name for kind, name, *rest in unique}
        self._clean: set[int] = set()
        self.uint = self.declare(op.TYPE_INT, 32, 0)

    def declare(self, opcode: int, *operands: int) -> int:
        """A type, or a constant of the type that is its first operand."""
        if (opcode, *operands) not in self._declared:
            name = self._declared[opcode, *operands] = self.module.new_id()
            if opcode in op.TYPES:
                self.types[name] = [opcode, name, *operands]
            else:
                self.type_of[name] = operands[0]
            self.module.head.append(self.types.get(name) or [opcode, operands[0], name, *operands[1:]])
        return self._declared[opcode, *operands]

    def number(self, value: int) -> int:
        return self.declare(op.CONSTANT, self.uint, value % 2**32)

    def variable(self, type_: int, storage: int = op.LOCAL) -> int:
        """A new variable that starts at zero. A function's has yet to be moved to that function's start."""
        pointer = self.declare(op.TYPE_POINTER, storage, type_)
        name = self.emit(op.VARIABLE, pointer, storage, self.declare(op.CONSTANT_NULL, type_))
        if storage == op.PRIVATE:
            self.module.head.append(self.code.pop())
        return name

    def emit(self, opcode: int, type_: int, *operands: int) -> int:
        name = self.module.new_id()
        self.code.append([opcode, type_, name, *operands])
        self.type_of[name] = type_
        return name

    def glsl(self, number: int, *operands: int) -> int:
        return self.emit(op.EXT_INST, self.type_of[operands[0]], self.module.glsl, number, *operands)

    def load(self, pointer: int) -> int:
        return self.emit(op.LOAD, self.pointee(pointer), pointer)

    def store(self, pointer: int, value: int) -> None:
        self.code.append([op.STORE, pointer, value])

    def call(self, name: str, *arguments: int) -> int:
        """Call a function of undefined.slang. Each argument's bits are taken as its parameter's type."""
        function = self.module.functions[self._functions[f"oneshade_debug_{name}"]]
        types = [each[1] for each in function if each[0] == op.PARAMETER]
        cast = [self.cast(each, type_) for each, type_ in zip(arguments, types, strict=True)]
        return self.emit(op.FUNCTION_CALL, function[0][1], function[0][2], *cast)

    def cast(self, value: int, type_: int) -> int:
        return value if self.type_of[value] == type_ else self.emit(op.BITCAST, type_, value)

    def pointee(self, pointer: int) -> int:
        return self.types[self.type_of[pointer]][3]

    def is_local(self, value: int) -> bool:
        """Whether a value points to memory that its invocation has for itself."""
        kind, _, *rest = self.types[self.type_of[value]]
        return kind == op.TYPE_POINTER and rest[0] in (op.PRIVATE, op.LOCAL)

    def parts(self, type_: int) -> list[int]:
        """The types of a type's components, columns, elements or fields."""
        kind, _, *rest = self.types[type_]
        if kind in (op.TYPE_VECTOR, op.TYPE_MATRIX, op.TYPE_ARRAY):
            return [rest[0]] * (self.constants[rest[1]] if kind == op.TYPE_ARRAY else rest[1])
        return rest if kind == op.TYPE_STRUCT else []

    def size(self, type_: int) -> int:
        return sum(map(self.size, self.parts(type_))) or 1

    def split(self, value: int) -> list[int]:
        parts = enumerate(self.parts(self.type_of[value]))
        if value in self._clean:
            return [self.clean(part) for _, part in parts]
        return [self.emit(op.COMPOSITE_EXTRACT, part, value, index) for index, part in parts]

    def scalars(self, value: int) -> list[int]:
        if self.types[self.type_of[value]][0] < op.TYPE_VECTOR:
            return [value]
        return [scalar for part in self.split(value) for scalar in self.scalars(part)]

    @functools.cache  # noqa: B019
    def taint_type(self, type_: int) -> int:
        kind, parts = self.types[type_][0], [self.taint_type(part) for part in self.parts(type_)]
        if kind == op.TYPE_POINTER and self.types[type_][2] in (op.PRIVATE, op.LOCAL):
            return self.declare(kind, self.types[type_][2], self.taint_type(self.types[type_][3]))
        if kind == op.TYPE_VECTOR:
            return self.declare(kind, self.uint, len(parts))
        if kind in (op.TYPE_MATRIX, op.TYPE_ARRAY):
            self.constants[self.number(len(parts))] = len(parts)
            return self.declare(op.TYPE_ARRAY, parts[0], self.number(len(parts)))
        return self.declare(kind, *parts) if kind == op.TYPE_STRUCT else self.uint

    def clean(self, type_: int) -> int:
        """The taint of a value of this type that follows from no fault."""
        self._clean.add(name := self.declare(op.CONSTANT_NULL, self.taint_type(type_)))
        return name

    def is_clean(self, taint: int) -> bool:
        return taint in self._clean

    def overall(self, *taints: int) -> int:
        """One taint for all the components of several."""
        scalars = (scalar for taint in taints if taint not in self._clean for scalar in self.scalars(taint))
        return functools.reduce(self.joined, scalars, self.clean(self.uint))

    def joined(self, taint: int, other: int) -> int:
        """A taint with another added: to each component its own if they are alike, or else to each all."""
        type_ = self.type_of[taint]
        if other in self._clean:
            return taint
        if type_ == self.type_of[other] and self.types[type_][0] <= op.TYPE_VECTOR:
            return other if taint in self._clean else self.glsl(MAX, taint, other)
        other = self.overall(other)
        if self.types[type_][0] == op.TYPE_VECTOR:
            other = self.emit(op.COMPOSITE_CONSTRUCT, type_, *[other] * len(self.parts(type_)))
        elif type_ != self.uint:
            return self.emit(
                op.COMPOSITE_CONSTRUCT, type_, *[self.joined(p, other) for p in self.split(taint)]
            )
        return self.joined(taint, other)

    def add(self, pointer: int, taint: int) -> None:
        """Add a taint to that which a variable holds."""
        if taint not in self._clean:
            self.store(pointer, self.joined(self.load(pointer), taint))
