"""Cameras and lights, placed by their nodes."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from oneshade.errors import Error
from oneshade.scene import Camera, DirectionalLight, Light, PointLight, SpotLight
from oneshade_importers.gltf import schema
from oneshade_importers.gltf.accessors import Array

# The parameters of a light that follow each of its properties, and its node.
_FOLLOWERS = {
    "node": ("position", "direction"),
    "color": ("color",),
    "intensity": ("intensity",),
    "range": ("range",),
    "spot.innerConeAngle": ("inner_angle",),
    "spot.outerConeAngle": ("inner_angle", "outer_angle"),
}


def camera(given: schema.Camera, world: Array) -> Camera:
    """A camera at its node. The node's scale is ignored, and the picture's aspect ratio is used."""
    eye, forward, up = world[:3, 3], _axis(-world[:3, 2], (0, 0, -1)), _axis(world[:3, 1], (0, 1, 0))
    target = eye + forward * max(1, np.abs(eye).max())
    if lens := given.perspective:
        near = lens.znear if lens.znear > 0 else None
        far = lens.zfar if (lens.zfar or 0) > (near or 0) else None
        return Camera.look_at(eye, target, up, yfov=min(math.degrees(lens.yfov), 179), near=near, far=far)
    if box := given.orthographic:
        return Camera.orthographic(eye, target, up, height=2 * abs(box.ymag), near=box.znear, far=box.zfar)
    raise Error("Its camera is neither perspective nor orthographic.")


def light(given: schema.Light, world: Array, shown: bool = True) -> Light:
    position, direction = tuple(world[:3, 3]), tuple(_axis(-world[:3, 2], (0, 0, -1)))
    red, green, blue = (max(value, 0) for value in given.color)
    color, intensity = (red, green, blue), max(given.intensity, 0) if shown else 0
    reach = given.range if given.range > 0 else None
    if given.type == "directional":
        return DirectionalLight(direction, color, intensity)
    if given.type == "point":
        return PointLight(position, color, intensity, reach)
    outer = min(max(math.degrees(given.spot.outer_cone_angle), 0), 90)
    inner = min(max(math.degrees(given.spot.inner_cone_angle), 0), outer)
    return SpotLight(position, direction, color, intensity, reach, inner, outer)


def light_parameters(light: Light, paths: Iterable[str]) -> dict[str, Any]:
    """The light's parameters that follow from the glTF properties at these paths."""
    names = {name for path in paths for name in _FOLLOWERS.get(path, ())}
    return {name: value for name, value in light.parameters.items() if name in names}


def _axis(vector: Array, otherwise: schema.Vec3) -> Array:
    length = np.linalg.norm(vector)
    return np.asarray(vector / length if length else otherwise)
