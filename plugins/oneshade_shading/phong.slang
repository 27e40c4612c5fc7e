// The Phong family.
import oneshade.fits;

// x^n for x = sqrt(1 - sine2). Near 1, where float32 keeps few digits of x, a series takes the logarithm.
float cosine_power(float x, float sine2, float n)
{
    let series = -sine2 * cubic(float4(1.0 / 2, 1.0 / 4, 1.0 / 6, 1.0 / 8), sine2);
    return x > 0 ? exp(n * (sine2 < 0.02 ? series : log(x))) : 0;
}

float power_about(float3 axis, float3 w, float n)
{
    let off = cross(axis, w);
    return cosine_power(dot(axis, w), dot(off, off), n);
}

// A direction with density (n + 1) / (2 PI) times its height to the power n.
float3 sample_power(float n, float2 u)
{
    let exponent = 2 * log(1 - u.y) / (n + 1);
    let sine2 = exponent > -0.02 ? -exponent * cubic(float4(1, 1.0 / 2, 1.0 / 6, 0), exponent) : 1 - exp(exponent);
    return float3(sqrt(sine2) * direction_at(0, u.x).xy, sqrt(1 - sine2));
}

// The Blinn exponent of a roughness. With `octaves`, an artist's scale of 2^(octaves (1 - r)) instead.
float exponent_of(float roughness, float share, float octaves)
{
    return octaves > 0 ? exp2(octaves * (1 - roughness)) : max(share * roughness_to_shininess(roughness), 1);
}

// A polynomial in a cosine and in the width of a highlight of exponent n.
float fitted(float4x4 fit, float cosine, float n)
{
    return max(dot(powers(cosine), mul(fit, powers(sqrt(2 / (n + 2))))), 0);
}

// A highlight of exponent n, whose albedo head-on is 1.
interface IHighlight
{
    // Its exponent, over the Blinn exponent that is as wide.
    static float share();
    static float peak(float n);
    static float shape(float3 v, float3 l, float n);
    static float3 sample(float3 v, float n, float2 u);
    static float pdf(float3 v, float3 l, float n);

    // The integral of peak times shape, with the cosine of l and without it.
    static float albedo(float3 v, float n);
    static float total(float3 v, float n);
};

// Lafortune and Willems 1994.
struct AboutMirror : IHighlight
{
    static float share() { return 0.25; }

    static float peak(float n) { return (n + 2) / (2 * PI); }

    static float shape(float3 v, float3 l, float n) { return power_about(float3(-v.xy, v.z), l, n); }

    static float3 sample(float3 v, float n, float2 u)
    {
        let toward = v.z < 0.9 ? float3(0, 0, 1) : float3(1, 0, 0);
        return Frame.around(float3(-v.xy, v.z), toward).to_world(sample_power(n, u));
    }

    static float pdf(float3 v, float3 l, float n) { return (n + 1) / (2 * PI) * shape(v, l, n); }

    static float albedo(float3 v, float n) { return fitted(PHONG_ALBEDO, v.z, n); }

    // Once the lobe clears the horizon, the view no longer matters.
    static float total(float3 v, float n) { return fitted(PHONG_TOTAL, min(v.z * sqrt(1 + n / 7), 1), n); }
};

// Blinn 1977, normalised by Giesen 2009.
struct AboutHalfVector : IHighlight
{
    static float share() { return 1; }

    static float peak(float n) { return (n + 2) * (n + 4) / (8 * PI * (exp2(-0.5 * n) + n)); }

    static float shape(float3 v, float3 l, float n) { return power_about(float3(0, 0, 1), unit(v + l), n); }

    static float3 sample(float3 v, float n, float2 u) { return mirror(v, sample_power(n, u)); }

    static float pdf(float3 v, float3 l, float n) { return (n + 1) / (4 * PI * length(v + l)) * shape(v, l, n); }

    static float albedo(float3 v, float n) { return fitted(BLINN_ALBEDO, v.z, n); }

    static float total(float3 v, float n) { return fitted(BLINN_TOTAL, v.z, n); }
};

// A body and a highlight are sampled in proportion to their albedos.
float highlight_chance(float3 highlight, float3 body)
{
    return (max3(highlight) + 1e-4) / (max3(highlight) + max3(body) + 2e-4);
}

Lobes highlighted_lobes(float3 v, float3 body, float3 highlight, float2 blinn_exponent)
{
    let roughness = float2(shininess_to_roughness(blinn_exponent.x), shininess_to_roughness(blinn_exponent.y));
    var result = Lobes();
    result.diffuse = body;
    result.specular = highlight;
    result.specular_roughness = max(min(roughness.x, roughness.y), MIN_ROUGHNESS);
    result.specular_direction = dominant_direction(v, float2(square(result.specular_roughness)));
    result.specular_smear = smear_of(roughness * roughness);
    result.approximate = true;  // These highlights have none of GGX's long tail.
    return result;
}

// A Lambertian body and a highlight H. What a mode makes of a surface is up to K.
struct PowerBrdf<H : IHighlight, K : IPowerConvention> : IBrdf
{
    K convention;
    float n;
    float3 body;
    float3 peak;

    [mutating]
    override void prepare(Surface s, float3 v) { convention.read<H>(s, n, body, peak); }

    float3 eval(Surface s, float3 v, float3 l)
    {
        return body / PI * l.z + peak * (H.shape(v, l, n) * (K.has_cosine() ? l.z : 1));
    }

    override float3 sample(Surface s, float3 v, float3 u)
    {
        return u.z < chance() ? H.sample(v, n, u.xy) : sample_cosine(u.xy);
    }

    override float pdf(Surface s, float3 v, float3 l) { return lerp(l.z / PI, H.pdf(v, l, n), chance()); }

    override Lobes lobes(Surface s, float3 v)
    {
        let albedo = K.has_cosine() ? H.albedo(v, n) : H.total(v, n);
        return highlighted_lobes(v, body, strength() * albedo, n / H.share());
    }

    float3 strength() { return peak * (1 / H.peak(n)); }

    float chance() { return highlight_chance(strength(), body); }
};

interface IPowerConvention
{
    void read<H : IHighlight>(Surface s, out float n, out float3 body, out float3 peak);

    // Whether the highlight dims as the light sinks.
    static bool has_cosine();
};

struct Normalised : IPowerConvention
{
    [Param(0, 0, 16)] [Feature] float octaves;

    void read<H : IHighlight>(Surface s, out float n, out float3 body, out float3 peak)
    {
        let own = s.shininess > 0;
        n = own ? s.shininess : exponent_of(s.roughness, H.share(), octaves);
        let strength = own ? s.highlight : lerp(0.15, s.base_color, s.metallic);
        body = (1 - s.metallic) * (1 - strength) * s.base_color;
        peak = strength * H.peak(n);
    }

    static bool has_cosine() { return true; }
};

// Radiance as fixed-function pipelines had it: no 1 / PI, and no cosine on the white highlight.
// Its exponent is Phong's, so the half vector takes four times as much.
struct Legacy : IPowerConvention
{
    void read<H : IHighlight>(Surface s, out float n, out float3 body, out float3 peak)
    {
        let own = s.shininess > 0;
        let phong = own ? s.shininess : exponent_of(s.roughness, 1, 0);
        n = 4 * H.share() * phong;
        let strength = PI * (own ? max3(s.highlight) : s.metallic);
        body = PI * s.base_color;
        peak = strength * AboutMirror.peak(phong);
    }

    static bool has_cosine() { return false; }
};

typealias Phong = PowerBrdf<AboutMirror, Normalised>;
typealias BlinnPhong = PowerBrdf<AboutHalfVector, Normalised>;
typealias LegacyPhong = PowerBrdf<AboutMirror, Legacy>;
typealias LegacyBlinnPhong = PowerBrdf<AboutHalfVector, Legacy>;

// Ashikhmin and Shirley 2000: their diffuse term.
struct AshikhminShirleyDiffuse : IDiffuse
{
    float3 eval(Surface s, float3 v, float3 l) { return albedo(s, v) * (28 / (23 * PI) * opening(l)); }

    // The cosine-weighted mean of opening(l) is 23 / 28.
    override float3 albedo(Surface s, float3 v)
    {
        return s.base_color * (1 - dielectric_f0(s) * s.specular) * opening(v);
    }

    static float opening(float3 w) { return 1 - pow5(1 - 0.5 * w.z); }
};

// Ashikhmin and Shirley 2000.
struct AshikhminShirley : IBrdf
{
    [Param(0, 0, 16)] [Feature] float octaves;
    AshikhminShirleyDiffuse diffuse;
    float2 n;

    [mutating]
    override void prepare(Surface s, float3 v)
    {
        let widths = sqrt(alpha_of(s));
        let roughness = octaves > 0 ? clamp(widths, 0.01, 0.99) : widths;
        n = float2(exponent_of(roughness.x, 1, octaves), exponent_of(roughness.y, 1, octaves));
    }

    float3 eval(Surface s, float3 v, float3 l)
    {
        return (1 - s.metallic) * diffuse.eval(s, v, l) * l.z + highlight_weight(s, v, l) * highlight_pdf(v, l);
    }

    override float3 sample(Surface s, float3 v, float3 u)
    {
        return u.z < chance(s, v) ? sample_highlight(v, u.xy) : sample_cosine(u.xy);
    }

    override float pdf(Surface s, float3 v, float3 l) { return lerp(l.z / PI, highlight_pdf(v, l), chance(s, v)); }

    // The weight is smooth, so a few samples do. Unrolled, their sines and logarithms are constants.
    override Lobes lobes(Surface s, float3 v)
    {
        var sum = float3(0);
        [ForceUnroll]
        for (int i = 0; i < 13; i++)
            sum += max(highlight_weight(s, v, sample_highlight(v, lattice(i, 13))), 0);
        return highlighted_lobes(v, body(s, v), sum / 13, n);
    }

    float3 body(Surface s, float3 v) { return (1 - s.metallic) * diffuse.albedo(s, v); }

    float chance(Surface s, float3 v) { return highlight_chance(F_Schlick(blended_f0(s), v.z), body(s, v)); }

    // The highlight times the cosine, over its density.
    static float3 highlight_weight(Surface s, float3 v, float3 l)
    {
        return F_Schlick(blended_f0(s), min(0.5 * length(v + l), 1)) * min(l.z / v.z, 1);
    }

    float3 sample_highlight(float3 v, float2 u)
    {
        let across = unit(direction_at(0, u.x) * float3(sqrt(n.yx + 1), 0)).xy;
        let h = sample_power(dot(n, across * across), float2(0, u.y));
        return mirror(v, float3(h.x * across, h.z));
    }

    float highlight_pdf(float3 v, float3 l)
    {
        let h = unit(v + l);
        let sine2 = dot(h.xy, h.xy);
        let power = cosine_power(h.z, sine2, dot(n, h.xy * h.xy) / max(sine2, 1e-30));
        return sqrt((n.x + 1) * (n.y + 1)) / (4 * PI * length(v + l)) * power;
    }
};
