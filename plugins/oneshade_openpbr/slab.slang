// The terms with which Cook-Torrance becomes OpenPBR's base substrate, or its coat.
import oneshade;
__exported import oneshade.cook_torrance;
import oneshade.eon;

// Exact for the dielectric, and edge-tinted for the metal.
struct SlabFresnel : IFresnel
{
    float3 edge_tint;
    float metal_boost;  // At least 1.

    float3 eval(Surface s, float3 f0, float c)
    {
        if (s.metallic > 0)
            return saturate(metal_boost * F_EdgeTinted(f0, edge_tint, c));
        let face = F_Dielectric(ior_of(f0).x, c);
        if (s.transmission == 0 || s.thickness > 0)
            return face;

        // A clear thin wall reflects from its far face too, again and again.
        let round_trip = face * transmitted_color(s) * transmitted_color(s);
        return face + s.transmission * square(1 - face) * round_trip / max(1 - face * round_trip, 1e-6);
    }

    override bool is_smooth() { return true; }
};

// Later bounces, as Adobe's implementation has them: light that meets a second facet is tinted twice.
struct SlabBounces : IMultiscatter
{
    float first;  // Factors on the first bounce and on the later ones, which together keep the albedo of white at 1.
    float later;

    // Adobe's masking is separable, which hides more than ours from a grazing eye. Raising the odds of
    // a second bounce by the inverse root of G1 stands for that, and needs no table of another albedo.
    [mutating]
    void prepare(float loss, float visible)
    {
        let odds = rsqrt(visible);
        first = 1 / lerp(1, odds, loss);
        later = odds * first;
    }

    override float3 gain(float3 f0, float albedo) { return float3(first); }

    override float3 tint(float3 mean_fresnel, float mean_albedo) { return later * mean_fresnel * mean_fresnel; }
};

// Rough diffuse, plus a Lambertian lobe for light that scatters under the surface and is not followed there.
struct SlabBody : IDiffuse
{
    Eon rough;
    float weight;
    float3 color;
    float3 scattered;

    float3 eval(Surface s, float3 v, float3 l) { return weight * rough.eval(colored(s), v, l) + scattered / PI; }

    override float3 albedo(Surface s, float3 v) { return weight * rough.albedo(colored(s), v) + scattered; }

    override bool is_balanced() { return true; }

    Surface colored(Surface s)
    {
        var result = s;
        result.base_color = color;
        return result;
    }
};

typealias Slab = CookTorrance<Ggx, SmithGgxCorrelated, SlabFresnel, SlabBounces, SlabBody, AlbedoCoupled>;

// Unless `bounces`, what a second facet would reflect goes on to the layer below.
void prepare_slab(inout Slab slab, Surface s, float3 v, bool bounces = true)
{
    slab.facets.prepare(s);
    slab.multiscatter.prepare(slab.facets.albedo(v).loss, G1_GGX(v, slab.facets.alpha));
    if (!bounces)
        slab.multiscatter.later = 0;
    slab.prepare(s, v);
}

// The cosine-weighted mean of a dielectric's reflectance.
float mean_reflectance(float ior) { return mean_dielectric_reflectance(min(ior, 3)); }

// The same of F_EdgeTinted. The mean of (1 - c)^5 is 1/21, and that of c (1 - c)^6 is 1/126.
float3 mean_edge_tinted(float3 f0, float3 tint)
{
    let edge = 1.0 / 7;
    let dip = 1 / (126 * edge * (1 - edge) * pow5(1 - edge));
    return saturate(lerp(f0, 1, 1.0 / 21) - dip * (1 - tint) * F_Schlick(f0, edge));
}

// Anisotropy keeps the sum of the squares of a lobe's two widths.
void set_roughness(inout Surface s, float roughness, float anisotropy)
{
    s.roughness = clamp(roughness, MIN_ROUGHNESS, 1);
    if (anisotropy > 0)
        set_alpha(s, square(roughness) * sqrt(2 / (1 + square(1 - anisotropy))) * float2(1, 1 - anisotropy));
}
