"""Undefined results in functions and kernels: each rule, and what becomes of a fault on its way out."""

import re

import numpy as np
import pytest

import oneshade as osh

pytestmark = pytest.mark.slow

# Each case: its statements, an x for which it is sound, one for which it is not, and what is said of that.
FAULTS = {
    "division": ("return 2 / x;", 1, 0, "division 2.0 / 0.0"),
    "overflow": ("return x * x;", 1e19, 1e20, "1e+20 * 1e+20 overflows"),
    "exp": ("return exp(x);", 88, 89, "exp(89.0) overflows"),
    "dot": ("return dot(float2(1, x), float2(2, x));", 1, -1e20, "dot(-1e+20, -1e+20)"),
    "pow": ("return pow(float3(1, x, 2), 2.5).y;", 0, -0.5, "pow(-0.5, 2.5)"),
    "pow of zero": ("return pow(x - x, x);", 1, 0, "pow(0.0, 0.0)"),
    "normalize": ("return normalize(float3(0, x, 0)).x;", 1e-15, 0, "normalize"),
    "sqrt": ("return sqrt(x);", 0, -1, "sqrt(-1.0)"),
    "rsqrt": ("return rsqrt(x);", 1, 0, "rsqrt(0.0)"),
    "log": ("return log10(x);", 1, 0, "log(0.0)"),
    "asin": ("return asin(x);", 1, 1.5, "asin(1.5)"),
    "acos": ("return acos(x);", -1, -1.5, "acos(-1.5)"),
    "atan2": ("return atan2(x, x);", 1, 0, "atan2(0.0, 0.0)"),
    "clamp": ("return clamp(0.5, x, 1.0);", 1, 2, "clamp(0.5, 2.0, 1.0)"),
    "smoothstep": ("return smoothstep(1.0, x, 0.5);", 2, 1, "equal edges"),
    "fmod": ("return fmod(3.0, x);", 2, 0, "3.0 / 0.0"),
    "integer division": ("return 7 / int(x);", 1, 0, "division 7 / 0"),
    "integer remainder": ("return 7u % uint(x);", 1, 0, "remainder 7 % 0"),
    "shift": ("return 1u << int(x);", 31, 32, "1 by 32 bits"),
    "to int": ("return int(x);", -(2**31), 2**31, "to int"),
    "to int of NaN": ("return int(x);", 1, np.nan, "conversion of nan"),
    "to uint": ("return uint(x);", -0.5, -1, "-1.0 to uint"),
    "array": (
        "float a[3] = { x, 2, 3 }; return a[int(x)];",
        2,
        3,
        "index 3 is out of bounds, for a length of 3",
    ),
    "vector": ("return float2(x, 1)[int(x)];", 1, -1, "index -1"),
    "store": ("float a[2] = { 1, 2 }; a[int(x)] = 3; return a[0];", 1, 1e6, "index 1000000"),
    "constant": ("return x > 0 ? 1 : 0.0 / 0.0;", 1, 0, "NaN"),
    "library": ("return D_GGX(float3(0, 0, 1), float2(x));", 0.5, 0, "0.0 / 0.0 is not finite, in D_GGX"),
    # Real GPUs differ in what these make of NaN.
    "max": ("return max(sqrt(x), 0);", 1, -1, "sqrt"),
    "saturate": ("return saturate(sqrt(x));", 1, -1, "sqrt"),
    "comparison": ("return float(sqrt(x) > 2);", 1, -1, "sqrt"),
    "both sides": ("let r = sqrt(x); return float(and(r > 2, r < 3));", 1, -1, "sqrt"),
    "branch not taken": ("var y = 0.0; if (sqrt(x) > 2) y = 1; return y;", 1, -1, "sqrt"),
    "early return": ("return sign_of(log(x));", 1, -1, "log"),
    "loop": ("var y = 0.0; while (y < sqrt(x)) y++; return y;", 1, -1, "sqrt"),
    "times zero": ("return float(x >= 0) * sqrt(x);", 1, -1, "sqrt"),
    "only the first": ("return 1 / int(log(acos(x)));", -1, 2, "acos"),
    "field": ("Pair p; fill(p, 1, sqrt(x)); return second(p);", 1, -1, "sqrt"),
    "out": ("float whole; modf(sqrt(x), whole); return whole;", 1, -1, "sqrt"),
    "static": ("kept = sqrt(x); return recalled();", 1, -1, "sqrt"),
    "beside a discarded one": ("return select(x > 0, sqrt(x), 0) + sqrt(x + 1);", -1, -3, "sqrt(-2.0)"),
}
# Each is sound at x = -1.
THROWN_AWAY = {
    "select": "return select(x > 0, sqrt(x), 0);",
    "components": "let v = float2(x, 4); return dot(select(v > 0, log(v), float2(0)), float2(1));",
    "?:": "let r = 2 * sqrt(x); return x > 0 ? r : 0;",
    "if": "var r = saturate(sqrt(x)); if (x < 0) r = 0; return r;",
    "after a branch": "let r = sqrt(x); let s = r > 1 ? 1 : r; return x > 0 ? s : 0;",
    "after a call": "return select(x > 0, sign_of(sqrt(x)), 0);",
    "and": "return float(and(x > 0, sqrt(x) > 2));",
    "or": "return float(or(sqrt(x) > 2, x < 0));",
    "isnan": "let r = sqrt(x); return isnan(r) ? 0 : r;",
    "other field": "Pair p; fill(p, sqrt(x), 1); return second(p);",
    "other element": "float a[2] = { sqrt(x), 1 }; return a[int(-x)];",
    "other column": "return float2x2(1, sqrt(x), 3, 4)[1].x;",
    "index": "float a[2] = { 1, 2 }; return select(x >= 0, a[int(x)], 0);",
    "library": "return select(x > 0, D_GGX(float3(0, 0, 1), float2(x + 1)), 0);",
    "only printed": 'let r = sqrt(x); print("{}", r); return select(x > 0, r, 0);',
}
HELPERS = """struct Pair { float a, b; };
void fill(out Pair p, float a, float b) { p.a = a; p.b = b; }
float second(Pair p) { return p.b; }
float sign_of(float x) { if (x > 0) return 1; return -1; }
static float kept;
float recalled() { return kept; }
"""
BODIES = [case[0] for case in FAULTS.values()] + list(THROWN_AWAY.values())


@pytest.fixture(scope="module")
def undefined(tmp_path_factory):
    """The undefined results of case N at each x. All share a shader, in which each has a line."""
    cases = "".join(f"float case{n}(float x) {{ {body} }}\n" for n, body in enumerate(BODIES))
    calls = "".join(f"case {n}: return case{n}(x); " for n in range(len(BODIES)))
    file = tmp_path_factory.mktemp("undefined") / "cases.slang"
    file.write_text(f"{HELPERS}{cases}float run(int n, float x) {{ switch (n) {{ {calls} }} return 0; }}")
    function = osh.Function(file, "run")
    return lambda n, x: [each for each in function.debug(n, x, backend="vulkan") if each.kind == "undefined"]


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named_once_with_its_line_operands_and_element(undefined, name):
    number, (_, sound, faulty, text) = list(FAULTS).index(name), FAULTS[name]
    (message,) = undefined(number, [sound, sound, faulty, sound])
    assert (message.line, message.element, message.count) == (HELPERS.count("\n") + 1 + number, (2,), 1)
    assert message.file.endswith("cases.slang")
    assert text in message.text


@pytest.mark.parametrize("name", THROWN_AWAY)
def test_what_is_thrown_away_is_no_finding(undefined, name):
    assert undefined(len(FAULTS) + list(THROWN_AWAY).index(name), -1) == []


def test_what_was_not_finite_to_begin_with_is_no_finding(undefined):
    assert undefined(list(FAULTS).index("overflow"), [np.inf, np.nan]) == []


def test_a_function_of_the_library_is_told_at_its_own_line():
    (message,) = osh.Function("", "D_GGX").debug((0, 0, 1), [(0.5, 0.5), (0, 0)], backend="vulkan")
    assert message.file.endswith("ggx.slang")
    assert message.element == (1,)


def test_a_kernel_may_not_reach_past_its_resources():
    source = """StructuredBuffer<float> numbers; Texture2D<float> image; RWStructuredBuffer<float> sums;
    uniform int4 past;
    [numthreads(4, 1, 1)] void main(int3 id : SV_DispatchThreadID) {
        var sum = numbers[id.x + past.x] + select(id.x < 3, numbers[id.x + 1], 0);
        sum += image[int2(1, id.x + past.y)];
        sum += image.Load(int3(0, 0, past.z));
        sums[id.x + past.w] = sum;
    }"""
    kernel, given = osh.Kernel(source), {"numbers": np.ones(4), "image": np.ones((4, 2)), "sums": np.ones(4)}
    assert kernel.debug(groups=1, backend="vulkan", past=(0, 0, 0, 0), **given) == []
    for line, (past, numbers) in enumerate(
        zip(np.eye(4, dtype=int), ("44", "44", "11", "44"), strict=True), 3
    ):
        (message,) = kernel.debug(groups=1, backend="vulkan", past=past, **given)
        assert message.line == kernel.source.line + line
        assert "".join(re.findall(r"\d", message.text)) == numbers
