"""Turns a function and all that it calls into one body, with structs taken apart and constants folded.

A driver does the same, but only after Slang has differentiated every feature that is off, and every field of
every struct at each call. That takes Slang and the driver five times as long. Only branches, calls and
values that are set once are left, since Slang's derivatives of loops and of partial writes can be wrong.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from oneshade_slang.autodiff import marking
from oneshade_slang.autodiff.hlsl import (
    BASIC_TYPE,
    NAME,
    OWN_FUNCTION,
    Function,
    Program,
    Unsupported,
    Variable,
    is_numeric,
    statement,
)
from oneshade_slang.autodiff.jumps import Loop, Node
from oneshade_slang.autodiff.values import Activity, Value, activity_of, constant, folded, literal, part_of

_MOST_UNROLLED = 8  # Turns,
_LONGEST_UNROLLED = 200  # and lines.
_MOST_INLINED = 8  # Lines of a formula. A longer one is called, so that it is differentiated once.
_MOST_FORESEEN = 1024  # Turns.
# Slang's own functions, whose errors name their caller.
_GENERATED = re.compile(r"AnyValue|_wtwrapper_|^s_dispatch_|^copysign_")
_UNUSED = literal("0f")  # The first field of a loop's structs, whose derivatives must not be empty.
_LOCAL = re.compile(r"\binlined\d+")

Scope = dict[str, Value]
Path = tuple[str, ...]  # A variable, and the members or indices that lead to a part of it.


class _Line(NamedTuple):
    writes: str
    text: str


class _Branch(NamedTuple):
    condition: str
    then: list[_Line | _Branch]
    otherwise: list[_Line | _Branch]


class Inliner:
    """Runs a program's functions on symbols, and writes down what is left to do on the device.

    Long formulas and loops become functions of their own. `definitions` has those, and others, by name.
    """

    def __init__(self, program: Program, most_turns: int) -> None:
        self.definitions = {name: marking.struct(name, fields) for name, fields in program.structs.items()}
        self.within = ""  # The function that is being run.
        self._program, self._most_turns = program, most_turns
        self._code: list[_Line | _Branch] = []
        self._known: dict[str, str] = {}  # The variable that holds each expression so far.
        self._names = (f"inlined{number}" for number in itertools.count())
        self._formulas: dict[tuple[object, ...], Value] = {}
        self._loops = 0  # That have become functions.
        self._constants: Scope = {}
        self._statics: list[str] = []  # Those that can change, which are passed through every call.

    def root(self, function: Function) -> tuple[str, bool]:
        """The definition of `inlined_root`, which does the same, and whether it has a gradient."""
        used, scope = self._program.reached(function.name), Scope()
        for name, text in self._program.statics.items():
            if name in used and text.startswith("static const"):
                self._run([statement(text)], self._constants)
                self.definitions[name] = text
                if self._constants[name].parts:  # An index that is not known reads it where it is.
                    self._constants[name] = self._constants[name]._replace(text=name)
            elif name in used:
                self._run([statement(text)], scope)
                self._statics.append(name)
        argument = Value(next(self._names), function.parameters[0].type)
        result = self._anchored(self._inlined(function, [argument], scope)["return"])
        return marking.function("inlined_root", [argument], result, self._body(result)), bool(result.activity)

    # Statements

    def _inlined(self, function: Function, arguments: Sequence[Value], outer: Scope) -> Scope:
        scope = {name: outer[name] for name in self._statics if name in outer}
        for parameter, value in zip(function.parameters, arguments, strict=True):
            scope[parameter.name] = value._replace(type=parameter.type)
        caller = self.within
        self.within = caller if _GENERATED.search(function.name) else function.name
        self._run(function.statements, scope)
        self.within = caller
        return scope

    def _run(self, statements: list[Node], scope: Scope) -> None:
        for each in statements:
            match each:
                case "declare", variable, initial:
                    scope[variable.name] = self._initial(variable.type, initial, scope)
                case "flag", name:
                    scope[name] = literal("false")
                case "assign", target, value:
                    self._assign(target, self._value(value, scope), scope)
                case "do", ("call", name, _) as call if name in self._program.functions:
                    self._value(call, scope)
                case "do", ("call", "sincos", [angle, sine, cosine]):
                    given = [self._value(angle, scope)]
                    self._assign(sine, self._operation("sin", given), scope)
                    self._assign(cosine, self._operation("cos", given), scope)
                case "do", ("method", image, "GetDimensions", targets):
                    name = next(self._names)
                    self.definitions[name] = marking.size(name, self._value(image, scope).text, len(targets))
                    for index, target in enumerate(targets):
                        self._assign(target, self._computed(f"{name}()[{index}]"), scope)
                case "if", test, then, otherwise:
                    if (condition := self._value(test, scope)).components:
                        self._run(then if condition.components[0] else otherwise, scope)
                    else:
                        self._either(condition, then, otherwise, scope)
                case "loop", loop:
                    turns = self._foreseen(loop, scope)
                    if turns > _MOST_UNROLLED or not self._unrolled(loop, scope):
                        self._rolled(loop, scope, max(min(turns, _MOST_FORESEEN) + 1, self._most_turns))
                case _, (_, name, *_):
                    raise Unsupported(f"{name} is not understood")

    def _either(self, condition: Value, then: list[Node], otherwise: list[Node], scope: Scope) -> None:
        """Run both sides of a branch, and merge the variables that they leave."""
        branch, first, second = _Branch(condition.text, [], []), dict(scope), dict(scope)
        with self._writing(branch.then, self._known):
            self._run(then, first)
        with self._writing(branch.otherwise, self._known):
            self._run(otherwise, second)
        is_empty = not (branch.then or branch.otherwise)

        def merged(a: Value, b: Value) -> Value:
            if a == b:
                return a
            if self._program.layout(a.type):
                others = self._parts(b)
                parts = {key: merged(part, others[key]) for key, part in self._parts(a).items()}
                return Value(type=a.type, parts=parts)
            if is_empty:
                return self._operation("select", [condition, a, b])._replace(type=a.type)
            name = next(self._names)
            self._emit(f"{a.type} {name};", name)
            branch.then.append(_Line(name, f"{name} = {a.text};"))
            branch.otherwise.append(_Line(name, f"{name} = {b.text};"))
            return Value(name, a.type, max(a.active, b.active))

        scope.update({name: merged(first[name], second[name]) for name in scope})
        self._code.append(branch)

    def _initial(self, type_name: str, node: Node | None, scope: Scope) -> Value:
        if node and node[0] != "list":
            return self._value(node, scope)._replace(type=type_name)
        if layout := self._program.layout(type_name):
            pairs = itertools.zip_longest(layout.items(), node[1] if node else ())
            parts = {key: self._initial(part_type, each, scope) for (key, part_type), each in pairs}
            return Value(type=type_name, parts=parts)
        if node:
            return self._value(("call", type_name, node[1]), scope)._replace(type=type_name)
        return folded(type_name, [constant("int", [0])]) or Value(f"(({type_name})0)", type_name)

    def _assign(self, target: Node, value: Value, scope: Scope) -> None:
        path: Path = ()
        while target[0] != "name":
            path, target = (self._step(target, scope), *path), target[1]
        if target[1] not in scope:
            raise Unsupported(f"it writes to {target[1]}")
        self._put((target[1], *path), value, scope)

    def _put(self, path: Path, value: Value, scope: Scope) -> None:
        scope[path[0]] = self._replaced(scope[path[0]], path[1:], value)

    def _replaced(self, whole: Value, path: Path, part: Value) -> Value:
        """`whole`, with `part` at the end of a path of members and indices."""
        if not path:
            return part._replace(type=whole.type)
        step, rest = path[0], path[1:]
        part = self._replaced(self._part(whole, step), rest, part) if rest else part
        if step in (layout := self._program.layout(whole.type)):
            return Value(type=whole.type, parts=self._parts(whole) | {step: part._replace(type=layout[step])})
        if not (vector := BASIC_TYPE.fullmatch(whole.type)):
            name = self._copied(whole)
            self._emit(f"{name}{step} = {self._text(part._replace(type=layout['[0]']))};", name)
            return Value(name, whole.type, max(whole.activity, part.activity))
        components = [self._part(whole, f"[{place}]") for place in range(int(vector[2] or 1))]
        places = _places(step)
        for index, place in enumerate(places):
            components[place] = self._part(part, f"[{index}]") if places[1:] else part
        for place, old in enumerate([] if places else components):
            is_chosen = self._computed(f"{step[1:-1]} == {place}")
            components[place] = self._operation("select", [is_chosen, part, old])
        return self._operation(whole.type, components)._replace(type=whole.type)

    # Loops

    def _foreseen(self, loop: Loop, scope: Scope) -> int:
        """How many turns a loop seems to take, if it starts by comparing two known integers. Otherwise 0."""
        match loop.first:
            case "if", ("operator", "<" | "<=" | ">" | ">=", sides), _, _:
                a, b = (self._value(side, dict(scope)) for side in sides)
                if a.components and b.components and a.scalar != "float":
                    return int(abs(a.components[0] - b.components[0]))
        return 0

    def _turn(self, loop: Loop, scope: Scope) -> Value:
        """Run one turn, and return whether it is the last."""
        inner = dict(scope)
        self._run(loop.body, inner)
        scope.update({name: inner[name] for name in scope})
        return self._value(loop.ends, inner)

    def _unrolled(self, loop: Loop, scope: Scope) -> bool:
        """Run all of a loop, if it is short and its length is known. Slang is slow with copies of a loop."""
        code, after, loops = list[_Line | _Branch](), dict(scope), self._loops
        with self._writing(code, self._known):
            for _ in range(_MOST_UNROLLED + 2):
                ends = self._turn(loop, after).components
                if ends != (False,) or _length(code) > _LONGEST_UNROLLED or self._loops > loops:
                    break
        if ends == (True,):
            self._code += code
            scope.update(after)
        return ends == (True,)

    def _rolled(self, loop: Loop, scope: Scope, most_turns: int) -> None:
        """Call a loop as a function of the values that it only reads, and of the state that it changes."""
        before = dict(self._leaves(scope))
        fields = {path: next(self._names) for path in before}
        fixed = [path for path, leaf in before.items() if _is_local(leaf)]
        carried: dict[Path, Activity] = {}
        while True:  # Until no more values turn out to change, or to be active.
            inner = dict(scope)
            for path in fixed:
                self._put(path, Value(f"fixed.{fields[path]}", active=before[path].activity), inner)
            for path, active in carried.items():
                self._put(path, Value(f"state.{fields[path]}", active=active), inner)
            given = dict(self._leaves(inner))
            with self._writing([], {}):
                ends, left = self._turn(loop, inner), dict(self._leaves(inner))
                paths = (path for path in before if path in carried or left[path] != given[path])
                changed = {path: max(given[path].activity, left[path].activity) for path in paths}
                if changed == carried:
                    unused = self._anchored(Value("state.unused", "float", Activity.SMOOTH))
                    body = self._body(_record("", [unused, *(left[path] for path in carried), ends]))
                    break
            carried = changed

        name, read = next(self._names), set(NAME.findall(body))
        fixed = [path for path in fixed if path not in carried and fields[path] in read]
        reads = [Value(fields[path], before[path].type, before[path].activity) for path in fixed]
        state = [Value(fields[path], before[path].type, active) for path, active in carried.items()]
        self._loops += 1
        self.definitions[name] = marking.loop(name, reads, state, body, most_turns)
        first = _record(f"{name}_State", [_UNUSED, *(before[path] for path in carried), literal("false")])
        arguments = _record(f"{name}_Fixed", [_UNUSED, *(before[path] for path in fixed)]), first
        active = Activity(Activity.SMOOTH in carried.values())
        last = self._called(name, arguments, active)
        for path, active in carried.items():
            self._put(path, Value(f"{last.text}.{fields[path]}", active=active), scope)

    def _leaves(self, values: Scope, path: Path = ()) -> Iterator[tuple[Path, Value]]:
        """All that is not a struct. An array stays whole."""
        for key, value in values.items():
            if value.type in self._program.structs:
                yield from self._leaves(self._parts(value), (*path, key))
            else:
                yield (*path, key), value

    # Expressions

    def _value(self, node: Node, scope: Scope) -> Value:
        match node:
            case "literal", token:
                return literal(token)
            case "name", name:
                return scope.get(name) or self._constants.get(name) or Value(name)
            case "member" | "index", whole, _:
                return self._part(self._value(whole, scope), self._step(node, scope))
            case "call", name, arguments if name in self._program.functions:
                return self._call(self._program.functions[name], arguments, scope)
            case "call", "modf", [number, target]:
                given = self._value(number, scope)
                self._assign(target, whole := self._operation("trunc", [given]), scope)
                return self._operation("-", [given, whole])
            case "call" | "operator", name, arguments if name != "frexp":
                return self._operation(name, [self._value(each, scope) for each in arguments])
            case "method", resource, name, arguments:
                method = f"{self._value(resource, scope).text}.{name}"
                return self._called(method, [self._value(each, scope) for each in arguments], Activity.NONE)
        raise Unsupported(f"{node[1]} is not understood")

    def _step(self, node: Node, scope: Scope) -> str:
        """What follows a whole to name a member or an element of it."""
        if node[0] == "member":
            return f".{node[2]}"
        index = self._value(node[2], scope)
        return f"[{index.components[0] if index.components else index.text}]"

    def _part(self, whole: Value, step: str) -> Value:
        if whole.parts and step in whole.parts:
            return whole.parts[step]
        if (places := _places(step)) and max(places) < len(whole.components):
            return constant(whole.scalar, [whole.components[place] for place in places])
        type_name = self._program.layout(whole.type).get("[0]" if step[0] == "[" else step, "")
        text = self._text(whole)
        part = part_of(text + step, type_name, whole.activity)
        if part.active == Activity.SMOOTH and step[0] == "[" and not step[1:-1].isdigit():
            element = self._computed(f"element_at({text}, int({step[1:-1]}))", part.active)
            return element._replace(type=type_name)
        return part

    def _operation(self, name: str, arguments: Sequence[Value]) -> Value:
        if known := folded(name, arguments):
            return known
        if name == "select" and len(set(arguments[0].components)) == 1:
            return arguments[1 if arguments[0].components[0] else 2]
        if name == "%":  # Slang aborts on that of floats within a differentiable function.
            name = "fmod" if any(each.activity == Activity.SMOOTH for each in arguments) else "remainder_of"
        active, refusal = activity_of(name, arguments)
        divisor = arguments[-1]
        if name == "/" and active == Activity.SMOOTH and not (divisor.activity or divisor.components):
            # Slang's derivative of a quotient squares the divisor, and a guard such as 1e-30 would become 0.
            return self._operation("*", [arguments[0], self._operation("/", [literal("1f"), divisor])])
        if refusal:
            return self._refused(refusal, active)
        if NAME.fullmatch(name):
            return self._called(name, arguments, active)
        texts = [self._text(each) for each in arguments]
        return self._computed(f" {name} ".join(texts) if texts[1:] else f"{name}{texts[0]}", active)

    def _refused(self, reason: str, active: Activity) -> Value:
        """A value that the compiler reports, unless it turns out not to be needed."""
        variable = next(self._names)
        self._emit(f"#error {reason}", variable)
        return Value(variable, active=active)

    def _called(self, name: str, arguments: Sequence[Value], active: Activity) -> Value:
        return self._computed(marking.call(name, map(self._text, arguments), active), active)

    def _call(self, function: Function, nodes: Sequence[Node], scope: Scope) -> Value:
        arguments = [self._value(node, scope) for node in nodes]
        if function.name == "untracked_place" and arguments[0].activity:
            reason = "no gradient passes through the coordinates that an image is read at"
            return self._refused(reason, Activity.SMOOTH)._replace(type=function.result)
        if OWN_FUNCTION.fullmatch(function.name):
            active = Activity(marking.is_tracked(function.name))
            self.definitions[f"own_{function.name}"] = marking.forwarded(function)
            return self._called(f"own_{function.name}", arguments, active)._replace(type=function.result)
        length, known = len(self._code), dict(self._known)
        after = self._inlined(function, arguments, scope)
        if _length(self._code[length:]) > _MOST_INLINED and self._is_formula(function):
            del self._code[length:]
            self._known = known
            formula = self._formula(function, arguments)
            return self._called(formula.text, arguments, formula.active)._replace(type=function.result)
        scope.update({name: after[name] for name in self._statics if name in after})
        for parameter, node in zip(function.parameters, nodes, strict=True):
            if parameter.direction != "in":
                self._assign(node, after[parameter.name], scope)
        return after["return"]

    def _is_formula(self, function: Function) -> bool:
        """Whether it only takes and gives numbers, so that inlining it would save little."""
        if not all(is_numeric(each.type) and each.direction == "in" for each in function.parameters):
            return False
        reached = self._program.reached(function.name)
        is_pure = reached.isdisjoint(self._statics) and not any(map(marking.is_tracked, reached))
        return is_pure and is_numeric(function.result)

    def _formula(self, function: Function, arguments: Sequence[Value]) -> Value:
        """The name of a function that does the same, for arguments that are as active as these."""
        if (key := (function.name, *(each.activity for each in arguments))) not in self._formulas:
            pairs = zip(function.parameters, arguments, strict=True)
            parameters = [Value(next(self._names), each.type, given.activity) for each, given in pairs]
            with self._writing([], {}):
                result, name = self._inlined(function, parameters, {})["return"], next(self._names)
                self.definitions[name] = marking.function(name, parameters, result, self._body(result))
            self._formulas[key] = Value(name, active=result.activity)
        return self._formulas[key]

    # Structs and arrays

    def _parts(self, whole: Value) -> dict[str, Value]:
        layout = {} if whole.parts else self._program.layout(whole.type)
        return whole.parts or {key: part_of(whole.text + key, t, whole.active) for key, t in layout.items()}

    def _text(self, value: Value) -> str:
        return value.text or self._copied(value)

    def _listed(self, value: Value) -> str:
        """An initialiser. Structs are taken apart, since those from a buffer are of the unit's own types."""
        if value.text and value.type.partition("[")[0] not in self._program.structs:
            return value.text
        return f"{{ {', '.join(map(self._listed, self._parts(value).values()))} }}"

    def _copied(self, value: Value) -> str:
        """A new variable that holds a value."""
        name = next(self._names)
        self._emit(f"{Variable(value.type, name).declaration} = {self._listed(value)};", name)
        return name

    # Output

    def _computed(self, expression: str, active: Activity = Activity.NONE) -> Value:
        if expression not in self._known:
            name = self._known[expression] = next(self._names)
            self._emit(f"let {name} = {expression};", name)
        return Value(self._known[expression], active=active)

    def _emit(self, text: str, writes: str) -> None:
        self._code.append(_Line(writes, f"{text}  // {self.within}"))

    def _anchored(self, value: Value) -> Value:
        """Times a 1 that a derivative must keep. Slang 2026.12 writes invalid code if it keeps nothing."""
        one = self._called("kept_one", [], Activity.NONE)
        return self._operation("*", [value, one])._replace(type=value.type)

    def _body(self, result: Value) -> str:
        """The statements so far that a result needs. Each ends in a comment on its origin."""
        text = self._listed(result)
        return "\n".join([*_needed(self._code, set(NAME.findall(text))), f"return {text};"])

    @contextmanager
    def _writing(self, code: list[_Line | _Branch], known: dict[str, str]) -> Iterator[None]:
        outer, self._code, self._known = (self._code, self._known), code, dict(known)
        yield
        self._code, self._known = outer


def _record(type_name: str, values: Sequence[Value]) -> Value:
    return Value(type=type_name, parts={str(n): each for n, each in enumerate(values)})


def _is_local(value: Value) -> bool:
    return bool(_LOCAL.search(value.text)) or any(map(_is_local, (value.parts or {}).values()))


def _places(step: str) -> list[int]:
    """The components of a vector that a swizzle or a literal index names."""
    if re.fullmatch(r"\.[xyzw]+", step):
        return ["xyzw".index(letter) for letter in step[1:]]
    return [int(step[1])] if re.fullmatch(r"\[\d\]", step) else []


def _length(code: list[_Line | _Branch]) -> int:
    return sum(1 if isinstance(each, _Line) else 4 + _length(each.then + each.otherwise) for each in code)


def _needed(code: list[_Line | _Branch], read: set[str]) -> list[str]:
    """The lines that the variables in `read` depend on. What those read in turn is added to it."""
    lines: list[str] = []
    for each in reversed(code):
        if isinstance(each, _Branch):
            then, otherwise = _needed(each.then, read), _needed(each.otherwise, read)
            if then or otherwise:
                read.update(NAME.findall(each.condition))
                lines += reversed([f"if ({each.condition}) {{", *then, "} else {", *otherwise, "}"])
        elif each.writes in read:
            read.update(NAME.findall(each.text))
            lines.append(each.text)
    return lines[::-1]
