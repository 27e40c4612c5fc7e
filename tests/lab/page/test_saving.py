"""The pictures and scene files that the lab saves."""

import shutil

import pytest

from lab_driver import apart, decoded, rendered, saved

pytestmark = pytest.mark.slow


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
