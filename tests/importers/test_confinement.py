"""A scene file that was found, or that is given a root, reads nothing outside."""

import sys
from pathlib import Path

import pytest

import oneshade as osh
from importers.models import encoded

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs links")

BOX = "[[objects]]\nshape = 'box'\n"
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"
ESCAPES = {
    "a map": BOX + "material = { base_color_map = '../private/a_color.png' }",
    "a map in another case": BOX + "material = { base_color_map = 'LINK.png' }",
    "the home folder": BOX + "material = { height_map = '~/a_color.png' }",
    "a link": BOX + "material = { base_color_map = 'link.png' }",
    "a texture set": BOX + "material = { textures = '../private' }",
    "a link in a texture set": BOX + "material = { textures = 'set' }",
    "a sweep": BOX + "repeat = { count = 1, sweep = { normal_map = ['link.png'] } }",
    "a model": "[[objects]]\nmodel = '../private/model.obj'",
    "its own root": "[[objects]]\nmodel = 'borrows.obj'\nroot = '..'",
    "an inner file": "[[objects]]\nmodel = 'inner.toml'",
}


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "private"))
    for folder in ("private", "download/set"):
        Path(folder).mkdir(parents=True)
    Path("private/a_color.png").write_bytes(encoded([[(255, 0, 0)]]))
    Path("private/model.obj").write_text(TRIANGLE)
    Path("private/secret.toml").write_text("my private words")
    for link in ("download/link.png", "download/set/a_color.png"):
        Path(link).symlink_to(tmp_path / "private/a_color.png")
    Path("download/borrows.obj").write_text(f"mtllib borrows.mtl\nusemtl m\n{TRIANGLE}")
    Path("download/borrows.mtl").write_text("newmtl m\nmap_Kd ../private/a_color.png")

    def run(text, name="download/scene.toml"):
        Path(name).write_text(f"version = 1\n{text}")
        return name

    run(ESCAPES["a map"], "download/inner.toml")
    return run


@pytest.mark.parametrize("way", ESCAPES)
def test_each_way_out_is_open_only_to_a_file_that_the_user_trusts(write, way):
    file = write(ESCAPES[way])
    for options in ({"found_in": "download"}, {"root": "download"}):
        with pytest.raises(osh.Error, match="outside"):
            osh.load(file, **options)
    for options in ({}, {"root": "."}, {"found_in": "download", "root": "."}):
        assert len(osh.load(file, **options).items()) == 1


@pytest.mark.parametrize("name", ["secret.toml", "absent.toml"])
def test_nothing_is_told_of_a_file_outside(write, name):
    with pytest.raises(osh.Error, match="leads outside") as refusal:
        osh.load(write(f"[[objects]]\nmodel = '../private/{name}'"), found_in="download")
    assert "words" not in str(refusal.value)


def test_a_found_file_that_is_a_link_to_one_outside_is_not_read(write):
    Path("download/link.toml").symlink_to("../private/secret.toml")
    with pytest.raises(osh.Error, match="leads outside"):
        osh.load("download/link.toml", found_in="download")


def test_built_in_scenes_stay_within_reach(write):
    assert len(osh.load(write("[[objects]]\nmodel = 'cornell_box'"), found_in="download").items())


def test_the_root_that_a_named_file_gives_another_does_not_confine_it(write):
    assert len(osh.load(write("[[objects]]\nmodel = 'inner.toml'\nroot = '.'")).items()) == 1
