"""A document's looks: which material goes on which nodes of a scene."""

from fnmatch import fnmatchcase
from functools import cache

from oneshade.errors import Error, unknown
from oneshade.scene import Node, Scene
from oneshade_openpbr.materialx.document import DEEPEST, Element


def assigned(document: Element, scene: Scene, look: str | None) -> dict[Node, str]:
    """The name of each node's material. A later assignment wins."""
    looks = {each.name: each for each in document.all("look")}
    if not looks:
        raise Error("It has no look.")
    defaults = [each["default"] for each in document.all("lookgroup") if each["default"]]
    if not look and not defaults and len(looks) > 1:
        raise Error(f"Choose one of its looks: {', '.join(list(looks)[:20])}.")
    look = look or [*defaults, *looks][0]
    if look not in looks:
        raise unknown("look", look, looks)

    @cache
    def members(element: Element, depth: int = 0) -> set[Node]:
        """Those of a materialassign or a collection."""
        if depth > DEEPEST:
            raise Error(f"The collections of {element} are more than {DEEPEST} deep, or form a loop.")
        nodes = _named(scene, element, "geom") | _named(scene, element, "includegeom")
        for name in _listed(element["collection"] or element["includecollection"]):
            nodes |= members(document.find(name, element), depth + 1)
        return nodes - _named(scene, element, "excludegeom")

    found: dict[Node, str] = {}
    for each in looks[look].lineage():
        for assign in each.all("materialassign"):
            found |= dict.fromkeys(members(assign), assign["material"])
    if not found:
        names = ", ".join([node.name for node in scene.nodes if node.parts][:20])
        raise Error(f"The look '{look}' names none of the scene's nodes, which are: {names}.")
    return found


def _named(scene: Scene, element: Element, attribute: str) -> set[Node]:
    """The nodes of some geometry names. A path may start at any node, and takes all below its end."""
    paths = [_listed(element.inherited("geomprefix") + each, "/") for each in _listed(element[attribute])]
    return {node for node in scene.nodes if node.parts and any(_is_under(node, path) for path in paths)}


def _is_under(node: Node, path: list[str]) -> bool:
    """Whether the path ends at a node or above it. It may start above the scene, as USD's do."""
    names = [node.name]
    while node.parent:
        names.append((node := node.parent).name)
    pairs = (zip(names[start:], reversed(path), strict=False) for start in range(len(names)))
    return any(all(name == part or fnmatchcase(name, part) for name, part in each) for each in pairs)


def _listed(text: str, separator: str = ",") -> list[str]:
    return [each.strip() for each in text.split(separator) if each.strip()]
