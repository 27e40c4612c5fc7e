"""`ab`, `sweep` and `turntable`, and how `lab` starts and stops."""

import json
import re
import signal
import socket
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageSequence
import pytest
from click.testing import CliRunner
from websockets.sync.client import connect

import oneshade as osh
from lab_driver import running
from oneshade.cli import main
from oneshade.pictures import GAP, Tile, sheet

WIDTH, HEIGHT = 64, 48
SMALL = (
    "--size",
    f"{WIDTH}x{HEIGHT}",
    "--backend",
    "vulkan",
    "--pipeline",
    "forward",
    "--background",
    "black",
)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in an empty folder, as if the lab's extra were not installed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "websockets", None)

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return invoke


@pytest.fixture(scope="module")
def expected():
    with osh.Renderer("vulkan", size=(WIDTH, HEIGHT), pipeline="forward", background="black") as renderer:

        def render(shading=None, camera=None, **parameters):
            scene, renderer.shading = osh.load("sphere"), shading
            scene.materials[0].update(**parameters)
            return renderer.render(scene, camera).color[..., :3].astype(int)

        yield render


def cell(path, column, row=0, rows=1, caption=False):
    page = np.asarray(PIL.Image.open(path))
    band, x = np.split(page[GAP:], rows)[row], GAP + column * (WIDTH + GAP)
    return (band[HEIGHT:] if caption else band[:HEIGHT])[:, x : x + WIDTH]


def test_ab_shows_both_sides_as_they_are_and_their_difference(run, expected):
    said = run("ab", "sphere", "roughness=0.2", "base_color=#0000ff,shading=lambert", "--gain", "2", *SMALL)
    a, b = expected(roughness=0.2), expected("lambert", base_color=(0, 0, 1))
    levels = np.abs(a - b).max(-1)
    assert np.array_equal(cell("ab.png", 0), a)
    assert np.array_equal(cell("ab.png", 1), b)
    assert np.array_equal(cell("ab.png", 2)[..., 0], (2 * levels).clip(0, 255))
    assert f"worst {levels.max()} of 255" in said
    # The ball's outline is a circle of this radius. The background does not count.
    radius = HEIGHT / 2 / np.tan(np.radians(15)) / np.sqrt(4.5**2 - 1)
    mean = float(re.search(r"mean ([\d.]+)", said)[1])
    assert mean == pytest.approx(levels.sum() / (np.pi * radius**2), rel=0.06)  # Edge pixels count whole.


def test_a_sweep_has_a_labelled_picture_for_each_pair_of_values(run, expected):
    run("sweep", "sphere", "roughness=0.2..0.8", "metallic=0,1", "--steps", "3", *SMALL)
    captions = set()
    for row, metallic in enumerate((0, 1)):
        for column, roughness in enumerate((0.2, 0.5, 0.8)):
            assert np.array_equal(
                cell("sweep.png", column, row, 2), expected(roughness=roughness, metallic=metallic)
            )
            captions.add(cell("sweep.png", column, row, 2, caption=True).tobytes())
    assert len(captions) == 6


@pytest.mark.skipif(not Path("/usr/share/fonts/truetype/dejavu").is_dir(), reason="Needs a system font.")
def test_a_label_with_accents_has_its_own_letters_and_not_one_box_for_all():
    black = np.zeros((8, WIDTH, 3), np.uint8)
    assert len({sheet([Tile(black, label)], 1).tobytes() for label in ("Räder", "Röder", "Rüder")}) == 3


def test_a_turntable_goes_once_around(run, expected):
    run("turntable", "sphere", "--frames", "4", "-o", "turn.png", *SMALL)
    frames = [
        np.asarray(each.convert("RGB")) for each in PIL.ImageSequence.Iterator(PIL.Image.open("turn.png"))
    ]
    eyes = ((0, 0, 4.5), (4.5, 0, 0), (0, 0, -4.5), (-4.5, 0, 0))
    for frame, eye in zip(frames, eyes, strict=True):
        assert np.abs(frame - expected(camera=osh.Camera.look_at(eye, yfov=30))).max() <= 1


@pytest.mark.parametrize("name", ["turn.webp", "turn.gif"])
def test_a_framed_turntable_is_saved_in_other_formats(run, name):
    run("turntable", "sphere", "--frames", "3", "--fps", "10", "--elevation", "30", "-o", name, *SMALL)
    with PIL.Image.open(name) as animation:
        animation.load()
        assert (animation.n_frames, animation.info["duration"], animation.info["loop"]) == (3, 100, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ab sphere phong lambert", "Write KEY=VALUE"),
        ("ab sphere roughness=0 roughnes=1", "Did you mean 'roughness'?"),
        ("ab sphere roughness=0 masking=kelemn", "Did you mean 'kelemen'?"),
        ("ab sphere size=8x8 size=9x9", "neither is rescaled"),
        ("ab sphere roughness=0 roughness=1 -o sheet.exr", "Unknown file type"),
        ("ab sphere roughness=0 roughness=1 --only Paint", "Unknown material 'Paint'"),
        ("sweep sphere roughness=0..2", "from 0 to 1"),
        ("sweep sphere anisotropy=0..2", "from 0 to 1"),
        ("sweep sphere render.anisotropy=0,1", "from 1 to 16"),
        ("sweep sphere roughness", "has no values"),
        ("sweep sphere roughness=,", "has no values"),
        ("sweep sphere roughness=0..1 roughness=0,1", "Both axes"),
        ("sweep sphere base_color=#12", "not a colour"),
        ("turntable sphere --frames 100000", "fewer or smaller"),
        ("turntable sphere -o turn.mp4", "Valid: .gif, .png, .webp"),
        ("lab", "pip install 'oneshade[lab]'"),
    ],
)
def test_mistakes_are_named_and_leave_no_file(run, tmp_path, arguments, message):
    assert message in run(*arguments.split(), status=2)
    assert list(tmp_path.iterdir()) == []


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = CliRunner().invoke(main, ["lab", "--port", str(port)])
    assert result.exit_code == 2
    assert f"Port {port} is in use" in result.output


def test_stale_requests_are_dropped_and_ctrl_c_exits_cleanly(tmp_path):
    with (
        running("--size", "64x48", "--shading", "lambert", folder=tmp_path) as process,
        connect(f"ws{process.url.removeprefix('http')}socket", proxy=None) as line,
    ):
        for number in range(1, 201):
            line.send(json.dumps({"type": "move", "how": "orbit", "x": 0.001, "number": number}))
        pictures = 0
        for topic, content in map(json.loads, line):
            pictures += topic == "picture"
            if topic == "status" and (content["stage"], content["number"]) == ("ready", 200):
                break
        assert 0 < pictures < 50
        process.send_signal(signal.SIGINT)
        assert (process.stdout.read().strip(), process.wait()) == ("Stopped.", 0)
