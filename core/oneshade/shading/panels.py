"""How parameters are laid out in a panel of sliders."""

import math
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from oneshade.scene.parameters import Parameter

_LOG_FROM = 1000  # A range whose ends have this ratio gets a logarithmic slider.
_VAST, _USEFUL_REACH = 100, 4  # A range of over 100 times its default gets a slider to 4 times it.
# A declared range is what is valid, which for these is far more than is useful.
_USEFUL = {"ior": (1.0, 3.0), "anisotropy_rotation": (-180.0, 180.0), "dispersion": (0.0, 5.0)}


def folders(parameters: Sequence[Parameter]) -> dict[str, list[Parameter]]:
    """Parameters by heading. Names that begin with the same word share one, and the rest come first."""
    families: dict[str, list[Parameter]] = {}
    for each in parameters:
        optional_table = each.kind == "table" and "Feature" in each.marks
        family = each.layer or ("tables" if optional_table else each.name.partition("_")[0])
        families.setdefault(family, []).append(each)
    layers: dict[str, list[Parameter]] = {"": []}
    for family, members in families.items():
        if len(members) == 1 and not members[0].layer:
            layers[""] += members
        else:
            columns = zip(*(each.name.split("_") for each in members), strict=False)
            words = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
            layers["_".join(words) if family in words else family] = members
    return layers


def slider_scale(parameter: Parameter) -> dict[str, Any]:
    """The `span` of its slider, and whether that is `log` or takes only `whole` numbers."""
    if parameter.control == "integer":
        low, high = parameter.soft_range or _useful_scale(parameter)["span"]
        return {"span": (math.ceil(low), math.floor(high)), "whole": True}
    return {"span": parameter.soft_range} if parameter.soft_range else _useful_scale(parameter)


def _useful_scale(parameter: Parameter) -> dict[str, Any]:
    low, high, default = parameter.low, parameter.high, np.max(np.abs(parameter.default)).item()
    if low > 0 and high / low >= _LOG_FROM:
        return {"span": (low, high), "log": True}
    if default == 0 and parameter.unbounded:
        default = 1
    reach = _USEFUL_REACH * default
    useful = (-reach if parameter.size > 1 else 0, reach) if 0 < _VAST * default < high - low else (low, high)
    least, most = _USEFUL.get(parameter.name, useful)
    return {"span": (max(low, least), min(high, most)) if least < high and most > low else (low, high)}
