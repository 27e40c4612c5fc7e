"""Materials and shading modes, as users hold them."""

from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, get_args

from oneshade.files import StrPath
from oneshade.hooks import MaterialType
from oneshade.options import one_of, parse_named, spelled_keys
from oneshade.scene.configurable import Configurable
from oneshade.scene.material_files import file_named, read_material
from oneshade.scene.models import Model, material_model, model_of, shading_model
from oneshade.scene.relief import Relief, takes_relief
from oneshade.scene.texture_sets import texture_set
from oneshade.scene.values import Editable

AlphaMode = Literal["opaque", "mask", "blend"]
_SETTINGS = ("name", "shading", "alpha_mode", "double_sided")


class Shading(Configurable):
    """A shading mode with its terms and parameters, which are also attributes that can be edited."""

    def _model_with(self, options: Mapping[str, Any]) -> Model:
        return shading_model(self.name, options)

    @classmethod
    def of(cls, value: "Shading | str | None") -> "Shading | None":
        """Accept a mode's name, or `"name:key=value,..."`, wherever a `Shading` is wanted."""
        return None if value is None else cls._of(value, "shading")


class Material(Editable):
    """A material type with values for its parameters, which are also attributes that can be edited.

    The type is a name, or a `MaterialType` that no plugin offers, which then goes wherever the material does.
    `shading` replaces the type's own mode. Without an `alpha_mode`, a material blends if it has an
    `opacity` under 1 or an `opacity_map`. With "mask" or "blend", the base colour map's alpha
    serves where there is no opacity map. A type with a `normal_map` also takes a `height_map` in its
    place, whose white stands above its black by `height_scale` times the image's width.
    """

    type: str
    name: str
    shading: Shading | None
    alpha_mode: AlphaMode | None
    double_sided: bool
    path: Path | None  # Set by `load`.
    load_options: Mapping[str, Any] = MappingProxyType({})  # Those that the file's importer took.
    _own_type: MaterialType | None = None
    _values: dict[str, Any]
    _relief: Relief

    def __init__(
        self,
        type: str | MaterialType = "pbr",
        /,
        *,
        name: str = "",
        shading: Shading | str | None = None,
        alpha_mode: AlphaMode | None = None,
        double_sided: bool = False,
        **parameters: Any,
    ) -> None:
        if isinstance(type, MaterialType):
            self.__dict__["_own_type"] = type
        name_of_type = type.name if isinstance(type, MaterialType) else material_model(type).type.name
        self.__dict__.update(type=name_of_type, path=None, _values={}, _relief=Relief())
        self.update(
            name=name, shading=shading, alpha_mode=alpha_mode, double_sided=double_sided, **parameters
        )

    @classmethod
    def parse(cls, text: str, root: StrPath | None = None) -> "Material":
        """From `"type:key=value,..."` or `"FILE:key=value,..."`, as it is typed on the command line."""
        file = file_named(text)
        name, given = parse_named(f"FILE{file[1]}" if file else text)
        parameters = spelled_keys(given, (*_SETTINGS, *Relief._fields))
        rooted = {"root": root} if root else {}
        return cls.load(file[0], **rooted | parameters) if file else cls(name, **parameters)

    @classmethod
    def load(cls, path: StrPath, /, **parameters: Any) -> "Material":
        """Read a material's file: a MaterialX `.mtlx`, an RGL `.bsdf` or a MERL `.binary`.

        `parameters` change it, apart from those that are its importer's options.
        """
        read, absolute, options = read_material(path, parameters)
        changes = {name: value for name, value in parameters.items() if name not in (*options, "root")}
        material: Material = read.copy(**{"name": read.name or absolute.stem} | changes)
        material.__dict__.update({"load_options": options} if options else {}, path=absolute)
        return material

    @property
    def model(self) -> Model:
        return model_of("material", self._own_type) if self._own_type else material_model(self.type)

    @property
    def parameters(self) -> Mapping[str, Any]:
        """The parameters that were given; the others are at their defaults."""
        return MappingProxyType(self._values)

    @property
    def revision(self) -> int:
        """It also rises when its `shading` is edited."""
        return max(self._edited_at, self.shading.revision) if self.shading else self._edited_at

    def update(self, **changes: Any) -> None:
        """Change several attributes, or none if one is wrong."""
        settings = {key: changes.pop(key) for key in _SETTINGS if key in changes}
        if settings.get("alpha_mode") is not None:
            settings["alpha_mode"] = one_of("alpha_mode", settings["alpha_mode"], get_args(AlphaMode))
        if "shading" in settings:
            settings["shading"] = Shading.of(settings["shading"])
        model, relief = self.model, self._relief
        if takes_relief(model):
            relief, changes = relief.applied(changes)
        values = self._values | model.checked(changes)
        self.__dict__.update(settings, _values={k: v for k, v in values.items() if v is not None})
        self.__dict__["_relief"] = relief
        self._mark_edited()

    def copy(self, **changes: Any) -> "Material":
        twin = object.__new__(Material)
        twin.__dict__.update(self.__dict__, shading=self.shading and self.shading.copy())
        twin.update(**changes)
        return twin

    @classmethod
    def from_folder(cls, folder: StrPath, **parameters: Any) -> "Material":
        """A `pbr` material from a material library's folder, whose images are told apart by their names."""
        return cls("pbr", **texture_set(folder) | parameters)

    def __setattr__(self, name: str, value: Any) -> None:
        self.update(**{name: value})

    def __getattr__(self, name: str) -> Any:
        if name in Relief._fields and takes_relief(self.model):
            return getattr(self._relief, name)
        if name.startswith("_") or name == "type" or name not in self.model.parameters:
            raise AttributeError(f"This material has no parameter '{name}'.")
        return self._values.get(name, self.model.parameters[name].implied(f"{name}_map" in self._values))

    def __repr__(self) -> str:
        shown = ({"name": self.name} if self.name else {}) | self._values
        return f"Material({self.type!r}{''.join(f', {k}={v!r}' for k, v in shown.items())})"
