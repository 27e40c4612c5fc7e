"""A MaterialX document's XML, as a tree of elements."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from xml.parsers import expat

from oneshade.errors import Error

LARGEST_DOCUMENT = 8 << 20  # With all that it includes.
DEEPEST = 64  # For nested elements, and for a chain of inheritance.
_VALUE = re.compile(rb"""=\s?("[^"\n]*"|'[^'\n]*')""")
_PORTS = ("input", "output")
_CONNECTIONS = ("nodename", "nodegraph", "interfacename")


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

    def all(self, kind: str) -> list[Element]:
        return [each for each in self.children if each.kind == kind]

    def scopes(self) -> Iterator[Element]:
        """Itself, and then each that it lies in."""
        yield self
        yield from self.parent.scopes() if self.parent else ()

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


def read(path: Path, room: int = LARGEST_DOCUMENT) -> bytes:
    if path.stat().st_size > room:
        raise Error(f"A MaterialX document may have at most {LARGEST_DOCUMENT >> 20} MiB, with its includes.")
    return path.read_bytes()


def _escaped(value: re.Match[bytes]) -> bytes:
    """Tools write `<UDIM>` and `&` bare in an attribute's value, where XML wants them escaped."""
    ampersands = re.sub(rb"&(?!#?\w+;)", b"&amp;", value[0])
    return re.sub(rb"<(?=[\w:]+>)", b"&lt;", ampersands)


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
        parser.Parse(_VALUE.sub(_escaped, text), True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise Error(f"It is not XML: {error}.") from error
    (root,) = stack[0].children
    if root.kind != "materialx":
        raise Error(f"It is not a MaterialX document: it starts with <{root.kind[:60]}>.")
    return root
