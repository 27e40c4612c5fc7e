"""OpenPBR's layers, a few to a shader: one that has them all can take many minutes to compile."""

from typing import Any

from oneshade.conformance import chart, without_environment
from oneshade.scene import Material, Scene
from oneshade_cases.listing import Cases

_RED, _BLUE = (0.7, 0.08, 0.05), (0.1, 0.3, 0.8)
_LAYERS: list[dict[str, Any]] = [
    {"base_metalness": 0.5, "base_diffuse_roughness": 1, "specular_color": _BLUE, "fuzz_weight": 0.5},
    {"coat_weight": 0.6, "coat_color": _RED, "coat_roughness": 0.2},
]

cases = Cases()


@cases.add("openpbr", covers=("material/openpbr",))
def _scenes() -> list[Scene]:
    """Metal, rough diffuse, fuzz and a coat."""
    materials = [
        Material("openpbr", specular_roughness=roughness, **layers)
        for layers in _LAYERS
        for roughness in (0.2, 0.5, 1)
    ]
    return [without_environment(chart(materials))]
