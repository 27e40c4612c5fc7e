// The built-in materials. Names and channels are glTF's wherever glTF has them.
import oneshade;

// The maps and the glow that every lit material has.
struct Details
{
    [Color(0, 0, 0)] [Mapped("rgb")] [GBuffer] [Feature] float3 emissive;
    [Param(1, 0, 1e6)] [Feature] float emissive_strength;
    [Tangent] [Normals] [GBuffer] Map normal_map;
    [Param(1, -100, 100)] [Feature] float normal_scale;
    [Param(0, 0, 1)] [Feature] float normal_flip_y;
    [GBuffer] Map occlusion_map;
    [Param(1, 0, 1)] [Feature] float occlusion_strength;

    void describe(inout Surface s)
    {
        s.emission = emissive * emissive_strength;
        s.normal = normal_of(normal_map, normal_scale);
        s.normal_variance = normal_map.variance * square(normal_scale);
        if (occlusion_map.present)
            s.occlusion = lerp(1, occlusion_map.texel.r, occlusion_strength);
    }

    float3 normal_of(Map map, float scale) { return map.normal(scale * float2(1, 1 - 2 * normal_flip_y)); }
};

struct Pbr : IMaterial
{
    [Color(1, 1, 1)] [Mapped("rgb")] [GBuffer] float3 base_color;
    [Param(0, 0, 1)] [Mapped("b")] [GBuffer] float metallic;
    [Param(0.5, 0, 1)] [Mapped("g")] [GBuffer] float roughness;
    [GBuffer] Map gloss_map;
    Details details;

    [Param(1.5, 0, 1000)] [Feature] float ior;
    [Param(1, 0, 1)] [Mapped("a")] [Feature] float specular;
    [Color(1, 1, 1)] [Unbounded] [Mapped("rgb")] [Feature] float3 specular_color;

    [Param(0, 0, 1)] [Tangent] [Reshapes] [Feature] float anisotropy;
    [Param(0, -1e4, 1e4)] [Feature] float anisotropy_rotation;
    [Tangent] Map anisotropy_map;

    [Param(0, 0, 1)] [Mapped("r")] [Feature] float clearcoat;
    [Param(0, 0, 1)] [Mapped("g")] [Feature] float clearcoat_roughness;
    [Tangent] [Normals] Map clearcoat_normal_map;
    [Param(1, -100, 100)] [Feature] float clearcoat_normal_scale;

    [Color(0, 0, 0)] [Mapped("rgb")] [Reshapes] [Feature] float3 sheen_color;
    [Param(0, 0, 1)] [Mapped("a")] [Feature] float sheen_roughness;

    [Param(0, 0, 1)] [Mapped("r")] [Transmits] [Feature] float transmission;
    [Param(0, 0, 1e6)] [Solid] [Feature] [Layer("transmission")] float thickness;
    Map thickness_map;
    [Color(1, 1, 1)] [Feature] [Layer("transmission")] float3 attenuation_color;
    [Param(1, 0, 1e30)] [Feature] [Layer("transmission")] float attenuation_distance;
    [Param(0, 0, 100)] [Feature] [Layer("transmission")] float dispersion;

    [Param(0, 0, 1)] [Mapped("a")] [Transmits] [Feature] float diffuse_transmission;
    [Color(1, 1, 1)] [Mapped("rgb")] [Feature] float3 diffuse_transmission_color;

    [Param(0, 0, 1)] [Mapped("r")] [Feature] float iridescence;
    [Param(1.3, 1, 10)] [Feature] float iridescence_ior;
    [Param(400, 0, 1e4)] [Feature] float iridescence_thickness;
    [Param(100, 0, 1e4)] [Feature] float iridescence_thickness_min;
    Map iridescence_thickness_map;

    static const float THINNEST = 1e-12;  // A solid stays one where its map is 0.
    static const float MIRROR_IOR = 1000;  // In glTF, an index of 0 stands for infinity.

    void describe(inout Surface s)
    {
        details.describe(s);
        s.base_color = base_color;
        s.metallic = metallic;
        s.roughness = gloss_map.present ? 1 - gloss_map.texel.r : roughness;
        s.ior = select(ior > 0, ior, MIRROR_IOR);
        s.specular = specular;
        s.specular_color = specular_color;

        s.anisotropy = anisotropy;
        let angle = radians(anisotropy_rotation);
        let turn = float2(cos(angle), sin(angle));
        s.anisotropy_direction = turn;
        if (anisotropy_map.present)
        {
            let along = anisotropy_map.direction();
            s.anisotropy_direction = along.x * turn + along.y * float2(-turn.y, turn.x);
            s.anisotropy *= anisotropy_map.texel.z;
        }

        s.clearcoat = clearcoat;
        s.clearcoat_roughness = clearcoat_roughness;
        s.clearcoat_normal = details.normal_of(clearcoat_normal_map, clearcoat_normal_scale);
        s.clearcoat_normal_variance = clearcoat_normal_map.variance * square(clearcoat_normal_scale);
        s.sheen_color = sheen_color;
        s.sheen_roughness = sheen_roughness;
        s.iridescence = iridescence;
        s.iridescence_ior = iridescence_ior;
        s.iridescence_thickness = lerp(iridescence_thickness_min, iridescence_thickness, iridescence_thickness_map.or(1).g);

        s.transmission = transmission;
        s.diffuse_transmission = diffuse_transmission;
        s.diffuse_transmission_color = diffuse_transmission_color;
        if (thickness > 0)
        {
            let here = max(thickness * thickness_map.or(1).g, THINNEST);
            s.absorption = absorption_of(attenuation_color, attenuation_distance);
            s.dispersion = dispersion;
            // With no clear part, no ray is followed inside, so diffuse light is dimmed here.
            s.thickness = select(transmission > 0, here, 0.0);
            s.diffuse_transmission_color *= Medium.of(s).transmittance(here - s.thickness);
        }
    }
};

// KHR_materials_pbrSpecularGlossiness: a dielectric that may be as reflective as a metal.
struct SpecularGlossiness : IMaterial
{
    [Color(1, 1, 1)] [Mapped("rgb")] [GBuffer] float3 base_color;
    [Color(0.04, 0.04, 0.04)] [Mapped("rgb")] float3 specular_color;
    [Param(0.5, 0, 1)] [Mapped("a")] [GBuffer] float glossiness;
    Details details;

    void describe(inout Surface s)
    {
        details.describe(s);
        s.base_color = base_color;
        s.specular_color = specular_color / f0_of(s.ior);
        s.roughness = 1 - glossiness;
    }
};

struct BlinnPhongMaterial : IMaterial
{
    [Color(0.6, 0.6, 0.6)] [Mapped("rgb")] [GBuffer] float3 base_color;
    [Param(0.5, 0, 1)] [Mapped("r")] float specular;
    [Color(1, 1, 1)] [Mapped("rgb")] [Feature] float3 specular_color;
    [Param(32, 1, 1e5)] float shininess;
    Details details;

    void describe(inout Surface s)
    {
        details.describe(s);
        s.base_color = base_color;
        s.shininess = shininess;
        s.highlight = specular * specular_color;

        // For other modes: the dielectric that reflects as much head-on. One fainter than glass fades out whole.
        s.roughness = shininess_to_roughness(shininess);
        s.specular = min(max3(s.highlight) / f0_of(s.ior), 1);
        s.specular_color = s.highlight / max(s.specular * f0_of(s.ior), 1e-9);
    }
};

struct AshikhminShirleyMaterial : IMaterial
{
    [Color(1, 1, 1)] [Mapped("rgb")] [GBuffer] float3 base_color;
    [Param(0, 0, 1)] [Mapped("b")] [GBuffer] float metallic;
    [Param(0.5, 0, 1)] [Mapped("g")] [Tangent] float roughness_u;
    [Param(0.5, 0, 1)] [Mapped("g")] [Tangent] float roughness_v;
    Details details;

    void describe(inout Surface s)
    {
        details.describe(s);
        s.base_color = base_color;
        s.metallic = metallic;
        set_alpha(s, float2(square(max(roughness_u, roughness_v)), square(min(roughness_u, roughness_v))));
        s.anisotropy_direction = roughness_u < roughness_v ? float2(0, 1) : float2(1, 0);
    }
};

struct ConductorMaterial : IMaterial
{
    [Param3(2.911, 2.950, 2.584, 0.01, 20)] float3 eta;
    [Param3(3.089, 2.932, 2.767, 0, 20)] float3 k;
    [Param(0.3, 0, 1)] [Mapped("g")] [GBuffer] float roughness;
    [Param(0, 0, 1)] [Tangent] [Reshapes] [Feature] float anisotropy;
    Details details;

    void describe(inout Surface s)
    {
        details.describe(s);
        s.base_color = F_Conductor(eta, k, 1);
        s.metallic = 1;
        s.roughness = roughness;
        s.anisotropy = anisotropy;
        s.eta = eta;
        s.k = k;
    }
};

struct UnlitMaterial : IMaterial
{
    [Color(1, 1, 1)] [Mapped("rgb")] [GBuffer] float3 base_color;

    void describe(inout Surface s) { s.base_color = base_color; }
};
