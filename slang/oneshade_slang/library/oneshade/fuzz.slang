// A layer of upright fibres, as a linearly transformed cosine (Zeltner, Burley and Chiang 2022).
// The curves that stand for the paper's table are those fitted by the MaterialX project.
import oneshade;

struct Fuzz
{
    float albedo;  // If it is white.
    float narrowing;
    float2 shear;

    [mutating]
    void prepare(float roughness, float3 v)
    {
        let r = clamp(roughness, 0.01, 1);
        let mu = saturate(v.z);
        let deviation = r * (0.0206607 + 1.58491 * r) / (0.0379424 + r * (1.32227 + r));
        let peak = r * (-0.193854 + r * (-1.14885 + r * (1.7932 - 0.95943 * r * r))) / (0.046391 + r);
        let level = r * (0.000654023 + r * (-0.0207818 + 0.119681 * r)) / (1.26264 + r * (r - 1.92021));
        albedo = saturate(exp(-0.5 * square((mu - peak) / deviation)) / (deviation * sqrt(2 * PI)) + level);

        narrowing = r * (2.58126 * mu + 0.813703 * r) / (1 + mu * (0.310327 * mu + 2.60994 * r));
        let lean = (r - 1) * r * r * r / (0.0000254053 + mu * (1.71228 - 1.71506 * r) + 1.34174 * r * r);
        shear = v.xy * (lean * rsqrt(1 + mu));  // Along the view, by the root of 1 - mu.
    }

    // Times the albedo, this is also the BRDF times l.z.
    float pdf(float3 l)
    {
        let w = float3(narrowing * l.xy + shear * l.z, l.z);
        return max(l.z, 0) / PI * square(narrowing / dot(w, w));
    }

    float3 sample(float2 u)
    {
        let w = sample_cosine(u);
        return unit(float3(w.xy - shear * w.z, narrowing * w.z));
    }
};
