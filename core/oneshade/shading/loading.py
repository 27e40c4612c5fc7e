"""Lays out a model's parameters as rows of numbers, and lists the assignments that read them back."""

import math
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from oneshade.errors import ShaderError
from oneshade.scene import Table, Texture
from oneshade.scene.models import Model
from oneshade.scene.parameters import Parameter
from oneshade.scene.tiles import tile_table
from oneshade.shading.attributes import MOST_NUMBERS, AttributeField, attribute_fields
from oneshade.shading.tables import TableSource

Content = Literal["plain", "directions", "normals", "cut_out"]
"""What an image holds, which decides how it is filtered. A cut-out's alpha is its opacity."""

# Each group of maps is filtered in a loop, and lavapipe's time to compile doubles with each loop in a row.
_MOST_GROUPS = 6  # Maps that are placed in yet other ways are read as a `MapImage` is.

# How each type of field that describes the mesh is filled. Some take a set of coordinates.
_GEOMETRY = {
    "Point": "inputs.point({})",
    "Neighborhood": "inputs.neighborhood({})",
    "TangentSpace": "inputs.mesh_axes()",
    "ObjectFrame": "ObjectFrame.of(inputs.object_to_world())",
}


class _Placement(NamedTuple):
    """Where a map lies on a mesh."""

    uv: int
    offset: tuple[float, ...] = (0, 0)
    rotation: float = 0
    scale: tuple[float, ...] = (1, 1)

    @classmethod
    def of(cls, texture: Texture) -> "_Placement":
        return cls(texture.uv, texture.offset, texture.rotation, texture.scale)


class Loader:
    """The `assignments` that fill Slang variables from `inputs`, and the `rows` and `textures` they read.

    `places` has, for each parameter in use, its texture's slot or where it starts in the flattened rows.
    `contents` says what each slot holds.
    `tables` has each table with the place of its start, which a `TableStore` fills in.
    With `specialize`, a `[Feature]` at its default is a literal instead.
    """

    def __init__(self, specialize: bool) -> None:
        self.assignments: list[str] = []
        self.rows: list[list[float]] = []
        self.textures: list[Texture] = []
        self.contents: list[Content] = []
        self.tables: list[tuple[TableSource, int]] = []
        self.uv_sets: list[int] = []
        self.attributes: list[AttributeField] = []
        self.places: list[tuple[Parameter, int]] = []
        self.active: set[str] = set()  # The marks of the numbers that are in use.
        self.geometry: set[str] = set()  # The types of its fields that describe the mesh.
        self.has_images = False
        self._specialize = specialize
        self._filled = 4
        self._slots: dict[tuple[Texture, bool], int] = {}

    def load_numbers(
        self, variable: str, model: Model, values: Mapping[str, Any], fixed: bool = False
    ) -> None:
        """Fill all but the maps. If they are `fixed`, numbers are literals at their defaults."""
        self.assignments.append(f"{variable} = {{}}")
        self._load_geometry(variable, model)
        for parameter in model.own_parameters:
            if parameter.kind == "map":
                continue
            if (value := values.get(parameter.name)) is None:
                value = parameter.implied(values.get(f"{parameter.name}_map") is not None)
            lets_light_in = parameter.marks & {"Transmits", "Solid", "Scatters"} and np.any(value)
            if lets_light_in or value != parameter.default:
                self.active |= parameter.marks
            off = self._specialize and "Feature" in parameter.marks and value == parameter.default
            if parameter.numeric and (fixed or off):
                expression = literal(parameter.stored(parameter.default))
            elif off and value == Table.white(parameter.dimensions):
                expression = f"Table{parameter.dimensions}D(0, 1)"  # The store's first cell.
            else:
                expression = self.value(parameter, value)
                self.places.append((parameter, self.end - parameter.size))
            self.assignments.append(f"{variable}.{parameter.path} = {expression}")
        for path, field in attribute_fields(model):
            unused = "Solid" in model.fields[path].attributes and not self.solid
            expression = literal(field.otherwise) if unused else self._attribute(field)
            self.assignments.append(f"{variable}.{path} = {expression}")

    def load_maps(self, variables: Mapping[str, tuple[Model, Mapping[str, Any]]]) -> None:
        """Fill the maps of several variables. Those that share their coordinates are sampled together."""
        groups: dict[_Placement, list[tuple[str, Parameter, Texture]]] = {}
        for variable, (model, values) in variables.items():
            for parameter in model.own_parameters:
                if parameter.kind != "map" or (texture := values.get(parameter.name)) is None:
                    continue
                placement = _Placement.of(texture)
                has_room = placement in groups or len(groups) < _MOST_GROUPS
                if texture.is_plain and not parameter.is_image and has_room:
                    groups.setdefault(placement, []).append((variable, parameter, texture))
                else:
                    self._load_image(f"{variable}.{parameter.path}", parameter, texture)
        for number, (placement, members) in enumerate(groups.items()):
            slots = [self._slot(parameter, texture) for _, parameter, texture in members]
            distinct = list(dict.fromkeys(slots))
            self.assignments += [
                f"int slots{number}[{len(distinct)}] = {{ {', '.join(map(str, distinct))} }}",
                f"let maps{number} = inputs.sample_all(slots{number}, {self._coordinates(placement)})",
            ]
            for (variable, parameter, texture), slot in zip(members, slots, strict=True):
                read = f"maps{number}[{distinct.index(slot)}]"
                self.assignments.append(f"{variable}.{parameter.path} {_applied(read, parameter, texture)}")

    def value(self, parameter: Parameter, value: Any) -> str:
        """Store the value of any parameter but a map, and return the expression that reads it."""
        if parameter.numeric:
            return self.number(parameter.stored(value))
        return self.table(value, value.size)

    def table(self, source: TableSource, size: tuple[int, ...]) -> str:
        """Store a table's start and size, and return the expression for its `Table1D`, 2D or 3D."""
        handle, count = self.number((0.0, *map(float, size))), len(size)
        self.tables.append((source, self.end - 1 - count))
        return f"Table{count}D(int({handle}.x), int{count if count > 1 else ''}({handle}.{'yzw'[:count]}))"

    def number(self, value: float | tuple[float, ...]) -> str:
        """Store a number or vector within one row, and return the expression that reads it."""
        components = value if isinstance(value, tuple) else (value,)
        if self._filled + len(components) > 4:
            self.rows.append([0.0] * 4)
            self._filled = 0
        start, self._filled = self._filled, self._filled + len(components)
        self.rows[-1][start : self._filled] = components
        return f"inputs.numbers({len(self.rows) - 1}).{'xyzw'[start : self._filled]}"

    @property
    def solid(self) -> bool:
        """Whether the numbers loaded so far let light into a solid."""
        return {"Transmits", "Solid"} <= self.active and "ThinWall" not in self.active

    @property
    def end(self) -> int:
        """The place after the last number stored, in the flattened rows."""
        return 4 * (len(self.rows) - 1) + self._filled

    def _load_geometry(self, variable: str, model: Model) -> None:
        within = tuple(f"{path}." for path in model.paths_of("Neighborhood"))
        for path, field in model.fields.items():
            if (call := _GEOMETRY.get(field.type_name)) and not path.startswith(within):
                if "{}" in call:
                    call = call.format(self._uv_set(int(field.attributes.get("UvSet", [0])[0])))
                self.assignments.append(f"{variable}.{path} = {call}")
                self.geometry.add(field.type_name)

    def _load_image(self, field: str, parameter: Parameter, texture: Texture) -> None:
        """Fill a `MapImage`. Any other field gets what that has at the mesh's coordinates."""
        slot, image = self._slot(parameter, texture), texture.image
        channel = "rgba".index(texture.channel) if texture.channel and parameter.is_image else -1
        bordered = ", ".join(str(each == "border").lower() for each in texture.wrap)
        blank = (0.5, 0.5, 1.0, 1.0) if "Normals" in parameter.marks else (0.0,) * 4
        border = "float4(0)" if texture.is_plain else self.number(texture.border or blank)
        tiles = "Table2D(0, int2(0)), float2(1)"
        if image.tiles:
            table = Table(tile_table(image.tiles, image.size))
            tiles = f"{self.table(table, table.size)}, {self.number(tuple(1 / side for side in image.size))}"
        handle = (
            f"MapImage(true, {slot}, inputs.image_handle({slot}), {self._rows(_Placement.of(texture))}, "
            f"{channel}, bool2({bordered}), {border}, {tiles})"
        )
        if parameter.is_image:
            self.assignments.append(f"{field} = {handle}")
        else:
            read = f"{handle}.read(Coordinates.of(inputs.coordinates({self._uv_set(texture.uv)}).uv))"
            self.assignments.append(f"{field} {_applied(read, parameter, texture)}")
        self.has_images = True

    def _slot(self, parameter: Parameter, texture: Texture) -> int:
        """Place a map in a slot. All but normals, whose mips are their own, share one with other maps."""
        srgb = "Srgb" in parameter.marks if texture.srgb is None else texture.srgb
        across, down = ("clamp" if each == "border" else each for each in texture.wrap)
        filters: dict[str, Any] = {key: getattr(texture, key) for key in ("magnify", "minify", "mip")}
        image = Texture(texture.image, wrap=(across, down), srgb=srgb, **filters)
        normals = "Normals" in parameter.marks and not texture.channel
        slot = self._slots.setdefault((image, normals), len(self._slots))
        if slot == len(self.textures):
            self.textures.append(image)
            self.contents.append("normals" if normals else "plain")
        # Code that reads an image as data may magnify the error of filtering bytes, as a direction does.
        is_precise = "Tangent" in parameter.marks or (parameter.is_image and not srgb)
        if is_precise and self.contents[slot] == "plain":
            self.contents[slot] = "directions"
        if "Opacity" in parameter.marks and _channels(parameter, texture) == "a" and texture.image.has_alpha:
            self.contents[slot] = "cut_out"
        self.places.append((parameter, slot))
        return slot

    def _coordinates(self, placement: _Placement) -> str:
        coordinates = f"inputs.coordinates({self._uv_set(placement.uv)})"
        is_moved = placement != _Placement(placement.uv)
        return f"{coordinates}.placed({self._rows(placement)})" if is_moved else coordinates

    def _rows(self, placement: _Placement) -> str:
        """The arguments of `Coordinates.placed`."""
        if placement == _Placement(placement.uv):
            return "float3(1, 0, 0), float3(0, 1, 0)"
        (x, y), (sx, sy), angle = placement.offset, placement.scale, math.radians(placement.rotation)
        cos, sin = math.cos(angle), math.sin(angle)
        rows = (cos * sx, sin * sy, x), (-sin * sx, cos * sy, y)
        return ", ".join(map(self.number, rows))

    def _attribute(self, field: AttributeField) -> str:
        if field not in self.attributes:
            self.attributes.append(field)
        start = sum(each.size for each in self.attributes[: self.attributes.index(field)])
        if start + field.size > MOST_NUMBERS:
            names = ", ".join(each.name for each in self.attributes)
            raise ShaderError(f"The [MeshAttribute] fields {names} have more than {MOST_NUMBERS} numbers.")
        reads = (f"inputs.mesh_attribute({start + n}, {field.otherwise!r})" for n in range(field.size))
        return f"float{field.size if field.size > 1 else ''}({', '.join(reads)})"

    def _uv_set(self, of_mesh: int) -> int:
        if of_mesh not in self.uv_sets:
            self.uv_sets.append(of_mesh)
        return self.uv_sets.index(of_mesh)


def _channels(parameter: Parameter, texture: Texture) -> str | None:
    """Those of a map that scale a number, or None if the field is a `Map`."""
    channels = parameter.channels
    if channels and len(channels) == 1:
        return texture.channel or ("r" if channels == "a" and not texture.image.has_alpha else channels)
    return channels


def _applied(read: str, parameter: Parameter, texture: Texture) -> str:
    """How the `Map` that was `read` changes its parameter's field."""
    if channels := _channels(parameter, texture):
        return f"*= {read}.texel.{channels}"
    return f"= Map({read}.texel.{texture.channel * 4}, true)" if texture.channel else f"= {read}"


def literal(value: float | tuple[float, ...]) -> str:
    return f"float{len(value)}{value!r}" if isinstance(value, tuple) else repr(value)
