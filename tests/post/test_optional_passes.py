from pathlib import Path

import numpy as np
import pytest

import oneshade as osh
from stills import UPRIGHT, flat, wall

OUTLINE = Path(__file__).parents[2] / "examples" / "outline.py"

# tests/raster/test_backends.py holds the others to this one.
pytestmark = pytest.mark.parametrize("osh_backend", ["vulkan"], indirect=True)


def lamp(pixels, radiance, size):
    """A glowing square about so many pixels wide, on black."""
    scene = wall(flat(0), 8, environment=osh.Environment.uniform(0))
    glow = osh.Material(base_color=0, emissive=1, emissive_strength=radiance)
    step = 2 / size[1]
    at = osh.transform((step * (0.5 - size[0] % 2 / 2), step * (0.5 - size[1] % 2 / 2), 0.1))
    scene.add(osh.Mesh.plane(pixels * step), glow, at @ UPRIGHT)
    return scene


@pytest.mark.parametrize("size", [(64, 64), (101, 75)])
def test_bloom_moves_light_and_makes_none(render, size):
    scene = lamp(5, 50, size)
    plain, bloomed = (
        render(scene, size=size, passes=p).radiance for p in ([], ["bloom:strength=0.2,radius=0.25"])
    )
    assert bloomed.sum() == pytest.approx(plain.sum(), rel=2e-3)
    assert 0.1 < bloomed[plain == 0].sum() / plain.sum() < 0.2
    outward = bloomed[size[1] // 2, size[0] // 2 + 3 :, 0][:24]
    assert (np.diff(outward) < 0).all()


def test_bloom_leaves_an_even_picture_alone(render):
    frame = render(wall(flat(0.5), 8), size=(37, 21), passes=["bloom:strength=1,radius=1"])
    np.testing.assert_allclose(frame.radiance, 0.5, rtol=1e-5)


def test_a_lone_spark_does_not_bloom_into_a_blob(render):
    radiance = render(lamp(1, 1e5, (64, 64)), size=(64, 64), passes=["bloom"]).radiance[..., 0]
    assert radiance.sum() == pytest.approx(1e5, rel=1e-5)
    assert np.sort(radiance, axis=None)[-2] < 0.05


def corner(scale):
    """A floor that meets a wall along the middle of the picture."""
    scene = osh.Scene(camera=osh.Camera.look_at((0, 2 * scale, 2 * scale)))
    for turn in (None, UPRIGHT):
        scene.add(osh.Mesh.plane(20 * scale), flat(), turn)
    return scene


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_a_right_angle_hides_half_the_sky_and_a_plane_none(render, scale):
    def openness(radius):
        passes = [osh.Pass("ambient_occlusion", radius=radius)]
        return render(corner(scale), size=(128, 128), passes=passes).radiance[..., 0]

    # An endless wall hides half; one that is searched only so far, a little less.
    assert 0.5 <= openness(scale)[63:65, 32:96].mean() < 0.6
    automatic = openness(0)
    assert automatic[63:65, 8:-8].max() < 0.9
    np.testing.assert_allclose(automatic[np.r_[:44, 84:128]], 1, atol=1e-3)


def test_a_tall_picture_whose_occlusion_is_found_on_a_coarser_grid_shows_the_same(render):
    passes = [osh.Pass("ambient_occlusion", radius=0.3)]
    small, tall = (
        render(corner(1), size=(64 * scale, 256 * scale), passes=passes).radiance[..., 0] for scale in (1, 4)
    )
    rows = tall[:, 96:160].reshape(256, -1).mean(1)
    assert 0.5 <= rows.min() < 0.6
    assert abs(rows - small[:, 24:40].mean(1)).mean() < 0.005


@pytest.mark.parametrize("size", [(64, 48), (721, 721)])
def test_an_object_far_in_front_casts_no_halo(render, size):
    scene = wall(flat(), 8)
    scene.add(osh.Mesh.plane(0.7), flat(), osh.transform((0, 0, 1)) @ UPRIGHT)
    np.testing.assert_allclose(render(scene, size=size, passes=["ambient_occlusion"]).radiance, 1, atol=1e-3)


@pytest.mark.parametrize("pipeline", ["forward", "deferred", "path"])
def test_the_outline_example_inks_edges_in_every_pipeline(render, plugin, pipeline):
    plugin(OUTLINE)
    passes = [osh.Pass("outline", width=4, ink=(1, 0, 0))]
    options = {"pipeline": pipeline, "antialias": 4, "samples": 4, "tonemap": "none"}
    row = render(wall(flat(), 1), passes=passes, outputs=["color"], **options).color[24]
    # The square spans columns 20 to 43.
    assert (row[[18, 19, 20, 21, 42, 43, 44, 45]] == (255, 0, 0, 255)).all()
    assert (row[23:41] == 255).all()
    assert not row[:17].any()
