"""Reads Slang's WGSL, which has one statement to a line: its structs, functions and typed expressions."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import Literal, NamedTuple

TYPE = r"\w+(?:<[^:=;\n-]*>)?"
STRUCT = re.compile(r"^struct (\w+)\s*\{(.*?)\}", re.MULTILINE | re.DOTALL)
FUNCTION = re.compile(
    r"^(?:@(?:compute|vertex|fragment|workgroup_size).*\n+)*"
    r"fn (?P<name>\w+)\((?P<parameters>.*?)\)(?P<result> ->.*)?\n+\{\n(?: .*\n|\n)*\}",
    re.MULTILINE,
)

_TOKEN = re.compile(
    r"(?:array|bitcast|vec\d|mat\dx\d)<.*?>(?=\()|\d(?:e[-+]|[\w.])*|\w+|<<|>>|[<>=!]=|&&|\|\||\S"
)
_STATEMENT = re.compile(r" +(?:(?:var|let|const) [^=]*= |return |(if|switch)\()?(?P<text>.*?)(?(1)\)|;)")
_DECLARED = re.compile(r"^_|_\d+$")  # How Slang names all that is not built in.
_LEVELS = ("=", "||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()}
_COMPARISONS = ("==", "!=", "<", ">", "<=", ">=")
_FORMATS = {"binary": "{0[0]} {1} {0[1]}", "field": "{0[0]}.{1}", "index": "{0[0]}[{0[1]}]"}
# The built-in functions whose results are not of their arguments' type. T is the type of its numbers.
_RESULTS = {
    "all|any": "bool",
    "arrayLength|pack|textureDim|textureNum": "u32",
    "unpack2": "vec2<f32>",
    "unpack4|textureGather": "vec4<f32>",
    "determinant|distance|length|textureSampleCompare": "f32",
    "dot": "T",
    "texture": "vec4<T>",
}

Rule = Callable[["Expression"], str | None]
"""What to write for an expression, if anything else. In an f-string, its operands have had the rule too."""


class Expression(NamedTuple):
    """`word` is its name, literal, operator, field or function. Parentheses are a call of ""."""

    form: Literal["word", "prefix", "binary", "call", "field", "index"]
    word: str
    operands: tuple[Expression, ...]
    wgsl: str
    rule: Rule

    def __str__(self) -> str:
        if rewritten := self.rule(self):
            return rewritten
        if self.form == "call":
            return f"{self.word}({', '.join(map(str, self.operands))})"
        if self.form == "prefix":
            return f"{self.word.replace('-', '- ')}{self.operands[0]}"
        return _FORMATS.get(self.form, "{1}").format(self.operands, self.word)

    @property
    def type(self) -> str:
        """Empty where it is unknown. Only for floats does it always tell a vector from a scalar."""
        if self.word in (*_COMPARISONS, "true", "false"):
            return "bool"
        if self.form == "word":
            return "f32" if "." in self.word else self._declared(0)
        if self.form == "field" and (struct := self.wgsl.find(f"struct {self.operands[0].type}\n")) >= 0:
            return self._declared(struct)
        if self.form == "index" or (self.form == "field" and len(self.word) == 1):
            return element(self.operands[0].type)
        if self.form == "field":
            return f"vec{len(self.word)}<{self.operands[0].scalar}>"
        if self.form == "call" and (result := self._result()):
            return result
        types = [type_ for each in self.operands if (type_ := each.type)]
        vectors = [type_ for type_ in types if re.match(r"vec\d<[^b]", type_)]
        return next(iter(vectors + types), "")

    @property
    def scalar(self) -> str:
        """The kind of its numbers, such as "u32"."""
        found = re.search(r"\b(?:[fiu]32|bool)\b", self.type)
        return found[0] if found else ""

    @property
    def constant(self) -> bool:
        """Whether it has only literals, operators and built-in functions."""
        if self.form == "word":
            return self.word[0].isdigit()
        return not _DECLARED.search(self.word) and all(each.constant for each in self.operands)

    def _declared(self, start: int) -> str:
        at = self.wgsl.find(declaration := f" {self.word} : ", start)
        return _type_at(self.wgsl, at + len(declaration)) if at >= 0 else ""

    def _result(self) -> str:
        if _DECLARED.search(self.word) and (at := self.wgsl.find(f"fn {self.word}(")) >= 0:
            return _type_at(self.wgsl, self.wgsl.find("-> ", at) + len("-> "))
        if self.word.startswith("bitcast"):
            return self.word[len("bitcast<") : -1]
        if re.fullmatch(r"[fiu]32|bool|vec\d[fiu]|.*>|.*_\d+", self.word):  # A constructor.
            return self.word
        result = next((type_ for names, type_ in _RESULTS.items() if re.match(names, self.word)), "")
        return result.replace("T", self.operands[0].scalar) if "T" in result else result


def element(type_: str) -> str:
    """The type of an array's elements, a matrix's columns or a vector's components."""
    if type_.startswith("mat"):
        return f"vec{type_[len('mat2x') :]}"
    return re.sub(r"^\w+<(.*?)(?:, [\w()]+)?>$", r"\1", type_)


def rewrite(wgsl: str, trigger: str, rule: Rule) -> str:
    """Apply a rule on the lines where the pattern `trigger` is found. Others are not even read."""
    starts = {wgsl.rfind("\n", 0, found.start()) + 1 for found in re.finditer(trigger, wgsl)}
    pieces, end = [], 0
    for start in sorted(starts):
        line = _STATEMENT.fullmatch(wgsl, start, wgsl.find("\n", start))
        if line and (expression := _Parser(line["text"], wgsl, rule).whole()):
            pieces += [wgsl[end : line.start("text")], str(expression)]
            end = line.end("text")
    return "".join(pieces) + wgsl[end:]


def on_lines_with(trigger: str) -> Callable[[Rule], Callable[[str], str]]:
    """Make a repair of a rule."""
    return lambda rule: functools.wraps(rule)(lambda wgsl: rewrite(wgsl, trigger, rule))


def _type_at(wgsl: str, at: int) -> str:
    """That of what a pointer points to, for a pointer."""
    found = re.compile(TYPE).match(wgsl, at)
    return re.sub(r"^ptr<\w+, (.*)>", r"\1", found[0]) if found else ""


class _Parser:
    def __init__(self, text: str, wgsl: str, rule: Rule) -> None:
        self._tokens = ["", *reversed(_TOKEN.findall(text))]
        self._made = functools.partial(Expression, wgsl=wgsl, rule=rule)

    def whole(self) -> Expression | None:
        """None if the text is anything but one expression."""
        try:
            expression = self._binary(0)
        except IndexError:
            return None
        return expression if self._tokens == [""] else None

    def _binary(self, level: int) -> Expression:
        left = self._operand()
        while _PRECEDENCE.get(self._tokens[-1], -1) >= level:
            operator = self._tokens.pop()
            left = self._made("binary", operator, (left, self._binary(_PRECEDENCE[operator] + 1)))
        return left

    def _operand(self) -> Expression:
        if self._tokens[-1] in ("-", "!", "~", "&", "*"):
            return self._made("prefix", self._tokens.pop(), (self._operand(),))
        word = "" if self._tokens[-1] == "(" else self._tokens.pop()
        found = (
            self._made("call", word, self._list())
            if self._tokens[-1] == "("
            else self._made("word", word, ())
        )
        while self._tokens[-1] in (".", "["):
            if self._tokens[-1] == "[":
                found = self._made("index", "", (found, *self._list()))
            else:
                self._tokens.pop()
                found = self._made("field", self._tokens.pop(), (found,))
        return found

    def _list(self) -> tuple[Expression, ...]:
        """The items in the brackets that come next."""
        items = []
        while self._tokens.pop() not in (")", "]"):
            if self._tokens[-1] != ")":
                items.append(self._binary(0))
        return tuple(items)
