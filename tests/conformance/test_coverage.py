"""What automatic cases reach, what honest pictures pass, and what was saved by the first release."""

import dataclasses
import json
import os
from pathlib import Path

import numpy as np
import pytest

import oneshade as osh
from conformance import glow
from oneshade import registry
from oneshade.conformance import (
    Harness,
    References,
    Targets,
    material_ranges,
    material_sweep,
    scene_case,
    select,
)
from oneshade.conformance.bench import Baseline, Benchmark, workloads
from oneshade.conformance.page import save_html
from oneshade.conformance.targets import swiftshader

pytestmark = pytest.mark.slow

VERSION_1 = Path(__file__).with_name("version_1")


@pytest.fixture(scope="module", autouse=True)
def materials():
    added = osh.register(glow.__file__)
    yield
    osh.unregister(added)


@pytest.fixture(scope="module")
def languages():
    with Targets(["vulkan:lavapipe", "webgpu:lavapipe"]) as targets:
        yield targets


@pytest.fixture(scope="module")
def drivers():
    with Targets(["vulkan:lavapipe", "webgpu:swiftshader"]) as targets:
        yield targets


@pytest.mark.parametrize("name", ["mid_range", "far_range", "negative_uv"])
def test_a_fault_in_a_tenth_of_a_range_or_on_real_meshes_is_caught(languages, name):
    (check,) = Harness(languages).run(select([name])).cases[0].checks
    assert {"color", "radiance"} <= {measure.name for measure in check.measures if not measure.passed}


class LightAndDeformer:
    def __init__(self):
        self.sun = registry.lights["directional"]

    @osh.hookimpl
    def oneshade_lights(self):
        return [dataclasses.replace(self.sun, name="sun", struct=self.sun.struct_name)]

    @osh.hookimpl
    def oneshade_deformers(self):
        source = "struct Lift : IDeformer { void deform(inout MeshVertex v) { v.position.y += 0.1; } };"
        return [osh.DeformerType("lift", source)]


def test_targets_get_the_lights_and_deformers_of_a_plugin_that_has_no_file(languages):
    plugin = osh.register(LightAndDeformer())
    try:
        sun = osh.Light("sun", direction=(0, -1, 0))
        scene = osh.Scene(lights=[sun], camera=osh.Camera.look_at((0, 3, 1)))
        scene.add(osh.Mesh.plane(2).deformed("lift"), osh.Material(shading="lambert"))
        report = Harness(languages).run([scene_case("lifted", scene, size=(16, 16))])
    finally:
        osh.unregister(plugin)
    assert report.passed, report.failures


def test_every_tenth_of_every_bounded_range_is_tried():
    tried = [each for scene in material_ranges(material_sweep("pbr")[0]) for each in scene.materials]
    for parameter in osh.Material().model.own_parameters:
        if parameter.numeric and parameter.high < 1e6:
            values = np.reshape([getattr(each, parameter.name) for each in tried], (len(tried), -1))
            gaps = np.diff(np.sort(values, axis=0), axis=0, prepend=parameter.low, append=parameter.high)
            assert gaps.max() < (parameter.high - parameter.low) / 10, parameter.name


def test_a_checker_whose_borders_lie_on_pixels_passes_unless_it_is_wrong(drivers):
    honest, dimmed = Harness(drivers).run(select(["cells", "dim_cells"])).cases
    assert honest.passed, honest.failures
    assert {"color", "bias"} <= {m.name for m in dimmed.checks[0].measures if not m.passed}


def test_small_mirrors_pass_across_drivers(drivers):
    report = Harness(drivers).run([scene_case("spheres", osh.load("spheres"), size=(320, 180))])
    assert report.passed, report.failures
    assert not report.cases[0].notes


def test_a_reference_of_version_1_still_holds_what_it_has(drivers, tmp_path):
    (result,) = Harness(drivers, References(VERSION_1)).run(select(["glow"])).cases
    assert result.passed, result.failures
    assert [check.against for check in result.checks].count("saved reference") == 2
    assert "Update the reference" in result.notes[0]

    with np.load(VERSION_1 / "material+glow.npz") as saved:
        np.savez(tmp_path / "material+glow.npz", color=saved["color"], radiance=1.01 * saved["radiance"])
    report = Harness(drivers, References(tmp_path)).run(select(["glow"]))
    assert "against saved reference: bias" in report.failures[0]
    save_html(report, tmp_path / "report.html")


def test_radiance_that_version_1_clamped_stands_for_any_that_is_as_bright(tmp_path):
    color = np.zeros((1, 3, 4), np.uint8)
    np.savez(tmp_path / "case.npz", color=color, radiance=np.float32([[65504, 65504, 9]]))
    saved = References(tmp_path).load("case", like={"color": color, "radiance": np.float32([[1e6, 5, 1e6]])})
    assert saved["radiance"].tolist() == [[1e6, 65504, 9]]


def test_a_reference_that_names_no_owner_serves_a_test_until_that_saves_its_own(tmp_path):
    old, new = ({"color": np.full((1, 1, 4), level, np.uint8)} for level in (1, 2))
    np.savez(tmp_path / "test_a.py@@test_b%5Bc%5D.npz", **old)
    case, first, second = "test_a.py::test_b[c]", *(References(tmp_path, owner=each) for each in "12")
    first.save(case, new)
    assert [each.load(case, old)["color"].max() for each in (first, second)] == [2, 1]


def test_cases_that_differ_only_in_case_get_files_that_differ_in_more(tmp_path):
    picture, references = {"color": np.zeros((1, 1, 4), np.uint8)}, References(tmp_path)
    files = [references.save(name, picture).name.lower() for name in ("Chair", "chair") * 2]
    assert files[0] != files[1]
    assert files[:2] == files[2:]


def test_a_second_driver_of_one_name_is_a_target_and_one_that_fails_is_named(tmp_path, monkeypatch):
    files = [tmp_path / name for name in ("first.json", "second.json", "broken.json")]
    driver = json.loads(Path(swiftshader()[0]).read_text())
    driver["ICD"]["library_path"] = str(Path(swiftshader()[0]).parent / driver["ICD"]["library_path"])
    for file, text in zip(files, [json.dumps(driver)] * 2 + ["{}"], strict=True):
        file.write_text(text)
    monkeypatch.setenv("ONESHADE_DRIVERS", os.pathsep.join(map(str, files)))
    with Targets(["vulkan:swiftshader"]) as targets:
        assert [each.name for each in targets] == ["vulkan:swiftshader", "vulkan:swiftshader@2"]
        assert not targets[0].shares_driver(targets[1])
        assert any("broken.json is left out" in note for note in targets.notes())


def test_a_new_reference_must_hold_the_whole_case(languages, tmp_path):
    first_scene = osh.CaseType("material/glow", lambda: material_sweep("glow"))
    assert Harness(languages, References(tmp_path, update=True)).run([first_scene]).passed
    assert "another size" in Harness(languages, References(tmp_path)).run(select(["glow"])).failures[0]


def test_a_baseline_of_version_1_is_compared_with(languages):
    baseline = Baseline.load(VERSION_1 / "baseline.json")
    (cost,) = Benchmark(baseline.size, 6, baseline).costs(workloads(list(baseline.ratios)), languages[:1])
    assert cost.change.value == pytest.approx(
        cost.ratio.value / baseline.ratios["mode/unlit"]["vulkan"].value
    )
