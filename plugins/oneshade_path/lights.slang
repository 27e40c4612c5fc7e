// Ways to pick a light for a point: the environment, a glowing triangle, or a direct light.
import oneshade;
import oneshade.scene.lights;
__exported import oneshade_path.sky;
__exported import oneshade_path.surfaces;

extern static const int LIGHT_GROUPS;
extern static const bool MANY_LIGHTS;
extern static const int EMITTER_LEVELS;
extern static const bool HAS_EMITTERS;
static const int MOST_CANDIDATES = 64;
static const float SHORT_OF_LIGHT = 1 - 1e-4;  // Where a shadow ray stops.

struct Sky
{
    SkyTree tree;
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

LightSample from_sky(float3 direction, float2 uv)
{
    var result = LightSample(direction, FAR_AWAY, lights.scene.ambient(direction, 0), 0);
    if (HAS_ENVIRONMENT_IMAGE)
    {
        result.radiance += lights.scene.environment(lights.sky.image, lights.scene.numbers.image_size, uv);
        result.density = sky_density(lights.sky.tree, uv, direction);
    }
    return result;
}

LightSample sky_along(float3 direction)
{
    return from_sky(direction, equirect_uv(unturned(direction, lights.scene.numbers.turn)));
}

LightSample pick_sky(float2 u)
{
    let uv = sample_sky(lights.sky.tree, u);
    return from_sky(turned(equirect_direction(uv), lights.scene.numbers.turn), uv);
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

// Direct lights are dealt into LIGHT_GROUPS. This is one of a group, picked by how bright it is here,
// and scaled to stand for them all. `place` chooses a part of a light whose shape is no face.
Incident pick_direct(int group, float3 position, float2 uniform, float2 place)
{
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
            picked = candidate;
    }
    picked.irradiance *= stride * total / max(max3(picked.irradiance), 1e-30);
    return picked;
}
