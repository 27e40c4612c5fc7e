"""The pytest plugin and `assert_conforms`, as a plugin's author meets them."""

import os
import subprocess
import sys

import pytest

import oneshade as osh
from oneshade.conformance import material_sweep

pytestmark = pytest.mark.slow

TESTS = '''
import oneshade as osh
from oneshade.testing import assert_conforms, assert_physical

class Plugin:
    @osh.hookimpl
    def oneshade_passes(self):
        # Sound at its default; at one end of its range it divides by zero.
        return [osh.PassType("divide", """struct Divide : IPixelPass {
            [Param(1, 0, 2)] float by;
            Image radiance;
            float4 shade(Pixel p) { return radiance[p.xy] / by; }
        };""")]

osh.register(Plugin())

def scene():
    scene = osh.Scene(lights=[osh.DirectionalLight()])
    scene.add(osh.Mesh.box(), osh.Material("unlit"))
    return scene

def test_scene():
    assert_conforms(scene(), size=(32, 32), passes=["divide"])

def test_sweep():
    assert_conforms("divide")

def test_speed(osh_benchmark):
    assert osh_benchmark(scene(), size=(8, 8)).color.any()
'''


@pytest.fixture
def run_pytest(tmp_path):
    def run(source, *arguments):
        (tmp_path / "test_theirs.py").write_text(source)
        command = [
            sys.executable,
            "-m",
            "pytest",
            "-rA",
            "--tb=short",
            "-p",
            "no:hypothesispytest",
            *arguments,
        ]
        environment = os.environ | {"ONESHADE_DRIVERS": "", "ONESHADE_BROWSER": "no-such-browser"}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert not done.stderr
        return done.stdout

    return run


def test_a_run_that_does_not_use_it_loads_nothing(run_pytest, tmp_path):
    source = """
import sys

def test_nothing_is_loaded(pytestconfig):
    assert pytestconfig.pluginmanager.has_plugin("oneshade")
    assert not {"numpy", "oneshade.registry", "oneshade_slang"} & set(sys.modules)
"""
    assert "1 passed" in run_pytest(source)
    assert not (tmp_path / "oneshade-failures").exists()


def test_a_missing_backend_is_an_error_not_a_skip(run_pytest):
    said = run_pytest("def test_it(osh_backend): pass", "--osh-backend=vulkan", "--osh-backend=vulkan:abacus")
    assert "1 passed, 1 error" in said


def test_an_authors_tests_run_on_each_backend_and_a_failure_leaves_pictures(run_pytest, tmp_path):
    said = run_pytest(TESTS, "--benchmark-max-time=0.01")
    for passed in ("test_scene", "test_speed[vulkan]", "test_speed[webgpu]"):
        assert f"PASSED test_theirs.py::{passed}" in said
    assert "FAILED test_theirs.py::test_sweep" in said
    assert "NaN or infinite" in said
    (folder,) = (tmp_path / "oneshade-failures").iterdir()
    assert str(folder) in said
    assert sorted(file.suffix for file in folder.iterdir()) == [".html", ".png", ".png"]


SAVING = """
import os, pathlib, pytest, oneshade as osh
from oneshade.testing import assert_conforms

def conform(grey):
    scene = osh.Scene(camera=osh.Camera.look_at((0, 1, 0)))
    scene.add(osh.Mesh.plane(4), osh.Material("unlit", base_color=grey + 0.05 * ("other" in __file__)))
    assert_conforms(scene, references=pathlib.Path(os.environ["PROJECT"], "saved"), size=(8, 8), antialias=1)

IDS = ["chair/scene.gltf", "table/scene.gltf", "Chair", "chair", "a:b", "a@b", "x" * 300, "x" * 301]

@pytest.mark.parametrize("index", range(len(IDS)), ids=IDS)
def test_model(index):
    conform(0.1 + 0.1 * index)

class TestTwice:
    def test_model(self):
        conform(0.2)
        conform(0.8)
"""


def test_no_two_comparisons_share_a_reference(run_pytest, tmp_path, monkeypatch):
    monkeypatch.setenv("PROJECT", str(tmp_path))
    (tmp_path / "other").mkdir()
    (tmp_path / "other/test_theirs.py").write_text(SAVING)
    arguments = "--import-mode=importlib", "--osh-backend=vulkan"
    assert "18 passed" in run_pytest(SAVING, *arguments, "--osh-update-references")
    assert len({file.name.lower() for file in (tmp_path / "saved").iterdir()}) == 20
    assert "18 passed" in run_pytest(SAVING, *arguments, f"--rootdir={tmp_path.parent}")


def test_a_sweep_reaches_both_ends_of_every_range():
    plain, mapped = material_sweep("blinn_phong")
    for parameter in osh.Material("blinn_phong").model.own_parameters:
        values = [getattr(material, parameter.name) for material in plain.materials]
        if parameter.kind == "map":
            assert all(parameter.name in material.parameters for material in mapped.materials)
        else:
            assert {parameter.checked(parameter.low), parameter.checked(parameter.high)} <= set(values)
