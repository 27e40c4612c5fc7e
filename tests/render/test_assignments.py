"""An assignment to any public object shows in the next frame, or is an error."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import oneshade as osh
from importers.models import EXAMPLES


@pytest.fixture(autouse=True)
def _minnaert(plugin):
    plugin(EXAMPLES / "minnaert.py")


def ball(shading=None):
    scene = osh.Scene(camera=osh.Camera.look_at((0, 0, 4)), lights=[osh.DirectionalLight(intensity=3)])
    scene.add(osh.Mesh.sphere(), osh.Material(shading=shading))
    return scene


@pytest.mark.parametrize("holder", ["material", "renderer", "scene"])
def test_an_edited_shading_equals_a_new_one(render, holder):
    def drawer(shading):
        scene = ball(shading if holder == "material" else None)
        scene.options["shading"] = shading if holder == "scene" else None
        return lambda: render(scene, shading=shading if holder == "renderer" else None).radiance

    expected = drawer(osh.Shading("minnaert", darkening=2))()
    draw = drawer(shading := osh.Shading("minnaert", darkening=0))
    assert (draw() != expected).any()
    shading.darkening = 2
    assert_array_equal(draw(), expected)


def test_a_renderer_gives_the_shading_and_the_passes_that_it_draws_with(backend):
    with osh.Renderer(backend, size=(64, 48), antialias=1, shading="minnaert", passes="bloom") as renderer:
        scene = ball()
        before = renderer.render(scene).color
        renderer.passes[0].strength = 0.9
        assert (renderer.render(scene).color != before).any()
        renderer.passes[0].strength = None
        assert_array_equal(renderer.render(scene).color, before)
        renderer.shading.darkening = 2
        assert (renderer.render(scene).color != before).any()


def test_a_query_follows_an_edited_shading():
    material, shading, up = osh.Material(base_color=1), osh.Shading("minnaert", darkening=2), (0, 0.6, 0.8)
    assert osh.brdf(material, up, up, shading)[0] == pytest.approx(2 * 0.8**5 / np.pi)
    shading.darkening = 0
    assert_allclose(osh.brdf(material, up, up, shading), 0.8 / np.pi, rtol=1e-5)


def test_a_shading_has_its_terms_and_parameters_as_attributes():
    material = osh.Material(shading="cook_torrance")
    twin = material.copy()
    material.shading.distribution = "beckmann"
    assert material.shading == osh.Shading("cook_torrance", distribution="beckmann")
    assert twin.shading.distribution == "ggx"
    material.shading.distribution = None
    assert pickle.dumps(material) == pickle.dumps(twin)


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda: osh.Shading("minnaert"), "darkning"),
        (lambda: osh.Shading("minnaert"), "name"),
        (lambda: osh.Pass("bloom"), "strenght"),
        (osh.Material, "rougness"),
        (osh.PointLight, "intensty"),
        (osh.Environment.uniform, "rotate"),
        (lambda: osh.Texture([[1.0]]), "rotation"),
        (lambda: osh.Image([[1.0]]), "pixels"),
        (lambda: osh.Table([[1.0]]), "values"),
        (osh.Mesh.box, "positions"),
        (lambda: osh.Camera.look_at((0, 0, 1)), "near"),
    ],
)
def test_an_assignment_that_cannot_show_is_an_error(make, name):
    with pytest.raises(osh.Error, match=name):
        setattr(make(), name, 1)


def test_a_frame_saves_the_array_that_it_was_assigned(render, tmp_path):
    frame = render(ball())
    frame.color = painted = 255 - frame.color
    frame.save(tmp_path / "frame.png")
    assert_array_equal(osh.Image.load(tmp_path / "frame.png").pixels, painted)
