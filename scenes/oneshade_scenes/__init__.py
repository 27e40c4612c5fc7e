"""The scenes that `osh.load` knows by name."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import oneshade as osh
from oneshade.hooks import SceneType, hookimpl

if TYPE_CHECKING:
    from oneshade.scene import Scene

# Each is a scene file beside this one, or else a function of built.py.
_SUMMARIES = {
    "spheres": "Roughness from left to right, and from paint at the top to metal at the bottom",
    "sphere": "One sphere, to try a material on",
    "dielectric_roughness": "Red plastic, from smooth to rough",
    "metal_roughness": "Gold, from smooth to rough",
    "torus": "A lacquered ring on a floor, with its shadow",
    "metals": "Five metals, from their complex indices of refraction",
    "anisotropy": "Brushed metal, ever more anisotropic: along the tangent, then across it",
    "multiscatter": "Ever rougher copper, with multiple scattering above and without it below",
    "furnace": "White spheres in a uniform white light, where they should vanish",
    "many_lights": "A field of spheres under 256 coloured lights of short range",
    "cornell_box": "A red wall, a green wall and two blocks under a glowing panel",
    "glass": "Clear, frosted and tinted glass before coloured bars",
}


@hookimpl
def oneshade_scenes() -> list[SceneType]:
    return [SceneType(name, partial(_build, name), summary) for name, summary in _SUMMARIES.items()]


def _build(name: str) -> Scene:
    if (file := Path(__file__).with_name(f"{name}.toml")).exists():
        return osh.load(file)
    from oneshade_scenes import built

    scene: Scene = getattr(built, name)()
    return scene
