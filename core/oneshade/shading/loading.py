"""Lays out a model's parameters as rows of numbers, and lists the assignments that read them back."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from oneshade.errors import ShaderError
from oneshade.scene import Table, Texture
from oneshade.shading.attributes import MOST_NUMBERS, AttributeField, attribute_fields
from oneshade.shading.models import Model
from oneshade.shading.parameters import Parameter
from oneshade.shading.tables import TableSource


class Loader:
    """The `assignments` that fill Slang variables from `inputs`, and the `rows` and `textures` they read.

    `places` has, for each parameter in use, its texture's slot or where it starts in the flattened rows.
    `tables` has each table with the place of its start, which a `TableStore` fills in.
    With `specialize`, a `[Feature]` at its default is a literal instead.
    """

    def __init__(self, specialize: bool) -> None:
        self.assignments: list[str] = []
        self.rows: list[list[float]] = []
        self.textures: list[Texture] = []
        self.tables: list[tuple[TableSource, int]] = []
        self.uv_sets: list[int] = []
        self.attributes: list[AttributeField] = []
        self.places: list[tuple[Parameter, int]] = []
        self.active: set[str] = set()  # The marks of the numbers that are in use.
        self._specialize = specialize
        self._filled = 4
        self._texels: dict[tuple[Any, ...], str] = {}

    def load_numbers(
        self, variable: str, model: Model, values: Mapping[str, Any], fixed: bool = False
    ) -> None:
        """Fill all but the maps. If they are `fixed`, numbers are literals at their defaults."""
        self.assignments.append(f"{variable} = {{}}")
        for path in model.paths_of("Point"):
            self.assignments.append(f"{variable}.{path} = inputs.point({self._uv_set(0)})")
        for parameter in model.own_parameters:
            if parameter.kind == "map":
                continue
            if (value := values.get(parameter.name)) is None:
                value = parameter.implied(values.get(f"{parameter.name}_map") is not None)
            if value != parameter.default or (
                parameter.marks & {"Transmits", "Solid", "Scatters"} and np.any(value)
            ):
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

    def load_maps(self, variable: str, model: Model, values: Mapping[str, Any]) -> None:
        for parameter in model.own_parameters:
            if parameter.kind == "map" and (texture := values.get(parameter.name)) is not None:
                self.assignments.append(self._map(f"{variable}.{parameter.path}", parameter, texture))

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

    def _map(self, target: str, parameter: Parameter, texture: Texture) -> str:
        texel = self._texel(parameter, texture)
        if not parameter.channels:
            return f"{target} = Map({texel}{'.' + texture.channel * 4 if texture.channel else ''}, true)"
        channels = parameter.channels
        if len(channels) == 1:
            channels = texture.channel or (
                "r" if channels == "a" and not texture.image.has_alpha else channels
            )
        return f"{target} *= {texel}.{channels}"

    def _texel(self, parameter: Parameter, texture: Texture) -> str:
        """Sample a texture, once however many parameters read it."""
        srgb = "Srgb" in parameter.marks if texture.srgb is None else texture.srgb
        slot = dataclasses.replace(
            texture, uv=0, offset=(0, 0), rotation=0, scale=(1, 1), channel=None, srgb=srgb
        )
        placement = (texture.offset, texture.rotation, texture.scale)
        key = (slot, texture.uv, placement)
        if slot not in self.textures:
            self.textures.append(slot)
        self.places.append((parameter, self.textures.index(slot)))
        if key not in self._texels:
            coordinates = f"inputs.coordinates({self._uv_set(texture.uv)})"
            if placement != ((0, 0), 0, (1, 1)):
                (x, y), (sx, sy), angle = texture.offset, texture.scale, math.radians(texture.rotation)
                cos, sin = math.cos(angle), math.sin(angle)
                rows = (cos * sx, sin * sy, x), (-sin * sx, cos * sy, y)
                coordinates += f".placed({', '.join(map(self.number, rows))})"
            self._texels[key] = name = f"texel{len(self._texels)}"
            self.assignments.append(f"let {name} = inputs.sample({self.textures.index(slot)}, {coordinates})")
        return self._texels[key]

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


def literal(value: float | tuple[float, ...]) -> str:
    return f"float{len(value)}{value!r}" if isinstance(value, tuple) else repr(value)
