"""The standard's four surfaces, as the parameters of `openpbr` and `pbr`."""

from typing import Any, NamedTuple

import numpy as np

from oneshade.errors import Error
from oneshade.shading import material_model
from oneshade_openpbr.materialx.nodes import Node, apply, constant, converted, text
from oneshade_openpbr.materialx.reader import Reader, Shader

NORMAL, TANGENT, BITANGENT = (
    Node(kind, "vector3", {"space": text("world")}) for kind in ("normal", "tangent", "bitangent")
)
_DIRECTIONS = ("geometry_normal", "geometry_tangent", "geometry_coat_normal", "geometry_coat_tangent")
_NORMAL_MAPS = {"openpbr": ("geometry_normal_map", "geometry_coat_normal_map")}
_NORMAL_MAPS["pbr"] = ("normal_map", "clearcoat_normal_map")
_LUMINANCE = constant((0.2722287, 0.6740818, 0.0536895), "vector3")  # As the standard's node has it.
_MICROMETRE, _NANOMETRE, _RADIAN = 1e-6, 1e-9, 180 / np.pi


class Surface(NamedTuple):
    """What feeds each parameter of a `type` of material. A direction in the world goes by its map's name."""

    type: str
    inputs: dict[str, Node]
    settings: dict[str, Any]


def translated(reader: Reader, shader: Shader) -> Surface:
    if shader.node.kind == "open_pbr_surface":
        return _open_pbr(reader, shader)
    inputs = reader.inputs(shader)
    if shader.node.kind == "standard_surface":
        return _standard_surface(reader, inputs)
    return _gltf_pbr(inputs) if shader.node.kind == "gltf_pbr" else _usd_preview_surface(inputs)


def displaced(surface: Surface, height: Node) -> Surface:
    """With a height as a bump. A texture set's normal map shows its height map already."""
    names = _NORMAL_MAPS[surface.type]
    normal = surface.inputs.get(names[0], NORMAL)
    mapped = normal.inputs.get("in") if normal.kind == "normalmap" else None
    if height.is_uniform or all(_is_image(each) for each in (height, mapped)):
        return surface
    bumps = {
        name: Node("displaced", "vector3", {"height": height, "normal": surface.inputs.get(name, NORMAL)})
        for name in names
    }
    return surface._replace(inputs=surface.inputs | bumps)


def _is_image(node: Node | None) -> bool:
    """Whether it is one image, perhaps scaled and shifted by constants or parameters."""
    while node and node.kind != "image" and node.kind != "texcoord":
        varying = [each for each in node.inputs.values() if not each.is_uniform]
        node = varying[0] if len(varying) == 1 else None
    return bool(node and node.kind == "image")


def _open_pbr(reader: Reader, shader: Shader) -> Surface:
    numbers = (each for each in material_model("openpbr").parameters.values() if each.numeric)
    types = {p.name: {"number": "float", "color": "color3"}.get(p.kind, "vector3") for p in numbers}
    given = reader.inputs(shader, types | dict.fromkeys(_DIRECTIONS, "vector3"))
    inputs = {f"{name}_map" if name in _DIRECTIONS else name: node for name, node in given.items()}
    if "thin_film_thickness" in inputs:
        inputs["thin_film_thickness"] = _measured(inputs["thin_film_thickness"], _MICROMETRE)
    return _walled(inputs)


def _walled(inputs: dict[str, Node]) -> Surface:
    thin = _fixed(inputs.get("geometry_thin_walled", constant(0)))
    return Surface("openpbr", inputs | {"geometry_thin_walled": constant(thin)}, {"double_sided": bool(thin)})


def _standard_surface(reader: Reader, given: dict[str, Node]) -> Surface:
    given["thin_film_thickness"] = _measured(given["thin_film_thickness"], _NANOMETRE)
    outputs = reader.expanded("ND_standard_surface_to_open_pbr_surface", given)
    inputs = {name.removesuffix("_out"): node for name, node in outputs.items()}

    # The package's translation has no directions, and mistakes these inputs.
    dispersion = given["transmission_dispersion"]
    inputs |= {
        "geometry_normal_map": given["normal"],
        "geometry_coat_normal_map": given["coat_normal"],
        "geometry_tangent_map": _turned(given["tangent"], given["specular_rotation"], given["normal"]),
        "geometry_coat_tangent_map": _turned(given["tangent"], given["coat_rotation"], given["coat_normal"]),
        "geometry_opacity": apply("dotproduct", "float", converted(given["opacity"], "vector3"), _LUMINANCE),
        "transmission_dispersion_scale": apply("ifgreater", "float", dispersion, 0, 1, 0),
        "transmission_dispersion_abbe_number": apply("ifgreater", "float", dispersion, 0, dispersion, 20),
        "coat_darkening": given["coat_affect_color"],
    }
    # It suits a tinted metal. Elsewhere it would tint twice, and drop the coat at any trace of metal.
    if not given["metalness"].equals(1):
        inputs |= {"base_color": given["base_color"], "coat_weight": given["coat"]}
        if not given["specular"].equals(1):
            inputs["specular_weight"] = apply("mix", "float", given["specular"], 1, given["metalness"])
    if not given["specular_color"].is_constant:
        inputs["specular_color"] = given["specular_color"]
    return _walled(inputs)


def _turned(tangent: Node, turns: Node, normal: Node) -> Node:
    """Clockwise, as the standard's own graph has it."""
    degrees = apply("multiply", "float", turns, 360)
    if turns.equals(0):
        return tangent
    if turns.is_constant and tangent.kind == "tangent":
        direction = apply("rotate2d", "vector2", constant((1, 0), "vector2"), degrees)
        return _in_tangent_space(converted(direction, "vector3"))
    return Node("rotate3d", "vector3", {"in": tangent, "amount": degrees, "axis": normal})


def _in_tangent_space(direction: Node) -> Node:
    encoded = apply("add", "vector3", apply("multiply", "vector3", direction, 0.5), 0.5)
    return Node("normalmap", "vector3", {"in": encoded})


def _gltf_pbr(given: dict[str, Node]) -> Surface:
    renamed = {"alpha": "opacity", "anisotropy_strength": "anisotropy", "tangent": "anisotropy_map"}
    renamed |= {name: f"{name}_map" for name in ("normal", "clearcoat_normal", "occlusion")}
    inputs = {renamed.get(name, name): node for name, node in given.items()}
    mode = {1: "mask", 2: "blend"}.get(int(_fixed(inputs.pop("alpha_mode"))), "opaque")
    inputs["alpha_cutoff"] = constant(_fixed(given["alpha_cutoff"]))
    inputs["opacity"] = constant(1) if mode == "opaque" else given["alpha"]
    radians = _measured(given["anisotropy_rotation"], _RADIAN)
    inputs["anisotropy_rotation"] = apply("multiply", "float", radians, _RADIAN)
    inputs["iridescence_thickness"] = _measured(given["iridescence_thickness"], _NANOMETRE)
    inputs["iridescence_thickness_min"] = constant(0)
    if given["attenuation_distance"].equals(0):  # With no value, it is infinite.
        inputs["attenuation_distance"] = constant(1e30)
    return Surface("pbr", _glowing(inputs), {"alpha_mode": mode})


def _usd_preview_surface(given: dict[str, Node]) -> Surface:
    renamed = {"diffuseColor": "base_color", "emissiveColor": "emissive", "occlusion": "occlusion_map"}
    renamed |= {"clearcoatRoughness": "clearcoat_roughness"}
    renamed |= {name: name for name in ("metallic", "roughness", "clearcoat", "ior", "opacity")}
    inputs = {ours: given[theirs] for theirs, ours in renamed.items()}
    inputs["normal_map"] = inputs["clearcoat_normal_map"] = _in_tangent_space(given["normal"])
    if _fixed(given["useSpecularWorkflow"]):  # An index of 1.5 reflects 4%, which the colour then scales.
        color = apply("divide", "color3", given["specularColor"], 0.04)
        inputs |= {"metallic": constant(0), "ior": constant(1.5), "specular_color": color}
    settings = {}
    if threshold := _fixed(given["opacityThreshold"]):
        settings["alpha_mode"], inputs["alpha_cutoff"] = "mask", constant(threshold)
    elif not _fixed(given["opacityMode"]) and given["opacity"].is_constant and given["opacity"].value < 0.1:
        # Blending would fade away the highlights that a transparent surface keeps.
        opacity, white = inputs.pop("opacity"), constant(1, "color3")
        inputs["base_color"] = apply("mix", "color3", white, inputs["base_color"], opacity)
        inputs["transmission"] = apply("subtract", "float", 1, opacity)
    return displaced(Surface("pbr", _glowing(inputs), settings), given["displacement"])


def _glowing(inputs: dict[str, Node]) -> dict[str, Node]:
    """`emissive` goes up to 1, so the strength takes what is more."""
    color = inputs["emissive"]
    extremes = color.affine[1] if color.affine else color.value if color.is_constant else 1
    peak = np.max(extremes, initial=1)
    strength = apply("multiply", "float", inputs.get("emissive_strength", 1), peak)
    return inputs | {"emissive": apply("multiply", "color3", color, 1 / peak), "emissive_strength": strength}


def _measured(node: Node, unit: float) -> Node:
    """A value that names its unit was read in metres or degrees. An input may count in another `unit`."""
    return apply("divide", "float", node, unit) if node.origin and node.origin["unit"] else node


def _fixed(node: Node) -> float:
    """The value of an input that decides how a surface is drawn."""
    if not node.is_uniform:
        raise Error(f"A surface's modes and thresholds must be constants, and one is fed by {node}.")
    return float(node.value[0])
