// Runs `Shader` over arrays of directions, on a flat surface whose normal is +z and tangent +x.

struct Request
{
    uint count;    // Threads for each set of numbers.
    uint rows;     // Of numbers, in each set.
    uint v_step;   // 0 where all queries share one vector, else 1.
    uint w_step;
    uint operation;
    uint lines;    // An integral takes a thread for each of lines × bands cells of the chart,
    uint bands;
    uint steps;    // and this many points in each.
    float2 uv;
};

struct Numbers
{
    float4 rows[1024];
};

struct Arrays
{
    ConstantBuffer<Request> request;
    ConstantBuffer<Numbers> numbers;
    // A software driver reads a texel ten times faster than a float of a buffer.
    Texture2D<float> v;
    Texture2D<float> w;  // The directions l, or uniform numbers to draw them from.
    RWStructuredBuffer<float> results;
};

ParameterBlock<Arrays> arrays;
ParameterBlock<MaterialMaps> maps;

enum Operation
{
    Evaluate,
    Sample,
    Integrate,
};

// Lavapipe may compile a shader anew at each dispatch if a branch depends on uniform values alone. So
// they all have a zero added that it cannot see through: the thread's z.
struct Inputs : IInputs
{
    uint first_row;
    float zero;

    float4 numbers(int row) { return arrays.numbers.rows[first_row + row] + zero; }
    Coordinates coordinates(int set) { return { arrays.request.uv, float2(0), float2(0) }; }
    float4 sample(int slot, Coordinates at) { return maps.sample(slot, at.uv); }
    float3 position() { return float3(0); }
};

// A row holds 512 vectors.
float3 vector_at(Texture2D<float> texels, uint index)
{
    let first = int3(3 * (index & 511), index >> 9, 0);
    return float3(texels.Load(first), texels.Load(first + int3(1, 0, 0)), texels.Load(first + int3(2, 0, 0)));
}

float3 given_v(uint query) { return vector_at(arrays.v, query * arrays.request.v_step); }

float3 given_w(uint query) { return vector_at(arrays.w, query * arrays.request.w_step); }

// A unit vector keeps its bits, which matter inside a narrow lobe.
float3 direction(float3 w) { return abs(dot(w, w) - 1) < 1e-6 ? w : unit(w); }

void put(uint at, float3 value)
{
    arrays.results[3 * at] = value.x;
    arrays.results[3 * at + 1] = value.y;
    arrays.results[3 * at + 2] = value.z;
}

Shaded<Shader.Brdf.Bsdf> seen_from(float3 v, uint set, uint zero)
{
    let inputs = Inputs(set * arrays.request.rows, zero);
    let flat = TangentSpace(float3(1, 0, 0), float3(0, 1, 0), float3(0, 0, 1));
    return shade(describe<Shader>(inputs, float4(1)), flat, direction(v));
}
