"""Gradients are those of what `render` draws, through its tables, mips and prefilter, and at any start."""

import numpy as np
import pytest

import oneshade as osh
from gradients.scenes import ball, noise, within

pytestmark = pytest.mark.slow

FLAT = np.tile([0.5, 0.5, 1.0], (8, 8, 1))


def in_studio(material):
    scene = ball(material)
    scene.lights, scene.environment = [], osh.Environment.studio(rotation=30)
    return scene


def floor(material, *lights):
    """Every pixel sees it head on, where the view has no azimuth."""
    camera = osh.Camera.orthographic((0, 1, 0), (0, 0, 0), up=(0, 0, -1), height=2)
    scene = osh.Scene(camera=camera, lights=list(lights))
    scene.add(osh.Mesh.plane(2), material)
    return scene


def test_numbers_and_maps_that_a_lobe_table_depends_on(errors):
    maps = {"base_color_map": noise(4, 4, 3), "roughness_map": noise(8, 8, 3, low=0.3, high=0.6)}
    paint = osh.Material(shading="blinn_phong", base_color=0.8, metallic=0.4, **maps)
    wrt = [(paint, name) for name in (*maps, "base_color", "metallic")]
    within(0.03, errors(in_studio(paint), wrt, step=0.01))


def test_an_environments_image_through_its_key_lights(renderer):
    """Each change is linear but for the key lights, whose middles and sizes it moves."""
    scene, weights = in_studio(osh.Material("blinn_phong", shininess=200, specular=0.9)), noise(48, 48, 3)
    image = noise(32, 64, 3, low=0.02, high=0.1)
    image[10:12, 44:46] = 100
    scene.environment.image = image
    (gradient,) = renderer.backward(scene, weights, [(scene.environment, "image")])

    def loss(pixels):
        scene.environment.image = pixels
        return (renderer.render(scene).radiance * weights).sum()

    for place in np.s_[:16, :32], np.s_[10, 44], np.s_[11, 45, 0]:
        change = np.zeros_like(image)
        change[place] = 0.5 * image[place]
        expected = (loss(image + change) - loss(image - change)) / 2
        assert (gradient * change).sum() == pytest.approx(expected, rel=0.02)


def test_a_normal_maps_mips_keep_its_variance(errors):
    """Each pixel covers many texels, so bumps show only as a wider highlight. The sides are odd."""
    bumps = noise(301, 203, 3, low=0.42, high=0.58) + np.array([0, 0, 0.45])
    paint = osh.Material(roughness=0.3, metallic=1, normal_map=bumps)
    scene = floor(paint, osh.DirectionalLight((0.1, -1, 0)))
    within(0.03, errors(scene, [(paint, "normal_map")], step=0.002))


def test_maps_that_start_flat_or_black_can_move(errors):
    paint = osh.Material(
        base_color=0.5, clearcoat_roughness=0.4, clearcoat_map=np.zeros((4, 4)), normal_map=FLAT
    )
    scene = floor(paint, osh.DirectionalLight((0.4, -1, 0.2)))
    within(0.03, errors(scene, [(paint, "normal_map"), (paint, "clearcoat_map")], step=0.002))


def test_glass_that_only_tints_a_light(renderer):
    """The floor's radiance is in proportion to the pane's colour."""
    pane, weights = osh.Material(transmission=1, base_color=(0.8, 0.5, 0.4), roughness=0), noise(48, 48, 3)
    scene = floor(osh.Material(shading="lambert"), osh.DirectionalLight((-1, -1, 0), shadows=True))
    scene.add(osh.Mesh.plane(4), pane, osh.transform((5, 5, 0)))
    (gradient,) = renderer.backward(scene, weights, [(pane, "base_color")])
    expected = (renderer.render(scene).radiance * weights).sum((0, 1)) / pane.base_color
    np.testing.assert_allclose(gradient, expected, rtol=0.02)

    pane.base_color_map = noise(4, 4, 3)
    with pytest.raises(osh.Error, match=r"base_color_map .* tints shadows"):
        renderer.backward(scene, weights, [(pane, "base_color_map")])


def test_a_fit_leaves_a_plateau_and_turns_a_light(renderer, backend):
    paint = osh.Material(base_color=0.5, roughness=0.4)
    scene = ball(paint)
    sun, truth, views = scene.lights[0], scene.lights[0].direction, [(None, renderer.render(scene).radiance)]
    paint.roughness, sun.direction = 0, (0, 0, -1)

    result = osh.fit(scene, views, [(paint, "roughness"), (sun, "direction")], backend=backend, antialias=1)

    assert paint.roughness == pytest.approx(0.4, abs=0.005)
    np.testing.assert_allclose([sun.direction, result.values[1]], [truth, truth], atol=0.005)
