// The outputs that must not be averaged, from one ray through the centre of each pixel.
import oneshade_path.film;
import oneshade_path.jobs;
import oneshade_path.surfaces;

struct Outputs
{
    ConstantBuffer<Camera> camera;
    [format("rgba32f")] WTexture2D<float4> output0;
    [format("rgba32f")] WTexture2D<float4> output1;
    [format("rgba32f")] WTexture2D<float4> output2;
    [format("r32ui")] WTexture2D<uint> object_id;
    Meter meter;
};

ParameterBlock<Outputs> outputs;

void store(int2 pixel, int effort, Seen seen, bool found)
{
    outputs.meter.spend(effort);
    debug_at(pixel);
    debug_mute(!found);
    debug_surface(seen.surface);
    if (WRITES_OUTPUT0)
        outputs.output0.Store(pixel, found ? Output0.of(seen) : float4(0));
    if (WRITES_OUTPUT1)
        outputs.output1.Store(pixel, found ? Output1.of(seen) : float4(0));
    if (WRITES_OUTPUT2)
        outputs.output2.Store(pixel, found ? Output2.of(seen) : float4(0));
    if (WRITES_OBJECT_ID)
        outputs.object_id.Store(pixel, seen.object_id);
}

[shader("compute")]
[numthreads(TILE * TILE, 1, 1)]
void compute(uint3 group : SV_GroupID, uint3 lane : SV_GroupThreadID)
{
    let camera : Camera = outputs.camera;
    begin_tracing(camera);
    debug_mute(true);  // Materials speak as paths meet them.
    let pixel = pixel_in_tile(outputs.meter.place(group), (int(camera.size.x) + TILE - 1) / TILE, int(lane.x));
    if (any(float2(pixel) >= camera.size) || !outputs.meter.admits(group))
        return;
    var ray = Beam(camera, pixel).ray(float2(0));
    var effort = 0;
    while (true)
    {
        let hits = trace(Search(ray, ONE_SIDED, false, true));
        let hit = hits.nearest;
        effort += hits.visited - 1;
        if (or(hit.record < 0, effort >= MOST_VISITS))
            return store(pixel, effort, Seen(Surface(), float3(0), 0, 0), false);
        effort += SURFACE_EFFORT;
        let here = Interaction.hit_by(ray, hit);
        let scatterer = Scatterer.at(here, -ray.direction);
        if (scatterer.appearance().opacity >= 0.5)  // As in the raster pipelines, half opaque is enough.
            return store(pixel, effort, scatterer.seen(here, depth_of(camera, ray, hit)), true);
        ray.near = hit.distance;
    }
}
