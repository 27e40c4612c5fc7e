// Evaluates a material's BRDF for a list of trials. Each thread takes a few directions of one trial, so that
// an `eval` with long loops stays within the turns that a device allows a thread.
import oneshade.environment;
import oneshade.scene.lobe_table;
import quadrature;

extern struct Shader : IShader;

// What a trial's point is like.
struct TrialPoint
{
    float3 color;
    float metallic;
    float roughness;    // As a place on a table's axis.
    float approximate;  // 1 if its `lobes` say so.
    float coat;
    float unused;
};

struct Integration
{
    // The first row says whether the material is tinted and whether it is shared. Its numbers follow.
    StructuredBuffer<float4> given;
    StructuredBuffer<Round> round;
    StructuredBuffer<Trial> trials;
    RWStructuredBuffer<Reflection> reflections;
    RWStructuredBuffer<TrialPoint> points;
};

ParameterBlock<Integration> integration;

// Four uniform numbers: pcg4d, of Jarzynski and Olano 2020.
float4 random(uint a, uint b)
{
    var x = uint4(a, b, a ^ b, 1) * 1664525u + 1013904223u;
    [ForceUnroll]
    for (int round = 0; round < 2; round++)
    {
        x.x += x.y * x.w;
        x.y += x.z * x.x;
        x.z += x.x * x.y;
        x.w += x.y * x.z;
        x ^= x >> 16;
    }
    return float4(int4(x >> 8)) / (1 << 24);
}

// A point that might be anywhere on the material, with any texels.
struct AnyPoint : IInputs
{
    uint seed;

    float4 numbers(int row) { return integration.given[1 + row]; }
    Coordinates coordinates(int set) { return { random(seed, 1).xy, float2(0), float2(0) }; }
    float4 sample(int slot, Coordinates at) { return random(seed, 16 + slot); }
    float3 position() { return (2 * random(seed, 2).xyz - 1) * exp2(12 * random(seed, 2).w - 6); }
    override float mesh_attribute(int index, float otherwise) { return random(seed, 256 + index).x; }
    override float4 image_handle(int slot) { return random(seed, 16 + slot); }
    override TangentSpace mesh_axes() { return TangentSpace.of(point(0).normal, 2 * random(seed, 10) - 1, 1); }
    override float3x4 object_to_world() { return 2 * float3x4(random(seed, 11), random(seed, 12), random(seed, 13)) - 1; }

    override Point point(int set)
    {
        let u = random(seed, 5);
        let sharp = Footprint(float3(0), float2(0), float3(0));
        let to_eye = unit(2 * random(seed, 3).xyz - 1);
        return { position(), coordinates(set).uv, position(), direction_at(2 * u.x - 1, u.y), 1024 * u.zw, sharp, to_eye };
    }
};

struct AnyImage : IImageReader
{
    static Map read(int slot, float4 handle, Coordinates at)
    {
        return Map(random(asuint(handle.x + at.uv.x), asuint(handle.y + at.uv.y)), true);
    }
};

export struct ImageReader : IImageReader = AnyImage;

Described<Shader> described(uint seed)
{
    let tinted = integration.given[0].x > 0;
    var point = describe<Shader>(AnyPoint(seed), select(bool4(tinted), random(seed, 4), float4(1)));
    point.surface.clearcoat_normal = float3(0, 0, 1);

    // Materials that share a table may differ in all that a G-buffer holds.
    if (integration.given[0].y > 0)
    {
        let u = random(seed, 6);
        point.surface.base_color = random(seed, 7).rgb;
        point.surface.emission = random(seed, 8).rgb;
        point.surface.normal = sample_cosine(random(seed, 9).xy);
        point.surface.roughness = roughness_at(u.x);
        point.surface.metallic = u.y;
        point.surface.occlusion = u.z;
        point.surface.opacity = u.w;
    }
    return point;
}

[shader("compute")]
[numthreads(8, 1, 1)]
void compute(uint3 thread : SV_DispatchThreadID)
{
    let round = integration.round[0];
    let index = int(thread.x) % round.trials;
    let first = int(thread.x) / round.trials * round.directions_per_thread;
    let end = min(first + round.directions_per_thread, round.directions);

    let trial = integration.trials[index];
    let point = described(trial.seed);
    var s = point.surface;
    s.base_color = select(trial.color < 0, s.base_color, trial.color);
    s.metallic = select(trial.metallic < 0, s.metallic, trial.metallic);
    s.roughness = select(trial.place.z < 0, s.roughness, roughness_at(trial.place.z));

    let v = trial.view();
    let turn = unit(direction_at(0, trial.turn)).xy;
    let bsdf = point.brdf.seen_from(s, turned(v.xzy, turn).xzy);
    let quadrature = Quadrature(v, round.counts, trial.spread);
    for (int i = first; i < end; i++)
    {
        let l = quadrature.at(trial.first_direction + i);
        let value = max(finite(bsdf.eval(turned(l.xzy, turn).xzy)), 0);
        let distance = length(l.xyz - float3(-v.xy, v.z));
        integration.reflections[index * round.directions + i] = { l.w * value, distance };
    }
    if (first == 0)
    {
        let lobes = bsdf.lobes();
        integration.points[index] = { s.base_color, s.metallic, roughness_place(s.roughness), float(lobes.approximate), max3(lobes.coat), 0 };
    }
}
