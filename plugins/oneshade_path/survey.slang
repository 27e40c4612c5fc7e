// How brightly each triangle glows, and its area. Asking the shaders serves any material and any map.
// A glow that these few points miss is still found by the BRDF's samples.
import oneshade_path.jobs;
import oneshade_path.surfaces;

static const int SURVEY_GROUP = 64;

struct Survey
{
    int start;
    int end;
    RWStructuredBuffer<float2> results;
    Meter meter;
};

ParameterBlock<Survey> survey;

[shader("compute")]
[numthreads(SURVEY_GROUP, 1, 1)]
void compute(uint3 group : SV_GroupID, uint3 lane : SV_GroupThreadID)
{
    let record = survey.start + survey.meter.place(group) * SURVEY_GROUP + int(lane.x);
    if (record >= survey.end || !survey.meter.admits(group))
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
    survey.meter.spend(points * SURFACE_EFFORT);
    survey.results[record] = triangle_at(record).tag == 0 ? float2(0) : float2(sum, spread) / points;
}
