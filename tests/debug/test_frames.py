"""Debug builds of frames: who speaks, at which pixel, and what is left undisturbed."""

import contextlib
import json
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner

import oneshade as osh
from oneshade.cli import main
from oneshade.device import Gpu
from oneshade.render import option_names

pytestmark = pytest.mark.slow

SOURCE = """struct Tagged : IMaterial {
    [Param(0, 0, 9)] float tag;
    void describe(inout Surface s) {
        print("material {} for (ever)", tag);
        for (int i = 0; i < 2; i++) { print("turn {}", i); }
        assert(tag < 5, "tag {}", tag);
        s.roughness = tag / 10;
    }
};
struct Matte : IBrdf {
    float3 eval(Surface s, float3 v, float3 l) {
        print("mode {}", s.roughness);
        return s.base_color * l.z / PI;
    }
};
struct Above : ILight {
    [Param3(0, -1, 0, -1, 1)] float3 direction;
    [Color(1, 1, 1)] float3 color;
    Incident incident(float3 point) {
        printf("light %.1f", point.y);
        return { -direction, color, FAR_AWAY };
    }
};
struct Copy : IPixelPass {
    Image radiance;
    float4 shade(Pixel p) { print("pass {}", p.xy); return radiance[p.xy]; }
};
struct Lift : IDeformer {
    [Param(0.5, 0, 1)] float by;
    void deform(inout MeshVertex vertex) { print("deformer {}", vertex.index); vertex.position.y += by; }
};
struct Flat : IDistribution {
    float eval(float3 h, float2 alpha) { print("term"); return h.z > 0 ? 1 / PI : 0; }
};"""
# Where the host's half is the subject. This backend compiles sooner, as it looks for no undefined results.
ON_WEBGPU = pytest.mark.parametrize("backend", ["webgpu"])
CAMERA = osh.Camera.orthographic((0, 3, 0), (0, 0, 0), height=2, up=(0, 0, -1))


def plugins(source):
    offers = {
        "materials": osh.MaterialType("tagged", source),
        "shading_modes": osh.ShadingType("matte", source),
        "lights": osh.LightType("above", source),
        "passes": osh.PassType("copy", source),
        "deformers": osh.DeformerType("lift", source),
        "terms": osh.TermType("flat", source, role="distribution"),
    }
    return SimpleNamespace(**{f"oneshade_{k}": osh.hookimpl(lambda v=v: [v]) for k, v in offers.items()})


@pytest.fixture
def scene(plugin):
    """16x16 pixels of floor with the tag 1, and half a metre above its middle, 8x8 with the tag 2."""
    plugin(plugins(SOURCE))
    return steps()


def steps():
    scene = osh.Scene()
    scene.camera, scene.lights = CAMERA, [osh.Light("above")]
    scene.add(osh.Mesh.plane(2), osh.Material("tagged", tag=1))
    scene.add(osh.Mesh.plane(1).deformed("lift"), osh.Material("tagged", tag=2))
    return scene


@pytest.fixture
def configured(shared_renderer, backend):
    def configure(**options):
        usual = {"size": (16, 16), "shading": "matte", "antialias": 1, "pipeline": "forward"}
        shared_renderer(backend).configure(**dict.fromkeys(option_names()) | usual | options)
        return shared_renderer(backend)

    return configure


def texts(messages):
    return [each.text for each in messages]


@pytest.mark.parametrize(("pipeline", "antialias"), [("forward", 1), ("deferred", 1), ("deferred", 4)])
def test_a_pixel_has_the_messages_of_the_surface_seen_there_in_order(scene, configured, pipeline, antialias):
    renderer = configured(pipeline=pipeline, antialias=antialias, passes="copy")
    for pixel, tag, height in [((9, 6), 2, 0.5), ((1, 14), 1, 0.0)]:
        messages = renderer.debug(scene, pixel=pixel)
        material = [f"material {tag}.0 for (ever)", "turn 0", "turn 1"]
        lit = [f"light {height}", f"mode 0.{tag}", f"pass {pixel}"]
        assert [text.replace("-0.0", "0.0") for text in texts(messages)] == material + lit
        assert {(each.kind, each.count, each.pixel, each.file) for each in messages} == {
            ("print", 1, pixel, __file__)
        }


def test_a_whole_frame_is_counted_and_cached_work_speaks_every_time(scene, configured):
    renderer = configured(passes="copy")
    picture = renderer.render(scene).color
    for _ in range(2):
        messages = renderer.debug(scene)
        assert [each.element for each in messages[0].samples] == [(0,), (1,), (2,), (3,)]
        counts = {each.text.split()[0]: each.count for each in messages}
        shaded = 16 * 16 + 8 * 8  # Helper invocations along the triangles' diagonals are not among them.
        each = dict.fromkeys(("material", "light", "mode"), shaded)
        assert counts == each | {"deformer": 4, "turn": 2 * shaded, "pass": 16 * 16}
    np.testing.assert_array_equal(renderer.render(scene).color, picture)


@ON_WEBGPU
def test_a_flood_at_a_pixel_keeps_its_start_and_its_count(plugin, configured):
    loop = 'for (int i = 0; i < 5000; i++) { print("{} {}", i, float4x4(i)); print("{}", float4x4(i)); }'
    plugin(plugins(SOURCE.replace("s.roughness = tag", f"{loop} s.roughness = tag")))
    messages = configured().debug(steps(), pixel=(1, 1))
    assert [each.values[0] for each in messages[3:13:2]] == [0, 1, 2, 3, 4]
    assert len(messages) < 2000 and sum(each.count for each in messages) == 3 + 10_000 + 2
    explained = configured().debug(steps(), pixel=(1, 1), explain=True)
    assert sum(" adds (" in each.text for each in explained) == 3


@ON_WEBGPU
def test_a_term_speaks_in_its_table_every_time(scene, configured):
    renderer = configured(shading=osh.Shading("cook_torrance", distribution="flat"))
    (first,), (second,) = ([each for each in renderer.debug(scene) if each.text == "term"] for _ in range(2))
    assert first.count == second.count > 48 * 48
    assert first.pixel is not None


@ON_WEBGPU
def test_history_goes_on_after_a_debug_frame(scene, configured):
    renderer = configured(outputs=("color", "velocity"))
    renderer.render(scene)
    scene.nodes[0].transform = osh.transform((0.25, 0, 0))
    renderer.debug(scene, pixel=(0, 0))
    assert abs(renderer.render(scene).velocity[1, 8]).max() == pytest.approx(2, abs=1e-3)


def test_the_path_tracer_speaks_for_each_path_through_a_pixel(scene, configured):
    messages = configured(pipeline="path", samples=3, bounces=0).debug(scene, pixel=(9, 6))
    assert texts(messages).count("material 2.0 for (ever)") >= 3
    assert {text for text in texts(messages) if text.startswith("mode")} == {"mode 0.2"}
    assert {each.pixel for each in messages} == {(9, 6)}


def test_an_ordinary_frames_shaders_are_the_same_without_them(plugin, backend, monkeypatch):
    created, real = [], Gpu.submit

    def submit(gpu, recording):
        programs = [each.program for each in recording.needs() if hasattr(each, "program")]
        created[-1].extend((each.code, each.key in gpu._channel.guarded) for each in programs)
        return real(gpu, recording)

    monkeypatch.setattr(Gpu, "submit", submit)
    silent = re.sub(r'(for \(int i.*\}|(printf?|assert)\([^"]*"[^"]*"[^;]*;)', "", SOURCE)
    assert "print" not in silent
    for source in (SOURCE, silent):
        created.append([])
        registered = osh.register(plugins(source))
        try:
            with osh.Renderer(backend, size=(16, 16), shading="matte", passes="copy") as renderer:
                renderer.render(steps())
        finally:
            osh.unregister(registered)
    assert len(created[0]) >= 3
    assert created[0] == created[1]


@ON_WEBGPU
def test_gradients_pass_through_code_that_prints(scene, configured):
    renderer = configured(outputs="radiance")
    (gradient,) = renderer.backward(scene, np.ones((16, 16, 3)), [(scene.lights[0], "color")])
    assert gradient[1] == pytest.approx(16 * 16 / np.pi, rel=1e-3)


@pytest.mark.parametrize(("backend", "pipeline"), [("vulkan", "forward"), ("webgpu", "deferred")])
def test_what_the_lights_add_is_the_pixels_radiance(configured, pipeline):
    scene, materials = osh.Scene(), [osh.Material("pbr", name=name, emissive=(0.1, 0, 0)) for name in "ab"]
    scene.add([(osh.Mesh.sphere(0.5), materials[0]), (osh.Mesh.plane(2), materials[1])], name="both")
    scene.camera, scene.environment = CAMERA, osh.Environment.uniform(0.3)
    scene.lights = [
        osh.PointLight((0, 2, 1), color=(0, 1, 0), intensity=5, range=9),
        osh.DirectionalLight((0.2, -1, 0), color=(0, 0, 1)),
    ]
    renderer = configured(pipeline=pipeline, shading="blinn_phong", outputs="radiance", antialias=4)
    for pixel in [(x, 7) for x in range(4, 12)]:  # Each holds several triangles.
        assert sum(" adds " in each.text for each in renderer.debug(scene, pixel=pixel, explain=True)) == 4
    messages = renderer.debug(scene, pixel=(2, 4), explain=True)
    assert "name='b'" in messages[0].text and "both" in messages[0].text
    added = {each.text.partition(" adds")[0]: each.values for each in messages if " adds " in each.text}
    green, blue = (added.pop(repr(light))[1] for light in scene.lights)
    assert green[1] > 0 == green[2] and blue[2] > 0 == blue[1]
    total = np.sum([green, blue, added["emission"][0], added["the environment"][0]], 0)
    # A frame's radiance is stored as float16.
    np.testing.assert_allclose(total, renderer.render(scene).radiance[4, 2], rtol=1e-3)


@ON_WEBGPU
def test_what_paths_bring_from_each_light_is_the_pixels_radiance(scene, configured):
    scene.lights = [osh.Light("above", color=color) for color in [(1, 0, 0), (0, 0, 0.5)]]
    renderer = configured(pipeline="path", samples=70, size=(1280, 720))
    messages = renderer.debug(scene, pixel=(640, 360), explain=True)
    added = [each.values[0] for each in messages if " adds " in each.text]
    # The top step is white, faces both lights, and sees only the sky.
    np.testing.assert_allclose(added[:3], np.divide([(1, 0, 0), (0, 0, 0.5), (0, 0, 0)], np.pi), rtol=1e-4)
    assert messages[-1].values[0] == pytest.approx(np.sum(added, 0))


def test_a_vertex_shader_speaks_or_is_said_not_to(plugin, tmp_path, configured, backend):
    example = (Path(__file__).parents[2] / "examples/overdraw.py").read_text()
    (tmp_path / "p.py").write_text(example.replace("return mesh_v", "assert(instance > 9); return mesh_v"))
    plugin(tmp_path / "p.py")
    with contextlib.nullcontext() if backend == "vulkan" else pytest.warns(match="vertex shader 'vertex'"):
        messages = configured(pipeline="overdraw", shading=None).debug(osh.load("sphere"))
    assert texts(messages) == ["instance > 9"] * (backend == "vulkan")


@ON_WEBGPU
def test_a_deformer_that_stops_the_frame_is_heard_though_a_pixel_was_asked_for(plugin, configured):
    plugin(plugins(SOURCE.replace("position.y += by", "position.y += sqrt(-by)")))
    with pytest.warns(match="not finished"):
        assert texts(configured().debug(steps(), pixel=(8, 8), explain=True)) == ["deformer 0"]


@ON_WEBGPU
def test_the_command_exits_with_1_on_a_failed_assertion(scene, backend):
    def run(tag, *more):
        options = ["--material", f"tagged:tag={tag}", "--size", "16x16", "--shading", "matte"]
        return CliRunner().invoke(main, ["debug", "sphere", "--backend", backend, *options, *more])

    sound, failed = run(1, "--pixel", "8,8"), run(7, "--pixel", "8,8", "--json")
    assert (sound.exit_code, failed.exit_code, run(1, "--pixel", "16,0").exit_code) == (0, 1, 2)
    assert "print: turn 1 [pixel 8,8]" in sound.stdout and "Surface: base_color" in sound.stdout
    assert [each["text"] for each in json.loads(failed.stdout) if each["kind"] == "assert"] == [
        "tag < 5: tag 7.0"
    ]
