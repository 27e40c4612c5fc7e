// The specification's parameters, with its names, defaults and ranges. A map multiplies its number.
import oneshade;

struct BaseInputs
{
    [Param(1, 0, 1)] [Mapped("r")] [Feature] float base_weight;
    [Color(0.8, 0.8, 0.8)] [Mapped("rgb")] float3 base_color;
    [Param(0, 0, 1)] [Mapped("r")] [Feature] float base_metalness;
    [Param(0, 0, 1)] [Mapped("r")] [Feature] float base_diffuse_roughness;
};

struct SpecularInputs
{
    [Param(1, 0, 1e6)] [Mapped("r")] [Feature] float specular_weight;
    [Color(1, 1, 1)] [Unbounded] [Mapped("rgb")] [Feature] float3 specular_color;  // Real metals go over 1.
    [Param(0.3, 0, 1)] [Mapped("r")] float specular_roughness;
    [Param(0, 0, 1)] [Mapped("r")] [Tangent] [Reshapes] [Feature] float specular_roughness_anisotropy;
    [Param(1.5, 0, 1000)] [Mapped("r")] [Feature] float specular_ior;
};

struct TransmissionInputs
{
    [Param(0, 0, 1)] [Mapped("r")] [Transmits] [Solid] [Feature] float transmission_weight;
    [Color(1, 1, 1)] [Mapped("rgb")] [Feature] float3 transmission_color;
    [Param(0, 0, 1e6)] [Mapped("r")] [Feature] float transmission_depth;
    [Color(0, 0, 0)] [Mapped("rgb")] [Scatters] [Feature] float3 transmission_scatter;
    [Param(0, -1, 1)] [Mapped("r")] [Feature] float transmission_scatter_anisotropy;
    [Param(0, 0, 1)] [Mapped("r")] [Feature] float transmission_dispersion_scale;
    [Param(20, 0, 1e6)] [Mapped("r")] [Feature] float transmission_dispersion_abbe_number;
};

struct SubsurfaceInputs
{
    [Param(0, 0, 1)] [Mapped("r")] [Transmits] [Solid] [Scatters] [Feature] float subsurface_weight;
    [Color(0.8, 0.8, 0.8)] [Mapped("rgb")] [Feature] float3 subsurface_color;
    [Param(1, 0, 1e6)] [Mapped("r")] [Feature] float subsurface_radius;
    [Param3(1, 0.5, 0.25, 0, 1e6)] [Mapped("rgb")] [Feature] float3 subsurface_radius_scale;
    [Param(0, -1, 1)] [Mapped("r")] [Feature] float subsurface_scatter_anisotropy;
};

struct FilmInputs
{
    [Param(0, 0, 1)] [Mapped("r")] [Feature] float thin_film_weight;
    [Param(0.5, 0, 1000)] [Unbounded] [Mapped("r")] [Feature] float thin_film_thickness;
    [Param(1.4, 0, 1000)] [Mapped("r")] [Feature] float thin_film_ior;
};

struct CoatInputs
{
    [Param(0, 0, 1)] [Mapped("r")] [Feature] float coat_weight;
    [Color(1, 1, 1)] [Mapped("rgb")] [Feature] float3 coat_color;
    [Param(0, 0, 1)] [Mapped("r")] [Feature] float coat_roughness;
    [Param(0, 0, 1)] [Mapped("r")] [Tangent] [Feature] float coat_roughness_anisotropy;
    [Param(1.6, 0, 1000)] [Mapped("r")] [Feature] float coat_ior;
    [Param(1, 0, 1)] [Mapped("r")] [Feature] float coat_darkening;
};

struct FuzzInputs
{
    [Param(0, 0, 1)] [Mapped("r")] [Reshapes] [Feature] float fuzz_weight;
    [Color(1, 1, 1)] [Mapped("rgb")] [Feature] float3 fuzz_color;
    [Param(0.5, 0, 1)] [Mapped("r")] [Feature] float fuzz_roughness;
};

struct EmissionInputs
{
    [Param(0, 0, 1e9)] [Unbounded] [Mapped("r")] [Feature] float emission_luminance;
    [Color(1, 1, 1)] [Unbounded] [Mapped("rgb")] [Feature] float3 emission_color;
};

struct GeometryInputs
{
    [Param(1, 0, 1)] [Mapped("r")] [Opacity] [Feature] float geometry_opacity;
    [Param(0, 0, 1)] [ThinWall] [Feature] float geometry_thin_walled;
    [Tangent] [Normals] Map geometry_normal_map;
    [Param(1, -100, 100)] [Feature] float geometry_normal_scale;
    [Tangent] Map geometry_tangent_map;
    [Tangent] [Normals] Map geometry_coat_normal_map;
    [Param(1, -100, 100)] [Feature] float geometry_coat_normal_scale;
    [Tangent] Map geometry_coat_tangent_map;
};
