"""Makes valid materials from a file's values, which may be out of range."""

import math
from typing import Any

from oneshade.scene import Material
from oneshade.shading import material_model


def clamped_material(type: str, values: dict[str, Any], **settings: Any) -> Material:
    """A material with its numbers clamped to their ranges.

    Values that equal their defaults are left out, unless a map multiplies them.
    """
    parameters, kept = material_model(type).parameters, {}
    if 1 < (glow := max(values.get("emissive", [0]))) < math.inf:
        strength = values.get("emissive_strength")
        values["emissive_strength"] = glow * (1 if strength is None else strength)
        values["emissive"] = [each / glow for each in values["emissive"]]
    if settings.get("alpha_mode") == "mask" and (values.get("alpha_cutoff") or 0) > 1:
        values["opacity"] = 0  # No alpha reaches such a cutoff, though one would reach it once it is clamped.
    for name, value in values.items():
        parameter = parameters[name]
        if value is not None and parameter.numeric:
            many = isinstance(value, tuple | list)
            numbers = value[: parameter.size] if many else [value]
            if any(map(math.isnan, numbers)):
                continue
            clamped = tuple([min(max(number, parameter.low), parameter.high) for number in numbers])
            value = clamped if many else clamped[0]
        if value is not None and (value != parameter.default or values.get(f"{name}_map")):
            kept[name] = value
    return Material(type, **settings, **kept)
