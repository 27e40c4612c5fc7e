// Fits a BRDF, from `eval` alone, with the lobes that an environment is prefiltered with. `survey` finds by
// trial what a table must cover, and `fit` fills one cell of it in each thread.
import oneshade.environment;
import oneshade.scene.lobe_table;

extern struct Shader : IShader;

// The widths of the lobes that are fitted.
static const float NARROWEST = MIN_ROUGHNESS * MIN_ROUGHNESS;
static const float WIDEST = 0.9;

struct Integration
{
    // The table's counts; then whether the base colour varies, and whether it is shared; then the material's numbers.
    StructuredBuffer<float4> given;
    RWStructuredBuffer<float4> cells;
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
    uint zero;  // Lavapipe cannot see through it, so no branch hangs on uniforms alone.

    float4 numbers(int row) { return integration.given[zero + 2 + row]; }
    Coordinates coordinates(int set) { return { random(seed, 1).xy, float2(0), float2(0) }; }
    float4 sample(int slot, Coordinates at) { return random(seed, 16 + slot); }
    float3 position() { return (2 * random(seed, 2).xyz - 1) * exp2(12 * random(seed, 2).w - 6); }
    override float mesh_attribute(int index, float otherwise) { return random(seed, 256 + index).x; }

    override Point point(int set)
    {
        let u = random(seed, 5);
        let sharp = Footprint(float3(0), float2(0), float3(0));
        return { position(), coordinates(set).uv, position(), direction_at(2 * u.x - 1, u.y), 1024 * u.zw, sharp };
    }
};

Described<Shader> described(uint seed, uint zero)
{
    var point = describe<Shader>(AnyPoint(seed + zero, zero), float4(1));
    point.surface.clearcoat_normal = float3(0, 0, 1);

    // For a table that many materials share, these three are anything.
    let u = random(seed + zero, 4);
    let common = integration.given[zero + 1].y > 0;
    point.surface.base_color = select(bool3(common), u.zzw, point.surface.base_color);
    point.surface.roughness = select(common, roughness_at(u.x), point.surface.roughness);
    point.surface.metallic = select(common, u.y, point.surface.metallic);
    return point;
}

// Spreads the unit square over the plane, with as many points at each scale from `finest` to `widest`.
struct LogSquare
{
    float2 finest;
    float2 range;

    __init(float2 finest, float widest)
    {
        this.finest = finest;
        range = log(2 * widest / finest);
    }

    float2 point(float2 u)
    {
        let grown = exp(range * (2 * u - 1));
        return 0.5 * finest * (grown - 1 / grown);
    }

    float density(float2 p, float widest)
    {
        let spread = (p * p + finest * finest) * range * range;
        return select(max(abs(p.x), abs(p.y)) < widest, 0.25 * rsqrt(spread.x * spread.y), 0.0);
    }
};

// Directions that find any lobe with no help from a sampler, which a model need not have. They are of four kinds:
// all over; off facets of any slope; off those of the BRDF's usual slopes; and back toward the eye.
struct Quadrature
{
    static const float STEEPEST = 4;
    static const float FURTHEST_BACK = 0.5;

    float3 v;
    int4 counts;  // Fibonacci numbers.
    LogSquare any_slope;
    LogSquare usual_slope;
    LogSquare backward;

    __init(float3 v, int4 counts, float2 spread)
    {
        this.v = v;
        this.counts = counts;
        any_slope = LogSquare(0.25 * NARROWEST, STEEPEST);
        usual_slope = LogSquare(spread, STEEPEST);
        backward = LogSquare(0.02, FURTHEST_BACK);
    }

    int count() { return counts.x + counts.y + counts.z + counts.w; }

    // A direction and the solid angle that it stands for, by the balance heuristic (Veach 1995).
    float4 at(int index)
    {
        let firsts = int4(0, counts.x, counts.x + counts.y, counts.x + counts.y + counts.z);
        let kind = float4(index >= firsts) - float4(index >= firsts + counts);
        let u = lattice(index - int(dot(kind, float4(firsts))), int(dot(kind, float4(counts))));
        var chosen = backward;
        chosen.finest = kind.y * any_slope.finest + kind.z * usual_slope.finest + kind.w * backward.finest;
        chosen.range = kind.y * any_slope.range + kind.z * usual_slope.range + kind.w * backward.range;
        let p = chosen.point(u);
        var l = kind.x * float3(sqrt(1 - u.y * u.y) * float2(sin_turns(u.x + 0.25), sin_turns(u.x)), u.y)
            + (kind.y + kind.z) * mirror(v, unit(float3(p, 1)))
            + kind.w * unit(from_stereographic(stereographic(v) + p));

        let above = l.z > 1e-4;
        l = select(bool3(above), l, float3(0, 0, 1));
        let h = unit(v + l);
        let densities = float4(
            0.5 / PI,
            float2(any_slope.density(h.xy / h.z, STEEPEST), usual_slope.density(h.xy / h.z, STEEPEST)) / (4 * dot(v, h) * h.z * h.z * h.z),
            backward.density(stereographic(l) - stereographic(v), FURTHEST_BACK) / square(1 + l.z));
        return float4(l, float(above) / dot(float4(counts), densities));
    }
};

static const int4 COARSE = { 89, 89, 233, 34 };
static const int4 FINE = { 233, 987, 233, 55 };

// What is negative or not finite counts as 0.
float3 reflected<B : IBsdf>(B bsdf, float3 l) { return max(finite(bsdf.eval(l)), 0); }

bool differs(float a, float b) { return abs(a - b) > 1e-3 * (a + 1e-3); }

// Compares one point's BRDF with the first point's, at one pair of directions. lobes.py sums the trials.
void survey(uint3 thread)
{
    let here = described(thread.x, thread.z);
    let first = described(0, thread.z);
    let u = random(thread.x, 3);
    let v = sample_cosine(0.98 * u.xy);
    let quadrature = Quadrature(v, COARSE, 0.1);
    let l = quadrature.at(int(thread.x) % quadrature.count());

    // As it is; with the first point's roughness; with its metallic; with all else of it; and turned.
    float values[5];
    for (int change = 0; change < 5; change++)
    {
        var point = change == 3 ? first : here;
        point.surface.base_color = here.surface.base_color;
        point.surface.roughness = select(change == 1, first.surface.roughness, here.surface.roughness);
        point.surface.metallic = select(change == 2, first.surface.metallic, here.surface.metallic);
        let turn = select(bool2(change == 4), unit(direction_at(0, u.z)).xy, float2(1, 0));
        let bsdf = point.brdf.seen_from(point.surface, turned(v.xzy, turn).xzy);
        values[change] = dot(reflected(bsdf, turned(l.xzy, turn).xzy), 1);
    }

    let value = values[0];
    let colored = any(here.surface.base_color != first.surface.base_color);
    let lobes = here.brdf.seen_from(here.surface, v).lobes();
    integration.cells[2 * thread.x] = float4(bool4(colored, differs(value, values[1]), differs(value, values[2]), differs(value, values[3])));
    integration.cells[2 * thread.x + 1] = float4(l.w * value, l.w * abs(value - values[4]), float(lobes.approximate), max3(lobes.coat));
}

static const float NEARLY_NONE = 1e-12;  // Of light. Sums start from it, so that they can be divided by.

// One lobe of a mixture, and what a round of expectation-maximisation (Dempster et al. 1977) gathers for it.
struct Component
{
    float3 direction;
    float alpha;
    float3 albedo;

    RoundLobe lobe;
    float3 pull;
    float outside;  // How much of its claim lies outside its core.

    [mutating]
    void start_round()
    {
        lobe = RoundLobe(alpha);
        albedo = NEARLY_NONE;
        pull = NEARLY_NONE * direction;
        outside = 0;
    }

    [mutating]
    void claim(float3 l, float3 light)
    {
        let haversine = haversine_between(direction, l);
        let weight = dot(light, 1) * lobe.falloff(haversine);
        albedo += light;
        pull += weight * l;
        outside += weight * haversine;
    }

    // A step toward the greatest likelihood, at which `outside` is what it would be for the lobe itself.
    [mutating]
    void move()
    {
        let step = 1.05;
        let expected = 1 - log(RoundLobe(alpha * step).scale / RoundLobe(alpha / step).scale) / (8 * log(step));
        direction = unit(pull);
        alpha *= exp(3 * (outside / dot(albedo, 1) - expected));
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

static const int PLACING_ROUNDS = 10;
static const int WEIGHING_ROUNDS = 3;  // For each basis. The last is fine.
static const float DARKEST = 0.04;     // Of a base colour that white is extrapolated from.
// Where these vary, the lobes are placed for a dark surface that is mostly metal: a body needs few taps.
static const float USUAL_COLOR = 0.3;
static const float USUAL_METALLIC = 0.85;
static const float LOWEST_VIEW = 0.01;

// A BRDF seen from one direction, as taps and a cosine lobe.
struct Mixture
{
    Component taps[LOBE_TAPS];
    float3 broad;  // The cosine lobe's albedo.
    float3 spread;

    __init()
    {
        [ForceUnroll]
        for (int k = 0; k < LOBE_TAPS; k++)
            taps[k] = { float3(0, 0, 1), 0.5, float3(1), RoundLobe(0.5), float3(0), 0 };
        broad = 1;
        spread = 0.1;
    }

    // Each lobe claims the BRDF's light in proportion to its own density there, and that is its new albedo.
    [mutating]
    void weigh<B : IBsdf>(B bsdf, Quadrature quadrature)
    {
        let v = quadrature.v;
        let before = this;
        var logs = float4(0, 0, 0, NEARLY_NONE);
        broad = NEARLY_NONE;
        [ForceUnroll]
        for (int k = 0; k < LOBE_TAPS; k++)
            taps[k].start_round();
        for (int i = 0; i < quadrature.count(); i++)
        {
            let l = quadrature.at(i);
            let light = l.w * reflected(bsdf, l.xyz);
            let sizes = float3(abs(unit(v + l.xyz).xy), length(l.xyz - float3(-v.xy, v.z)));
            logs += dot(light, 1) * float4(log(sizes + 0.1 * NARROWEST), 1);

            float3 densities[LOBE_TAPS];
            let cosine = before.broad * (l.z / PI);
            var total = cosine;
            [ForceUnroll]
            for (int k = 0; k < LOBE_TAPS; k++)
            {
                densities[k] = before.taps[k].albedo * taps[k].lobe.density(haversine_between(taps[k].direction, l.xyz));
                total += densities[k];
            }
            let share = light / total;
            broad += share * cosine;
            [ForceUnroll]
            for (int k = 0; k < LOBE_TAPS; k++)
                taps[k].claim(l.xyz, share * densities[k]);
        }
        spread = min(exp(logs.xyz / logs.w), WIDEST);
    }

    [mutating]
    void move(float3 v, bool afresh)
    {
        broad = select(bool3(afresh), float3(1), broad);
        [ForceUnroll]
        for (int k = 0; k < LOBE_TAPS; k++)
        {
            taps[k].move();
            let guess = first_guess(k, v, spread);
            taps[k].direction = select(bool3(afresh), unit(guess.xyz), taps[k].direction);
            taps[k].alpha = clamp(select(afresh, guess.w, taps[k].alpha), NARROWEST, WIDEST);
            taps[k].albedo = select(bool3(afresh), float3(1), taps[k].albedo);
        }
    }

    float3 albedo(int k) { return k < LOBE_TAPS ? taps[min(k, LOBE_TAPS - 1)].albedo : broad; }
};

// A cell's results are laid out as its words are in `LobeMixture`.
void fit(uint3 thread)
{
    let counts = int4(integration.given[thread.z]);
    let cell = int(thread.x) / int3(1, counts.x, counts.x * counts.y) % counts.xyz;
    let place = float3(cell) / float3(max(counts.xyz - 1, 1));
    let azimuth = LOBE_AZIMUTHS == 1 ? 0 : place.y - 0.5;
    let heading = float2(sin_turns(azimuth + 0.25), sin_turns(azimuth));
    let v = unit(from_stereographic(min(place.x, 1 - LOWEST_VIEW) * heading));
    let bases = counts.w;
    let start = int(thread.x) * (LOBE_TAPS + (LOBE_TAPS + 1) * bases);

    // The lobes are placed for the surface as it is, or for the middle of what varies. Then they are weighed
    // for each basis. One loop serves every round, so that the BRDF is compiled once.
    let point = described(0, thread.z);
    var s = point.surface;
    s.roughness = select(counts.z > 1, roughness_at(place.z), s.roughness);
    let colored = integration.given[thread.z + 1].x > 0;
    let color = select(bool3(colored), float3(1), max(s.base_color, DARKEST));
    var mixture = Mixture();
    var placed = mixture;
    var black = mixture;
    for (int round = 0; round < PLACING_ROUNDS + bases * WEIGHING_ROUNDS; round++)
    {
        let placing = round < PLACING_ROUNDS;
        let basis = max(round - PLACING_ROUNDS, 0) / WEIGHING_ROUNDS;
        let last = round == PLACING_ROUNDS + (basis + 1) * WEIGHING_ROUNDS - 1;
        s.base_color = color * select(placing, select(colored, USUAL_COLOR, 1.0), float(basis % 2));
        s.metallic = select(bases == 2, s.metallic, select(placing, USUAL_METALLIC, float(basis / 2)));
        mixture.weigh(point.brdf.seen_from(s, v), Quadrature(v, select(bool4(last), FINE, COARSE), mixture.spread.xy));
        if (placing)
        {
            mixture.move(v, round == 0);
            placed = mixture;
        }
        if (last)
        {
            // A line through black and the surface's own colour leads to white, and must not fall below zero.
            [ForceUnroll]
            for (int k = 0; k <= LOBE_TAPS; k++)
            {
                let own = mixture.albedo(k);
                let dark = select(color < 1, min(black.albedo(k), own), black.albedo(k));
                let pair = start + LOBE_TAPS + k * bases + basis / 2 * 2;
                integration.cells[pair] = float4(dark, 0);
                integration.cells[pair + 1] = float4(dark + (own - dark) / color, 0);
            }
            black = mixture;
            mixture = placed;
        }
    }
    [ForceUnroll]
    for (int k = 0; k < LOBE_TAPS; k++)
    {
        let tap = placed.taps[k];
        integration.cells[start + k] = float4(stereographic(tap.direction) + stereographic(v), sqrt(sqrt(tap.alpha)), 0);
    }
}

[shader("compute")]
[numthreads(8, 1, 1)]
void compute(uint3 thread : SV_DispatchThreadID)
{
    if (LOBE_TAPS > 0)
        fit(thread);
    else
        survey(thread);
}
