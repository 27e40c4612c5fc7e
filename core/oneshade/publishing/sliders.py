"""Which of the materials' numbers a page can change by itself, and the sliders for them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from oneshade.render.device_scene.materials import MaterialLayout
from oneshade.scene import Material, Shading
from oneshade.scene.models import Model
from oneshade.scene.parameters import Parameter
from oneshade.shading import SEE_THROUGH, folders, slider_scale
from oneshade.shading.albedo import AlbedoRequest, shapes_albedo
from oneshade.shading.binding import MaterialInstance, own_shading

_COMPILED, _TABLE = "a new shader", "a new table"
_LETS_LIGHT_IN = SEE_THROUGH - {"Opacity", "ThinWall"}
_NOT_REFLECTED = ("emissi", "occlusion_", "normal_")  # A mode's table does not depend on these.
_SHORT = 0.01  # A slider stops so far short of an end at which its material would be drawn in another way.


def sliders_of(
    materials: Sequence[Material], layout: MaterialLayout, shading: Shading | None
) -> tuple[list[dict[str, Any]], dict[str, list[str]]]:
    """The sliders of each material and mode, and the names that are left out, by what they would need."""
    owners: dict[str, dict[str, Any]] = {}
    left_out: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for index, (material, instance) in enumerate(zip(materials, layout.instances, strict=True)):
        title = material.name or f"Material {index + 1}"
        models = [(str(index), title, material.model)]
        if shading:  # A mode's name is not shown, since it may be that of its file.
            models.append(("shading", "Shading mode", shading.model))
        elif mode := material.shading or own_shading(material.model):
            models.append((f"{index}.shading", f"{title}: shading mode", mode.model))
        for key, title, model in models:
            # A mode's places come last, and it may declare just what its material does.
            places = dict(instance.places if key.endswith("shading") else reversed(instance.places))
            is_brdf = model.slang_type == instance.shader.brdf
            for folder, parameter in _numbers(model):
                place = places.get(parameter)
                value = None if place is None else instance.numbers.flat[place : place + parameter.size]
                if need := _need(parameter, value, is_brdf, material, instance):
                    left_out[need][parameter.name] = None
                    continue
                slider = _slider(folder, parameter, value, instance)
                owner = owners.setdefault(key, {"key": key, "title": title, "sliders": {}})
                slider = owner["sliders"].setdefault(parameter.name, slider)
                slider["places"].append(4 * index * layout.rows + places[parameter])
    if "shading" in owners:  # A mode's slider moves it in all materials, or in none.
        shared = owners["shading"]["sliders"]
        owners["shading"]["sliders"] = {n: s for n, s in shared.items() if len(s["places"]) == len(materials)}
    listed = [
        owner | {"sliders": [*owner["sliders"].values()]} for owner in owners.values() if owner["sliders"]
    ]
    return listed, {need: [*names] for need, names in left_out.items()}


def _numbers(model: Model) -> Iterator[tuple[str, Parameter]]:
    numeric = [each for each in model.parameters.values() if each.numeric]
    return ((folder, each) for folder, members in folders(numeric).items() for each in members)


def _need(
    parameter: Parameter, value: Any, is_brdf: bool, material: Material, instance: MaterialInstance
) -> str:
    """What only Python could make for another value, if anything. One that is compiled in has no `value`."""
    marks = parameter.marks
    if value is None or marks & {"ThinWall", "Cosine"}:
        return _COMPILED
    if marks & _LETS_LIGHT_IN and not value.any():
        return _COMPILED
    if marks & {"Tangent", "Reshapes"} and (value == np.float32(parameter.default)).all():
        return _TABLE
    if shapes_albedo(parameter) and any(isinstance(table, AlbedoRequest) for table, _ in instance.tables):
        return _TABLE
    # A lobe table already spans the colours, roughnesses and metallics that a map can give.
    spanned = "GBuffer" in marks and f"{parameter.name}_map" in material.parameters and value.all()
    unrelated = "Opacity" in marks or (not is_brdf and parameter.name.startswith(_NOT_REFLECTED))
    if instance.has_lobe_table and not (spanned or unrelated):
        return _TABLE
    return ""


def _slider(folder: str, parameter: Parameter, value: Any, instance: MaterialInstance) -> dict[str, Any]:
    scale = slider_scale(parameter)
    low, high = scale["span"]
    if parameter.marks & _LETS_LIGHT_IN and low == 0:
        low = _SHORT * min(value[value != 0].min(), 1)
    if "Opacity" in parameter.marks and instance.translucent:
        high = 1 - _SHORT
    label = parameter.label or parameter.name.removeprefix(f"{folder}_").replace("_", " ")
    axes = "RGBA" if parameter.kind == "color" else "xyzw"
    return {
        "name": parameter.name,
        "folder": folder.replace("_", " "),
        "labels": [f"{label} {axis}" for axis in axes[: parameter.size]] if parameter.size > 1 else [label],
        "span": (float(min(low, value.min())), float(max(high, value.max()))),
        "log": scale.get("log", False),
        "step": "any" if parameter.control == "slider" else 1,
        "color": parameter.kind == "color",
        "places": [],  # Where it starts among all the materials' numbers.
    }
