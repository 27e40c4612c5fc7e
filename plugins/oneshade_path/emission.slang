// How brightly each triangle glows, and its area. Asking the shaders serves any material and any map.
// A glow that these few points miss is still found by the BRDF's samples.
import oneshade_path.jobs;
import oneshade_path.surfaces;

static const int EMISSION_GROUP = 64;

struct EmissionQuery
{
    int start;
    int end;
    RWStructuredBuffer<float2> results;
    Meter meter;
};

ParameterBlock<EmissionQuery> query;

[shader("compute")]
[numthreads(EMISSION_GROUP, 1, 1)]
void compute(uint3 group : SV_GroupID, uint3 lane : SV_GroupThreadID)
{
    let record = query.start + query.meter.place(group) * EMISSION_GROUP + int(lane.x);
    if (record >= query.end || !query.meter.admits(group))
        return;
    let points = MAP_SLOTS > 0 ? 8 : 1;
    var sum = 0.0;
    var spread = 0.0;
    for (int i = 0; i < points; i++)
    {
        let here = Interaction.drawn(record, lattice(i, points).yx);
        let seen = Scatterer.at(here, here.normal).appearance();
        sum += seen.opacity * dot(seen.emitted, 1);
        spread += here.spread();
    }
    query.meter.spend(points * SURFACE_EFFORT);
    query.results[record] = triangle_at(record).tag == 0 ? float2(0) : float2(sum, spread) / points;
}
