// Fills an albedo table: the directional albedo of a distribution and its masking, by quadrature.
import oneshade.integrate;

extern struct Facets : IFacets;

struct Integration : IRows
{
    StructuredBuffer<float4> given;  // The table's shape, then the terms' parameters.
    RWStructuredBuffer<float4> cells;

    float4 numbers(int row) { return given[row + 1]; }
};

ParameterBlock<Integration> integration;

[shader("compute")]
[numthreads(64, 1, 1)]
void compute(uint3 thread : SV_DispatchThreadID)
{
    var facets = Facets.load<Integration>(integration);
    facets.table = AlbedoTable(0, integration.given[0].xy, integration.given[0].zw);
    integration.cells[thread.x] = integrate_cell(facets, int(thread.x));
}
