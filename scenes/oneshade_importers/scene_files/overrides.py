"""Changes to the nodes and materials that models bring, by name or as "#position"."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from oneshade import registry
from oneshade.errors import Error, choices
from oneshade.scene import Material, Node, Part, Scene
from oneshade.shading import deformer_model
from oneshade_importers.scene_files.materials import Materials
from oneshade_importers.scene_files.objects import PLACEMENT, placement
from oneshade_importers.scene_files.tables import Table, at, choice, get, keyed, spelled

T = TypeVar("T", Node, Material)
_NODE_KEYS = (*PLACEMENT, "name", "material", "visible", "deformers")


class Index(Generic[T]):
    """Finds a scene's nodes or materials by their keys in `[overrides]`, and gives each one's key."""

    def __init__(self, items: Sequence[T], kind: str) -> None:
        self._kind = kind
        self._named: dict[str, list[T]] = defaultdict(list)
        self._positions: dict[T, str] = {item: f"#{position}" for position, item in enumerate(items)}
        self._placed: dict[str, T] = {key: item for item, key in self._positions.items()}
        for item in items:
            self._named[item.name].append(item)

    def find(self, key: str) -> list[T]:
        if key in self._placed:
            return [self._placed[key]]
        if not key or key not in self._named:
            valid = [name for name in self._named if name] or list(self._placed)
            raise Error(f"There is no {self._kind} named {key!r}. {choices(key, valid)[:1000]}")
        return self._named[key]

    def key_of(self, item: T) -> str:
        unique = len(self._named[item.name]) == 1 and item.name.isprintable() and item.name[:1] not in "#"
        return item.name if unique else self._positions[item]


def materials_of(scene: Scene) -> list[Material]:
    return list(dict.fromkeys(part.material for node in scene.nodes for part in node.parts))


def apply(value: Any, scene: Scene, materials: Materials) -> None:
    tables = keyed(value, ("materials", "nodes"))
    index, replaced = Index(materials_of(scene), "material"), dict[Material, Material]()
    for key, change in get(tables, "materials", dict, {}).items():
        with at("materials"), at(key):
            replaced |= {old: _changed(old, change, materials) for old in index.find(key)}
    for node in scene.nodes if replaced else ():
        node.parts = [Part(mesh, replaced.get(material, material)) for mesh, material in node.parts]
    nodes = Index(scene.nodes, "node")
    for key, change in get(tables, "nodes", dict, {}).items():
        with at("nodes"), at(key):
            for node in nodes.find(key):
                _change_node(node, keyed(change, _NODE_KEYS), scene, materials)


def _changed(old: Material, change: Any, materials: Materials) -> Material:
    """A material after an override: a name, a `type` or a `file` replaces it, and any other edits it."""
    if isinstance(change, str):
        return materials.of(change)
    change = spelled(change, "type", "file", "name")
    if change.keys() & {"type", "file"}:
        return materials.of({"name": old.name} | change)
    return materials.edited(old, change)


def _deform(node: Node, table: Table, materials: Materials) -> None:
    """Add a deformer to each of a node's meshes, after any that they have."""
    name = choice(table, "type", registry.deformers)
    values = materials.parameters(deformer_model(name), {k: v for k, v in table.items() if k != "type"})
    if not node.parts:
        raise Error("The node has no mesh.")
    node.parts = [Part(mesh.deformed(name, **values), material) for mesh, material in node.parts]


def _change_node(node: Node, table: Table, scene: Scene, materials: Materials) -> None:
    node.transform = placement(table, node.transform)
    node.name = get(table, "name", str, node.name)
    node.visible = get(table, "visible", bool, node.visible)
    for index, deformer in enumerate(get(table, "deformers", list, [])):
        with at("deformers"), at(index):
            _deform(node, spelled(deformer, "type"), materials)
    with at("material"):
        if isinstance(change := table.get("material"), list):
            if len(change) != len(node.parts):
                raise Error(f"It lists {len(change)} materials, but the node has {len(node.parts)} parts.")
            node.parts = [
                Part(mesh, _changed(old, each, materials))
                for (mesh, old), each in zip(node.parts, change, strict=True)
            ]
        elif change is not None:
            family = scene.below(node)
            olds = {part.material for member in family for part in member.parts}
            if not olds:
                raise Error("The node has no mesh, and none below it.")
            made = {old: _changed(old, change, materials) for old in olds}
            for member in family:
                member.parts = [Part(mesh, made[old]) for mesh, old in member.parts]
