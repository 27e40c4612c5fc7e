"""Materials, textures and shading modes from their tables."""

import inspect
import math
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import oneshade as osh
from oneshade.color import from_srgb
from oneshade.errors import Error, unknown
from oneshade.files import StrPath
from oneshade.scene import Image, Material, Relief, Shading, Texture, takes_relief, texture_set, tile_files
from oneshade.shading import Model, Parameter
from oneshade_importers import limits
from oneshade_importers.scene_files.tables import Table, at, get, keyed, locate, spelled, typed

TEXTURE_KEYS = tuple(inspect.signature(Texture).parameters)[1:]
SETTINGS = {"name": str, "alpha_mode": str, "double_sided": bool}


class Materials:
    """The file's `[materials]`. Every file that they name is read once."""

    def __init__(self, folder: Path, root: StrPath | None = None) -> None:
        self._folder, self._root = folder, root
        self._named: dict[str, Material] = {}
        self._images: dict[Path, Image] = {}
        self._sets: dict[Path, Table] = {}
        self._loaded: dict[object, Material] = {}
        self._tables: dict[object, osh.Table] = {}
        self._pixels = 0

    def define(self, tables: Any) -> None:
        for name, table in typed(tables, dict).items():
            with at(name):
                self._named[name] = self.of({"name": name} | spelled(table, "name"))

    def of(self, value: Any) -> Material:
        """A material by its name, or from its table."""
        if not isinstance(value, str):
            table = spelled(value, "type", "file", "material", "root")
            origin = "file" if "file" in table and "type" not in table else "type"
            with at(origin):
                given = typed(table.get(origin, "pbr"), str)
                base = self._from_file(given, table) if origin == "file" else Material(given)
            spent = ("file", "material", "root") if origin == "file" else ("type",)
            return self.edited(base, {key: each for key, each in table.items() if key not in spent})
        if value not in self._named:
            raise unknown("material", value, self._named)
        return self._named[value]

    def edited(self, base: Material, table: Table) -> Material:
        """A copy with some values changed."""
        model = base.model
        relief = Relief._fields if takes_relief(model) else ()
        valid = {*model.parameters, *model.presets, *SETTINGS, *relief, "shading", "textures", "type"}
        table, values = keyed(table, valid), dict[str, Any]()
        for key, value in table.items():
            with at(key):
                if key == "textures":
                    values = self._texture_set(value) | values
                elif key == "shading":
                    values[key] = None if value is False else self.shading(value)
                elif key in SETTINGS:
                    values[key] = typed(value, SETTINGS[key])
                else:
                    values[key] = self.parameter(model, key, value)
        if table.get("normal_map") is False and "height_map" not in table:
            values.pop("height_map", None)  # A texture set's, which would take its place.
        return base.copy(**values)

    def shading(self, value: Any) -> Shading:
        name, rest = typed_table(value)
        roles = Shading(name).model.terms
        terms = {role: term for role, term in spelled(rest, *roles).items() if role in roles}
        return Shading(name, **self.parameters(Shading(name, **terms).model, rest))

    def parameters(self, model: Model, table: Table) -> Table:
        values = {}
        for key, value in spelled(table, *model.settings).items():
            with at(key):
                values[key] = self.parameter(model, key, value)
        return values

    def parameter(self, model: Model, key: str, value: Any) -> Any:
        """A parameter's value. `false` takes a map or a table away, and a colour may be sRGB hex."""
        parameter = model.parameters.get(key)
        if key == "height_map" or (parameter and parameter.kind == "map"):
            return None if value is False else self._texture(value)
        if parameter is None:
            return value
        if parameter.kind == "table":
            return None if value is False else self._table(parameter, value)
        return parameter.checked(color(value) if parameter.kind == "color" else value)

    def image(self, value: Any) -> Image:
        path = locate(self._folder, value)
        if path not in self._images:
            self._images[path] = Image.load(path if tile_files(path) else self._file(value))
            self._count([self._images[path]])
        return self._images[path]

    def _file(self, value: Any) -> Path:
        path = locate(self._folder, value)
        if not os.path.isfile(path):  # noqa: PTH113  Never raises. A pipe or a device would never end.
            raise Error(f"There is no file {path}.")
        return path

    def _from_file(self, value: str, table: Table) -> Material:
        """The material of a file. `material` chooses among several, and `root` is as a model's."""
        path = self._file(value)
        options: Table = {"material": typed(table["material"], str)} if "material" in table else {}
        if "root" in table or self._root:
            options["root"] = self._root or locate(self._folder, table["root"])
        if (key := (path, *options.items())) not in self._loaded:
            self._loaded[key] = Material.load(path, **options)
            self._count(self._loaded[key].parameters.values())
        return self._loaded[key]

    def _table(self, parameter: Parameter, value: Any) -> Any:
        """A table from nested lists of numbers, a `.npy` file, or an image that is given as a map is."""
        if not isinstance(value, str | dict):
            return parameter.checked(value)
        is_array = isinstance(value, str) and value.lower().endswith(".npy")
        source = self._file(value) if is_array else self._texture(value)
        if (key := (source, parameter.dimensions, "Srgb" in parameter.marks)) not in self._tables:
            self._tables[key] = parameter.checked(source)
            self._count([self._tables[key]])
        return self._tables[key]

    def _texture(self, value: Any) -> Texture:
        file, arguments = _file_and_arguments(value)
        if file is None:
            raise Error("It needs a file.")
        return Texture(self.image(file), **arguments)

    def _texture_set(self, value: Any) -> Table:
        file, arguments = _file_and_arguments(value)
        folder = locate(self._folder, "." if file is None else file)
        if folder not in self._sets:
            self._sets[folder] = texture_set(folder)
            self._count(self._sets[folder].values())
        return {
            key: Texture(each.image, **arguments) if isinstance(each, Texture) else each
            for key, each in self._sets[folder].items()
        }

    def _count(self, values: Iterable[Any]) -> None:
        """Count the pixels of the images and tables among these values against the limit."""
        held = (each.image if isinstance(each, Texture) else each for each in values)
        self._pixels += sum(math.prod(each.size) for each in held if isinstance(each, Image | osh.Table))
        limits.check(self._pixels, limits.IMAGE_PIXELS, "pixels in its images")


def typed_table(value: Any) -> tuple[str, Table]:
    """A table's `type`, and its other keys. A name stands for a table with only that type."""
    table = {"type": value} if isinstance(value, str) else spelled(value, "type")
    if "type" not in table:
        raise Error("It needs a type.")
    return get(table, "type", str, ""), {key: each for key, each in table.items() if key != "type"}


def color(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"#[0-9A-Fa-f]{6}", value):
        return from_srgb([byte / 255 for byte in bytes.fromhex(value[1:])]).clip(0, 1).tolist()
    return value


def _file_and_arguments(value: Any) -> tuple[Any, Table]:
    """A map's file, and its arguments for `Texture`. TOML has no None, so `mip = false` means no mipmaps."""
    table = {"file": value} if isinstance(value, str) else keyed(value, ("file", *TEXTURE_KEYS))
    get(table, "srgb", bool, False)
    return table.pop("file", None), table | ({"mip": None} if table.get("mip") is False else {})
