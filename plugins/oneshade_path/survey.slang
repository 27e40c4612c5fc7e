// How brightly each triangle glows, and its area. Asking the shaders serves any material and any map.
// A glow that these few points miss is still found by the BRDF's samples.
import oneshade_path.surfaces;

struct Survey
{
    int count;
    RWStructuredBuffer<float2> results;
};

ParameterBlock<Survey> survey;

[shader("compute")]
[numthreads(256, 1, 1)]
void compute(uint3 thread : SV_DispatchThreadID)
{
    let record = int(thread.x);
    if (record >= survey.count)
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
    survey.results[record] = triangle.tag == 0 ? float2(0) : float2(sum / points, 0.5 * length(triangle.perpendicular()));
}
