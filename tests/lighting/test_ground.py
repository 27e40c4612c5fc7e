"""The ground's shadow, against closed forms and against a real floor."""

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

import oneshade as osh
from lighting.integrals import directions
from oneshade.cli import main
from oneshade.color import from_srgb
from oneshade_importers.scene_files import save
from stills import matte, pixel_centres

pytestmark = pytest.mark.slow

SIZE = (48, 48)
PIPELINES = {"forward": {}, "deferred": {}, "path": {"samples": 128, "bounces": 0}}
X, Z = np.multiply(pixel_centres(SIZE, 8), [[[1]], [[-1]]])
BESIDE = np.hypot(X, Z) > 1.1


def ball_from_above(scale=1.0, origin=0.0, **scene):
    """A unit ball that rests on y = 0, in a picture 8 m wide."""
    centre = origin + scale * np.array([0, 1, 0])
    camera = osh.Camera.orthographic(
        centre + np.array([0, 3 * scale, 0]), centre, (0, 0, -1), height=8 * scale
    )
    scene = osh.Scene(camera=camera, **{"environment": osh.Environment.uniform(1)} | scene)
    scene.add(osh.Mesh.sphere(scale, 48), matte(), osh.transform(centre), name="ball")
    return scene


def shadow(draw, scene, pipeline="forward", **options):
    frame = draw(scene, size=SIZE, ground=True, pipeline=pipeline, **PIPELINES[pipeline] | options)
    return frame.color[..., 3] / 255


def sky_hidden(height=1):
    """The form factor from the ground to a unit ball whose centre is at `height`."""
    return height / (X**2 + Z**2 + height**2) ** 1.5


def error(found, expected, where=BESIDE):
    print(
        "ERR",
        abs(found - expected)[where].sum() / expected[where].sum(),
        found[where].sum() / expected[where].sum(),
    )
    return abs(found - expected)[where].sum() / expected[where].sum()


def sunny_sky():
    toward = directions(256, 128)[0]
    return osh.Environment(0.3 + 600 * (toward @ (0.64, 0.6, 0.48) > 0.999)[..., None] * np.ones(3), 2, 100)


@pytest.mark.parametrize("pipeline", PIPELINES)
@pytest.mark.parametrize(("scale", "origin"), [(1, 0), (1e-4, 0), (1e4, -1e9)])
def test_a_ball_hides_its_form_factor_of_an_even_sky(draw, pipeline, scale, origin):
    assert error(shadow(draw, ball_from_above(scale, origin), pipeline), sky_hidden()) < 0.1


@pytest.mark.parametrize("pipeline", ["forward", "path"])
def test_the_ground_can_be_lowered_but_not_raised(draw, pipeline):
    scene = ball_from_above()
    assert error(shadow(draw, scene, pipeline, ground_height=-1), sky_hidden(2)) < 0.1
    assert error(shadow(draw, scene, pipeline, ground_height=0.5), sky_hidden()) < 0.1


def test_the_shadow_is_the_light_that_a_real_floor_loses(draw):
    scene = ball_from_above(environment=sunny_sky())
    scene.lights.append(osh.RectLight((0, 4, -3), (0, -1, 1), (1, 1), intensity=100))
    found = {pipeline: shadow(draw, scene, pipeline) for pipeline in ("forward", "path")}
    scene.add(osh.Mesh.plane(10), matte())
    options = {"size": SIZE, "pipeline": "path", "samples": 256, "bounces": 0}
    shaded = draw(scene, **options).radiance[..., 0]
    scene.nodes["ball"].visible = False
    expected = 1 - shaded / draw(scene, **options).radiance[..., 0]
    assert expected[BESIDE].max() > 0.4
    assert error(found["path"], expected) < 0.1
    assert error(found["forward"], expected) < 0.15


def test_a_light_casts_on_the_ground_unasked_and_even_from_a_flat_caster(draw):
    scene = ball_from_above(environment=None)
    scene.lights += [osh.DirectionalLight((2, -1, 0), intensity=3), osh.DirectionalLight((-2, -1, 0))]
    scene.nodes["ball"].mesh = osh.Mesh.plane(2)
    expected = (abs(Z) < 1) * (0.75 * (abs(X - 2) < 1) + 0.25 * (abs(X + 2) < 1) + (abs(X) < 1))
    assert_allclose(shadow(draw, scene, ground_height=0), expected, atol=0.01)


@pytest.mark.parametrize("pipeline", ["forward", "path"])
def test_it_darkens_any_background_and_changes_nothing_else(draw, pipeline):
    scene, outputs = ball_from_above(), ("color", "radiance", "depth", "normal", "object_id")
    options = {"size": SIZE, "pipeline": pipeline, "outputs": outputs, **PIPELINES[pipeline]}
    plain, grounded = (draw(scene, ground=ground, **options) for ground in (False, True))
    for name in outputs[2:]:
        assert_array_equal(getattr(grounded, name), getattr(plain, name))
    assert_allclose(grounded.radiance, plain.radiance, atol=1e-3)

    left = 1 - grounded.color[BESIDE][:, 3:] / 255
    colored = draw(scene, ground=True, background=(1, 0.5, 0.25), **options).color[BESIDE][:, :3]
    assert_allclose(from_srgb(colored / 255), left * (1, 0.5, 0.25), atol=0.01)
    sky = draw(scene, ground=True, background="environment", **options)
    assert_allclose(sky.radiance[BESIDE][:, :1], left, atol=0.004)
    assert (sky.color[..., 3] == 255).all()


@pytest.mark.parametrize("pipeline", ["forward", "path"])
def test_it_is_not_seen_from_below_and_is_seen_before_the_near_plane(draw, pipeline):
    scene = ball_from_above()
    scene.camera = osh.Camera.look_at((0, -0.1, 5), (0, 0.5, 0))
    assert set(shadow(draw, scene, pipeline).flat) == {0, 1}
    scene.camera = osh.Camera.look_at((0, 1, 4), (0, 0, 1.5), near=3)
    assert 0.1 < shadow(draw, scene, pipeline)[24, 24] < 0.25  # Its form factor is 0.17.


def test_an_empty_or_an_unlit_scene_has_no_shadow(draw):
    assert not shadow(draw, osh.Scene(environment=osh.Environment.uniform(1))).any()
    assert not shadow(draw, ball_from_above(environment=osh.Environment.uniform(0)))[BESIDE].any()


def test_glass_lets_light_through_to_it(draw):
    scene = ball_from_above()
    scene.set_material(osh.Material(transmission=1, roughness=0, specular=0, base_color=0.7))
    assert error(shadow(draw, scene), (1 - 0.7**2) * sky_hidden()) < 0.1


def test_the_shadow_follows_edits(draw):
    def edited(scene):
        scene.nodes["ball"].transform = osh.transform((1, 0.5, 0))
        scene.environment.rotation = 200
        return scene

    scene = ball_from_above(environment=sunny_sky())
    before, after = shadow(draw, scene), shadow(draw, edited(scene))
    assert error(after, before) > 0.5
    assert_array_equal(after, shadow(draw, edited(ball_from_above(environment=sunny_sky()))))


def test_a_glow_shows_over_it(draw):
    scene = ball_from_above()
    scene.set_material(matte(emissive=1, emissive_strength=8))
    options = {"size": SIZE, "background": "black", "passes": ["bloom:strength=0.5"]}
    plain, grounded = (draw(scene, ground=ground, **options).color[BESIDE][:, 0] for ground in (False, True))
    assert grounded.mean() == pytest.approx(plain.mean(), rel=0.05)


def test_it_is_a_flag_and_a_key_of_scene_files(tmp_path):
    scene = osh.load("sphere")
    scene.set_material(matte())
    scene.lights, scene.environment = [], osh.Environment.uniform(1)
    save(tmp_path / "scene.toml", scene, "sphere", {"ground": True, "ground_height": -2, "size": (16, 16)})
    assert osh.load(tmp_path / "scene.toml").options["ground_height"] == -2
    pictures = []
    for flags in ([], ["--no-ground"], ["--ground", "--ground-height", "-1"]):
        out = tmp_path / f"{len(pictures)}.png"
        arguments = ["render", str(tmp_path / "scene.toml"), "-o", str(out), *flags]
        assert CliRunner().invoke(main, arguments).exit_code == 0
        pictures.append(out.read_bytes())
    assert len(set(pictures)) == 3
    with pytest.raises(osh.Error, match="True or False"):
        osh.Renderer(ground="no")
