// What shows through glass that has nothing behind it. A plain or transparent background is the same in every
// direction, so a ray that glass has only bent or blurred meets it, however far it was turned.
// Light that is reflected, or scattered diffusely, comes from the environment.
import oneshade;

// The colour behind the picture, from the premultiplied background. A transparent picture is most often shown on white.
float3 backdrop_color(float4 background) { return background.rgb + 1 - background.a; }

// The premultiplied radiance and alpha of a pixel. Surfaces that cover `coverage` of it send `radiance`,
// and let the share `open` of the backdrop through.
float4 over_backdrop(float3 radiance, float coverage, float3 open, float3 backdrop, float exposure)
{
    // Alpha lets through what all channels share, and the rest of the tint is painted in.
    let clear = min(open.r, min(open.g, open.b));
    let tint = (open - clear) * backdrop / exposure;
    // A highlight covers as much as it is bright, or it would vanish with the glass.
    let alpha = clamp(exposure * max3(radiance), max(coverage - clear, 0), coverage);
    return float4(radiance + tint, alpha);
}
