// Scattering over the whole sphere: all that a pipeline knows of a shading model.
// Directions are in the frame of IBrdf. The eye is above the horizon, and light may come from either side.
import oneshade.math;
import oneshade.surface;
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

struct BsdfValue
{
    float3 value;  // The BSDF times |l.z|.
    float density;  // With which `sample` gives l, per steradian.
};

struct BsdfSample
{
    float3 direction;
    float3 weight;  // The value over the density; 0 if the light is absorbed.
    float density;
    float index_ratio;  // The index of refraction on the far side over that on the eye's; 1 if unbent.
    LobeKind lobe;
};

// One point of a surface, seen from one direction. It is a value that holds what all lights share.
interface IBsdf
{
    float3 eval(float3 l);
    BsdfValue eval_pdf(float3 l);
    BsdfSample sample(float4 u);  // From four uniform numbers.
    float3 emitted();
    Lobes lobes();

    // As in IBrdf.
    float3 lit(LocalLight light) { return light.radiance(); }
    float3 finish(LightSums sums) { return sums.total(); }
};

// A shading model's parameters.
interface IScattering
{
    associatedtype Bsdf : IBsdf;

    Bsdf seen_from(Surface s, float3 v);
};

// An IBrdf over the whole sphere: it reflects, and lets light through a wall of no thickness.
struct ThinWallBsdf<B : IBrdf> : IBsdf
{
    B brdf;
    Surface s;
    float3 v;

    float3 eval(float3 l)
    {
        if (TRANSMITS && l.z < -MIN_LIGHT_COSINE)
            return brdf.transmitted(s, v, float3(l.xy, -l.z));
        return l.z > MIN_LIGHT_COSINE ? brdf.eval(s, v, l) : float3(0);
    }

    BsdfValue eval_pdf(float3 l)
    {
        bool through;
        return on_side(float3(l.xy, TRANSMITS ? abs(l.z) : l.z), select(l.z < 0, -1.0, 1.0), through);
    }

    BsdfSample sample(float4 u)
    {
        let l = brdf.sample(s, v, u.xyz);
        bool through;
        let drawn = on_side(l, u.w, through);
        let weight = select(bool3(drawn.density > 0), drawn.value / drawn.density, float3(0));
        let lobe = LobeKind(int(through));
        return { float3(l.xy, select(through, -l.z, l.z)), weight, drawn.density, 1, lobe };
    }

    float3 emitted() { return brdf.emitted(s, v); }

    override float3 lit(LocalLight light) { return brdf.lit(s, v, light); }

    override float3 finish(LightSums sums) { return brdf.finish(s, v, sums); }

    Lobes lobes() { return brdf.lobes(s, v); }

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
        }
        return result;
    }
};

extension<B : IBrdf> B : IScattering
{
    typealias Bsdf = ThinWallBsdf<B>;

    ThinWallBsdf<B> seen_from(Surface s, float3 v)
    {
        var prepared = this;
        prepared.prepare(s, v);
        return { prepared, s, v };
    }
};
