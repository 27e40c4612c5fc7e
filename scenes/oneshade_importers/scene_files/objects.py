"""Models and shapes, placed in the scene."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from oneshade import registry
from oneshade.errors import Error
from oneshade.scene import (
    Floats,
    Material,
    Mesh,
    Node,
    Part,
    Scene,
    frozen,
    number,
    plain_material,
    transform,
    vector,
)
from oneshade_importers import limits
from oneshade_importers.scene_files.materials import Materials
from oneshade_importers.scene_files.repeats import Repeats
from oneshade_importers.scene_files.tables import Table, at, choice, get, keyed, locate, spelled, whole

SHAPES = {
    "sphere": ("radius", "segments"),
    "torus": ("radius", "tube", "segments"),
    "plane": ("size",),
    "box": ("size",),
}
PLACEMENT = ("translation", "rotation", "scale", "matrix")
_COMMON = (*PLACEMENT, "name", "material", "visible", "repeat")
_MODEL_OPTIONS = ("time", "animation", "variant", "scene", "root", "up", "look")


@dataclasses.dataclass
class Totals:
    """What a scene file and those within it have made so far."""

    nodes: int = 0
    parts: int = 0
    budget: limits.Budget = dataclasses.field(default_factory=limits.Budget)
    repeats: Repeats = dataclasses.field(default_factory=Repeats)

    def add(self, nodes: int, parts: int) -> None:
        self.nodes, self.parts = self.nodes + nodes, self.parts + parts
        limits.check(self.nodes, limits.NODES, "or more nodes")
        limits.check(self.parts, limits.DRAWN_PARTS, "or more parts to draw")


class Objects:
    """Adds `[[objects]]` to a scene, with the lights, camera and the rest that their models bring."""

    def __init__(
        self, scene: Scene, folder: Path, materials: Materials, totals: Totals, load: Callable[..., Scene]
    ) -> None:
        self._scene, self._folder, self._materials = scene, folder, materials
        self._totals, self._load = totals, load
        self._shapes: dict[str, Mesh] = {}
        self._plain: Material | None = None

    def add(self, table: Any) -> None:
        table = spelled(table, "shape")
        if "shape" in table:
            table["shape"] = choice(table, "shape", SHAPES)
        own = SHAPES[table["shape"]] if "shape" in table else _MODEL_OPTIONS
        table = keyed(table, (*_COMMON, *own, "shape", "model"))
        if ("shape" in table) == ("model" in table):
            raise Error(f"It needs either a model, or a shape: one of {', '.join(SHAPES)}.")
        options = {key: table[key] for key in own if key in table}
        source = (
            self._shape(table["shape"], options) if "shape" in table else self._model(table["model"], options)
        )
        name = get(table, "name", str, table.get("shape") or Path(table["model"].replace("\\", "/")).stem)
        with at("material"):
            material = self._materials.of(table["material"]) if "material" in table else None
        local, copies = placement(table, np.eye(4)), list(self._totals.repeats.copies(table))
        if isinstance(source, Mesh):
            self._totals.add(len(copies), len(copies))
        else:
            parts = len(source.items()) + len(source.lights)
            self._totals.add((len(source.nodes) + 1) * len(copies), parts * len(copies))
        for copy in copies:
            nodes = self._place(source, copy.placement @ local, name + copy.suffix)
            nodes[0].visible = get(table, "visible", bool, True)
            if material or copy.values:
                with at("repeat"), at("sweep"):
                    self._assign_materials(nodes, material, spelled(copy.values, "material"))

    def _shape(self, kind: str, options: Table) -> Mesh:
        key = repr((kind, options))
        if key not in self._shapes:
            if "segments" in options:
                options["segments"] = whole("segments", options["segments"], 4, limits.SEGMENTS)
            if "segments" in SHAPES[kind]:
                self._totals.budget.spend(72 * options.get("segments", 64) ** 2)
            self._shapes[key] = getattr(Mesh, kind)(**options)
        return self._shapes[key]

    def _model(self, name: Any, options: Table) -> Scene:
        for key in options.keys() & {"root", "look"}:
            with at(key):
                options[key] = locate(self._folder, options[key])
        for key in options.keys() & {"animation", "variant", "scene"}:
            if isinstance(options[key], float):
                options[key] = whole(key, options[key], 0, 1 << 31)
        with at("model"):
            path = locate(self._folder, name)
            return self._load(name if name in registry.scenes and not path.is_file() else path, **options)

    def _place(self, source: Mesh | Scene, matrix: Floats, name: str) -> list[Node]:
        scene, first = self._scene, len(self._scene.nodes)
        if isinstance(source, Mesh):
            self._plain = self._plain or plain_material()
            return [scene.add(source, self._plain, matrix, name=name)]
        scene.include(source, matrix, name=name, fixtures=True)
        scene.environment = scene.environment or source.environment
        scene.options = source.options | scene.options
        return list(scene.nodes[first:])

    def _assign_materials(self, nodes: list[Node], material: Material | None, swept: Table) -> None:
        if "material" in swept:
            material = self._materials.of(swept.pop("material"))
        made: dict[Material, Material] = {}
        for node in nodes:
            for base in {material or part.material for part in node.parts} - made.keys():
                made[base] = self._materials.edited(base, swept) if swept else base
            node.parts = [Part(mesh, made[material or own]) for mesh, own in node.parts]


def placement(table: Table, otherwise: Floats) -> Floats:
    """A table's `matrix`, or its `translation`, `rotation` and `scale`."""
    given = [key for key in PLACEMENT if key in table]
    if "matrix" in given:
        if len(given) > 1:
            raise Error(f"It has both matrix and {given[0]}. Keep one.")
        return frozen("matrix", table["matrix"], float, (4, 4))
    if not given:
        return otherwise
    rotation, scale = table.get("rotation", (0, 0, 0)), table.get("scale", 1)
    return transform(
        vector("translation", table.get("translation", (0, 0, 0))),
        vector("rotation", rotation, 4 if isinstance(rotation, list) and len(rotation) == 4 else 3),
        vector("scale", scale) if isinstance(scale, list) else number("scale", scale),
    )
