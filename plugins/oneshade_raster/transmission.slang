// What shows through a thin wall or a solid, found in a copy of the picture.
import oneshade;
import oneshade_raster.ambient.ambient;
import oneshade_raster.refraction;
import oneshade_raster.targets;

extern static const bool WEIGHTED_BEHIND = false;  // Its last layer has the weight of the others.
static const int MARCH_STEPS = 8;
static const float NEARBY = 1.0 / 16;  // Of the picture's height.
static const float MARGIN = 0.1;  // Of half the picture. Over this, beyond its edge, the environment takes over.

// In pixels, how far a lobe with this standard deviation spreads between two depths.
float blur_between(Camera camera, float angle, float near, float far)
{
    return angle * max(far - near, 0) * 0.5 * camera.scale.y * camera.size.y / lerp(1, far, camera.perspective);
}

// The uv of a point in clip space, and its z.
float3 in_picture(float4 clip) { return float3(0.5, -0.5, 1) * clip.xyz / max(clip.w, 1e-20) + float3(0.5, 0.5, 0); }

// What comes through a surface. All three are scaled by what it lets pass.
struct Transmitted
{
    float3 radiance;
    float3 open;  // The share for which nothing is behind,
    float3 backdrop;  // and the exposed colour that is to show there.

    Transmitted scaled(float3 share) { return { share * radiance, share * open, backdrop }; }
};

// What was drawn before, with mips. Layer 0 is behind.slang's, and the others are its light's images.
struct Behind
{
    Texture2DArray layers;
    SamplerState filter;

    // A mip is as blurred as 0.65 of its texels once it is filtered; four taps make that 0.82, and rounder.
    float4 blurred(float2 uv, float layer, float pixels, float2 size)
    {
        let level = log2(max(pixels / 0.82, 1));
        let reach = 0.61 * pixels / size;
        var sum = float4(0);
        let count = select(pixels > 0, 4, 1);  // Through clear glass they would all be the same.
        var i = 0;
        while (i < count)
        {
            sum += layers.SampleLevel(filter, float3(uv + reach * float2((i & 1) * 2 - 1, (i & 2) - 1), layer), level);
            if (++i >= count)
                break;
        }
        return sum / count;
    }

    // The picture about `uv`, from a surface at `depth`. Light comes at least `way` metres from there.
    Transmitted seen_at(float2 uv, float roughness, Camera camera, float depth, float way = 0)
    {
        // Half of GGX's lobe lies within 2 alpha, and half of a Gaussian within 1.18 deviations.
        let alpha = max(square(roughness) - square(MIN_ROUGHNESS), 0);
        let angle = 1.7 * alpha / (1 + alpha);
        let coarse = log2(max(blur_between(camera, angle, depth, 1.5 * depth), 4));
        let weights = WRITES_WIDE_SAMPLES ? 3 : 2;
        var beyond = layers.SampleLevel(filter, float3(uv, 0), coarse);
        if (WEIGHTED_BEHIND)
            beyond.a /= layers.SampleLevel(filter, float3(uv, weights), coarse).a;
        let blur = blur_between(camera, angle, depth, max(square(beyond.a) * camera.far, depth + way));
        var seen = blurred(uv, 1, blur, camera.size);
        if (WRITES_WIDE_SAMPLES)
            seen.rgb = WideLight(seen.rgb, blurred(uv, 2, blur, camera.size).rgb).sum();
        if (WEIGHTED_BEHIND)
            seen /= blurred(uv, weights, blur, camera.size).a;
        return { seen.rgb / camera.exposure, float3(saturate(1 - seen.a)), beyond.rgb };
    }

    // The z of what is drawn at `uv`. Nothing is further than any ray goes.
    float z_at(float2 uv, Camera camera)
    {
        let root = layers.SampleLevel(filter, float3(uv, 0), 2).a;
        return in_picture(camera.project(-camera.back * (camera.far * square(root) * select(root > 1.01, 1e4, 1.0)))).z;
    }

    // How far a ray goes from the solid until it meets what is drawn, or is well out of the picture.
    // It is negative for something within the solid. Steps are even in the picture, where z is linear.
    float distance_along(Passage ray, float3 entry, Camera camera)
    {
        let start = camera.project(ray.exit);
        var reach = camera.far * lerp(1, 1000, camera.perspective);
        let end = camera.project(ray.exit + reach * ray.direction);
        let room = max((1 + MARGIN) * start.w - float4(start.xy, -start.xy), 0);
        let excess = max(float4(end.xy, -end.xy) - (1 + MARGIN) * end.w, 0);
        let shares = select(excess > 0, room / (room + excess), float4(1));
        let share = min(min(shares.x, shares.y), min(shares.z, shares.w));
        let last = lerp(start, end, share);
        reach *= share;

        let entry_z = in_picture(camera.project(entry)).z;
        let first = in_picture(start);
        let whole = in_picture(last) - first;
        var scene_z = min(z_at(first.xy, camera), entry_z);
        let within = (scene_z - first.z) / max(entry_z - first.z, 1e-20);
        var gap = first.z - scene_z;
        var along = select(gap > 0, 1.0, 0.0);
        for (int i = 1; i <= MARCH_STEPS; i++)
        {
            let here = first + whole * (float(i) / MARCH_STEPS);
            let z = z_at(here.xy, camera);
            // The ray passes behind what stands before the solid, and behind what it comes upon from empty space.
            let hiding_z = select(scene_z < 0, here.z - whole.z / MARCH_STEPS, entry_z);
            scene_z = select(z > hiding_z, scene_z, z);
            let next_gap = here.z - scene_z;
            along = select(and(along == 1, next_gap <= 0), (i - 1 + gap / max(gap - next_gap, 1e-20)) / MARCH_STEPS, along);
            gap = next_gap;
        }
        return select(within > 0, -within * ray.length, reach * along * start.w / max(lerp(last.w, start.w, along), 1e-20));
    }

    // What a ray finds at that distance.
    Transmitted met_by(Passage ray, float distance, Body body, float roughness, AmbientLighting around, Camera camera)
    {
        let point = ray.exit + distance * select(bool3(distance < 0), unit(ray.exit - body.entry), ray.direction);
        let uv = in_picture(camera.project(point)).xy;
        let inside = 1 - smoothstep(1, 1 + MARGIN, 2 * max(abs(uv.x - 0.5), abs(uv.y - 0.5)));
        var seen = seen_at(saturate(uv), roughness, camera, camera.depth_of(body.entry), ray.length + distance);
        let unknown = (1 - inside) * (1 - seen.open);
        seen.radiance = inside * seen.radiance + unknown * around.radiance(ray.direction, roughness);
        return seen;
    }

    // What reaches the far side of a solid.
    Transmitted beyond(Body body, float3 normal, float roughness, AmbientLighting around, Camera camera)
    {
        let ray = body.passage(normal, 0);
        let spread = roughness * sqrt(body.spread());
        // A march jumps at silhouettes, which frosted glass must not show. It takes the mean depth nearby.
        let uv = in_picture(camera.project(body.entry)).xy;
        let nearby = square(layers.SampleLevel(filter, float3(uv, 0), log2(camera.size.y * NEARBY)).a) * camera.far;
        let smooth = max(min(nearby, camera.far) - camera.depth_of(ray.exit), 0);
        let distance = lerp(distance_along(ray, body.entry, camera), smooth, smoothstep(0.08, 0.2, spread));
        var seen = met_by(ray, distance, body, spread, around, camera);
        let others = select(body.medium.dispersion > 0, 2, 0);
        for (int i = 0; i < others; i++)
        {
            let own = met_by(body.passage(normal, 2 * i - 1), distance, body, spread, around, camera);
            let channel = int3(0, 1, 2) == 2 * i;
            seen.radiance = select(channel, own.radiance, seen.radiance);
            seen.open = select(channel, own.open, seen.open);
        }
        return seen;
    }
};
