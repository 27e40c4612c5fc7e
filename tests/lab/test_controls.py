"""The sliders that reflection gives to a material's parameters, and the lights that the lab adds."""

import math

import pytest

import oneshade as osh
from oneshade_lab import panel
from oneshade_lab.documents import Document, EditedScene
from oneshade_lab.parameters import reflected
from oneshade_lab.setups import RenderSetup
from oneshade_lab.state import State


def slider(type, name):
    controls = reflected("material", osh.Material(type).model, {}, print)
    return next(each.details for each in controls if each.id == f"material.{name}")


@pytest.mark.parametrize(
    ("type", "name"),
    [("pbr", "thickness"), ("openpbr", "transmission_depth"), ("openpbr", "emission_luminance")],
)
def test_a_number_with_no_real_bound_has_a_slider_that_can_be_used(type, name):
    assert slider(type, name)["span"] == (0, 4)


def test_a_slider_says_whether_it_may_compile():
    assert slider("openpbr", "geometry_opacity")["compiles"]
    assert slider("openpbr", "geometry_thin_walled")["compiles"]
    assert slider("pbr", "transmission")["compiles"]
    assert not slider("openpbr", "coat_weight")["compiles"]


def layers(type, **given):
    controls = list(reflected("material", osh.Material(type).model, given, print))
    return {
        heading.label: (heading.value, [each.label for each in controls if each.layer == heading.id])
        for heading in controls
        if heading.kind == "layer"
    }


def test_openpbr_is_grouped_as_its_specification_is():
    found = layers("openpbr", coat_weight=0.5)
    assert {name: folding for name, (folding, _) in found.items()} == {
        **dict.fromkeys(["Base", "Specular", "Coat", "Geometry"], "open"),
        **dict.fromkeys(["Transmission", "Subsurface", "Thin film", "Fuzz", "Emission"], "off"),
    }
    assert found["Thin film"][1] == ["Weight", "Thickness", "IOR"]


def test_the_numbers_of_glass_share_a_layer():
    members = ["Transmission", "Thickness", "Attenuation colour", "Attenuation distance", "Dispersion"]
    assert layers("pbr")["Transmission"] == ("off", members)


def test_a_measured_materials_tables_are_folded():
    assert layers("measured")["Tables"][0] == "folded"


@pytest.mark.parametrize("metres", [0.01, 100])
def test_a_new_rectangle_suits_a_scene_of_any_size(metres):
    scene = osh.Scene()
    scene.add(osh.Mesh.box(metres))
    state = State.of(RenderSetup(EditedScene.of(Document.of(scene, {"model": "box"}))))
    point, rect = (
        panel.applied(state, "light.add", k)[0].setups[0].scene.lights[0] for k in ("point", "rect")
    )
    assert rect.intensity * math.prod(rect.size) == pytest.approx(point.intensity)  # In candela.
    assert 0.1 * metres < rect.size[0] < metres
