"""NaN or infinity from any kind of plugin fails a case, though ordinary frames hide it."""

import numpy as np
import pytest

import oneshade as osh
from oneshade.conformance import Harness, Targets, scene_case

pytestmark = pytest.mark.slow

# With `fault` at 0 each is sound. At 1 it gives NaN, and at -1 infinity, where a frame would hide that.
FAULT = "[Param(0, -1, 1)] float fault; float spoilt(float x) { return x * sqrt(0.5 - fault) / (1 + fault); }"
SOURCES = {
    "mode": "IBrdf { %s float3 eval(Surface s, float3 v, float3 l) { return spoilt(l.z) / PI; } }",
    "material": "IMaterial { %s void describe(inout Surface s) { s.roughness = spoilt(1); } }",
    "light": """ILight { %s [Param(0, -1, 1)] float3 direction;
        Incident incident(float3 point) { return { float3(0, 0, spoilt(1)), float3(1), FAR_AWAY }; } }""",
    "pass": "IPixelPass { %s Image color; float4 shade(Pixel p) { return color[p.xy] * spoilt(1); } }",
}
TONEMAP = "struct Root : ITonemap { static float3 apply(float3 x) { return x + sqrt(0.5 - x) / 9; } };"


def source(kind):
    return f"struct Bad{kind.title()} : {SOURCES[kind] % FAULT};"


class Plugin:
    @osh.hookimpl
    def oneshade_shading_modes(self):
        return [osh.ShadingType("bad_mode", source("mode"))]

    @osh.hookimpl
    def oneshade_materials(self):
        return [osh.MaterialType("bad_material", source("material"))]

    @osh.hookimpl
    def oneshade_lights(self):
        return [osh.LightType("bad_light", source("light"))]

    @osh.hookimpl
    def oneshade_passes(self):
        return [osh.PassType("bad_pass", source("pass"), writes="color")]

    @osh.hookimpl
    def oneshade_terms(self):
        return [osh.TermType("root", TONEMAP, role="tonemap", struct="Root")]


@pytest.fixture(scope="module")
def targets():
    added = osh.register(Plugin())
    with Targets(["vulkan:lavapipe", "webgpu:lavapipe"]) as opened:
        yield opened
    osh.unregister(added)


def wall(kind="", fault=0, **options):
    """A wall with every one of the plugins, so that few shaders serve. Only one has the `fault`."""

    def given(own):
        return {"fault": fault if own == kind else 0}

    scene = osh.Scene(camera=osh.Camera.orthographic((0, 0, 2), height=2))
    scene.lights.append(osh.Light("bad_light", direction=(0, 0, -1), **given("light")))
    material = osh.Material(
        "bad_material", shading=osh.Shading("bad_mode", **given("mode")), **given("material")
    )
    scene.add(osh.Mesh.plane(4), material, osh.transform(rotation=(90, 0, 0)))
    passes = [osh.Pass("bad_pass", **given("pass"))]
    scene.options = {"size": (8, 8), "antialias": 1, "passes": passes, "tonemap": "root"} | options
    scene.options["exposure"] = 100 if kind == "term" else 1
    return scene


def failures(targets, scene):
    return Harness(targets).run([scene_case("wall", scene)]).failures


@pytest.mark.parametrize(
    "options",
    [{"pipeline": "forward"}, {"pipeline": "deferred", "antialias": 4}, {"pipeline": "path", "samples": 1}],
    ids=lambda options: options["pipeline"],
)
def test_each_kind_of_plugin_fails_on_each_target(targets, options):
    assert not failures(targets, wall(**options))
    for kind, fault in [(kind, fault) for kind in SOURCES for fault in (1, -1)] + [("term", 1)]:
        found = failures(targets, wall(kind, fault, **options))
        assert ["NaN or infinite" in each for each in found] == [True, True], (kind, fault, found)


def test_a_mode_fails_in_an_environment_alone(targets):
    scene = wall("mode", 1)
    scene.lights, scene.environment = [], osh.Environment.uniform(0.2)
    assert "NaN or infinite" in failures(targets, scene)[0]


def test_a_case_without_radiance_fails_too(targets):
    scene = wall("material", 1, outputs="color", passes=())
    assert "NaN or infinite" in Harness(targets).run([osh.CaseType("wall", lambda: scene)]).failures[0]


def test_an_ordinary_frame_makes_it_black(targets, render):
    assert not np.any(render(wall("mode", 1, passes=())).radiance)
