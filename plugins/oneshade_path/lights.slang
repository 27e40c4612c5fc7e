// Ways to pick a light for a point: the environment, a glowing triangle, or a direct light.
import oneshade;
import oneshade.scene.lights;
__exported import oneshade_path.sky;
__exported import oneshade_path.surfaces;

extern static const int LIGHT_GROUPS;
extern static const bool MANY_LIGHTS;
extern static const int EMITTER_LEVELS;
extern static const bool HAS_EMITTERS;
extern static const int SKY_CANDIDATES;
static const int MOST_CANDIDATES = 64;
static const float ALMOST_ONE = 0.99999994;
// A shadow ray toward the sky is always traced if it brings this share of what the sky's dim parts would.
static const float FAINT = 0.4;
static const float SHORT_OF_LIGHT = 1 - 1e-4;  // Where a shadow ray stops.

struct Sky
{
    SkyTable table;
    Texture2D<uint> image;
};

struct Lights
{
    SceneLights scene;
    Sky sky;
    Vectors emitters;  // For each: the odds of those before it, its own odds, and its record.
    Integers emitter_odds;  // By record: the bits of the odds of picking it.
    Vectors ground;  // Its height and the irradiance of the environment's image, then the directions that this comes from.
};

ParameterBlock<Lights> lights;

// Radiance that arrives unless something is in the way, and the density with which it is picked.
struct LightSample
{
    float3 direction;
    float distance;
    float3 radiance;
    float density;
};

// Veach's power heuristic: the share of a sample drawn with density `own`, had `other` also been tried.
float share_of(float own, float other) { return 1 / (1 + square(min(other / own, 1e9))); }

LightSample from_sky(float3 direction, float2 uv, float odds)
{
    var result = LightSample(direction, FAR_AWAY, lights.scene.ambient(direction, 0), sky_density(odds, direction));
    if (HAS_ENVIRONMENT_IMAGE)
        result.radiance += lights.scene.environment(lights.sky.image, lights.scene.numbers.image_size, uv);
    return result;
}

LightSample sky_along(float3 direction)
{
    let uv = equirect_uv(unturned(direction, lights.scene.numbers.turn));
    return from_sky(direction, uv, HAS_ENVIRONMENT_IMAGE ? lights.sky.table.odds_at(uv) : 0);
}

// From one of `parts` equally likely parts of the sky. The density is that over all of them.
LightSample pick_sky(float2 u, int part = 0, int parts = 1)
{
    float odds;
    let uv = lights.sky.table.sample(u, part, parts, odds);
    return from_sky(turned(equirect_direction(uv), lights.scene.numbers.turn), uv, odds);
}

// A direction in the sky, and the light that a surface scatters from there unless something is in the way.
struct SkyCandidate
{
    float3 direction;
    float3 light;
    float scattered;  // The largest channel of the BSDF times the cosine.

    float weight() { return dot(light, 1); }

    static SkyCandidate either(bool first, SkyCandidate a, SkyCandidate b)
    {
        return { ::either(first, a.direction, b.direction), ::either(first, a.light, b.light), select(first, a.scattered, b.scattered) };
    }
};

// Asking a BSDF costs far less than a ray, so one of several directions is kept by the light that it would bring
// (Talbot et al. 2005). They are taken from both ends of the table, which keeps `choices.x` stratified (Ciklabakkal
// et al. 2022). `choices.y` plays Russian roulette if all are faint, for a surface of about this `albedo`.
SkyCandidate resample_sky(Scatterer scatterer, float albedo, float2 u, float2 choices)
{
    var low = SkyCandidate(float3(0, 1, 0), float3(0), 0);
    var high = low;
    var from_below = 0;
    var below = 0.0;
    var total = 0.0;
    for (int i = 0; ; i++)
    {
        let is_low = below <= choices.x * total;
        let picked = pick_sky(u, from_below + select(is_low, 0, SKY_CANDIDATES - 1 - i), SKY_CANDIDATES);
        let scattered = scatterer.eval(picked.direction);
        let density = SKY_CANDIDATES * picked.density;
        let light = max(scattered.value * picked.radiance, 0) * (share_of(density, scattered.density) / density);
        let next = SkyCandidate(picked.direction, finite(light), max3(scattered.value));
        low = SkyCandidate.either(is_low, next, low);
        high = SkyCandidate.either(is_low, high, next);
        from_below += int(is_low);
        below += select(is_low, next.weight(), 0.0);
        total += next.weight();
        if (i == SKY_CANDIDATES - 1)
            break;
    }
    var kept = SkyCandidate.either(below <= choices.x * total, high, low);
    let bar = max(total, FAINT * albedo * lights.sky.table.dim() * lights.scene.numbers.intensity);
    kept.light *= select(and(choices.y * bar < total, kept.weight() > 0), bar / kept.weight(), 0.0);
    return kept;
}

// From a density over a triangle's area to one over the directions in which it is seen.
float per_steradian(float per_area, float distance, float cosine)
{
    return per_area * square(distance) / max(abs(cosine), 1e-9);
}

LightSample pick_emitter(float3 origin, float2 u)
{
    var first = 0;
    [ForceUnroll]
    for (int level = EMITTER_LEVELS - 1; level >= 0; level--)
        first += int(lights.emitters[first + (1 << level)].x <= u.x) << level;
    let emitter = lights.emitters[first];

    let here = Interaction.drawn(int(emitter.z), float2(saturate((u.x - emitter.x) / emitter.y), u.y));
    let toward = here.lifted(origin - here.place) - origin;
    let distance = length(toward);
    let direction = toward / max(distance, 1e-18);
    let seen = Scatterer.at(here, -direction).appearance();
    let density = per_steradian(emitter.y / here.spread(), distance, dot(here.normal, direction));
    return { direction, distance * SHORT_OF_LIGHT, seen.opacity * seen.emitted, density };
}

// 0 with these odds, or else 1. What is left of `u` is uniform again.
int choose(inout float u, float odds)
{
    let first = u < odds;
    u = min(select(first, u, u - odds) / select(first, odds, 1 - odds), ALMOST_ONE);
    return int(!first);
}

// Direct lights are dealt into LIGHT_GROUPS. This is one of a group, picked by how bright it is here,
// and scaled to stand for them all. `place` chooses a part of a light whose shape is no face.
Incident pick_direct(int group, float3 position, float2 uniform, float2 place, out int index)
{
    index = group;
    if (!MANY_LIGHTS)
        return lights.scene.part(group, position, place);

    // Of a very long list, only every so many are looked at.
    let count = lights.scene.numbers.direct_count;
    let stride = (count - 1) / (LIGHT_GROUPS * MOST_CANDIDATES) + 1;
    var picked = Incident(float3(0, 0, 1), float3(0), 0);
    var total = 0.0;
    var u = uniform.x;
    for (int i = group + LIGHT_GROUPS * int(uniform.y * stride); i < count; i += LIGHT_GROUPS * stride)
    {
        let candidate = lights.scene.part(i, position, place);
        let weight = max3(candidate.irradiance);
        total += weight;
        if (choose(u, weight == total && weight > 0 ? 1 : weight / max(total, 1e-30)) == 0)
        {
            picked = candidate;
            index = i;
        }
    }
    picked.irradiance *= stride * total / max(max3(picked.irradiance), 1e-30);
    return picked;
}
