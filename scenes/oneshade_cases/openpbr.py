"""OpenPBR's layers. An automatic case would step through its eighty parameters, and take minutes."""

from typing import Any

from oneshade.conformance import chart
from oneshade.hooks import CaseType
from oneshade.scene import Material, Scene

_RED, _BLUE = (0.7, 0.08, 0.05), (0.1, 0.3, 0.8)
_OPAQUE: list[dict[str, Any]] = [
    {},
    {"base_color": _RED, "base_diffuse_roughness": 1, "specular_weight": 0.5},
    {"base_metalness": 1, "specular_color": _BLUE},
    {"base_metalness": 0.5, "thin_film_weight": 1},
    {"base_color": _RED, "coat_weight": 1, "coat_roughness": 0.2},
    {"coat_weight": 0.6, "coat_color": _BLUE, "coat_darkening": 0.3, "coat_ior": 2, "coat_roughness": 0.4},
    {"base_color": _BLUE, "fuzz_weight": 1, "fuzz_roughness": 0.3},
    {"base_weight": 0.2, "emission_luminance": 0.5, "emission_color": _RED, "fuzz_weight": 0.5},
]
_TRANSLUCENT: list[dict[str, Any]] = [
    {"transmission_weight": 1, "transmission_color": _BLUE},
    {"transmission_weight": 1, "transmission_depth": 20, "transmission_color": _RED, "coat_weight": 1},
    {"transmission_weight": 0.7, "transmission_depth": 20, "transmission_scatter": _BLUE},
    {"subsurface_weight": 1, "subsurface_color": _RED},
    {"subsurface_weight": 1, "geometry_thin_walled": 1},
    {"transmission_weight": 1, "geometry_thin_walled": 1, "thin_film_weight": 1},
]


def cases() -> list[CaseType]:
    return [CaseType("openpbr", _scenes, "Its layers, alone and mixed", covers=("material/openpbr",))]


def _scenes() -> list[Scene]:
    return [chart([Material("openpbr", **each) for each in _OPAQUE + _TRANSLUCENT], specialize=False)]
