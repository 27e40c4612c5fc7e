import oneshade.math;
import oneshade.fresnel;

// The narrowest lobe that float32 resolves. Every surface is clamped to it before it is shaded.
static const float MIN_ROUGHNESS = 0.045;

// What a material says about one point, in the terms that every shading mode understands.
// Roughness is perceptual: alpha is its square.
struct Surface
{
    float3 base_color = float3(1);
    float opacity = 1;
    float roughness = 1;
    float metallic = 0;
    float3 emission = float3(0);
    float occlusion = 1;  // Of ambient light only.

    // Materials give these three in tangent space. A BRDF's frame is built on the first two,
    // and it sees the third in that frame.
    float3 normal = float3(0, 0, 1);
    float2 anisotropy_direction = float2(1, 0);
    float3 clearcoat_normal = float3(0, 0, 1);

    // How far the two normals' tilts vary within the pixel. Each widens its highlight.
    float normal_variance = 0;
    float clearcoat_normal_variance = 0;

    float ior = 1.5;
    float specular = 1;
    float3 specular_color = float3(1);
    float3 specular_tint = float3(1);  // Colours a dielectric's reflection at all angles, and nothing else.
    float anisotropy = 0;
    float clearcoat = 0;
    float clearcoat_roughness = 0;
    float3 sheen_color = float3(0);
    float sheen_roughness = 0;
    float transmission = 0;
    float4 transmission_color = float4(0);  // By its alpha, takes the place of the base colour.
    float diffuse_transmission = 0;
    float3 diffuse_transmission_color = float3(1);
    float iridescence = 0;
    float iridescence_ior = 1.3;
    float iridescence_thickness = 400;  // In nanometres.

    // With a thickness, `transmission` leads into a solid and not through a thin wall. See Medium.
    float thickness = 0;
    float3 absorption = float3(0);
    float3 scattering = float3(0);
    float scattering_anisotropy = 0;
    float dispersion = 0;

    // At a solid, the index of refraction on the far side over that on the eye's. Pipelines set these two.
    float index_ratio = 1;
    bool from_inside = false;

    // A metal's complex index of refraction, where the material knows it.
    float3 eta = float3(0);
    float3 k = float3(0);

    // A Blinn exponent and the albedo of its highlight, where the material is given that way.
    float shininess = 0;
    float3 highlight = float3(0);

    // The roughness of a surface whose normals vary too: the variances of the slopes add up.
    static float widened(float roughness, float variance)
    {
        return variance > 0 ? min(sqrt(sqrt(square(square(roughness)) + variance)), 1) : roughness;
    }

    // Changes the roughness, and any Blinn exponent in step with it.
    [mutating]
    void roughen(float to)
    {
        if (shininess > 0 && to > roughness)
            shininess = max((shininess + 2) * square(square(roughness / to)) - 2, min(shininess, 1));
        roughness = to;
    }
};

// The width of the lobe along the tangent and the bitangent, as KHR_materials_anisotropy has it.
float2 alpha_of(Surface s)
{
    let alpha = square(s.roughness);
    return float2(alpha + (1 - alpha) * square(s.anisotropy), alpha);
}

// The inverse: sets the roughness and anisotropy that give these widths, of which the first is the greater.
void set_alpha(inout Surface s, float2 alpha)
{
    let least = clamp(alpha.y, square(MIN_ROUGHNESS), 1);
    s.roughness = sqrt(least);
    s.anisotropy = sqrt(saturate((alpha.x - least) / max(1 - least, 1e-9)));
}

// What is left of white light that has come through a wall, or into a solid and out again.
float3 transmitted_color(Surface s) { return lerp(s.base_color, s.transmission_color.rgb, s.transmission_color.a); }

// The head-on reflectance of the part that is not metal, before `specular` fades it.
float3 dielectric_f0(Surface s) { return min(f0_of(s.ior) * s.specular_color, 1); }

// The whole surface's, for models that have one highlight for both parts.
float3 blended_f0(Surface s) { return lerp(dielectric_f0(s) * s.specular, s.base_color, s.metallic); }

// Walter et al. 2007: the Blinn exponent whose highlight is as wide as Beckmann's.
float roughness_to_shininess(float roughness) { return 2 / square(square(roughness)) - 2; }

float shininess_to_roughness(float shininess) { return sqrt(sqrt(2 / (shininess + 2))); }

// Parameters that describe a surface.
interface IMaterial
{
    // `s` starts at its defaults.
    void describe(inout Surface s);
};
