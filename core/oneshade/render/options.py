"""What a renderer can be asked for."""

import dataclasses
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from oneshade import registry
from oneshade.color import from_srgb, to_srgb
from oneshade.errors import Error, unknown
from oneshade.hooks import PipelineOption
from oneshade.options import spelling
from oneshade.render.outputs import OUTPUTS, material_outputs
from oneshade.render.passes import Pass
from oneshade.scene import FARTHEST, Shading, values

LARGEST_SIDE = 8192
MOST_TAPS = 16


@dataclass(frozen=True)
class Options:
    """Checked options, with their defaults. `background` is a name, or a linear colour."""

    size: tuple[int, int] = (1280, 720)
    pipeline: str = "auto"
    shading: Shading | None = None
    passes: tuple[Pass, ...] = ()
    exposure: float = 1.0
    antialias: int = 4
    anisotropy: int = MOST_TAPS
    tonemap: str = "neutral"
    background: str | values.Vec3 = "transparent"
    ground: bool = False
    ground_height: float = FARTHEST  # The ground is at the scene's lowest point, if that is lower.
    outputs: tuple[str, ...] = ("color",)
    progress: Callable[[int, int], object] | None = None
    specialize: bool = True
    timed: bool = False
    declared: Mapping[str, float] = dataclasses.field(default_factory=dict)  # Those of pipelines, as given.

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Options":
        """From the result of `checked`."""
        given = {name: value for name, value in given.items() if value is not None}
        own = {name: given.pop(name) for name in _CHECKS if name in given}
        return cls(**own, declared=given)

    def get(self, name: str) -> Any:
        """Any option by its name. Where several pipelines declare it, the chosen one's range holds."""
        if name in _CHECKS:
            return getattr(self, name)
        option = registry.pipelines.find(self.pipeline).options.get(name) or _declarations()[name][0]
        return _declared(name, self.declared.get(name, option.default), [option])

    def __post_init__(self) -> None:
        valid = {*OUTPUTS, *(each.type.writes for each in self.passes)}
        for name in self.outputs:
            if name not in valid and name not in material_outputs():
                raise unknown("output", name, {*valid, *material_outputs()})

    @property
    def backdrop(self) -> tuple[float, float, float, float]:
        """What the tone-mapped picture is laid over, as premultiplied linear RGBA."""
        if isinstance(self.background, str):
            return 0.0, 0.0, 0.0, 0.0
        # A colour that bytes hold exactly, so that a shader and a clear give the same ones.
        red, green, blue = from_srgb(self.shown_backdrop[:3]).tolist()
        return red, green, blue, 1.0

    @property
    def shown_backdrop(self) -> tuple[float, float, float, float]:
        """The same as `color` shows it, in sRGB."""
        if isinstance(self.background, str):
            return 0.0, 0.0, 0.0, 0.0
        red, green, blue = ((255 * to_srgb(self.background)).round() / 255).tolist()
        return red, green, blue, 1.0


def option_names() -> list[str]:
    """The name of every option, those that pipelines declare included."""
    return [*_CHECKS, *_declarations()]


def checked(given: Mapping[str, Any]) -> dict[str, Any]:
    """Validate options, and bring each to the form that `Options` holds. None stands for "not set"."""
    return {name: _checked(name, value) for name, value in given.items()}


def snapshot(given: Mapping[str, Any]) -> dict[str, Any]:
    """Checked options that later edits to their `shading` and `passes` do not reach."""
    copies = dict(given)
    if given.get("shading"):
        copies["shading"] = given["shading"].copy()
    if given.get("passes"):
        copies["passes"] = tuple([each.copy() for each in given["passes"]])
    return copies


def _checked(name: str, value: Any) -> Any:
    if name not in _CHECKS and name not in _declarations():
        raise unknown("option", name, option_names())
    if value is None:
        return None
    return _CHECKS[name](value) if name in _CHECKS else _declared(name, value, _declarations()[name])


def _declarations() -> dict[str, list[PipelineOption]]:
    found: dict[str, list[PipelineOption]] = {}
    for pipeline in registry.pipelines:
        for name, option in registry.pipelines.offers(pipeline)[0].options.items():
            found.setdefault(name, []).append(option)
    return found


def _declared(name: str, value: Any, options: list[PipelineOption]) -> float:
    """A value that is in range for at least one of the pipelines that declare it."""
    check = _whole if all(isinstance(option.default, int) for option in options) else values.number
    return check(name, value, min(option.low for option in options), max(option.high for option in options))


def _whole(name: str, value: Any, low: float, high: float) -> int:
    number = values.number(name, value, low, high)
    if number != int(number):
        raise Error(f"{name} must be a whole number, not {value!r}.")
    return int(number)


def _size(value: Any) -> tuple[int, int]:
    if isinstance(value, str):
        sides = [side.strip() for side in value.lower().replace("×", "x").split("x")]
        if len(sides) != 2 or not all(side.isdecimal() and len(side) < 20 for side in sides):
            raise Error(f"size must be WIDTHxHEIGHT, such as 1280x720, not {value!r}.")
        value = [int(side) for side in sides]
    values.vector("size", value, 2)
    width, height = (_whole("Each side of size", side, 1, LARGEST_SIDE) for side in value)
    return width, height


def _antialias(value: Any) -> int:
    if isinstance(value, bool):
        return 4 if value else 1
    if value not in (1, 4):
        raise Error(f"antialias must be 4 (on) or 1 (off), not {value!r}.")
    return int(value)


def _background(value: Any) -> str | values.Vec3:
    if not isinstance(value, str):
        return values.color("background", value, 1)
    if value.lower() in ("transparent", "environment"):
        return value.lower()
    import PIL.ImageColor

    try:
        red, green, blue = PIL.ImageColor.getrgb(value)  # type: ignore[misc]
    except ValueError:
        valid = "'transparent', 'environment', an opaque colour such as 'white' or '#336699', or linear RGB"
        raise Error(f"background must be {valid}, not {value!r}.") from None
    return values.color("background", from_srgb([red / 255, green / 255, blue / 255]).clip(0, 1))


def _ground(value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise Error(f"ground must be True or False, not {value!r}. ground_height lowers it.")
    return bool(value)


def _several(name: str, value: Any) -> Iterable[Any]:
    if isinstance(value, str | Pass):
        return (value,)
    if not isinstance(value, Iterable):
        raise Error(f"{name} must be a list, not {value!r}.")
    return value


def _outputs(value: Any) -> tuple[str, ...]:
    names = [name.strip() for each in _several("outputs", value) for name in str(each).split(",")]
    if not names:
        raise Error(f"outputs must name at least one of {', '.join(OUTPUTS)}.")
    if not OUTPUTS.keys() >= set(names):
        written = (each.writes for name in registry.passes for each in registry.passes.offers(name))
        valid = [*OUTPUTS, *material_outputs(), *written]
        names = [spelling(name, valid) for name in names]
    return tuple(dict.fromkeys(names))


def _progress(value: Any) -> Any:
    if not callable(value):
        raise Error(f"progress must be a function of (done, total), not {value!r}.")
    return value


_CHECKS: dict[str, Callable[[Any], Any]] = {
    "size": _size,
    "pipeline": lambda name: registry.pipelines.find(name).name,
    "shading": Shading.of,
    "passes": lambda value: tuple(Pass.of(each) for each in _several("passes", value)),
    "exposure": lambda value: values.number("exposure", value, 1e-12, 1e12),
    "antialias": _antialias,
    "anisotropy": lambda value: _whole("anisotropy", value, 1, MOST_TAPS),
    "tonemap": lambda name: registry.find_term("tonemap", name).name,
    "background": _background,
    "ground": _ground,
    "ground_height": lambda value: values.number("ground_height", value, -FARTHEST, FARTHEST),
    "outputs": _outputs,
    "progress": _progress,
    "specialize": operator.truth,
    "timed": operator.truth,
}
