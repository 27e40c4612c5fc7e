"""Parameters, as declared by attributes in Slang."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from oneshade.errors import Error, ShaderError
from oneshade.options import one_of
from oneshade.scene import values
from oneshade.scene.table import Table
from oneshade.scene.texture import Texture
from oneshade_slang import Field, Struct

TABLE_DIMENSIONS = {"Table1D": 1, "Table2D": 2, "Table3D": 3}
_UNBOUNDED, _LARGEST = 1e6, 1e12
_DETAILS = ("name", "default", "low", "high", "label", "layer", "soft_range", "control")
_CONTROLS = ("slider", "integer", "toggle")


class ParameterError(ShaderError):
    """The attributes of the field called `field` make no parameter."""

    def __init__(self, field: str, text: str) -> None:
        super().__init__(text)
        self.field = field


@dataclass(frozen=True)
class Parameter:
    """A value that users can set, and the field at `path` that it goes to.

    A "map" with `channels` multiplies the number in its field; one without fills a `Map` field,
    or a `MapImage` if it `is_image`.
    `marks` names the field's attributes, such as "Feature" or "Srgb".
    """

    name: str
    path: str
    kind: Literal["number", "vector", "color", "map", "table"]
    default: Any
    low: float = 0.0
    high: float = 1.0
    channels: str = ""
    marks: frozenset[str] = frozenset()
    dimensions: int = 0  # Of a table.
    layer: str = ""  # As its `[Layer]` says.
    is_image: bool = False
    label: str = ""
    soft_range: tuple[float, float] | None = None  # What a slider spans.
    control: str = "slider"

    @property
    def numeric(self) -> bool:
        """Whether it is a number, a vector or a colour."""
        return self.kind not in ("map", "table")

    @property
    def unbounded(self) -> bool:
        """Whether its range is so wide that it stands for no limit."""
        return self.high - self.low >= _UNBOUNDED

    @property
    def ceiling(self) -> float:
        """The most that it takes. Sweeps and sliders stop at `high`."""
        return max(self.high, _LARGEST) if "Unbounded" in self.marks and self.kind != "color" else self.high

    @property
    def size(self) -> int:
        """How many numbers it takes. A table takes its start and its size."""
        if self.kind == "table":
            return 1 + self.dimensions
        return len(self.default) if isinstance(self.default, tuple) else 1

    def detailed(self, details: Mapping[str, Any]) -> "Parameter":
        """With the `details` that its type's `parameters` give it."""
        changed = replace(self, **{one_of("detail", key, _DETAILS): each for key, each in details.items()})
        if not (changed.name.isascii() and changed.name.isidentifier()):
            raise Error(f"A parameter's name must be letters, digits and underscores, not {changed.name!r}.")
        return replace(
            changed,
            default=changed.checked(changed.default),
            soft_range=changed.soft_range and values.vector("soft_range", changed.soft_range, 2),
            control=one_of("control", changed.control, _CONTROLS),
        )

    def implied(self, mapped: bool) -> Any:
        """The value when none is given. A fraction gives way to its map, which then stands alone."""
        if not mapped or self.high != 1 or not self.numeric:
            return self.default
        return (1.0,) * self.size if self.size > 1 else 1.0

    def stored(self, value: Any) -> Any:
        """A number, a vector or an array of either, as its field holds it."""
        if "Cosine" not in self.marks:
            return value
        cosine = np.cos(np.radians(value))
        return tuple(cosine.tolist()) if isinstance(value, tuple) else cosine.tolist()

    def checked(self, value: Any) -> Any:
        """The value as a float, a tuple, a `Texture` or a `Table`. None stands for the default."""
        if value is None:
            return None
        if self.kind == "map":
            return value if isinstance(value, Texture) else Texture(value)
        if self.kind == "table":
            return Table.of(value, self.dimensions, self.name, "Srgb" in self.marks)
        if self.kind == "number":
            return values.number(self.name, value, self.low, self.ceiling)
        spread = (value,) * self.size if np.isscalar(value) and not isinstance(value, str) else value
        return values.vector(self.name, spread, self.size, self.low, self.ceiling)


def fields_of(struct: Struct, prefix: str = "", derived: bool = False) -> Iterator[tuple[str, Field]]:
    """Every field with its dotted path, those of nested structs too. `[Derived]` ones need `derived`."""
    for field in struct.fields:
        yield prefix + field.name, field
        if (
            field.struct is not None
            and field.count is None
            and (derived or "Derived" not in field.attributes)
        ):
            yield from fields_of(field.struct, f"{prefix}{field.name}.", derived)


def parameters_of(struct: Struct) -> Iterator[Parameter]:
    """A struct's parameters. Fields with no attribute are its own working storage."""
    for path, field in fields_of(struct):
        marks = frozenset(field.attributes)
        if field.type_name in ("Map", "MapImage"):
            yield Parameter(field.name, path, "map", None, marks=marks, is_image=field.type_name != "Map")
        elif field.type_name in TABLE_DIMENSIONS and "Derived" not in marks:
            dimensions = TABLE_DIMENSIONS[field.type_name]
            yield Parameter(
                field.name, path, "table", Table.white(dimensions), marks=marks, dimensions=dimensions
            )
        elif marks & {"Param", "Param3", "Color"}:
            parameter = _numeric(path, field, f"{struct.name}.{path}")
            yield parameter
            if "Mapped" in marks:
                channels = str(field.attributes["Mapped"][0])
                if len(channels) != parameter.size or set(channels) - set("rgba"):
                    raise ParameterError(
                        field.name,
                        f"[Mapped] on {struct.name}.{path} needs {parameter.size} of r, g, b and a.",
                    )
                srgb = {"Srgb"} if parameter.kind == "color" else set()
                yield Parameter(f"{field.name}_map", path, "map", None, channels=channels, marks=marks | srgb)


def _numeric(path: str, field: Field, where: str) -> Parameter:
    if field.scalar != "float" or len(field.shape) > 1 or field.count is not None:
        raise ParameterError(field.name, f"The parameter {where} must be a float or a vector of floats.")
    marks, size = frozenset(field.attributes), field.shape[0] if field.shape else 1
    numbers = {
        name: [float(n) for n in field.attributes[name]] for name in marks & {"Param", "Param3", "Color"}
    }
    *default, low, high = numbers.get("Param") or numbers.get("Param3") or [*numbers["Color"], 0.0, 1.0]
    if len(default) not in (1, size):
        raise ParameterError(
            field.name, f"The parameter {where} has a default of three numbers, but is not a float3."
        )
    if "Color" in marks and "Unbounded" in marks:
        high = 1e9
    kind: Any = "number" if size == 1 else "color" if "Color" in marks else "vector"
    value = default[0] if size == 1 else tuple(default * (size // len(default)))
    layer = str(field.attributes["Layer"][0]) if "Layer" in marks else ""
    parameter = Parameter(field.name, path, kind, value, low, high, marks=marks, layer=layer)
    try:
        parameter.checked(value)
    except Error as error:
        raise ParameterError(
            field.name, f"The default of {where} is outside its own range: {error}"
        ) from error
    return parameter
