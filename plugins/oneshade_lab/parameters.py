"""Controls for the parameters that Slang reflection finds, grouped by layer."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from oneshade.color import to_srgb
from oneshade.errors import Error
from oneshade.scene import Table
from oneshade.shading import SEE_THROUGH, Model, Parameter, folders, slider_scale
from oneshade_lab.controls import Action, Control, choice, color, file, slider, titled, toggle
from oneshade_lab.labels import shown

_SPECTRAL = ("eta", "k")
_TABLE_FILES = (".npy", ".png", ".jpg", ".exr", ".hdr")
_STRIP_TEXELS = 32


def reflected(
    prefix: str,
    model: Model,
    given: Mapping[str, Any],
    act: Callable[[str, Any], Any],
    hidden: Collection[str] = (),
) -> Iterator[Control]:
    """A control for each of a model's presets, numbers and tables. `act` is given the name and the value."""
    for name, presets in model.presets.items():
        if all(preset and preset.keys() <= set(hidden) for preset in presets.values()):
            continue
        matches = (key for key, preset in presets.items() if _matches_preset(model, given, preset))
        now = next(matches, "custom")
        yield choice(f"{prefix}.{name}", titled(name), now, [*presets], partial(act, name))
    # A struct's own fields come before those of the structs within it.
    parameters = [
        each
        for each in sorted(model.parameters.values(), key=lambda each: "." in each.path)
        if each.kind != "map" and each.name not in hidden and not _has_no_effect(each, model, given)
    ]
    for layer, members in folders(parameters).items():
        heading = f"{prefix}.layer.{layer}" if layer else ""
        if layer:
            yield Control(heading, "layer", titled(layer), _folding(members[0], given))
        for each in members:
            label = each.label or titled(each.name.removeprefix(f"{layer}_"))
            label += " × map" if f"{each.name}_map" in given else ""
            controls = _controls(f"{prefix}.{each.name}", label, each, given, partial(act, each.name))
            yield from (replace(control, layer=heading) for control in controls)


def _folding(first: Parameter, given: Mapping[str, Any]) -> str:
    """How a layer is shown. It is off while its first parameter is a feature that is zero."""
    if first.kind == "table":
        return "folded"
    return "off" if "Feature" in first.marks and not np.any(_value(first, given)) else "open"


def _controls(
    id: str, label: str, parameter: Parameter, given: Mapping[str, Any], act: Action
) -> Iterator[Control]:
    value = _value(parameter, given)
    if parameter.kind == "table":
        yield _table(id, label, value, act)
    elif parameter.kind == "color" and parameter.size == 3 and parameter.low >= 0:
        yield color(id, label, value, act, scaled=parameter.high > 1)
    elif parameter.kind == "number" and parameter.control == "toggle":
        yield toggle(id, label, bool(value), act)
    elif parameter.kind == "number":
        compiles = bool(parameter.marks & SEE_THROUGH)  # Those surfaces have shaders of their own.
        yield slider(id, label, value, act=act, compiles=compiles, **slider_scale(parameter))
    else:
        spectral = parameter.name in _SPECTRAL or parameter.kind == "color"
        axes = ("red", "green", "blue", "alpha") if spectral else "xyzw"
        yield from components(
            id, label, value, dict.fromkeys(axes[: parameter.size], slider_scale(parameter)), act
        )


def components(
    id: str, label: str, vector: Sequence[float], scales: Mapping[str, Any], act: Action
) -> Iterator[Control]:
    """A slider for each axis of a vector. `scales` has the span, and any other details, of each."""

    def change(index: int, component: float) -> Any:
        return act((*vector[:index], component, *vector[index + 1 :]))

    for index, (axis, scale) in enumerate(scales.items()):
        yield slider(f"{id}.{axis}", f"{label} {axis}", vector[index], act=partial(change, index), **scale)


def _table(id: str, label: str, table: Table, act: Action) -> Control:
    """The table's file, over a strip of its colours from its first corner to its last."""

    def load(path: str | None) -> Any:
        if path and not os.path.isfile(Path(path).expanduser()):  # noqa: PTH113  Never raises.
            raise Error(f"There is no file {path}.")
        return act(path)

    diagonal = tuple(np.arange(_STRIP_TEXELS) * side // _STRIP_TEXELS for side in table.values.shape[:-1])
    colors = Table(table.values[diagonal]).cells()[:, :3].clip(0, 1)
    strip = (255 * to_srgb(colors)).round().astype(int).tolist()
    return file(id, label, table.path, _TABLE_FILES, load, placeholder=shown(table), strip=strip)


def _value(parameter: Parameter, given: Mapping[str, Any]) -> Any:
    value = given.get(parameter.name)
    return parameter.implied(f"{parameter.name}_map" in given) if value is None else value


def _matches_preset(model: Model, given: Mapping[str, Any], preset: Mapping[str, Any]) -> bool:
    wanted = model.checked(preset)
    return all(_value(model.parameters[name], given) == value for name, value in wanted.items())


def _has_no_effect(parameter: Parameter, model: Model, given: Mapping[str, Any]) -> bool:
    """Whether it only modifies a map that is not there, as `normal_scale` does."""
    stems = [name.removesuffix("_map") for name in model.parameters if name.endswith("_map")]
    absent = [stem for stem in stems if stem not in model.parameters and f"{stem}_map" not in given]
    return "Feature" in parameter.marks and parameter.name.startswith(tuple(f"{stem}_" for stem in absent))
