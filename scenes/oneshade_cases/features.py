"""Pipelines, lights, outputs and kinds of mesh, seen in perspective as a user would."""

from typing import Any

import numpy as np

import oneshade as osh
from oneshade.conformance import pass_sweep, still_life, variation, without_environment
from oneshade_cases.listing import Cases

# Mirrors need room: the fewer pixels they have, the more of those the rounding of a vertex reaches.
LARGE, FULL = (640, 360), (1280, 720)

cases = Cases()


@cases.add("spheres", covers=("pipeline/forward", "mode/cook_torrance", "tonemap/neutral", "output/radiance"))
def spheres() -> osh.Scene:
    """Roughness and metalness in the studio."""
    return _named("spheres", size=FULL, pipeline="forward")


@cases.add("gbuffer", covers=("pass/gbuffer",))
def gbuffer() -> list[osh.Scene]:
    """Each channel of the G-buffer."""
    return list(map(without_environment, pass_sweep("gbuffer", pipeline="deferred", antialias=1)))


@cases.add("color_only")
def color_only() -> list[osh.Scene]:
    """The shaders that tone map as they draw, with and without anti-aliasing and a backdrop."""
    scene = without_environment(still_life(outputs="color", pipeline="forward"))
    return [variation(scene, antialias=a, background=b) for a in (4, 1) for b in (None, "teal")]


@cases.add("environment", covers=("light/environment", "trap/trigonometry", "trap/storage_textures"))
def environment() -> osh.Scene:
    """A turned environment, as light and as background."""
    scene = _named("sphere", background="environment")
    scene.environment = osh.Environment.studio(rotation=130)
    scene.set_material(osh.Material(metallic=1, roughness=0.3))
    return scene


@cases.add("shadows", covers=("trap/depth_textures",))
def shadows() -> osh.Scene:
    """From a directional, a spot and a point light."""
    scene = osh.Scene(camera=osh.Camera.look_at((0, 3, 5), (0, 0.3, 0), yfov=30))
    matte = osh.Material(shading="lambert", base_color=0.7)
    scene.add(osh.Mesh.plane(7), matte)
    scene.add(osh.Mesh.torus(0.6, 0.2), matte, osh.transform((-0.9, 0.7, 0), (30, 0, 10)))
    scene.add(osh.Mesh.box(0.8), matte, osh.transform((1, 0.4, 0), (0, 30, 0)))
    scene.lights += [
        osh.DirectionalLight((0.5, -0.8, -0.3), (1, 0.5, 0.3), 1.5, shadows=True),
        osh.SpotLight(
            (2, 3, 1), (-2, -3, -1), (0.3, 1, 0.4), 15, inner_angle=20, outer_angle=35, shadows=True
        ),
        osh.PointLight((0, 1.8, -1.5), (0.3, 0.4, 1), 6, shadows=True),
    ]
    return scene


@cases.add("soft_light", covers=("light/rect",))
def soft_light() -> osh.Scene:
    """A rectangle's highlights and soft shadows, on a slab and on the ground."""
    scene = osh.Scene(camera=osh.Camera.look_at((0, 3, 5), (0, 0.3, 0), yfov=30))
    paint = osh.Material(base_color=(0.6, 0.5, 0.4), roughness=0.35)
    scene.add(osh.Mesh.box((2.4, 0.1, 2.6)), paint, osh.transform((-1, 0.05, 0.4)))
    scene.add(osh.Mesh.torus(0.6, 0.2, 32), paint, osh.transform((-0.9, 0.8, 0), (30, 0, 10)))
    scene.add(osh.Mesh.sphere(0.5, 32), paint, osh.transform((1, 0.5, 0)))
    scene.lights += [
        osh.RectLight((-1, 3, -3), (1, -3, 3), (2, 0.7), (1, 0.7, 0.4), 20, shadows=True),
        osh.HemisphereLight(intensity=0.2),
    ]
    scene.options = {"antialias": 1, "ground": True}
    return scene


@cases.add("soft_light_round")
def round_lights() -> osh.Scene:
    """The same with a ball and a disc, deferred, under an environment with a sun."""
    scene = variation(soft_light(), pipeline="deferred", antialias=4, background="white")
    scene.lights = [
        osh.PointLight((2, 3, 1), (0.4, 0.6, 1), 15, shadows=True, radius=0.4),
        osh.DirectionalLight((1, -2, 1), (1, 0.7, 0.4), angle=10),
    ]
    sky = np.full((128, 256, 3), 0.1, np.float32)
    sky[36, 200] = 2000
    scene.environment = osh.Environment(osh.Image(sky))
    return scene


@cases.add("many_lights", covers=("light/grid", "trap/bool_uniform"))
def many_lights() -> osh.Scene:
    """256 lights in a grid."""
    return _named("many_lights", size=LARGE, antialias=1, pipeline="forward")


@cases.add("glass")
def glass() -> osh.Scene:
    """Clear, frosted and tinted transmission."""
    return without_environment(_named("glass", size=LARGE))


@cases.add("meshes", covers=("trap/instance_index", "trap/primitive_id", "trap/multisampled_formats"))
def meshes() -> osh.Scene:
    """Instances, mirrors, flat faces, vertex colours, lines and points, with every output."""
    scene = osh.Scene(
        camera=osh.Camera.look_at((0.3, 1.5, 6), yfov=30), lights=[osh.PointLight((2, 4, 5), intensity=90)]
    )
    matte, box = osh.Material(shading="lambert", base_color=0.8), osh.Mesh.box(0.7)
    painted = osh.Mesh(box.positions, box.indices, colors=box.positions / 0.7 + 0.5)
    for y, mirror in ((0.9, 1), (-0.1, -1)):
        copies = osh.transform([(x, y, 0) for x in (-2, -1, 0, 1, 2)], [(20, 15 * i, 0) for i in range(5)])
        scene.add(painted, matte, osh.transform(scale=(mirror, 1, 1)), instances=copies)
    x = np.linspace(-2.2, 2.2, 24)
    wave = np.column_stack([x, 0.2 * np.sin(3 * x) - 1, np.zeros_like(x)])
    ink = osh.Material("unlit", base_color=(1, 0.6, 0.1))
    scene.add(osh.Mesh(wave, topology="lines"), ink)
    scene.add(osh.Mesh(wave, topology="points"), ink, osh.transform((0, -0.3, 0)))
    scene.options = {"outputs": ("color", "radiance", "depth", "normal", "albedo", "object_id")}
    return scene


def _named(name: str, **options: Any) -> osh.Scene:
    return variation(osh.load(name), **options)
