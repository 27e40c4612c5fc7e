"""Scenes that Mitsuba can draw with the very same BRDFs."""

import numpy as np

import oneshade as osh

# Mitsuba's roughconductor, and its roughdielectric.
ONE_BOUNCE = osh.Shading(
    "cook_torrance", fresnel="conductor", masking="smith_ggx_separable", multiscatter="none"
)


def matte(color, **parameters):
    return osh.Material(shading="lambert", base_color=color, **parameters)


def gold(roughness):
    return osh.Material("conductor", metal="gold", roughness=roughness, shading=ONE_BOUNCE)


def cornell():
    """The built-in box, lit by its panel alone."""
    scene = osh.load("cornell_box")
    scene.lights = []
    scene.environment = osh.Environment.uniform(0)
    for node in scene.nodes:
        node.material = matte(node.material.base_color)
    scene.nodes["panel"].material = matte(0, emissive=(1, 0.85, 0.65), emissive_strength=20)
    return scene


def conductor():
    scene = osh.Scene(camera=osh.Camera.look_at((0, 1.5, 4), yfov=30), environment=osh.Environment.studio())
    scene.add(osh.Mesh.sphere(segments=128), gold(0.45))
    return scene


def model():
    """A gold knot of 100,000 triangles on a matte floor."""
    camera = osh.Camera.look_at((0, 7, 8), (0, 1, 0), yfov=35)
    scene = osh.Scene(camera=camera, environment=osh.Environment.studio())
    scene.add(knot(1000, 50), gold(0.45), osh.transform((0, 1.6, 0)))
    scene.add(osh.Mesh.plane(20), matte(0.5))
    return scene


def glass():
    """A ball of lightly frosted glass on a matte floor."""
    camera = osh.Camera.look_at((0, 3, 5), (0, 0.7, 0), yfov=35)
    scene = osh.Scene(camera=camera, environment=osh.Environment.studio())
    material = osh.Material(transmission=1, thickness=2, roughness=0.2, shading=ONE_BOUNCE)
    scene.add(osh.Mesh.sphere(1, segments=128), material, osh.transform((0, 1.001, 0)))
    scene.add(osh.Mesh.plane(20), matte(0.5))
    return scene


def knot(along, around):
    """A ribbed tube about a (3, 5) torus knot, with 2 x along x around triangles."""
    t, turn = np.meshgrid(*(np.arange(n) * 2 * np.pi / n for n in (along, around)), indexing="ij")
    outward = np.stack([np.cos(3 * t), 0 * t, np.sin(3 * t)], -1)
    first = outward * np.cos(5 * t)[..., None] + np.sin(5 * t)[..., None] * (0, 1, 0)
    spine = 2 * outward + first
    second = np.cross(np.roll(spine, -1, 0) - spine, first)
    second /= np.linalg.norm(second, axis=-1, keepdims=True)
    radius = 0.45 + 0.03 * np.sin(100 * t + 2 * turn)
    points = spine + (radius * np.cos(turn))[..., None] * first + (radius * np.sin(turn))[..., None] * second
    normals = np.cross(*(np.roll(points, -1, axis) - np.roll(points, 1, axis) for axis in (1, 0)))
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    a = np.arange(along * around).reshape(along, around)
    b, c, d = np.roll(a, -1, 1), np.roll(a, (-1, -1), (0, 1)), np.roll(a, -1, 0)
    indices = np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)
    return osh.Mesh(points.reshape(-1, 3), indices, normals=normals.reshape(-1, 3))


SCENES = {"cornell": cornell, "conductor": conductor, "model": model, "glass": glass}
