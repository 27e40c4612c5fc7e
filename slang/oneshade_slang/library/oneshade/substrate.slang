// How a Fresnel term colours a microfacet lobe, in each direction and on average.
import oneshade;
import oneshade.albedo;
import oneshade.default_terms;
import oneshade.iridescence;

// The cosine-weighted mean of the fourth root of c.
static const float SMOOTH_MIDDLE = 8.0 / 9;

// One of the two parts that a surface blends: its dielectric or its metal.
//
// Albedos are Schlick's, which the split sum gives exactly, plus a quadrature of how far the term
// departs from Schlick.
struct Substrate<F : IFresnel, M : IMultiscatter>
{
    F fresnel;
    M multiscatter;
    float metallic;
    float3 f0;
    float3 head_on;
    float3 tint;  // Of the lobe for later bounces.

    [mutating]
    void prepare(F fresnel, M multiscatter, Surface s, float metallic, float3 f0, Albedo mean)
    {
        this.fresnel = fresnel;
        this.multiscatter = multiscatter;
        this.metallic = metallic;
        this.f0 = f0;
        head_on = f0;
        tint = 0;
        if (!(F is Schlick))
            head_on = reflectance(s, 1);
        let mean_fresnel = head_on * (20.0 / 21) + (1.0 / 21 + mean_departure(s, SMOOTH_MIDDLE));
        tint = multiscatter.tint(F is Schlick ? mean_fresnel : saturate(mean_fresnel), 1 - mean.loss);
    }

    float3 reflectance(Surface s, float c)
    {
        var pure = s;
        pure.metallic = metallic;
        return fresnel.eval(pure, f0, c);
    }

    // What the surface's film adds to that.
    float3 film(Surface s, float c)
    {
        let bare = reflectance(s, c);
        return under_film(s, bare, f0, c) - bare;
    }

    float3 gain(Albedo white) { return multiscatter.gain(head_on, 1 - white.loss); }

    // The albedo of the narrow lobe alone.
    float3 first_bounce(Surface s, Albedo white)
    {
        var departure = float3(0);
        if (!(F is Schlick) && !fresnel.is_smooth())
        {
            // Fringes need closer nodes. These have the lobe's own spread. A loop keeps a film's long formula from being copied.
            let weights = float3(0.32, 0.24, 0.1);
            for (int i = -2; i <= 2; i++)
                departure += weights[abs(i)] * departure_at(s, white.middle + 0.884 * i * white.spread);
        }
        else if (!(F is Schlick))
        {
            [ForceUnroll]
            for (int i = 0; i < 3; i++)
                departure += Albedo.weight(i) * departure_at(s, white.node(i));
        }
        return with_departure(white, departure);
    }

    float3 albedo(Surface s, Albedo white) { return first_bounce(s, white) + tint * white.loss; }

    float3 mean_albedo(Surface s, Albedo mean)
    {
        return with_departure(mean, mean_departure(s, mean.middle)) + tint * mean.loss;
    }

    float3 with_departure(Albedo white, float3 departure)
    {
        let total = 1 - white.loss;
        let albedo = head_on * total + (1 - head_on) * white.schlick;
        return (F is Schlick ? albedo : clamp(albedo + departure * total, 0, total)) * gain(white);
    }

    float3 departure_at(Surface s, float fourth_root)
    {
        let c = square(square(clamp(fourth_root, 0.15, 1)));
        return reflectance(s, c) - F_Schlick(head_on, c);
    }

    // Gauss's rule for the weight 2c, squeezed toward 1 to have the middle given.
    float3 mean_departure(Surface s, float middle)
    {
        let gaps = float4(0.388572, 0.196695, 0.077836, 0.014592) * (1 - middle) / (1 - SMOOTH_MIDDLE);
        let weights = float4(0.062362, 0.259695, 0.406929, 0.271014);
        var sum = float3(0);
        if (!(F is Schlick))
        {
            for (int i = 0; i < 4; i++)
                sum += weights[i] * departure_at(s, 1 - gaps[i]);
        }
        return sum;
    }
};
