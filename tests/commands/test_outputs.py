"""What every command does when it writes a file, or prints a name."""

import json
import os
import stat
import subprocess
import sys
from pathlib import Path

import click
import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner

import oneshade as osh
from importers.models import showcase
from oneshade.cli import main
from oneshade.conformance import References
from oneshade.files import atomic
from oneshade.images import write_exr

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs links, modes and names of any bytes")

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"
TITLE = "\x1b]0;title\x07\x9b2J"


def oneshade(line, *more):
    return CliRunner().invoke(main, [*line.split(), *more], catch_exceptions=False, color=True)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def chair(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("chair.obj").write_text(f"mtllib chair.mtl\nusemtl m\n{TRIANGLE}")
    Path("chair.mtl").write_text("newmtl m\nmap_Kd chair.png\n")
    PIL.Image.new("RGB", (2, 2), "red").save("chair.png")


@pytest.mark.parametrize(
    "line",
    [
        "render chair.obj -o chair.png",
        "render chair.obj -o link.png",
        "render chair.obj -o here/chair.png",
        "render sphere --material pbr:base_color_map=chair.png -o chair.png",
        "render sphere --environment sky.exr -o sky.exr",
        "compare chair.obj -o chair.png",
        "ab chair.obj exposure=1 exposure=2 -o chair.png",
        "sweep chair.obj exposure=1,2 -o chair.png",
        "turntable chair.obj -o chair.png",
        "plot lambert --material pbr:base_color_map=chair.png -o chair.png",
        "conform chair.obj --json chair.mtl",
        "conform chair.obj --report chair.obj",
        "bench --baseline baseline.json --save baseline.json",
    ],
)
def test_no_command_replaces_a_file_that_it_reads(line):
    Path("link.png").symlink_to("chair.png")
    Path("here").symlink_to(".")
    write_exr(Path("sky.exr"), {"RGB": np.ones((2, 4, 3), np.float32)})
    baseline = {"version": 1, "size": [8, 8], "adapters": {}, "ratios": {}}
    Path("baseline.json").write_text(json.dumps(baseline))
    before, result = contents(), oneshade(line)
    assert result.exit_code == 2 and "this job reads that file" in result.output, result.output
    assert contents() == before


@pytest.mark.parametrize(
    ("line", "unnamed"),
    [
        ("render sphere --material unlit --size 8x8", "out.png"),
        ("render model.glb --material unlit --size 8x8 --frames 2 -o take_##.png", "take_01.png"),
        ("ab sphere exposure=1 exposure=2 --material unlit --size 8x8", "ab.png"),
        ("compile unlit", "unlit.wgsl"),
        ("compile unlit -o car.glsl", "car.frag.glsl"),
    ],
)
def test_a_file_that_was_not_named_is_replaced_only_if_it_is_as_oneshade_wrote_it(line, unnamed):
    showcase().save(Path("model.glb"))
    assert [oneshade(line).exit_code, oneshade(line).exit_code] == [0, 0]
    Path(unnamed).write_bytes(Path(unnamed).read_bytes()[::-1])
    before, result = contents(), oneshade(line)
    assert result.exit_code == 2 and f"Cannot write {unnamed}: you did not name" in result.output
    assert contents() == before


@pytest.mark.parametrize(
    ("output", "made"),
    [
        ("take #1.webp", ["take #1.webp"]),
        ("100%done.gif", ["100%done.gif"]),
        ("take #1.jpg", ["take #1_0000.jpg", "take #1_0001.jpg"]),
        ("take_%d.png", ["take_0.png", "take_1.png"]),
    ],
)
def test_frames_report_the_files_that_they_make(output, made):
    showcase().save(Path("model.glb"))
    before, result = (
        contents(),
        oneshade("render model.glb --material unlit --size 8x8 --frames 2 -o", output),
    )
    assert sorted(path.name for path in contents().keys() - before if path.name[0] != ".") == made
    assert f" {' to '.join(made)} (" in result.output


def test_a_reference_replaces_only_a_reference(tmp_path):
    references, picture = References(tmp_path), {"color": np.ones((2, 2, 4), np.uint8)}
    np.savez("chair.npz", **picture, camera_pose=np.eye(4))  # As a frame is saved.
    mine = Path("chair.npz").read_bytes()
    assert references.save("chair", picture) == references.save("chair", picture)
    assert Path("chair.npz").read_bytes() == mine and references.load("chair", picture).keys() == {"color"}


def test_a_plugins_command_is_guarded_unless_it_means_to_update(plugin):
    @click.command()
    @click.argument("update", type=bool)
    def shout(update):
        text = Path("chair.mtl").read_text()
        with atomic("chair.mtl", update=update) as scratch:
            scratch.write_text(text.upper())

    class Plugin:
        @osh.hookimpl
        def oneshade_commands(self):
            return [osh.CommandType("shout", lambda: shout)]

    plugin(Plugin())
    assert oneshade("shout no").exit_code == 2 and "newmtl" in Path("chair.mtl").read_text()
    assert oneshade("shout yes").exit_code == 0 and "NEWMTL" in Path("chair.mtl").read_text()


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_replaced_file_keeps_its_permissions_and_is_private_meanwhile(mode):
    (file := Path("chair.mtl")).chmod(mode)
    os.utime(file, (0, 0))
    with atomic(file) as scratch:
        scratch.write_text("new")
        assert stat.S_IMODE(scratch.stat().st_mode) == 0o600
    assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == ("new", mode)
    assert file.stat().st_mtime > 0


def test_a_pipe_is_not_replaced():
    os.mkfifo("pipe.png")
    assert "a device or a pipe" in oneshade("render sphere -o pipe.png").output
    assert Path("pipe.png").is_fifo()


def test_each_target_keeps_its_own_description():
    Path("package.json").write_text("{}")
    for output in ("d.wgsl", "d.hlsl", "d.wgsl", "d.hlsl", "package.wgsl"):
        assert oneshade(f"compile unlit -o {output}").exit_code == 0
    targets = {path.name: json.loads(path.read_text()).get("target") for path in Path().glob("*.json")}
    assert targets == {
        "d.json": "wgsl",
        "d.hlsl.json": "hlsl",
        "package.json": None,
        "package.wgsl.json": "wgsl",
    }


def test_control_characters_are_printed_as_escapes():
    Path("named.obj").write_text(f"mtllib {TITLE}.mtl\n{TRIANGLE}")
    Path("key.toml").write_text(f"version = 1\n[materials.{json.dumps(TITLE)}]\nroughness = 2")
    Path(f"found/{TITLE}.obj").parent.mkdir()
    Path(f"found/{TITLE}.obj").write_text("f 1 2 3")
    Path(f"{TITLE}.obj").write_text(TRIANGLE)
    for result in (
        oneshade("render named.obj --size 8x8"),
        oneshade("render key.toml"),
        oneshade("render sphere --size 8x8 -o", f"{TITLE}.png"),
        oneshade("render sphere", TITLE),
        oneshade("batch found --size 8x8 --workers 1"),
        oneshade("conform --list", f"{TITLE}.obj"),
    ):
        assert r"\x1b]0;title" in result.output
        assert not any(code in result.output for code in ("\x1b]", "\x07", "\x9b"))


@pytest.mark.parametrize(
    ("name", "encoding"),
    [(b"gr\xfcn/a.png", "utf-8"), (b"gr\xfcn/a.exr", "utf-8"), ("瓦.png".encode(), "cp1252")],
)
def test_any_name_can_be_written_and_printed(name, encoding):
    command = [sys.executable, "-m", "oneshade", "render", "chair.obj", "--size", "8x8", "-o", name]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": encoding})
    assert (done.returncode, done.stderr) == (0, b"")
    assert Path(os.fsdecode(name)).stat().st_size
