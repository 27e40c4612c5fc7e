"""Valid Slang that the compiler or a driver gets wrong, against NumPy's values."""

import numpy as np
import pytest

import oneshade as osh
from oneshade import device
from oneshade_slang import Source, Unit

pytestmark = pytest.mark.slow

NAN, INF = np.nan, np.inf
V, W = np.array([1.5, -2.25, 3, 0.5]), np.array([4, -7, 0.25, 2])
M, N = V.reshape(2, 2), W.reshape(2, 2)
K = np.array([7, -3, 2, 5])


@pytest.fixture(scope="module")
def gpu(backend):
    with device.Gpu(backend) as opened:
        yield opened


def dispatched(gpu, source, groups=1, **arrays):
    """The words of each storage buffer, after `run` has been given the arrays by name."""
    program = gpu.compile(Unit((Source(source),), ("run",)))
    kinds = {binding.name: binding.kind for binding in program.groups[0].bindings}
    usages = {
        name: device.Usage.UNIFORM if kinds[name] == "uniform" else device.Usage.STORAGE for name in arrays
    }
    buffers = {name: gpu.buffer(np.int32(array), usages[name]) for name, array in arrays.items()}
    bindings = gpu.bind_all(program, {"globals": buffers})
    work = device.Dispatch(device.ComputePipeline(program, "run"), bindings, (groups, 1, 1))
    reads = [
        device.ReadBuffer(name, device.BufferRange(buffers[name], 0, 4 * np.size(array)))
        for name, array in arrays.items()
        if kinds[name] == "rw_storage"
    ]
    results = gpu.run([device.ComputePass("run", (work,)), *reads]).arrays
    return {name: words.view(np.int32).tolist() for name, words in results.items()}


DECLARATIONS = """
struct Pair { float x; int y; [mutating] void add(float more) { x += more; } };
static float total;
static Pair kept;
static float3 unset;
static const float LIMITS[2] = { 1.0 / 0.0, -1.0 / 0.0 };
void add(inout float sum, float x) { sum += x; }
void add_twice(inout float sum, float x) { add(sum, x); add(sum, x); }
float4 statics(float a)
{
    total = 1; add_twice(total, a); add_twice(a, 1); kept.x = 2; kept.add(a);
    unset.x += a;
    return float4(total, a, kept.x, unset.y + a);
}
float doubled_past(float x, float most) { while (true) { x *= 2; if (x > most) return x; } }
half twice(half x) { return 2.0h * x; }
float twice(float x) { return 2 * x + 100; }
float4 chosen(bool c, float4 v) { float a[2] = { v.x, v.y }, b[2] = { v.z, v.w }; return select(c, a, b)[1]; }
"""
# Of v, w and k, which are V, W and K; m, n and q, which are their matrices; u = uint4(k), and nan.
EXPRESSIONS = {
    "uint4(u.x & -u.x, -(u.x + u.z) >> 28, -countbits(u.x) & 7, -u.zw.y & 7)": [1, 15, 5, 3],
    "-(m + n) * n": -(M + N) * N,
    "m % n": np.fmod(M, N),
    "select(v.xy > 0, mul(m, w.xy), mul(w.xy, n) % mul(m, v.xy)).xyxy": [21.75, -1.5] * 2,
    "(v > 0) ^ (w > 1)": (V > 0) ^ (W > 1),
    "bool4((v.x > 0) ^ isnan(nan), (v.x > 0) < (v.y > 0), (v.x > 0) >= (v.y > 0), (k.x ^ k.y) < 0)": [
        0,
        0,
        1,
        1,
    ],
    "bool4(nan != nan, nan == nan, float2(nan, v.x) != v.xx)": [1, 0, 1, 0],
    "bool4(isnan(nan), isinf(LIMITS[k.z - 1]), isnan(half(nan)), isinf(half(v.x) * 1e5h))": [1, 1, 1, 1],
    "float4(log(0.0), sqrt(-1.0), asfloat(0x7f800000), LIMITS[k.z - 1])": [-INF, NAN, INF, -INF],
    "float4(float2(1, -1) / float2(0), (uint2(0xffffffff) << 28) >> 30)": [INF, -INF, 3, 3],
    "int4(dot(k, k), dot(u.xz, u.zw), mul(k.xy, k.zw), mad(k.x, k.y, k.z))": [87, 24, -1, -19],
    "int4(mul(q, k.xy), mul(k.xy, q))": [*K.reshape(2, 2) @ K[:2], *K[:2] @ K.reshape(2, 2)],
    "int4(mul(q, q)[0], mul(q, q)[1])": K.reshape(2, 2) @ K.reshape(2, 2),
    "int4(dot4add_u8packed(0xff020304, u.x << 24, 5), dot4add_i8packed(0xff020304, k.y, 0), sign(u.xy))": [
        1790,
        -16,
        1,
        1,
    ],
    "float4(dot(v.x, v.y), normalize(v.y), reflect(v.x, -1.0), faceforward(v.x, v.y, v.z))": [
        -3.375,
        -1,
        -1.5,
        1.5,
    ],
    "dst(v, w)": [1, V[1] * W[1], V[2], W[3]],
    "D3DCOLORtoUBYTE4(abs(v) / 4)": [191, 143, 95, 31],
    "select(v.y > 0, m, n)": N,
    "select(v.x > 0, Pair(v.x, k.x), Pair(v.y, k.y)).y + chosen(v.y > 0, v)": [7.5] * 4,
    "statics(v.x)": [4, 3.5, 5.5, 3.5],
    "doubled_past(v.x, 9)": [12] * 4,
    "float4(twice(half(v.x)), twice(v.x), float16_t(v.y) * 0.5h, min16float(v.z))": [3, 103, -1.125, 3],
    "float4(mul(-half2x2(m), half2(w.xy)), dot(half4(v), half4(w)), min16uint2(u.xz).y)": [
        *-M @ W[:2],
        V @ W,
        2,
    ],
    "unpackHalf2x16ToFloat(packHalf2x16(v.xy)).xyyx": V[[0, 1, 1, 0]],
}


def test_operators_and_intrinsics(backend):
    rows = "".join(f"rows[{index}] = float4({text});\n" for index, text in enumerate(EXPRESSIONS))
    source = f"""{DECLARATIONS}
    float4[{len(EXPRESSIONS)}] all_of_them(float4 v, float4 w, int4 k, float nan)
    {{
        float2x2 m = float2x2(v), n = float2x2(w);
        int2x2 q = int2x2(k.xy, k.zw);
        uint4 u = uint4(k);
        float4 rows[{len(EXPRESSIONS)}];
        {rows}
        return rows;
    }}"""
    found = osh.Function(source, "all_of_them")(V, W, K, NAN, backend=backend)
    for row, (text, expected) in zip(found, EXPRESSIONS.items(), strict=True):
        np.testing.assert_allclose(row, np.ravel(expected), rtol=1e-6, err_msg=text)


def test_conversions_of_16_bit_floats_are_exact(backend):
    """Every half, and the floats at and beside each, and each tie between two."""
    source = """uint2x4 converted(uint2 bits, uint4 floats)
    {
        let widened = asuint(float3(f16tof32(bits), f16tof32(bits.x)));
        return uint2x4(uint4(widened, f32tof16(asfloat(floats.x))), f32tof16(asfloat(floats)));
    }"""
    bits = np.arange(1 << 16, dtype=np.uint32)
    with np.errstate(all="ignore"):
        exact = bits.astype(np.uint16).view(np.float16).astype(np.float32)
        ties = (
            (exact + np.where(np.abs(exact) == 65504, np.sign(exact) * 65536, np.roll(exact, -1))) / 2
        ).astype("f4")
        floats = np.stack([exact.view("u4"), ties.view("u4"), ties.view("u4") - 1, ties.view("u4") + 1], -1)
        floats = np.concatenate(
            [floats, np.random.default_rng(0).integers(1 << 32, size=floats.shape, dtype="u4")]
        )
        expected = floats.view("f4").astype(np.float16)
    pairs = np.tile(np.stack([bits, bits | 0xABCD0000], -1), (2, 1))  # High bits do not count.
    found = osh.Function(source, "converted")(pairs, floats, backend=backend)

    def assert_same(bits, values):
        numbers = ~np.isnan(values)
        np.testing.assert_array_equal(bits[numbers], values.view(bits.dtype)[numbers])
        assert np.isnan(bits.view(values.dtype)[~numbers]).all()

    assert_same(found[: 1 << 16, 0, :3].copy(), np.repeat(exact[:, None], 3, 1))
    assert found[:, 1].max() < 1 << 16
    assert_same(found[:, 1].astype(np.uint16), expected)
    assert_same(found[:, 0, 3].astype(np.uint16), expected[:, 0].copy())


def test_remainders_are_exact_beside_multiples(backend):
    source = """float4 rest(float x, float y)
    {
        return float4(x % y, fmod(float2(-x, x), -y), dot(float2(x, 0), 1) % float3(y).zx.y);
    }"""
    y = np.random.default_rng(0).uniform(0.01, 9, (4000, 1)).astype("f4")
    multiples = y * np.arange(1, 4001, dtype="f4")[:, None]
    x = np.nextafter(multiples, multiples * np.float32([0, 1, 2]))
    found = osh.Function(source, "rest")(x, y, backend=backend)
    np.testing.assert_array_equal(found, np.fmod(x, y)[..., None] * [1, -1, 1, 1])


def searched(words, lane):
    return next(word for word in words[lane:] if word % 5 == 0)


def grown(lane):
    value = 1
    while value < 200:
        value, lane = 3 * value + lane, lane + 1
    return value + lane


def test_lanes_that_leave_a_loop_early_keep_their_results(gpu):
    source = """StructuredBuffer<int> words; RWStructuredBuffer<int4> found;
    int search(int i) { while (true) { let word = words[i++]; if (word % 5 == 0) return word; } }
    [shader("compute")] [numthreads(8, 1, 1)] void run(uint3 id : SV_DispatchThreadID)
    {
        int first, second, value = 1, i = id.x, j = id.x, k = id.x;
        do { first = words[i++]; found[id.x].x += 1; } while (first % 5 != 0);
        while ((second = words[j]) % 5 != 0) j++;
        for (j = id.x; words[j] % 5 != 0;) j++;
        second = (second + words[j]) / 2;
        do { value = 3 * value + k++; } while (value < 200);
        found[id.x].x += first - (i - id.x);
        found[id.x].yzw = int3(second, search(id.x), value + k);
    }"""
    words = list(range(1, 60, 3))
    found = dispatched(gpu, source, words=words, found=[0] * 32)["found"]
    assert found == [each for lane in range(8) for each in (*[searched(words, lane)] * 3, grown(lane))]


def test_exchanges_lose_no_value(gpu):
    source = """RWStructuredBuffer<Atomic<int>> slots; RWStructuredBuffer<int> taken;
    groupshared Atomic<int> shared;
    [shader("compute")] [numthreads(64, 1, 1)]
    void run(uint3 id : SV_DispatchThreadID, uint lane : SV_GroupIndex)
    {
        if (lane == 0) shared.store(0);
        GroupMemoryBarrierWithGroupSync();
        taken[id.x] = slots[0].exchange(id.x + 1);
        if (slots[1].compareExchange(0, id.x + 1) == 0) slots[2].add(1);
        if (shared.exchange(1) == 0) slots[3].add(1);
        slots[4].store(slots[5].load());
    }"""
    found = dispatched(gpu, source, 16, slots=[0, 0, 0, 0, 0, 9], taken=np.zeros(1024))
    last, _, *rest = found["slots"]
    assert sorted([*found["taken"], last]) == list(range(1025))
    assert rest == [1, 16, 9, 9]


def test_interlocked_functions_work_on_plain_memory(gpu):
    source = """struct Tally { uint count; int most[2]; uint other; uint4 box; };
    RWStructuredBuffer<Tally> tallies, copies; RWStructuredBuffer<uint> bins; RWByteAddressBuffer bytes;
    groupshared uint local[4];
    void count(inout uint counts[4], uint bin) { InterlockedAdd(counts[bin], 1); }
    [shader("compute")] [numthreads(64, 1, 1)]
    void run(uint3 id : SV_DispatchThreadID, uint lane : SV_GroupIndex)
    {
        if (lane < 4) local[lane] = 0;
        GroupMemoryBarrierWithGroupSync();
        count(local, id.x % 3);
        GroupMemoryBarrierWithGroupSync();
        if (lane < 4) InterlockedAdd(bins[lane], local[lane]);
        InterlockedAdd(tallies[0].count, 1);
        InterlockedMax(tallies[0].most[1], int(id.x) - 9);
        InterlockedOr(tallies[0].box.y, 1u << (id.x % 8));
        uint old;
        bytes.InterlockedAdd(0, 2, old);
        bytes.InterlockedExchange(4, 5, old);
        if (old == 0) bytes.InterlockedAdd(8, 1);
        if (id.x == 0) { copies[0] = tallies[1]; tallies[2] = tallies[1]; }
        if (id.x == 0) bytes.Store(12, bytes.Load(12) + 1);
    }"""
    tallies = [0] * 8 + list(range(8)) + [0] * 8
    found = dispatched(gpu, source, 4, tallies=tallies, bins=[0] * 4, bytes=[0, 0, 0, 7], copies=[0] * 8)
    assert found["bins"] == [86, 85, 85, 0]
    assert found["tallies"] == [256, 0, 246, 0, 0, 255, 0, 0, *range(8), *range(8)]
    assert found["copies"] == list(range(8))
    assert found["bytes"] == [512, 5, 1, 8]


def test_a_bool_in_memory_is_a_word(gpu):
    source = """struct Flags { bool on; int n; bool2 pair; bool some[2]; int pad[2]; };
    cbuffer settings { bool no; bool yes; bool2 both; bool many[2]; };
    RWStructuredBuffer<Flags> flags; RWStructuredBuffer<bool> bare;
    Flags flipped(Flags f) { f.on = !f.on; f.pair = f.pair.yx; return f; }
    [shader("compute")] [numthreads(1, 1, 1)] void run()
    {
        flags[1] = flipped(flags[0]);
        if (flags[0].some[1]) bare[0] = yes && !no;
        bare[1] = all(both) ? false : many[1];
        bare[2] = !bare[2];
    }"""
    first = [1, 5, 1, 0, 0, 1, 8, 9]
    settings = [0, 3, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0]
    found = dispatched(gpu, source, flags=first + [0] * 8, settings=settings, bare=[0, 0, 2])
    assert found == {"flags": [*first, 0, 5, 0, 1, 0, 1, 8, 9], "bare": [1, 1, 0]}


def test_plain_ids_count_from_a_draws_first_and_derivatives_may_be_fine_or_coarse(gpu):
    source = """struct Varyings { float4 clip : SV_Position; float4 ids; };
    [shader("vertex")] Varyings vertex(uint index : SV_VertexID, uint instance : SV_InstanceID)
    {
        return { covering_triangle(index % 3), float4(index / 3, instance, 0, 0) };
    }
    [shader("fragment")] float4 fragment(Varyings input) : SV_Target
    {
        let at = input.clip.xy * float2(3, 7);
        return float4(input.ids.xy, ddx_fine(at) + ddy_coarse(at) + ddx_coarse(at.x) * ddy_fine(at.y));
    }"""
    program = gpu.compile(Unit((Source(source),), ("vertex", "fragment")))
    target = device.Texture((1, 1), device.Format.RGBA32F, device.Usage.ATTACHMENT)
    pipeline = device.RasterPipeline(program, targets=(device.ColorTarget(target.format),))
    draw = device.Draw(pipeline, (), 3, first=6, first_instance=5)
    commands = [
        device.RenderPass("ids", (device.Attachment(target.level()),), (draw,)),
        device.ReadTexture("ids", target.level()),
    ]
    np.testing.assert_allclose(gpu.run(commands).arrays["ids"].ravel(), [2, 5, 3 + 21, 7 + 21], atol=1e-5)


def test_resources_and_swizzles_as_engines_write_them(backend):
    kernel = osh.Kernel("""
    struct Record { float a[3]; bool on; float2 b[2]; };
    struct Light { float3 rgb; };
    Texture2D<half4> image; RWByteAddressBuffer raw;
    RWStructuredBuffer<bool3> flags; RWStructuredBuffer<uint3> cells; RWStructuredBuffer<float4> found;
    [numthreads(1, 1, 1)] void main()
    {
        Record record = raw.Load<Record>(0);
        record.a[0] = record.a[2] + record.on;
        raw.Store(sizeof(Record), record);
        flags[1] = !flags[0];
        InterlockedAdd(cells[1].z, cells[0].y);
        Light light = { found[0].xyz };
        light.rgb.gb = 7;
        found[0].wzy.zx = float2(light.rgb.b, frexp(12.0, found[0].x));
        found[1] = image.Load(int3(0), int2(1, 0));
    }""")
    raw = np.float32([1, 2, 3, 0, 5, 6, 7, 8] + [0] * 8)
    raw.view("u4")[3] = 1
    image, cells = np.arange(8.0).reshape(1, 2, 4), [[1, 2, 3], [4, 5, 6]]
    buffers = {"raw": raw, "flags": [[1, 0, 1], [0, 0, 0]], "cells": cells, "found": np.zeros((2, 4))}
    written = kernel(buffers, image=image, groups=1, backend=backend)
    assert written["raw"][8:].tolist() == [4, *raw[1:8]]
    assert written["flags"][1].tolist() == [0, 1, 0]
    assert written["cells"].tolist() == [[1, 2, 3], [4, 5, 8]]
    assert written["found"].tolist() == [[4, 7, 0, 0.75], [4, 5, 6, 7]]


def test_an_overload_is_named_by_its_types_and_macros_stay_out_of_the_call():
    source = """#define read 2
    #define first 3
    float scaled(float x) { return read * x; }
    float scaled(float2 v, int k) { return first * v[k]; }
    struct Probe { float get(float x) { return x; } };"""
    assert osh.Function(source, "scaled(float)")(5) == 10
    assert osh.Function(source, "scaled(float2, int)")((1, 5), 1) == 15
    with pytest.raises(osh.Error, match=r"Name one, as .*'scaled\(float2, int\)'"):
        osh.Function(source, "scaled")(5)
    with pytest.raises(osh.Error, match=r"code\.py:\d+: error: .*non-static.*\n +struct Probe[^\n]*$"):
        osh.Function(source, "Probe.get")(5)
