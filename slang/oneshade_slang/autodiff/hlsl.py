"""Reads the HLSL that Slang emits, which has one statement to a line and a number after every name."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from oneshade_slang.autodiff.jumps import Node, without_jumps
from oneshade_slang.program import TABLE_WORDS, Group

NAME = re.compile(r"\b[A-Za-z_]\w*")
BASIC_TYPE = re.compile(r"(float|int|uint|bool)([1-4]?)")
MATRIX_TYPE = re.compile(r"(float|int|uint|bool)([1-4])x([1-4])")

OWN_FUNCTION = re.compile(r"(un)?tracked_\w*[a-z]|fine_width")
"""Functions that stay in the unit's own Slang. Being `__extern_cpp`, they alone have no number in HLSL."""

_NOISE = re.compile(r"^ *(#.*|\[.*\])?\n", re.MULTILINE)
_STRUCT = re.compile(r"^struct (\w+)\n\{\n(.*?)^\};", re.MULTILINE | re.DOTALL)
_FUNCTION = re.compile(r"^(\w[^\n(=:]*?) +(\w+)\(([^\n]*)\)\n(\{\n.*?^\})", re.MULTILINE | re.DOTALL)
_STATIC = re.compile(r"^static [^=;\n]*?(\w+)(?:\[\d+\])*(?: = .*)?;$", re.MULTILINE)
_RESOURCE = re.compile(r"^(\w[^\n]*?) (\w+) : register", re.MULTILINE)
_UNIFORM = re.compile(r"^cbuffer .*\n\{\n\s*(\w+) \w+;", re.MULTILINE)
_DECLARATION = re.compile(
    r"(?:static |const |precise |nointerpolation )*(?:(in|out|inout) )?"
    r"(\w+(?:<[^=]*>)?) +(\w+)((?:\[\d+\])*)(?: : \w+)?(?: = (.*))?"
)
_TOKEN = re.compile(r"\d[\d.]*(?:e[-+]?\d+)?[fU]?|\w+|<<|>>|&&|\|\||[<>=!]=|\S")
_OPERATORS = ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"]
_PRECEDENCE = {operator: level for level, row in enumerate(_OPERATORS, 1) for operator in row.split()}


class Unsupported(Exception):
    """Code that cannot be differentiated, since it is not understood."""


class Variable(NamedTuple):
    """A variable, field or parameter. An array's `type` ends in its lengths, as in `float4[3]`."""

    type: str
    name: str
    direction: str = "in"

    @property
    def declaration(self) -> str:
        """In a form where a `no_diff` before it applies to a whole array."""
        element, *lengths = self.type.replace("]", "").split("[")
        return f"{'Array<' * len(lengths)}{element}{''.join(f', {n}>' for n in lengths[::-1])} {self.name}"


class Function:
    """A function's text, whose statements are read only if it is called."""

    def __init__(self, result: str, name: str, parameters: str, body: str) -> None:
        self.result, self.name, self.body, self._parameters = result, name, body, parameters

    @cached_property
    def parameters(self) -> list[Variable]:
        return [_declared(each)[0] for each in self._parameters.split(", ") if each]

    @cached_property
    def statements(self) -> list[Node]:
        """They have no jumps, and leave the result in the variable `return`."""
        lines = [line.strip() for line in reversed(self.body.split("\n"))]
        own = Variable(self.result, "return"), Variable("bool", "returned")
        declarations: list[Node] = [("declare", variable, None) for variable in own]
        return declarations + without_jumps(_block(lines), {"return": "returned"})


class Program:
    """The structs, functions and globals of a unit's HLSL. Resources get back the unit's names."""

    def __init__(self, code: str, groups: Iterable[Group]) -> None:
        code = _NOISE.sub("", code.replace("\r", ""))
        code = re.sub(r"\b(?:half|double)(?=(?:\d(?:x\d)?)?\b)", "float", code)
        code = re.sub(r"vector<(\w+),(\d)>(?: (?=\W))?", r"\1\2", code)  # vector<float,3> to float3.
        code = re.sub(r"\bint\((-?\d+)\)", r"\1", code)  # int(2) to 2.
        spellings = dict(_resource_spellings(code, groups)) | dict(_field_spellings(code))
        code = re.sub(r"\b\w+", lambda word: spellings.get(word[0], word[0]), code)
        self.functions = {found[1]: Function(*found) for found in _FUNCTION.findall(code)}
        self.statics = {found[1]: found[0] for found in _STATIC.finditer(code)}
        self.structs = _structs(code)
        self._bodies = {
            name: f.body for name, f in self.functions.items() if not OWN_FUNCTION.fullmatch(name)
        }

    def reached(self, name: str) -> set[str]:
        """All the names that a function leads to."""
        return reached([name], self._bodies | self.statics)

    def layout(self, type_name: str) -> dict[str, str]:
        """The type of each part of a struct, an array or a matrix, by what follows the whole to name it."""
        if array := re.fullmatch(r"(.*?)\[(\d+)\](.*)", type_name):
            return {f"[{index}]": array[1] + array[3] for index in range(int(array[2]))}
        if matrix := MATRIX_TYPE.fullmatch(type_name):
            return {f"[{index}]": matrix[1] + matrix[3] for index in range(int(matrix[2]))}
        return {f".{field.name}": field.type for field in self.structs.get(type_name, ())}


def reached(names: Iterable[str], definitions: dict[str, str]) -> set[str]:
    """These names, and all that their definitions lead to."""
    found, pending = set(), list(names)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += set(NAME.findall(definitions.get(name, "")))
    return found


def plain(name: str) -> str:
    """A name without the number that Slang gave it."""
    return re.sub(r"_\d+$", "", name)


def is_numeric(type_name: str) -> bool:
    """Whether it is a scalar, a vector or a matrix."""
    return bool(BASIC_TYPE.fullmatch(type_name) or MATRIX_TYPE.fullmatch(type_name))


def statement(line: str) -> Node:
    """Read a statement that has no block."""
    line = line.removesuffix(";")
    if line in ("break", "continue", "return"):
        return (line,)
    if _DECLARATION.fullmatch(line):
        variable, value = _declared(line)
        return "declare", variable, _expression(value) if value else None
    target, assigns, value = line.partition(" = ")
    return ("assign", _expression(target), _expression(value)) if assigns else ("do", _expression(line))


def _structs(code: str) -> dict[str, list[Variable]]:
    return {
        name: [_declared(line.strip(" ;"))[0] for line in lines.splitlines()]
        for name, lines in _STRUCT.findall(code)
    }


def _resource_spellings(code: str, groups: Iterable[Group]) -> Iterator[tuple[str, str]]:
    """What the unit calls each resource."""
    paths = {
        f"{group.name}.{binding.name}".rstrip("."): "table_store." if binding.name == TABLE_WORDS else ""
        for group in groups
        for binding in group.bindings
    }
    spellings = {path.replace(".", "_"): space + path for path, space in paths.items()}
    for _, name in _RESOURCE.findall(code):
        if plain(name) in spellings:
            yield name, spellings[plain(name)]


def _field_spellings(code: str) -> Iterator[tuple[str, str]]:
    """What the unit calls each field of the structs in its buffers."""
    structs = _structs(code)
    held = " ".join([*_UNIFORM.findall(code), *(type_name for type_name, _ in _RESOURCE.findall(code))])
    types = {name: " ".join(field.type for field in fields) for name, fields in structs.items()}
    for name in reached(NAME.findall(held), types):
        yield from ((field.name, plain(field.name)) for field in structs.get(name, ()))


def _declared(text: str) -> tuple[Variable, str | None]:
    found = _DECLARATION.fullmatch(text)
    if not found:
        raise Unsupported(f"`{text}` is not understood")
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
        elif line.startswith("switch("):
            statements.append(("switch", _cases(_expression(line[6:]), lines)))
        elif line.startswith("return "):
            statements += [statement(line.replace("return", "return =", 1)), ("return",)]
        elif line.endswith(";"):
            statements.append(statement(line))
        else:
            raise Unsupported(f"`{line}` is not understood")
    return statements


def _cases(selector: Node, lines: list[str]) -> list[Node]:
    """Take the block of a `switch`, as a chain of branches. Each case falls through to those after it."""
    lines.pop()
    starts: dict[str, int] = {}
    statements: list[Node] = []
    while not _take(lines, "}"):
        starts[lines.pop().removeprefix("case ").removesuffix(":")] = len(statements)
        statements += _block(lines) if lines[-1] == "{" else []
    chain = statements[starts.pop("default", len(statements)) :]
    for label, start in starts.items():
        chain = [("if", ("operator", "==", [selector, _expression(label)]), statements[start:], chain)]
    return chain


def _expression(text: str) -> Node:
    tokens = ["", *reversed(_TOKEN.findall(text))]
    found = _choice(tokens)
    if tokens != [""]:
        raise Unsupported(f"`{text}` is not understood")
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
        raise Unsupported("an expression ends early")
    node: Node
    if token in ("-", "!", "~"):
        return "operator", token, [_operand(tokens)]
    if token == "(" and tokens[-2] == ")" and is_numeric(tokens[-1]):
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
