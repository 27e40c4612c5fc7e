"""The lab, worked through its page in Chromium. Expected pictures come from the Python API."""

import http.client
import os
import re
import shutil
import tomllib
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import oneshade as osh
from lab_driver import PATIENCE, Lab, decoded
from oneshade.cli import main
from oneshade.color import to_srgb

LEFT, RIGHT, BACKGROUND = ({"x": x, "y": y} for x, y in ((32, 32), (64, 32), (4, 4)))


@pytest.fixture(scope="module")
def paints(folder):
    plugin = osh.register(folder / "paints.py")
    yield plugin
    osh.unregister(plugin)


@pytest.fixture(scope="module")
def expected(paints):
    with osh.Renderer("vulkan", size=(96, 64), pipeline="forward", specialize=False) as renderer:

        def render(shading="lambert", scene=None, ground=False, **parameters):
            scene, renderer.shading = scene or osh.load("matte"), shading
            scene.options = {"ground": ground}
            scene.materials[0].update(**parameters)
            return renderer.render(scene).color

        yield render


def apart(a, b):
    return np.abs(a.astype(int) - b).max()


def hue(lab):
    """The channels that are bright in the middle of the picture."""
    return "".join(name for name, level in zip("rgb", lab.picture()[32, 48], strict=False) if level > 60)


@contextmanager
def editing(lab, path):
    """Yields a function that replaces texts in the file, old by new. The file is put back afterwards."""
    original = path.read_text()

    def edit(*pairs):
        text = path.read_text()
        for old, new in zip(pairs[::2], pairs[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        scratch = path.with_suffix(".new")
        scratch.write_text(text)
        scratch.replace(path)

    try:
        yield edit
    finally:
        with lab.new_picture():
            edit(path.read_text(), original)


def saved(lab, what):
    """Presses a button that saves, and returns the files that it names."""
    lab.click(f"[data-save={what}]")
    said = lab.page.locator("#notice pre").inner_text().partition("\n")[0]
    assert said.startswith("Saved "), said
    return [Path(each) for each in said.removeprefix("Saved ").split(" and ")]


def rendered(scene_file):
    """What the command that the lab suggests makes of a saved scene."""
    output = scene_file.with_name("out.png")
    result = CliRunner().invoke(main, ["render", str(scene_file), "--backend", "vulkan", "-o", str(output)])
    assert result.exit_code == 0, result.output
    return decoded(output.read_bytes())


def on_screen(lab):
    lab.page.locator(".tag, #wipe").evaluate_all("all => all.forEach(each => each.style.opacity = 0)")
    return decoded(lab.control("frame").screenshot())[..., :3]


def pick(lab, position, **how):
    """Clicks the picture, and waits until a click would have been taken as a single one."""
    lab.control("frame").click(position=position, **how)
    lab.page.evaluate("new Promise(resolve => setTimeout(resolve, 301))")
    lab.settle()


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


def test_each_side_keeps_its_edits_while_another_scene_is_shown(lab, expected):
    lab.click("#compare")
    lab.control("material.base_color").fill("#0000ff")
    lab.choose("scene", "painted")
    lab.choose("scene", "matte")
    assert apart(lab.picture("a"), expected()) == apart(lab.picture("b"), expected(base_color=(0, 0, 1))) == 0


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


def test_the_other_backend_draws_the_same_picture(lab):
    before = lab.picture()
    assert "vulkan on" in lab.control("timings").inner_text()
    lab.choose("backend", "webgpu")
    assert "webgpu on" in lab.control("timings").inner_text()
    assert apart(lab.picture(), before) <= 1


def test_a_slang_file_is_edited_broken_and_mended(lab, folder):
    lab.choose("scene", "painted")
    assert hue(lab) == "r"
    with editing(lab, folder / "paint.slang") as edit:
        good = lab.picture()
        edit("l.z / PI", "l.z / PIE")
        lab.control("problem").wait_for()
        assert re.search(r"paint\.slang\W+11\b", text := lab.text("problem")), text
        assert "PIE" in text
        assert apart(lab.picture(), good) == 0
        assert lab.text("energy") == ""

        lab.choose("scene", "matte")
        assert lab.control("problem").is_hidden()
        lab.choose("shading", "paint")
        assert "PIE" in lab.text("problem")
        with lab.new_picture():
            edit("(1, 1, 0) * l.z / PIE", "(0, 1, 1) * l.z / PI")
        assert (lab.control("shading").input_value(), hue(lab)) == ("paint", "b")
        assert lab.control("notice").is_hidden()


def test_a_file_imported_from_a_subfolder_is_reloaded_too(lab, folder):
    lab.choose("scene", "painted")
    with editing(lab, folder / "pigments" / "pigment.slang") as edit:
        with lab.new_picture():
            edit("(0.8, 0, 0.8)", "(0, 0.8, 0)")
        assert hue(lab) == "g"


def test_a_value_that_no_longer_fits_goes_from_the_panel_the_picture_and_the_file(lab, folder, paints):
    lab.choose("scene", "painted")
    usual = lab.picture()
    lab.type("shading.strength", 3)
    lab.type("shading.squared", 0.25)
    with editing(lab, folder / "paint.slang") as edit:
        with lab.new_picture():
            edit(
                "4)] float strength;\n    [Param(1, -1, 1)] float ",
                "2)] float strength;\n    [Color(1, 1, 1)] float3 ",
            )
        assert "strength of 'paint' cannot be 3 now" in lab.text("notice")
        assert lab.number("shading.strength").input_value() == "1"
        assert lab.control("shading.squared").input_value() == "#898989"
        assert 0 < lab.picture()[32, 48, 0] < usual[32, 48, 0]
        (scene_file,) = saved(lab, "scene")
        shading = tomllib.loads(scene_file.read_text())["render"]["shading"]
        assert shading == {"type": "paint", "squared": [0.25] * 3}


def test_a_python_files_error_shows_until_it_is_mended(lab, folder):
    lab.choose("scene", "painted")
    lab.choose("tonemap", "ink")
    assert hue(lab) == "b"
    with editing(lab, folder / "paints.py") as edit:
        edit("def pair():", "def pair(:")
        lab.control("problem").wait_for()
        lab.type("exposure", 2)
        assert "SyntaxError" in lab.text("problem")
        with lab.new_picture():
            edit("(0, 0, 1); }", "(0, 1, 0); }", "def pair(:", "def pair():")
        assert hue(lab) == "g"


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


def test_what_is_shown_is_what_is_saved_and_one_number_is_one_state(lab, expected):
    (alone,) = saved(lab, "scene")
    lab.click("#compare")
    lab.control("material.base_color").fill("#0000ff")
    lab.control("tonemap").focus()
    lab.page.keyboard.press("f")
    assert lab.page.locator("#shown :checked").input_value() == "a"
    (picture,), (scene_file,) = saved(lab, "picture"), saved(lab, "scene")
    assert picture.stem == scene_file.stem == f"lab-{int(alone.stem[4:]) + 1}-a"
    assert apart(decoded(picture.read_bytes()), expected()) <= 1
    assert apart(decoded(picture.read_bytes()), rendered(scene_file)) == 0
    assert saved(lab, "comparison")[0].name == picture.name.replace("-a", "-sheet")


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


def test_a_folder_that_cannot_be_written_is_named_and_the_picture_can_be_downloaded(lab, folder):
    shutil.rmtree(folder / "saved", ignore_errors=True)
    (folder / "saved").touch()
    try:
        for what in ("scene", "picture"):
            lab.click(f"[data-save={what}]")
            assert f"Cannot save in {folder / 'saved'}. It is not a folder." in lab.text("notice")
    finally:
        (folder / "saved").unlink()
    with lab.page.expect_download() as download:
        lab.page.locator("#notice a").click()
    assert apart(decoded(download.value.path().read_bytes()), lab.picture()) <= 1


def test_a_debug_view_shows_its_channel_and_its_pipeline(lab):
    lab.choose("view", "base_color")
    assert lab.picture()[32, 48, :3] == pytest.approx(255 * to_srgb((0.7, 0.04, 0.03)), abs=1)
    assert lab.control("pipeline").input_value() == "deferred"
    lab.choose("view", "")
    assert lab.control("pipeline").input_value() == "forward"


def test_the_path_tracer_refines_to_the_picture_of_the_api_and_is_timed(lab, paints):
    lab.click("#compare")
    lab.choose("pipeline", "path")
    lab.type("samples", 8)
    with osh.Renderer("vulkan", size=(96, 64), pipeline="path", samples=8) as renderer:
        assert apart(lab.picture("b"), renderer.render(osh.load("matte")).color) == 0
    assert lab.text("label-b") == "Bpath, samples=8"
    times = {
        name: float(ms)
        for name, ms in re.findall(r"(trace|total)\s.*\s([\d.]+) ms$", lab.text("timings"), re.MULTILINE)
    }
    assert 0 < times["trace"] <= times["total"]


def test_a_path_trace_goes_on_through_all_that_leaves_its_picture_alone(lab):
    def traced():
        """How long the device has traced, by the next picture that is not a draft."""
        lab.page.evaluate("document.querySelector('#a').classList.add('old')")
        lab.page.locator("#a:not(.old)").wait_for()
        lab.page.locator("#timings .head", has_text="%").wait_for()
        time, unit = re.search(r"trace\s+([\d.]+) (m?s)", lab.text("timings")).groups()
        return float(time) / (1000 if unit == "ms" else 1)

    lab.choose("scene", "pair")
    lab.choose("shading", "lambert")
    lab.choose("pipeline", "path")
    lab.enter(lab.number("samples"), 10_000_000)
    traced()
    drafts = []
    lab.page.on(
        "websocket", lambda line: line.on("framereceived", lambda text: drafts.append('"draft"' in text))
    )
    before = traced()
    assert before >= 0.3  # The time between two pictures, which a device's timestamps may miss.
    lab.page.reload()
    lab.control("frame").click(position=BACKGROUND)
    lab.enter(lab.number("angle"), 30)
    lab.page.locator("[data-save=scene]").click()
    lab.page.locator("#notice", has_text="Saved").wait_for()
    lab.page.locator("[data-save=picture]").click()
    lab.control("material").select_option("1")
    expect(lab.number("material.roughness")).to_have_value("0.7", timeout=PATIENCE)
    assert traced() > before
    assert drafts and not any(drafts)
    assert lab.page.locator("body").get_attribute("data-stage") == "saving"

    lab.type("samples", 2)  # Which would never return, if the stale picture were finished first.
    assert "not saved, because it was changed" in lab.text("notice")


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


def test_the_camera_orbits_pans_and_zooms(lab):
    def covered():
        rows, columns = np.nonzero(lab.picture()[..., 3] > 127)
        return len(rows), columns.mean(), rows.mean()

    home, (area, x, y) = lab.picture(), covered()
    lab.drag("frame", (0.2, 0.5), (0.7, 0.6))
    assert apart(lab.picture(), home) > 30
    assert covered() == pytest.approx((area, x, y), rel=0.01)

    lab.page.keyboard.down("Shift")
    lab.drag("frame", (0.5, 0.5), (0.5 + 12 / 96, 0.5))
    lab.page.keyboard.up("Shift")
    assert covered()[1] == pytest.approx(x + 12, abs=1)  # The scene follows the pointer.
    with lab.new_picture():
        lab.page.mouse.wheel(0, 600)
    assert covered()[0] == pytest.approx(area / 4, rel=0.1)
    lab.click("#home")
    assert apart(lab.picture(), home) == 0


def test_one_left_click_picks_the_part_under_it_whose_name_stays_text(lab):
    def chosen():
        return lab.control("material").locator(":checked").inner_text()

    lab.choose("scene", "pair")
    for how in ({}, {}, {"position": RIGHT, "button": "right"}, {"position": RIGHT, "click_count": 2}):
        pick(lab, **{"position": LEFT} | how)
        assert chosen() == "left"
    pick(lab, RIGHT)
    pick(lab, BACKGROUND)
    assert chosen() == "<img src=x onerror=alert(1)> & co"
    assert lab.number("material.roughness").input_value() == "0.7"


def test_a_saved_scene_renders_as_the_labs_picture(lab, paints):
    lab.choose("environment", "White")
    for id, value in {"material.metallic": 0.6, "light.azimuth": -70, "environment.intensity": 0.4}.items():
        lab.type(id, value)
    lab.choose("tonemap", "agx")
    lab.drag("frame", (0.3, 0.5), (0.5, 0.7))
    (picture,) = saved(lab, "picture")
    with lab.page.expect_download() as download:
        lab.page.locator("#notice a").click()
    assert download.value.path().read_bytes() == picture.read_bytes()

    (scene_file,) = saved(lab, "scene")
    assert f"oneshade render saved/{picture.stem}.toml --backend vulkan" in lab.text("notice")
    assert apart(again := rendered(scene_file), decoded(picture.read_bytes())) == 0
    assert apart(again, lab.picture()) <= 1  # The live shader has every lobe, and may round otherwise.
    assert saved(lab, "picture") != [picture]


def test_a_small_second_page_leaves_the_size_alone(lab, process):
    lab.choose("size", "")
    room = lab.control("room").bounding_box()
    second = Lab(lab.browser, process.url, (420, 500))
    assert second.picture().shape == lab.picture().shape == (room["height"], room["width"], 4)
    second.page.close()
    assert decoded(saved(lab, "picture")[0].read_bytes()).shape == lab.picture().shape


def test_the_picture_its_messages_and_the_sliders_have_room_at_any_width(lab):
    def box(id):
        found = lab.control(id).bounding_box()
        return found["x"], found["y"], found["x"] + found["width"], found["y"] + found["height"]

    lab.click("#compare")
    lab.type("material.roughness", 7)
    for width in (420, 960, 1024, 1280, 1100):
        lab.page.set_viewport_size({"width": width, "height": 700})
        for id in ("material.roughness", "exposure", "angle"):
            lab.control(id).scroll_into_view_if_needed()
            left, _, right, _ = box(id)
            assert right - left > 60
            for each in (id, "frame", "notice", "undo", "home"):
                expect(lab.control(each)).to_be_in_viewport(ratio=0.95)
        seen_from = lab.number("angle").bounding_box()
        assert box("energy")[0] >= seen_from["x"] + seen_from["width"]
        assert lab.page.evaluate("document.documentElement.scrollWidth") == width


def test_the_page_asks_nothing_of_any_other_host(lab, process):
    assert len(lab.requests) > 5
    asked = {urlsplit(url).netloc for url in lab.requests if not url.startswith(("data:", "blob:"))}
    assert asked == {urlsplit(process.url).netloc}


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="Reads Linux's table of sockets.")
def test_the_process_has_sockets_only_on_the_loopback_address(lab, process):
    own = {os.readlink(link) for link in Path(f"/proc/{process.pid}/fd").iterdir()}  # noqa: PTH115
    tables = [path for name in ("tcp", "tcp6", "udp", "udp6") if (path := Path("/proc/net", name)).exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    assert {row[1].partition(":")[0] for row in rows if f"socket:[{row[9]}]" in own} == {"0100007F"}


def test_other_origins_hosts_and_paths_are_refused(process):
    address = urlsplit(process.url)

    def status(path, **headers):
        with closing(http.client.HTTPConnection(address.netloc)) as connection:
            connection.request("GET", path, headers=headers)
            return connection.getresponse().status

    assert status(address.path) == status(address.path, Host="localhost:9000") == 200
    assert (
        status(address.path, Host="example.com") == status(address.path, Host="localhost.example.com") == 403
    )
    assert status("/") == status("/wrong/socket") == 403
    assert status(f"{address.path}../server.py") == 404

    socket = f"ws://{address.netloc}{address.path}socket"
    for origin in ("http://example.com", "http://127.0.0.1:1", "null"):
        with pytest.raises(InvalidStatus, match="403"):
            connect(socket, origin=origin, proxy=None)
    with connect(socket, origin=f"http://{address.netloc}", proxy=None) as line:
        line.send('{"type": "resize", "width": -1, "height": 1}')
        assert any("cannot do that" in message for message in line)
