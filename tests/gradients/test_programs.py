"""The differentiator, on code that is not written as the built-in models are."""

from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner

import oneshade as osh
from gradients import programs
from oneshade.cli import main
from oneshade.physics import Probe, directions
from oneshade.physics.jacobian import jacobian
from oneshade.shading.binding import bind

pytestmark = pytest.mark.slow

K = (0.5, 0, 1e-8, 3)

# Each body, and its derivative by k at K. All have n = 0.
KNOWN = {
    """float a[4], y = 0;
    for (int i = 0; i < 4; i++) a[i] = k.x * (i + 1);
    for (int i = 0; i < 16; i++) { float z = 0; for (int j = 0; j < 4; j++) z += a[j]; y += z * i; }
    return y;""": (1200, 0, 0, 0),
    "float a[2] = { k.x, k.w }; return a[0] + 2 * a[n] + 4 * a[n * n] + k[n] + k.x;": (9, 0, 0, 0),
    """float y = 0;
    outer: for (int i = 0; i < 12; i++)
        for (int j = 0; j < 12; j++) { if (i + j + n > 12) break outer; y += k.x; }
    return y;""": (35, 0, 0, 0),
    """Optional<float> some = none;
    if (n == 0) some = k.w;
    let pair = makeTuple(k.x, some.hasValue ? some.value : 0);
    return pair._0 * pair._1;""": (3, 0, 0, 0.5),
    "return fmod(7 * k.x, k.w);": (7, 0, 0, -1),
    "return k.x * ((7 * u.xyz) % 3.0).x + k.w * (int2(7 + n) % 4).y * (u.w % 2);": (0.5, 0, 0, 3),
    "return length(k.yy) + distance(k.y, 0.0) + sqrt(k.y) + pow(k.y, k.w) + atan2(k.y, k.y);": (0, 0, 0, 0),
    "return sqrt(k.z) + pow(k.z, 0.5) + pow(k.y, k.w - 2);": (0, 1, 1e4, 0),
    'print("k is {}", k); assert(n < 0); return half(k.x) * copysign(2.0, -k.w);': (-2, 0, 0, 0),
    "return (asuint(k.x) & 0x7f800000) == 0x7f800000 ? 0 : k.x;": (1, 0, 0, 0),
}  # fmt: skip

REFUSED = {
    "return asfloat(0x5f3759df - (asint(k.x) >> 1));": "asfloat makes a number from the bits of another",
    "ICurve c; if (n > 0) c = Soft(k.x); else c = Hard(k.x); return c.at(k.y);": "asfloat makes a number",
    "int exponent; let part = frexp(k.x, exponent); return exponent * k.y;": "frexp is not understood",
}

# They are all names that the differentiator uses, or once took for its own.
NAMES = """untracked_gain tracked_gain tracked_number untracked_texel deposit_number fine_width ddx_gain
    backward overran loop_result primal_result inlined_root inlined1 element_at intrinsic_pow"""


def slopes(bodies, backend):
    signature = "float3 tried{}(float4 k, float4 u, int n, Table1D ramp) {{ {} }}"
    functions = {f"tried{index}": signature.format(index, body) for index, body in enumerate(bodies)}
    return programs.slopes(functions, K, K, backend)[:, 0, :4] / programs.WEIGHTS.sum()


def test_random_programs_match_differences_of_their_twins(backend):
    """3 reads a vector twice at one place. 105 has a turn whose derivative needs nothing to be kept."""
    seeds = (0, 1, 3, 105) if backend == "vulkan" else (2, 4, 105)
    assert programs.verdicts(seeds, backend) == dict.fromkeys(seeds, "right")


def test_forms_that_slang_alone_gets_wrong_and_others(backend):
    np.testing.assert_allclose(slopes(KNOWN, backend), list(KNOWN.values()), rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize("body", REFUSED)
def test_what_would_lose_its_gradient_is_refused_by_name(body):
    with pytest.raises(osh.ShaderError, match=f"cannot differentiate tried0: {REFUSED[body]}"):
        slopes([body], "vulkan")


def test_no_name_is_a_keyword(plugin):
    names = NAMES.split()
    doubling = "".join(f"float {name}(float x) {{ return 2 * x; }}" for name in names)
    doubled = f"{'('.join(names)}(second({{ 1, k }}){')' * len(names)}"
    source = f"""{doubling}
    struct Texture2Pair {{ float a; float a_; }};
    float second(Texture2Pair pair) {{ return pair.a_; }}
    struct Named : IBrdf {{
        [Param(0.5, 0, 1)] float k;
        float3 eval(Surface s, float3 v, float3 l) {{ return {doubled}; }}
    }};"""
    offered = [osh.ShadingType("named", source, struct="Named")]
    plugin(SimpleNamespace(oneshade_shading_modes=osh.hookimpl(lambda: offered)))
    bound = bind(osh.Material(shading="named"))
    place = next(place for parameter, place in bound.places if parameter.name == "k")
    _, found = jacobian(Probe([bound], "vulkan"), directions([1], 0), directions([1], 0), [place])
    np.testing.assert_allclose(found.ravel(), 2 ** len(names), rtol=1e-5)


@pytest.mark.parametrize("breaks", [{}, {"gradients": "It reads bits."}], ids=["undeclared", "declared"])
def test_check_passes_a_model_with_no_gradients_only_if_it_says_so(plugin, breaks):
    source = """struct Bits : IBrdf {
        float3 eval(Surface s, float3 v, float3 l) { return asfloat(asuint(s.base_color) & ~1u) * l.z / PI; }
    };"""
    offered = [osh.ShadingType("bits", source, breaks=breaks)]
    plugin(SimpleNamespace(oneshade_shading_modes=osh.hookimpl(lambda: offered)))
    result = CliRunner().invoke(main, ["check", "bits", "--backend", "vulkan"])
    assert result.exit_code == (0 if breaks else 1) and "nan" not in result.output
    assert ("It reads bits." if breaks else "cannot differentiate Bits.eval") in result.output
    assert ("Declared" in result.output) == bool(breaks)
