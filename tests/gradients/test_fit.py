"""`fit`, `fit_brdf` and `oneshade fit` find the values that their targets were made with."""

from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner

import oneshade as osh
from gradients.scenes import ball, noise, painted, views
from oneshade.cli import main
from oneshade.physics import directions
from oneshade.pictures import GAP

EXAMPLES = Path(__file__).parents[2] / "examples"
NAMES = ["base_color", "metallic", "roughness"]
TRUTH = {"base_color": (0.8, 0.3, 0.1), "metallic": 0.4, "roughness": 0.25}


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_a_texture_and_a_roughness_are_recovered(renderer, backend):
    scene, wrt = painted()
    paint, wanted = wrt[0][0], views(renderer, scene)
    truth = paint.base_color_map.image.pixels[..., :3]
    well_seen = renderer.backward(scene, np.ones((48, 48, 3)), wrt, wanted[0][0])[0] > 3
    paint.update(base_color_map=np.full((16, 16, 3), 0.5), roughness=0.8)

    result = osh.fit(scene, wanted, wrt, backend=backend, antialias=1)

    assert result.converged and result.error < 0.003
    assert result.losses == sorted(result.losses, reverse=True)
    assert paint.roughness == result.values[1] == pytest.approx(0.4, abs=0.002)
    texels = paint.base_color_map.image.pixels[..., :3]
    assert well_seen.sum() > 100 and abs(texels - truth)[well_seen].max() < 0.03
    assert texels.min() >= 0 and texels.max() <= 1


def test_ctrl_c_keeps_the_best_so_far(renderer, backend):
    scene, wrt = painted()
    wanted = views(renderer, scene)
    wrt[0][0].roughness = 0.9

    def impatient(step, error):
        if step == 2:
            raise KeyboardInterrupt

    result = osh.fit(scene, wanted, wrt, progress=impatient, backend=backend, antialias=1)

    assert result.interrupted and not result.converged and result.losses[-1] < result.losses[0]
    left, targets = (np.array([picture for _, picture in each]) for each in (views(renderer, scene), wanted))
    assert np.linalg.norm(left - targets) / np.linalg.norm(targets) == pytest.approx(result.error, rel=1e-3)


def test_a_brdf_is_recovered_from_a_model_and_from_samples():
    v, l = directions(noise(2, 300), 360 * noise(2, 300, low=0, high=1)[::-1])
    truth = osh.Material(**TRUTH)
    for target in (truth, (v, l, osh.brdf(truth, v, l))):
        paint = osh.Material()
        result = osh.fit_brdf(paint, target, NAMES)
        assert result.converged and result.error < 1e-4
        for name, value in TRUTH.items():
            assert getattr(paint, name) == pytest.approx(value, abs=1e-3)


def test_a_brdf_fit_leaves_a_plateau():
    paint = osh.Material(metallic=1, roughness=0)
    result = osh.fit_brdf(paint, osh.Material(metallic=1, roughness=0.2), ["roughness"])
    assert result.converged and paint.roughness == pytest.approx(0.2, abs=1e-3)


def test_a_brdf_fit_names_what_nothing_responds_to():
    paint, target = osh.Material(shading="lambert", roughness=0.3), osh.Material(metallic=1, roughness=0.2)
    with pytest.warns(osh.OneshadeWarning, match="responds to roughness"):
        result = osh.fit_brdf(paint, target, ["base_color", "roughness"])
    assert result.stalled and not result.converged
    assert result.unresponsive == ["roughness"] and paint.roughness == 0.3


def test_a_table_is_recovered_beside_a_number(plugin, backend):
    """It has one channel, and starts at zero."""
    plugin(EXAMPLES / "ramp.py")
    ramp, (v, l) = noise(6), directions(noise(2, 200, low=0.05, high=1), 0)
    values = np.interp(l[:, 2:] * 6 - 0.5, range(6), ramp) * l[:, 2:] / np.pi * (1, 0.5, 0.25)
    paint = osh.Material(shading=osh.Shading("ramp", ramp=np.zeros(6)))
    result = osh.fit_brdf(paint, (v, l, values), ["ramp", "base_color"], backend=backend)
    assert result.converged and result.error < 1e-4
    np.testing.assert_allclose(result.values[0] * result.values[1], np.outer(ramp, (1, 0.5, 0.25)), atol=2e-3)


@pytest.mark.slow
def test_a_network_learns_a_material_and_is_drawn_as_it_is_traced(plugin):
    plugin(EXAMPLES / "neural.py")
    v, l = directions(noise(2, 400, low=0.17, high=1), 360 * noise(400, 2, low=0, high=1).T[::-1])
    truth, paint = osh.Material(base_color=(0.7, 0.3, 0.1), roughness=0.6), osh.Material(shading="neural")
    result = osh.fit_brdf(paint, (v, l, osh.brdf(truth, v, l)), ["weights"], steps=20)
    assert result.error < 0.02 and result.losses[0] > 0.1

    def picture(material, **options):
        with osh.Renderer(size=(16, 16), outputs="radiance", **options) as renderer:
            camera = osh.Camera.look_at((0, 0, 4), (0, 0, 0), yfov=12)  # It sees no edge.
            return renderer.render(ball(material), camera).radiance.astype(float)

    drawn, traced = picture(paint), picture(paint, pipeline="path", samples=8)
    assert abs(drawn - traced).sum() < 0.01 * traced.sum()
    assert abs(drawn - picture(truth)).sum() < 0.05 * drawn.sum()


def test_a_fit_edits_the_shading_that_the_user_holds():
    target, mode = (osh.Shading("cook_torrance", diffuse="oren_nayar", sigma=each) for each in (0.3, 0.8))
    paint = osh.Material(shading=mode)
    osh.fit_brdf(paint, osh.Material(shading=target), [(mode, "sigma")])
    assert paint.shading is mode and mode.sigma == pytest.approx(0.3, abs=0.01)


def test_a_fit_stays_in_range_and_reports_what_is_left():
    """Twice as bright as white is out of reach."""
    v, l = directions(noise(2, 300), 0)
    paint = osh.Material(base_color=0.5)
    result = osh.fit_brdf(paint, (v, l, 2 / np.pi * l[:, 2:] * np.ones(3)), ["base_color"])
    assert min(paint.base_color) > 0.999 and result.error > 0.3


def test_bad_targets_are_refused_by_name():
    (scene, wrt), picture, up = painted(), noise(8, 8, 3), np.array([[0, 0, 1.0]] * 4)
    for wanted, message in (
        ([(None, picture), (None, picture * np.nan)], r"views\[1\] must be finite"),
        ([(None, picture[..., :2])], r"views\[0\] must have shape"),
        ([(None, picture.astype(int))], r"views\[0\] must be linear floats"),
        ([picture], r"views\[0\] must be a pair"),
        ([], "at least one"),
    ):
        with pytest.raises(osh.Error, match=message):
            osh.fit(scene, wanted, wrt)
    for target, message in (
        ((up, up, up * np.nan), "values must be finite"),
        ((up, up[:, :2], up), "l must have shape"),
        ((up[:3], up, up), "must broadcast"),
        ((up, -up, up), "above the horizon"),
    ):
        with pytest.raises(osh.Error, match=message):
            osh.fit_brdf(osh.Material(), target, NAMES)


def test_the_command_ranks_models_and_saves_the_best(tmp_path):
    output = tmp_path / "best.toml"
    (tmp_path / "best.png").write_text("mine")
    result = run(
        "fit",
        "pbr:roughness=0.25,metallic=0.4",
        "--shading=blinn_phong",
        "--shading=cook_torrance",
        "-o",
        output,
    )
    assert result.exit_code == 0, result.output
    assert result.output.index("cook_torrance") < result.output.index("blinn_phong")
    assert osh.load(output).materials[0].roughness == pytest.approx(0.25, abs=1e-3)
    assert (tmp_path / "best.png").read_text() == "mine" and "best-2.png" in result.output
    assert PIL.Image.open(tmp_path / "best-2.png").width == 3 * 256 + 4 * GAP


def test_the_command_fits_a_map_to_the_views_of_a_batch(tmp_path):
    model, folder, output = tmp_path / "ball.toml", tmp_path / "views", tmp_path / "fitted.toml"
    light = '[[lights]]\ntype = "directional"\nintensity = 3\n'
    paint = "{ base_color = [0.7, 0.3, 0.2], roughness = 0.4 }"
    model.write_text(f'version = 1\n[[objects]]\nshape = "sphere"\nmaterial = {paint}\n{light}')
    made = run(
        "batch", model, "--views=3", "--outputs=radiance", "--size=48x48", "--antialias=1", "-o", folder
    )
    assert made.exit_code == 0, made.output

    fitted = "-p", "base_color_map,roughness", "--map-size=4", "--antialias=1"
    result = run("fit", folder / "ball", "--scene", model, "--material=pbr", *fitted, "-o", output)

    assert result.exit_code == 0, result.output
    paint = osh.load(output).materials[0]
    assert paint.roughness == pytest.approx(0.4, abs=0.01)
    assert (abs(paint.base_color_map.image.pixels[..., :3] - (0.7, 0.3, 0.2)).max(2) < 0.01).sum() >= 4
    assert "--scene" in run("fit", folder / "ball").output
