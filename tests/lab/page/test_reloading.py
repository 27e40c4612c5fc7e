"""Saving a plugin's files while the lab runs."""

import re
import tomllib
from contextlib import contextmanager

import pytest

from lab_driver import apart, saved

pytestmark = pytest.mark.slow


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
