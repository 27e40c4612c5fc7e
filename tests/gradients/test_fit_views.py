"""`fit` with photographs, masks and outliers, for lights, and when it cannot succeed."""

import json
import runpy
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner

import oneshade as osh
from gradients.scenes import ball, noise
from oneshade.cli import main

pytestmark = pytest.mark.slow

TRUTH = {"base_color": (0.7, 0.3, 0.2), "roughness": 0.4}


def shot(scene, backend, **options):
    with osh.Renderer(backend, size=(40, 40), outputs=["radiance", "color"], **options) as renderer:
        return renderer.render(scene)


def missed(scene, picture, backend, **options):
    """A fit of the ball's paint from a first guess, and how far it ends from the truth."""
    (paint,) = scene.materials
    paint.update(base_color=0.5, roughness=0.7)
    result = osh.fit(scene, [(None, picture)], [(paint, name) for name in TRUTH], backend=backend, **options)
    return result, abs(np.hstack(result.values) - np.hstack(list(TRUTH.values()))).max()


@pytest.mark.parametrize(
    "options",
    [{}, {"tonemap": "none", "exposure": 3}, {"tonemap": "aces", "exposure": 0.5, "background": "white"}],
    ids=["default", "clipped", "on white"],
)
def test_a_photograph_is_compared_through_the_tone_curve(backend, options):
    scene = ball(osh.Material(**TRUTH))
    photograph = shot(scene, backend, **options).color
    assert options.get("tonemap") != "none" or (photograph[..., 0] == 255).mean() > 0.1

    result, miss = missed(scene, photograph, backend, **options | {"background": None})

    assert result.converged and miss < 0.01


def test_a_first_guess_that_is_clipped_everywhere_comes_down(backend):
    scene, options = ball(osh.Material(**TRUTH)), {"tonemap": "none"}
    (sun,), photograph = scene.lights, shot(scene, backend, **options).color
    sun.intensity = 3000
    osh.fit(scene, [(None, photograph)], [(sun, "intensity")], backend=backend, **options)
    assert sun.intensity == pytest.approx(3, rel=0.01)


def test_a_jpeg_and_a_plugins_curve(backend, tmp_path, plugin):
    curve = "struct Root : ITonemap { static float3 apply(float3 x) { return sqrt(x.gbr) / 2; } };"
    terms = osh.hookimpl(lambda: [osh.TermType("root", curve, role="tonemap", struct="Root")])
    plugin(type("Curves", (), {"oneshade_terms": staticmethod(terms)}))
    scene = ball(osh.Material(**TRUTH))
    shot(scene, backend, tonemap="root").save(tmp_path / "ball.jpg")
    result, miss = missed(scene, tmp_path / "ball.jpg", backend, tonemap="root", loss="huber")
    assert result.converged and miss < 0.04  # JPEG halves the resolution of colour.


def test_masks_and_the_robust_loss_leave_out_what_is_not_the_scenes(backend):
    scene, mask = ball(osh.Material(**TRUTH)), np.ones((40, 40), bool)
    radiance = shot(scene, backend).radiance
    mask[14:18, 12:20] = False
    radiance[~mask], radiance[25, 20] = 3, 1e4
    mask[25, 20] = False

    assert missed(scene, radiance, backend, steps=20)[1] > 0.1
    for each in (mask, mask * 0.5, mask * np.uint8(255)):
        assert missed(scene, radiance, backend, masks=[each])[1] < 0.002
    assert missed(scene, np.dstack([radiance, mask]), backend)[1] < 0.002
    result, miss = missed(scene, radiance, backend, loss="huber")
    assert result.converged and miss < 0.005


def test_noise_is_no_stall_but_a_wrong_light_is(backend):
    scene = ball(osh.Material(**TRUTH))
    radiance = shot(scene, backend).radiance
    result, miss = missed(scene, radiance * noise(40, 40, 3, low=0.7, high=1.3), backend)
    assert result.converged and result.error > 0.15 and miss < 0.03

    scene.lights[0].direction = (1, 0, -1)
    result, _ = missed(scene, radiance, backend)
    assert result.stalled and not result.converged and not result.unresponsive


def test_a_parameter_that_no_view_responds_to_is_named(backend):
    scene, behind = ball(osh.Material(**TRUTH)), osh.DirectionalLight((0, 0, 1), intensity=1)
    scene.camera = osh.Camera.look_at((0, 0, 4), (0, 0, 0), yfov=15)
    scene.lights.append(behind)
    views = [(None, 1.05 * shot(scene, backend).radiance)]
    with pytest.warns(osh.OneshadeWarning, match="responds to intensity"):
        result = osh.fit(scene, views, [(behind, "intensity")], backend=backend)
    assert result.stalled and result.unresponsive == ["intensity"] and behind.intensity == 1


def test_a_map_leaves_a_plateau(backend):
    paint = osh.Material(base_color=0.5, roughness_map=np.full((2, 2), 0.5))
    views = [(None, shot(scene := ball(paint), backend).radiance)]
    paint.roughness_map = np.zeros((2, 2))
    result = osh.fit(scene, views, [(paint, "roughness_map")], backend=backend)
    assert result.converged and result.values[0] == pytest.approx(np.full((2, 2), 0.5), abs=0.02)


def test_a_lamp_is_found(backend):
    scene, lamp = ball(osh.Material(**TRUTH)), osh.PointLight(position=(2, 1, 3), intensity=30)
    scene.lights[:] = [lamp]
    views = [(None, shot(scene, backend).radiance)]
    lamp.position, lamp.intensity = (-1, -1, 4), 10
    result = osh.fit(scene, views, [(lamp, "position"), (lamp, "intensity")], backend=backend)
    assert result.converged and lamp.position == pytest.approx((2, 1, 3), abs=0.03)


def test_an_environment_is_found_in_a_metal_ball(backend):
    scene, truth = ball(osh.Material(base_color=0.9, metallic=1, roughness=0.2)), noise(4, 8, 3, high=2)
    scene.lights.clear()
    scene.environment = osh.Environment(truth)
    cameras = [osh.Camera.look_at((0, 0, z), (0, 0, 0), yfov=35) for z in (4, -4)]
    with osh.Renderer(backend, size=(40, 40), outputs="radiance") as renderer:
        views = [(camera, renderer.render(scene, camera).radiance) for camera in cameras]
    scene.environment.image = np.ones_like(truth)
    result = osh.fit(scene, views, [(scene.environment, "image")], steps=4, backend=backend)
    # Each step prefilters the image again, so there are few. The first guess is off by 29% and by 0.45.
    assert result.error < 0.05 and abs(result.values[0] - truth).mean() < 0.12


def test_bad_masks_and_losses_are_refused_by_name():
    scene, picture, mask = ball(osh.Material()), noise(8, 6, 3), np.ones((8, 6))
    for options, message in (
        ({"masks": [mask, mask]}, "each of the 1 views, not 2"),
        ({"masks": [mask.T]}, r"masks\[0\] must have shape \(8, 6\)"),
        ({"masks": [255 * mask]}, r"masks\[0\] must be .* from 0 to 1"),
        ({"masks": [0 * mask]}, "No view has a pixel"),
        ({"loss": "hubber"}, "huber"),
    ):
        with pytest.raises(osh.Error, match=message):
            osh.fit(scene, [(None, picture)], [(scene.materials[0], "roughness")], **options)


def test_the_command_takes_photographs_with_alpha_and_turns_a_light(tmp_path):
    def run(*arguments):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    model, folder, output = tmp_path / "ball.toml", tmp_path / "ball", tmp_path / "fitted.toml"
    text = 'version = 1\n[[objects]]\nshape = "sphere"\nmaterial = { base_color = [0.7, 0.3, 0.2] }\n'
    text += '[[lights]]\ntype = "directional"\nintensity = 3\n'
    model.write_text(text + "direction = [0.6, -0.8, 0]")
    run("batch", model, "--views=2", "--size=40x40", "--exposure=2", "--workers=1", "-o", tmp_path)
    pixels = np.array(PIL.Image.open(folder / "0000.png"))
    pixels[10:20] = 255, 255, 0, 0
    PIL.Image.fromarray(pixels).save(folder / "0000.png")
    cameras = json.loads((folder / "cameras.json").read_text())
    del cameras["0001.png"]["camera_pose"]  # That leaves OpenCV's matrices.
    (folder / "cameras.json").write_text(json.dumps(cameras))
    model.write_text(text)

    given = folder, "--scene", model, "--material=pbr:roughness=1", "--exposure=2", "-o", output
    assert "stalled" in run("fit", *given, "-p", "base_color")
    assert "converged" in run("fit", *given, "-p", "base_color,roughness,light.direction")

    scene = osh.load(output)
    assert scene.materials[0].base_color == pytest.approx(TRUTH["base_color"], abs=0.01)
    assert scene.lights[0].direction == pytest.approx((0.6, -0.8, 0), abs=0.01)


def test_the_water_bottles_maps_are_recovered(assets):
    recover = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/fit_bottle.py"))["recover"]
    errors, _ = recover(assets, height=64, side=64, steps=15)
    assert errors["views"] < 0.05 and errors["normal_map"] < 0.1 and errors["base_color_map"] < 0.1, errors
