"""Shaders as an engine has them, with registers, semantics and no attributes, bind and link everywhere."""

import numpy as np
import pytest

import oneshade as osh
from oneshade import device
from oneshade.device import Format, Gpu, Usage, VertexFormat
from oneshade_slang import CompileError, Source, Unit, compile_unit

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["vulkan", "webgpu", "browser"])
def gpu(request):
    with Gpu(request.param) as opened:
        yield opened


def compiled(gpu, text, *entries):
    return gpu.compile(Unit((Source(text, "engine.hlsl"),), entries))


def dispatch(gpu, program, **groups):
    work = device.Dispatch(device.ComputePipeline(program), gpu.bind_all(program, groups), (1, 1, 1))
    gpu.run([device.ComputePass("work", (work,))])


def read(gpu, source):
    if isinstance(source, device.Texture):
        return gpu.run([device.ReadTexture("all", source.level())]).arrays["all"]
    whole = device.BufferRange(source, 0, source.size)
    return gpu.run([device.ReadBuffer("all", whole)]).arrays["all"].view(np.float32)


def draw(gpu, program, formats=(Format.RGBA32F,), values=None, layouts=(), buffers=(), depth=None):
    """Each target's one pixel, which starts as nines, after one triangle."""
    targets = tuple(map(device.ColorTarget, formats))
    state = depth and device.DepthState("always")
    pipeline = device.RasterPipeline(program, vertex_layouts=layouts, targets=targets, depth=state)
    pixels = [device.Texture((1, 1), format, Usage.ATTACHMENT) for format in formats]
    colors = tuple(device.Attachment(pixel.level(), (9, 9, 9, 9)) for pixel in pixels)
    triangle = device.Draw(pipeline, gpu.bind_all(program, {"globals": values}), 3, vertex_buffers=buffers)
    gpu.run([device.RenderPass("draw", colors, (triangle,), depth and device.Attachment(depth.level()))])
    return [read(gpu, pixel)[0, 0].tolist() for pixel in pixels]


UNUSED = "".join(f"Texture2D idle{n} : register(t0); RWStructuredBuffer<int> spare{n};" for n in range(17))
REGISTERS = """
#define SLOT(kind, n) register(kind##n, space7)
struct Light { float3 color; float power; Texture2D<float> cookie; };
cbuffer Frame : register(b0) { float time : packoffset(c1); float4x4 unread; float2 jitter;
    column_major float2x3 columns; };
ConstantBuffer<Light> light : register(b0, space1);
[[vk::push_constant]] ConstantBuffer<Light> pushed;
Texture2D albedo : register(t0);
SamplerState bilinear : register(s0);
[[vk::binding(0, 9)]] StructuredBuffer<float> given;
[[vk::binding(5000)]] ByteAddressBuffer raw : SLOT(t, 0);
RWStructuredBuffer<float> found : register(u0);
uniform float loose, ignored;
Texture1D line; Texture2D many[4]; Sampler2D combined; Buffer<float> typed;
ParameterBlock<Light> a, b, c, d, last;

float4 look(Texture2D image, SamplerState filter) { return image.SampleLevel(filter, 0.5, 0); }

[numthreads(1, 1, 1)]
void CSMain(uint3 id : SV_DispatchThreadID, uniform float steps[2], uniform StructuredBuffer<float> more)
{
    found[id.x] = time + jitter.y * columns[0][2];
    found[1] = light.power + light.cookie.Load(0);
    found[2] = pushed.color.z;
    found[3] = look(albedo, bilinear).x;
    found[4] = given[0] + raw.Load<float>(4);
    found[5] = loose;
    found[6] = steps[1] + more[0];
    found[7] = last.power;
}"""


def test_registers_constant_buffers_and_parameters_are_bound_by_name(gpu):
    program = compiled(gpu, UNUSED + REGISTERS)
    numbers, found = gpu.buffer(np.float32([100, 200]), Usage.STORAGE), device.Buffer(32, Usage.STORAGE)
    values = {
        "light": {"power": 3, "cookie": gpu.texture([[30]], Format.R32F)},
        "pushed.color": (0, 0, 4),
        "albedo": gpu.texture([[4, 6]], Format.R16F),
        "bilinear": device.Sampler(),
        "loose": 6,
        "steps": [0, 7],
        "found": found,
    } | dict.fromkeys(["given", "raw", "more"], numbers)
    frame = {"time": 1, "jitter": (0, 2), "columns": [(1, 3, 5), (7, 8, 9)]}
    for given in ({"Frame": frame}, frame):
        dispatch(gpu, program, globals=values | given, last={"power": 8})
        assert read(gpu, found).tolist() == [11, 33, 4, 5, 300, 6, 107, 8]
    with pytest.raises(osh.Error, match=r"'Frame\.time' has no value"):
        dispatch(gpu, program, globals=values, last={"power": 8})


def test_bindings_serve_programs_that_use_a_block_differently(gpu):
    text = """StructuredBuffer<float> given; RWStructuredBuffer<float> found;
        [numthreads(1, 1, 1)] void filter() { found[0] = 1; }
        [numthreads(1, 1, 1)] void add() { found[0] += given[0]; }"""
    start, add = compiled(gpu, text, "filter"), compiled(gpu, text, "add")
    found = device.Buffer(4, Usage.STORAGE)
    shared = gpu.bind(start.groups[0], {"given": gpu.buffer(np.float32([2]), Usage.STORAGE), "found": found})
    dispatch(gpu, start, globals=shared)
    dispatch(gpu, add, globals=shared)
    assert read(gpu, found) == [3]


SEMANTICS = """
Texture2D height : register(t0); SamplerState bilinear : register(s0);
struct Corner { float3 normal : NORMAL; float2 uv : TEXCOORD3; };
struct Lit { float3 normal : NORMAL; float2x2 turn : TURN; float weights[2] : WEIGHT; };
struct VSOut { float4 tint : COLOR0; float4 uv : TEXCOORD0;
    Lit lit; float fog : FOG; float x : TEXCOORD1; };
struct PSIn { nointerpolation float first : TEXCOORD1; float4 at : SV_POSITION;
    Lit lit; float2 st : texcoord; };
struct PSOut { float4 third : SV_Target2; float depth : SV_DepthLessEqual; };

VSOut VSMain(Corner corner, float2 position : POSITION,
    out float4 clip : SV_Position, out uint id : ID, uniform float gain)
{
    VSOut o = (VSOut)0;
    clip = float4(position, 0, 1);
    id = 7;
    o.tint = height.SampleLevel(bilinear, 0.5, 0) * gain;
    o.uv = corner.uv.xyyx;
    o.lit = { corner.normal, float2x2(1, 2, 3, 4), { 5, 6 } };
    o.x = position.x;
    return o;
}
PSOut PSMain(PSIn i, uint id : ID, float4 color : COLOR,
    out float3 first : SV_Target0, out uint last : SV_Target3)
{
    first = float3(i.st, color.x);
    last = id;
    return { float4(i.first, i.lit.normal.z, i.lit.turn[1][0], i.lit.weights[1]), 0.25 };
}"""
CORNERS = np.float32([(*position, 0, 0, 8, 20, 21) for position in [(-1, -1), (3, -1), (-1, 3)]])
LAYOUT = device.VertexLayout(
    28,
    {
        "position": (VertexFormat.FLOAT2, 0),
        "normal": (VertexFormat.FLOAT3, 8),
        "uv": (VertexFormat.FLOAT2, 20),
    },
)


def test_stages_link_by_their_semantics(gpu):
    """The pixel is at x = 0, and the first vertex, which flat values come from, at -1."""
    values = {"height": gpu.texture([[4, 6]], Format.R16F), "bilinear": device.Sampler(), "gain": 2}
    formats = Format.RGBA16F, Format.R32F, Format.RGBA16F, Format.R32U
    depth = device.Texture((1, 1), Format.DEPTH32F, Usage.ATTACHMENT | Usage.SAMPLED)
    corners = gpu.buffer(CORNERS, Usage.VERTEX)
    found = draw(gpu, compiled(gpu, SEMANTICS), formats, values, (LAYOUT,), (corners,), depth)
    assert found == [[20, 21, 10, 1], [9], [-1, 8, 3, 6], [7]]


def test_varyings_may_be_halves_bools_and_enums(gpu):
    text = """enum Side { Front, Back };
        struct V { float4 clip : SV_POSITION; half2 color : COLOR; bool lit : LIT; Side side : SIDE; };
        V vert(uint id : SV_VertexID)
        { return { float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0, 1), half2(2, 3), true, Side.Back }; }
        half4 frag(V i) : SV_Target { clip(i.color.x); return half4(i.color, i.lit, int(i.side)); }"""
    assert draw(gpu, compiled(gpu, text)) == [[2, 3, 1, 1]]


def test_a_pipeline_whose_types_do_not_meet_is_refused(any_kit):
    gpu = any_kit.gpu
    program = compiled(gpu, SEMANTICS)
    values = {"height": gpu.texture([[0]], Format.R16F), "bilinear": device.Sampler(), "gain": 2}
    buffers = (gpu.buffer(CORNERS, Usage.VERTEX),)
    with pytest.raises(osh.Error, match="'PSMain' gives a float4 to target 0, which is r32uint"):
        draw(gpu, program, [Format.R32U], values, (LAYOUT,), buffers)
    whole = device.VertexLayout(28, {**LAYOUT.attributes, "uv": (VertexFormat.UINT, 20)})
    with pytest.raises(osh.Error, match="gives uint32 to the input 'uv', which is a float2"):
        draw(gpu, program, [Format.R32F], values, (whole,), buffers)


def test_a_fragment_may_return_its_coverage_alone(gpu):
    text = """uniform uint mask;
        float4 VS(uint id : SV_VulkanVertexID) : SV_Position
        { return float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0, 1); }
        uint PS(out float color : SV_Target) : SV_Coverage { color = 5; return mask; }"""
    program = compiled(gpu, text)
    assert [draw(gpu, program, [Format.R32F], {"mask": mask}) for mask in (1, 0)] == [[[5]], [[9]]]


TEXTURES = """
Texture2D<float> shadows; SamplerComparisonState compare; SamplerState nearest;
RWTexture2D<float3> color; RWTexture2D<unorm float4> bytes;
RWTexture2D<float> sum; RWTexture2D<int2> pair;
float lit(Texture2D<float> map, float depth) { return map.SampleCmpLevelZero(compare, 0.5, depth); }

[numthreads(1, 1, 1)] void main(uint2 at : SV_DispatchThreadID)
{
    color[at] = float3(lit(shadows, 0.1) - 2 * lit(shadows, 0.9), shadows[at], shadows.Gather(nearest, 0).y);
    bytes[at] = float4(-1, 0.2, 1, 2);
    sum[at] += pair[at].y + shadows.SampleLevel(nearest, 0.5, 0);
}"""


def test_hlsl_textures_are_compared_and_written(gpu):
    shadows = device.Texture((1, 1), Format.DEPTH32F, Usage.ATTACHMENT | Usage.SAMPLED)
    gpu.run([device.RenderPass("clear", (), (), device.Attachment(shadows.level(), (0.25, 0, 0, 0)))])
    program = compiled(gpu, TEXTURES)
    values = {
        "shadows": shadows,
        "compare": device.Sampler(compare="less"),
        "nearest": device.Sampler("nearest", "nearest", "nearest"),
        "bytes": device.Texture((1, 1), Format.RGBA8, Usage.STORAGE),
        "sum": gpu.texture([[1]], Format.R32F, Usage.STORAGE),
        "pair": gpu.texture([[(0, -10)]], Format.RG32I, Usage.STORAGE),
    }
    for format in (Format.RGBA32F, Format.RGBA16F):
        values["color"] = device.Texture((1, 1), format, Usage.STORAGE)
        dispatch(gpu, program, globals=values)
        assert read(gpu, values["color"])[0, 0].tolist() == [1, 0.25, 0.25, 0]
    found = [read(gpu, values[name])[0, 0].tolist() for name in ("bytes", "sum")]
    assert found == [[0, 51, 255, 255], [-18.5]]
    with pytest.raises(osh.Error, match="nearest' meets depth"):
        dispatch(gpu, program, globals=values | {"nearest": device.Sampler()})


@pytest.mark.parametrize(
    ("declaration", "use", "advice"),
    [
        ("Texture1D odd", "odd.Load(0).x", "Texture2D that is one texel high"),
        ("Sampler2D odd", "odd.SampleLevel(0, 0).x", "a texture and a SamplerState"),
        ("RWBuffer<float> odd", "odd[1]", "StructuredBuffer"),
        ("AppendStructuredBuffer<float> odd", "1; odd.Append(1)", "Atomic<uint>"),
        ("Texture2D odd[2]", "odd[1].Load(0).x", "Texture2DArray"),
        ("RWTexture2D<float4> odd", "1; odd[int2(0)] += 1", "both read and written"),
        ('[format("r11f_g11f_b10f")] RWTexture2D<float3> odd', "1; odd[int2(0)] = 1", "cannot write"),
    ],
)
def test_what_webgpu_cannot_bind_is_refused_alike(declaration, use, advice):
    text = (
        f"RWStructuredBuffer<float> o;\n{declaration};\n[numthreads(1, 1, 1)] void main() {{ o[0] = {use}; }}"
    )
    for target in ("spirv", "wgsl"):
        with pytest.raises(CompileError, match=f"^engine.hlsl:2: error: .*'odd'.*{advice}"):
            compile_unit(Unit((Source(text, "engine.hlsl"),)), target)
