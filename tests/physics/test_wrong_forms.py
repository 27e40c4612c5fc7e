"""Formulas that tutorials often get wrong, as plugins. `check` must fail each, and name the law."""

from types import SimpleNamespace

import pytest

import oneshade as osh
from oneshade.physics import assert_physical, check

pytestmark = pytest.mark.slow

TERMS = """
float ggx_denominator(float3 h, float alpha) { return PI * square(dot(h.xy, h.xy) + square(alpha * h.z)); }

struct ClampedDenominator : IDistribution {
    float eval(float3 h, float2 alpha) { return square(alpha.y) / max(ggx_denominator(h, alpha.y), 1e-7); }
};
struct PaddedDenominator : IDistribution {
    float eval(float3 h, float2 alpha) { return square(alpha.y) / (ggx_denominator(h, alpha.y) + 1e-4); }
};
struct UnsquaredWidths : IDistribution {
    float eval(float3 h, float2 alpha) {
        return 1 / (PI * alpha.x * alpha.y * square(dot(h.xy, h.xy / alpha) + h.z * h.z));
    }
};
struct CosinesTwice : IMasking {
    float visibility(float3 v, float3 l, float2 alpha) { return v.z * l.z * V_GGX(v, l, alpha); }
};
struct SchlickSquaredTwice : IMasking {
    float visibility(float3 v, float3 l, float2 alpha) {
        let k = square(alpha.y) / 2;
        return 0.25 / (lerp(v.z, 1, k) * lerp(l.z, 1, k));
    }
};
"""

MODES = """
float3 white_ggx(Surface s, float3 v, float3 l) {
    let alpha = float2(square(s.roughness));
    return D_GGX(unit(v + l), alpha) * V_GGX(v, l, alpha) * l.z;
}

struct BlinnPlusEight : IBrdf {
    [Param(32, 1, 256)] float shininess;
    float3 eval(Surface s, float3 v, float3 l) {
        return (shininess + 8) / (8 * PI) * pow(saturate(unit(v + l).z), shininess) * l.z;
    }
};
struct PhongWithoutCosine : IBrdf {
    float3 eval(Surface s, float3 v, float3 l) {
        return 10 / (2 * PI) * pow(saturate(dot(v, l * float3(-1, -1, 1))), 8);
    }
};
struct ConstantCompensation : IBrdf {
    float3 eval(Surface s, float3 v, float3 l) { return white_ggx(s, v, l) + 0.28 * pow(s.roughness, 4); }
};
struct CrudeAlbedoFit : IBrdf {
    float3 eval(Surface s, float3 v, float3 l) {
        let alpha2 = pow(s.roughness, 4);
        return white_ggx(s, v, l) / (1 - 0.15 * alpha2 / (1 + 2 * v.z * (1 - alpha2)));
    }
};
struct JitteredMirror : IBrdf {
    float3 eval(Surface s, float3 v, float3 l) { return white_ggx(s, v, l); }
    override float3 sample(Surface s, float3 v, float3 u) {
        return unit(v * float3(-1, -1, 1) + square(s.roughness) * direction_at(2 * u.y - 1, u.x));
    }
    override float pdf(Surface s, float3 v, float3 l) {
        return pdf_ggx_vndf(v, unit(v + l), float2(square(s.roughness)));
    }
};
struct CancellingGgx : IBrdf {
    [Param(0.5, 0, 1)] float width;
    float3 eval(Surface s, float3 v, float3 l) {
        return width * width / (PI * square(square(unit(v + l).z) * (width * width - 1) + 1));
    }
};
struct UnclampedDot : IBrdf {
    float3 eval(Surface s, float3 v, float3 l) { return dot(v, l * float3(-1, -1, 1)) * l.z / PI; }
};
struct Matte : IBrdf {
    float3 eval(Surface s, float3 v, float3 l) { return s.base_color * l.z / PI; }
};
"""


@pytest.fixture
def offer(plugin):
    def add(kind, name, **details):
        if kind == "mode":
            hooks = {"oneshade_shading_modes": lambda: [osh.ShadingType(name, MODES, **details)]}
        else:
            hooks = {"oneshade_terms": lambda: [osh.TermType(name, TERMS, role=kind, **details)]}
        plugin(SimpleNamespace(**{hook: osh.hookimpl(function) for hook, function in hooks.items()}))

    return add


def checked(name):
    (result,) = check(name, backends=["vulkan"], gradients=False)
    assert not result.error
    return result


@pytest.mark.parametrize(
    ("kind", "name", "law", "low", "high"),
    [
        # At the roughness floor these two keep 4.5% and next to none of their area.
        ("distribution", "clamped_denominator", "normalisation", 0.04, 0.05),
        ("distribution", "padded_denominator", "normalisation", 0, 0.027),
        ("distribution", "unsquared_widths", "normalisation", 490, 498),  # 1 / 0.045².
        ("masking", "cosines_twice", "weak furnace", 0.099, 0.101),  # The lowest view's cosine.
        ("masking", "schlick_squared_twice", "energy", 2.4, float("inf")),
        ("mode", "blinn_plus_eight", "energy", 1.06, 1.08),
        ("mode", "phong_without_cosine", "reciprocity", 0.9, 1),
        ("mode", "constant_compensation", "energy", 2.1, 2.8),
        ("mode", "jittered_mirror", "sampling", 0, 1e-6),
        ("mode", "unclamped_dot", "non-negative", -1, -0.1),
    ],
)
def test_a_wrong_form_fails_by_the_known_amount(offer, kind, name, law, low, high):
    offer(kind, name)
    result = checked(name)
    assert result.findings[law].verdict == "failed"
    assert low <= result.findings[law].measured <= high
    assert any(failure.startswith(f"{law}: ") and "v=(" in failure for failure in result.failures)


def test_a_division_by_zero_is_found_at_the_end_of_a_range(offer):
    offer("mode", "cancelling_ggx")
    finite = checked("cancelling_ggx").findings["finite"]
    assert finite.verdict == "failed"
    assert "width=0" in finite.detail


def test_a_model_that_claims_to_lose_nothing_is_held_to_it(offer):
    offer("mode", "crude_albedo_fit", lossless=True, breaks={"reciprocity": "It knows only the view."})
    result = checked("crude_albedo_fit")
    assert result.findings["reciprocity"].verdict == "declared"
    assert result.findings["energy"].verdict == "failed"
    # Head-on at roughness 1, one bounce returns 1 - ln 2, and the fit says 0.85.
    assert f"white surface is only {0.30685 / 0.85:.2f}" in result.findings["energy"].detail


def test_a_declared_break_passes_and_is_still_measured(offer):
    offer("mode", "blinn_plus_eight", breaks={"energy": "As printed."})
    result = checked("blinn_plus_eight")
    energy = result.findings["energy"]
    assert result.passed
    assert (energy.verdict, energy.reason) == ("declared", "As printed.")
    assert energy.measured > 1.06


@pytest.mark.parametrize(
    ("breaks", "message"),
    [
        ({"energy": "Just in case."}, "energy: declared broken, but holds"),
        (
            {"weak furnace": "Just in case."},
            "weak furnace: declared broken, but is a law of microfacet terms",
        ),
        ({"enrgy": "A slip."}, "unknown law 'enrgy'. Did you mean 'energy'"),
    ],
)
def test_a_declared_break_that_does_not_occur_fails(offer, breaks, message):
    offer("mode", "matte", breaks=breaks)
    with pytest.raises(AssertionError, match=f"mode 'matte': .*{message}"):
        assert_physical("matte", backends=["vulkan"])
