"""Lights with a size, against closed forms and the path tracer."""

import pickle

import numpy as np
import pytest

import oneshade as osh
from lighting import brdfs
from lighting.integrals import ball
from oneshade_importers.scene_files import save
from stills import matte, pixel_centres, wall

pytestmark = pytest.mark.slow

SIZE = (32, 32)
PIPELINES = {"forward": {}, "deferred": {}, "path": {"samples": 1024, "bounces": 0}}
PANEL = """struct Panel : ILight {
    [Param(0, -1e18, 1e18)] float3 position;
    [Param(1, 0, 10)] [Extent] float side;
    Incident incident(float3 point) {
        return Incident.from_rectangle(point, position, float3(0, side / 2, 0), float3(side / 2, 0, 0), 1);
    }
};"""
GLOW = """struct Glow : ILight {
    [Param(0, -1e18, 1e18)] float3 position;
    Incident incident(float3 point) {
        Incident light;
        light.direction = float3(0, 0, 1); light.irradiance = 0.1 * PI; light.distance = 1;
        return light;
    }
};"""


def radiance(draw, scene, pipeline="forward", **options):
    return draw(scene, pipeline=pipeline, **{"size": SIZE} | PIPELINES[pipeline] | options).radiance


def under_rectangle(centre, size):
    """The form factor from each pixel of `wall` to a rectangle parallel to it (Howell's catalogue, B-3)."""

    def to_corner(a, b):
        return sum(p / np.hypot(1, p) * np.arctan(q / np.hypot(1, p)) for p, q in ((a, b), (b, a)))

    xs, ys = (
        [(centre[axis] + side * size[axis] / 2 - pixels) / centre[2] for side in (1, -1)]
        for axis, pixels in enumerate(pixel_centres(SIZE))
    )
    return sum((-1) ** (i + j) * to_corner(xs[i], ys[j]) for i, j in np.ndindex(2, 2)) / (2 * np.pi)


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_a_floor_under_a_rectangle_has_its_form_factor(draw, pipeline):
    light = osh.RectLight((0.2, -0.1, 0.8), size=(1, 0.5), color=(1, 0.5, 0.25), intensity=10)
    found = radiance(draw, wall(matte(), lights=[light]), pipeline)
    expected = 10 * under_rectangle(light.position, light.size)[..., None] * light.color
    np.testing.assert_allclose(found, expected, rtol=0.01)


def test_a_rectangle_is_dark_behind_and_lights_nothing_through_the_floor(draw):
    light = osh.RectLight((0, 0, 1), (0, 0, 1))
    scene = wall(matte(), lights=[light])
    assert not radiance(draw, scene).any()

    light.position, light.direction, light.size = (-1.5, 0, 0), (1, 0, 0), (2, 1)
    half_sunk = radiance(draw, scene)
    light.position, light.size = (-1.5, 0, 0.5), (1, 1)
    assert half_sunk.min() > 0
    np.testing.assert_allclose(half_sunk, radiance(draw, scene), rtol=0.005)


def test_a_tiny_rectangle_is_a_point_with_a_cosine(draw):
    light = osh.RectLight((0, 0, 1), size=(1e-5, 2e-5), intensity=1 / 2e-10)
    x, y = pixel_centres(SIZE)
    found = radiance(draw, wall(matte(), lights=[light]))[..., 0]
    np.testing.assert_allclose(found, 1 / (np.pi * (1 + x**2 + y**2) ** 2), rtol=0.005)


@pytest.mark.parametrize("pipeline", ["forward", "path"])
def test_a_ball_or_a_disc_above_the_horizon_lights_a_floor_as_its_centre_does(draw, pipeline):
    point = osh.PointLight((0.3, 0, 1), (1, 0, 0))
    spot = osh.SpotLight((0, 0.2, 1.5), color=(0, 1, 0), outer_angle=60)
    sun = osh.DirectionalLight((0.3, 0.4, -1), (0, 0, 1))
    scene = wall(matte(), lights=[point, spot, sun])
    expected = radiance(draw, scene)
    point.radius, spot.radius, sun.angle = 0.4, 0.2, 30
    np.testing.assert_allclose(radiance(draw, scene, pipeline), expected, rtol=0.01)


def test_a_mirror_shows_a_rectangle_at_its_radiance_and_size(draw):
    light = osh.RectLight((0, 0, 1), size=(1, 0.5), intensity=7, up=(1, 0, 0))
    found = radiance(draw, wall(osh.Material(metallic=1, roughness=0), lights=[light]))[..., 0]
    x, y = pixel_centres(SIZE)
    np.testing.assert_allclose(found, 7 * ((abs(x) < 0.25) & (abs(y) < 0.5)), atol=0.1)


@pytest.mark.parametrize("shading", [None, "ward"])
def test_a_glossy_sphere_is_as_the_path_tracer_has_it(draw, plugin, shading):
    plugin(brdfs)
    material, light = osh.Material(base_color=(0.7, 0.1, 0.1), shading=shading), osh.RectLight(size=(2, 1))
    scene = ball(material, lights=[light])
    for roughness, metallic, position in [
        (0.1, 0, (1.5, 2, 2.5)),
        (0.3, 1, (3, 1, -1.5)),
        (0.5, 1, (0, 1, 2)),
    ]:
        material.roughness, material.metallic = roughness, metallic
        light.position, light.direction = position, np.negative(position)
        expected = radiance(draw, scene, "path", samples=128)
        assert abs(radiance(draw, scene) - expected).sum() < 0.1 * expected.sum()


@pytest.mark.parametrize("pipeline", ["forward", "path"])
def test_a_plugins_light_has_a_size_also_among_many(draw, plugin, pipeline):
    """One of them knows nothing of sizes."""

    class Panels:
        @osh.hookimpl
        def oneshade_lights(self):
            return [osh.LightType("panel", PANEL), osh.LightType("glow", GLOW)]

    plugin(Panels())
    tiles = [
        osh.Light("panel", position=(x, y, 0.5), side=0.5) for x in (-0.5, 0, 0.5) for y in (-0.5, 0, 0.5)
    ]
    found = radiance(draw, wall(matte(), lights=[*tiles, osh.Light("glow")]), pipeline)[..., 0]
    expected = under_rectangle((0, 0, 0.5), (1.5, 1.5)) + 0.1
    assert abs(found - expected).sum() < 0.01 * expected.sum()


@pytest.mark.parametrize("kind", ["rect", "sun"])
def test_a_penumbra_widens_with_the_casters_height(draw, kind):
    """Under a straight edge, it is the light's own outline as seen past that edge."""
    light = {
        "rect": osh.RectLight((0, 0, 6), size=(1.5, 1.5), shadows=True),
        "sun": osh.DirectionalLight(angle=15, shadows=True),
    }[kind]
    scene = wall(matte(), 8, distance=0.1, lights=[light])
    scene.camera = osh.Camera.orthographic((0, 0, 0.1), height=2, near=0.01)
    slab = scene.add(osh.Mesh.box((3, 6, 0.01)), matte())
    slab.visible = False
    unshadowed, x = radiance(draw, scene, size=(96, 96))[..., 0], pixel_centres((96, 96))[0][0]
    slab.visible = True
    for height in (0.5, 2):
        slab.transform = osh.transform((-1.5, 0, height))
        found = (radiance(draw, scene, size=(96, 96))[..., 0] / unshadowed).mean(0)
        if kind == "rect":
            expected = (0.5 + x * (6 - height) / (1.5 * height)).clip(0, 1)
        else:
            t = (x / (height * np.tan(np.radians(7.5)))).clip(-1, 1)
            expected = 0.5 + (t * np.sqrt(1 - t * t) + np.arcsin(t)) / np.pi
        # A hard edge is off by 0.4 or more.
        assert abs(found - expected).max() < 0.1


def test_sizes_survive_a_scene_file_and_a_pickle(tmp_path):
    lights = [
        osh.RectLight((1, 2, 3), (0, -1, 0), (2, 0.5), up=(1, 0, 0), intensity=4, shadows=True),
        osh.PointLight(radius=0.2),
        osh.SpotLight(radius=0.1),
        osh.DirectionalLight(angle=0.5),
    ]
    scene = osh.load("sphere")
    scene.lights = lights
    save(tmp_path / "scene.toml", scene, "sphere")
    for twin in (osh.load(tmp_path / "scene.toml"), pickle.loads(pickle.dumps(scene))):
        assert [(type(each), each.parameters) for each in twin.lights] == [
            (type(each), each.parameters) for each in lights
        ]


def test_a_rectangle_turns_with_its_model():
    turned = osh.RectLight(direction=(0, -1, 0)).moved(osh.transform(rotation=(0, 90, 0)))
    np.testing.assert_allclose(turned.up, (-1, 0, 0), atol=1e-12)


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [("rect", "size", (-1, 1)), ("point", "radius", -1), ("directional", "angle", 200)],
)
def test_an_impossible_size_is_refused(kind, name, value):
    with pytest.raises(osh.Error, match=name):
        osh.Light(kind, **{name: value})
