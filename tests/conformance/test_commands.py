"""`oneshade conform` and `oneshade bench`, as typed."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
TWO = ("--backend", "vulkan:lavapipe", "--backend", "webgpu:lavapipe")
HOSTILE = "<img src=x onerror=alert(1)>[bold]"
CARD = f"""
import oneshade as osh

def card():
    scene = osh.Scene(camera=osh.Camera.orthographic((0, 0, 2), height=2))
    orange = osh.Material("unlit", base_color=(1, 0.5, 0))
    scene.add(osh.Mesh.plane(1), orange, osh.transform(rotation=(90, 0, 0)))
    scene.lights.append(osh.DirectionalLight())
    scene.options = {{"size": (32, 32), "antialias": 1}}
    return scene

@osh.hookimpl
def oneshade_cases():
    return [osh.CaseType("card", card, {HOSTILE!r}), osh.CaseType("broken", lambda: 1 / 0)]

@osh.hookimpl
def oneshade_scenes():
    return [osh.SceneType("card", card)]
"""


@pytest.fixture
def oneshade(tmp_path):
    (tmp_path / "card.py").write_text(CARD)

    def run(*arguments, status=0, **environment):
        done = subprocess.run(
            [sys.executable, "-m", "oneshade", *map(str, arguments), "--plugin", "card.py"],
            cwd=tmp_path,
            env=os.environ | {"ONESHADE_DRIVERS": ""} | environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def test_a_scene_is_compared_timed_and_reported(oneshade, tmp_path):
    said = oneshade(
        "conform", "card", *TWO, "--size", "32x32", "--rounds", 6, "--band", 100, "--json", "r.json"
    )
    assert "vulkan:lavapipe, webgpu:lavapipe share a driver" in said
    assert "For an independent driver, install" in said
    report = json.loads((tmp_path / "r.json").read_text())
    assert report["passed"]
    assert "llvmpipe" in report["targets"]["webgpu:lavapipe"]["driver"]
    timing = report["cases"][0]["timings"][1]
    assert timing["ratio"]["low"] <= timing["ratio"]["value"] <= timing["ratio"]["high"]
    assert len(timing["samples"]) == 6
    assert timing["frame"]["passes"]["opaque"] > 0


def test_new_materials_modes_and_passes_get_cases(oneshade):
    plugins = [
        word for name in ("checker", "minnaert", "mosaic") for word in ("--plugin", EXAMPLES / f"{name}.py")
    ]
    listed = oneshade("conform", "--list", *plugins)
    assert all(name in listed for name in ("material/checker", "mode/minnaert", "pass/mosaic"))
    assert "1 passed" in oneshade("conform", "--only", "minnaert", "--no-timing", *TWO, *plugins)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("conform", "card", "--backend", "vulkan"), "needs two targets"),
        (("conform", "card", "--backend", "vulkan", "--backend", "vulkan:0"), "needs two targets"),
        (("conform", "card", *TWO, "--backend", "browser"), "'browser' was asked for, but is missing"),
        (("conform", "card", "--backend", "vulkan:abacus"), "Valid: vulkan:lavapipe"),
        (("conform", "--backend", "vulcan"), "Did you mean 'vulkan'"),
        (("conform", "--only", "sphers"), "Did you mean 'spheres'"),
        (("conform", "nothing.glb"), "There is no file"),
        (("conform", "--size", "8x8"), "name a SCENE"),
        (("bench", "phang"), "Did you mean"),
        (("bench", "bloom:colour=1"), "Unknown parameter"),
        (("bench", "--baseline", "card.py"), "Cannot read the baseline"),
    ],
)
def test_what_cannot_be_compared_never_passes(oneshade, arguments, message):
    assert message in oneshade(*arguments, status=2, ONESHADE_BROWSER="no-such-browser")


def test_references_are_saved_on_purpose_and_then_held_to(oneshade, tmp_path):
    command = ("conform", "card", *TWO, "--no-timing", "--references", "saved")
    assert "There is no reference" in oneshade(*command, status=1)
    assert not (tmp_path / "saved").exists()
    oneshade(*command, "--update-references")
    oneshade(*command)
    with np.load(tmp_path / "saved/card.npz") as saved:
        np.testing.assert_array_equal(saved["radiance"][16, 16], (1, 0.5, 0))
    assert "against saved reference: color" in oneshade(*command, "--exposure", 0.9, status=1)


def test_one_target_is_held_to_references_and_a_scene_does_not_share_a_cases(oneshade):
    command = (
        "conform",
        "card",
        "--only",
        "card",
        "--backend",
        "vulkan",
        "--no-timing",
        "--references",
        "saved",
    )
    said = oneshade(*command, "--size", "16x16", "--update-references", "--only", "broken", status=1)
    assert said.count("card: saved the reference") == 2
    assert "2 passed, 0 failed, on 1 target " in oneshade(*command, "--size", "16x16")
    assert "1 passed, 1 failed" in oneshade(*command, "--size", "16x16", "--exposure", 0.9, status=1)


def test_the_report_works_in_a_browser(oneshade, open_report, tmp_path):
    (tmp_path / "saved").mkdir()
    np.savez(
        tmp_path / "saved/card.npz",
        color=np.full((32, 32, 4), 255, np.uint8),
        radiance=np.ones((32, 32, 3), "f4"),
    )
    cases = ("--only", "card", "--only", "broken", "--references", "saved")
    said = oneshade("conform", *cases, *TWO, "--no-timing", "--report", "report.html", status=1)
    assert "ZeroDivisionError" in said

    page = open_report(tmp_path / "report.html").page
    assert page.inner_text("#verdict") == "failed"
    assert "llvmpipe" in page.inner_text("#targets")
    assert HOSTILE in page.locator(".case > summary", has_text="card").inner_text()
    assert page.locator(".differences img").count() == 3

    def wiped_to(position):
        page.locator(".wipe input").fill(position)
        return page.locator(".stack").screenshot()

    assert wiped_to("10") != wiped_to("90")
    page.locator(".wipe select").last.select_option("saved reference")
    assert page.get_attribute(".stack .left", "src") == page.get_attribute(".stack .right", "src")


@pytest.mark.parametrize(
    ("arguments", "step"),
    [
        (("bench", "mode/unlit", "--size", "16x16", "--rounds", 6), "Timing mode/unlit on vulkan:lavapipe"),
        (("check", "mode/lambert"), "Checking mode/lambert"),
    ],
)
def test_a_terminal_is_shown_each_step(oneshade, arguments, step):
    said = oneshade(*arguments, "--backend", "vulkan", TTY_COMPATIBLE="1", TERM="xterm", COLUMNS="100")
    assert all(text in said for text in (step, "0/1", "1/1"))


def test_bench_saves_ratios_and_exits_1_on_a_regression(oneshade, tmp_path):
    oneshade(
        "bench", "mode/unlit", "--backend", "vulkan", "--size", "16x16", "--rounds", 6, "--save", "base.json"
    )
    baseline = json.loads((tmp_path / "base.json").read_text())
    assert set(baseline["ratios"]["mode/unlit"]["vulkan"]) == {"value", "low", "high"}

    # No clock is noisy enough to hide that it was once a million times faster.
    baseline["ratios"]["mode/unlit"]["vulkan"] = dict.fromkeys(("value", "low", "high"), 1e-6)
    (tmp_path / "base.json").write_text(json.dumps(baseline))
    assert "regression" in oneshade(
        "bench", "--backend", "vulkan", "--rounds", 6, "--baseline", "base.json", status=1
    )
