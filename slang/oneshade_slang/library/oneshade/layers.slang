// The lobes that glTF lays over a surface. Each is scaled by its albedo toward the eye, so that
// it takes from what lies under it just what it returns; so neither is reciprocal.
import oneshade;
import oneshade.albedo;
import oneshade.fits;

// Conty and Kulla 2017, as in KHR_materials_sheen.
float D_Charlie(float3 h, float alpha)
{
    // A logarithm of sin^2 near 1 would lose the digits that the large exponent needs.
    let sine2 = h.z < 0.7 ? 1 - h.z * h.z : dot(h.xy, h.xy);
    return (2 + 1 / alpha) * pow(max(sine2, 1e-20), 0.5 / alpha) / (2 * PI);
}

float charlie_exponent(float x, float alpha)
{
    let smooth = square(1 - alpha);
    let p = lerp(float4(21.5473, 3.82987, 0.19823, -1.97760), float4(25.3245, 3.32435, 0.16801, -1.27393), smooth);
    return p.x / (1 + p.y * pow(max(x, 1e-20), p.z)) + p.w * x + lerp(-4.32054, -4.85967, smooth);
}

float charlie_lambda(float mu, float alpha)
{
    let exponent = charlie_exponent(min(mu, 1 - mu), alpha);
    return exp(mu < 0.5 ? exponent : 2 * charlie_exponent(0.5, alpha) - exponent);
}

float V_Charlie(float3 v, float3 l, float alpha)
{
    return 0.25 / (v.z * l.z * (1 + charlie_lambda(v.z, alpha) + charlie_lambda(l.z, alpha)));
}

// Chebyshev polynomials of degrees 0 to 3, and 4 to 7.
void chebyshev(float x, out float4 low, out float4 high)
{
    let second = 2 * x * x - 1;
    low = float4(1, x, second, 2 * x * second - x);
    let fourth = 2 * second * second - 1;
    high = 2 * fourth * low - float4(fourth, low.wzy);
}

// The albedo of D_Charlie times V_Charlie.
float charlie_albedo(float mu, float roughness)
{
    float4 mu_low, mu_high, r_low, r_high;
    chebyshev(2 * sqrt(mu) - 1, mu_low, mu_high);
    chebyshev(2.5 * sqrt(roughness) - 1.5, r_low, r_high);
    let series = dot(mu_low, mul(SHEEN_00, r_low) + mul(SHEEN_01, r_high))
        + dot(mu_high, mul(SHEEN_10, r_low) + mul(SHEEN_11, r_high));
    return max(series, 0) * pow(0.5 + 0.5 * sqrt(saturate(1 - mu * mu)), 0.5 / square(roughness));
}

struct Sheen
{
    float3 color;
    float alpha;
    float3 albedo;

    [mutating]
    void prepare(Surface s, float3 v)
    {
        // The published lobe returns more than it receives at grazing angles.
        let white = charlie_albedo(v.z, s.sheen_roughness);
        color = s.sheen_color / max(white, 1);
        alpha = square(s.sheen_roughness);
        albedo = color * white;
    }

    float3 eval(float3 v, float3 l, float3 h)
    {
        return color * (D_Charlie(h, alpha) * V_Charlie(v, l, alpha) * l.z);
    }

    // The lobe is brightest near the horizon, where cosine sampling seldom goes.
    static float3 sample(float2 u) { return direction_at(1 - u.y, u.x); }

    static float pdf() { return 0.5 / PI; }
};

// Whether a tilted coat can reflect an l from below the horizon. Where light comes through, that is the far side.
bool is_over_coat(Surface s, float3 l)
{
    let opaque = s.transmission == 0 && s.diffuse_transmission == 0;
    return s.clearcoat_normal.z < 1 && and(opaque, dot(l, s.clearcoat_normal) > 0);
}

// KHR_materials_clearcoat: GGX about a normal of its own, under Fresnel at that normal.
struct Clearcoat
{
    Frame frame;
    float3 v;
    float2 alpha;
    float albedo;
    float scale;

    [mutating]
    void prepare(Surface s, float3 to_eye)
    {
        let n = s.clearcoat_normal;
        frame = Frame.around(n, abs(n.x) < 0.9 ? float3(1, 0, 0) : float3(0, 1, 0));
        v = frame.to_local(to_eye);
        v.z = max(abs(v.z), MIN_VIEW_COSINE);
        alpha = square(s.clearcoat_roughness);
        albedo = s.clearcoat * F_Schlick(0.04, saturate(v.z)).x;
        GgxAlbedo white = {};
        white.prepare(s.clearcoat_roughness);
        scale = albedo / (1 - white.at(v.z).loss);
    }

    float eval(float3 to_light)
    {
        let l = frame.to_local(to_light);
        return l.z > 0 ? scale * DV_GGX(v, l, alpha.x) * l.z : 0;
    }

    float3 sample(float2 u) { return frame.to_world(mirror(v, sample_ggx_vndf(v, alpha, u))); }

    float pdf(float3 to_light)
    {
        let h = unit(v + frame.to_local(to_light));
        return h.z > 0 ? pdf_ggx_vndf(v, h, alpha) : 0;
    }

    float3 direction() { return frame.to_world(dominant_direction(v, alpha)); }
};
