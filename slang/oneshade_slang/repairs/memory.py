"""Gives WGSL's buffers and shared variables the types that they need in memory, and converts on the way."""

import re
from collections.abc import Iterator

from oneshade_slang.wgsl import STRUCT, TYPE, Expression, element, rewrite

_VARIABLE = re.compile(r"(var<(?:storage|uniform|workgroup)[^>]*> (\w+) : )([^=\n]*);")
_FIELD = re.compile(rf"(\w+) : ({TYPE})")


def retype_memory(wgsl: str) -> str:
    """Keep a `bool` as a `u32`, and make an `atomic` of whatever `InterlockedAdd` and its family work on."""
    memory = _Memory(wgsl)
    if not memory.variables:
        return wgsl
    wgsl = rewrite(wgsl, rf"\b(?:{'|'.join(memory.variables)})\b", memory.rule)
    wgsl = _VARIABLE.sub(lambda found: f"{found[1]}{memory.variables.get(found[2], found[3])};", wgsl)
    twins = (name for name in memory.structs if name.endswith("_stored"))
    return wgsl + "".join(f"struct {name}\n{{{memory.structs[name]}}};\n" for name in twins)


class _Memory:
    """`variables` has the new type of each that needs one. A struct in that has a twin in `structs`."""

    def __init__(self, wgsl: str) -> None:
        self.structs = dict(STRUCT.findall(wgsl))
        self._atomics: set[str] = set()  # Variables and fields.
        rewrite(wgsl, r"atomic\w+\(", self._note_atomic)
        declared = {name: type_ for _, name, type_ in _VARIABLE.findall(wgsl)}
        stored = {name: self._stored(name, type_) for name, type_ in declared.items()}
        self.variables = {name: type_ for name, type_ in stored.items() if type_ != declared[name]}

    def rule(self, expression: Expression) -> str | None:
        if expression[:2] == ("prefix", "&") and (found := self._find(expression.operands[0])):
            return f"&({found[0]})"
        if expression.word == "=" and (found := self._find(expression.operands[0])):
            target, value = expression.operands
            writes = "; ".join(self._writes(*found, target.type, "written"))
            return f"{{ let written = {value}; {writes}; }}"
        if found := self._find(expression):
            return self._read(*found, expression.type)
        return None

    def _note_atomic(self, expression: Expression) -> None:
        if expression.form == "call" and re.fullmatch("atomic[A-Z][a-zA-Z]+", expression.word):
            while expression.operands and not re.search(r"_\w*\d$", expression.word):
                expression = expression.operands[0]
            self._atomics.add(expression.word)

    def _stored(self, name: str, type_: str) -> str:
        if type_.startswith("array<"):
            padded = re.sub("^vec3", "vec4", element(type_)) if name in self._atomics else element(type_)
            return type_.replace(element(type_), self._stored(name, padded), 1)
        if type_ in self.structs:
            declared = self.structs[type_]
            fields = _FIELD.sub(lambda field: f"{field[1]} : {self._stored(*field.groups())}", declared)
            if fields == declared:
                return type_
            self.structs[f"{type_}_stored"] = fields
            return f"{type_}_stored"
        if name in self._atomics and type_ in ("i32", "u32"):
            return f"atomic<{type_}>"
        if name in self._atomics and type_.startswith("vec"):
            return f"array<atomic<{element(type_)}>, {type_[len('vec')]}>"
        return re.sub(r"\bbool\b", "u32", type_)

    def _find(self, expression: Expression) -> tuple[str, str] | None:
        """The place in `variables` that an expression names, if any, and its type there."""
        form, word, operands = expression[:3]
        if form == "word":
            return (word, self.variables[word]) if word in self.variables else None
        if (word and form != "field") or not (outer := self._find(operands[0])):
            return None
        place, stored = outer
        if form == "call":
            return outer
        if form == "index":
            return f"{place}[{operands[1]}]", element(stored)
        if stored in self.structs:
            return f"{place}.{word}", self._members(stored)[f".{word}"]
        return (f"{place}[{'xyzw'.index(word)}]", element(stored)) if len(word) == 1 else None

    def _members(self, type_: str) -> dict[str, str]:
        """Their types, by what follows a struct or an array to name each."""
        if type_ in self.structs:
            return {f".{name}": each for name, each in _FIELD.findall(self.structs[type_])}
        count = re.search(r"(\d+)\)?>$", type_) if type_.startswith("array<") else None
        return {f"[{index}]": element(type_) for index in range(int(count[1]))} if count else {}

    def _parts(self, stored: str, type_: str) -> list[tuple[str, str, str]]:
        """How to name each member, its type in memory, and the author's. None has any if those two agree."""
        own = self._members(type_) if type_ in self.structs else {}
        members = list(self._members(stored).items()) if stored != type_ else []
        members = members[:3] if type_.startswith("vec3") else members  # The fourth is padding.
        return [(step, each, own.get(step) or element(type_)) for step, each in members]

    def _read(self, place: str, stored: str, type_: str) -> str:
        if stored.startswith("atomic"):
            return f"atomicLoad(&({place}))"
        if parts := self._parts(stored, type_):
            return f"{type_}({', '.join(self._read(place + step, *types) for step, *types in parts)})"
        return place if stored == type_ else f"{type_}({place})"

    def _writes(self, place: str, stored: str, type_: str, value: str) -> Iterator[str]:
        if stored.startswith("atomic"):
            yield f"atomicStore(&({place}), {value})"
        elif parts := self._parts(stored, type_):
            for step, held, own in parts:
                yield from self._writes(place + step, held, own, value + step)
        else:
            yield f"{place} = {value}" if stored == type_ else f"{place} = {stored}({value})"
