import numpy as np
import pytest
from scipy.ndimage import map_coordinates

import oneshade as osh
from oneshade.device import Gpu
from oneshade_slang import Source, Unit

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
