// The replaceable parts of Cook-Torrance. A term is a struct: its [Param] fields and maps become
// parameters of the shading mode. Directions are in the frame of IBrdf, and above the horizon.
import oneshade.math;
import oneshade.surface;
import oneshade.ggx;

// Sums over a term are unrolled, which makes their directions constants, unless that would copy its own loops.
extern static const bool TERMS_HAVE_LOOPS = false;

// How facet normals are spread. The integral of eval times h.z is 1.
interface IDistribution
{
    float eval(float3 h, float2 alpha);

    // The widths that this term and the masking term are given.
    float2 alpha(Surface s) { return alpha_of(s); }

    // A facet to mirror v in. GGX has the longest tails in use, so its visible normals suit others too.
    float3 sample(float3 v, float2 alpha, float2 u) { return sample_ggx_vndf(v, alpha, u); }

    // The density of the mirrored direction, per steradian.
    float pdf(float3 v, float3 h, float2 alpha) { return pdf_ggx_vndf(v, h, alpha); }
};

// How facets hide one another.
interface IMasking
{
    // G / (4 v.z l.z).
    float visibility(float3 v, float3 l, float2 alpha);
};

// The reflectance of one facet.
interface IFresnel
{
    // c is v.h. It is asked apart for the dielectric and the metal that a surface blends, so
    // s.metallic is 0 or 1, and f0 is the head-on reflectance of that part.
    float3 eval(Surface s, float3 f0, float c);

    // True for a term with no fringes, whose albedo a few cosines can tell. Ambient light is then cheaper.
    bool is_smooth() { return false; }
};

// Gives back the light that bounces between facets. Albedos are those of one bounce, with F = 1.
interface IMultiscatter
{
    // A factor on the specular lobe.
    float3 gain(float3 f0, float albedo) { return float3(1); }

    // The colour of an added lobe, which in white returns all that one bounce loses.
    float3 tint(float3 mean_fresnel, float mean_albedo) { return float3(0); }
};

// The body of a dielectric.
interface IDiffuse
{
    // The BRDF, without the cosine.
    float3 eval(Surface s, float3 v, float3 l);

    // The integral of eval times l.z.
    float3 albedo(Surface s, float3 v)
    {
        var sum = float3(0);
        let count = 34;
        if (TERMS_HAVE_LOOPS)
            for (int i = 0; i < count; i++)
                sum += eval(s, v, sample_cosine(lattice(i, count)));
        else
            [ForceUnroll]
            for (int i = 0; i < count; i++)
                sum += eval(s, v, sample_cosine(lattice(i, count)));
        return sum * (PI / count);
    }

    // True for a term that conserves energy only if light from all directions is weighted alike.
    bool is_balanced() { return false; }
};

// What the specular layer leaves for the diffuse one: the product of two factors. `albedo` is the
// specular layer's in the direction named, and `mean` its cosine-weighted mean.
interface ICoupling
{
    float3 toward_eye(float3 albedo, float3 mean) { return float3(1); }

    float3 toward_light(float3 albedo, float3 fresnel) { return float3(1); }
};
