"""Small plugins with one planted fault each, their sound twins, and how `check` and `conform` name them."""

import json
import re

import numpy as np
import pytest
from click.testing import CliRunner

import oneshade as osh
from oneshade.cli import main

pytestmark = pytest.mark.slow

# «a|b» is a in the faulty plugin, and b in its twin. Each line that has one ends with the plugin's name.
SOURCE = """struct Stripes : IMaterial {
    Point point;
    void describe(inout Surface s) {
        float shades[2] = { 0.2, 0.8 };
        s.base_color = shades[«int(3 * point.uv.x)|min(int(3 * point.uv.x), 1)»];  // stripes
    }
};
struct Rim : IBrdf {
    float3 eval(Surface s, float3 v, float3 l) {
        let rim = pow(«l.z - 0.5|max(l.z - 0.5, 0)», 1.5);  // rim
        return s.base_color * saturate(rim) * l.z / PI;
    }
    override Lobes lobes(Surface s, float3 v) { return Lobes(); }
};
struct Mirror : IBrdf {
    float3 eval(Surface s, float3 v, float3 l) {
        return D_GGX(float3(0, 0, 1), float2(«s.roughness * s.metallic|0.5»)) * l.z;  // mirror
    }
    override Lobes lobes(Surface s, float3 v) { return Lobes(); }
};
struct Banded : IDiffuse {
    float3 eval(Surface s, float3 v, float3 l) {
        return s.base_color / PI * (1 / «int(1.5 * l.z)|(1 + int(1.5 * l.z))»);  // banded
    }
};
struct Cone : ILight {
    [Param3(0, 0, -1, -1, 1)] float3 direction;
    Incident incident(float3 point) {
        let fade = acos(«point.x / 5|clamp(point.x / 5, -1, 1)»);  // cone
        return { -direction, float3(fade), FAR_AWAY };
    }
};
struct Inflate : IDeformer {
    void deform(inout MeshVertex vertex) {
        let away = «normalize|unit»(floor(abs(vertex.position) * float3(9, 0, 9)));  // inflate
        vertex.position += 0.01 * clamp(away, -1, 1);
    }
};
struct Bright : IPixelPass {
    Image radiance;
    float4 shade(Pixel p) {
        return min(exp(«10.0|0.1» * p.xy.y), 1) * radiance[p.xy];  // bright
    }
};
struct Logarithmic : ITonemap {
    static float3 apply(float3 radiance) {
        return 1 + log2(«radiance|radiance + 1e-3») / 10;  // logarithmic
    }
};
struct Counted : IComputePass {
    [format("rgba32f")] WTexture2D<float4> counted;
    void run(Pixel p) {
        counted.Store(p.xy, float4(int(«1e9|1e3» * p.xy.x)));  // counted
    }
};
struct Lobe : IBrdf {
    float3 eval(Surface s, float3 v, float3 l) { return s.base_color * l.z / PI; }
    override float3 sample(Surface s, float3 v, float3 u) {
        return direction_at(sqrt(«0.9|1» - u.y), u.x);  // lobe
    }
};
"""
PLUGIN = """import oneshade as osh
FILE = "planted.slang"
@osh.hookimpl
def oneshade_materials(): return [osh.MaterialType("stripes", FILE, shading="lambert")]
@osh.hookimpl
def oneshade_shading_modes():
    return [osh.ShadingType(name, FILE, exact_lobes=name != "lobe") for name in ("rim", "mirror", "lobe")]
@osh.hookimpl
def oneshade_terms():
    return [osh.TermType("banded", FILE, role="diffuse"), osh.TermType("logarithmic", FILE, role="tonemap")]
@osh.hookimpl
def oneshade_lights(): return [osh.LightType("cone", FILE)]
@osh.hookimpl
def oneshade_deformers(): return [osh.DeformerType("inflate", FILE)]
@osh.hookimpl
def oneshade_passes():
    return [osh.PassType("bright", FILE), osh.PassType("counted", FILE, writes="counted")]
"""
LINES = {line.split()[-1]: number for number, line in enumerate(SOURCE.splitlines(), 1) if "«" in line}
SAID = {
    "stripes": "index 2 is out of bounds",
    "rim": "pow(-",
    "mirror": "in D_GGX",
    "banded": "integer division 1 / 0",
    "cone": "acos(",
    "inflate": "normalize",
    "bright": "overflows",
    "logarithmic": "log2(0.0)",
    "counted": "to int",
}


def written(folder, faulty=True):
    (folder / "planted.slang").write_text(re.sub("«(.*?)\\|(.*?)»", r"\1" if faulty else r"\2", SOURCE))
    (folder / "planted.py").write_text(PLUGIN)
    return str(folder / "planted.py")


def debugged(scene, **options):
    with osh.Renderer("vulkan", antialias=1, **options) as renderer:
        return renderer.debug(scene)


def row(*materials):
    """A ball of each material, a unit apart from x = 0, and each 16 pixels wide."""
    middle = (len(materials) - 1) / 2
    scene = osh.Scene(camera=osh.Camera.orthographic((middle, 0, 5), (middle, 0, 0), height=1))
    scene.options, scene.environment = {"size": (16 * len(materials), 16)}, None
    for x, material in enumerate(materials):
        scene.add(osh.Mesh.sphere(0.45), material, osh.transform((x, 0, 0)))
    return scene


@pytest.mark.parametrize("faulty", [True, False])
def test_each_kind_of_plugin_has_its_fault_named_and_its_twin_has_none(plugin, tmp_path, faulty):
    plugin(written(tmp_path, faulty))
    modes = ("rim", "mirror", osh.Shading("cook_torrance", diffuse="banded"), *["lambert"] * 3)
    scene = row(osh.Material("stripes"), *(osh.Material(shading=each, metallic=0) for each in modes))
    scene.add(osh.Mesh.sphere(0.2).deformed("inflate"), osh.Material(shading="lambert"))
    scene.lights = [osh.Light("cone")]
    options = {"passes": ["bright", "counted"], "tonemap": "logarithmic", "outputs": ("color", "counted")}
    messages = {each.line: each for each in debugged(scene, pipeline="forward", **options)}

    assert set(messages) == {LINES[name] for name in SAID if faulty}
    for name, text in SAID.items() if faulty else ():
        message = messages[LINES[name]]
        assert (message.kind, message.file) == ("undefined", str(tmp_path / "planted.slang"))
        assert text in message.text
        assert message.element if name == "inflate" else message.pixel or name == "banded"
    for ball, name in enumerate(("stripes", "rim", "mirror")) if faulty else ():
        assert {each.pixel[0] // 16 for each in messages[LINES[name]].samples} == {ball}


@pytest.mark.parametrize("faulty", [True, False])
def test_the_path_tracer_names_a_fault_only_for_the_material_that_it_met(plugin, tmp_path, faulty):
    """It runs the code of every material at each surface, on the numbers of the one that is there."""
    plugin(written(tmp_path, faulty))
    scene = row(osh.Material(shading="lambert"), osh.Material(shading="lobe"))
    scene.environment = osh.Environment.uniform((1, 1, 1))
    messages = debugged(scene, pipeline="path", samples=2, bounces=1)
    assert [each.line for each in messages] == [LINES["lobe"]] * faulty
    assert all("sqrt(-" in each.text for each in messages)


def test_helper_invocations_give_no_finding(plugin):
    source = """struct Inside : IMaterial {
        Point point;
        void describe(inout Surface s) { s.base_color = sqrt(1 - abs(point.position.x) / EDGE); }
    };"""
    offers = [
        osh.MaterialType(f"m{n}", source.replace("EDGE", n), struct="Inside", shading="unlit") for n in "12"
    ]
    plugin(type("Plugin", (), {"oneshade_materials": osh.hookimpl(lambda self: offers)})())
    # The square ends in the middle of quads of pixels, whose other halves lie at x = ±1.5 and shade too.
    scene = osh.Scene(camera=osh.Camera.orthographic((0, 3, 0), (0, 0, 0), height=4, up=(0, 0, -1)))
    node = scene.add(osh.Mesh.plane(2), osh.Material("m1"))
    assert debugged(scene, size=(4, 4), pipeline="forward") == []
    node.transform = np.diag([2, 1, 2, 1])
    assert [each.count for each in debugged(scene, size=(4, 4), pipeline="forward")] == [8]


def test_check_names_the_line_behind_a_nan(plugin, tmp_path):
    plugin(written(tmp_path))
    arguments = ["check", "mirror", "--backend", "vulkan", "--no-gradients", "--json", tmp_path / "out.json"]
    run = CliRunner().invoke(main, [*map(str, arguments)])
    assert run.exit_code == 1, run.output
    assert f"planted.slang:{LINES['mirror']}: the division 0.0 / 0.0" in run.output
    (result,) = json.loads((tmp_path / "out.json").read_text())
    assert [each["line"] for each in result["findings"]["finite"]["undefined"]] == [LINES["mirror"]]


def test_conform_names_the_line_behind_a_nan(plugin, tmp_path):
    plugin(written(tmp_path))
    files = ["--json", str(tmp_path / "out.json"), "--report", str(tmp_path / "out.html")]
    scene = row(osh.Material(shading="mirror", metallic=0))
    scene.lights = [osh.DirectionalLight((0, 0, -1))]
    case = osh.CaseType("dark mirror", lambda: scene)
    plugin(type("Cases", (), {"oneshade_cases": osh.hookimpl(lambda self: [case])})())
    line = "conform --no-timing --backend vulkan:0 --backend webgpu:0 --only"
    run = CliRunner().invoke(main, [*line.split(), case.name, *files])
    assert run.exit_code == 1, run.output
    for text in (run.output, (tmp_path / "out.html").read_text(encoding="utf-8")):
        assert f"planted.slang:{LINES['mirror']}: undefined: the division 0.0 / 0.0" in text
    (case,) = json.loads((tmp_path / "out.json").read_text())["cases"]
    assert [each["line"] for each in case["undefined"]] == [LINES["mirror"]]
