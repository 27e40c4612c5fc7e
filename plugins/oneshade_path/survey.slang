// How brightly each triangle glows, and its area. Asking the shaders serves any material and any map.
// A glow that these few points miss is still found by the BRDF's samples.
import oneshade_path.jobs;
import oneshade_path.surfaces;

static const int SURVEY_GROUP = 64;

struct Survey
{
    int count;
    RWStructuredBuffer<float2> results;
    Meter meter;
};

ParameterBlock<Survey> survey;

[shader("compute")]
[numthreads(SURVEY_GROUP, 1, 1)]
void compute(uint3 group : SV_GroupID, uint3 lane : SV_GroupThreadID)
{
    let record = survey.meter.place(group) * SURVEY_GROUP + int(lane.x);
    if (record >= survey.count || !survey.meter.admits(group))
        return;
    let triangle = triangle_at(record);
    let points = MAP_SLOTS > 0 ? 8 : 1;
    var sum = 0.0;
    for (int i = 0; i < points; i++)
    {
        let u = lattice(i, points);
        let here = Interaction(record, triangle, float3(1 - sqrt(u.y), sqrt(u.y) * float2(1 - u.x, u.x)));
        let seen = Scatterer.at(here, here.normal).appearance();
        sum += seen.opacity * dot(seen.emitted, 1);
    }
    survey.meter.spend(points * SURFACE_EFFORT);
    survey.results[record] = triangle.tag == 0 ? float2(0) : float2(sum / points, 0.5 * length(triangle.perpendicular()));
}
