// The outputs that must not be averaged, from one ray through the centre of each pixel.
import oneshade_path.film;
import oneshade_path.jobs;
import oneshade_path.surfaces;

struct Outputs
{
    ConstantBuffer<Camera> camera;
    [format("rgba32f")] WTexture2D<float4> normal;
    [format("rgba16f")] WTexture2D<float4> albedo;
    [format("r32f")] WTexture2D<float> depth;
    [format("r32ui")] WTexture2D<uint> object_id;
    Meter meter;
};

ParameterBlock<Outputs> outputs;

void store(int2 pixel, int effort, float4 normal, float4 albedo, float depth, uint object_id)
{
    outputs.meter.spend(effort);
    outputs.normal.Store(pixel, normal);
    outputs.albedo.Store(pixel, albedo);
    outputs.depth.Store(pixel, depth);
    outputs.object_id.Store(pixel, object_id);
}

[shader("compute")]
[numthreads(TILE * TILE, 1, 1)]
void compute(uint3 group : SV_GroupID, uint3 lane : SV_GroupThreadID)
{
    let camera : Camera = outputs.camera;
    begin_tracing(camera);
    let pixel = pixel_in_tile(outputs.meter.place(group), (int(camera.size.x) + TILE - 1) / TILE, int(lane.x));
    if (any(float2(pixel) >= camera.size) || !outputs.meter.admits(group))
        return;
    var ray = camera_ray(camera, float2(pixel) + 0.5);
    var effort = 0;
    while (true)
    {
        let hits = trace(Search(ray, ONE_SIDED, false, true));
        let hit = hits.first;
        effort += hits.visited - 1;
        if (or(hit.record < 0, effort >= MOST_VISITS))
            return store(pixel, effort, float4(0), float4(0), 0, 0);
        effort += SURFACE_EFFORT;
        let here = Interaction.hit_by(ray, hit);
        let seen = Scatterer.at(here, -ray.direction).appearance();
        let depth = depth_of(camera, ray, hit);
        if (seen.opacity >= 0.5)  // As in the raster pipelines, half opaque is enough.
            return store(pixel, effort, float4(seen.normal, 1), float4(seen.albedo, 1), depth, here.triangle.object_id);
        ray.near = hit.distance;
    }
}
