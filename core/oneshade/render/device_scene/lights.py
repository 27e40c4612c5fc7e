"""A scene's lights and environment on the device, as the library's scene/lights.slang reads them."""

import functools
import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.device import Buffer, Gpu, Texture, Usage, pack
from oneshade.errors import Error, ShaderError
from oneshade.render.arrays import upload
from oneshade.render.caching import Cache, remembered
from oneshade.render.device_scene.environment import EnvironmentImage
from oneshade.render.device_scene.revisions import Revision
from oneshade.scene import Environment, Light, Table
from oneshade.scene.mistakes import require
from oneshade.scene.models import Model
from oneshade.scene.parameters import Parameter
from oneshade.scene.values import Vec3
from oneshade.shading.loading import Loader
from oneshade.shading.specialization import Specialization, alias, constants, loader
from oneshade.shading.tables import TableStore
from oneshade_slang import Source, Struct, reflect

_MOST_ROWS = 15
_MODULE = "oneshade.scene.lights"

LIGHT_BOUND = np.dtype(
    [("position", float, 3), ("direction", float, 3), ("range", float), ("cone", float), ("distant", bool)]
)
"""Where a light can reach: `range` may be infinite, and `cone` is the cosine of its outer angle, or -1."""

_RECORD = np.dtype(
    [
        ("numbers", "f4", (_MOST_ROWS, 4)),
        ("bound", LIGHT_BOUND),
        ("kind", int),
        ("ambient", bool),
        ("shadows", bool),
    ]
)


class _Kind(NamedTuple):
    """The lights that one loader serves: those of one type with the same features on."""

    model: Model
    assignments: tuple[str, ...]
    places: tuple[tuple[Parameter, int], ...]
    rows: int
    sized: bool  # Their light has a face.


@dataclass(frozen=True, eq=False)
class LightLayout:
    """What shaders and bindings depend on. `values` fill a `SceneLights`."""

    values: dict[str, Any]
    specialization: Specialization
    image: EnvironmentImage | None
    has_ambient: bool  # There is light from around, beside any image.


@dataclass(frozen=True, eq=False)
class Lights:
    """Arrays with a row for each direct light: the `casters` of shadows first, then those with no range.

    `layout` stays the same object while only numbers change.
    """

    layout: LightLayout
    numbers: NDArray[np.float32]  # (N, rows, 4)
    kinds: NDArray[np.intp]
    bounds: NDArray[np.void]
    casters: int
    sized: NDArray[np.bool_]  # Whether its `Incident` has a face.
    rotation: float  # The environment's, in degrees.
    _order: NDArray[np.intp]  # For each light of the table, its index in the scene's list,
    _loaders: NDArray[np.intp]  # and its index in `_known`.
    _known: list[_Kind]

    @property
    def direct_order(self) -> Any:
        """For each direct light, its index in the scene's list."""
        return self._order[len(self._order) - len(self.kinds) :]

    def place(self, index: int, name: str) -> tuple[int, int]:
        """Where one of the scene's lights is in the table, and where a parameter starts among its numbers."""
        row = int(np.flatnonzero(self._order == index)[0])
        return row, next(place for each, place in self._known[self._loaders[row]].places if each.name == name)


def light_kinds(name: str, kinds: Iterable[int], group: str = "Direct") -> Specialization:
    """Define `extern struct NAME : IDirectKinds` as a list of some of `Lights.kinds`."""
    listed = "NoLights"
    for kind in reversed(list(kinds)):
        listed = f"{group}Kinds<{group}{kind}, {listed}>"
    return alias(f"{name} : I{group}Kinds", listed, imports=[_MODULE])


class LightSync:
    """Keeps a scene's `Lights` up to date."""

    def __init__(self, gpu: Gpu, cache: Cache, tables: TableStore) -> None:
        self._gpu, self._cache, self._tables = gpu, cache, tables
        self._numbers = Buffer(_numbers_struct().size, Usage.UNIFORM, label="lights")
        self._table: Texture | None = None
        self._kinds: dict[_Kind, int] = {}
        self._packed: tuple[Sequence[object], Vec3, NDArray[np.void]] = [], (0, 0, 0), np.zeros(0, _RECORD)

    @remembered
    def sync(self, lights: list[Revision[Light]], sky: Revision[Environment] | None, origin: Vec3) -> Lights:
        records, environment = self._records(lights, origin), sky and sky.owner
        # Ambient lights, then casters, then those that reach everywhere.
        order = np.lexsort([np.isfinite(records["bound"]["range"]), ~records["shadows"], ~records["ambient"]])
        records = records[order]
        count, known = int(records["ambient"].sum()), list(self._kinds)
        groups = [_renumbered(part, known) for part in (records[:count], records[count:])]
        rows = 1 + max((kind.rows for kinds, _ in groups for kind in kinds), default=0)
        table = np.pad(records["numbers"][:, : rows - 1], ((0, 0), (0, 1), (0, 0)))
        table[:, -1, 0] = np.concatenate([numbers for _, numbers in groups])
        self._table = upload(self._gpu, table, "lights", self._table)

        uniform, image = np.zeros(3), None
        if environment and environment.image.size == (1, 1):  # It needs no texture.
            uniform = environment.image.pixels[0, 0, :3].clip(0).astype(float)
        elif environment:
            image = EnvironmentImage.of(environment.image, self._cache)
        intensity, rotation = (environment.intensity, environment.rotation) if environment else (0, 0)
        angle = math.radians(rotation)
        numbers = {
            "uniform": uniform * intensity,
            "intensity": intensity * image.unit if image else 0,
            "turn": (math.cos(angle), math.sin(angle)),
            "image_size": image.size if image else (1, 1),
            "direct_count": len(records) - count,
        }
        self._gpu.write(self._numbers, pack(_numbers_struct(), numbers))
        (ambient, _), (direct, kinds) = groups
        is_uniform = bool(environment and not image)
        layout = self._layout(ambient, direct, count, rows, is_uniform, image, self._table)
        casters, sized = int(records["shadows"].sum()), np.array([kind.sized for kind in direct], bool)[kinds]
        bounds, origins = records["bound"][count:], (order, records["kind"], known)
        return Lights(layout, table[count:], kinds, bounds, casters, sized, rotation, *origins)

    @remembered
    def _layout(
        self,
        ambient: list[_Kind],
        direct: list[_Kind],
        count: int,
        rows: int,
        uniform: bool,
        image: EnvironmentImage | None,
        table: Texture,
    ) -> LightLayout:
        variant = constants(
            AMBIENT_LIGHTS=count,
            LIGHT_ROWS=rows,
            HAS_UNIFORM_ENVIRONMENT=uniform,
            HAS_ENVIRONMENT_IMAGE=bool(image),
            SIZED_LIGHTS=any(kind.sized for kind in direct),
        )
        for group, kinds in (("Ambient", ambient), ("Direct", direct)):
            for number, kind in enumerate(kinds):
                extent = "WithFace" if kind.sized else "WithoutFace"
                types = {"Light": kind.model.slang_type, "Extent": extent}
                signature = "Light load<R : IRows>(R inputs)"
                lines = ("Light light", *kind.assignments, "return light")
                declaration = loader(f"{group}{number}", f"I{group}Loader", types, signature, lines)
                variant += Specialization(declaration, kind.model.modules)
            variant += light_kinds(f"{group}Lights", range(len(kinds)), group)
        return LightLayout({"numbers": self._numbers, "table": table}, variant, image, uniform or count > 0)

    def _records(self, lights: list[Revision[Light]], origin: Vec3) -> NDArray[np.void]:
        """A record for each light, in the scene's order. Only those that have changed are packed again."""
        known, known_origin, records = self._packed
        if len(known) != len(lights) or known_origin != origin:
            known, records = [None] * len(lights), np.zeros(len(lights), _RECORD)
        by_type: dict[str, list[int]] = {}
        for index, (now, then) in enumerate(zip(lights, known, strict=True)):
            if now != then:
                if not isinstance(now.owner, Light):
                    raise Error(f"scene.lights holds a {type(now.owner).__name__}, which is not a light.")
                by_type.setdefault(now.owner.type, []).append(index)
        for indices in by_type.values():
            records[indices] = self._pack([lights[index].owner for index in indices], origin)
        self._packed = lights, origin, records
        return records

    def _column(self, values: list[Any]) -> NDArray[np.float64]:
        """The numbers that stand for one parameter of some lights."""
        if isinstance(values[0], Table):
            return np.array([(self._tables.start(table, table), *table.size) for table in values], float)
        return np.array([value or 0 for value in values], float)

    def _pack(self, lights: Sequence[Light], origin: Vec3) -> NDArray[np.void]:
        """The records of lights of one type."""
        model, records = lights[0].model, np.zeros(len(lights), _RECORD)
        values = {name: self._column([light.__dict__[name] for light in lights]) for name in lights[0].names}
        features = [p for p in model.own_parameters if p.numeric and "Feature" in p.marks]
        on = np.array([(values[p.name] != p.default).reshape(len(lights), -1).any(1) for p in features], bool)
        on = on.reshape(len(features), len(lights)).T
        if "position" in values:
            values["position"] -= origin
        for switches in set(map(tuple, on.tolist())):
            kind = _kind(model, tuple(itertools.compress(features, switches)))
            chosen = (on == switches).all(1)
            numbers = np.zeros((chosen.sum(), 4 * _MOST_ROWS), np.float32)
            for parameter, place in kind.places:
                stored = parameter.stored(values[parameter.name][chosen])
                numbers[:, place : place + parameter.size] = np.reshape(stored, (-1, parameter.size))
            records["numbers"][chosen] = numbers.reshape(-1, _MOST_ROWS, 4)
            records["kind"][chosen] = self._kinds.setdefault(kind, len(self._kinds))

        bound, local = records["bound"], "position" in values
        records["ambient"], records["shadows"] = "shadows" not in values, values.get("shadows", False)
        bound["position"], bound["direction"] = values.get("position", 0), values.get("direction", 0)
        bound["distant"] = not local
        reach = values.get("range", 0) if local else 0
        bound["range"] = np.where(np.greater(reach, 0), reach, np.inf)
        bound["cone"] = np.cos(np.radians(values.get("outer_angle", 180) if "direction" in values else 180))
        return records


@functools.lru_cache(maxsize=256)
def _kind(model: Model, features: tuple[Parameter, ...]) -> _Kind:
    """The kind of the lights that have just these `features` on."""
    if model.parameters.keys() & {"position", "direction"}:
        require(model, "ILight")
    else:
        require(model, "IAmbientLight", why="With no parameter called position or direction, ")
    load = Loader(specialize=True)
    # Any values but the defaults, which would be compiled in.
    tables = {p.name: Table(np.zeros((1,) * p.size)) for p in model.own_parameters if p.kind == "table"}
    numbers = {p.name: (math.nan,) * p.size if p.size > 1 else math.nan for p in features}
    load.load_numbers("light", model, tables | numbers)
    if len(load.rows) > _MOST_ROWS:
        raise ShaderError(f"The light '{model.type.name}' has more than {_MOST_ROWS} rows of four numbers.")
    sized = any("Extent" in parameter.marks for parameter, _ in load.places)
    return _Kind(model, tuple(load.assignments), tuple(load.places), len(load.rows), sized)


def _renumbered(records: NDArray[np.void], known: Sequence[_Kind]) -> tuple[list[_Kind], NDArray[np.intp]]:
    """The kinds of some lights, and each one's place among them.

    Those of lights with a range come first, so that a shader that meets only those needs no others.
    """
    ranged = set(records["kind"][np.isfinite(records["bound"]["range"])].tolist())
    used = sorted(set(records["kind"].tolist()), key=lambda n: (n not in ranged, known[n].assignments))
    places = np.zeros(len(known), np.intp)
    places[used] = range(len(used))
    return [known[number] for number in used], places[records["kind"]]


@functools.cache
def _numbers_struct() -> Struct:
    return reflect("LightNumbers", (Source(f"__exported import {_MODULE};"),))
