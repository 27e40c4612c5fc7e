// The outputs that must not be averaged, from one ray through the centre of each pixel.
import oneshade_path.surfaces;

struct Outputs
{
    ConstantBuffer<Camera> camera;
    [format("rgba32f")] WTexture2D<float4> normal;
    [format("rgba16f")] WTexture2D<float4> albedo;
    [format("r32f")] WTexture2D<float> depth;
    [format("r32ui")] WTexture2D<uint> object_id;
};

ParameterBlock<Outputs> outputs;

void store(uint2 pixel, float4 normal, float4 albedo, float depth, uint object_id)
{
    outputs.normal.Store(pixel, normal);
    outputs.albedo.Store(pixel, albedo);
    outputs.depth.Store(pixel, depth);
    outputs.object_id.Store(pixel, object_id);
}

[shader("compute")]
[numthreads(8, 8, 1)]
void compute(uint3 thread : SV_DispatchThreadID)
{
    let camera : Camera = outputs.camera;
    fetch_panels();
    if (any(float2(thread.xy) >= camera.size))
        return;
    var ray = camera_ray(camera, float2(thread.xy) + 0.5);
    while (true)
    {
        let hit = trace(Search(ray, ONE_SIDED, false, true)).first;
        if (hit.record < 0)
            return store(thread.xy, float4(0), float4(0), 0, 0);
        let here = Interaction.hit_by(ray, hit);
        let seen = Scatterer.at(here, -ray.direction).appearance();
        let depth = depth_of(camera, ray, hit);
        if (seen.opacity >= 0.5)  // As in the raster pipelines, half opaque is enough.
            return store(thread.xy, float4(seen.normal, 1), float4(seen.albedo, 1), depth, here.triangle.object_id);
        ray.near = hit.distance;
    }
}
