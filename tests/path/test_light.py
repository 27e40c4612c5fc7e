"""Light transport against closed forms."""

import numpy as np
import pytest

import oneshade as osh
from stills import UPRIGHT, matte, pixel_centres, wall

X, Y = pixel_centres((16, 16))
FACING_AWAY = (-90, 0, 0)


def lit_wall(**scene):
    """A white wall whose camera does not see what is more than 0.5 m before it."""
    scene = wall(matte(), **scene)
    scene.camera = osh.Camera.orthographic((0, 0, 0.5), height=2, near=0.01)
    return scene


@pytest.mark.parametrize("metallic", [0, 0.5, 1])
@pytest.mark.parametrize("roughness", [0, 0.5, 1])
def test_a_white_bowl_vanishes_in_a_furnace(trace, roughness, metallic):
    """Its outside is convex and its inside concave. The noise of the mean is under 0.1%."""
    sphere = osh.Mesh.sphere(segments=32)
    bowl = sphere.replace(indices=sphere.indices[sphere.positions[sphere.indices, 1].max(1) < 0.35])
    scene = osh.Scene(camera=osh.Camera.look_at((0, 3, 3), yfov=25), environment=osh.Environment.uniform(1))
    scene.add(bowl, osh.Material(roughness=roughness, metallic=metallic, double_sided=True))
    frame = trace(scene, samples=256, bounces=1000)
    assert frame.radiance[frame.alpha == 1].mean() == pytest.approx(1, abs=0.005)


def form_factor(left, right, bottom, top, distance):
    """From a point to a parallel rectangle, whose sides are given relative to it."""

    def corner(a, b):
        ra, rb = np.hypot(a, distance), np.hypot(b, distance)
        return (a / ra * np.arctan(b / ra) + b / rb * np.arctan(a / rb)) / (2 * np.pi)

    return corner(right, top) - corner(left, top) - corner(right, bottom) + corner(left, bottom)


def under_a_panel(turn=FACING_AWAY):
    scene = lit_wall(environment=osh.Environment.uniform(0))
    glow = matte(0, emissive=(1, 1, 1), emissive_strength=5)
    scene.add(osh.Mesh.plane(1), glow, osh.transform((0, 0, 1), turn))
    return scene, 5 * form_factor(-0.5 - X, 0.5 - X, -0.5 - Y, 0.5 - Y, 1)


def test_a_glowing_panel_lights_by_its_form_factor(trace):
    scene, expected = under_a_panel()
    radiance = trace(scene, samples=256).radiance[..., 0]
    assert radiance == pytest.approx(expected, rel=0.03)
    assert radiance.mean() == pytest.approx(expected.mean(), rel=0.002)


def test_a_one_sided_panel_does_not_glow_from_its_back(trace):
    assert not trace(under_a_panel((90, 0, 0))[0]).radiance.any()


def test_error_falls_faster_than_the_square_root_of_the_samples(trace):
    scene, expected = under_a_panel()
    few, many = (np.std(trace(scene, samples=n).radiance[..., 0] - expected) for n in (4, 256))
    assert many < few / 8 / 2


@pytest.mark.parametrize("bounces", [0, 1, 3, 200])
def test_each_bounce_inside_a_glowing_room_adds_a_term_of_the_series(trace, bounces):
    scene = osh.Scene(camera=osh.Camera.look_at((0, 0, 0.5)), environment=osh.Environment.uniform(0))
    scene.add(osh.Mesh.box(2), matte(0.6, emissive=(1, 1, 1), double_sided=True))
    expected = sum(0.6**order for order in range(bounces + 2))
    assert trace(scene, bounces=bounces).radiance.mean() == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(("clamp", "expected"), [(1e-6, 1 + 0.6), (10, 1 + 0.6 + 0.6**2)])
def test_a_clamp_dims_only_indirect_light_that_is_above_it(trace, clamp, expected):
    scene = osh.Scene(camera=osh.Camera.look_at((0, 0, 0.5)), environment=osh.Environment.uniform(0))
    scene.add(osh.Mesh.box(2), matte(0.6, emissive=(1, 1, 1), double_sided=True))
    assert trace(scene, bounces=1, clamp=clamp).radiance.mean() == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("rotation", [0, 40])
def test_a_small_sun_is_found_with_few_samples(trace, rotation):
    pixels = np.full((64, 128, 3), 0.1, np.float32)
    pixels[20, 100] = 2000
    polar, around = 20.5 / 64 * np.pi, (100.5 / 128 - 0.5) * 2 * np.pi - np.radians(rotation)
    solid_angle = 2 * np.pi**2 * np.sin(polar) / (64 * 128)
    expected = 0.1 + 1999.9 * solid_angle * np.sin(polar) * np.sin(around) / np.pi
    radiance = trace(lit_wall(environment=osh.Environment(pixels, 0.5, rotation))).radiance
    assert radiance.mean() == pytest.approx(0.5 * expected, rel=0.005)
    assert radiance.std() < 0.1 * radiance.mean()


@pytest.mark.parametrize("count", [9, 600])
def test_many_lights_add_up(trace, count):
    places = np.random.default_rng(1).uniform((-1, -1, 0.6), (1, 1, 2), (count, 3))
    x, y, z = places.T[..., None, None]
    expected = (z / ((x - X) ** 2 + (y - Y) ** 2 + z**2) ** 1.5).sum(0) / np.pi
    radiance = trace(lit_wall(lights=map(osh.PointLight, places))).radiance[..., 0]
    assert radiance == pytest.approx(expected, rel=0.1)
    assert radiance.mean() == pytest.approx(expected.mean(), rel=0.003)


@pytest.mark.parametrize(
    ("mode", "opacity", "open_"), [("blend", 0.25, 0.75), ("mask", 0.25, 1), ("mask", 0.75, 0)]
)
def test_layers_let_light_and_sight_through_by_their_opacity(trace, mode, opacity, open_):
    scene = wall(matte(), distance=3, lights=[osh.DirectionalLight(intensity=np.pi)])
    for z in (1, 2):
        veil = matte(0, alpha_mode=mode, opacity=opacity)
        scene.add(osh.Mesh.plane(2), veil, osh.transform((0, 0, z)) @ UPRIGHT)
    frame = trace(scene, samples=256)
    assert frame.radiance.mean() == pytest.approx(open_**4, abs=0.005)  # In through two, and out.
    assert (frame.alpha == 1).all()


@pytest.mark.parametrize("roughness", [0, 0.6])
def test_clear_glass_vanishes_in_a_furnace(trace, roughness):
    scene = wall(osh.Material(transmission=1, roughness=roughness), environment=osh.Environment.uniform(1))
    assert trace(scene, background="environment").radiance.mean() == pytest.approx(1, abs=0.005)


def test_glass_shows_the_background_less_what_it_reflects(trace):
    scene = wall(osh.Material(transmission=1, roughness=0), environment=osh.Environment.uniform(1))
    frame = trace(scene, samples=256)
    assert frame.alpha.mean() == pytest.approx(0.04, abs=0.003)
    assert frame.radiance.mean() == pytest.approx(0.04, abs=0.003)


def test_the_denoiser_halves_the_error_at_four_samples_and_keeps_the_light(trace):
    scene = osh.load("cornell_box")
    scene.lights, scene.environment = [], osh.Environment.uniform(0)
    options = {"size": (48, 48), "antialias": 4, "shading": "lambert", "bounces": 4}
    truth = trace(scene, samples=256, seed=1, **options).radiance
    noisy, smooth = (trace(scene, samples=4, passes=each, **options).radiance for each in ([], ["denoise"]))
    before, after = (np.sqrt(np.mean((each - truth) ** 2 / (truth**2 + 0.001))) for each in (noisy, smooth))
    assert after < before / 2
    assert smooth.mean() == pytest.approx(noisy.mean(), rel=0.02)
