"""Blinn-Phong to PBR and back, keeping the highlight's width and its strength head-on.

The numbers come from the shaders, on a device, so they are the ones that a renderer would use.
"""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneshade.color import from_srgb
from oneshade.errors import Error
from oneshade.function import Function
from oneshade.physics import Probe
from oneshade.pipeline import bind
from oneshade.scene import Material, Shading

_LAYERS = ("anisotropy", "clearcoat", "sheen_color", "iridescence", "transmission", "diffuse_transmission")
_EQUIVALENTS = Function("conversion.slang", "equivalents")


class Converted(NamedTuple):
    """A new material, and a sentence for each thing that it does not keep."""

    material: Material
    lost: tuple[str, ...]


def to_pbr(material: Material, backend: str | None = None) -> Converted:
    """The `pbr` material that looks as a `blinn_phong` one does through `cook_torrance`."""
    if _type_of(material) == "pbr":
        return Converted(material.copy(), ())
    found = _equivalents(material, backend)
    values = {name: found[name] for name in ("roughness", "specular", "specular_color")}
    values |= {"base_color": material.base_color, "specular_map": _read_from(material, "specular_map", "r")}
    lost = "The shape of the highlight: GGX has longer tails, and brightens toward the horizon."
    return Converted(_recast(material, "pbr", values), (lost,))


def to_blinn_phong(material: Material, backend: str | None = None) -> Converted:
    """The `blinn_phong` material nearest to a `pbr` one."""
    if _type_of(material) == "blinn_phong":
        return Converted(material.copy(), ())
    lost = ["Fresnel reflection and GGX's long tails: the highlight dims toward the horizon."]
    lost += [f"{name}: Blinn-Phong has none." for name in _LAYERS if np.any(getattr(material, name))]
    averaged = [name for name in ("metallic", "roughness", "gloss") if getattr(material, f"{name}_map")]

    even = material.copy(metallic=_mean(material, "metallic"), roughness=_mean(material, "roughness"))
    if material.gloss_map:
        even.roughness = 1 - _mean_texel(material, "gloss_map").item()
    maps = {"specular_map": _read_from(material, "specular_map", "a")}
    if even.metallic == 1:
        maps = {"specular_map": None, "specular_color_map": material.base_color_map}
    elif even.metallic > 0:
        # The highlight is a blend of the two parts, which no one of their maps describes.
        blended = ("base_color", "specular", "specular_color")
        even.update(**{name: _mean(material, name) for name in blended})
        averaged += [name for name in blended[1:] if getattr(material, f"{name}_map")]
        maps = {"specular_map": None, "specular_color_map": None}
        if material.base_color_map:
            lost.append("base_color_map in the highlight, which takes the map's mean.")
    if even.metallic > 0:
        lost.append("metallic: it becomes a coloured highlight over a darker body.")
    lost += [f"{name}_map: its mean is used." for name in averaged]

    found = _equivalents(even, backend)
    highlight, shininess = found["highlight"], found["shininess"]
    allowed = Material("blinn_phong").model.parameters["shininess"]
    if not allowed.low <= shininess <= allowed.high:
        lost.append(f"roughness: shininess goes only from {allowed.low:g} to {allowed.high:g}.")
    strength = min(max(highlight), 1)
    values = {
        "base_color": np.multiply(material.base_color, found["body_share"]),
        "specular": strength,
        "specular_color": np.divide(highlight, max(highlight)) if strength else 1,
        "shininess": np.clip(shininess, allowed.low, allowed.high),
    }
    return Converted(_recast(material, "blinn_phong", values | maps), tuple(lost))


def _type_of(material: Material) -> str:
    if not isinstance(material, Material) or material.type not in ("pbr", "blinn_phong"):
        raise Error(f"Only a 'pbr' or a 'blinn_phong' material can be converted, not {material!r}.")
    return material.type


def _recast(material: Material, type: str, values: dict[str, Any]) -> Material:
    """A material of another type, with `values` in place of the parameters that both types have."""
    settings = {name: getattr(material, name) for name in ("name", "shading", "alpha_mode", "double_sided")}
    recast = Material(type, **settings)
    shared = {name: value for name, value in material.parameters.items() if name in recast.model.parameters}
    recast.update(**shared | values)
    return recast


def _read_from(material: Material, name: str, channel: str) -> Any:
    """The map, pinned to the channel that its own material reads."""
    texture = getattr(material, name)
    if texture is None or texture.channel:
        return texture
    return dataclasses.replace(texture, channel=channel if texture.image.has_alpha else "r")


def _mean(material: Material, name: str) -> Any:
    """A parameter times the mean of its map."""
    value = getattr(material, name)
    if getattr(material, f"{name}_map") is None:
        return value
    return (value * _mean_texel(material, f"{name}_map")).tolist()


def _mean_texel(material: Material, name: str) -> NDArray[np.float64]:
    texture, parameter = getattr(material, name), material.model.parameters[name]
    channels = parameter.channels or "r"
    if len(channels) == 1:
        channels = _read_from(material, name, "a").channel if channels == "a" else texture.channel or channels
    pixels = texture.image.pixels
    step = 1 + max(pixels.shape[:2]) // 512
    texels = pixels[::step, ::step, ["rgba".index(channel) for channel in channels]]
    if texels.dtype.kind == "u":
        texels = texels / np.iinfo(texels.dtype).max
        encoded = "Srgb" in parameter.marks if texture.srgb is None else texture.srgb
        texels = from_srgb(texels) if encoded and channels != "a" else texels
    return np.asarray(texels.mean((0, 1), np.float64).clip(0, 1).squeeze())


def _equivalents(material: Material, backend: str | None) -> dict[str, Any]:
    """The fields of conversion.slang's `Equivalents`."""
    probe = Probe([bind(material, Shading("unlit"), specialize=False, maps=False)], backend)
    return {name: value[0].tolist() for name, value in probe.call(_EQUIVALENTS, axes=0).items()}
