// Heitz et al. 2016: a ray followed from facet to facet of a GGX conductor, until it leaves.
// It is the ground truth that the multiscatter terms are measured against, and too noisy to shade with.
import oneshade.default_terms;

// Averaged over seeds, `reflected` is the BRDF times l.z, and `weight` the directional albedo.
struct Walk
{
    float3 reflected;
    float3 direction;  // In which the ray left.
    float3 weight;
};

Walk heitz_random_walk<F : IFresnel>(F fresnel, Surface s, float3 v, float3 l, uint seed)
{
    let alpha = alpha_of(s);
    var random = Pcg(seed);
    var walk = Walk(float3(0), -v, float3(1));
    var depth = 0.0;  // Minus the logarithm of the share of the surface that is lower than the ray.
    for (int bounce = 0; bounce < 100; bounce++)
    {
        let w = -walk.direction;
        let flight = -log(1 - random.next());
        let lambda = signed_lambda(walk.direction, alpha);
        if (w.z < 0 && flight >= depth * lambda)
            break;
        depth -= flight / lambda;

        let h = unit(w + l);
        let phase = h.z > 0 ? pdf_ggx_vndf(w, h, alpha) : 0;
        let escapes = exp(-depth * signed_lambda(l, alpha));
        walk.reflected += walk.weight * fresnel.eval(s, s.base_color, saturate(dot(w, h))) * (phase * escapes);

        let m = sample_ggx_vndf(w, alpha, float2(random.next(), random.next()));
        walk.weight *= fresnel.eval(s, s.base_color, saturate(dot(w, m)));
        walk.direction = mirror(w, m);
    }
    return walk;
}

void walk(Surface s, float3 v, float3 l, uint seed, out float3 reflected, out float3 weight)
{
    let walked = heitz_random_walk(Schlick(), s, v, l, seed);
    reflected = walked.reflected;
    weight = walked.weight;
}

// Smith's Lambda for a ray that rises, and -1 - Lambda for one that falls.
float signed_lambda(float3 d, float2 alpha) { return 0.5 * (stretched_length(d, alpha) / d.z - 1); }

// O'Neill 2014.
struct Pcg
{
    uint state;

    [mutating]
    float next()
    {
        state = state * 747796405u + 2891336453u;
        let word = ((state >> ((state >> 28) + 4)) ^ state) * 277803737u;
        return float(((word >> 22) ^ word) >> 8) / (1 << 24);
    }
};
