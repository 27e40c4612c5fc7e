"""trimesh's materials as oneshade's."""

from typing import Any

import numpy as np
from trimesh.visual.color import DEFAULT_COLOR, to_rgba
from trimesh.visual.material import PBRMaterial, SimpleMaterial, empty_material

from oneshade import images
from oneshade.errors import Error, warn
from oneshade.scene import Arrays, Image, Material, Texture
from oneshade_importers import mtl_materials, plain
from oneshade_importers.clamping import clamped_material


def format_of(geometry: Any) -> str | None:
    """The type of file that trimesh read it from. The marks in its metadata survive a copy."""
    if "from_gltf_primitive" in geometry.metadata:
        return "gltf"
    return "ply" if "_ply_raw" in geometry.metadata else geometry.source.file_type


class Materials:
    """Converts trimesh's materials and images, each once, so that shared ones stay shared."""

    def __init__(self) -> None:
        self._plain = plain.PlainMaterials()
        self._made: dict[int, Material] = {}
        self._images: dict[int, Image] = {}
        self._gltf_default = PBRMaterial()  # type: ignore[no-untyped-call]

    def of(self, source: Any, arrays: Arrays) -> Material:
        given, format = getattr(getattr(source, "visual", None), "material", None), format_of(source)
        if given is None or _is_placeholder(given):
            if format != "gltf":
                material = self._plain.of(arrays)
                see_through = arrays.colors is not None and (arrays.colors[:, 3] < 1).any()
                return material.copy(alpha_mode="blend") if see_through else material
            given = self._gltf_default
        if id(given) not in self._made:
            if isinstance(given, PBRMaterial):
                made = self._pbr(given, format)
            elif not isinstance(given, SimpleMaterial):
                raise Error(f"A {type(given).__name__} cannot be drawn. Give each mesh one material.")
            elif format == "ply" and given.image is not None:
                made = self._plain.of(arrays).copy(base_color=1, base_color_map=self._texture(given.image))
            else:
                made = self._simple(given)
            self._made[id(given)] = made
        return self._made[id(given)]

    def _simple(self, given: Any) -> Material:
        """An MTL material: trimesh keeps the statements that it read, beside attributes that users edit."""
        read = {key.lower(): value for key, value in given.kwargs.items()}
        read["ns"] = given.glossiness if "ns" in read or given.glossiness != 1 else ()
        for key, color in (("kd", given.diffuse), ("ks", given.specular)):
            # trimesh fills in a grey where no colour was given, which is not meant to darken an image.
            if (color != (to_rgba(read[key]) if key in read else DEFAULT_COLOR)).any():
                read[key] = color[:3] / 255
        if given.diffuse[3] < 255:
            read["d"] = given.diffuse[3] / 255
        statements = {key: " ".join(map(str, np.ravel(value))) for key, value in read.items()}
        if lost := mtl_materials.map_keys(statements):
            warn(f"trimesh does not load {', '.join(lost)}. Open the model by its path to see those maps.")
        maps = {} if given.image is None else {"map_kd": mtl_materials.Map(self._image(given.image), {})}
        return mtl_materials.material(str(given.name or ""), statements, maps)[0]

    def _pbr(self, given: Any, format: str | None) -> Material:
        color = (1, 1, 1, 1) if given.baseColorFactor is None else tuple(given.baseColorFactor / 255)
        values = {
            "base_color": color,
            "base_color_map": self._texture(given.baseColorTexture),
            "opacity": color[3],
            "alpha_cutoff": given.alphaCutoff,
            "metallic": 1 if given.metallicFactor is None else given.metallicFactor,
            "metallic_map": self._texture(given.metallicRoughnessTexture),
            "roughness": 1 if given.roughnessFactor is None else given.roughnessFactor,
            "roughness_map": self._texture(given.metallicRoughnessTexture),
            "emissive": (0, 0, 0) if given.emissiveFactor is None else tuple(given.emissiveFactor),
            "emissive_map": self._texture(given.emissiveTexture),
            "normal_map": self._texture(given.normalTexture),
            "occlusion_map": self._texture(given.occlusionTexture),
        }
        mode, both = (given.alphaMode or "opaque").lower(), bool(given.doubleSided)
        if format == "dae":  # COLLADA has neither setting, and exporters write zero for opaque too.
            mode, both = "blend" if 0 < color[3] < 1 else mode, True
        return clamped_material("pbr", values, name=str(given.name or ""), alpha_mode=mode, double_sided=both)

    def _texture(self, image: Any) -> Texture | None:
        return None if image is None else Texture(self._image(image))

    def _image(self, image: Any) -> Image:
        if id(image) not in self._images:
            pixels, has_alpha = images.from_pillow(image)
            self._images[id(image)] = Image(pixels, has_alpha=has_alpha)
        return self._images[id(image)]


def _is_placeholder(given: Any) -> bool:
    """Whether this is the grey image that trimesh makes up for a mesh with coordinates and no material."""
    if not isinstance(given, SimpleMaterial) or given.name not in (None, "material_0") or given.kwargs:
        return False
    made_up = empty_material().image
    same_size = (
        given.image is not None
        and given.image.size == made_up.size
        and not getattr(given.image, "tile", None)
    )
    return bool(same_size and np.array_equal(given.image, made_up) and (given.diffuse == DEFAULT_COLOR).all())
