"""Every map and way to sample one, as float16 under the strict limits and again as bytes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

import oneshade as osh
from oneshade.conformance import wave_image

_FEATURES: dict[str, Any] = {
    "emissive": 0.1,
    "metallic": 0.4,
    "anisotropy": 0.5,
    "clearcoat_roughness": 0.5,
    "sheen_color": 0.3,
    "transmission": 0.3,
    "diffuse_transmission": 0.1,
    "iridescence": 0.3,
}


def _twins(build: Callable[[bool], osh.Scene], summary: str, *covers: str) -> list[osh.CaseType]:
    """A case with float16 maps and one with 8-bit maps, named after the function that builds both."""
    return [
        osh.CaseType(f"{build.__name__}/{depth}", partial(build, depth == "8bit"), summary, covers=covers)
        for depth in ("float16", "8bit")
    ]


def maps(eight_bit: bool) -> osh.Scene:
    names = [p.name for p in osh.Material().model.own_parameters if p.kind == "map" and p.name != "gloss_map"]
    scene = _ring(eight_bit, names, **_FEATURES)
    scene.lights.append(osh.DirectionalLight((0.5, -0.8, -0.3), intensity=2, shadows=True))
    scene.lights += [
        osh.PointLight((2 * np.sin(a), 1, 2 * np.cos(a)), intensity=0.5, range=3) for a in range(8)
    ]
    if eight_bit:  # The float16 case tries the default, which is slow to compile.
        scene.options = {"anisotropy": 1}
    return scene


def deferred(eight_bit: bool) -> osh.Scene:
    names = [
        f"{name}_map" for name in ("base_color", "metallic", "roughness", "normal", "occlusion", "emissive")
    ]
    scene = _ring(eight_bit, names, emissive=0.1)
    scene.lights.append(osh.PointLight((2, 3, 2), intensity=20))
    scene.options = {"pipeline": "deferred"}
    return scene


def sampling(eight_bit: bool) -> osh.Scene:
    scene = osh.Scene(camera=osh.Camera.look_at((0, 1, 4), (0, 0.3, 0), yfov=35))
    image, card = _image(eight_bit, 64, 1), osh.Mesh.plane(1)
    placed: dict[str, Any] = {"scale": 2, "offset": (-0.4, -0.3), "rotation": 20}
    ways: list[dict[str, Any]] = [{"wrap": "mirror"}, {"wrap": "clamp"}, {"mip": None}, {"mip": "nearest"}]
    for x, way in zip((-1.65, -0.55, 0.55, 1.65), ways, strict=True):
        material = osh.Material("unlit", base_color_map=osh.Texture(image, **placed, **way))
        scene.add(card, material, osh.transform((x, 0.9, 0), (90, 0, 0)))
    floor = osh.Mesh.plane(8)
    second_set = floor.replace(uvs=[floor.uvs[0] * 0, floor.uvs[0]])
    scene.add(second_set, osh.Material("unlit", base_color_map=osh.Texture(image, uv=1, scale=6)))
    return scene


def alpha(eight_bit: bool) -> osh.Scene:
    scene = osh.Scene(
        camera=osh.Camera.look_at((0, 1, 5), yfov=30), lights=[osh.PointLight((1, 3, 4), intensity=50)]
    )
    ball, matte = osh.Mesh.sphere(), osh.Material(shading="lambert", base_color_map=_image(eight_bit, 64, 2))
    scene.add(ball, matte.copy(alpha_mode="mask", double_sided=True), osh.transform((-1.1, 0, 0)))
    scene.add(ball, matte.copy(alpha_mode="blend"), osh.transform((1.1, 0, 0)))
    scene.add(osh.Mesh.plane(1.5), matte.copy(alpha_mode="blend"), osh.transform((0, 0, -1.5), (90, 0, 0)))
    return scene


def minified() -> osh.Scene:
    """Its corners land where every driver holds them exactly, since fine patterns show any rounding."""
    scene = osh.Scene(
        camera=osh.Camera.look_at((0, 2, 0), (0, 2, -1), yfov=90),
        lights=[osh.DirectionalLight((0.1, -0.6, 1), intensity=1)],
    )
    corners = np.array([(-3.5, 0, -2), (3.5, 0, -2), (56, 0, -32), (-56, 0, -32)])
    floor = osh.Mesh(corners, [(0, 1, 2), (0, 2, 3)], uvs=[corners[:, ::2] / 2])
    colors, bumps = osh.Image(wave_image(64, 2)), wave_image(32, 4)[..., :3] * (0.3, 0.3, 0) + (0.35, 0.35, 1)
    scene.add(floor, osh.Material(roughness=0.4, base_color_map=colors, normal_map=bumps))
    fence = osh.Material("unlit", base_color_map=osh.Texture(colors, scale=8), alpha_mode="mask")
    scene.add(osh.Mesh.plane(2), fence, osh.transform((-2, 3, -3), (90, 0, 0)))
    return scene


def _ring(eight_bit: bool, names: Sequence[str], **numbers: Any) -> osh.Scene:
    images: dict[str, Any] = {name: _image(eight_bit, 32, 2, phase) for phase, name in enumerate(names)}
    scene = osh.Scene(
        camera=osh.Camera.look_at((0, 2.6, 3.2), (0, -0.2, 0), yfov=30),
        environment=osh.Environment.studio(0.6),
    )
    scene.add(osh.Mesh.torus(), osh.Material(**numbers, **images))
    return scene


def _image(eight_bit: bool, side: int, cycles: int, phase: float = 0) -> osh.Image:
    pixels = wave_image(side, cycles, phase)
    return osh.Image(np.round(255 * pixels).astype(np.uint8) if eight_bit else pixels)


_SUMMARY = "A bumpy tiled floor at a slant, and a fence whose holes are smaller than pixels"
cases = [
    osh.CaseType("minified", minified, _SUMMARY),
    *_twins(maps, "Every map at once, with every binding that lighting has", "trap/binding_limits"),
    *_twins(sampling, "Wrap modes, filters, transforms and a receding floor", "trap/filtering"),
    *_twins(alpha, "Cut-out, blended and double-sided", "trap/sample_in_branch", "trap/float_blending"),
    *_twins(deferred, "Maps through an anti-aliased G-buffer", "pipeline/deferred", "trap/half_packing"),
]
