// Fills an albedo table: the directional albedo of a distribution and its masking, by quadrature.
// Several threads share each cell, so that none makes more than 16 calls of the terms.
import oneshade.integrate;

extern struct Facets : IFacets;
extern static const int SAMPLES;  // For each cell.
extern static const int THREADS_PER_CELL;

static const int GROUP_SIZE = 64;

struct Integration : IRows
{
    StructuredBuffer<float4> given;  // The table's shape, then the terms' parameters.
    RWStructuredBuffer<float4> cells;

    float4 numbers(int row) { return given[row + 1]; }
};

ParameterBlock<Integration> integration;
groupshared float4 partial_sums[GROUP_SIZE];

// One thread's share of the light that a cell reflects, weighted by 1 and by three functions of v.h.
// Cells are counted without the table's means.
float4 partial_sum(int index, int first_sample)
{
    let counts = int4(integration.given[0]);
    let cell = index / int4(1, counts.x, counts.x * counts.y, counts.x * counts.y * counts.z) % counts;
    let place = float4(cell) / float4(max(counts - 1, 1));
    let v = AlbedoTable.view_at(place.xy);
    var facets = Facets.load<Integration>(integration);
    facets.table = AlbedoTable(0, float2(counts.xy), float2(counts.zw));
    facets.prepare(AlbedoTable.surface_at(place.zw));

    var sums = float4(0);
    for (int i = first_sample; i < SAMPLES; i += THREADS_PER_CELL)
    {
        // The rare steep facets are the ones that lose light, so they get more than their share of samples.
        let u = lattice(i, SAMPLES);
        let h = sample_ggx_vndf(v, facets.alpha, float2(u.x, 1 - square(u.y)));
        let l = mirror(v, h);
        let c = saturate(dot(v, h));
        if (l.z > 0)
        {
            let weight = 2 * u.y * facets.eval(v, l, h) * l.z / pdf_ggx_vndf(v, h, facets.alpha);
            sums += weight * float4(1, pow5(1 - c), sqrt(sqrt(c)), sqrt(c));
        }
    }
    return sums;
}

// The fields of an `Albedo`. Mismatched terms can make light, which is shown with nothing added or taken.
float4 cell_from(float4 sums)
{
    let mean = sums.yzw / max(sums.x, 1e-20);
    let kept = clamp(sums.x / SAMPLES, 1e-4, 1);
    return float4(1 - kept, kept * mean.x, mean.y, sqrt(max(mean.z - square(mean.y), 0)));
}

[shader("compute")]
[numthreads(GROUP_SIZE, 1, 1)]
void compute(uint3 thread : SV_DispatchThreadID, uint3 group : SV_GroupID, uint3 member : SV_GroupThreadID)
{
    let own = int(member.x);
    partial_sums[own] = partial_sum(int(thread.x) / THREADS_PER_CELL, own % THREADS_PER_CELL);
    GroupMemoryBarrierWithGroupSync();

    let cells_per_group = GROUP_SIZE / THREADS_PER_CELL;
    if (own < cells_per_group)
    {
        var sums = float4(0);
        for (int i = 0; i < THREADS_PER_CELL; i++)
            sums += partial_sums[own * THREADS_PER_CELL + i];
        integration.cells[int(group.x) * cells_per_group + own] = cell_from(sums);
    }
}
