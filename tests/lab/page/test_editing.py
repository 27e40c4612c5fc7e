"""Editing a scene's materials, lights and animation, and undoing that."""

import re
import tomllib

import numpy as np
import pytest

import oneshade as osh
from lab_driver import apart, rendered, saved

pytestmark = pytest.mark.slow


def test_a_mode_its_terms_and_a_drag_change_the_picture_and_the_lobe(lab, expected):
    matte = lab.picture()
    assert apart(matte, expected()) == 0
    assert lab.control("shading.distribution").count() == 0
    lab.choose("shading", "")
    before, lobe = lab.picture(), lab.page.locator(".lobe").get_attribute("points")
    assert apart(before, expected(None)) == 0 < apart(before, matte) - 10
    assert lab.control("shading.distribution").input_value() == "ggx"

    lab.drag("material.roughness", (0.35, 0.5), (0.8, 0.5))
    roughness = float(lab.number("material.roughness").input_value())
    assert 0.75 < roughness < 0.9
    assert apart(lab.picture(), expected(None, roughness=roughness)) == 0 < apart(lab.picture(), before) - 10
    assert lab.page.locator(".lobe").get_attribute("points") != lobe
    assert re.search(r"opaque\s+[\d.]+ ms", lab.text("timings"))


def test_a_metal_is_chosen_where_that_has_an_effect(lab):
    lab.choose("scene", "coin")
    lab.choose("shading.masking", "schlick_disney")  # Another name for its own, which saves compiling.
    assert lab.control("shading").input_value() == "cook_torrance"
    assert lab.control("shading.fresnel").input_value() == "conductor"
    assert lab.page.locator("[id='shading.metal'], [id^='shading.eta'], [id^='shading.k.']").count() == 0
    gold = lab.picture()
    lab.choose("material.metal", "silver")
    assert lab.number("material.eta.red").input_value() == "0.052"
    assert apart(lab.picture(), gold) > 10


def test_edits_are_undone_redone_and_reset(lab, expected):
    first, blue = lab.picture(), expected(base_color=(0, 0, 1))
    assert lab.control("undo").is_disabled()
    lab.control("material.base_color").fill("#0000ff")
    lab.drag("material.roughness", (0.35, 0.5), (0.8, 0.5))
    assert lab.control("undo").get_attribute("title") == "Undo: Roughness"
    lab.click("#undo")  # The whole drag.
    assert lab.number("material.roughness").input_value() == "0.35"
    assert apart(lab.picture(), blue) == 0
    for keys, picture in (("Control+z", first), ("Control+Shift+z", blue)):
        lab.page.keyboard.press(keys)
        lab.settle()
        assert apart(lab.picture(), picture) == 0
    lab.click("#reset")
    assert apart(lab.picture(), first) == 0
    assert lab.control("redo").is_disabled()
    lab.click("#undo")
    assert apart(lab.picture(), blue) == 0


def test_another_type_and_back_keeps_a_materials_maps(lab):
    lab.choose("scene", "mapped")
    mapped = lab.picture()
    lab.choose("type", "conductor")
    assert apart(lab.picture(), mapped) > 30
    lab.choose("type", "pbr")
    assert apart(lab.picture(), mapped) == 0


def test_layers_that_are_off_are_folded(lab):
    heading, member = lab.control("material.layer.clearcoat"), lab.control("material.clearcoat_roughness")
    assert (heading.get_attribute("data-folding"), member.is_visible()) == ("off", False)
    lab.type("material.clearcoat", 1)
    assert (heading.get_attribute("data-folding"), member.is_visible()) == ("open", True)
    lab.click("#undo")
    assert not member.is_visible()


def test_a_material_and_a_table_come_from_files(lab, folder, expected):
    (folder / "blue.swatch").write_text("0 0 1")
    lab.type("file", "blue.swatch")
    assert apart(lab.picture(), expected(base_color=(0, 0, 1))) == 0
    lab.type("file", "absent.swatch")
    assert "There is no file absent.swatch" in lab.text("notice")
    assert lab.control("file").input_value() == "blue.swatch"

    lab.choose("shading", "paint")
    np.save(folder / "ramp.npy", ramp := np.array([0.0, 0.5]))
    lab.type("shading.ramp", "ramp.npy")
    assert apart(lab.picture(), expected(osh.Shading("paint", ramp=ramp))) == 0
    (scene_file,) = saved(lab, "scene")
    assert re.search(r'"\.\./blue\.swatch".*"\.\./ramp\.npy"', scene_file.read_text(), re.DOTALL)


def test_a_plugins_light_is_added_and_edited(lab):
    first = lab.picture()
    lab.choose("light.add", "headlamp")
    assert lab.control("light").locator(":checked").inner_text() == "Headlamp 2"
    assert apart(lab.picture(), first) == 0
    lab.type("light.glow", 2)
    assert lab.picture()[32, 48, 0] > first[32, 48, 0] + 30
    lab.click("[id='light.remove']")
    assert apart(lab.picture(), first) == 0


def test_the_time_slider_moves_the_picture_the_controls_and_the_saved_scene(lab, expected):
    assert lab.control("time").count() == 0
    lab.choose("scene", "rolling")
    lab.click("#compare")
    lab.type("time", 2)
    assert (lab.control("material.base_color").input_value(), lab.text("label-b")[:7]) == (
        "#0000ff",
        "Btime=2",
    )
    assert lab.number("light.intensity").input_value() == "3"
    lab.control("material.base_color").fill("#00ff00")
    lab.settle()
    scene = osh.load("rolling")
    scene.pose(2)
    scene.materials[0].base_color = (0, 1, 0)
    assert apart(lab.picture("b"), expected(scene=scene)) == 0
    assert apart(rendered(saved(lab, "scene")[1]), lab.picture("b")) <= 1
    lab.choose("animation", "")
    assert apart(lab.picture("a"), lab.picture("b")) == 0


def test_the_ground_takes_the_shadow_and_glass_is_seen_through(lab, expected):
    lab.click("#ground")
    assert apart(grounded := lab.picture(), expected(ground=True)) == 0 < apart(grounded, expected())
    lab.type("ground.height", -1.2)
    assert apart(lab.picture(), grounded) > 0
    lab.click("#ground")

    lab.choose("shading", "")
    lab.type("material.transmission", 1)
    assert lab.picture()[32, 48, 3] < 255
    assert lab.control("material.thickness").is_visible()


def test_a_picked_colour_is_srgb(lab, expected):
    lab.control("material.base_color").fill("#0080ff")
    lab.settle()
    assert apart(lab.picture(), expected(base_color=(0, 0.2158605, 1))) == 0


def test_a_number_out_of_range_is_refused_and_put_back(lab):
    before = lab.picture()
    lab.type("material.roughness", 7)
    assert "roughness must be a number from 0 to 1" in lab.control("notice").inner_text()
    assert lab.number("material.roughness").input_value() == "0.35"
    assert apart(lab.picture(), before) == 0


def test_a_model_that_creates_energy_or_nan_is_marked(lab):
    lab.choose("scene", "painted")
    assert lab.text("energy") == "No energy is created at any view angle"
    assert lab.page.locator("circle.gain").count() == 0
    lab.type("shading.strength", 2)
    assert lab.text("energy") == "It creates energy: albedo up to 1.60"
    assert lab.page.locator("circle.gain").count() > 20
    lab.type("shading.squared", -1)
    assert (lab.text("energy"), lab.control("energy").get_attribute("class")) == (
        "It returns NaN or infinity",
        "bad",
    )


def test_a_colour_above_one_is_shown_and_edited(lab):
    lab.choose("type", "blinn_phong")
    lab.click("#convert")
    swatch, factor = lab.control("material.specular_color"), lab.number("material.specular_color")
    assert (swatch.input_value(), factor.input_value()) == ("#ffffff", "12.5")
    swatch.fill("#ff8000")
    lab.settle()
    assert factor.input_value() == "12.5"
    lab.type("material.specular_color", 2)
    (changes,) = tomllib.loads(saved(lab, "scene")[0].read_text())["overrides"]["materials"].values()
    assert changes["specular_color"] == pytest.approx([2, 2 * 0.2158605, 0])
