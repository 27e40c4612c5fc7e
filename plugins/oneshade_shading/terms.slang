// The terms of Cook-Torrance besides the library's defaults.

// Beckmann and Spizzichino 1963.
struct Beckmann : IDistribution
{
    float eval(float3 h, float2 alpha)
    {
        let cosine2 = max(h.z * h.z, 1e-12);
        let slope = h.xy / alpha;
        return h.z > 0 ? exp(-dot(slope, slope) / cosine2) / (PI * alpha.x * alpha.y * square(cosine2)) : 0;
    }
};

// GGX, stretched further along the tangent as in Burley 2012.
struct GgxAnisotropic : IDistribution
{
    [Param(0, 0, 1)] [Tangent] float anisotropy;

    float eval(float3 h, float2 alpha) { return h.z > 0 ? D_GGX(h, alpha) : 0; }

    override float2 alpha(Surface s)
    {
        let aspect = sqrt(1 - 0.9 * anisotropy);
        return alpha_of(s) * float2(1 / aspect, aspect);
    }
};

// Smith 1967; Walter et al. 2007.
struct SmithGgxSeparable : IMasking
{
    float visibility(float3 v, float3 l, float2 alpha)
    {
        return 1 / ((v.z + stretched_length(v, alpha)) * (l.z + stretched_length(l, alpha)));
    }
};

// Walter et al. 2007, eq. 27.
struct SmithBeckmann : IMasking
{
    float visibility(float3 v, float3 l, float2 alpha) { return 0.25 * per_cosine(v, alpha) * per_cosine(l, alpha); }

    // G1 / w.z, which stays finite at the horizon.
    static float per_cosine(float3 w, float2 alpha)
    {
        let width = max(length(alpha * w.xy), 1e-9);
        let b = w.z / width;
        return b < 1.6 ? (3.535 + 2.181 * b) / (width * (1 + 2.276 * b + 2.577 * b * b)) : 1 / w.z;
    }
};

// Kelemen and Szirmay-Kalos 2001: 1 / (4 c^2), and |v + l| is 2c.
struct Kelemen : IMasking
{
    float visibility(float3 v, float3 l, float2 alpha) { return 1 / dot(v + l, v + l); }
};

// Neumann et al. 1999.
struct Neumann : IMasking
{
    float visibility(float3 v, float3 l, float2 alpha) { return 0.25 / max(v.z, l.z); }
};

// Schlick 1994, with a k for each of v and l.
float V_Schlick(float3 v, float3 l, float2 k) { return 0.25 / (lerp(v.z, 1, k.x) * lerp(l.z, 1, k.y)); }

// The lobe's width in the plane of v, and in that of l. Straight up, where nothing is hidden, any will do.
float2 widths_toward(float3 v, float3 l, float2 alpha)
{
    let stretched = float2(dot(alpha * v.xy, alpha * v.xy), dot(alpha * l.xy, alpha * l.xy));
    return sqrt(stretched / max(float2(dot(v.xy, v.xy), dot(l.xy, l.xy)), 1e-20));
}

// Karis 2013: k = alpha / 2, which is also his form for image-based light.
struct SchlickDisney : IMasking
{
    float visibility(float3 v, float3 l, float2 alpha) { return V_Schlick(v, l, 0.5 * widths_toward(v, l, alpha)); }
};

// Karis 2013, darkened on purpose for punctual lights.
struct SchlickEpic : IMasking
{
    float visibility(float3 v, float3 l, float2 alpha)
    {
        let remapped = sqrt(widths_toward(v, l, alpha)) + 1;
        return V_Schlick(v, l, remapped * remapped / 8);
    }
};

// Each channel has the index that gives its head-on reflectance.
struct Dielectric : IFresnel
{
    float3 eval(Surface s, float3 f0, float c)
    {
        let eta = ior_of(f0);
        return float3(F_Dielectric(eta.r, c), F_Dielectric(eta.g, c), F_Dielectric(eta.b, c));
    }

    override bool is_smooth() { return true; }
};

// `eta` and `k` stand in for a metal that has none. What is not metal stays a dielectric.
struct Conductor : IFresnel
{
    [Param3(2.911, 2.950, 2.584, 0.01, 20)] [Fallback] float3 eta;
    [Param3(3.089, 2.932, 2.767, 0, 20)] [Fallback] float3 k;

    float3 eval(Surface s, float3 f0, float c)
    {
        if (s.metallic == 0)
            return Dielectric().eval(s, f0, c);
        let own = s.eta.x > 0;
        return F_Conductor(own ? s.eta : eta, own ? s.k : k, c);
    }

    override bool is_smooth() { return true; }
};

struct NoMultiscatter : IMultiscatter {};

// Turquin 2019.
struct Turquin : IMultiscatter
{
    override float3 gain(float3 f0, float albedo) { return 1 + f0 * (1 / albedo - 1); }
};

// Burley 2012.
struct Burley : IDiffuse
{
    float3 eval(Surface s, float3 v, float3 l)
    {
        let retro = s.roughness * (1 + dot(v, l)) - 0.5;  // 2 c^2 is 1 + v.l.
        return s.base_color * ((1 + retro * pow5(1 - v.z)) * (1 + retro * pow5(1 - l.z)) / PI);
    }
};

// Oren and Nayar 1994, the qualitative model. `sigma` is in radians.
struct OrenNayar : IDiffuse
{
    [Param(0.5, 0, 1.5707964)] float sigma;

    float3 eval(Surface s, float3 v, float3 l)
    {
        let variance = sigma * sigma;
        let a = 1 - 0.5 * variance / (variance + 0.33);
        let b = 0.45 * variance / (variance + 0.09);
        return s.base_color * ((a + b * max(dot(v.xy, l.xy), 0) / max(v.z, l.z)) / PI);
    }
};

// glTF's formula.
struct FresnelMix : ICoupling
{
    override float3 toward_light(float3 albedo, float3 fresnel) { return 1 - fresnel; }
};

// For a diffuse term that makes room for the highlight itself.
struct NoCoupling : ICoupling {};
