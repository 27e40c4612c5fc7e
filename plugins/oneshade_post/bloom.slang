// Glare: a share of each pixel's light is taken from it and spread, so the picture's total is kept.

// The light that leaves each pixel.
struct Scatter : IPixelPass
{
    float strength;
    Image radiance;

    float4 shade(Pixel p)
    {
        // A lone spark would flicker as a blob. What it has over its neighbours stays where it is.
        let beside = max(radiance[p.xy + int2(1, 0)], radiance[p.xy - int2(1, 0)]);
        let around = max(beside, max(radiance[p.xy + int2(0, 1)], radiance[p.xy - int2(0, 1)]));
        let most = 4 * max3(around.rgb) + 4 / p.camera.exposure;
        let light = radiance[p.xy].rgb;
        return float4(strength * light * (most / max(max3(light), most)), 0);
    }
};

// One more octave of blur, mixed with the wider ones.
struct Widen : IPixelPass
{
    float share;  // Of this octave.
    Image octave;
    Image wider;

    float4 shade(Pixel p) { return lerp(wider.sample(p.uv), octave[p.xy], share); }
};

struct Bloom : IPixelPass
{
    [Param(0.08, 0, 1)] float strength;
    [Param(0.1, 0, 1)] float radius;  // Of the widest octave, as a share of the picture's height.
    Image radiance;
    Image scattered;
    Image glow;

    float4 shade(Pixel p)
    {
        let own = radiance[p.xy];
        var result = own - scattered[p.xy] + glow.sample(p.uv);
        // Over the ground's shadow, as over nothing, a glow needs coverage of its own to show.
        let is_shadow = and(own.a > 0, max3(own.rgb) == 0);
        result.a += float(is_shadow) * (1 - own.a) * saturate(max3(result.rgb) * p.camera.exposure);
        return result;
    }
};
