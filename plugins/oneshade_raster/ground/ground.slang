// Blends the ground's shadow over the background: black, as opaque as the share of its light that a matte floor loses.
import oneshade;
import oneshade.workarounds;
import oneshade_raster.ground.sky_shadow;
import oneshade_raster.lighting;
import oneshade_raster.targets;

extern static const bool HAS_SKY_SHADOW;
static const float3 UP = { 0, 1, 0 };
static const float FADE = 0.1;  // The share of the sky shadow's image over which it fades out.
static const float LEAST_SLOPE = 1e-5;  // A ray that falls less than this is on the horizon.

struct Ground
{
    ConstantBuffer<Camera> camera;
    ConstantBuffer<GroundNumbers> numbers;
    Image sky_shadow;
};

ParameterBlock<Ground> ground;
ParameterBlock<Lighting> lighting;

// What each light adds is two luminances: all that it would give, and the part of that which is hidden.
struct Catcher : IBrdf
{
    float3 eval(Surface s, float3 v, float3 l) { return float3(l.z); }

    override Lobes lobes(Surface s, float3 v) { return { float3(PI) }; }

    override float3 lit(Surface s, float3 v, LocalLight light)
    {
        let open = light.scattered * light.irradiance;
        return float3(luminance(open), luminance(open * (1 - light.visibility)), 0);
    }
};

struct Rays : IFixedRows
{
    float4 clip : SV_Position;
    noperspective float3 start;  // At a depth of 0.
    noperspective float3 step;  // For each metre of depth.
    nointerpolation float height;  // The ground's.

    float4 light_row(int light, int row, float4 uniform) { return opaque_zero(clip.x) + uniform; }

    float2 pixel() { return clip.xy; }
};

[shader("vertex")]
Rays vertex(uint index : SV_VulkanVertexID)
{
    let camera = ground.camera;
    let clip = covering_triangle(index);
    let pixel = (float2(0.5, -0.5) * clip.xy + 0.5) * camera.size;
    let step = lerp(-camera.back, camera.offset_at(pixel, 1), camera.perspective);
    let height = ground.numbers.grid.centre.y;
    // From below there is no ground, and the triangle shrinks to a point.
    return { clip * float4(float3(camera.is_above(height)), 1), camera.eye + camera.offset_at(pixel, 0), step, height };
}

[shader("fragment")]
Targets fragment(Rays rays)
{
    if (rays.step.y > -LEAST_SLOPE)
        discard;
    let place = rays.start.xz + rays.step.xz * ((rays.height - rays.start.y) / rays.step.y);

    let v = float3(0, 0, 1);
    let floor = Shaded<Catcher.Bsdf>(Surface(), Catcher().seen_from(Surface(), v), Frame.around(UP, float3(1, 0, 0)), v);
    var sums = lighting.direct.scattered(lighting.lights, floor, floor.bsdf.lobes(), float3(place.x, rays.height, place.y), UP, float3(1), rays).xy;
    if (HAS_SKY_SHADOW)
    {
        let sky = lighting.lights.on_ground(ground.numbers.sky_irradiance);
        let uv = saturate(ground.numbers.grid.uv_at(place));
        let inside = smoothstep(0, FADE, min(uv, 1 - uv));
        let hidden = ground.sky_shadow.sample(uv).xy * (inside.x * inside.y);
        sums += float2(sky.x + sky.y, dot(sky, hidden));
    }
    return lit(float3(0), saturate(sums.y / max(sums.x, 1e-30)), 1);
}
