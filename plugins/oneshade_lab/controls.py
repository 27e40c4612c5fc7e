"""The page's controls as data, each with what it does. Those for parameters come from reflection."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from oneshade.color import from_srgb, to_srgb
from oneshade.errors import unknown
from oneshade.scene import number, vector
from oneshade.shading import Model, Parameter

Action = Callable[[Any], object]

_SPELLED = {"ior": "IOR", "eta": "η", "k": "k", "base_color": "Base colour"}
_SPECTRAL = ("eta", "k")
_LOG_FROM = 1000  # A range whose ends have this ratio gets a logarithmic slider.
_VAST, _USEFUL_REACH = 100, 4  # A range of over 100 times its default gets a slider to 4 times it.
_UNBOUNDED = 1e6  # So does one that reaches this from a default of 0, as if the default were 1.
# What is seen through is drawn by another pipeline, however many lobes are compiled in.
_COMPILING = {"Opacity", "Transmits", "Solid", "Scatters", "ThinWall"}
# A declared range is what is valid, which for these is far more than is useful.
_USEFUL = {"ior": (1.0, 3.0), "anisotropy_rotation": (-180.0, 180.0), "dispersion": (0.0, 5.0)}


@dataclass
class Control:
    """One widget of the page. `kind` and `details` are as controls.js reads them, and `act` takes a value."""

    id: str
    kind: str
    label: str
    value: Any = None
    act: Action = lambda _: None
    details: dict[str, Any] = field(default_factory=dict)

    def described(self) -> dict[str, Any]:
        return {"id": self.id, "kind": self.kind, "label": self.label, "value": self.value, **self.details}


def choice(
    id: str, label: str, value: str, options: dict[str, str] | list[str], act: Action, **details: Any
) -> Control:
    """A drop-down list. `options` are values, or map values to their labels."""
    labels = dict(options) if isinstance(options, dict) else {name: name for name in options}
    labels.setdefault(value, value)

    def choose(chosen: Any) -> None:
        if not isinstance(chosen, str) or chosen not in labels:
            raise unknown(label.lower(), chosen, labels)
        act(chosen)

    return Control(id, "choice", label, value, choose, {"options": list(labels.items()), **details})


def slider(
    id: str, label: str, value: float, span: tuple[float, float], act: Action, **details: Any
) -> Control:
    """A slider over `span`, with a box that also takes numbers outside of it."""
    return Control(id, "slider", label, value, lambda x: act(number(label, x)), {"span": span} | details)


def toggle(id: str, label: str, value: bool, act: Action, **details: Any) -> Control:
    return Control(id, "toggle", label, value, lambda on: act(bool(on)), details)


def button(id: str, label: str, act: Callable[[], object]) -> Control:
    return Control(id, "button", label, None, lambda _: act())


def color(id: str, label: str, linear: Iterable[float], act: Action) -> Control:
    """A colour picker for a linear colour. The page shows and picks sRGB, out of 255."""
    encoded = (to_srgb(np.clip(list(linear), 0, 1)) * 255).round().astype(int).tolist()

    def pick(rgb: Any) -> None:
        act(from_srgb(np.divide(vector(label, rgb, 3, 0, 255), 255)).clip(0, 1).tolist())

    return Control(id, "color", label, encoded, pick)


def titled(name: str) -> str:
    """A parameter's name as a label."""
    return _SPELLED.get(name) or name.replace("_color", " colour").replace("_", " ").capitalize()


def reflected(
    prefix: str, model: Model, given: Mapping[str, Any], act: Callable[[str, Any], object]
) -> Iterator[Control]:
    """A control for each of a model's presets and numbers. `act` is given the name and the value."""
    for name, presets in model.presets.items():
        matches = (key for key, preset in presets.items() if _matches_preset(model, given, preset))
        yield choice(
            f"{prefix}.{name}", titled(name), next(matches, "custom"), [*presets], partial(act, name)
        )
    # A struct's own fields come before those of the structs within it.
    for parameter in sorted(model.parameters.values(), key=lambda each: "." in each.path):
        if parameter.numeric and not _has_no_effect(parameter, model, given):
            value = _value(parameter, given)
            yield from _controls(f"{prefix}.{parameter.name}", parameter, value, partial(act, parameter.name))


def _controls(id: str, parameter: Parameter, value: Any, act: Action) -> Iterator[Control]:
    label = titled(parameter.name)
    if parameter.kind == "color":
        yield color(id, label, value, act)
    elif parameter.kind == "number":
        compiles = bool(parameter.marks & _COMPILING)
        yield slider(id, label, value, act=act, compiles=compiles, **_scale(parameter))
    else:
        axes = ("red", "green", "blue", "alpha") if parameter.name in _SPECTRAL else "xyzw"
        for index, axis in enumerate(axes[: parameter.size]):

            def one(component: float, index: int = index) -> None:
                act((*value[:index], component, *value[index + 1 :]))

            yield slider(f"{id}.{axis}", f"{label} {axis}", value[index], act=one, **_scale(parameter))


def _scale(parameter: Parameter) -> dict[str, Any]:
    low, high, default = parameter.low, parameter.high, np.max(np.abs(parameter.default)).item()
    if low > 0 and high / low >= _LOG_FROM:
        return {"span": (low, high), "log": True}
    if default == 0 and high >= _UNBOUNDED:
        default = 1
    useful = (0, _USEFUL_REACH * default) if 0 < _VAST * default < high - low else (low, high)
    useful = (0, _USEFUL_REACH) if "Solid" in parameter.marks and default == 0 else useful
    least, most = _USEFUL.get(parameter.name, useful)
    return {"span": (max(low, least), min(high, most)) if least < high and most > low else (low, high)}


def _value(parameter: Parameter, given: Mapping[str, Any]) -> Any:
    value = given.get(parameter.name)
    # A reloaded shader may have changed the parameter's kind.
    if value is None or np.shape(value) != np.shape(parameter.default):
        return parameter.implied(f"{parameter.name}_map" in given)
    return value


def _matches_preset(model: Model, given: Mapping[str, Any], preset: Mapping[str, Any]) -> bool:
    wanted = model.checked(preset)
    return all(_value(model.parameters[name], given) == value for name, value in wanted.items())


def _has_no_effect(parameter: Parameter, model: Model, given: Mapping[str, Any]) -> bool:
    """Whether it only modifies a map that is not there, as `normal_scale` does."""
    stems = [name.removesuffix("_map") for name in model.parameters if name.endswith("_map")]
    absent = [stem for stem in stems if stem not in model.parameters and f"{stem}_map" not in given]
    return "Feature" in parameter.marks and parameter.name.startswith(tuple(f"{stem}_" for stem in absent))
