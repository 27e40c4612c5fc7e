"""Reads the HLSL that Slang emits, which has one statement to a line and a number after every name."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from oneshade_slang.program import TABLE_WORDS, Group
from oneshade_slang.text import split_list

NAME = re.compile(r"\b[A-Za-z_]\w*")
BASIC_TYPE = re.compile(r"(float|int|uint|bool)([1-4]?)")

_NOISE = re.compile(r"^ *(#.*|\[\w+\])?\n", re.MULTILINE)
_STRUCT = re.compile(r"^struct (\w+)\n\{\n(.*?)^\};", re.MULTILINE | re.DOTALL)
_FUNCTION = re.compile(r"^(\w[^\n(=:]*?) +(\w+)\(([^\n]*)\)\n(\{\n.*?^\})", re.MULTILINE | re.DOTALL)
_STATIC = re.compile(r"^static [^=;\n]*?(\w+)(?:\[\d+\])*(?: = .*)?;$", re.MULTILINE)
_RESOURCE = re.compile(r"^(\w[^\n]*?) (\w+) : register", re.MULTILINE)
_UNIFORM = re.compile(r"^cbuffer .*\n\{\n\s*(\w+) \w+;", re.MULTILINE)
_DECLARATION = re.compile(
    r"(?:static |const )*(?:(in|out|inout) )?(\w+(?:<[^=]*>)?) +(\w+)((?:\[\d+\])*)(?: : \w+)?(?: = (.*))?"
)
_OPAQUE = re.compile(r"(Depth|RW)?(Texture\d|TextureCube|Sampler\w*State|StructuredBuffer)")
_TOKEN = re.compile(r"\d[\d.]*(?:e[-+]?\d+)?[fU]?|\w+|<<|>>|&&|\|\||[<>=!]=|\S")
_OPERATORS = ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"]
_PRECEDENCE = {operator: level for level, row in enumerate(_OPERATORS, 1) for operator in row.split()}

Node = tuple[Any, ...]
"""An expression or a statement: its kind, then its parts."""


class Unsupported(Exception):
    """Code that is beyond this reader, or cannot be inlined. The function that holds it is kept whole."""


class Variable(NamedTuple):
    """A variable, field or parameter. An array's `type` ends in its lengths, as in `float4[3]`."""

    type: str
    name: str
    direction: str = "in"

    @property
    def declaration(self) -> str:
        element, bracket, lengths = self.type.partition("[")
        return f"{element} {self.name}{bracket}{lengths}"


class Function:
    """A function's text, whose statements are read only if it is inlined."""

    def __init__(self, result: str, name: str, parameters: str, body: str) -> None:
        self.result, self.name, self.body = result, name, body
        self.parameters = [_declared(each)[0] for each in parameters.split(", ") if each]
        self.declarations = parameters.split(", ")
        self.text = f"{result} {name}({parameters})\n{body}"

    @cached_property
    def statements(self) -> list[Node]:
        return _block([line.strip() for line in reversed(self.body.split("\n"))])


class Program:
    """The structs, functions and globals of a unit's HLSL. Fields and resources get back the unit's names."""

    def __init__(self, code: str, groups: Iterable[Group]) -> None:
        code = _NOISE.sub("", code.replace("\r", ""))
        code = re.sub(r"vector<(\w+),(\d)>(?: (?=\W))?", r"\1\2", code)  # vector<float,3> to float3.
        code = re.sub(r"\bint\((-?\d+)\)", r"\1", code)  # int(2) to 2.
        code = re.sub(r"(\.[A-Za-z_]\w*?)_\d+\b", r"\1", code)  # .color_0 to .color.
        code = re.sub(r"\b((?:un)?tracked_\w*[a-z]|fine_width)\(", r"\1_000(", code)  # If `__extern_cpp`.
        self.uniform_types = _UNIFORM.findall(code)
        spellings = dict(_spellings(code, groups))
        code = re.sub(r"\bTexture\w+<[^>]*>|\b\w+", lambda word: spellings.get(word[0], word[0]), code)
        self.functions = _without_resources({found[1]: Function(*found) for found in _FUNCTION.findall(code)})
        self.statics = {found[1]: found[0] for found in _STATIC.finditer(code)}
        self.structs: dict[str, list[Variable]] = {}
        for name, lines in _STRUCT.findall(code):
            fields = (
                _declared(line.replace("nointerpolation", "").strip(" ;"))[0] for line in lines.splitlines()
            )
            self.structs[name] = [Variable(field.type, plain(field.name)) for field in fields]

    def reached(self, names: Iterable[str], stops: Callable[[str], bool] = lambda name: False) -> set[str]:
        """These names, and all that their definitions lead to."""
        found, pending = set(), list(names)
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                pending += [] if stops(name) else set(NAME.findall(self._definition(name)))
        return found

    def _definition(self, name: str) -> str:
        if name in self.functions:
            return self.functions[name].text
        return self.statics.get(name) or " ".join(field.type for field in self.structs.get(name, ()))


def plain(name: str) -> str:
    """A name without the number that Slang gave it."""
    return re.sub(r"_\d+$", "", name)


def statement(line: str) -> Node:
    """Read a statement that has no block."""
    line = line.removesuffix(";")
    word, _, rest = line.partition(" ")
    if word in ("break", "continue", "return"):
        return word, _expression(rest) if rest else None
    if _DECLARATION.fullmatch(line):
        variable, value = _declared(line)
        return "declare", variable, _expression(value) if value else None
    target, assigns, value = line.partition(" = ")
    return ("assign", _expression(target), _expression(value)) if assigns else ("do", _expression(line))


def _spellings(code: str, groups: Iterable[Group]) -> Iterator[tuple[str, str]]:
    """What the unit calls each resource, and the type of each depth texture."""
    bindings = {
        f"{group.name}_{binding.name}".replace(".", "_").rstrip("_"): (group, binding)
        for group in groups
        for binding in group.bindings
    }
    for type_name, name in _RESOURCE.findall(code):
        if plain(name) in bindings:
            group, binding = bindings[plain(name)]
            space = "table_store." if binding.name == TABLE_WORDS else ""
            yield name, f"{space}{group.name}.{binding.name}".rstrip(".")
            if binding.kind == "depth_texture":
                yield type_name, f"Depth{type_name.partition('<')[0]}"


def _without_resources(functions: dict[str, Function]) -> dict[str, Function]:
    """Replace each function that takes resources by a copy for each set of them, which reads them as globals.

    A derivative keeps arguments in variables, and no variable can hold a resource.
    """
    takers = {name for name, each in functions.items() if any(_OPAQUE.match(p.type) for p in each.parameters)}
    copies: dict[tuple[str, ...], Function] = {}

    def copy(function: Function, resources: dict[str, str]) -> Function:
        if (key := (function.name, *resources.values())) not in copies:
            body = rewritten(NAME.sub(lambda word: resources.get(word[0], word[0]), function.body))
            others = ", ".join(each for each in function.declarations if not _OPAQUE.match(each))
            copies[key] = Function(function.result, f"{function.name}0{len(copies):04}", others, body)
        return copies[key]

    def rewritten(body: str) -> str:
        for call in reversed([each for each in re.finditer(r"(\w+)\(", body) if each[1] in takers]):
            function = functions[call[1]]
            arguments, rest = split_list(body[call.end() :])
            given = dict(zip(function.parameters, arguments, strict=True))
            resources = {p.name: given.pop(p) for p in function.parameters if _OPAQUE.match(p.type)}
            name = copy(function, resources).name
            body = f"{body[: call.start()]}{name}({', '.join(given.values())}){rest}"
        return body

    kept = [
        Function(each.result, name, ", ".join(each.declarations), rewritten(each.body))
        for name, each in functions.items()
        if name not in takers
    ]
    return {each.name: each for each in (*copies.values(), *kept)}


def _declared(text: str) -> tuple[Variable, str | None]:
    found = _DECLARATION.fullmatch(text)
    if not found:
        raise Unsupported(text)
    direction, type_name, name, lengths, value = found.groups()
    return Variable(type_name + lengths, name, direction or "in"), value


def _block(lines: list[str]) -> list[Node]:
    """Take a block in braces from the end of `lines`, which are in reverse."""
    lines.pop()
    statements: list[Node] = []
    while (line := lines.pop()) != "}":
        if line.startswith("if("):
            then = _block(lines)
            otherwise = _block(lines) if _take(lines, "else") else []
            statements.append(("if", _expression(line[2:]), then, otherwise))
        elif line == "for(;;)":
            statements.append(("loop", _block(lines)))
        elif line.endswith(";"):
            statements.append(statement(line))
        else:
            raise Unsupported(line)
    return statements


def _expression(text: str) -> Node:
    tokens = ["", *reversed(_TOKEN.findall(text))]
    found = _choice(tokens)
    if tokens != [""]:
        raise Unsupported(text)
    return found


def _choice(tokens: list[str]) -> Node:
    condition = _operation(tokens, 1)
    if not _take(tokens, "?"):
        return condition
    first = _choice(tokens)
    _take(tokens, ":")
    return "call", "select", [condition, first, _choice(tokens)]


def _operation(tokens: list[str], least: int) -> Node:
    left = _operand(tokens)
    while (level := _PRECEDENCE.get(tokens[-1], 0)) >= least:
        left = "operator", tokens.pop(), [left, _operation(tokens, level + 1)]
    return left


def _operand(tokens: list[str]) -> Node:
    if not (token := tokens.pop()):
        raise Unsupported("An expression ends early.")
    node: Node
    if token in ("-", "!", "~"):
        return "operator", token, [_operand(tokens)]
    if token == "(" and tokens[-2] == ")" and BASIC_TYPE.match(tokens[-1]) and "_" not in tokens[-1]:
        type_name, _ = tokens.pop(), tokens.pop()
        return "call", type_name, [_operand(tokens)]
    if token == "{":
        return "list", _arguments(tokens, "}")
    if token == "(":
        node = _arguments(tokens, ")")[0]
    elif token[0].isdigit() or token in ("true", "false"):
        node = "literal", token
    else:
        node = ("call", token, _arguments(tokens, ")")) if _take(tokens, "(") else ("name", token)
    while tokens[-1] in (".", "["):
        if tokens.pop() == "[":
            node = "index", node, _arguments(tokens, "]")[0]
        else:
            name = tokens.pop()
            called = _take(tokens, "(")
            node = ("method", node, name, _arguments(tokens, ")")) if called else ("member", node, name)
    return node


def _arguments(tokens: list[str], closing: str) -> list[Node]:
    arguments = []
    while not _take(tokens, closing):
        arguments.append(_choice(tokens))
        _take(tokens, ",")
    return arguments


def _take(tokens: list[str], token: str) -> bool:
    """Whether `token` is next, in which case it is removed. `tokens` are in reverse."""
    return tokens[-1] == token and bool(tokens.pop())
