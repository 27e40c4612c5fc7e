// From radiance, or its samples, to the picture. Samples are tone mapped before they are averaged,
// so that the edge of something very bright stays smooth.
__exported import oneshade.scene.samples;

// Tone maps premultiplied light as if it covered its pixel. Light with no alpha, such as bloom, takes its brightness for one.
float4 tonemapped<T : ITonemap>(float4 exposed)
{
    let alpha = saturate(exposed.a > 0 ? exposed.a : max3(exposed.rgb));
    return float4(alpha * displayed<T>(exposed.rgb / max(alpha, 1e-6)), alpha);
}

// Laid over the backdrop, as sRGB with straight alpha.
float4 presented(float4 light, float4 backdrop)
{
    let both = light + (1 - light.a) * backdrop;
    return float4(to_srgb(saturate(both.rgb / max(both.a, 1e-6))), both.a);
}

struct WideSamples<S : ISamples> : ISamples
{
    static const int COUNT = S.COUNT;
    S fine;
    S excess;

    float4 load(int2 xy, int index)
    {
        let low = fine.load(xy, index);
        return float4(WideLight(low.rgb, excess.load(xy, index).rgb).sum(), low.a);
    }
};

struct Mean<S : ISamples> : IPixelPass
{
    S samples;

    float4 shade(Pixel p) { return mean(samples, p.xy); }
};

struct Resolve<S : ISamples> : IPixelPass
{
    S samples;

    float4 shade(Pixel p) { return mean(samples, p.xy) / float4(float3(p.camera.exposure), 1); }
};

struct DisplayRadiance<T : ITonemap> : IPixelPass
{
    float4 backdrop;
    Image radiance;

    float4 shade(Pixel p)
    {
        return presented(tonemapped<T>(radiance[p.xy] * float4(float3(p.camera.exposure), 1)), backdrop);
    }
};

struct DisplaySamples<T : ITonemap, S : ISamples> : IPixelPass
{
    float4 backdrop;
    S samples;

    float4 shade(Pixel p)
    {
        var sum = float4(0);
        [ForceUnroll]
        for (int i = 0; i < S.COUNT; i++)
            sum += tonemapped<T>(samples.load(p.xy, i));
        return presented(sum / S.COUNT, backdrop);
    }
};

// After passes have changed the radiance: each sample keeps its difference from its pixel's mean,
// shrunk where the pixel was darkened or covered. A pass that changes nothing gives DisplaySamples.
struct DisplayEdited<T : ITonemap, S : ISamples> : IPixelPass
{
    float4 backdrop;
    Image radiance;
    S samples;

    float4 shade(Pixel p)
    {
        let before = mean(samples, p.xy);
        let after = radiance[p.xy] * float4(float3(p.camera.exposure), 1);
        let covered = before.a < 1 ? saturate((1 - after.a) / (1 - before.a)) : 1;
        let kept = saturate(after / max(before, 1e-12)) * covered;
        var sum = float4(0);
        [ForceUnroll]
        for (int i = 0; i < S.COUNT; i++)
            sum += tonemapped<T>(after + kept * (samples.load(p.xy, i) - before));
        return presented(sum / S.COUNT, backdrop);
    }
};

// For samples that were tone mapped as they were drawn.
struct ResolveDisplayed : IPixelPass
{
    float4 backdrop;
    Texture2DMS<uint4> displayed;

    float4 shade(Pixel p)
    {
        let sum = displayed.Load(p.xy, 0) + displayed.Load(p.xy, 1) + displayed.Load(p.xy, 2) + displayed.Load(p.xy, 3);
        return presented(float4(int4(sum)) / (4 * DISPLAYED_ONE), backdrop);
    }
};

// The same, where the pipeline has taken their mean itself.
struct PresentResolved : IPixelPass
{
    float4 backdrop;
    Texture2D<float4> resolved;

    float4 shade(Pixel p) { return presented(resolved.Load(int3(p.xy, 0)), backdrop); }
};
