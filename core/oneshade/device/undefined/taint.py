"""Follows each undefined result through a shader, and reports it only if it comes to matter.

Every value has a taint beside it, which names the first fault that it follows from. Taint goes wherever the
value does, so it is lost with what `select` or a branch throws away, but not in `max` or a comparison. An
invocation reports the one that reaches an output, a buffer, an `assert` or a `discard`.
"""

import functools
from collections.abc import Sequence

import msgspec
import numpy as np

from oneshade.device.undefined import flow, rules
from oneshade.device.undefined import writer as w
from oneshade.plumbing.sources import is_built_in
from oneshade_slang import Origin, Program, Site, Source
from oneshade_slang import spirv as op
from oneshade_slang.origins import spirv_files
from oneshade_slang.source import CALL_OF

# From the SPIR-V specification.
_EXTRACT_AT, _INSERT_AT, _IS_NAN, _IS_INF, _OR, _AND = 77, 78, 156, 157, 166, 167
_EQUALITIES = range(180, 184)
_IMAGE_QUERY, _SIZE_OF_MIP, _SIZE, _MIPS, _HAS_MIP = 50, 103, 104, 106, 2
_MODF, _FREXP = rules.GLSL + 35, rules.GLSL + 51
# Of the operations that only move components, how many operands are values. The rest are literals.
_MOVES = {op.VECTOR_SHUFFLE: 2, op.COMPOSITE_CONSTRUCT: None, op.COMPOSITE_EXTRACT: 1}
_MOVES |= {op.COMPOSITE_INSERT: 2, op.COPY_OBJECT: 1}
# Of others that have a literal among their operands, where it is.
_LITERALS = dict.fromkeys((87, 88, op.IMAGE_FETCH, op.IMAGE_READ), 2) | dict.fromkeys((89, 90, 96, 97), 3)
_LITERALS |= {op.ARRAY_LENGTH: 1, op.FUNCTION_CALL: 0}

_NO_SITE = -(2**31)
_MOST_FOLLOWED = 100  # Numbers that one branch may set.
_DEBUG = "oneshade_debug"  # How the debug build's own names start.
_GENERATED = (CALL_OF, "<entry points>", "<specialization>", "<debug build>")


@functools.lru_cache(maxsize=64)
def instrumented(program: Program) -> Program:
    """A debug build for SPIR-V that also reports undefined results, at the lines of a user's files."""
    module = op.Module(program.code)
    if not (users := _users_files(module)):
        return program
    shader = _Shader(module, users, program.sites)
    module.head.insert(0, [op.CAPABILITY, _IMAGE_QUERY])
    for entry in shader.entries:
        shader.function(entry)
    key = f"{program.key} with {len(shader.sites)} sites"
    return msgspec.structs.replace(program, code=bytes(module), key=key, sites=tuple(shader.sites))


def _users_files(module: op.Module) -> dict[int, str]:
    """A user's files, by their OpStrings. In a `Function` of built-in code alone, all count."""
    used = {each[1] for function in module.functions.values() for each in function if each[0] == op.LINE}
    files = {name: file for name, file in spirv_files(module).items() if name in used}
    written = {name: file for name, file in files.items() if not file.startswith(_GENERATED)}
    users = {name: file for name, file in written.items() if not is_built_in(Source("", file))}
    return written if not users and any(file.startswith(CALL_OF) for file in files.values()) else users


class _Shader(w.Writer):
    """What a module's functions share. Rules apply on users' lines, and in the `watched` that those call."""

    def __init__(self, module: op.Module, users: dict[int, str], sites: Sequence[Site]) -> None:
        super().__init__(module)
        self.users, self.sites = users, list(sites)
        self.entries = [entry[2] for entry in module.entry_points().values()]
        placed = (pair for code in module.functions.values() for pair in flow.with_lines(code, users))
        self.watched = module.with_callees(
            {each[3] for each, line in placed if line and each[0] == op.FUNCTION_CALL}
        )
        own = {name for name in module.functions if self.names.get(name, "").startswith(_DEBUG)}
        self._untouched = module.with_callees(own)
        self.globals, self.nans = {}, set()
        for each in list(module.head):
            if each[0] == op.VARIABLE and self.names.get(each[2]) == f"{_DEBUG}_faults":
                module.head.remove(each)  # Slang cannot have it start at zero.
                module.head.append([*each[:4], self.declare(op.CONSTANT_NULL, self.pointee(each[2]))])
            elif each[0] == op.VARIABLE and each[3] == op.PRIVATE:
                self.globals[each[2]] = self.variable(self.taint_type(self.pointee(each[2])), op.PRIVATE)
            elif each[0] == op.CONSTANT and self.types[each[1]][::2] == [op.TYPE_FLOAT, 32]:
                self.nans |= {each[2]} if np.isnan(np.uint32(each[3]).view(np.float32)) else set()
            elif each[0] == op.CONSTANT_COMPOSITE and self.nans.intersection(each[3:]):
                self.nans.add(each[2])
        self.reached = self.variable(self.uint, op.PRIVATE)
        self._instrumented: dict[int, _Function] = {}

    def function(self, name: int) -> "_Function | None":
        """A function, instrumented when it is first called, so that sites are in the order of the code."""
        if name in self._untouched:
            return None
        if name not in self._instrumented:
            caller, self.code = self.code, []
            self._instrumented[name] = _Function(self, name)
            self.module.functions[name], self.code = self.code, caller
        return self._instrumented[name]

    def acts(self, name: int) -> bool:
        function = self.function(name)
        return function is not None and function.acts


class _Function:
    """Instruments a function.

    It gains parameters: the taint of each that it has, a place for its result's, and a site. (Over as many
    static variables, lavapipe takes minutes.) A library's function has no sites of its own. Each user's call
    gets one for each of its `texts`, and passes the first.
    """

    def __init__(self, shader: _Shader, name: int) -> None:
        self._shader, self._name, code = shader, name, shader.module.functions[name]
        self._flow = flow.Flow(shader, code, shader.acts)
        self._taints = dict(shader.globals)  # That of a local pointer points to the taint of what is there.
        self._addresses: dict[int, int] = {}  # The taint of each pointer's indices.
        self._merges: dict[int, tuple[list[int], int]] = {}
        self._offsets: dict[object, int] = {}
        self._line: Origin | None = None
        self.texts: list[str] = []
        self.acts = any(map(self._flow.is_effect, code))

        body = next(at for at, each in enumerate(code) if each[0] == op.LABEL) + 1
        self._parameters = [each[2] for each in code[:body] if each[0] == op.PARAMETER]
        shader.code += code[: body - 1]
        if name not in shader.entries:
            self._add_parameters(code[0])
        head, shader.code = [*shader.code, code[body - 1]], []
        # The taint of branches that decide more than some variables. With no effects, it goes to the results.
        self._steered = shader.reached if self.acts else shader.variable(shader.uint)
        self._steers = any(each[0] in (op.BRANCH_IF, op.SWITCH) for each in code)
        for each, self._line in flow.with_lines(code[body:], shader.users):
            self._before(each)
            shader.code.append(each)
            self._after(each)
        shader.code = head + sorted(shader.code, key=lambda each: each[0] != op.VARIABLE)

    def _add_parameters(self, declaration: op.Instruction) -> None:
        s = self._shader
        result = s.declare(op.TYPE_POINTER, op.LOCAL, s.taint_type(declaration[1]))
        types = [*(s.taint_type(s.type_of[each]) for each in self._parameters), result, s.uint]
        *taints, self._result, self._first_site = (s.emit(op.PARAMETER, each) for each in types)
        self._taints.update(zip(self._parameters, taints, strict=True))
        declaration[4] = s.declare(op.TYPE_FUNCTION, *s.types[declaration[4]][2:], *types)

    def _taint(self, value: int) -> int:
        s = self._shader
        if value in s.nans and self._line:
            s.sites.append(Site("undefined", *self._line, rules.NAN))
            return s.joined(s.clean(s.type_of[value]), s.number(~(len(s.sites) - 1)))
        return self._taints.get(value) or s.clean(s.type_of[value])

    def _address(self, pointer: int) -> int:
        return self._addresses.get(pointer) or self._shader.clean(self._shader.uint)

    def _steer(self, taint: int) -> None:
        self._steers |= not self._shader.is_clean(taint)
        self._shader.add(self._steered, taint)

    def _taint_all(self, variables: list[int], taint: int) -> None:
        """What decides as much as a path's state is taken to matter, as following it slows compiling."""
        s = self._shader
        is_much = sum(s.size(s.pointee(each)) for each in variables) > _MOST_FOLLOWED
        for variable in [s.reached] if is_much else map(self._taints.__getitem__, variables):
            s.add(variable, taint)

    def _before(self, each: op.Instruction) -> None:
        """What has to come before an instruction, which may end its block."""
        s, opcode = self._shader, each[0]
        if opcode in op.ACCESS_CHAINS:
            self._access_chain(each)
        elif opcode == op.FUNCTION_CALL and (callee := s.function(each[3])):
            name = f", in {s.names[each[3]]}" if self._line and each[3] in s.names else ""
            site = self._site(each[3], [text + name for text in callee.texts])
            each += [*map(self._taint, each[4:]), s.variable(s.taint_type(each[1])), site]
        elif opcode in (op.BRANCH_IF, op.SWITCH):
            self._branch(each)
        elif opcode in op.DISCARDS or (opcode == op.RETURN and self._name in s.entries):
            s.call("reached", s.load(s.reached))
        elif opcode in (op.RETURN, op.RETURN_VALUE):
            steered = s.load(self._steered) if self._steers and not self.acts else s.clean(s.uint)
            self._taint_all(list(filter(s.is_local, self._parameters)), steered)
            if opcode == op.RETURN_VALUE:
                s.store(self._result, s.joined(self._taint(each[1]), steered))

    def _after(self, each: op.Instruction) -> None:
        s, opcode = self._shader, each[0]
        if opcode == op.VARIABLE:
            self._taints[each[2]] = s.variable(s.taint_type(s.pointee(each[2])))
        elif opcode == op.LABEL and each[1] in self._merges:
            self._taint_all(*self._merges[each[1]])
        elif opcode == op.STORE and s.is_local(each[1]):
            s.store(self._taints[each[1]], self._taint(each[2]))
            self._steer(self._address(each[1]))
        elif opcode == op.FUNCTION_CALL and s.names.get(each[3]) == f"{_DEBUG}.open":
            s.add(s.reached, self._taint(each[4]))  # An assertion's condition.
        elif opcode == op.FUNCTION_CALL and s.function(each[3]):
            self._taints[each[2]] = s.load(each[-2])
        elif self._flow.is_effect(each) and opcode not in op.DISCARDS:
            operands = {op.STORE: each[1:3], op.IMAGE_WRITE: each[1:4]}.get(opcode, each[1:])
            values = [operand for operand in operands if operand in s.type_of]
            s.add(s.reached, s.overall(*map(self._taint, values), *map(self._address, values)))
        elif opcode == op.LOAD:
            held = s.load(self._taints[each[3]]) if s.is_local(each[3]) else s.clean(each[1])
            self._taints[each[2]] = s.joined(held, self._address(each[3]))
        elif len(each) > 3 and each[1] in s.types and opcode not in op.ACCESS_CHAINS:
            self._taints[each[2]] = self._operation(each)

    def _branch(self, branch: op.Instruction) -> None:
        """The condition's taint goes to the variables that the branch sets, or might have."""
        s = self._shader
        if s.is_clean(taint := self._taint(branch[1])):
            return
        # A merge has to stay next to its branch.
        merge = [s.code.pop()] if s.code[-1][0] in (op.LOOP_MERGE, op.SELECTION_MERGE) else []
        variables = self._flow.chosen_by(branch, merge[0][1]) if merge else None
        if variables is None:
            self._steer(taint)
        else:
            self._merges[merge[0][1]] = sorted(variables), taint
        s.code += merge

    def _access_chain(self, chain: op.Instruction) -> None:
        s, (_, _, pointer, base, *indices) = self._shader, chain
        type_, address = s.pointee(base), self._address(base)
        for step, index in enumerate(indices):
            parts, is_fixed = s.parts(type_), index in s.constants
            if s.types[type_][0] == op.TYPE_RUNTIME_ARRAY:
                length = s.emit(op.ARRAY_LENGTH, s.uint, base, s.constants[indices[0]])
                address, type_ = s.joined(address, self._index(index, length)), s.types[type_][2]
            elif is_fixed and s.constants[index] < len(parts):
                type_ = parts[s.constants[index]]
            else:
                address, type_ = s.joined(address, self._index(index, s.number(len(parts)))), parts[0]
                # No driver guards a local array.
                chain[4 + step] = s.glsl(w.MIN, s.cast(index, s.uint), s.number(len(parts) - 1))
        self._addresses[pointer] = address
        if s.is_local(base):
            self._taints[pointer] = s.emit(chain[0], s.taint_type(chain[1]), self._taints[base], *chain[4:])

    def _index(self, index: int, length: int) -> int:
        return self._checked(rules.INDEX, self._taint(index), [index, length], index)

    def _operation(self, each: op.Instruction) -> int:
        """The taint of an instruction's result."""
        s = self._shader
        key, operands = (rules.GLSL + each[4], each[5:]) if each[0] == op.EXT_INST else (each[0], each[3:])
        type_, clean = s.taint_type(each[1]), s.clean(each[1])
        if key in _MOVES:
            taints = [self._taint(value) for value in operands[: _MOVES[key]]]
            literals = operands[len(taints) :]
            return clean if all(map(s.is_clean, taints)) else s.emit(key, type_, *taints, *literals)
        # Code that asks `isnan(x)` or `x != x` means to throw the value away.
        if key in (_IS_NAN, _IS_INF) or (key in _EQUALITIES and operands[0] == operands[1]):
            return clean
        values = [value for at, value in enumerate(operands) if at != _LITERALS.get(key)]
        taints = [self._taint(value) for value in values if not s.is_local(value)]
        if key == op.SELECT:
            return s.joined(s.emit(key, type_, values[0], *taints[1:]), taints[0])
        if key in (_AND, _OR):  # A sound operand that decides the result throws the other away.
            ways = [(taints[1], clean), (taints[0], clean)]
            ways = [way if key == _AND else way[::-1] for way in ways]
            kept = [s.emit(op.SELECT, type_, value, *way) for value, way in zip(values, ways, strict=True)]
            return functools.reduce(s.joined, kept, s.glsl(w.MIN, *taints))
        if key in (_EXTRACT_AT, _INSERT_AT):
            length = s.number(len(s.parts(s.type_of[values[0]])))
            return s.joined(s.emit(key, type_, *taints[:-1], values[-1]), self._index(values[-1], length))
        if key in (op.IMAGE_FETCH, op.IMAGE_READ):
            return s.joined(clean, self._texel(operands, s.overall(*taints)))
        is_mixing = key in rules.MIXING or key in _LITERALS
        taint = functools.reduce(s.joined, [s.overall(*taints)] if is_mixing else taints, clean)
        if key in (_MODF, _FREXP):  # These also give a result through a pointer.
            s.store(self._taints[values[1]], taint)
        if key in rules.RULES:
            return self._checked(rules.RULES[key], taint, values, each[2], is_mixing)
        return taint

    def _texel(self, operands: list[int], taint: int) -> int:
        s, (image, place, *options) = self._shader, operands
        *_, is_multisampled, is_stored = s.types[s.type_of[image]][:8]
        if is_multisampled or is_stored == 2:
            size = s.emit(_SIZE, s.type_of[place], image)
        else:
            mip = options[1] if options and options[0] & _HAS_MIP else s.number(0)
            taint = self._checked(rules.TEXEL, taint, [mip, s.emit(_MIPS, s.uint, image)], mip)
            size = s.emit(_SIZE_OF_MIP, s.type_of[place], image, mip)
        return self._checked(rules.TEXEL, taint, [place, size], place)

    def _checked(
        self, rule: tuple[str, str], taint: int, operands: list[int], result: int, is_mixing: bool = False
    ) -> int:
        """A result's taint once a rule has been tried on each of its components."""
        s = self._shader
        if not (self._line or self._name in s.watched):
            return taint
        columns, results = [s.scalars(operand) for operand in operands], s.scalars(result)
        for at, column in enumerate(columns):
            if is_mixing or len(column) != len(results):
                columns[at] = [functools.reduce(functools.partial(s.call, "larger"), column)] * len(results)
        columns += [[s.number(0)] * len(results)] * (3 - len(columns))
        site = self._site(rule, [rule[1]])
        given = [taint] * len(results) if s.type_of[taint] == s.uint else s.scalars(taint)
        taints = [s.call(rule[0], site, *row) for row in zip(given, *columns, results, strict=True)]
        if s.types[s.type_of[taint]][0] == op.TYPE_VECTOR:
            return s.emit(op.COMPOSITE_CONSTRUCT, s.type_of[taint], *taints)
        return s.joined(s.clean(s.type_of[taint]), s.overall(*taints))

    def _site(self, key: object, texts: list[str]) -> int:
        """The number of the first of some sites. Within a library's function, equal keys share theirs."""
        s = self._shader
        if self._line:
            s.sites += [Site("undefined", *self._line, text) for text in texts]
            return s.number(len(s.sites) - len(texts))
        if self._name not in s.watched:
            return s.number(_NO_SITE)
        if key not in self._offsets:
            self._offsets[key] = len(self.texts)
            self.texts += texts
        return s.emit(op.I_ADD, s.uint, self._first_site, s.number(self._offsets[key]))
