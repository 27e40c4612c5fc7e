"""A MaterialX document as a graph: nodes, and what feeds their inputs."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from oneshade.errors import Error

LARGEST_DOCUMENT = 8 << 20
DEEPEST = 64  # For nested elements, and for a chain of connections.
_CONNECTIONS = ("nodename", "nodegraph", "interfacename")
_PORTS = ("input", "output")


class Element(NamedTuple):
    """A node, a graph or a port, within the scopes that it inherits attributes from."""

    xml: ElementTree.Element
    parent: Element | None = None

    @classmethod
    def read(cls, path: Path) -> Element:
        if path.stat().st_size > LARGEST_DOCUMENT:
            raise Error(f"A MaterialX document may have at most {LARGEST_DOCUMENT >> 20} MiB.")
        try:
            root = ElementTree.fromstring(path.read_bytes())
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise Error(f"It is not XML: {error}.") from error
        if root.tag != "materialx":
            raise Error(f"It is not a MaterialX document: it starts with <{root.tag}>.")
        level = [root]
        for _ in range(DEEPEST):
            level = [child for each in level for child in each]
        if level:
            raise Error(f"Its elements are nested more than {DEEPEST} deep.")
        return cls(root)

    @property
    def kind(self) -> str:
        return self.xml.tag

    @property
    def name(self) -> str:
        return self.xml.get("name", "")

    def __str__(self) -> str:
        within = f" of {self.parent}" if self.kind in _PORTS else ""
        return f"the {self.kind} '{self.name}'{within}"

    def children(self, kind: str) -> list[Element]:
        return [Element(each, self) for each in self.xml if each.tag == kind]

    def inherited(self, attribute: str) -> str | None:
        return self.xml.get(attribute) or (self.parent.inherited(attribute) if self.parent else None)

    def inputs(self) -> dict[str, Element]:
        """What feeds each input of a node that is not empty: another node, or a port with a value."""
        if "inherit" in self.xml.attrib:
            raise Error(f"Inheritance is not supported, and {self} uses it.")
        sources = {port.name: port.source() for port in self.children("input")}
        return {name: source for name, source in sources.items() if source is not None}

    def source(self) -> Element | None:
        """Follow a port through graphs, and through nodes that only pass a value on."""
        at = self
        for _ in range(DEEPEST):
            if at.xml.get("channels"):
                raise Error(f"Swizzles are not supported, and {at} has one.")
            if at.kind in ("constant", "dot"):
                if not (ports := at.children("input")):
                    raise Error(f"There is no value for {at}.")
                at = ports[0]
            elif at.kind not in _PORTS:
                return at
            elif any(at.xml.get(each) for each in _CONNECTIONS):
                at = at._connected()
            else:
                return at if at.xml.get("value", "").strip() else None
        raise Error(f"More than {DEEPEST} connections lead to {self}, or they form a loop.")

    def _connected(self) -> Element:
        """One step upstream."""
        assert self.parent
        scope = self.parent if self.kind == "output" else self.parent.parent or self.parent
        if name := self.xml.get("interfacename") or self.xml.get("nodename"):
            return scope._named(name, self)
        graph, output = scope._named(self.xml.get("nodegraph", ""), self), self.xml.get("output")
        outputs = [each.name for each in graph.children("output")]
        if not output and len(outputs) != 1:
            raise Error(f"Name one of the {len(outputs)} outputs of {graph}, for {self}.")
        return graph._named(output or outputs[0], self)

    def _named(self, name: str, user: Element) -> Element:
        for each in self.xml:
            if each.get("name") == name:
                return Element(each, self)
        raise Error(f"There is nothing called '{name}' for {user}.")
