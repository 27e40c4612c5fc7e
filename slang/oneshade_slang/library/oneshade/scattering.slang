// Scattering over the whole sphere: all that a pipeline knows of a shading model.
// Directions are in the frame of IBrdf. The eye is above the horizon, and light may come from either side.
import oneshade.math;
import oneshade.surface;
import oneshade.medium;
import oneshade.brdf;
import oneshade.stylised;

// False where no material of the shader lets light through, so that the code for it is left out.
extern static const bool TRANSMITS = true;

// Below this cosine, float32 cannot divide by l.z.
static const float MIN_LIGHT_COSINE = 1e-7;

enum LobeKind
{
    Reflection,
    Transmission,
};

struct BsdfSample
{
    float3 direction;
    float3 weight;  // The value over the density; 0 if the light is absorbed.
    float density;
    float index_ratio;  // The index of refraction on the far side over that on the eye's; 1 if unbent.
    LobeKind lobe;

    static BsdfSample of(float3 l, BsdfValue drawn, bool through, float index_ratio)
    {
        let weight = select(bool3(drawn.density > 0), drawn.value / drawn.density, float3(0));
        return { l, weight, drawn.density, select(through, index_ratio, 1.0), LobeKind(int(through)) };
    }
};

// One point of a surface, seen from one direction. It is a value that holds what all lights share.
interface IBsdf
{
    float3 eval(float3 l);
    BsdfValue eval_pdf(float3 l);
    BsdfSample sample(float4 u);  // From four uniform numbers.
    float3 emitted();
    Lobes lobes();

    // True of an l that is reflected, though it is below the horizon.
    bool overhangs(float3 l) { return false; }

    // As in IBrdf.
    float3 lit(LocalLight light) { return light.radiance(); }
    float3 finish(LightSums sums) { return sums.total(); }
};

// A shading model's parameters.
interface IScattering
{
    associatedtype Bsdf : IBsdf;

    // At a solid the eye may be on either side, and `s.index_ratio` says what lies beyond.
    Bsdf seen_from(Surface s, float3 v);

    // What fills the mesh, if light that crosses its surface enters a solid.
    Medium interior(Surface s) { return Medium(); }
};

// An IBrdf over the whole sphere: it reflects, and lets light through a wall of no thickness.
// Where it bounds a solid, it adds the boundary that the BRDF gives.
struct ThinWallBsdf<B : IBrdf> : IBsdf
{
    B brdf;
    Surface s;
    float3 v;

    [ForceInline]
    float3 eval(float3 l)
    {
        var value = l.z > MIN_LIGHT_COSINE ? brdf.eval(s, v, l) : float3(0);
        if (TRANSMITS && l.z < -MIN_LIGHT_COSINE)
            value = brdf.transmitted(s, v, float3(l.xy, -l.z));
        if (is_solid())
            value += brdf.eval_boundary(l).value;
        if (overhangs(l))
            value = brdf.eval_overhang(s, v, l).value;
        return value;
    }

    BsdfValue eval_pdf(float3 l)
    {
        bool through;
        var result = on_side(float3(l.xy, TRANSMITS ? abs(l.z) : l.z), side_choice(l), through);
        if (overhangs(l))
            result = brdf.eval_overhang(s, v, l);
        return result;
    }

    BsdfSample sample(float4 u)
    {
        var l = brdf.sample(s, v, u.xyz);
        var choice = u.w;
        if (is_solid())
        {
            let chance = brdf.boundary_chance();
            let own = brdf.sample_boundary(u.xyz);
            l = select(bool3(u.w < chance), float3(own.xy, abs(own.z)), l);
            choice = select(u.w < chance, side_choice(own), (u.w - chance) / max(1 - chance, 1e-9));
        }
        bool through;
        var drawn = on_side(l, choice, through);
        if (overhangs(l))
            drawn = brdf.eval_overhang(s, v, l);
        return BsdfSample.of(float3(l.xy, select(through, -l.z, l.z)), drawn, through, s.index_ratio);
    }

    float3 emitted() { return brdf.emitted(s, v); }

    override float3 lit(LocalLight light) { return brdf.lit(s, v, light); }

    override float3 finish(LightSums sums) { return brdf.finish(s, v, sums); }

    Lobes lobes() { return brdf.lobes(s, v); }

    override bool overhangs(float3 l) { return brdf.overhangs(s, l) && l.z <= MIN_LIGHT_COSINE; }

    [ForceInline]
    bool is_solid() { return TRANSMITS && brdf.bounds_solid(s); }

    // The `choice` that leads to the side of l.
    static float side_choice(float3 l) { return select(l.z < 0, -1.0, 1.0); }

    // The BRDF's sampler serves both sides. Light comes `through` if `choice` is under that side's share of it.
    BsdfValue on_side(float3 l, float choice, out bool through)
    {
        var result = BsdfValue(float3(0), 0);
        through = false;
        if (l.z > MIN_LIGHT_COSINE)
        {
            result = { brdf.eval(s, v, l), brdf.pdf(s, v, l) };
            if (TRANSMITS)
            {
                let behind = brdf.transmitted(s, v, l);
                let passing = max(max3(behind), 0);
                let share = passing / max(passing + max(max3(result.value), 0), 1e-30);
                through = choice < share;
                result.value = select(bool3(through), behind, result.value);
                result.density *= select(through, share, 1 - share);
            }
            if (is_solid())
            {
                let boundary = brdf.eval_boundary(float3(l.xy, select(through, -l.z, l.z)));
                result = { result.value + boundary.value, lerp(result.density, boundary.density, brdf.boundary_chance()) };
            }
        }
        return result;
    }
};

extension<B : IBrdf> B : IScattering
{
    typealias Bsdf = ThinWallBsdf<B>;

    [ForceInline]
    ThinWallBsdf<B> seen_from(Surface s, float3 v)
    {
        var prepared = this;
        prepared.prepare(s, v);
        return { prepared, s, v };
    }

    override Medium interior(Surface s) { return TRANSMITS && bounds_solid(s) ? Medium.of(s) : Medium(); }
};
