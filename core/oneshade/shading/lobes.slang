// Fits the light that trials.slang found with the lobes that an environment is prefiltered with: a few taps and a
// cosine. Each dispatch is one round of expectation-maximisation (Dempster et al. 1977), with a thread for each trial.
import oneshade;
import oneshade.scene.lobe_table;
import quadrature;

static const float WIDEST = 0.9;         // Of a tap's widths.
static const float NEARLY_NONE = 1e-12;  // Of light. Sums start from it, so that they can be divided by.

// One lobe of a mixture. Of the cosine lobe, only the albedo counts.
struct FittedLobe
{
    float3 direction;
    float alpha;
    float3 albedo;
    float unused;
    float4 stored;  // As a table has it: its offset from the mirror direction, and the root of its roughness.
};

struct Integration
{
    StructuredBuffer<Round> round;
    StructuredBuffer<Reflection> reflections;
    RWStructuredBuffer<Trial> trials;
    RWStructuredBuffer<FittedLobe> lobes;  // For each trial: its taps, and then the cosine lobe.
};

ParameterBlock<Integration> integration;

// A tap, and the light that it claims in one round.
struct Claim
{
    FittedLobe tap;
    RoundLobe lobe;
    float3 albedo;
    float3 pull;
    float outside;  // How much of the light lies outside its core.

    __init(FittedLobe tap)
    {
        this.tap = tap;
        lobe = RoundLobe(tap.alpha);
        albedo = NEARLY_NONE;
        pull = NEARLY_NONE * tap.direction;
        outside = 0;
    }

    float3 density(float3 l) { return tap.albedo * lobe.density(haversine_between(tap.direction, l)); }

    [mutating]
    void add(float3 l, float3 light)
    {
        let haversine = haversine_between(tap.direction, l);
        let weight = dot(light, 1) * lobe.falloff(haversine);
        albedo += light;
        pull += weight * l;
        outside += weight * haversine;
    }

    // The width after a step toward the greatest likelihood, at which `outside` is what it would be for the lobe itself.
    float likelier_alpha()
    {
        let step = 1.05;
        let expected = 1 - log(RoundLobe(tap.alpha * step).scale / RoundLobe(tap.alpha / step).scale) / (8 * log(step));
        return tap.alpha * exp(3 * (outside / dot(albedo, 1) - expected));
    }
};

// Where a tap starts. `spread` has the geometric means of the BRDF's half vectors' x and y, and of its distance
// from the mirror direction. Neighbouring cells start alike and take few rounds, so they can be interpolated.
float4 first_guess(int tap, float3 v, float3 spread)
{
    let mirrored = float3(-v.xy, v.z);
    if (LOBE_AZIMUTHS == 1)
    {
        let up = float3(v.z, 0, v.x);
        let s = spread.z;
        let aside = float3(0, s * s, 0);
        float4 guesses[8] = {
            float4(mirrored, 0.2 * s),
            float4(mirrored + s * up + aside, 0.4 * s),
            float4(mirrored - 0.7 * s * up, 0.3 * s),
            float4(v - 0.2 * up, 0.3),
            float4(mirrored + 0.4 * s * up - aside, 0.4 * s),
            float4(0, 1, 0.3, 0.3),
            float4(0, -1, 0.3, 0.3),
            float4(1, 0, 0.3, 0.3),
        };
        return guesses[tap % 8];
    }
    if (tap == 0)
        return float4(v, 0.3);

    // Facets at even quantiles of either slope, kept from those that would mirror the eye below the horizon.
    let u = lattice(tap - 1, LOBE_TAPS - 1);
    let slope = 1.5 * spread.xy * log(u / (1 - u));
    let along = dot(v.xy, slope);
    let steepest = (along + sqrt(along * along + v.z * v.z * dot(slope, slope))) / (v.z * dot(slope, slope) + 1e-20);
    return float4(mirror(v, unit(float3(slope * rsqrt(1 + 1 / (square(steepest) + 1e-9)), 1))), sqrt(spread.x * spread.y));
}

[shader("compute")]
[numthreads(8, 1, 1)]
void compute(uint3 thread : SV_DispatchThreadID)
{
    let round = integration.round[0];
    let index = int(thread.x);
    if (index >= round.trials)
        return;
    let v = integration.trials[index].view();
    let start = index * (LOBE_TAPS + 1);
    let broad_before = integration.lobes[start + LOBE_TAPS].albedo;
    Claim claims[LOBE_TAPS];
    [ForceUnroll]
    for (int k = 0; k < LOBE_TAPS; k++)
        claims[k] = Claim(integration.lobes[start + k]);

    // Each lobe claims the BRDF's light in proportion to its own density there, and that is its new albedo.
    let quadrature = Quadrature(v, round.counts, integration.trials[index].spread);
    var broad = float3(NEARLY_NONE);
    var logs = float4(0, 0, 0, NEARLY_NONE);
    for (int i = 0; i < round.directions; i++)
    {
        let l = quadrature.at(i).xyz;
        let seen = integration.reflections[index * round.directions + i];
        let sizes = float3(abs(unit(v + l).xy), seen.distance);
        logs += dot(seen.light, 1) * float4(log(sizes + 0.1 * NARROWEST), 1);

        float3 densities[LOBE_TAPS];
        let cosine = broad_before * (l.z / PI);
        var total = cosine;
        [ForceUnroll]
        for (int k = 0; k < LOBE_TAPS; k++)
        {
            densities[k] = claims[k].density(l);
            total += densities[k];
        }
        let share = seen.light / total;
        broad += share * cosine;
        [ForceUnroll]
        for (int k = 0; k < LOBE_TAPS; k++)
            claims[k].add(l, share * densities[k]);
    }
    let spread = min(exp(logs.xyz / logs.w), WIDEST);
    integration.trials[index].spread = spread.xy;

    // The first round finds only the spread, from which the taps start.
    let is_first = round.number == 0;
    integration.lobes[start + LOBE_TAPS].albedo = select(bool3(is_first), float3(1), broad);
    [ForceUnroll]
    for (int k = 0; k < LOBE_TAPS; k++)
    {
        var tap = claims[k].tap;
        tap.albedo = select(bool3(is_first), float3(1), claims[k].albedo);
        if (round.number >= 0)
        {
            let guess = first_guess(k, v, spread);
            tap.direction = unit(select(bool3(is_first), guess.xyz, claims[k].pull));
            tap.alpha = clamp(select(is_first, guess.w, claims[k].likelier_alpha()), NARROWEST, WIDEST);
            tap.stored = float4(stereographic(tap.direction) + stereographic(v), sqrt(sqrt(tap.alpha)), 0);
        }
        integration.lobes[start + k] = tap;
    }
}
