import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import oneshade as osh
from oneshade.device import LIMITS

SCHLICK = osh.Function(
    "float3 schlick(float3 f0, float c) { return f0 + (1 - f0) * pow5(1 - c); }", "schlick"
)

EVERY_TYPE = osh.Function(
    """
    struct Lamp { float3 color; float weights[2]; bool on; float gain = 2; };
    struct Lit { float3 color; uint count; };

    Lit every_type(
        Lamp lamps[3], float2x3 m, float3 x, inout int2 i, uint u, LobeKind kind,
        out float2 product, out float3x2 flipped, out bool2 negative, out uint inverse, out LobeKind other,
        float bias = 0.5)
    {
        var lit = Lit(float3(bias), 0);
        for (int n = 0; n < 3; n++)
        {
            if (lamps[n].on)
                lit = { lit.color + lamps[n].gain * lamps[n].color * lamps[n].weights[1], lit.count + 1 };
        }
        product = mul(m, x);
        flipped = transpose(m);
        negative = i < 0;
        i = i.yx;
        inverse = ~u;
        other = LobeKind(1 - int(kind));
        return lit;
    }
    """,
    "every_type",
)

RANDOM = np.random.default_rng(0)
LAMPS = {
    "color": RANDOM.random((5, 3, 3)),
    "weights": RANDOM.random((3, 2)),
    "on": RANDOM.random((5, 3)) > 0.4,
}
ARGUMENTS = {
    "lamps": LAMPS,
    "m": RANDOM.random((5, 2, 3)),
    "x": RANDOM.random(3),
    "i": np.array([[-(2**31), 2**31 - 1], [0, -1], [2**24 + 1, 3], [4, 5], [-6, -7]]),
    "u": np.array([0, 1, 2**31, 2**32 - 1, 2**24 + 1]),
    "kind": [0, 1, 1, 0, 1],
}


def schlick(f0, c):
    return f0 + (1 - f0) * (1 - np.asarray(c)[..., None]) ** 5


@pytest.mark.parametrize(
    ("colors", "cosines"), [((), ()), ((), (100,)), ((7,), ()), ((4, 1), (5,)), ((1,), (1, 1)), ((), (0, 2))]
)
def test_arrays_broadcast_as_in_numpy(backend, colors, cosines):
    f0, c = RANDOM.random((*colors, 3)), RANDOM.random(cosines)
    found, expected = SCHLICK(f0, c, backend=backend), schlick(f0, c)
    assert (found.shape, found.dtype) == (expected.shape, np.float32)
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_a_number_fills_a_vector_and_arrays_may_have_gaps(backend):
    c = RANDOM.random((6, 8)).astype(np.float16).T[::-2]
    found = SCHLICK(c=c, f0=0.04, backend=backend)
    np.testing.assert_allclose(found, schlick(np.full(3, 0.04), c.astype(float)), rtol=1e-5)


def test_every_type_goes_in_and_comes_out(backend):
    lit, i, product, flipped, negative, inverse, other = EVERY_TYPE(**ARGUMENTS, backend=backend)
    shares = 2 * LAMPS["on"] * LAMPS["weights"][:, 1]
    np.testing.assert_allclose(lit["color"], 0.5 + np.einsum("ab,abc->ac", shares, LAMPS["color"]), rtol=1e-5)
    np.testing.assert_allclose(product, ARGUMENTS["m"] @ ARGUMENTS["x"], rtol=1e-5)
    for found, expected in (
        (lit["count"], LAMPS["on"].sum(1).astype(np.uint32)),
        (flipped, ARGUMENTS["m"].transpose(0, 2, 1).astype(np.float32)),
        (i, ARGUMENTS["i"][:, ::-1].astype(np.int32)),
        (negative, ARGUMENTS["i"] < 0),
        (inverse, ~ARGUMENTS["u"].astype(np.uint32)),
        (other, 1 - np.int32(ARGUMENTS["kind"])),
    ):
        np.testing.assert_array_equal(found, expected, strict=True)


def test_a_default_gives_way_to_a_value_and_a_record_array_is_a_struct():
    lamps = np.ones(3, [("color", "f8", 3), ("weights", "f4", 2), ("on", "?"), ("gain", "f4")])
    lit, *_ = EVERY_TYPE(**ARGUMENTS | {"lamps": lamps}, bias=10)
    np.testing.assert_array_equal(lit["color"], np.full((5, 3), 13))


def test_each_record_is_one_element_whatever_the_shapes_of_its_fields():
    records = np.array([([1], 10), ([2], 20), ([3], 30)], [("w", "f4", (1,)), ("p", "f4")])
    total = osh.Function("struct S { float w; float3 p; }; float f(S s) { return s.w + s.p.z; }", "f")
    np.testing.assert_array_equal(total(records), np.float32([11, 22, 33]), strict=True)


def test_each_element_has_its_own_statics(backend, tmp_path):
    (tmp_path / "state.slang").write_text("struct Sum { static float2 t[2] = {{0, 0}, {1, 2}}; };")
    source = "import state; float f(float x) { Sum.t[1].y += x; return Sum.t[1].y; }"
    assert (
        osh.Function(source, "f", include=[tmp_path])(np.arange(9), backend=backend) == np.arange(2, 11)
    ).all()


def test_shader_parameters_are_keywords_and_those_not_read_need_no_value(backend):
    source = """
    cbuffer View { float gain; float4x4 projection; };
    struct Maps { Texture2D<float> ramp; SamplerState between; };
    ParameterBlock<Maps> maps;
    uniform int first;
    StructuredBuffer<float3> colors;
    TextureCube sky;
    RWStructuredBuffer<uint> counters;
    [shader("compute")] [numthreads(1, 1, 1)] void main() { counters[0] = 1; }
    float3 f(int i, float u) { return gain * colors[first + i] + maps.ramp.SampleLevel(maps.between, u, 0); }
    """
    function, colors = osh.Function(source, "f"), RANDOM.random((6, 3))
    for gain in (2, 3):
        shared = {
            "gain": gain,
            "first": 1,
            "colors": colors[: gain + 3],
            "maps": {"ramp": [[0, 8]]},
            "sky": None,
        }
        found = function(np.arange(4), u=0.5, backend=backend, **shared)
        np.testing.assert_allclose(found, gain * colors[1:5] + 4, rtol=1e-6)


def test_tables_are_shared_by_all_calls(backend):
    look_up = osh.Function(
        """
        struct Sheet { Table2D texels; float gain; };
        float3 look_up(Table1D ramp, Sheet sheet, float u, int2 at)
        {
            return ramp.sample(u).x + sheet.gain * sheet.texels.load(at).rgb;
        }
        """,
        "look_up",
    )
    u, at = RANDOM.random(50), RANDOM.integers(4, size=(50, 2))
    for size in (3, 3000):  # The second makes the store grow.
        ramp, texels = RANDOM.random(size), RANDOM.random((4, 5, 3))
        expected = (
            np.interp(u, (np.arange(size) + 0.5) / size, ramp)[:, None] + 2 * texels[at[:, 1], at[:, 0]]
        )
        found = look_up(ramp, {"texels": texels, "gain": 2}, u, at, backend=backend)
        np.testing.assert_allclose(found, expected, atol=size * 2e-7)
    with pytest.raises(osh.Error, match=r"'sheet.texels' of look_up must have shape \(height, width\)"):
        look_up(ramp, {"texels": ramp, "gain": 2}, u, at, backend=backend)


def test_arrays_may_be_larger_than_any_buffer():
    c = np.linspace(0, 1, LIMITS.storage_binding_size // 12 + 1001, dtype=np.float32)
    found = SCHLICK((0, 0.5, 1), c)
    assert found.nbytes > LIMITS.storage_binding_size
    np.testing.assert_allclose(found[::-997], schlick(np.array([0, 0.5, 1]), c[::-997]), atol=1e-6)


def test_loops_run_to_their_end_or_raise():
    count = osh.Function(
        "int count(int n) { int k = 0; for (float x = 0; x < n; x++) k += int(x) % 3; return k; }", "count"
    )
    for turns in (17_001, 70_002, 15_000):
        try:
            assert (count([3, *[turns] * 8]) == [3, *[turns] * 8]).all()
        except osh.Error as error:
            assert turns > 16_000, error
            assert "run too long" in str(error)


def test_a_file_sees_its_neighbours_and_may_reuse_a_name_of_the_library(tmp_path):
    (tmp_path / "gain.slang").write_text("static const float GAIN = 3;")
    (tmp_path / "own.slang").write_text("import gain;\nfloat square(float x) { return GAIN * x; }")
    assert osh.Function(tmp_path / "own.slang", "square")(2) == 6


def test_the_library_and_generics_can_be_called_by_name():
    frame = osh.Function("", "Frame.around")((0, 0, 1), (3, 0, 4))
    np.testing.assert_allclose([frame["tangent"], frame["bitangent"]], np.eye(3)[:2], atol=1e-6)
    times = osh.Function("float times<let N : int>(float x) { return N * x; }", "times<3>")
    assert times(2) == 6


def test_threads_and_copies_get_their_own_answers():
    copy, cosines = pickle.loads(pickle.dumps(SCHLICK)), [RANDOM.random(n) for n in range(1, 40)]
    with ThreadPoolExecutor(4) as threads:
        for c, found in zip(cosines, threads.map(lambda c: copy(0, c), cosines), strict=True):
            np.testing.assert_allclose(found, schlick(np.zeros(3), c), atol=1e-6)


def every_type(**changes):
    return EVERY_TYPE(**ARGUMENTS | changes)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SCHLICK((1, 2), 1), r"'f0' of schlick must have shape \(\.\.\., 3\), not \(2,\)"),
        (lambda: SCHLICK([(1, 2, 3), (1, 2)], 1), "'f0' of schlick must be an array"),
        (lambda: SCHLICK(1, "one"), "'c' of schlick must hold real numbers"),
        (lambda: SCHLICK(1, None), "'c' of schlick must hold real numbers"),
        (
            lambda: SCHLICK(np.ones((2, 3)), np.ones(3)),
            r"'f0' of schlick has \(2,\); 'c' of schlick has \(3,\)",
        ),
        (lambda: SCHLICK(1), "'c' of schlick has no value"),
        (lambda: SCHLICK(1, 1, 1), r"takes \(f0, c\), but was given 3"),
        (lambda: SCHLICK(1, f0=1), "'f0' of schlick was given twice"),
        (lambda: SCHLICK(f=1, c=1), "Did you mean 'f0'"),
        (lambda: SCHLICK(1, 1, backend="vulcan"), "Did you mean 'vulkan'"),
        (lambda: every_type(u=-1), "'u' of every_type must hold whole numbers from 0"),
        (lambda: every_type(i=0.5), "'i' of every_type must hold whole numbers"),
        (lambda: every_type(i=np.nan), "'i' of every_type must hold whole numbers"),
        (lambda: every_type(lamps=1), r"takes a dict of that struct's fields \(color, weights, on, gain\)"),
        (lambda: every_type(lamps={"color": 1, "weights": 1}), "'lamps.on' of every_type has no value"),
        (lambda: every_type(lamps=LAMPS | {"gian": 1}), "Did you mean 'gain'"),
        (lambda: osh.Function("", "schlik")(), "no function 'schlik'"),
        (lambda: osh.Function("", "lerp")(), "functions called 'lerp'"),
        (lambda: osh.Function("schlick", "float f() { return 1; }"), "source first"),
        (lambda: osh.Function("absent.slang", "f"), "Cannot read"),
        (lambda: osh.Function("float f(float x) { return y; }", "f")(1), r"test_function.py:\d+: error"),
        (lambda: osh.Function("float f(Texture2D t) { return 1; }", "f")(1), "'t' of f is a Texture2D"),
        (lambda: osh.Function("void f(float x) {}", "f")(1), "gives nothing back"),
        (lambda: osh.Function("float f(float x[9999]) { return x[0]; }", "f")(1), "as a table"),
        (lambda: osh.Function("uniform float k; float f() { return k; }", "f")(), "k' has no value"),
        (lambda: SCHLICK(1, 1, gain=1), "Unknown parameter of schlick: 'gain'"),
        (lambda: every_type(lamps=np.ones(3, [("color", "f4", 2)])), r"shape \(3,\) in each record"),
        (lambda: osh.Function("", "square", include="absent"), "no include folder"),
        (lambda: osh.Function("", "square", defines=["A"]), "defines a dict"),
        (lambda: osh.Function("", "square", defines={"A B": 1}), "Cannot define 'A B'"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(osh.Error, match=message):
        call()
