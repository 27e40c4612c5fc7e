// A BRDF's derivatives with respect to its material's numbers and tables.
import oneshade.specimen;
import oneshade.tracking;

static int4 wanted_rows;
static float4x4 d_rows;
static bool was_cut;

// Each read of a table leaves a record of five floats: its cell, and its gradient.
struct Reads { RWStructuredBuffer<float> records; };
ParameterBlock<Reads> reads;
static int next_record;  // Below 0, they are only counted.

// It reads the row itself, or Slang would take seconds to make a derivative of the whole buffer's type.
__extern_cpp float4 tracked_number(int first_row, int row) { return Specimen(first_row).numbers(row); }

void deposit_number(int first_row, int row, float4 gradient)
{
    [ForceUnroll]
    for (int i = 0; i < 4; i++)
        d_rows[i] += select(bool4(row == wanted_rows[i]), gradient, float4(0));
}

void deposit_cell(float4 value, int index, float4 gradient)
{
    if (next_record >= 0)
    {
        reads.records[5 * next_record] = index;
        [ForceUnroll]
        for (int i = 0; i < 4; i++)
            reads.records[5 * next_record + 1 + i] = gradient[i];
    }
    next_record++;
}

void overran() { was_cut = true; }

struct BrdfQuery : IInputs
{
    Specimen specimen;
    float3 v;
    float3 l;

    float4 numbers(int row) { return tracked_number(specimen.first_row, row); }
    float4 sample(int slot, Coordinates at) { return untracked_texel(slot, at.uv); }
    Coordinates coordinates(int set) { return specimen.coordinates(set); }
    float3 position() { return specimen.position(); }
};

float3 queried_brdf(BrdfQuery query)
{
    return shade(describe<Shader>(query, float4(1)), query.mesh_axes(), as_direction(query.v)).scattered(as_direction(query.l));
}

struct Derivatives
{
    float value;
    float4x4 rows;
    bool was_cut;
};

// Of one channel, with respect to four rows.
Derivatives derivatives(Specimen specimen, float3 v, float3 l, float3 channel, int4 rows)
{
    let query = BrdfQuery(specimen, v, l);
    wanted_rows = rows;
    d_rows = 0;
    was_cut = false;
    backward(query, channel);
    return { dot(channel, queried_brdf(query)), d_rows, was_cut };
}

struct Records
{
    int count;
    bool was_cut;
};

// Of one channel's reads of tables. They are kept from `first` on.
Records cell_derivatives(Specimen specimen, float3 v, float3 l, float3 channel, int first)
{
    next_record = first;
    was_cut = false;
    backward(BrdfQuery(specimen, v, l), channel);
    return { next_record - first, was_cut };
}
