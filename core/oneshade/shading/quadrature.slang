// The directions at which trials.slang evaluates a BRDF, and the records that it shares with lobes.slang.
import oneshade;
import oneshade.environment;
import oneshade.scene.lobe_table;

static const float NARROWEST = MIN_ROUGHNESS * MIN_ROUGHNESS;  // Of a lobe's widths.
static const float LOWEST_VIEW = 0.01;

// One point of a material, seen from one direction. A negative colour, metallic or roughness leaves the point's own.
struct Trial
{
    float3 place;  // On a lobe table's three axes: the view's slant and azimuth, and the roughness.
    int seed;      // Chooses the point.
    float3 color;
    float metallic;
    float2 spread;  // The usual slopes of the BRDF's half vectors.
    float turn;     // The share of a circle by which the view and the light are turned about the normal.
    int first_direction;

    float3 view()
    {
        let azimuth = place.y - 0.5;
        let heading = float2(sin_turns(azimuth + 0.25), sin_turns(azimuth));
        return unit(from_stereographic(min(place.x, 1 - LOWEST_VIEW) * heading));
    }
};

// What holds for all the trials of one dispatch.
struct Round
{
    int4 counts;  // Of the quadrature's four kinds of direction.
    int trials;
    int directions;  // For each trial.
    int directions_per_thread;
    int number;  // From 0, among the rounds that place lobes. It is negative in any other.
};

// The light that a trial reflects from one direction of the quadrature.
struct Reflection
{
    float3 light;
    float distance;  // From the mirror direction.
};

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
