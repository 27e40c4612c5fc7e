// Light through a thin wall, as in KHR_materials_transmission.
import oneshade;
import oneshade_raster.targets;

// In pixels, how far a lobe with this standard deviation spreads between two depths.
float blur_between(Camera camera, float angle, float near, float far)
{
    return angle * max(far - near, 0) * 0.5 * camera.scale.y * camera.size.y / lerp(1, far, camera.perspective);
}

// What was drawn before, with mips. Layer 0 is behind.slang's, and the others are its light's images.
struct Behind
{
    [Filtered] Texture2DArray layers;
    SamplerState filter;

    // A mip is as blurred as 0.65 of its texels once it is filtered; four taps make that 0.82, and rounder.
    float4 blurred(float2 uv, float layer, float pixels, float2 size)
    {
        let level = log2(max(pixels / 0.82, 1));
        let reach = 0.61 * pixels / size;
        var sum = float4(0);
        [ForceUnroll]
        for (int i = 0; i < 4; i++)
            sum += layers.SampleLevel(filter, float3(uv + reach * float2((i & 1) * 2 - 1, (i & 2) - 1), layer), level);
        return sum / 4;
    }

    // Adds what shows through to the `radiance` of the surface itself. Returns how much of the pixel that covers.
    float transmit(inout float3 radiance, float3 share, float roughness, Camera camera, float2 pixel, float depth)
    {
        // Half of GGX's lobe lies within 2 alpha, and half of a Gaussian within 1.18 deviations.
        let alpha = max(square(roughness) - square(MIN_ROUGHNESS), 0);
        let angle = 1.7 * alpha / (1 + alpha);
        let uv = pixel / camera.size;
        let coarse = log2(max(blur_between(camera, angle, depth, 1.5 * depth), 4));
        let beyond = layers.SampleLevel(filter, float3(uv, 0), coarse);
        let blur = blur_between(camera, angle, depth, square(beyond.a) * camera.far);
        var seen = blurred(uv, 1, blur, camera.size);
        if (WRITES_WIDE_SAMPLES)
            seen.rgb = WideLight(seen.rgb, blurred(uv, 2, blur, camera.size).rgb).sum();

        // Where nothing is behind, alpha lets through what all channels share, and the tint is painted.
        // A highlight covers as much as it is bright, or it would vanish with the glass.
        let open = share * saturate(1 - seen.a);
        radiance += share * seen.rgb / camera.exposure;
        let clear = min(open.r, min(open.g, open.b));
        let coverage = max(1 - clear, saturate(camera.exposure * max3(radiance)));
        radiance += (open - clear) * beyond.rgb / camera.exposure;
        return coverage;
    }
};
