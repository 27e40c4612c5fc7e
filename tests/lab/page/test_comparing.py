"""Two sides, A and B."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from lab_driver import apart, decoded, saved

pytestmark = pytest.mark.slow


def on_screen(lab):
    lab.page.locator(".tag, #wipe").evaluate_all("all => all.forEach(each => each.style.opacity = 0)")
    return decoded(lab.control("frame").screenshot())[..., :3]


def test_each_side_keeps_its_edits_while_another_scene_is_shown(lab, expected):
    lab.click("#compare")
    lab.control("material.base_color").fill("#0000ff")
    lab.choose("scene", "painted")
    lab.choose("scene", "matte")
    assert apart(lab.picture("a"), expected()) == apart(lab.picture("b"), expected(base_color=(0, 0, 1))) == 0


def test_two_sides_are_labelled_wiped_and_subtracted(lab, expected):
    lab.click("#compare")
    assert lab.text("summary") == "identical: A and B have the same settings"
    lab.type("material.roughness", 0.5)
    assert lab.text("summary") == "identical, though the settings differ"
    assert (lab.text("label-a"), lab.text("label-b")) == ("Aroughness=0.35", "Broughness=0.5")
    lab.choose("shading", "paint")
    lab.click("#side [value=both]")
    lab.type("material.roughness", 0.6)
    assert (lab.text("label-a"), lab.text("label-b")) == ("Alambert", "Bpaint")

    a, b = expected(), expected("paint")
    assert apart(lab.picture("a"), a) == apart(lab.picture("b"), b) == 0
    inside, levels = a[..., 3] == 255, np.abs(a.astype(int) - b).max(-1)
    assert np.array_equal(lab.picture("difference")[inside], levels[inside])
    lab.drag("wipe", (0.5, 0.9), (0.5 + 10 / 28, 0.9))
    wiped = np.concatenate([a[:, :58], b[:, 58:]], axis=1)
    assert apart(on_screen(lab)[inside], wiped[inside, :3]) == 0
    assert apart(decoded(saved(lab, "picture")[0].read_bytes()), wiped) <= 1
    lab.control("gain").select_option("16")
    assert apart(on_screen(lab)[inside, 0], (16 * levels[inside]).clip(0, 255)) <= 1

    for background in ("transparent", "color"):
        lab.choose("background", background)
        mean = float(re.search(r"mean ([\d.]+)", lab.text("summary"))[1])
        assert mean == pytest.approx(levels[inside].mean(), rel=0.08)  # Edge pixels differ less.


def test_f_flips_while_a_list_has_the_focus(lab):
    lab.click("#compare")
    lab.control("scene").focus()  # It has "furnace".
    for side in "ab":
        lab.page.keyboard.press("f")
        assert lab.page.locator("#shown :checked").input_value() == side
    assert lab.control("scene").input_value() == "matte"


def test_after_back_the_picture_is_what_the_controls_say(lab):
    lab.click("#compare")
    lab.control("gain").select_option("64")
    lab.page.goto("about:blank")
    lab.page.go_back()
    lab.settle()
    assert lab.page.locator("#shown :checked").input_value() == "difference"
    assert (lab.control("difference").is_visible(), lab.control("wipe").is_visible()) == (True, False)
    expect(lab.control("difference")).to_have_css(
        "filter", f"brightness({lab.control('gain').input_value()})"
    )


def test_a_conversion_is_of_one_side_says_what_is_lost_and_happens_once(lab):
    lab.type("material.clearcoat", 1)
    lab.click("#compare")
    lab.control("convert").dblclick(delay=100)
    lab.settle()
    assert lab.control("type").input_value() == "blinn_phong"
    assert "clearcoat: Blinn-Phong has none." in lab.text("lost")
    assert float(lab.number("material.shininess").input_value()) == pytest.approx(2 / 0.35**4 - 2, rel=0.05)
    assert "type=pbr" in lab.text("label-a")
    assert re.search(r"type=blinn_phong.*shininess=", lab.text("label-b"))
    lab.click("#side [value=both]")
    lab.click("#convert")  # To Blinn-Phong, which B is already.
    assert "type=" not in lab.text("label-b")
