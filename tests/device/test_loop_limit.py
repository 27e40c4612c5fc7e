"""Lavapipe ends loops early, in silence. Wherever a plugin meets that, an error names the plugin."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import oneshade as osh
from oneshade import device
from oneshade.errors import LoopLimitError
from oneshade.pipeline import Source, Unit

pytestmark = pytest.mark.slow

TOO_MANY = 90_000
# `one()` is 1 after all of its turns, and less if they are cut short.
ONE = """[Param(4, 1, 1e6)] float turns;
    float one() { float sum = 0; for (int i = 0; i < int(turns); i++) sum += 1; return sum / turns; }"""
PLUGINS = {
    "shading_modes": osh.ShadingType(
        "slow_mode",
        f"""struct SlowMode : IBrdf {{ {ONE}
            float3 eval(Surface s, float3 v, float3 l) {{ return one() * s.base_color * l.z / PI; }} }};""",
    ),
    "materials": osh.MaterialType(
        "slow_material",
        f"""struct SlowMaterial : IMaterial {{ {ONE}
            void describe(inout Surface s) {{ s.opacity *= one(); }} }};""",
    ),
    "lights": osh.LightType(
        "slow_light",
        f"""struct SlowLight : ILight {{ {ONE} [Param3(0, 0, -1, -1, 1)] float3 direction;
            Incident incident(float3 point) {{ return {{ -direction, float3(one()), FAR_AWAY }}; }} }};""",
    ),
    "passes": osh.PassType(
        "slow_pass",
        f"""struct SlowPass : IPixelPass {{ {ONE} Image radiance;
            float4 shade(Pixel p) {{ return one() * radiance[p.xy]; }} }};""",
    ),
    "deformers": osh.DeformerType(
        "slow_deformer",
        f"""struct SlowDeformer : IDeformer {{ {ONE}
            void deform(inout MeshVertex vertex) {{ vertex.position *= one(); }} }};""",
    ),
}


@pytest.fixture(scope="module", autouse=True)
def slow_plugins():
    hooks = {f"oneshade_{kind}": osh.hookimpl(lambda each=each: [each]) for kind, each in PLUGINS.items()}
    added = osh.register(SimpleNamespace(**hooks))
    yield
    osh.unregister(added)


@pytest.fixture
def draw(render, shared_renderer, backend):
    if not device.Workarounds.of(shared_renderer(backend).adapter).guard_loops:
        pytest.skip("This driver runs loops to their end.")
    return lambda scene, **options: render(scene, size=(4, 4), outputs="radiance", **options).radiance


def wall(material=None, light=None, mesh=None):
    """A white square that fills the view, lit head-on by an irradiance of 1."""
    scene = osh.Scene(camera=osh.Camera.orthographic((0, 0, 2), (0, 0, 0), height=1))
    scene.lights.append(light or osh.DirectionalLight((0, 0, -1), intensity=1))
    scene.add(mesh or square(), material or osh.Material())
    return scene


def square(z=0):
    corners = [(-1, -1, z), (1, -1, z), (1, 1, z), (-1, 1, z)]
    return osh.Mesh(positions=corners, indices=[(0, 1, 2), (0, 2, 3)], normals=[(0, 0, 1)] * 4)


def mode(turns):
    return osh.Shading("slow_mode", turns=turns)


def cut_out(turns):
    """Its pixels are discarded if the loop is cut."""
    return osh.Material("slow_material", turns=turns, alpha_mode="mask", alpha_cutoff=0.9)


CASES = {
    "slow_mode forward": lambda n: (wall(), {"shading": mode(n), "pipeline": "forward"}),
    "slow_mode deferred": lambda n: (wall(), {"shading": mode(n), "pipeline": "deferred"}),
    "slow_mode traced": lambda n: (wall(), {"shading": mode(n), "pipeline": "path", "samples": 1}),
    "slow_material cut": lambda n: (wall(cut_out(n)), {}),
    "slow_material blended": lambda n: (wall(osh.Material("slow_material", turns=n, alpha_mode="blend")), {}),
    "slow_light": lambda n: (wall(light=osh.Light("slow_light", turns=n)), {}),
    "slow_pass": lambda n: (wall(), {"passes": [osh.Pass("slow_pass", turns=n)]}),
    "slow_deformer": lambda n: (wall(mesh=square().deformed("slow_deformer", turns=n)), {}),
}


@pytest.mark.parametrize("case", CASES)
def test_a_loop_that_is_cut_names_its_plugin_and_the_next_frame_is_right(draw, case):
    def radiance(turns):
        scene, options = CASES[case](turns)
        return draw(scene, **{"shading": "lambert"} | options)

    with pytest.raises(LoopLimitError, match=rf"plugin '{case.split()[0]}' \(at .*test_loop_limit.py:\d+"):
        radiance(TOO_MANY)
    assert radiance(100) == pytest.approx(1 / np.pi, rel=2e-3)  # As a half float holds it.


def test_paths_too_long_for_one_thread_give_the_same_picture(render):
    """Each surface takes some 6,000 turns, and there are more tiles than may pause at once."""
    scene = osh.load("cornell_box")
    scene.lights.append(osh.PointLight((0, 0.2, 0.5)))
    options = {"pipeline": "path", "size": (1, 8 * 260), "samples": 9, "outputs": "radiance"}
    quick, slow = (render(scene, shading=mode(turns), **options).radiance for turns in (1, 2000))
    assert quick.mean() > 0.05 and slow == pytest.approx(quick, rel=1e-5, abs=1e-7)


def test_a_loop_too_long_to_differentiate_names_its_plugin(backend):
    paint = osh.Material()
    with osh.Renderer(backend, size=(4, 4), antialias=1, shading=mode(TOO_MANY)) as renderer:
        with pytest.raises(osh.Error, match="plugin 'slow_mode'"):
            renderer.backward(wall(paint), np.ones((4, 4, 3)), [(paint, "base_color")])
        renderer.shading = mode(5)
        (gradient,) = renderer.backward(wall(paint), np.ones((4, 4, 3)), [(paint, "base_color")])
    assert gradient == pytest.approx(16 / np.pi, rel=1e-3)


def test_a_shadow_map_whose_loops_were_cut_is_not_kept(draw):
    scene = wall(light=osh.DirectionalLight((0, 0, -1), intensity=1, shadows=True))
    scene.add(square(z=3), cut_out(TOO_MANY))  # Behind the camera, so only the shadow map draws it.
    for _ in range(2):
        with pytest.raises(LoopLimitError, match="slow_material"):
            draw(scene, shading="lambert")


@pytest.mark.usefixtures("draw")
def test_a_shader_of_ones_own_is_checked_in_the_files_that_it_imports(backend, tmp_path: Path):
    (tmp_path / "slow.slang").write_text(
        "uint count(uint n) {\nuint sum = 0; while (sum < n) sum++; return sum; }"
    )
    (tmp_path / "main.slang").write_text("""import slow;
        RWStructuredBuffer<uint> words;
        [shader("compute")] [numthreads(1, 1, 1)] void compute() { words[0] = count(words[0]); }""")
    with device.Gpu(backend) as gpu:
        program = gpu.compile(Unit((Source.read(tmp_path / "main.slang"),), ("compute",)))

        def start(turns):
            words = gpu.buffer(np.uint32([turns]), device.Usage.STORAGE)
            return device.Launcher(gpu, "count", program, {"globals": {"words": words}}, words).start(1)

        start(TOO_MANY)  # Nobody reads this one, and it must not fail another.
        long, short = start(TOO_MANY), start(60_000)
        assert short.read().arrays["results"].view(np.uint32)[0] == 60_000
        with pytest.raises(LoopLimitError, match=r"slow\.slang:2"):
            long.read()


@pytest.mark.usefixtures("draw")
def test_a_vertex_shader_is_checked(backend):
    shader = Source("""uniform float turns;
        [shader("vertex")] float4 vertex(uint index : SV_VulkanVertexID) : SV_Position {
            float sum = 0;
            for (int i = 0; i < int(turns) + index; i++) sum += 1;
            return covering_triangle(index) * float4(sum / turns, 1, 1, 1);
        }
        [shader("fragment")] float4 fragment() : SV_Target { return float4(1); }""")
    with device.Gpu(backend) as gpu:
        program = gpu.compile(Unit((shader,), ("vertex", "fragment")))
        target = device.Texture((1, 1), device.Format.RGBA8, device.Usage.ATTACHMENT).level()

        def fill(turns):
            drawn = device.fill_pixels(
                gpu, "fill", program, "fragment", {"globals": {"turns": turns}}, target
            )
            return gpu.run([drawn, device.ReadTexture("pixel", target)]).arrays["pixel"]

        with pytest.raises(LoopLimitError):
            fill(TOO_MANY)
        assert (fill(100) == 255).all()
