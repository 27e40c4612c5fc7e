import oneshade.math;
import oneshade.surface;
import oneshade.ggx;
import oneshade.stylised;
import oneshade.tracking;

// A BRDF seen from one direction, as a few lobes that a prefiltered environment can light: the split sum.
// Each colour is its lobe's directional albedo; directions are in the local frame.
struct Lobes
{
    float3 diffuse = float3(0);
    float3 specular = float3(0);
    float3 specular_direction = float3(0, 0, 1);
    float specular_roughness = 1;
    float2 specular_smear = float2(0);  // If anisotropic: see smear_of.
    float3 coat = float3(0);
    float3 coat_direction = float3(0, 0, 1);
    float coat_roughness = 1;
    float3 transmission = float3(0);  // Straight through, blurred by the specular roughness. Of a solid: across one boundary.
    float3 diffuse_transmission = float3(0);

    // The diffuse and specular lobes are a poor likeness of `eval`, so a table is fitted to that instead.
    bool approximate = false;
};

struct BsdfValue
{
    float3 value;  // The BSDF times |l.z|.
    float density;  // With which `sample` gives l, per steradian.
};

// The slopes by which a lobe of these two widths is drawn out, beyond a round one of the lesser.
float2 smear_of(float2 alpha) { return max(alpha - alpha.yx, 0); }

// How a surface scatters light; only `eval` is required. Directions are unit vectors that point away
// from the surface, v to the eye and l to the light, in a frame whose normal is +z and tangent +x.
// Callers keep v.z and l.z above zero.
interface IBrdf
{
    // The BRDF times l.z.
    float3 eval(Surface s, float3 v, float3 l);

    // Runs once before the rest, to keep in fields what all lights share.
    [mutating]
    void prepare(Surface s, float3 v) {}

    // A direction l, from three uniform numbers. One below the horizon counts as absorbed.
    // It serves `transmitted` too: the caller chooses the side.
    float3 sample(Surface s, float3 v, float3 u) { return sample_cosine(u.xy); }

    // The density with which `sample` gives l, per steradian.
    float pdf(Surface s, float3 v, float3 l) { return l.z / PI; }

    // Like `eval`, for light that crosses a thin wall from (l.x, l.y, -l.z).
    float3 transmitted(Surface s, float3 v, float3 l) { return float3(0); }

    // True if part of the surface is the boundary of a solid, which is filled as `s` says. That part is left out
    // of the methods above. It is sampled with `boundary_chance`, and its l may lie on either side.
    bool bounds_solid(Surface s) { return false; }
    float boundary_chance() { return 0; }
    float3 sample_boundary(float3 u) { return float3(0); }
    BsdfValue eval_boundary(float3 l) { return { float3(0), 0 }; }

    // True of an l below the horizon that a layer with a normal of its own reflects all the same, as a smooth
    // coat over bumps does. `eval_overhang` then gives that light, and the density of l in `sample`.
    bool overhangs(Surface s, float3 l) { return false; }
    BsdfValue eval_overhang(Surface s, float3 v, float3 l) { return { float3(0), 0 }; }

    float3 emitted(Surface s, float3 v) { return s.emission; }

    // Only a mode that says `physical=False` overrides these two: what one light adds, and the radiance from the sums.
    float3 lit(Surface s, float3 v, LocalLight light) { return light.radiance(); }
    float3 finish(Surface s, float3 v, LightSums sums) { return sums.total(); }

    Lobes lobes(Surface s, float3 v) { return integrated_lobes(this, s, v); }
};

// Python lowers these for an `eval` whose loops are so long that one thread cannot call it often.
extern static const int INTEGRAL_DIRECTIONS = 89;  // A Fibonacci number, or 0 where nothing needs the integral.
extern static const int SPARE_EVALS = 1 << 16;     // The calls that are left for direct lights.

// The lobes of any BRDF, from `eval` alone: a constant, and the GGX lobe most like what is left. It is slow,
// and runs only where no lobe table can: in an exported shader, or where `eval` varies in a way that no table follows.
Lobes integrated_lobes<B : IBrdf>(B brdf, Surface s, float3 v)
{
    // Highlights are faintest to the side of the view, where half vectors tilt furthest.
    let side = unit(steadied(float3(0.4 * v.x - v.y + 1e-6, 0.4 * v.y + v.x, 0))) * 0.8 + float3(0, 0, 0.6);
    let level = brdf.eval(s, v, side) / side.z;

    // Half vectors spiral out to the horizon, crowded toward the normal so as to catch a lobe of any width.
    let count = INTEGRAL_DIRECTIONS;
    var excess = float3(0);
    var weight = 1e-6;
    var log_slope = 0.0;
    let turn = direction_at(0, 2 * lattice(0, count).x).xy;
    var across = direction_at(0, -lattice(0, count).x).xy;
    for (int i = 0; i < count; i++)
    {
        let u = lattice(i, count);
        across = across.x * turn + across.y * float2(-turn.y, turn.x);  // To the lattice's azimuth, with no sine.
        let along = dot(v.xy, across);
        let steepest = along + sqrt(along * along + v.z * v.z);
        let widest = steepest / (v.z + sqrt(steepest * steepest + v.z * v.z));
        let half_tangent = widest * square(square(u.y));
        let scale = 1 / (1 + square(half_tangent));
        let h = float3(2 * half_tangent * across, 1 - square(half_tangent)) * scale;
        let l = mirror(v, h);
        let solid_angle = 128 * PI / count * dot(v, h) * square(half_tangent * scale) / u.y;
        let here = l.z > 1e-6 ? (brdf.eval(s, v, l) - level * l.z) * solid_angle : float3(0);
        excess += here;
        weight += max(luminance(here), 0);
        log_slope += max(luminance(here), 0) * log(2 * half_tangent * scale / max(h.z, 1e-3) + 1e-9);
    }

    // The geometric mean of GGX's slopes is alpha.
    let alpha = clamp(exp(log_slope / weight), square(MIN_ROUGHNESS), 1);
    var result = Lobes();
    result.diffuse = max(PI * level + min(excess, 0), 0);
    result.specular = max(excess, 0);
    result.specular_direction = dominant_direction(v, float2(alpha));
    result.specular_roughness = sqrt(alpha);
    result.approximate = true;
    return result;
}
