"""glTF's materials and textures as oneshade's."""

import dataclasses
import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from oneshade.errors import Error, unknown
from oneshade.scene import Filter, Material, Texture, Wrap
from oneshade_importers.clamping import clamped_material
from oneshade_importers.gltf import extensions, schema
from oneshade_importers.gltf.document import Document, at
from oneshade_importers.pictures import Pictures


class Value(NamedTuple):
    """A parameter, the path to it in a material's JSON, its type there, and glTF's default."""

    parameter: str
    path: str
    type: Any
    default: Any = None


def _map(parameter: str, path: str) -> Value:
    return Value(parameter, path, schema.TextureInfo)


def _color(factor: str, texture: str) -> list[Value]:
    return [
        Value("base_color", factor, schema.Vec4, (1, 1, 1, 1)),
        _map("base_color_map", texture),
        Value("alpha_cutoff", "alphaCutoff", float, 0.5),
    ]


_CORE, _KHR = "pbrMetallicRoughness", "extensions.KHR_materials"
_LEGACY = f"{_KHR}_pbrSpecularGlossiness"
_DIFFUSE, _FILM = f"{_KHR}_diffuse_transmission.diffuseTransmission", f"{_KHR}_iridescence.iridescence"
_BASE_COLOR = _color(f"{_CORE}.baseColorFactor", f"{_CORE}.baseColorTexture")
_SURFACE = [
    _map("normal_map", "normalTexture"),
    Value("normal_scale", "normalTexture.scale", float),
    _map("occlusion_map", "occlusionTexture"),
    Value("occlusion_strength", "occlusionTexture.strength", float),
    Value("emissive", "emissiveFactor", schema.Vec3, (0, 0, 0)),
    _map("emissive_map", "emissiveTexture"),
    Value("emissive_strength", f"{_KHR}_emissive_strength.emissiveStrength", float),
]
VALUES = {
    "unlit": _BASE_COLOR,
    "specular_glossiness": [
        *_color(f"{_LEGACY}.diffuseFactor", f"{_LEGACY}.diffuseTexture"),
        *_SURFACE,
        Value("specular_color", f"{_LEGACY}.specularFactor", schema.Vec3, (1, 1, 1)),
        _map("specular_color_map", f"{_LEGACY}.specularGlossinessTexture"),
        Value("glossiness", f"{_LEGACY}.glossinessFactor", float, 1),
        _map("glossiness_map", f"{_LEGACY}.specularGlossinessTexture"),
    ],
    "pbr": [
        *_BASE_COLOR,
        *_SURFACE,
        Value("metallic", f"{_CORE}.metallicFactor", float, 1),
        _map("metallic_map", f"{_CORE}.metallicRoughnessTexture"),
        Value("roughness", f"{_CORE}.roughnessFactor", float, 1),
        _map("roughness_map", f"{_CORE}.metallicRoughnessTexture"),
        Value("ior", f"{_KHR}_ior.ior", float),
        Value("specular", f"{_KHR}_specular.specularFactor", float),
        _map("specular_map", f"{_KHR}_specular.specularTexture"),
        Value("specular_color", f"{_KHR}_specular.specularColorFactor", schema.Vec3),
        _map("specular_color_map", f"{_KHR}_specular.specularColorTexture"),
        Value("anisotropy", f"{_KHR}_anisotropy.anisotropyStrength", float, 0),
        Value("anisotropy_rotation", f"{_KHR}_anisotropy.anisotropyRotation", float),
        _map("anisotropy_map", f"{_KHR}_anisotropy.anisotropyTexture"),
        Value("clearcoat", f"{_KHR}_clearcoat.clearcoatFactor", float, 0),
        _map("clearcoat_map", f"{_KHR}_clearcoat.clearcoatTexture"),
        Value("clearcoat_roughness", f"{_KHR}_clearcoat.clearcoatRoughnessFactor", float, 0),
        _map("clearcoat_roughness_map", f"{_KHR}_clearcoat.clearcoatRoughnessTexture"),
        _map("clearcoat_normal_map", f"{_KHR}_clearcoat.clearcoatNormalTexture"),
        Value("clearcoat_normal_scale", f"{_KHR}_clearcoat.clearcoatNormalTexture.scale", float),
        Value("sheen_color", f"{_KHR}_sheen.sheenColorFactor", schema.Vec3, (0, 0, 0)),
        _map("sheen_color_map", f"{_KHR}_sheen.sheenColorTexture"),
        Value("sheen_roughness", f"{_KHR}_sheen.sheenRoughnessFactor", float, 0),
        _map("sheen_roughness_map", f"{_KHR}_sheen.sheenRoughnessTexture"),
        Value("transmission", f"{_KHR}_transmission.transmissionFactor", float, 0),
        _map("transmission_map", f"{_KHR}_transmission.transmissionTexture"),
        Value("thickness", f"{_KHR}_volume.thicknessFactor", float, 0),
        _map("thickness_map", f"{_KHR}_volume.thicknessTexture"),
        Value("attenuation_color", f"{_KHR}_volume.attenuationColor", schema.Vec3),
        Value("attenuation_distance", f"{_KHR}_volume.attenuationDistance", float),
        Value("dispersion", f"{_KHR}_dispersion.dispersion", float),
        Value("diffuse_transmission", f"{_DIFFUSE}Factor", float, 0),
        _map("diffuse_transmission_map", f"{_DIFFUSE}Texture"),
        Value("diffuse_transmission_color", f"{_DIFFUSE}ColorFactor", schema.Vec3),
        _map("diffuse_transmission_color_map", f"{_DIFFUSE}ColorTexture"),
        Value("iridescence", f"{_FILM}Factor", float, 0),
        _map("iridescence_map", f"{_FILM}Texture"),
        Value("iridescence_ior", f"{_FILM}Ior", float),
        Value("iridescence_thickness", f"{_FILM}ThicknessMaximum", float),
        Value("iridescence_thickness_min", f"{_FILM}ThicknessMinimum", float),
        _map("iridescence_thickness_map", f"{_FILM}ThicknessTexture"),
    ],
}

# These read alpha even where the image has none. Being sRGB, they share the colour that is packed with them.
_IN_ALPHA = {
    ("pbr", "specular_map"),
    ("pbr", "sheen_roughness_map"),
    ("pbr", "diffuse_transmission_map"),
    ("specular_glossiness", "glossiness_map"),
}
# When a material is clamped, each of these parameters can change those beside it.
_FOLLOWERS = {
    "base_color": ("opacity",),
    "alpha_cutoff": ("opacity",),
    "emissive": ("emissive_strength",),
    "attenuation_distance": ("attenuation_color",),
}
# OpenGL's numbers. Any other wrap repeats, and any other filter is trilinear.
_WRAPS: dict[int, Wrap] = {33071: "clamp", 33648: "mirror"}
# The filter within a mip, and that between mips.
_FILTERS: dict[int, tuple[Filter, Filter | None]] = {
    9728: ("nearest", None),
    9729: ("linear", None),
    9984: ("nearest", "nearest"),
    9985: ("linear", "nearest"),
    9986: ("nearest", "linear"),
}
_NEAREST = 9728


class Materials:
    """A document's materials by index, where None is the default material.

    `start` sets a material's images decoding, and indexing waits for them.
    """

    def __init__(self, document: Document, pictures: Pictures) -> None:
        self._document, self._gltf, self._pictures = document, document.gltf, pictures
        self._read: dict[int | None, tuple[str, dict[str, Any], dict[str, Any]]] = {}
        self._made: dict[int | None, Material] = {}

    def start(self, index: int | None) -> None:
        if index in self._read:
            return
        given = {} if index is None else at(self._gltf.materials, index, "material")
        self._read[index] = _, values, _ = _checked(index, given)
        for name, info in values.items():
            if isinstance(info, schema.TextureInfo):
                source = self._source(info)
                if source is None:
                    values[name] = None
                else:
                    self._start_image(source)

    def __getitem__(self, index: int | None) -> Material:
        if index not in self._made:
            type, values, settings = self._read[index]
            for name, info in values.items():
                if isinstance(info, schema.TextureInfo):
                    values[name] = self._texture(info, (type, name) in _IN_ALPHA)
            self._made[index] = clamped_material(type, values, **settings)
        return self._made[index]

    def made(self) -> dict[int, tuple[dict[str, Any], Material]]:
        """The JSON and the `Material` of each of the file's materials that was asked for."""
        made = self._made.items()
        return {index: (self._gltf.materials[index], each) for index, each in made if index is not None}

    def _source(self, info: schema.TextureInfo) -> int | None:
        texture = at(self._gltf.textures, info.index, "texture")
        for choice in (texture.extensions.EXT_texture_webp, texture):
            if choice.source is not None:
                return choice.source
        if texture.extensions.KHR_texture_basisu.source is not None:
            extensions.require("KHR_texture_basisu")
        return texture.extensions.KHR_texture_basisu.source

    def _key(self, source: int | None) -> str | int:
        image = at(self._gltf.images, source or 0, "image")
        key = image.uri or image.buffer_view
        if key is None:
            raise Error(f"Image {source} has neither a URI nor a buffer view.")
        return key

    def _start_image(self, source: int) -> None:
        key, document = self._key(source), self._document
        is_file = isinstance(key, str) and not key.startswith("data:")
        name = str(key) if is_file else self._gltf.images[source].name or f"number {source}"
        self._pictures.start(
            key, name, lambda: document.fetch(key) if isinstance(key, str) else document.view(key)
        )

    def _texture(self, info: schema.TextureInfo, in_alpha: bool) -> Texture:
        index, placed = self._gltf.textures[info.index].sampler, info.extensions.KHR_texture_transform
        sampler = schema.Sampler() if index is None else at(self._gltf.samplers, index, "sampler")
        minify, mip = _FILTERS.get(sampler.min_filter, ("linear", "linear"))
        return Texture(
            self._pictures[self._key(self._source(info))],
            uv=info.tex_coord if placed.tex_coord is None else placed.tex_coord,
            wrap=(_WRAPS.get(sampler.wrap_s, "repeat"), _WRAPS.get(sampler.wrap_t, "repeat")),
            magnify="nearest" if sampler.mag_filter == _NEAREST else "linear",
            minify=minify,
            mip=mip,
            channel="a" if in_alpha else None,
            srgb=True if in_alpha else None,
            **_placement(info),
        )


def animated(
    index: int, given: dict[str, Any], material: Material, curves: Mapping[str, schema.Animated]
) -> dict[str, Any]:
    """The parameters of a loaded material that curves drive, given their values by path."""
    type, values, settings = _checked(index, schema.changed(given, curves))
    for name, info in values.items():
        if isinstance(info, schema.TextureInfo):
            texture = getattr(material, name)
            values[name] = texture and dataclasses.replace(texture, **_placement(info))
    posed = clamped_material(type, values, **settings)
    paths = {path.partition(".extensions.KHR_texture_transform.")[0] for path in curves}
    names = [value.parameter for value in VALUES[type] if value.path in paths]
    return {each: getattr(posed, each) for name in names for each in (name, *_FOLLOWERS.get(name, ()))}


def _placement(info: schema.TextureInfo) -> dict[str, Any]:
    placed = info.extensions.KHR_texture_transform
    return {"offset": placed.offset, "rotation": math.degrees(placed.rotation), "scale": placed.scale}


def _checked(index: int | None, given: dict[str, Any]) -> tuple[str, dict[str, Any], dict[str, Any]]:
    try:
        return _read(given)
    except msgspec.ValidationError as error:
        raise Error(f"Material {index} is not valid: {error}.") from error


def _read(given: dict[str, Any]) -> tuple[str, dict[str, Any], dict[str, Any]]:
    """A material's type, its parameters, and its other settings."""
    used = _find(given, "extensions", dict) or {}
    legacy = "KHR_materials_pbrSpecularGlossiness" in used
    type = "unlit" if "KHR_materials_unlit" in used else "specular_glossiness" if legacy else "pbr"
    values = {
        value.parameter: _find(given, value.path, value.type, value.default)
        for value in _values_in(type, frozenset(used), frozenset(given))
    }
    values["opacity"] = values["base_color"][3]
    if turn := values.get("anisotropy_rotation"):
        values["anisotropy_rotation"] = math.degrees(turn) % 360
    if "attenuation_distance" in values and (values["attenuation_distance"] or 0) <= 0:
        # glTF's default distance is infinite, and exporters write 0 for that too.
        values["attenuation_color"] = values["attenuation_distance"] = None
    mode = _find(given, "alphaMode", str, "OPAQUE")
    if mode.upper() not in ("OPAQUE", "MASK", "BLEND"):
        raise unknown("alphaMode", mode, ("OPAQUE", "MASK", "BLEND"))
    name, both = _find(given, "name", str, ""), _find(given, "doubleSided", bool, False)
    return type, values, {"name": name, "alpha_mode": mode.lower(), "double_sided": both}


@lru_cache(256)
def _values_in(type: str, used: frozenset[str], keys: frozenset[str]) -> list[Value]:
    """The `VALUES` that a material with these keys may give, or whose default in glTF may matter."""

    def matters(value: Value) -> bool:
        key, *below = value.path.split(".")
        return below[0] in used if key == "extensions" else key in keys or key == _CORE

    return list(filter(matters, VALUES[type]))


def _find(json: Any, path: str, type: Any, default: Any = None) -> Any:
    for key in path.split("."):
        if not isinstance(json, dict):
            raise msgspec.ValidationError(f"{path} is not within an object")
        if (json := json.get(key)) is None:
            return default
    try:
        return msgspec.convert(json, type, strict=False)
    except msgspec.ValidationError as error:
        raise msgspec.ValidationError(f"{path}: {error}") from error
