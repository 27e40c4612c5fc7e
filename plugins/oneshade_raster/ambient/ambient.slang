// Light from all around, by the split sum (Karis 2013): a prefiltered environment, and the ambient lights.
import oneshade;
import oneshade.checks;
import oneshade.scene.lights;
import oneshade.scene.lobe_table;
import oneshade.tracking;
import oneshade_raster.ambient.key_lights;
import oneshade_raster.ambient.octahedral;
import oneshade_raster.ambient.taps;

extern static const bool HAS_AMBIENT = false;  // There is such light beside any image.
extern static const int ATLAS_WIDTH = 1;
static const int ROUGHNESS_STEPS = 15;
static const int FIRST_MAP = 3;  // No surface is smoother than this step, so those below it share its map.
static const int ATLAS_PART = 1, KEYS_PART = 2;  // As backward/environment.py lists them.

struct AtlasLevels
{
    // At even steps of the square root of roughness: the first texel and the width of a map, then of the next.
    float4 each[ROUGHNESS_STEPS + 1];
    float4 keys[7];  // The rows of a `KeyLights`.
};

// An environment at every roughness, as octahedral maps laid end to end. A texel has a cell's four corners.
struct Atlas
{
    ConstantBuffer<AtlasLevels> levels;
    Texture2D<uint4> cells;

    float3 map(int step, float2 level, float2 uv)
    {
        let place = uv * level.y;
        let cell = min(floor(place), level.y - 1);
        let index = uint(int(level.x + cell.y * level.y + cell.x));
        let radiance = blend_packed(cells.Load(int3(index % ATLAS_WIDTH, index / ATLAS_WIDTH, 0)), place - cell);
        if (!TRACKS_IMAGE)
            return radiance;
        let across = int(level.y) + 1;
        let corners = int(cell.y) * across + int(cell.x) + int4(0, 1, across, across + 1);
        let own = clamp(step, FIRST_MAP, ROUGHNESS_STEPS) - FIRST_MAP;
        return radiance + tracked_blend(ATLAS_PART, own, corners, bilinear_shares(place - cell)).rgb;
    }

    float3 sample(float2 uv, float roughness)
    {
        let place = sqrt(saturate(roughness)) * ROUGHNESS_STEPS;
        let level = levels.each[int(place)];
        return lerp(map(int(place), level.xy, uv), map(int(place) + 1, level.zw, uv), frac(place));
    }

    float4 key_row(int row) { return TRACKS_IMAGE ? levels.keys[row] + tracked_blend(KEYS_PART, 0, row, float4(1, 0, 0, 0)) : levels.keys[row]; }

    KeyLights keys() { return { key_row(0), key_row(1), key_row(2), key_row(3), key_row(4), key_row(5), key_row(6) }; }
};

struct AmbientLighting
{
    SceneLights lights;
    Atlas atlas;
    Texture2D<uint4> lobe_tables;

    // The mean radiance over a GGX lobe around a direction in the world, of any length.
    // A `diffuse` lobe has a roughness of 1, and gives the irradiance over PI.
    float3 radiance(float3 direction, float roughness, bool diffuse = false)
    {
        var sum = HAS_AMBIENT ? lights.ambient(diffuse ? direction : unit(direction), roughness) : float3(0);
        if (HAS_ENVIRONMENT_IMAGE)
        {
            let uv = octahedral_uv(unturned(direction, lights.numbers.turn));
            let share = diffuse ? atlas.map(ROUGHNESS_STEPS, atlas.levels.each[ROUGHNESS_STEPS].xy, uv) : atlas.sample(uv, roughness);
            sum += lights.strength().a * share;
        }
        return sum;
    }

    Gathered gathered(float3 direction, float roughness, bool diffuse = false)
    {
        var found = Gathered.of(radiance(direction, roughness, diffuse));
        if (CORRECTS_KEYS)
            found.count_keys(atlas.keys(), unit(unturned(direction, lights.numbers.turn)), roughness);
        return found;
    }

    Gathered gathered(Tap tap, Frame frame) { return gathered(frame.to_world(tap.direction), tap.roughness); }

    Gathered smeared(Lobes lobes, Frame frame, float3 v)
    {
        let smear = Smear(lobes, v);
        var sum = Gathered.of(0);
        var weights = 0.0;
        [ForceUnroll]
        for (int i = 0; i < SMEAR_ROUNDS * TAPS; i++)
        {
            // Taps take turns at each place in a round, so that each one's slopes centre on zero.
            let tap = smear.tilted(smear.blurred(tap_of(lobes, v, (i + 2 * (i / TAPS)) % TAPS)), i);
            sum.add(tap.weight, gathered(tap, frame));
            weights += tap.weight;
        }
        var mean = Gathered.of(0);
        mean.add(1 / weights, sum);
        return mean;
    }

    Gathered specular(Lobes lobes, Frame frame, float3 v)
    {
        if (any(lobes.specular_smear != 0))
            return smeared(lobes, frame, v);
        var sum = Gathered.of(0);
        [ForceUnroll]
        for (int i = 0; i < TAPS; i++)
            sum.add(TAP_WEIGHT[i], gathered(tap_of(lobes, v, i), frame));
        return sum;
    }

    // Tests of a lobe fold away in a shader whose material has none.
    Gathered by_lobes(Lobes lobes, Frame frame, float3 v)
    {
        let broad = cosine_share(lobes, v);
        var sum = Gathered.of(0);
        sum.add(lobes.diffuse + broad * lobes.specular, gathered(frame.normal, 1, true));
        if (any(lobes.specular != 0))
            sum.add((1 - broad) * lobes.specular, specular(lobes, frame, v));
        if (any(lobes.coat != 0))
            sum.add(lobes.coat, gathered(frame.to_world(lobes.coat_direction), lobes.coat_roughness));
        return sum;
    }

    Gathered by_table(LobeMixture mixture, Frame frame)
    {
        var sum = Gathered.of(0);
        sum.add(mixture.albedo(lobe_tables, LOBE_TAPS), gathered(frame.normal, 1, true));
        [ForceUnroll]
        for (int i = 0; i < LOBE_TAPS; i++)
            sum.add(mixture.albedo(lobe_tables, i), gathered(mixture.tap(lobe_tables, i), frame));
        return sum;
    }

    float3 reflected<B : IBsdf>(Shaded<B> point, Lobes lobes)
    {
        if (!HAS_ENVIRONMENT_IMAGE && !HAS_AMBIENT)
            return float3(0);
        // A table has zeros where `eval` is not finite, so each pixel tries that in a direction of its own.
        if (CHECKS_FINITE && LOBE_TAPS > 0)
            checked(point.bsdf.eval(sample_cosine(frac(997 * point.v.xy + 0.5))));
        let sum = LOBE_TAPS > 0
            ? by_table(LobeMixture(point.lobe_table, point.surface, point.v), point.frame)
            : by_lobes(checked(lobes), point.frame, point.v);
        return point.surface.occlusion * (CORRECTS_KEYS ? sum.corrected(atlas.keys(), lights, point) : sum.radiance);
    }
};
