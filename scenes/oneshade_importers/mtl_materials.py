"""What an MTL material's statements mean: a `blinn_phong`, or a `pbr` if it uses the PBR extension."""

import math
from typing import Any, NamedTuple

import numpy as np

from oneshade.errors import Error
from oneshade.scene import Image, Material, Texture, looks_like_normals
from oneshade_importers import text
from oneshade_importers.clamping import clamped_material

Statements = dict[str, str]  # By their keywords, in lower case.

_MAPS = {
    "map_kd": "base_color_map",
    "map_ks": "specular_color_map",
    "map_ke": "emissive_map",
    "map_d": "opacity_map",
    "bump": "height_map",
    "map_bump": "height_map",
    "norm": "normal_map",
    "map_kn": "normal_map",
    "map_pr": "roughness_map",
    "map_pm": "metallic_map",
    "map_ps": "sheen_color_map",
}
_PBR = {"pr", "pm", "ps", "pc", "pcr", "aniso", "anisor", "map_pr", "map_pm", "map_ps"}
# Ambient light comes from the scene, so an ambient colour has no use.
_KNOWN = {*_MAPS, *_PBR, "kd", "ks", "ke", "ns", "ni", "d", "tr", "tf", "illum", "ka", "map_ka", "sharpness"}
_MATTE, _MIRROR = (0, 1), (3, 5, 8)  # Values of `illum`.
# From IEC 61966-2-1.
_XYZ_TO_RGB = np.array([(3.2406, -1.5372, -0.4986), (-0.9689, 1.8758, 0.0415), (0.0557, -0.2040, 1.0570)])
# With an index above this, which is a gemstone's, a highlight would take too much from the colour.
_HIGHEST_IOR = 1.8


class Map(NamedTuple):
    image: Image
    options: Statements


def map_keys(statements: Statements) -> list[str]:
    return [key for key in _MAPS if key in statements]


def material(name: str, statements: Statements, maps: dict[str, Map]) -> tuple[Material, set[str]]:
    """A material, and the keywords of the statements that would change it but are not read."""
    given = _Values(name, statements)
    textures = _textures(name, maps)

    def color(key: str, parameter: str, otherwise: float) -> Any:
        mapped = f"{parameter}_map" in textures
        value = given.color(key, 1 if mapped else otherwise)
        return (1, 1, 1) if mapped and not any(value) else value  # Exporters zero what a map replaces.

    values = {
        "base_color": color("kd", "base_color", 0.8),
        "emissive": color("ke", "emissive", 0),
        "opacity": given.number("d", 1 - given.number("tr", 0) or 1),
    }
    is_pbr = not _PBR.isdisjoint(statements)
    if is_pbr:
        values |= _pbr(given, color("ks", "specular_color", 0.5), textures)
    else:
        values |= _highlight(given, values["base_color"], color("ks", "specular_color", 0), textures)
    # Most exporters write a Tf that only repeats the opacity. Any other asks for glass.
    if "tf" in statements and not any(
        np.allclose(given.color("tf", 0), plain, atol=0.01)
        for plain in ((0,) if is_pbr else (0, 1, values["opacity"], 1 - values["opacity"]))
    ):
        given.unread.add("tf")
    height_map, type = textures.pop("height_map", None), "pbr" if is_pbr else "blinn_phong"
    made = clamped_material(type, values | textures, name=name, double_sided=True, height_map=height_map)
    return made, given.unread | (statements.keys() - _KNOWN)


class _Values:
    """The numbers in a material's statements, or in a map's options."""

    def __init__(self, name: str, statements: Statements) -> None:
        self._name, self._statements = name, statements
        self.unread: set[str] = set()

    def numbers(self, key: str, *default: float) -> tuple[float, ...]:
        """A statement's numbers: one for each default, which stands in if that is missing or NaN."""
        given = self._given(key)
        filled = [*given, *default[len(given) :]]
        return tuple(
            other if math.isnan(each) else each for each, other in zip(filled, default, strict=False)
        )

    def number(self, key: str, default: float) -> float:
        return self.numbers(key, default)[0]

    def color(self, key: str, default: float) -> tuple[float, ...]:
        form = self._statements.get(key, "").lower()
        if form.startswith("spectral"):
            self.unread.add(f"{key} spectral")
            return (default,) * 3
        given = self._given(key)
        if len(given) not in (0, 1, 3, 4):
            raise Error(
                f"Material '{self._name}' has '{key} {form[:80]}', which must be one number or three."
            )
        color = self.numbers(key, *[given[0] if len(given) == 1 else default] * 3)
        return tuple((_XYZ_TO_RGB @ color).clip(0).tolist()) if form.startswith("xyz") else color

    def _given(self, key: str) -> list[float]:
        words = text.tidy(self._statements.get(key, "")).lower().split()
        try:
            return [float(word) for word in words if word not in ("-halo", "xyz")]
        except ValueError:
            statement = f"{key} {self._statements[key][:80]}"
            raise Error(f"Material '{self._name}' has '{statement}', which must be numbers.") from None


def _textures(name: str, maps: dict[str, Map]) -> dict[str, Any]:
    textures: dict[str, Any] = {}
    for key, (image, options) in maps.items():
        given, parameter = _Values(name, options), _MAPS[key]
        (x, y), (width, height) = given.numbers("o", 0, 0), given.numbers("s", 1, 1)
        if parameter == "height_map" and looks_like_normals(image):  # As Blender writes them.
            parameter = "normal_map"
        if "bm" in options and parameter in ("normal_map", "height_map"):
            textures["normal_scale"] = given.number("bm", 1)
        wrap: Any = "clamp" if options.get("clamp", "").lower() == "on" else "repeat"
        channel: Any = {"r": "r", "g": "g", "b": "b", "m": "a"}.get(options.get("imfchan", "").lower())
        textures[parameter] = Texture(
            image, wrap=wrap, offset=(x, 1 - y - height), scale=(width, height), channel=channel
        )
    return textures


def _ior(given: _Values) -> float:
    """The index of refraction, or 1.5 for the 1 or 0 that exporters write when it was never set."""
    ior = given.number("ni", 1)
    return ior if ior > 1 else 1.5


def _highlight(given: _Values, kd: Any, ks: Any, textures: dict[str, Any]) -> dict[str, Any]:
    """The parameters of a `blinn_phong`'s highlight.

    `Ks` adds to `Kd`, where `blinn_phong` takes its highlight out of its colour.
    So `Ks` is read as modelling programs mean it: 0.5 is the few percent that plastic reflects. A mirror's,
    or a tinted one, is a reflectance, and the colour is raised by what the highlight will take.
    """
    illum, shininess = given.number("illum", 2), given.number("ns", 30)
    if illum in _MATTE or (shininess <= 0 and illum not in _MIRROR):
        ks = (0, 0, 0)
        textures.pop("specular_color_map", None)
    values = {"specular_color": ks, "shininess": shininess}
    body, highlight = np.array(kd), np.array(ks)
    is_metal = np.ptp(highlight) > 0.1 or (illum in _MIRROR and body.max() < 0.1 < highlight.max())
    if is_metal and (body + highlight).max() <= 1.05 and "specular_color_map" not in textures:
        return values | {"specular": 1, "base_color": (body / np.maximum(1 - highlight, 1e-6)).tolist()}
    ior = min(_ior(given), _HIGHEST_IOR)
    return values | {"specular": 2 * ((ior - 1) / (ior + 1)) ** 2}


def _pbr(given: _Values, ks: Any, textures: dict[str, Any]) -> dict[str, Any]:
    def factor(key: str, parameter: str, otherwise: float) -> float:
        # A map stands alone: exporters write the number that it replaces beside it.
        return 1 if f"{parameter}_map" in textures else given.number(key, otherwise)

    # Blender's mapping between the two, which needs no device.
    from_shininess = 1 - math.sqrt(min(max(given.number("ns", 250), 0), 1000) / 1000)
    return {
        "roughness": factor("pr", "roughness", from_shininess),
        "metallic": factor("pm", "metallic", 0),
        "ior": _ior(given),
        "specular_color": [2 * each for each in ks],
        "sheen_color": (1, 1, 1) if "sheen_color_map" in textures else given.color("ps", 0),
        "sheen_roughness": 0.5 if "sheen_color_map" in textures or any(given.color("ps", 0)) else 0,
        "clearcoat": given.number("pc", 0),
        "clearcoat_roughness": given.number("pcr", 0) if given.number("pc", 0) else 0,
        "anisotropy": given.number("aniso", 0),
        "anisotropy_rotation": 360 * given.number("anisor", 0),
    }
