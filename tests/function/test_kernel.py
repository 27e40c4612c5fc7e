import numpy as np
import pytest

import oneshade as osh
from oneshade.device import Sampler
from oneshade.testing import assert_conforms

RANDOM = np.random.default_rng(0)

BUFFERS = osh.Kernel(
    """
    struct Spring { float rest; int2 ends; };
    struct Particle { float3 position; float mass; float2 trail[2]; float3x3 frame; Spring spring; };
    struct Wind { float3 direction; StructuredBuffer<float> gusts; };
    cbuffer Frame : register(b0) { float step; float3x3 turn; float never_read; };
    ParameterBlock<Wind> wind;
    uniform uint groups;
    RWStructuredBuffer<Particle> particles : register(u0);
    RWStructuredBuffer<float3> points : register(u1);
    RWStructuredBuffer<float2x3> matrices;
    ByteAddressBuffer raw : register(t0);
    RWByteAddressBuffer words;
    Texture2D unused;

    [numthreads(2, 1, 1)]
    void advance(uint3 id : SV_DispatchThreadID, uniform int shift)
    {
        let i = id.x;
        particles[i].position += step * wind.gusts[i] * wind.direction / particles[i].mass;
        particles[i].trail[1] = particles[i].trail[0];
        particles[i].frame = mul(turn, particles[i].frame);
        particles[i].spring.ends += shift;
        points[i] = mul(turn, points[i]);
        matrices[i][1] = matrices[i][0] * groups;
        words.Store(4 * i, raw.Load(4 * (3 - i)));
    }
    """
)
PARTICLE = [
    ("mass", "f4", (1,)),
    ("position", "f8", 3),
    ("trail", "f4", (2, 2)),
    ("frame", "f4", (3, 3)),
    ("spring", [("rest", "f4"), ("ends", "i8", 2)]),
    ("label", "u1"),
]


def arguments(**changes):
    random, particles = np.random.default_rng(1), np.zeros(4, PARTICLE)
    for name in ("mass", "position", "trail", "frame", "label"):
        particles[name] = 1 + 2 * random.random(particles[name].shape)
    given = {
        "particles": particles,
        "points": random.random((2, 2, 3)),
        "matrices": np.arange(24).reshape(4, 2, 3),
        "raw": np.float32([1, 2, 3, 4]),
        "words": np.zeros((2, 2), np.float32),
        "wind": {"direction": (1, 2, 3), "gusts": [1, 2, 3, 4]},
        "step": 0.5,
        "turn": random.random((3, 3)),
        "shift": -2,
    }
    return {name: value for name, value in (given | changes).items() if value is not None}


def advance(groups=2, backend=None, **changes):
    return BUFFERS({"groups": 3}, groups=groups, backend=backend, **arguments(**changes))


def test_buffers_come_back_as_they_were_given(backend):
    given, before = arguments(), arguments()
    first = BUFFERS({"groups": 3}, groups=2, backend=backend, **given)
    advance(backend=backend, step=9, unused="anything", never_read=1)
    assert first.keys() == {"particles", "points", "matrices", "words"}
    assert all(np.array_equal(given[name], before[name]) for name in first)

    old, new = before["particles"], first["particles"]
    assert new.dtype == old.dtype
    pushed = 0.5 * np.outer([1, 2, 3, 4], [1, 2, 3]) / old["mass"]
    np.testing.assert_allclose(new["position"], old["position"] + pushed, rtol=1e-6)
    np.testing.assert_allclose(new["frame"], before["turn"] @ old["frame"], rtol=1e-6)
    assert (new["trail"] == old["trail"][:, :1]).all() and (new["label"] == old["label"]).all()
    assert (new["spring"]["ends"] == -2).all()
    np.testing.assert_allclose(first["points"], before["points"] @ before["turn"].T, rtol=1e-6, strict=True)
    expected = np.float32(before["matrices"][:, :1] * [[1], [3]])  # Integers could not hold every result.
    np.testing.assert_array_equal(first["matrices"], expected, strict=True)
    np.testing.assert_array_equal(first["words"], np.float32([[4, 3], [2, 1]]), strict=True)


def test_a_buffer_is_as_long_as_its_array(backend):
    count = osh.Kernel(
        """RWStructuredBuffer<uint> data;
        [numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID)
        {
            uint length, stride;
            data.GetDimensions(length, stride);
            data[id.z] += length;
        }"""
    )
    for length in (3, 5, 5):
        found = count(groups=(1, 1, length), data=np.arange(length), backend=backend)["data"]
        np.testing.assert_array_equal(found, np.arange(length) + length, strict=True)


IMAGES = osh.Kernel(
    """
    Texture2D<float4> source;
    Texture2D<float> ramp;
    Texture3D<int2> volume;
    SamplerState between;
    RWTexture2D<float4> target;
    RWTexture2D<float> sampled;
    RWTexture3D<int> sums;

    [numthreads(1, 1, 1)] void other() { sampled[uint2(0)] = 7; }

    [numthreads(3, 2, 1)]
    void copy(uint3 id : SV_DispatchThreadID)
    {
        target[id.xy] = 1 - source[id.xy];
        sampled[id.xy] = ramp.SampleLevel(between, float2(0.375 + 0.5 * id.x, 0.5), 0);
        sums[id] += volume[id].x + volume[id].y;
    }
    """,
    "copy",
)


def copy(image, backend=None, **changes):
    volume, ones = np.arange(-24, 24).reshape(4, 2, 3, 2), np.ones((4, 2, 3), np.int32)
    given = {"ramp": [[0, 8]], "volume": volume, "sampled": np.zeros((2, 3)), "sums": ones} | changes
    return IMAGES(groups=(1, 1, 4), source=image, target=np.zeros_like(image), backend=backend, **given)


def test_textures_are_read_sampled_and_written(backend):
    for image, white in (
        (RANDOM.random((2, 3, 3)), 1),
        (RANDOM.integers(256, size=(2, 3, 4), dtype="u1"), 255),
    ):
        written = copy(image, backend)
        np.testing.assert_allclose(written["target"], white - image, atol=1e-6, strict=True)
    sums = np.arange(-24, 24, dtype=np.int32).reshape(4, 2, 3, 2).sum(-1, np.int32)
    np.testing.assert_array_equal(written["sums"], 1 + sums, strict=True)
    np.testing.assert_allclose(written["sampled"][0], (2, 8, 8), atol=0.04)  # Weights may have 8 bits.
    for between, expected in (("nearest repeat", (0, 8, 0)), (Sampler("nearest", "nearest"), (0, 8, 8))):
        np.testing.assert_array_equal(copy(image, backend, between=between)["sampled"][0], expected)


@pytest.mark.slow
def test_a_kernel_conforms():
    assert_conforms(lambda backend: advance(backend=backend))


SIGNED = '[format("rgba8_snorm")] RWTexture2D t; [numthreads(1, 1, 1)] void a() { t[uint2(0)] = 1; }'
TWO = "[numthreads(1, 1, 1)] void a() {} [numthreads(1, 1, 1)] void b() {}"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: advance(points=None), "'points' of advance has no value"),
        (lambda: advance(step=None), r"step' has no value"),
        (lambda: advance(pionts=1), "Did you mean 'points'"),
        (lambda: advance(wind={"gust": [1]}), "Did you mean 'wind.gusts'"),
        (lambda: advance(points=np.zeros((4, 4))), r"'points' of advance must have shape \(\.\.\., 3\)"),
        (lambda: advance(points=np.zeros((0, 3))), "'points' of advance is empty"),
        (lambda: advance(points="text"), "'points' of advance must hold real numbers"),
        (lambda: advance(particles=np.zeros((4, 24))), "takes records of Particle"),
        (lambda: advance(particles=np.zeros(4, [("position", "f4", 4)])), r"'position' in .* shape \(3,\)"),
        (lambda: advance(particles=np.zeros(4, [("position", "i4", 3)])), "cannot hold what is written"),
        (lambda: advance(raw=np.zeros(4)), "32-bit words"),
        (lambda: advance(shift=0.5), "'shift' of advance must hold whole numbers"),
        (lambda: advance(turn=np.eye(4)), r"turn' is a float3x3"),
        (lambda: advance(groups=None), "how many groups"),
        (lambda: advance(groups=(1, 1, 1, 1)), "how many groups"),
        (lambda: advance(groups=70_000), "up to 65535"),
        (lambda: BUFFERS(np.zeros(4), groups=1), "by name"),
        (lambda: copy(np.zeros(6)), r"'source' of copy must have shape \(height, width"),
        (lambda: copy(np.zeros((2, 3)), between="cubic"), "Valid: .*nearest"),
        (lambda: osh.Kernel(SIGNED)(groups=1, t=[[0]]), "format rgba8snorm"),
        (lambda: osh.Kernel(TWO)(groups=1), r"a \(compute\), b \(compute\)"),
        (lambda: osh.Kernel(TWO, "c")(groups=1), "no entry point 'c'"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(osh.Error, match=message):
        call()
