"""Which of the files in its folder a batch may replace, and which are out of date."""

import hashlib
import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import oneshade as osh
from oneshade.batch.ledger import Ledger

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="needs links")]

SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1 4/1\n"
RED, BLUE = (255, 0, 0), (0, 0, 255)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def batch(models, **options):
    return osh.render_batch(models, "out", **{"size": (16, 16), "workers": 1, "tonemap": "none"} | options)


def put(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return path


def paint(path, color):
    """Images of one size and date, as an archive may hold."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.new("RGB", (2, 2), color).save(path, "bmp")
    os.utime(path, (1e9, 1e9))


def unlit(map):
    return (
        f"version = 1\n[[objects]]\nshape = 'box'\nmaterial = {{ type = 'unlit', base_color_map = '{map}' }}"
    )


def middle(path):
    with PIL.Image.open(path) as image:
        return image.getpixel((8, 8))[:3]


def names(report):
    return [path.name for path in report.outputs.values()]


def test_a_file_that_no_batch_wrote_is_never_replaced():
    models = [put("failed.obj", "f 1 2 3"), put("retouched.obj", SQUARE), put("linked.obj", SQUARE)]
    assert list(batch(models).failures) == ["failed.obj"]
    put("failed.obj", SQUARE)
    Path("out/linked.png").unlink()
    Path("out/linked.png").symlink_to(Path(put("mine.png", "mine")).absolute())
    mine = [put("out/failed.png", "mine"), put("out/retouched.png", "mine"), "out/linked.png"]
    report = batch(models, force=True)
    assert names(report) == ["failed-2.png", "retouched-2.png", "linked-2.png"]
    assert "retouched-2.png is used instead" in report.warnings["retouched.obj"][0]
    assert [Path(file).read_text() for file in mine] == ["mine"] * 3
    assert batch(models).kept == 3


def test_a_file_that_comes_during_the_run_is_not_replaced():
    report = batch(put("a.obj", SQUARE), progress=lambda done, _: done or put("out/a.png", "mine"))
    assert "did not write it" in report.failures["a.obj"] and Path("out/a.png").read_text() == "mine"


def test_views_name_what_is_left_over_and_what_is_in_the_way():
    model = put("a.obj", SQUARE)
    assert batch(model, views=4).warnings == {}
    assert batch(model, views=2).warnings[model][0].endswith("(2): 0002.png, 0003.png.")
    put("out/a/0004.png", "mine")
    assert "0004.png" in batch(model, views=5).failures[model]
    assert Path("out/a/0004.png").read_text() == "mine"


def test_pictures_that_were_never_entered_or_were_copied_are_still_the_batchs_own(monkeypatch):
    model = put("a.obj", SQUARE)
    with monkeypatch.context() as killed:
        killed.setattr(Ledger, "enter", lambda *_: None)
        batch(model)
    shutil.copytree(Path("out").rename("first"), "out", copy_function=shutil.copyfile)
    assert batch(model).rendered == 1
    assert [path.name for path in Path("out").rglob("[!.]*")] == ["a.png"]


def test_a_version_1_folder_keeps_its_names_and_knows_its_pictures():
    models = [put(f"{name}.obj", SQUARE) for name in ("done", "failed", "killed")]
    entered = [put(name, "a picture") for name in ("out/done-2.png", "out/killed/0000.png")]
    put("out/killed/0001.png", "not entered")
    put("out/failed.png", "mine")
    with closing(sqlite3.connect("out/.oneshade-batch.sqlite")) as database, database:
        database.execute(
            "CREATE TABLE names (folded PRIMARY KEY, name, owner, suffix, UNIQUE (owner, suffix))"
        )
        database.execute("CREATE TABLE files (file PRIMARY KEY, recipe, stamp, inputs)")
        for name, model in zip(("done-2.png", "failed.png", "killed"), models, strict=True):
            row = (*map(json.dumps, (name, name, f"file ../{model}")), Path(name).suffix)
            database.execute("INSERT INTO names VALUES (?, ?, ?, ?)", row)
        for file in entered:
            row = (json.dumps(file.removeprefix("out/")), "old", "[9, 1700000000000000000]", "{}")
            database.execute("INSERT INTO files VALUES (?, ?, ?, ?)", row)
    assert names(batch(models[:2])) == ["done-2.png", "failed-2.png"]
    assert Path("out/failed.png").read_text() == "mine"
    report = batch(models[2], views=2)
    assert (names(report), report.rendered) == (["killed"], 2)


def test_a_version_2_folder_knows_its_pictures_by_their_old_receipts():
    def receipt(name, mark):
        return hashlib.sha256(f'"{name}.png" {mark}'.encode()).hexdigest()[:32]

    stems, content = ("entered", "loose", "older", "retouched"), hashlib.sha256(b"a picture").hexdigest()
    put(f"out/.oneshade-receipt-{receipt('loose', content)}", "")
    with closing(sqlite3.connect("out/.oneshade-batch.sqlite")) as database, database:
        database.executescript(
            "CREATE TABLE names (folded PRIMARY KEY, name, owner, suffix, UNIQUE (owner, suffix));"
            "CREATE TABLE files (file PRIMARY KEY, recipe, stamp, inputs);"
            "CREATE TABLE receipts (receipt PRIMARY KEY) WITHOUT ROWID; PRAGMA user_version = 2"
        )
        for stem in stems:
            put(f"out/{stem}.png", "retouched" if stem == "retouched" else "a picture")
            key = f'"{stem}.png"'
            database.execute(
                "INSERT INTO names VALUES (?, ?, ?, '.png')", (key, key, f'"file ../{stem}.obj"')
            )
            database.execute("INSERT INTO files VALUES (?, 'old', '[9, 1]', '{}')", (key,))
        for each in (receipt("entered", content), receipt("older", 9), receipt("retouched", content)):
            database.execute("INSERT INTO receipts VALUES (?)", (each,))
    report = batch([put(f"{stem}.obj", SQUARE) for stem in stems])
    assert names(report) == ["entered.png", "loose.png", "older.png", "retouched-2.png"]


def test_every_way_of_changing_a_texture_puts_its_picture_out_of_date():
    for path in ("red.png", "swapped.png", "set/a_color.png", "one/map.png"):
        paint(path, RED)
    for path in ("blue.png", "other.png", "two/map.png"):
        paint(path, BLUE)
    links = {"link.png": ("red.png", "blue.png"), "current": ("one", "two")}
    for link, (target, _) in links.items():
        Path(link).symlink_to(target)
    put("square.mtl", "newmtl m\nKd 1 1 1\nmap_Kd link.png")
    models = [
        put("square.obj", f"mtllib square.mtl\nusemtl m\n{SQUARE}"),
        put("link.toml", unlit("link.png")),
        put("folder.toml", unlit("current/map.png")),
        put("swap.toml", unlit("swapped.png")),
        put("set.toml", "version = 1\n[[objects]]\nshape = 'box'\nmaterial = { textures = 'set' }"),
    ]
    assert (batch(models).rendered, batch(models).kept) == (5, 5)
    for link, (_, target) in links.items():
        Path(link).unlink()
        Path(link).symlink_to(target)
    Path("other.png").replace("swapped.png")
    paint("set/a_albedo.png", BLUE)
    report = batch(models)
    assert [np.argmax(middle(file)) for file in report.outputs.values()] == [2] * 5


def test_what_a_plugin_imports_or_reads_is_an_input_even_with_a_cold_cache(plugin, tmp_path, monkeypatch):
    monkeypatch.setenv("ONESHADE_CACHE", str(tmp_path / "cache"))
    monkeypatch.syspath_prepend(tmp_path / "library")
    put("library/paint_settings.py", "")
    put("paint/data.txt", "")
    put("paint/tint.slang", "public float4 tint() { return float4(1, 0, 0, 1); }")
    shade = "float4 shade(Pixel p) { return tint(); }"
    put("paint/paint.slang", f"import tint;\nstruct Paint : IPixelPass {{ Image radiance; {shade} }};")
    hook = "@osh.hookimpl\ndef oneshade_passes(): return [osh.PassType('paint', 'paint.slang')]"
    data = "pathlib.Path(__file__).with_name('data.txt').read_text()"
    plugin(put("paint/paint.py", f"import pathlib, paint_settings, oneshade as osh\n{data}\n{hook}"))

    def rendered():
        return batch("sphere", passes="paint", antialias=1, material="unlit").rendered

    assert (rendered(), rendered(), middle("out/sphere.png")) == (1, 0, RED)
    put("paint/tint.slang", "public float4 tint() { return float4(0, 0, 1, 1); }")
    assert (rendered(), middle("out/sphere.png")) == (1, BLUE)
    for file in ("library/paint_settings.py", "paint/data.txt"):
        put(file, "# Edited.")
        assert rendered() == 1


def test_a_material_replaces_every_models_and_is_part_of_the_recipe():
    for color in (RED, BLUE):
        material = osh.Material("unlit", base_color=np.divide(color, 255))
        assert batch("sphere", material=material).rendered == 1 and middle("out/sphere.png") == color
    assert batch("sphere", material=material).kept == 1


def test_a_found_scene_file_is_confined_and_a_named_one_is_not():
    paint("private.png", RED)
    paint("download/maps/own.png", BLUE)
    put("download/scenes/inside.toml", unlit("../maps/own.png"))
    outside = put("download/outside.toml", unlit("../private.png"))
    report = batch("download")
    assert "leads outside" in report.failures[outside] and middle("out/scenes/inside.png") == BLUE
    assert batch(["download", outside]).failures == {} and middle("out/outside.png") == RED
