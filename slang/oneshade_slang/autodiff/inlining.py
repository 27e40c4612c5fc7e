"""Turns a function and all that it calls into one body, with structs taken apart and constants folded.

A driver does the same, but only after Slang has differentiated every feature that is off, and every field of
every struct at each call. That takes Slang and the driver ten times as long.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from oneshade_slang.autodiff.hlsl import (
    BASIC_TYPE,
    NAME,
    Function,
    Node,
    Program,
    Unsupported,
    Variable,
    statement,
)
from oneshade_slang.autodiff.values import TESTS, Value, constant, folded, literal

TRACKED = "tracked_"
ORIGINAL = (TRACKED, "untracked_", "fine_width")
"""Functions whose names start so are called from the unit's own Slang. `fine_width` differs by target."""

NO_GRADIENT = re.compile(r"\b(ceil|floor|round|trunc|step|sign|dd[xy]\w*|fwidth)\b")
"""Intrinsics that pass no gradient: steps, and differences between pixels."""

INTEGRAL = re.compile(r"(as)?(bool|u?int)\d?|any|all")
"""Integer and boolean types, and the intrinsics that give them."""

_MOST_UNROLLED = 8
_MOST_INLINED = 8  # Lines of a formula. A longer one is called, so that it is differentiated once.

Scope = dict[str, Value]


class _Line(NamedTuple):
    writes: tuple[str, ...]
    text: str


class _Branch(NamedTuple):
    condition: str
    then: list[_Line | _Branch]
    otherwise: list[_Line | _Branch]


class Inliner:
    """Runs a program's functions on symbols, and writes down what is left to do on the device.

    A long formula, or a function with a long loop, is called whole.
    Those of them that gradients pass through are in `differentiated`.
    """

    def __init__(self, program: Program) -> None:
        self.differentiated: set[str] = set()
        self._program = program
        self._code: list[_Line | _Branch] = []
        self._known: dict[str, str] = {}  # The variable that holds each expression so far.
        self._names = (f"inlined{number}" for number in itertools.count())
        self._within = ""

    def body(self, root: Function, argument: str) -> str:
        """The statements of a function that does what `root` does. Each ends in a comment on its origin."""
        result = self._inlined(root, [Value(argument)])["return"]
        lines = _needed(self._code, set(NAME.findall(result.text)))
        return "\n".join([*lines, f"return {result.text};"])

    # Statements

    def _inlined(self, function: Function, arguments: Sequence[Value]) -> Scope:
        scope = {
            parameter.name: value._replace(type=parameter.type)
            for parameter, value in zip(function.parameters, arguments, strict=True)
        }
        caller, self._within = self._within, function.name
        try:
            return self._run(function.statements, scope, function.result)
        finally:
            self._within = caller

    def _run(self, statements: list[Node], scope: Scope, result: str) -> Scope:
        """Run statements up to a `return`, whose value joins the scope under that name."""
        pending = statements[::-1]
        while pending:
            match pending.pop():
                case "declare", variable, initial:
                    scope[variable.name] = self._initial(variable.type, initial, scope)
                case "assign", target, value:
                    self._assign(target, self._value(value, scope), scope)
                case "do", ("call", name, _) as call if name in self._program.functions:
                    self._value(call, scope)
                case "return", value:
                    returned = {"return": self._value(value, scope)._replace(type=result)} if value else {}
                    return scope | returned
                case "loop", body:
                    pending += [("turn", body, 1), *body[::-1]]
                case "turn", body, turns if turns <= _MOST_UNROLLED:
                    pending += [("turn", body, turns + 1), *body[::-1]]
                case ("break" | "continue") as jump, _:
                    while pending[-1][0] != "turn":
                        pending.pop()
                    if jump == "break":
                        pending.pop()
                case "if", test, then, otherwise:
                    condition = self._value(test, scope)
                    if condition.components:
                        pending += (then if condition.components[0] else otherwise)[::-1]
                    elif _jumps(then + otherwise):  # Each side then goes on to the end by itself.
                        rest = pending[::-1]
                        return self._either(condition, then + rest, otherwise + rest, scope, result)
                    else:
                        scope = self._either(condition, then, otherwise, scope, result)
                case other:
                    raise Unsupported(other[0])
        return scope

    def _either(
        self, condition: Value, then: list[Node], otherwise: list[Node], scope: Scope, result: str
    ) -> Scope:
        """Run both sides of a branch, and merge the variables that they leave."""
        branch = _Branch(condition.text, [], [])
        with self._writing(branch.then):
            first = self._run(then, dict(scope), result)
        with self._writing(branch.otherwise):
            second = self._run(otherwise, dict(scope), result)
        is_empty = not (branch.then or branch.otherwise)

        def merged(a: Value, b: Value) -> Value:
            if a == b:
                return a
            if self._layout(a.type):
                others = self._parts(b)
                parts = {key: merged(part, others[key]) for key, part in self._parts(a).items()}
                return Value(type=a.type, parts=parts)
            if is_empty and BASIC_TYPE.fullmatch(a.type):
                return self._computed(
                    f"select({condition.text}, {a.text}, {b.text})", a.active or b.active, a.type
                )
            name = next(self._names)
            self._emit(f"{a.type} {name};", name)
            branch.then.append(_Line((name,), f"{name} = {a.text};"))
            branch.otherwise.append(_Line((name,), f"{name} = {b.text};"))
            return Value(name, a.type, a.active or b.active)

        after = {name: merged(first[name], second[name]) for name in (*scope, "return") if name in first}
        self._code.append(branch)
        return after

    def _initial(self, type_name: str, node: Node | None, scope: Scope) -> Value:
        if node and node[0] != "list":
            return self._value(node, scope)._replace(type=type_name)
        if layout := self._layout(type_name):
            pairs = itertools.zip_longest(layout.items(), node[1] if node else ())
            parts = {key: self._initial(part_type, each, scope) for (key, part_type), each in pairs}
            return Value(type=type_name, parts=parts)
        if node:
            return self._value(("call", type_name, node[1]), scope)._replace(type=type_name)
        return folded(type_name, [constant("int", [0])]) or Value(f"(({type_name})0)", type_name)

    def _assign(self, target: Node, value: Value, scope: Scope) -> None:
        path: list[str] = []
        while target[0] != "name":
            path.insert(0, self._step(target, scope))
            target = target[1]
        if target[1] not in scope:
            raise Unsupported("A global is written.")
        scope[target[1]] = self._replaced(scope[target[1]], path, value)

    def _replaced(self, whole: Value, path: Sequence[str], part: Value) -> Value:
        """`whole`, with `part` at the end of a path of members and indices."""
        if not path:
            return part._replace(type=whole.type)
        if path[0] in self._layout(whole.type):
            parts = self._parts(whole)
            changed = self._replaced(parts[path[0]], path[1:], part)
            return Value(type=whole.type, parts=parts | {path[0]: changed})
        if (vector := BASIC_TYPE.fullmatch(whole.type)) and (places := _places(path[0])) and len(path) == 1:
            # A new vector: Slang 2026.12 gives wrong gradients for one that is written in part, in a branch.
            new = [self._part(part, f"[{n}]") for n in range(len(places))] if places[1:] else [part]
            given = dict(zip(places, new, strict=True))
            components = [given.get(n) or self._part(whole, f"[{n}]") for n in range(int(vector[2] or 1))]
            return self._operation(whole.type, components)._replace(type=whole.type)
        name = self._copied(whole)
        self._emit(f"{name}{''.join(path)} = {self._text(part)};", name)
        return Value(name, whole.type, whole.varies or part.varies)

    # Expressions

    def _value(self, node: Node, scope: Scope) -> Value:
        match node:
            case "literal", token:
                return literal(token)
            case "name", name if name in scope:
                return scope[name]
            case "name", name if self._program.statics.get(name, "").startswith("static const"):
                _, variable, initial = statement(self._program.statics[name])
                return self._initial(variable.type, initial, {})
            case "name", name:
                return Value(name)
            case "member" | "index", whole, _:
                return self._part(self._value(whole, scope), self._step(node, scope))
            case "call", name, arguments if name in self._program.functions:
                return self._call(self._program.functions[name], arguments, scope)
            case "call" | "operator", name, arguments if name not in ("modf", "frexp"):
                return self._operation(name, [self._value(each, scope) for each in arguments])
            case "method", resource, name, arguments:
                given = ", ".join(self._value(each, scope).text for each in arguments)
                return self._computed(f"no_diff {self._value(resource, scope).text}.{name}({given})", False)
        raise Unsupported(node[0])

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
        return Value(self._text(whole) + step, self._layout(whole.type).get(step, ""), whole.varies)

    def _operation(self, name: str, arguments: Sequence[Value]) -> Value:
        if known := folded(name, arguments):
            return known
        if name == "select" and len(set(arguments[0].components)) == 1:
            return arguments[1 if arguments[0].components[0] else 2]
        if name == "/" and arguments[0].active and not (arguments[1].active or arguments[1].components):
            # Slang's derivative of a quotient squares the divisor, and a guard such as 1e-30 would become 0.
            return self._operation("*", [arguments[0], self._operation("/", [literal("1f"), arguments[1]])])
        texts = [self._text(each) for each in arguments]
        blocks_gradient = name in TESTS or INTEGRAL.fullmatch(name) or NO_GRADIENT.fullmatch(name)
        active = not blocks_gradient and any(each.varies for each in arguments)
        if not NAME.fullmatch(name):
            return self._computed(f" {name} ".join(texts) if texts[1:] else f"{name}{texts[0]}", active)
        mark = "" if active or BASIC_TYPE.match(name) else "no_diff "
        return self._computed(f"{mark}{name}({', '.join(texts)})", active)

    def _call(self, function: Function, nodes: Sequence[Node], scope: Scope) -> Value:
        arguments = [self._value(node, scope) for node in nodes]
        length, known = len(self._code), len(self._known)
        try:
            if function.name.startswith(ORIGINAL):
                raise Unsupported(function.name)
            after = self._inlined(function, arguments)
            if _length(self._code[length:]) > _MOST_INLINED and self._is_formula(function):
                raise Unsupported(function.name)
        except Unsupported:
            del self._code[length:]
            self._forget(known)
            after = self._called_whole(function, arguments)
        for parameter, node in zip(function.parameters, nodes, strict=True):
            if parameter.direction != "in":
                self._assign(node, after[parameter.name], scope)
        return after.get("return", Value())

    def _is_formula(self, function: Function) -> bool:
        """Whether it only takes and gives numbers, so that inlining it would save little."""
        types = function.result, *(parameter.type for parameter in function.parameters)
        return not any(map(self._layout, types)) and not self._tracks(function)

    def _tracks(self, function: Function) -> bool:
        reached = self._program.reached([function.name], lambda name: name.startswith(ORIGINAL))
        return any(name.startswith(TRACKED) for name in reached)

    def _called_whole(self, function: Function, arguments: Sequence[Value]) -> Scope:
        tracks = self._tracks(function)
        active = not INTEGRAL.fullmatch(function.result) and (
            tracks or any(each.varies for each in arguments)
        )
        self.differentiated |= {function.name} if active else set()
        after, texts = {}, []
        for parameter, given in zip(function.parameters, arguments, strict=True):
            value = given._replace(type=parameter.type)
            if parameter.direction != "in":
                value = after[parameter.name] = Value(self._copied(value), parameter.type, active)
            texts.append(self._text(value))
        call = f"{'' if active else 'no_diff '}{function.name}({', '.join(texts)})"
        if not after:
            return {"return": self._computed(call, active, function.result)}
        if function.result != "void":
            after["return"] = Value(next(self._names), function.result, active)
            call = f"let {after['return'].text} = {call}"
        self._emit(f"{call};", *(each.text for each in after.values()))
        return after

    # Structs and arrays

    def _layout(self, type_name: str) -> dict[str, str]:
        """The type of each part of a struct or an array."""
        if array := re.fullmatch(r"(.*?)\[(\d+)\](.*)", type_name):
            return {f"[{index}]": array[1] + array[3] for index in range(int(array[2]))}
        return {f".{field.name}": field.type for field in self._program.structs.get(type_name, ())}

    def _parts(self, whole: Value) -> dict[str, Value]:
        layout = {} if whole.parts else self._layout(whole.type)
        return whole.parts or {key: Value(whole.text + key, t, whole.active) for key, t in layout.items()}

    def _text(self, value: Value) -> str:
        return self._copied(value) if value.parts else value.text

    def _copied(self, value: Value) -> str:
        """A new variable that holds a value."""

        def listed(each: Value) -> str:
            return f"{{ {', '.join(map(listed, each.parts.values()))} }}" if each.parts else each.text

        name = next(self._names)
        self._emit(f"{Variable(value.type, name).declaration} = {listed(value)};", name)
        return name

    # Output

    def _computed(self, expression: str, active: bool, type_name: str = "") -> Value:
        if expression not in self._known:
            name = self._known[expression] = next(self._names)
            self._emit(f"let {name} = {expression};", name)
        return Value(self._known[expression], type_name, active)

    def _emit(self, text: str, *writes: str) -> None:
        self._code.append(_Line(writes, f"{text}  // {self._within}"))

    def _forget(self, kept: int) -> None:
        while len(self._known) > kept:
            self._known.popitem()

    @contextmanager
    def _writing(self, code: list[_Line | _Branch]) -> Iterator[None]:
        outer, known, self._code = self._code, len(self._known), code
        try:
            yield
        finally:
            self._code = outer
            self._forget(known)


def _places(step: str) -> list[int]:
    """The components of a vector that a swizzle or a literal index names."""
    if re.fullmatch(r"\.[xyzw]+", step):
        return ["xyzw".index(letter) for letter in step[1:]]
    return [int(step[1])] if re.fullmatch(r"\[\d\]", step) else []


def _length(code: list[_Line | _Branch]) -> int:
    return sum(1 if isinstance(each, _Line) else 4 + _length(each.then + each.otherwise) for each in code)


def _jumps(statements: list[Node]) -> bool:
    return any(
        kind in ("return", "break", "continue")
        or any(_jumps(part) for part in parts if isinstance(part, list))
        for kind, *parts in statements
    )


def _needed(code: list[_Line | _Branch], read: set[str]) -> list[str]:
    """The lines that the variables in `read` depend on. What those read in turn is added to it."""
    lines: list[str] = []
    for each in reversed(code):
        if isinstance(each, _Branch):
            then, otherwise = _needed(each.then, read), _needed(each.otherwise, read)
            if then or otherwise:
                read.update(NAME.findall(each.condition))
                lines += reversed([f"if ({each.condition}) {{", *then, "} else {", *otherwise, "}"])
        elif read.intersection(each.writes):
            read.update(NAME.findall(each.text))
            lines.append(each.text)
    return lines[::-1]
