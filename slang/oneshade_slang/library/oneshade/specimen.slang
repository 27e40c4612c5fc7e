// A material on a flat surface whose normal is +z and tangent +x, for the functions that a Probe calls.
import oneshade;
import oneshade.workarounds;

extern struct Shader : IShader;
extern struct Maps : IMaps;

static const int SPECIMEN_ROWS = 1024;

struct SpecimenNumbers
{
    float4 rows[SPECIMEN_ROWS];  // The first holds the uv at which maps are read. Each set's numbers follow.
};

struct Specimens
{
    ConstantBuffer<SpecimenNumbers> numbers;
    Maps maps;
};

ParameterBlock<Specimens> specimens;

__extern_cpp float4 untracked_texel(int slot, float2 uv) { return specimens.maps.sample_level(slot, uv, 0); }

struct SpecimenReader : IImageReader
{
    static Map read(int slot, float4 handle, Coordinates at) { return Map(untracked_texel(slot, at.uv), true); }
};

export struct ImageReader : IImageReader = SpecimenReader;

// A unit vector keeps its bits, which matter inside a narrow lobe.
float3 as_direction(float3 w) { return abs(dot(w, w) - 1) < 1e-6 ? w : unit(w); }

// One set of the material's numbers.
struct Specimen : IInputs
{
    int first_row;  // Counted from the first set's.
    float zero = 0;

    // The first set, whose numbers are then known to be the same for all threads.
    Specimen first() { return { 0, opaque_zero(first_row) }; }

    float2 uv() { return zero + opaque_zero(first_row) + specimens.numbers.rows[0].xy; }

    float4 numbers(int row) { return zero + specimens.numbers.rows[1 + first_row + row]; }
    Coordinates coordinates(int set) { return { uv(), float2(0), float2(0) }; }
    float4 sample(int slot, Coordinates at) { return specimens.maps.sample_level(slot, at.uv, 0); }
    float3 position() { return float3(0); }

    Described<Shader> described() { return describe<Shader>(this, float4(1)); }

    // With `inside`, a solid lies above the surface, on the eye's side, and air below it.
    // With `upright`, the material's own normals are set aside, so that directions are in its BRDF's frame.
    Shaded<Shader.Brdf.Bsdf> seen_from(float3 v, bool inside = false, bool upright = false)
    {
        var point = described();
        point.surface.index_ratio = select(inside, 1 / point.surface.index_ratio, point.surface.index_ratio);
        point.surface.from_inside = inside;
        point.surface.normal = select(bool3(upright), float3(0, 0, 1), point.surface.normal);
        point.surface.clearcoat_normal = select(bool3(upright), float3(0, 0, 1), point.surface.clearcoat_normal);
        return shade(point, mesh_axes(), as_direction(v));
    }
};

// The microfacet terms within a model, once it is prepared for v. Python declares one for each mode.
interface IFacetTerms
{
    associatedtype D : IDistribution;
    associatedtype G : IMasking;

    static void load(Specimen specimen, float3 v, out Surface s, out D distribution, out G masking);
};
