from pathlib import Path

import numpy as np
import pytest

import oneshade as osh
from oneshade_cases import glass as cases
from oneshade_cases.glass import TINT, glass
from stills import UPRIGHT, flat, wall

# Conformance holds the other backends to this one.
pytestmark = [pytest.mark.slow, pytest.mark.parametrize("osh_backend", ["vulkan"], indirect=True)]
PIPELINES = pytest.mark.parametrize("pipeline", ["forward", "path"])
BLACK = osh.Environment.uniform(0)


def draw(render, scene, pipeline, samples=64, **options):
    own = {"samples": samples} if pipeline == "path" else {}
    return render(scene, **{"size": (64, 64), "pipeline": pipeline} | own | options)


def mean_error(radiance, answer):
    """The greatest relative error in a channel's mean, over the left or the right of what is known."""
    ratios = np.split(radiance / answer["radiance"], 2, axis=1)
    return max(abs(np.nanmean(half, (0, 1)) - 1).max() for half in ratios)


def passed(a, b):
    return 1 - ((a - b) / (a + b)) ** 2


def test_a_traced_slab_absorbs_and_a_ball_turns_the_picture_round(render):
    radiance = draw(render, cases.slab_and_ball(), "path", 256).radiance
    assert mean_error(radiance, cases.slab_and_ball_answer()) < 0.01


def test_a_traced_sun_shines_through_glass_without_noise(render):
    radiance = draw(render, cases.shadow(), "path", 4, bounces=0).radiance
    assert np.nanmax(abs(radiance / cases.shadow_answer()["radiance"] - 1)) < 0.005
    # Further bounces add only what the slab reflects of the wall.
    assert np.quantile(draw(render, cases.shadow(), "path", 64).radiance / radiance, 0.999) < 1.25


@pytest.mark.parametrize("roughness", [0, 0.2, 0.5, 1])
@PIPELINES
def test_a_clear_ball_vanishes_in_a_furnace(render, pipeline, roughness):
    scene = osh.Scene(
        camera=osh.Camera.orthographic((0, 0, 3), height=1.4), environment=osh.Environment.uniform(1)
    )
    scene.add(osh.Mesh.sphere(1), glass(roughness=roughness, thickness=2))
    radiance = draw(render, scene, pipeline, 16, background="environment", size=(24, 24)).radiance
    assert radiance.mean() == pytest.approx(1, abs=0.01)


def test_nested_solids_meet_each_other_and_not_the_air(render):
    """Ice floats in water, which reaches a little into the walls of glass before and behind it."""
    scene = wall(flat(1), distance=4, environment=BLACK)
    for ior, color, low, high in (
        (1.9, 0.9, 2.0, 2.2),
        (1.9, 0.9, 0.8, 1.0),
        (1.33, 0.5, 0.99, 2.01),
        (1.1, 0.8, 1.3, 1.7),
    ):
        material = glass(ior=ior, attenuation_color=color, dispersion=1e-3)
        scene.add(osh.Mesh.box(), material, osh.transform((0, 0, (low + high) / 2), scale=(3, 3, high - low)))
    faces = (passed(1, 1.9) * passed(1.9, 1.33) * passed(1.33, 1.1)) ** 2
    radiance = draw(render, scene, "path", size=(32, 32), bounces=6).radiance  # So with no inner reflections.
    assert radiance.mean() == pytest.approx(faces * 0.9**0.39 * 0.5**0.61 * 0.8**0.4, rel=0.01)


@PIPELINES
def test_blue_is_bent_further_than_red(render, pipeline):
    """A tilted slab shifts an edge sideways, by an amount that Snell's law gives for each index."""
    scene = osh.Scene(camera=osh.Camera.orthographic((0, 0, 4), height=1), environment=BLACK)
    scene.add(osh.Mesh.plane(4), flat(1), osh.transform((2, 0, 0)) @ UPRIGHT)
    slab = osh.transform((0, 0, 2), (0, 45, 0), (3, 3, 0.5))
    scene.add(osh.Mesh.box(), glass(dispersion=10, attenuation_color=0.999), slab)
    rows = draw(render, scene, pipeline, size=(128, 128), samples=4, background="environment").radiance.mean(
        0
    )
    edges = abs((rows > rows[84:100].mean(0) / 2).argmax(0) / 128 - 0.5)
    within = np.arcsin(0.5**0.5 / np.array([1.375, 1.5, 1.625]))
    np.testing.assert_allclose(edges, 0.5 * np.sin(np.pi / 4 - within) / np.cos(within), atol=0.012)


def test_a_traced_leaf_is_lit_from_behind(render):
    radiance = draw(render, cases.leaf(), "path", 16, background="environment").radiance
    assert mean_error(radiance, cases.leaf_answer()) < 0.01


def test_a_thick_leaf_with_no_clear_part_is_lit_from_behind(render):
    scene = osh.Scene(camera=osh.Camera.orthographic((0, 0, 3), height=0.1))
    scene.lights = [osh.DirectionalLight((0, 0, 1), intensity=np.pi)]
    leaf = osh.Material(diffuse_transmission=0.5, specular=0, thickness=2, attenuation_color=TINT)
    scene.add(osh.Mesh([(-1, -1, 0), (1, -1, 0), (0, 1, 0)]), leaf)
    assert draw(render, scene, "forward").radiance[32, 32] == pytest.approx(np.square(TINT) / 2, abs=0.005)


@pytest.mark.parametrize(("clear", "diffuse"), [(0.02, 1), (0.3, 0.4), (0.7, 1)])
@pytest.mark.parametrize(("sun", "sky"), [(np.pi, 0), (0, 1)])
def test_a_partly_clear_slab_is_lit_from_behind_about_as_it_is_traced(render, clear, diffuse, sun, sky):
    scene = osh.Scene(
        camera=osh.Camera.orthographic((0, 0, 3), height=1), environment=osh.Environment.uniform(sky)
    )
    scene.lights = [osh.DirectionalLight((0, 0.5, 0.866), intensity=sun)]
    milky = glass(transmission=clear, diffuse_transmission=diffuse, attenuation_color=(1, 0.6, 0.2))
    scene.add(osh.Mesh.box((30, 30, 1)), milky.copy(roughness=0.1, base_color=0.9))
    drawn, traced = (
        np.median(draw(render, scene, pipeline, 256, size=(8, 8), background="environment").radiance, (0, 1))
        for pipeline in ("forward", "path")
    )
    # The rasteriser takes two walls and one mean way between them for the whole of a random walk.
    np.testing.assert_allclose(drawn, traced, rtol=0.15, atol=0.015)


@PIPELINES
def test_a_plugins_mode_refracts(render, plugin, pipeline):
    plugin(Path(__file__).parents[2] / "examples/frosted_glass.py")
    scene = cases.slab_and_ball()
    for node in list(scene.nodes)[2:]:
        node.material = osh.Material(base_color=TINT, shading="frosted_glass:frost=0.1")
    radiance = draw(render, scene, pipeline).radiance
    assert mean_error(radiance, cases.slab_and_ball_answer()) < 0.02
