// The terms with which Cook-Torrance becomes OpenPBR's base substrate, or its coat.
import oneshade;
__exported import oneshade.cook_torrance;
import oneshade.eon;

// Exact for the dielectric, and edge-tinted for the metal.
struct SlabFresnel : IFresnel
{
    float3 edge_tint;
    float metal_weight;

    float3 eval(Surface s, float3 f0, float c)
    {
        if (s.metallic == 0)
            return F_Dielectric(ior_of(f0).x, c);
        return saturate(metal_weight * F_EdgeTinted(f0, edge_tint, c));
    }

    override bool is_smooth() { return true; }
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

typealias Slab = CookTorrance<Ggx, SmithGgxCorrelated, SlabFresnel, KullaConty, SlabBody, AlbedoCoupled>;

// Anisotropy keeps the sum of the squares of a lobe's two widths.
void set_roughness(inout Surface s, float roughness, float anisotropy)
{
    s.roughness = clamp(roughness, MIN_ROUGHNESS, 1);
    if (anisotropy > 0)
        set_alpha(s, square(roughness) * sqrt(2 / (1 + square(1 - anisotropy))) * float2(1, 1 - anisotropy));
}
