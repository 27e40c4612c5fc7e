"""The sliders that reflection gives to a material's parameters."""

import pytest

import oneshade as osh
from oneshade_lab.controls import reflected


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
