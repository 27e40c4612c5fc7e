import json

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import map_coordinates

import oneshade as osh
from oneshade.color import from_srgb
from oneshade.conformance import select
from oneshade.device import Gpu
from oneshade.export import export
from oneshade.pipeline import bind
from oneshade_importers.scene_files import save
from oneshade_slang import Source, Unit

pytestmark = pytest.mark.slow

READER = """
struct Reader : IBrdf
{
    Table1D line;
    Table2D sheet;
    Table3D cube;
    [Param(0, 0, 5)] float which;

    float3 eval(Surface s, float3 v, float3 l)
    {
        let at = l * 1.5 - 0.25;
        let index = int3(floor(at * 4));
        float4 reads[6] = {
            line.sample(at.x), sheet.sample(at.xy), cube.sample(at),
            line.load(index.x), sheet.load(index.xy), cube.load(index)
        };
        return reads[int(which)].rgb * reads[int(which)].a;
    }
};
"""
DYED = """
struct Dyed : IMaterial
{
    Table2D dye;
    void describe(inout Surface s) { s.base_color = dye.load(1, 0).rgb; }
};
"""
GEL = """
struct Gel : ILight
{
    [Param3(0, 0, -1, -1, 1)] float3 direction;
    Table1D gel;
    Incident incident(float3 point) { return { -direction, gel.sample(0.5).rgb, FAR_AWAY }; }
};
"""
SCALED = """
struct Scaled : IPixelPass
{
    Image radiance;
    Table3D gain;
    float4 shade(Pixel p) { return radiance[p.xy] * gain.load(0, 0, 1); }
};
"""
TINT = "struct Tint : IBrdf { Table1D tint; float3 eval(Surface s, float3 v, float3 l) { return %s; } };"


class Tables:
    @osh.hookimpl
    def oneshade_shading_modes(self):
        tint = TINT % "s.base_color * tint.sample(l.z).rgb * l.z / PI"
        return [osh.ShadingType("reader", READER), osh.ShadingType("tint", tint, tables={"tint": [0.5]})]

    @osh.hookimpl
    def oneshade_materials(self):
        return [osh.MaterialType("dyed", DYED, shading="tint")]

    @osh.hookimpl
    def oneshade_lights(self):
        return [osh.LightType("gel", GEL)]

    @osh.hookimpl
    def oneshade_passes(self):
        return [osh.PassType("scaled", SCALED)]


@pytest.fixture(autouse=True)
def _tables(plugin):
    plugin(Tables())


def directions(count=200):
    l = np.random.default_rng(0).normal(size=(count, 3))
    l[:, 2] = abs(l[:, 2])
    return l / np.linalg.norm(l, axis=1, keepdims=True)


def read(backend, which=0, **tables):
    return osh.brdf("pbr", (0, 0, 1), directions(), osh.Shading("reader", which=which, **tables), backend)


@pytest.mark.parametrize(("name", "shape"), [("line", (7,)), ("sheet", (3, 5)), ("cube", (3, 2, 4))])
def test_tables_are_filtered_as_scipy_filters(backend, name, shape):
    values, count = np.random.default_rng(1).uniform(0, 9, (*shape, 3)), len(shape)
    at = (directions() * 1.5 - 0.25)[:, count - 1 :: -1]
    for which, places in ((count - 1, at * shape - 0.5), (count + 2, np.floor(at * 4))):
        expected = [map_coordinates(values[..., c], places.T, order=1, mode="nearest") for c in range(3)]
        assert read(backend, which, **{name: values}) == pytest.approx(np.transpose(expected), abs=2e-5)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (None, (1, 1, 1)),
        ([3], (3, 3, 3)),
        ([[3, 2]], (3, 2, 0)),
        ([[3, 2, 1, 0.5]], (1.5, 1, 0.5)),
        (np.uint8([[255, 51, 0]]), (1, 0.2, 0)),
    ],
)
def test_missing_channels_are_filled_in(backend, line, expected):
    assert read(backend, line=line)[0] == pytest.approx(expected)


@pytest.mark.parametrize("pipeline", ["forward", "deferred", "path"])
def test_every_pipeline_reads_tables_and_sees_their_edits(render, pipeline):
    material, light = osh.Material("dyed", dye=[[0, 0.8]]), osh.Light("gel", gel=[[1, 0, 0], [3, 2, 1]])
    scene = osh.Scene(lights=[light], camera=osh.Camera.orthographic((0, 0, 4), height=2))
    scene.add(osh.Mesh.sphere(), material)
    gain = osh.Pass("scaled", gain=[[[0]], [[np.pi]]])

    def centre(**options):
        options = {"size": (33, 33), "pipeline": pipeline, "passes": [gain]} | options
        return render(scene, **options, **{"samples": 4} if pipeline == "path" else {}).radiance[16, 16]

    assert centre() == pytest.approx(0.8 * 0.5 * np.array([2, 1, 0.5]), rel=0.02)
    material.dye, light.gel = np.full((300, 300), 0.4), [1]
    material.shading = osh.Shading("tint", tint=[[1, 0.5, 0.25]])
    assert centre() == pytest.approx((0.4, 0.2, 0.1), rel=0.02)
    larger = osh.Pass("scaled", gain=np.full((70, 70, 70), 2 * np.pi))
    assert centre(passes=[larger]) == pytest.approx((0.8, 0.4, 0.2), rel=0.02)


def test_tables_that_nothing_uses_make_room(backend):
    """Together they are more than a device holds."""
    for value in range(5):
        assert read(backend, 1, sheet=np.full((1024, 2048, 4), value, np.float32))[0, 0] == value**2


def test_a_kernel_that_reads_no_table_has_no_binding_for_them(backend):
    text = """
    struct Results { RWStructuredBuffer<float> values; };
    ParameterBlock<Results> tables;
    [shader("compute")] [numthreads(1, 1, 1)] void compute() { tables.values[0] = pow5(2.0); }
    """
    with Gpu(backend) as gpu:
        (group,) = gpu.compile(Unit((Source(text),), ("compute",))).groups
    assert (group.index, group.bindings[0].name) == (0, "values")


def test_another_table_compiles_nothing():
    shaders = {bind(osh.Material("dyed", dye=dye)).shader for dye in (None, [[1, 2]], np.ones((9, 4, 3)))}
    assert len(shaders) == 1


def test_images_are_unfolded_and_decoded(tmp_path):
    pixels = np.random.default_rng(2).integers(0, 256, (3, 9, 4), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "strip.png")
    options = osh.Shading("reader", sheet=tmp_path / "strip.png", cube=osh.Image(pixels)).options
    assert options["sheet"].values == pytest.approx(pixels / 255)
    assert options["cube"].values[2, 1, 0] == pytest.approx(pixels[1, 6] / 255)
    for ramp in (pixels[[0, 0]], pixels[[0, 0]].swapaxes(0, 1)):
        line = osh.Shading("reader", line=osh.Texture(ramp, srgb=True)).options["line"]
        assert line.values[:, :3] == pytest.approx(from_srgb(pixels[0, :, :3] / 255), abs=1e-6)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"line": np.ones((2, 2, 2))}, r"line must have shape \(width\) or"),
        ({"line": np.ones((2, 5))}, "1 to 4 channels"),
        ({"line": []}, "no empty axis"),
        ({"line": [1, np.nan]}, "line must be finite"),
        ({"sheet": [[1, 2], [3]]}, "sheet, .* must be an array of numbers"),
        ({"sheet": {}}, "an image or a path"),
        ({"sheet": "absent.npy"}, "Cannot read the table absent.npy"),
        ({"line": osh.Image(np.eye(4))}, "only from left to right"),
        ({"cube": osh.Image(np.eye(4))}, "a strip of N slices"),
    ],
)
def test_a_wrong_table_is_explained(given, message):
    with pytest.raises(osh.Error, match=message):
        osh.Shading("reader", **given)


def test_scene_files_keep_tables(tmp_path):
    random, scene = np.random.default_rng(3), osh.load("sphere")
    Image.fromarray(random.integers(0, 256, (4, 4, 3), np.uint8)).save(tmp_path / "dye.png")
    tint = osh.Shading("tint", tint=random.random(5))
    scene.set_material(osh.Material("dyed", dye=tmp_path / "dye.png", shading=tint))
    scene.lights = [osh.Light("gel", gel=random.random((50, 3)))]
    passes = (osh.Pass("scaled", gain=random.random((3, 4, 5, 2))),)
    save(tmp_path / "shot.toml", scene, "sphere", {"passes": passes})

    loaded = osh.load(tmp_path / "shot.toml")
    assert (loaded.materials[0].dye, loaded.materials[0].shading) == (scene.materials[0].dye, tint)
    assert (loaded.lights[0].gel, loaded.options["passes"]) == (scene.lights[0].gel, passes)
    assert 'dye = "dye.png"' in (tmp_path / "shot.toml").read_text()
    assert len(list((tmp_path / "shot-images").glob("*.npy"))) == 2


def test_automatic_cases_fill_tables_that_have_no_default():
    material, mode, light, image = (
        case.build()[0] for name in ("dyed", "mode/reader", "gel", "scaled") for case in select([name])
    )
    tables = [material.materials[0].dye, mode.materials[0].shading.options["cube"], light.lights[0].gel]
    for table in [*tables, image.options["passes"][0].parameters["gain"]]:
        assert table.values.std() > 0.1


def test_an_export_holds_its_tables():
    dye = np.float32([[[1, 2, 3, 4], [5, 6, 7, 8]]])
    files = export(osh.Material("dyed", dye=dye), "wgsl")
    described = json.loads(files["shader.json"])
    place = next(each["offset"] // 4 for each in described["parameters"] if each["name"] == "dye")
    start, *size = map(int, described["bindings"]["material"]["floats"][place : place + 3])
    cells = np.frombuffer(files["shader.tables.bin"], np.float32).reshape(-1, 4)
    assert size == [2, 1]
    assert (cells[start : start + 2] == dye[0]).all()


def test_the_albedo_of_a_term_follows_its_table(plugin):
    """Multiple scattering makes up what the masking loses, which it can know only from the right table."""

    class Shadowed:
        @osh.hookimpl
        def oneshade_terms(self):
            source = """import oneshade.default_terms;
            struct Shadowed : IMasking {
                Table1D kept;
                float visibility(float3 v, float3 l, float2 alpha) {
                    return SmithGgxCorrelated().visibility(v, l, alpha) * kept.load(1).x;
                }
            };"""
            return [osh.TermType("shadowed", source, role="masking")]

    plugin(Shadowed())
    metal = osh.Material(metallic=1, roughness=0.6)
    for kept in (0.9, 0.5):
        mode = osh.Shading("cook_torrance", masking="shadowed", kept=[0, kept])
        assert osh.albedo(metal, (0.6, 0, 0.8), mode) == pytest.approx(1, abs=0.01)
