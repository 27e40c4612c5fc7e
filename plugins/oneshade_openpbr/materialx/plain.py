"""The last stage: values and plainly placed images, as a material's own parameters."""

from typing import Any

import numpy as np

from oneshade.scene import Texture
from oneshade.shading import Parameter, material_model
from oneshade_openpbr.materialx.images import Images
from oneshade_openpbr.materialx.nodes import Node
from oneshade_openpbr.materialx.surfaces import Surface

_MAP_MULTIPLIES = ("thickness", "iridescence_thickness")  # Though they are not [Mapped].
_ENDLESS = 1000  # A range that goes this far stands for one with no end.


def split(surface: Surface, images: Images) -> tuple[dict[str, Any], dict[str, Node]]:
    """The values of those parameters that need no code, and what feeds the others."""
    parameters = material_model(surface.type).parameters
    values: dict[str, Any] = {}
    computed = {}
    for name, node in surface.inputs.items():
        parameter = parameters[name]
        if parameter.numeric:
            found = _number(parameter, parameters.get(f"{name}_map"), node, images)
        elif "Tangent" in parameter.marks:
            found = _direction(name, node, images)
        else:  # Only a map means occlusion. Tools write a constant of 0 for none.
            found = {} if node.is_constant else _unscaled(name, node, "r", images)
        if found is None:
            computed[name] = node
        values |= found or {}
    return values, computed


def _number(parameter: Parameter, map: Parameter | None, node: Node, images: Images) -> dict[str, Any] | None:
    if node.is_constant:
        value = node.value.clip(parameter.low, parameter.ceiling)
        if parameter.kind == "color":
            return {parameter.name: _plain(value.round(6))}
        # A fraction out of range in OpenPBR's own input is the author's mistake, which Material then names.
        is_own = node.origin and node.origin.parent and node.origin.parent.kind == "open_pbr_surface"
        return {parameter.name: _plain(node.value if is_own and parameter.high < _ENDLESS else value)}
    if not map or not (map.channels or parameter.name in _MAP_MULTIPLIES):
        return None
    texture, gain = _texture(node, map.channels or "g", parameter.high, images)
    if not texture or not np.all((parameter.low <= gain) & (gain <= parameter.ceiling)):
        return None
    return {parameter.name: _plain(gain), map.name: texture}


def _direction(name: str, node: Node, images: Images) -> dict[str, Any] | None:
    is_normal = "normal" in name
    if _is_axis(node, "normal" if is_normal else "tangent"):
        return {}
    across, along = node.setting("scale", (1, 1)) if node.kind == "normalmap" else (1, 0)
    others = (_is_axis(each, key) or each.is_constant for key, each in node.inputs.items() if key != "in")
    if across != along or not all(others) or name == "anisotropy_map" or abs(across) > 100:
        return None
    texels = node.inputs.get("in")
    if not texels or texels.equals(0) or texels.equals((0.5, 0.5, 1)):
        return {}
    found = _unscaled(name, texels, "rgb", images)
    return found and found | ({name.removesuffix("map") + "scale": across} if is_normal else {})


def _is_axis(node: Node, kind: str) -> bool:
    return node.kind == kind and node.setting("space", "") == "world"


def _unscaled(name: str, node: Node, channels: str, images: Images) -> dict[str, Any] | None:
    """A map that has no number beside it."""
    if node.is_constant:
        return {name: Texture(node.value[None, None])}
    texture, gain = _texture(node, channels, 1, images)
    return {name: texture} if texture and np.allclose(gain, 1) else None


def _texture(node: Node, usual: str, brightest: float, images: Images) -> tuple[Texture | None, Any]:
    """A texture and a factor, if the node is no more than that. A map reads its `usual` channels."""
    image, values = node.affine or (node, np.zeros(0))
    if image.kind != "image" or not np.allclose(values[0], 0):
        return None, None
    if (placement := _placement(image.inputs["texcoord"])) is None:
        return None, None
    # Those of each channel, in each of the node's numbers.
    gains = np.pad(values[1:], ((0, 5 - len(values)), (0, 0)))
    channels = [0, 1, 2] if len(usual) == 3 else [int(np.abs(gains).argmax())]
    letters = "".join("rgba"[each] for each in channels)
    channel = letters if letters != usual or usual == "a" else None
    texture = images.texture(image, brightest, channel=channel, **placement)
    gains_read = gains[channels, range(len(channels))]
    pixels = texture.image.pixels
    if np.isclose(np.abs(gains).sum(), np.abs(gains_read).sum()):
        return texture, gains_read.round(9)
    is_grey = not gains[3].any() and (pixels[..., 1:3] == pixels[..., :1]).all()
    return (texture, gains.sum(0).round(6)) if is_grey else (None, None)


def _placement(coordinates: Node) -> dict[str, Any] | None:
    """The arguments of a `Texture` that place it as these coordinates do, if any can."""
    source, values = coordinates.affine or (coordinates, np.zeros(0))
    if source.kind != "texcoord":
        return None
    # MaterialX's v runs up the image, and a texture's runs down.
    u, v = (values[1] - values[0]) * (1, -1), (values[2] - values[0]) * (-1, 1)
    offset = np.round([values[2][0], 1 - values[2][1]], 12)
    angle = np.arctan2(-u[1], u[0]) if u[1] else 0.0
    cos, sin = np.cos(angle), np.sin(angle)
    if abs(v @ (cos, -sin)) > 1e-9:  # A shear.
        return None
    scale = np.round([u @ (cos, -sin), v @ (sin, cos)], 12)
    uv = int(source.setting("index", [0])[0])
    return {"uv": uv, "scale": tuple(scale), "rotation": np.degrees(angle), "offset": tuple(offset)}


def _plain(value: Any) -> Any:
    return value.tolist() if len(value) > 1 else value.item()
