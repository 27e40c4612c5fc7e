"""Finds a scene's geometric and shadow edges.

They come from plain stand-ins for its materials, never from the pictures on trial, so that neither a
highlight, a texture nor a fault can pass for an edge.
"""

import copy
import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneshade.conformance.measures import Mask, Picture, Regions
from oneshade.scene import Camera, Material, Scene
from oneshade.shading.binding import bind

Render = Callable[[Sequence[Scene]], list[Picture]]

# Finer than the picture, to see what falls between the centres of its pixels.
_FINER, _LARGEST_SIDE = 3, 2048
# Second differences: a smooth surface stays far below them, however it is tilted.
_CREASE, _STEP_IN_DEPTH = 0.02, 0.002
_STEP_IN_SHADOW, _STEP_IN_GROUND = 0.02, 0.05


def find_regions(scene: Scene, render: Render) -> Regions:
    """Find a scene's covered pixels and its edges, by having `render` draw plain copies of it."""
    width, height = size = scene.options["size"]
    finer = int(np.clip(_LARGEST_SIDE // max(size), 1, _FINER))
    bounds = {material: bind(material) for material in scene.materials}
    solid = [m for m, bound in bounds.items() if bound.alpha_mode != "blend" and not bound.transmits]
    layers = [list(bounds), solid] if 0 < len(solid) < len(bounds) else [list(bounds)]

    outputs = ("object_id", "depth", "normal", "albedo")
    fine = render([_proxy(scene, layer, (finer * width, finer * height), outputs) for layer in layers])
    edges, covered = (
        mask.reshape(height, finer, width, finer).any(axis=(1, 3))
        for mask in (np.any([_geometric_edges(each) for each in fine], axis=0), fine[0]["object_id"] > 0)
    )
    if any(getattr(light, "shadows", False) for light in scene.lights):
        for layer in layers:
            edges |= _shadow_edges(scene, layer, render)
    if scene.options.get("ground"):
        edges |= _ground_edges(scene, layers[0], render)
    return Regions(np.asarray(covered), np.asarray(edges))


def _proxy(scene: Scene, shown: Sequence[Material], size: tuple[int, int], outputs: Sequence[str]) -> Scene:
    """The scene with only the parts that have these materials, each in a flat colour of its own."""
    colors = np.random.default_rng(0).uniform(0.2, 1, (len(shown), 3))
    plain = {material: _plain(material, color) for material, color in zip(shown, colors, strict=True)}
    twin = Scene(camera=scene.camera or Camera.framing(scene, size))
    twin.include(scene)
    for node in twin.nodes:
        node.parts = [(mesh, plain[material]) for mesh, material in node.parts if material in plain]
    twin.options = {"size": size, "outputs": outputs, "antialias": 1, "pipeline": "forward"}
    return twin


def _plain(material: Material, color: NDArray[Any]) -> Material:
    if material.alpha_mode != "mask":
        return Material(shading="lambert", base_color=color, double_sided=material.double_sided)
    given = material.parameters
    holes = given.get("opacity_map")
    if holes is None and "base_color_map" in given:
        holes = dataclasses.replace(given["base_color_map"], channel="a")
    maps = {name: None for name in given if material.model.parameters[name].kind == "map"}
    return material.copy(**maps | {"opacity_map": holes, "shading": "lambert"})


def _geometric_edges(picture: Picture) -> Mask:
    from scipy.ndimage import binary_dilation

    depth = picture["depth"]
    edges = _second_difference(picture["object_id"].astype(float)) > 0
    edges |= _second_difference(depth) > _STEP_IN_DEPTH * np.abs(depth)
    edges |= _second_difference(np.dstack([picture["normal"], picture["albedo"]])) > _CREASE
    return np.asarray(binary_dilation(edges))


def _shadow_edges(scene: Scene, shown: Sequence[Material], render: Render) -> Mask:
    """Where the share of the light that shadows take away changes from one pixel to the next."""
    from scipy.ndimage import morphological_gradient

    shadowed, open_ = (_proxy(scene, shown, scene.options["size"], ("radiance",)) for _ in range(2))
    shadowed.lights = [light for light in scene.lights if getattr(light, "shadows", False)]
    open_.lights = [copy.copy(light) for light in shadowed.lights]
    for light in open_.lights:
        light.shadows = False
    dark, lit = (picture["radiance"].sum(axis=-1) for picture in render([shadowed, open_]))
    share = np.divide(dark, lit, out=np.ones_like(lit), where=lit > 0)
    return np.asarray(morphological_gradient(share, size=3) > _STEP_IN_SHADOW)


def _ground_edges(scene: Scene, shown: Sequence[Material], render: Render) -> Mask:
    """The edges of the shadow on the ground, whose depth is the picture's alpha."""
    from scipy.ndimage import morphological_gradient

    twin = _proxy(scene, shown, scene.options["size"], ("color",))
    twin.lights, twin.environment = scene.lights, scene.environment
    twin.options |= {name: value for name, value in scene.options.items() if name.startswith("ground")}
    share = render([twin])[0]["color"][..., 3] / 255
    return np.asarray(morphological_gradient(share, size=3) > _STEP_IN_GROUND)


def _second_difference(image: NDArray[Any]) -> NDArray[Any]:
    """The largest second difference of any channel, across or down."""
    padded = np.pad(np.atleast_3d(image), ((1, 1), (1, 1), (0, 0)), "reflect", reflect_type="odd")
    across, down = np.diff(padded[1:-1], 2, axis=1), np.diff(padded[:, 1:-1], 2, axis=0)
    return np.asarray(np.maximum(np.abs(across), np.abs(down)).max(axis=-1))
