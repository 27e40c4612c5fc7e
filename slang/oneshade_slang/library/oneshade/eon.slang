import oneshade;

// Portsmouth, Kutz and Hill 2025: Oren-Nayar with the light that it loses put back.
struct Eon : IDiffuse
{
    [Param(0.5, 0, 1)] float sigma;

    static const float PEAK = 0.5 - 2 / (3 * PI);
    static const float MEAN = 2.0 / 3 - 28 / (15 * PI);

    float3 eval(Surface s, float3 v, float3 l)
    {
        let across = dot(v.xy, l.xy);
        let first = scale() * (1 + sigma * (across > 0 ? across / max(v.z, l.z) : across));
        return (s.base_color * first + bounced(s) * (loss(v) * shortfall(l) / (PEAK - MEAN))) / PI;
    }

    override float3 albedo(Surface s, float3 v) { return lerp(s.base_color, bounced(s), loss(v)); }

    override bool is_balanced() { return true; }

    float scale() { return 1 / (1 + PEAK * sigma); }

    float loss(float3 w) { return scale() * sigma * shortfall(w); }

    // The loss, over the factors that vanish with sigma.
    static float shortfall(float3 w)
    {
        let sine = length(w.xy);
        // (1 - sine^3) / w.z, in a form that holds at the horizon.
        let ratio = w.z * (1 + sine + sine * sine) / (1 + sine);
        let angle = atan2(sine, w.z);
        return max(PEAK - sine * (angle - sine * w.z + 2.0 / 3 * (ratio - 1)) / PI, 0);
    }

    float3 bounced(Surface s)
    {
        let mean = scale() * (1 + MEAN * sigma);
        return s.base_color * s.base_color * mean / (1 - s.base_color * (1 - mean));
    }
};
