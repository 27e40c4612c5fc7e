"""A document's looks: which material goes on which nodes of a scene."""

from fnmatch import fnmatchcase

from oneshade.errors import Error, unknown
from oneshade.scene import Node, Scene
from oneshade_openpbr.materialx.document import DEEPEST, Element


def assigned(document: Element, scene: Scene, look: str | None) -> dict[Node, str]:
    """The name of each node's material. A later assignment wins."""
    looks = {each.name: each for each in document.all("look")}
    defaults = [
        look,
        *(each["default"] for each in document.all("lookgroup")),
        *(looks if len(looks) == 1 else ()),
    ]
    if not (look := next(filter(None, defaults), None)):
        raise Error(
            f"Choose one of its looks: {', '.join(list(looks)[:20])}." if looks else "It has no look."
        )
    if look not in looks:
        raise unknown("look", look, looks)
    matcher, found = _Matcher(document, scene), dict[Node, str]()
    for each in looks[look].lineage():
        for assign in each.all("materialassign"):
            found |= dict.fromkeys(matcher.members(assign), assign["material"])
    if not found:
        names = ", ".join([node.name for node in scene.nodes if node.parts][:20])
        raise Error(f"The look '{look}' names none of the scene's nodes, which are: {names}.")
    return found


class _Matcher:
    """Finds the nodes of geometry names. A path may start at any node, and takes all below its end."""

    def __init__(self, document: Element, scene: Scene) -> None:
        self._document, self._scene = document, scene
        self._members: dict[Element, set[Node]] = {}

    def members(self, element: Element, depth: int = 0) -> set[Node]:
        """Those of a materialassign or a collection."""
        if depth > DEEPEST:
            raise Error(f"The collections of {element} are more than {DEEPEST} deep, or form a loop.")
        if element not in self._members:
            nodes = self._named(element, "geom") | self._named(element, "includegeom")
            for name in _listed(element["collection"] or element["includecollection"]):
                nodes |= self.members(self._document.find(name, element), depth + 1)
            self._members[element] = nodes - self._named(element, "excludegeom")
        return self._members[element]

    def _named(self, element: Element, attribute: str) -> set[Node]:
        paths = [_listed(element.inherited("geomprefix") + each, "/") for each in _listed(element[attribute])]
        return {node for node in self._scene.nodes if node.parts and any(_is_under(node, p) for p in paths)}


def _is_under(node: Node, path: list[str]) -> bool:
    """Whether the path ends at a node or above it. It may start above the scene, as USD's do."""
    names = [node.name]
    while node.parent:
        names.append((node := node.parent).name)
    pairs = (zip(names[start:], reversed(path), strict=False) for start in range(len(names)))
    return any(all(name == part or fnmatchcase(name, part) for name, part in each) for each in pairs)


def _listed(text: str, separator: str = ",") -> list[str]:
    return [each.strip() for each in text.split(separator) if each.strip()]
