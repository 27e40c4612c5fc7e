"""`oneshade compile --function`, judged by other compilers and engines."""

import functools
import http.server
import os
import re
import subprocess
import threading
import warnings
from pathlib import Path

import msgspec
import numpy as np
import pytest
from click.testing import CliRunner

import oneshade as osh
from lab_driver import chromium
from oneshade import registry
from oneshade.cli import main
from oneshade.device import (
    BufferRange,
    ComputePass,
    ComputePipeline,
    Dispatch,
    Format,
    Gpu,
    ReadBuffer,
    Usage,
)
from oneshade.export import LANGUAGES, export_function
from oneshade.physics import directions
from oneshade.pipeline import Source, Unit

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
THREE = EXAMPLES / "threejs"
PLUGINS = ("minnaert.py", "checker.py", "spherical_gaussian.py", "toon.py", "gooch.py")
PLUGINS += ("ramp.py", "matcap.py", "worn_paint.py", "frosted_glass.py")
THIN_FILM = "thin_film/src/oneshade_thin_film/__init__.py"
COLOR = (0.8, 0.3, 0.1)
V, L = (
    directions([0.9, 0.6, 0.3, 0.5], [0, 70, 200, 10]),
    directions([0.8, 0.5, 0.9, -0.5], [170, 260, 0, 190]),
)

# Whatever GLSL ES lacks, names that other languages keep, and a name that the material has too.
AWKWARD = """
struct Band { float2 edges[2]; float3 tint; };
static const Band BANDS[2] = {
    { { { 0, 0.5 }, { 1, 2 } }, { 1, 0, 0 } }, { { { 0.5, 1 }, { 3, 4 } }, { 0, 1, 1 } }
};

float3 brdf(Surface s) { return s.base_color; }

struct Awkward : IBrdf
{
    [Param(0.5, 0, 1)] float filter;
    [Param(0.25, 0, 1)] float2 roughness;
    Table1D ramp;

    float3 eval(Surface s, float3 v, float3 l)
    {
        let cell = select(v.xy > 0, int2(0, 1), int2(1, 0));
        var sum = mul(float2x3(v, l), float3(filter)).xyx * ramp.sample(l.z).rgb;
        [unroll]
        for (uint i = 0; i < 2; i++)
            sum += BANDS[i].tint * BANDS[cell.x].edges[i].y * roughness[i];
        return abs(mad(sum, brdf(s), fmod(v, 0.3)) + saturate(sign(l.x)) + log10(1 + rcp(v.z)));
    }
};
"""


class Plugin:
    @osh.hookimpl
    def oneshade_shading_modes(self):
        restless = "static float gain = 2;\n" + AWKWARD.replace("Awkward", "Restless").replace(
            "abs(", "gain++ * abs("
        )
        return [osh.ShadingType("awkward", AWKWARD), osh.ShadingType("restless", restless)]


@pytest.fixture(scope="module")
def models():
    """Each as a material and a mode, by a name that serves as its prefix."""
    added = [osh.register(EXAMPLES / file) for file in (*PLUGINS, THIN_FILM)]
    plain = osh.Material(base_color=COLOR, metallic=0.5, roughness=0.4)
    found = {f"mode_{name}": (plain, name) for name in registry.shading_modes}
    found |= {name: (osh.Material(name), None) for name in ("pbr", "openpbr", "checker", "worn_paint")}
    found["layers"] = (
        plain.copy(clearcoat=1, sheen_color=COLOR, anisotropy=0.5),
        "cook_torrance:fresnel=thin_film",
    )
    found["tabled"] = plain, "cook_torrance:distribution=beckmann,fresnel=spherical_gaussian"
    found["mapped"] = plain.copy(base_color_map=[[0.5]], roughness_map=[[0.5]]), None
    added.append(osh.register(Plugin()))
    found["awkward"] = plain, osh.Shading("awkward", ramp=[0.25, 1, 0.5])
    yield found
    for each in added:
        osh.unregister(each)


def exported(models, language):
    """All the models' code as one text, and the texels of those that have tables."""
    code, tables = [], {}
    for name, (material, mode) in models.items():
        with warnings.catch_warnings():
            warnings.simplefilter("error", osh.OneshadeWarning)
            warnings.filterwarnings("ignore", "The mode is stylised|A function samples no maps")
            if name == "openpbr":
                warnings.filterwarnings("ignore", "The function's structs nest")
            text, *texels = export_function(material, language, mode, prefix=f"{name}_").values()
        code.append(text.decode())
        if texels:
            tables[name] = np.frombuffer(texels[0], np.uint32).reshape(-1, 2048, 4)
    return "\n".join(code), tables


@pytest.mark.parametrize(
    ("language", "version"), [("essl", "300 es"), ("glsl", "330 core"), ("glsl", "460"), ("hlsl", "")]
)
def test_glslang_accepts_them_all_in_one_shader(models, tmp_path, language, version):
    code, _ = exported(models, language)
    total = " + ".join(f"{name}_brdf({name}_defaults(), v, v.zyx)" for name in models)
    if language == "hlsl":
        code += f"float3 main(float3 v : TEXCOORD0) : SV_Target {{ return {total}; }}"
        options = ["-D", "-V", "-Od", "-e", "main", "--auto-map-bindings", "-o", tmp_path / "out.spv"]
    else:
        code, options = (
            f"#version {version}\n{code}in vec3 v; out vec3 sum; void main() {{ sum = {total}; }}",
            [],
        )
    (tmp_path / "all.frag").write_text(code)
    done = subprocess.run(
        ["glslangValidator", *options, tmp_path / "all.frag"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
    assert "WARNING" not in done.stdout


def run_wgsl(backend, code, calls, tables):
    """The value of each call at each pair of directions. Slang gives only the layout of the bindings."""
    textures = "".join(f"Texture2D<uint4> {name};" for name in tables)
    uses = "".join(f" + {name}[uint2(0)]" for name in tables)  # Only what is used is bound.
    layout = Source(
        f"RWStructuredBuffer<float4> io; {textures}"
        f'[shader("compute")] [numthreads(1, 1, 1)] void compute() {{ io[0] = 0{uses}; }}'
    )
    for index, name in enumerate(tables, 1):
        code = code.replace(f"@binding(0) var {name}_tables", f"@binding({index}) var {name}_tables")
    lines = "".join(f"io[{len(V) * (2 + n)} + i] = vec4f({call}, 0);" for n, call in enumerate(calls))
    code += f"""
        @group(0) @binding(0) var<storage, read_write> io: array<vec4f>;
        @compute @workgroup_size(1) fn compute(@builtin(global_invocation_id) id: vec3u) {{
            let i = id.x; let v = io[i].xyz; let l = io[{len(V)} + i].xyz; {lines}
        }}"""
    rows = np.zeros((2 + len(calls), len(V), 4), np.float32)
    rows[:2, :, :3] = V, L
    with Gpu(backend) as gpu:
        program = gpu.compile(Unit((layout,), ("compute",)))
        program = msgspec.structs.replace(program, code=code.encode(), key=str(hash(code)))
        io = gpu.buffer(rows, Usage.STORAGE)
        bound = {"io": io} | {name: gpu.texture(texels, Format.RGBA32U) for name, texels in tables.items()}
        work = Dispatch(ComputePipeline(program), gpu.bind_all(program, {"globals": bound}), (len(V), 1, 1))
        read = gpu.run([ComputePass("calls", (work,)), ReadBuffer("io", BufferRange(io, 0, rows.nbytes))])
    return read.arrays["io"].view(np.float32).reshape(rows.shape)[2:, :, :3]


@pytest.mark.parametrize(
    ("engine", "names"), [("browser", ["awkward"]), ("webgpu", ["pbr", "layers", "tabled", "mode_minnaert"])]
)
def test_wgsl_is_valid_and_equals_osh_brdf(models, engine, names):
    """The browser's Tint checks every function, whichever of them are called."""
    code, tables = exported(models, "wgsl")
    assert {"layers", "tabled", "awkward"} <= tables.keys()
    calls = [f"{name}_brdf({name}_defaults(), v, l)" for name in names]
    for name, values in zip(names, run_wgsl(engine, code, calls, tables), strict=True):
        material, mode = models[name]
        np.testing.assert_allclose(values, osh.brdf(material, V, L, mode, uv=(0, 0)), 1e-4, err_msg=name)


def test_fields_are_the_parameters(models):
    code, tables = exported({name: models[name] for name in ("awkward", "checker", "worn_paint")}, "wgsl")
    code += """
        fn edited(v: vec3f, l: vec3f) -> vec3f {
            var p = awkward_defaults();
            p.base_color.g = 1; p.filter_ = 0.9; p.mode_roughness = vec2f(0.1, 0.7);
            return awkward_brdf(p, v, l);
        }
        fn dark_square(v: vec3f, l: vec3f) -> vec3f {
            var p = checker_defaults();
            p.point_uv = vec2f(0.2, 0.1);
            return checker_brdf(p, v, l);
        }
        fn worn(v: vec3f, l: vec3f, wear: f32) -> vec3f {
            var p = worn_paint_defaults();
            p.mesh_wear = wear; p.point_object_position = vec3f(0.025);
            return worn_paint_brdf(p, v, l);
        }"""
    calls = ["edited(v, l)", "dark_square(v, l)", "worn(v, l, 0)", "worn(v, l, 1)"]
    edited, dark, painted, bare = run_wgsl("webgpu", code, calls, tables)
    assert not np.allclose(bare, painted, 0.1)
    mode = osh.Shading("awkward", ramp=[0.25, 1, 0.5], filter=0.9, roughness=(0.1, 0.7))
    np.testing.assert_allclose(edited, osh.brdf(osh.Material(base_color=(0.8, 1, 0.1)), V, L, mode), 1e-5)
    np.testing.assert_allclose(dark, osh.brdf("checker", V, L, uv=(0.2, 0.1)), 1e-5)


def test_maps_are_fields_that_start_as_their_means():
    colors, tilted = np.float32([[(1, 0, 0), (0, 0.5, 0)]]), np.float32([[(0.6, 0.45, 0.9)]])
    material = osh.Material(base_color_map=osh.Image(colors, "wood.exr"), normal_map=tilted)
    with pytest.warns(osh.OneshadeWarning, match=r"(?s)base_color_map: .*'wood\.exr'.*normal_map"):
        (code,) = map(bytes.decode, export_function(material, "wgsl").values())
    assert "p.base_color_map: The image 'wood.exr', which is linear" in code
    code += """
        fn red(v: vec3f, l: vec3f) -> vec3f {
            var p = osh_defaults();
            p.base_color_map = vec4f(1, 0, 0, 1);
            return osh_brdf(p, v, l);
        }"""
    mean, red = run_wgsl("webgpu", code, ["osh_brdf(osh_defaults(), v, l)", "red(v, l)"], {})
    # The device holds texels as float16.
    np.testing.assert_allclose(mean, osh.brdf(material, V, L, uv=(0.5, 0.5)), 1e-2, 1e-5)
    np.testing.assert_allclose(red, osh.brdf(material, V, L, uv=(0.25, 0.5)), 1e-2, 1e-5)


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_default_needs_no_resource_and_declares_only_prefixed_names(language):
    (code,) = map(bytes.decode, export_function(osh.Material(), language, prefix="my").values())
    assert not re.search(r"uniform|buffer|exture|@binding|register", code)
    declared = re.findall(r"^(?:struct|fn|\w+) (\w+)(?:\(|$)", code, re.MULTILINE)
    assert {"myParameters", "mydefaults", "mybrdf", "myD_GGX"} <= set(declared)
    assert all(name.startswith("my") for name in declared)


def test_metal_takes_its_tables_as_an_argument(models):
    code, _ = exported({"tabled": models["tabled"]}, "metal")
    assert "tabled_brdf(tabled_Parameters p, float3 v, float3 l, texture2d<uint> tables)" in code


def test_what_a_function_cannot_hold_is_named(models):
    with pytest.raises(osh.Error, match="global variable 'gain'"):
        export_function(osh.Material(), "metal", "restless")
    with pytest.warns(osh.OneshadeWarning, match="stylised"):
        export_function(osh.Material(), "essl", "toon")


READ_BACK = """async (size) => {
    const THREE = await import("three");
    const { renderer, scene, camera } = await import("./main.js");
    const target = new THREE.WebGLRenderTarget(size, size, { type: THREE.FloatType });
    renderer.setRenderTarget(target);
    return [null, new THREE.MeshNormalMaterial()].map((material) => {
        scene.overrideMaterial = material;
        renderer.render(scene, camera);
        const pixels = new Float32Array(4 * size * size);
        renderer.readRenderTargetPixels(target, 0, 0, size, size, pixels);
        return [...pixels];
    });
}"""

COMPILE = """(code) => {
    const gl = document.createElement("canvas").getContext("webgl2");
    const shader = gl.createShader(gl.FRAGMENT_SHADER);
    gl.shaderSource(shader, code);
    gl.compileShader(shader);
    return gl.getShaderParameter(shader, gl.COMPILE_STATUS) ? "" : gl.getShaderInfoLog(shader);
}"""


def assert_page_shows(page, material, mode):
    """Normals are read from the page too, since rounded vertices tilt those at the sphere's rim."""
    drawn, normals = np.reshape(page.evaluate(READ_BACK, 64), (2, -1, 4))[..., :3]
    normals, light = 2 * normals - 1, np.array([-0.5, 0.6, 0.6])
    lit = (normals[:, 2] > 0.01) & (normals @ light > 0.01)
    n = normals[lit]
    t = np.cross((0, 1, 0), n) / np.hypot(n[:, :1], n[:, 2:])
    frames = np.stack([t, np.cross(n, t), n], 1)
    expected = osh.brdf(osh.Material.parse(material), frames[..., 2], frames @ light, mode)
    assert lit.mean() > 0.4
    np.testing.assert_allclose(drawn[lit], np.pi * expected, rtol=0.01, err_msg=mode)


@pytest.mark.skipif(not (THREE / "node_modules").is_dir(), reason="./run test installs three.js")
def test_three_js_draws_what_osh_brdf_gives_and_webgl_accepts_them_all(models, tmp_path):
    for file in ("index.html", "main.js", "node_modules"):
        (tmp_path / file).symlink_to(THREE / file)
    files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), files) as server, chromium(webgl=True) as browser:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            page, file = browser.new_page(), tmp_path / "brdf.essl"
            page.on("console", lambda message: print(message.text))
            for material, mode in [
                ("pbr:base_color=0.1,0.3,0.9", "minnaert"),
                ("pbr:base_color=0.8,0.3,0.1", "cook_torrance:distribution=beckmann"),
                ("conductor", None),  # It has no base colour.
            ]:
                arguments = ["compile", material, "--function", "-o", str(file)]
                assert CliRunner().invoke(main, arguments + ["--shading", mode] * bool(mode)).exit_code == 0
                os.utime(file, (1e9, 1e9))  # A browser keeps a file this old for long.
                page.goto(f"http://127.0.0.1:{server.server_port}/")
                assert_page_shows(page, material, mode)
            file.write_text("not a shader")
            page.reload()
            page.get_by_text("WebGL rejects brdf.essl").wait_for()
            # OpenPBR nests its structs too deep for WebGL, as its export warns.
            code, _ = exported({name: each for name, each in models.items() if name != "openpbr"}, "essl")
            assert page.evaluate(COMPILE, f"#version 300 es\n{code}void main() {{}}") == ""
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--function", "-o", "a.spv"], "only without --function"),
        (["-o", "a.essl"], "only with --function"),
        (["--function", "--lights", "2"], "no --lights"),
        (["--prefix", "a_"], "goes with --function"),
        (["--function", "--prefix", "1; evil"], "must be a letter"),
        (["--function", "--prefix", "gl_"], "GLSL keeps"),
        (["lambrt", "--function"], "Did you mean 'lambert'"),
        (["lambert", "--shading", "phong"], "a shading mode already"),
    ],
)
def test_bad_input_is_status_2_and_writes_nothing(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["compile", *arguments])
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert message in result.output
