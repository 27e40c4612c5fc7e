import oneshade.checks;

// The term of role "tonemap": from exposed radiance to linear display light, between 0 and 1.
interface ITonemap
{
    static float3 apply(float3 radiance);
};

// The power curve is a rational fit in the square root, within 0.04 of an 8-bit level. Unlike pow, it is
// the same on every driver, and it needs no logarithm.
float3 to_srgb(float3 linear)
{
    let s = sqrt(linear);
    let curve = (-0.0438048 + s * (1.4396602 + s * 4.5319342)) / (1 + s * (4.5468865 + s * 0.3816026));
    return select(linear <= 0.0031308, 12.92 * linear, curve);
}

float3 from_srgb(float3 encoded)
{
    return select(encoded <= 0.04045, encoded / 12.92, pow((encoded + 0.055) / 1.055, 2.4));
}

static const float MAX_HALF = 65504;

// Samples are float16, the only floats that WebGPU blends and multisamples. Wide ones hold exposed light from
// 1e-9 to 4e9 in two images. Their sum is linear, so each can be blended and filtered by itself.
struct WideLight
{
    static const float FINE_LIMIT = 8;
    static const float FINE_SCALE = 4096;
    static const float EXCESS_SCALE = 1.0 / 65536;

    float3 fine;
    float3 excess;

    static WideLight of(float3 light)
    {
        let low = clamp(light, 0, FINE_LIMIT);
        return { low * FINE_SCALE, clamp((light - low) * EXCESS_SCALE, 0, MAX_HALF) };
    }

    float3 sum() { return fine / FINE_SCALE + excess / EXCESS_SCALE; }
};

// Opaque samples that are tone mapped already wait for their resolve as 16-bit integers.
static const float DISPLAYED_ONE = 65535;

float3 displayed<T : ITonemap>(float3 exposed)
{
    return saturate(checked(T.apply(clamp(checked(exposed), 0, MAX_HALF))));
}
