"""What shows through glass that has nothing behind it."""

import numpy as np
import pytest

import oneshade as osh
from oneshade.color import from_srgb
from oneshade_cases.glass import IOR, TINT, glass
from stills import pixel_centres, wall

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("pipeline", ["forward", "deferred", "path"])]
SIZE = 32, 32


@pytest.fixture
def color(render, pipeline):
    """Linear colour, as it is over white."""

    def linear(scene, **options):
        own = {"samples": 128} if pipeline == "path" else {}
        rgba = render(scene, size=SIZE, pipeline=pipeline, tonemap="none", **own | options).color / 255
        return rgba[..., 3:] * from_srgb(rgba[..., :3]) + 1 - rgba[..., 3:]

    return linear


@pytest.mark.parametrize("background", [(1, 1, 1), (0.5, 0.25, 0.15), "transparent"], ids=str)
def test_a_ball_tints_the_background_by_fresnel_and_beer_from_its_middle_outward(color, background):
    scene = osh.Scene(
        camera=osh.Camera.orthographic((0, 0, 4), height=2), environment=osh.Environment.uniform(0)
    )
    scene.add(osh.Mesh.sphere(1), glass(thickness=2, attenuation_color=TINT, attenuation_distance=2))
    sine = np.hypot(*pixel_centres(SIZE))
    way = np.sqrt(1 - (np.minimum(sine, 1) / IOR) ** 2)[..., None]
    behind = 1 if background == "transparent" else np.array(background)
    # Out to here, a ray is bent by up to 33 degrees, and each face reflects 4 to 5%.
    ratios = color(scene, background=background) / (0.956**2 * TINT**way * behind)
    for inner in np.arange(0, 0.7, 0.14):
        ring = (inner <= sine) & (sine < inner + 0.14)
        np.testing.assert_allclose(ratios[ring].mean(0), 1, atol=0.02)


def test_a_highlight_on_clear_glass_is_not_lost_with_a_dark_background(color):
    scene = wall(glass(thickness=0, roughness=0.2), lights=[osh.DirectionalLight((0, 0, -1), intensity=1)])
    assert color(scene, background=(0, 0, 0))[16, 16].min() > 0.99


@pytest.mark.parametrize("clear", [0, 0.5])
def test_diffuse_light_comes_from_the_environment_and_clear_light_from_the_backdrop(color, clear):
    leaf = osh.Material(specular=0, roughness=0, transmission=clear, diffuse_transmission=1)
    behind = np.array([0.8, 0, 0.4])
    seen = color(wall(leaf, environment=osh.Environment.uniform(0.25)), background=behind)
    np.testing.assert_allclose(seen.mean((0, 1)), clear * behind + (1 - clear) * 0.25, atol=0.01)
