// A specular lobe as a few of the round lobes that an environment is prefiltered with.
//
// Seen at a slant, a microfacet lobe is narrow across the plane of incidence and has a long tail toward
// the normal. One round lobe in its place is 20% off on a rough metal; these three, with a share of the
// cosine lobe that diffuse light needs anyway, are within 5%. benchmarks/fit_taps.py finds the numbers.
import oneshade;
import oneshade.scene.lobe_table;

static const int TAPS = 3;
static const float4 TAP_LEAN[TAPS] = { {2.3, 0.17, -3.2, -0.05}, {0.25, -0.58, -1.75, 0.13}, {-1.6, -0.66, 0.81, 0.75} };
static const float4 TAP_WIDTH[TAPS] = { {0.41, -0.47, 0.53, -0.27}, {0.58, -1.1, 0.15, 0.49}, {-0.07, -0.62, -0.17, 0.31} };
static const float TAP_WEIGHT[TAPS] = { 0.26, 0.42, 0.32 };
static const float4 COSINE_SHARE = { 0.25, 0.18, 0.81, -0.1 };

float4 tap_terms(Lobes lobes, float3 v)
{
    let alpha = square(lobes.specular_roughness);
    return float4(1, 1 - v.z, alpha, alpha * (1 - v.z));
}

float cosine_share(Lobes lobes, float3 v)
{
    let terms = tap_terms(lobes, v);
    return min(terms.z * dot(COSINE_SHARE, terms), 1);
}

Tap tap_of(Lobes lobes, float3 v, int index)
{
    let terms = tap_terms(lobes, v);
    let lean = terms.z * dot(TAP_LEAN[index], terms);
    let width = 1 + dot(TAP_WIDTH[index], float4(square(terms.y), terms.yzw));
    return { lobes.specular_direction + float3(0, 0, lean), lobes.specular_roughness * width, TAP_WEIGHT[index] };
}

// An anisotropic lobe takes every tap in each of these rounds, on facets at even quantiles of GGX's slopes.
static const int SMEAR_ROUNDS = 5;

struct Smear
{
    float3 v;
    float width;
    float2 axis;
    float first;  // The quantiles, from -1 to 1, of the facets that mirror the eye above the surface.
    float step;

    __init(Lobes lobes, float3 v)
    {
        this.v = v;
        width = max(length(lobes.specular_smear), 1e-12);
        axis = lobes.specular_smear / width;
        let along = dot(v.xy, axis);
        let steepest = (along + float2(-1, 1) * length(float2(along, v.z))) / v.z;
        let ends = steepest * rsqrt(steepest * steepest + width * width);
        step = (ends.y - ends.x) / (SMEAR_ROUNDS * TAPS);
        first = ends.x + 0.5 * step;
    }

    // Enough to meet the next.
    Tap blurred(Tap tap)
    {
        return { tap.direction, sqrt(length(float2(square(tap.roughness), 0.85 * width * step))), tap.weight };
    }

    Tap tilted(Tap tap, int index)
    {
        let quantile = first + index * step;
        let slope = width * quantile * rsqrt(max(1 - square(quantile), 1e-6));
        let h = float3(slope * axis, 1);
        let l = 2 * dot(v, h) / dot(h, h) * h - v;
        let height = max(l.z, 1e-6);
        let visible = max(dot(v, h), 1e-6) * height / (height + 0.3 * width * abs(dot(l.xy, axis)));
        return { tap.direction + l - float3(-v.xy, v.z), tap.roughness, tap.weight * visible };
    }
};
