"""Backends, debug views and the path tracer."""

import re

import pytest
from playwright.sync_api import expect

import oneshade as osh
from lab_driver import PATIENCE, apart
from oneshade.color import to_srgb

pytestmark = pytest.mark.slow

BACKGROUND = {"x": 4, "y": 4}


def test_the_other_backend_draws_the_same_picture(lab):
    before = lab.picture()
    assert "vulkan on" in lab.control("timings").inner_text()
    lab.choose("backend", "webgpu")
    assert "webgpu on" in lab.control("timings").inner_text()
    assert apart(lab.picture(), before) <= 1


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
