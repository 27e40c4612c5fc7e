"""The harness is only worth what it catches."""

import dataclasses
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import oneshade as osh
import oneshade_slang
from conformance import faults
from oneshade.conformance import Harness, Targets, maps, scene_case, select
from oneshade.conformance.page import save_html

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    switch = tmp_path_factory.mktemp("fault") / "planted"
    switch.write_text("")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLANTED_FAULT", str(switch))
        added = osh.register(faults.__file__)
        yield switch.write_text
        osh.unregister(added)


@pytest.fixture(scope="module", params=["one driver", "across drivers"])
def trial(request, plant):
    honest = "vulkan:lavapipe" if request.param == "one driver" else "vulkan:swiftshader"
    with Targets([honest, "faulty:lavapipe"]) as targets:
        yield request.param, targets


def lit_ring(**options):
    scene = osh.Scene(camera=osh.Camera.look_at((0, 3, 4), yfov=30))
    material = osh.Material(base_color=(0.8, 0.5, 0.3), metallic=faults.METALLIC, roughness=faults.ROUGHNESS)
    scene.add(osh.Mesh.torus(segments=32), material)
    scene.lights.append(osh.DirectionalLight((0.3, -0.8, -0.5), intensity=2))
    scene.lights.append(osh.DirectionalLight((-0.9, -0.3, 0.2), intensity=faults.SECOND_LIGHT))
    return scene_case("ring", scene, **{"size": (256, 144)} | options)


def run(targets, **options):
    return Harness(targets, **options).run([lit_ring()])


@pytest.fixture
def shown(open_report, tmp_path):
    def show(report):
        save_html(report, tmp_path / "report.html")
        return open_report(tmp_path / "report.html")

    return show


def found(report, text=""):
    """The pixels that the page marks for the first failure with that text, once the rest agrees with them."""
    page = report.page
    finding = page.locator("details.finding", has_text=text).first
    if finding.get_attribute("open") is None:
        finding.locator("summary").click()
    colors = report.pixels(finding.locator(".map img"))
    wrong = colors[..., 0] == 255
    said = re.search(
        r"(\d+) pixels? (?:is|are) wrong,.* at x=(\d+), y=(\d+): \w+ is \(.+\), not \(.+\)",
        finding.inner_text(),
    )
    count, x, y = map(int, said.groups())
    assert count == wrong.sum()
    assert tuple(colors[y, x, :3]) == maps.MOST_WRONG

    zooms = [report.pixels(canvas) for canvas in finding.locator("canvas").all()]
    sides = [finding.get_attribute(f"data-{side}") for side in ("expected", "actual")]
    page.wait_for_function(
        "sides => `${[...document.querySelectorAll('select')].map(s => s.value)}` == sides", arg=sides
    )
    pictures = [report.pixels(side) for side in page.locator(".stack img").all()]
    assert (pictures[0][y, x] != pictures[1][y, x]).any()
    for zoom, picture in zip(zooms, [*pictures, colors], strict=True):
        assert tuple(zoom[len(zoom) // 2, len(zoom) // 2]) == pytest.approx(tuple(picture[y, x]), abs=3)
    return wrong


def test_without_a_fault_it_passes(trial, plant):
    kind, targets = trial
    plant("")
    report = run(targets)
    assert report.passed, report.failures
    assert [check.kind for check in report.cases[0].checks] == [kind]


@pytest.mark.parametrize(
    ("fault", "caught_by"),
    [
        ("flipped", "color"),
        ("shifted", "color"),
        ("srgb_twice", "color"),
        ("gained", "bias"),
        ("swapped", "color"),
        ("light_dropped", "bias"),
    ],
)
def test_a_wrong_picture_fails_and_the_report_shows_where(trial, plant, shown, fault, caught_by):
    kind, targets = trial
    plant(fault)
    report = run(targets)
    (check,) = report.cases[0].checks
    measures = {measure.name: measure for measure in check.measures}
    assert check.kind == kind
    assert not measures[caught_by].passed
    if fault == "gained":
        assert measures["bias"].value == pytest.approx(0.01, abs=0.001)
    if fault == "shifted" and kind == "across drivers":
        assert measures["shift"].value == pytest.approx(0.5, abs=0.1)
        assert not measures["shift"].passed

    wrong, result = found(shown(report), f": {caught_by}: "), report.cases[0]
    honest, faulty = (picture.astype(int) for picture in result.pictures.values())
    changed = np.abs(honest - faulty).max(axis=-1)
    if caught_by == "color":
        assert wrong[result.regions.interior & (changed > 8)].mean() > 0.95
        assert changed[wrong].min() > 0
    else:
        assert not wrong[result.regions.background].any()
        assert wrong[result.regions.interior].mean() > 0.5
    assert not result.notes or fault == "shifted"


def test_three_pixels_of_a_large_picture_are_seen_in_a_small_window(plant, shown):
    with Targets(["vulkan:lavapipe", "faulty:lavapipe"]) as targets:
        plant("three_pixels")
        report = shown(Harness(targets).run([lit_ring(size=(1280, 720), antialias=1, background="grey")]))
    rows, columns = np.nonzero(found(report))
    assert (rows.tolist(), columns.tolist()) == (faults.THREE_ROWS, faults.THREE_COLUMNS)
    assert "x=700, y=411" in report.page.inner_text(".finding")
    seen = report.seen(report.page.locator(".map img"))[..., :3]
    for x, y in zip(columns * seen.shape[1] // 1280, rows * seen.shape[0] // 720, strict=True):
        assert (np.ptp(seen[y - 1 : y + 2, x - 1 : x + 2], axis=-1) > 100).all()  # All else is grey.


def test_wrong_depth_is_mapped_though_the_colours_agree(trial, plant, shown):
    plant("deeper")
    report = Harness(trial[1]).run([lit_ring(outputs=("color", "depth"))])
    wrong = found(shown(report), ": depth: ")
    assert wrong[:, :128][report.cases[0].regions.interior[:, :128]].mean() > 0.95
    assert not wrong[:, 128:].any()
    assert not report.cases[0].notes


def test_a_wrong_known_answer_is_shown_beside_the_picture(trial, plant, shown):
    (case,) = select(["answer/lights"])
    known, patch = case.answer()["radiance"], np.zeros((64, 64), bool)
    patch[10:20, 30:50] = True
    known[patch] *= 1.04
    plant("")
    report = shown(Harness(trial[1]).run([dataclasses.replace(case, answer=lambda: {"radiance": known})]))
    np.testing.assert_array_equal(found(report), patch)
    assert report.page.locator(".wipe select").first.input_value() == "known answer, radiance"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("one_nan", "NaN or infinite in 1 of its values, first at x=5, y=3"),
        ("blank", "blank"),
        ("crash", "crashed"),
    ],
)
def test_an_unusable_target_is_a_failed_row(trial, plant, shown, fault, message):
    plant(fault)
    report = run(trial[1])
    (failure,) = report.failures
    assert failure.startswith("ring: faulty:lavapipe: ")
    assert message in failure
    page = shown(report)
    assert message in page.page.inner_text(".finding")
    if fault == "one_nan":
        assert np.argwhere(found(page)).tolist() == [[3, 5]]
    if fault == "blank":
        assert found(page)[report.cases[0].regions.interior].all()


def test_a_hang_is_a_failed_row_and_the_next_case_runs(plant):
    with Targets(["faulty:lavapipe", "vulkan:lavapipe"]) as targets:
        plant("hang")
        assert "faulty:lavapipe: The process hung" in run(targets, timeout=2).failures[0]
        plant("")
        assert run(targets).passed


def test_every_adapter_is_held_to_a_band_and_a_browser_to_its_overhead_too():
    with Targets(["browser", "vulkan:lavapipe", "vulkan:swiftshader", "webgpu:swiftshader"]) as targets:
        case = select(["answer/display"])[0]
        result = Harness(targets).run([case]).cases[0]
        Harness(targets).time(case, result, rounds=6, size=(16, 16))
    *native, browser = result.timings
    assert [(each.band, bool(each.verdict)) for each in native] == [
        (None, False),
        (0.15, True),
        (None, False),
    ]
    assert not any(each.overhead for each in native)
    assert (browser.target, browser.against) == ("browser:swiftshader", "vulkan:swiftshader")
    assert browser.verdict
    assert 0 < browser.overhead.low <= browser.overhead.high
    assert browser.band > 0.149


def test_a_backend_that_crashes_while_timed_fails(plant):
    with Targets(["vulkan:lavapipe", "faulty:lavapipe"]) as targets:
        plant("")
        result = run(targets).cases[0]
        plant("crash")
        Harness(targets).time(lit_ring(), result, size=(16, 16))
    assert "While it was timed: The process crashed" in result.failures[0]


def test_a_formula_that_is_wrong_everywhere_fails_its_known_answer(tmp_path, monkeypatch, shown):
    """The library is copied, and in the copy every backend's lights fall off 1% too fast."""
    package = shutil.copytree(Path(oneshade_slang.__file__).parent, tmp_path / "oneshade_slang")
    light = package / "library/oneshade/light.slang"
    right = light.read_text()
    light.write_text(right.replace("square(inverse_distance)", "square(inverse_distance) / 1.01"))
    assert light.read_text() != right
    monkeypatch.syspath_prepend(tmp_path)

    with Targets(["vulkan:lavapipe", "webgpu:lavapipe"]) as targets:
        report = Harness(targets).run(select(["answer/lights"]))
    assert found(shown(report))[16, 16]  # Under the point light.
    checks = report.cases[0].checks
    assert [(check.kind, check.passed) for check in checks] == [
        ("one driver", True),
        *[("answer", False)] * 2,
    ]
