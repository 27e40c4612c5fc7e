"""A MaterialX document's XML, as a tree of elements."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from xml.parsers import expat

import numpy as np

from oneshade.errors import Error, unknown

LARGEST_DOCUMENT = 8 << 20  # With all that it includes.
DEEPEST = 64  # For nested elements, and for a chain of inheritance.
_COMMENT_OR_VALUE = re.compile(rb"""<!--.*?(?:-->|\Z)|=\s?("[^"]*"|'[^']*')""", re.DOTALL)
_PORTS = ("input", "output")
_CONNECTIONS = ("nodename", "nodegraph", "interfacename")
_WORDS = {"true": "1", "false": "0", "": "0"}
_UNITS = {"nanometer": 1e-9, "micron": 1e-6, "micrometer": 1e-6, "millimeter": 1e-3, "centimeter": 0.01}
_UNITS |= {"meter": 1, "kilometer": 1e3, "inch": 0.0254, "foot": 0.3048, "yard": 0.9144, "mile": 1609.344}
_UNITS |= {"degree": 1, "radian": 180 / np.pi}


@dataclass(eq=False, repr=False)
class Element:
    """A node, a graph or a port, within the scopes that it inherits attributes from."""

    kind: str
    attributes: dict[str, str]
    parent: Element | None = None
    children: list[Element] = field(default_factory=list)

    def __getitem__(self, attribute: str) -> str:
        return self.attributes.get(attribute, "").strip()

    def __str__(self) -> str:
        within = f" of {self.parent}" if self.kind in _PORTS else ""
        return f"the {self.kind[:60]} '{self.name[:60]}'{within}"

    @property
    def name(self) -> str:
        return self["name"]

    @property
    def is_connected(self) -> bool:
        return any(self[each] for each in _CONNECTIONS)

    @property
    def root(self) -> Element:
        return self.parent.root if self.parent else self

    def is_set(self, is_geometry: bool = False) -> bool:
        """As in the package, only a connection replaces a default that is from the geometry."""
        has_value = self["value"] and not is_geometry
        return self.is_connected or bool(has_value or self["output"] or self["defaultgeomprop"])

    def all(self, kind: str) -> list[Element]:
        return [each for each in self.children if each.kind == kind]

    def scopes(self) -> list[Element]:
        """Itself, and then each that it lies in."""
        return [self, *self.parent.scopes()] if self.parent else [self]

    def inherited(self, attribute: str) -> str:
        return next((each[attribute] for each in self.scopes() if each[attribute]), "")

    @cached_property
    def named(self) -> dict[str, Element]:
        """Its children by name, with or without a namespace. The first of a name counts."""
        children = [each for each in reversed(self.children) if each.name]
        bare = {each.name.rpartition(":")[2]: each for each in children}
        spaced = {f"{each.inherited('namespace')}:{each.name}": each for each in children}
        return bare | spaced | {each.name: each for each in children}

    def find(self, name: str, user: Element) -> Element:
        if name not in self.named:
            raise Error(f"There is nothing called '{name[:60]}' for {user}.")
        return self.named[name]

    def lineage(self) -> list[Element]:
        """What it inherits from, with the farthest first and itself last."""
        found = [self]
        while self.parent and (name := found[0]["inherit"]):
            if len(found) > DEEPEST:
                raise Error(f"The inheritance of {self} is more than {DEEPEST} deep, or forms a loop.")
            found.insert(0, self.parent.find(name, self))
        return found

    @cached_property
    def inputs(self) -> dict[str, Element]:
        return {port.name: port for each in self.lineage() for port in each.all("input")}

    @cached_property
    def outputs(self) -> dict[str, Element]:
        return {port.name: port for each in self.lineage() for port in each.all("output")}

    def output(self, name: str, user: Element) -> Element:
        """An only output needs no name, and a definition's may be called anything."""
        if len(self.outputs) == 1 and (not name or self.kind == "nodedef"):
            return next(iter(self.outputs.values()))
        if name not in self.outputs:
            named = f"There is nothing called '{name[:60]}'. " if name else ""
            raise Error(f"{named}Name one of the {len(self.outputs)} outputs of {self}, for {user}.")
        return self.outputs[name]

    def numbers(self, count: int, attribute: str = "value") -> np.typing.NDArray[np.float64]:
        """One number stands for all."""
        given = self[attribute]
        with suppress(ValueError):
            numbers = np.array(_WORDS.get(given.lower(), given).replace(",", " ").split(), float)
            if not np.isnan(numbers).any():
                return np.full(count, numbers.clip(-1e30, 1e30))
        wanted = "a number" if count == 1 else f"{count} numbers with commas between"
        raise Error(f"The {attribute} of {self} must be {wanted}, not {given[:60]!r}.")

    def unit(self) -> float:
        """How many metres or degrees a port's unit is."""
        if not (name := self["unit"]) or name in _UNITS:
            return _UNITS.get(name, 1)
        for unitdef in self.root.all("unitdef"):
            if name in unitdef.named:
                return unitdef.named[name].numbers(1, "scale").item()
        raise unknown("unit", name, _UNITS)


def read(path: Path, room: int = LARGEST_DOCUMENT) -> bytes:
    if path.stat().st_size > room:
        raise Error(f"A MaterialX document may have at most {LARGEST_DOCUMENT >> 20} MiB, with its includes.")
    return path.read_bytes()


def _as_xml(found: re.Match[bytes]) -> bytes:
    """MaterialX is laxer than XML: a value may have a bare `<` or `&`, and a comment may have `--`."""
    if not found[1]:
        return b"\n" * found[0].count(b"\n")
    return re.sub(rb"&(?!#?\w+;)", b"&amp;", found[0]).replace(b"<", b"&lt;")


def parse(text: bytes) -> Element:
    """The root of a document, whose includes are not followed."""
    stack = [Element("", {})]

    def start(kind: str, attributes: dict[str, str]) -> None:
        if len(stack) > DEEPEST:
            raise Error(f"Its elements are nested more than {DEEPEST} deep.")
        if kind == "implementation" and attributes.keys() & {"sourcecode", "file"}:
            raise Error(f"A document may bring no source code, and {Element(kind, attributes)} does.")
        stack.append(Element(kind, attributes, stack[-1] if len(stack) > 1 else None))
        stack[-2].children.append(stack[-1])

    def refuse_entity(name: str, *_: object) -> None:
        raise Error(f"It declares the XML entity '{name[:60]}', and a document may declare none.")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EntityDeclHandler = start, refuse_entity
    parser.EndElementHandler = lambda _: stack.pop()
    try:
        parser.Parse(_COMMENT_OR_VALUE.sub(_as_xml, text.lstrip()), True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise Error(f"It is not XML: {error}.") from error
    (root,) = stack[0].children
    if root.kind != "materialx":
        raise Error(f"It is not a MaterialX document: it starts with <{root.kind[:60]}>.")
    return root
