// The rough boundary of a clear solid (Walter et al. 2007), seen from either side.
import oneshade;
import oneshade.albedo;
import oneshade.default_terms;
import oneshade.iridescence;

// As the index ratio nears 1, float32 can no longer tell which facet bent a ray.
static const float LEAST_INDEX_RATIO = 1.002;

// Light that one facet scatters may run into another. If `lossless`, it goes on in the same direction, even
// across the horizon. The albedo is then exactly 1 at any roughness and index, but the BSDF is not reciprocal.
//
// Schlick's term knows no total reflection, so Fresnel's own equations take its place. Any other F is
// asked at the angle on the thinner side.
struct RoughDielectric<D : IDistribution, G : IMasking, F : IFresnel> : IBsdf
{
    D distribution;
    G masking;
    F fresnel;
    Surface s;
    float3 v;
    float3 tint;  // Of light that crosses.
    bool lossless;
    float2 alpha;
    float eta;

    // The widths, the index ratio and any film are those of `s`.
    static This of(D distribution, G masking, F fresnel, Surface s, float3 v, float3 tint, bool lossless)
    {
        var clear = s;
        clear.metallic = 0;
        let eta = select(s.index_ratio < 1, min(s.index_ratio, 1 / LEAST_INDEX_RATIO), max(s.index_ratio, LEAST_INDEX_RATIO));
        return { distribution, masking, fresnel, clear, v, tint, lossless, distribution.alpha(s), eta };
    }

    float3 eval(float3 l) { return eval_pdf(l).value; }

    BsdfValue eval_pdf(float3 l)
    {
        let crosses = l.z < 0;
        let mirroring = unit(v + l);
        let c = saturate(dot(v, mirroring));
        let reflected = by_facet(mirroring, reflectance(c), 0.25 / max(c, 1e-9));

        // The facet that bends l to v lies along this, and has one of them on each side.
        let between = (v + eta * l) * select(eta > 1, -1.0, 1.0);
        let bending = unit(between);
        let jacobian = eta * eta * max(-dot(l, bending), 0) / dot(between, between);
        let refracted = by_facet(bending, 1 - reflectance(saturate(dot(v, bending))), jacobian);

        // Straight up, nothing is hidden, which leaves the masking of v alone.
        let toward = select(bool3(lossless), float3(0, 0, 1), float3(l.xy, abs(l.z)));
        let unhidden = 4 * toward.z * masking.visibility(v, toward, alpha);
        let first = select(bool3(crosses), refracted.value, reflected.value);
        let value = unhidden * select(bool3(lossless), reflected.value + refracted.value, first);
        // Radiance is spread over a wider cone on the thinner side.
        return { value * select(bool3(crosses), tint / (eta * eta), s.specular_tint), reflected.density + refracted.density };
    }

    // A visible facet from u.xy, which u.z has reflect or refract.
    float3 direction(float3 u)
    {
        let h = distribution.sample(v, alpha, u.xy);
        let c = saturate(dot(v, h));
        let bent = unit((c - eta * refracted_cosine(eta, c)) * h - v);
        return select(bool3(u.z < chance_of(reflectance(c))), mirror(v, h), bent);
    }

    BsdfSample sample(float4 u)
    {
        let l = direction(u.xyz);
        return BsdfSample.of(l, eval_pdf(l), l.z < 0, eta);
    }

    float3 emitted() { return s.emission; }

    Lobes lobes()
    {
        GgxAlbedo fit = {};
        fit.prepare(s.roughness);
        let white = fit.at(v.z);
        var mean = float3(0);
        for (int i = 0; i < 3; i++)
            mean += Albedo.weight(i) * reflectance(square(square(saturate(white.node(i)))));

        var result = Lobes();
        result.specular = mean * (1 - white.loss);
        result.transmission = tint * (1 - result.specular);
        result.specular *= s.specular_tint;
        result.specular_roughness = sqrt(min(alpha.x, alpha.y));
        result.specular_direction = dominant_direction(v, float2(min(alpha.x, alpha.y)));
        return result;
    }

    // Of one facet. It is the same for both directions along a ray.
    float3 reflectance(float c)
    {
        let far = refracted_cosine(eta, c);
        let thinner = select(eta > 1, c, far);
        let ratio = max(eta, 1 / eta);
        let f0 = min(f0_of(ratio) * s.specular_color, 1);
        var bare = saturate(F_Dielectric(ratio, thinner) + (f0 - f0_of(ratio)) * (1 - pow5(1 - thinner)));
        if (!(F is Schlick))
            bare = fresnel.eval(s, f0, thinner);
        return select(bool3(far > 0), s.specular * under_film(s, bare, f0, thinner), float3(1));
    }

    static float chance_of(float3 share) { return dot(share, 1) / 3; }

    // The `share` of light that the facet h scatters, before masking. `jacobian` is from facets to directions.
    BsdfValue by_facet(float3 h, float3 share, float jacobian)
    {
        let both = float2(distribution.eval(h, alpha), 4 * distribution.pdf(v, h, alpha));
        let facets = select(bool2(h.z > 0), both * (max(dot(v, h), 0) * jacobian), float2(0));
        return { share * facets.x, chance_of(share) * facets.y };
    }
};

typealias GgxDielectric = RoughDielectric<Ggx, SmithGgxCorrelated, Schlick>;

// The boundary with the default terms, which keeps all of its energy.
GgxDielectric ggx_dielectric(Surface s, float3 v, float3 tint = float3(1)) { return GgxDielectric.of({}, {}, {}, s, v, tint, true); }
