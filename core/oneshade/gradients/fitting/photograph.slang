// Compares radiance with a photograph, through the tone curve that makes a frame's `color`.

extern struct PhotographTonemap : ITonemap;

float3 excess(float3 exposed, float3 photograph)
{
    let shown = to_srgb(displayed<PhotographTonemap>(exposed));
    // A clipped pixel that should be darker says so the more, the brighter it is. Else it would have no slope.
    return (shown - photograph) * (1 + smoothstep(0.98, 1, shown) * log(max(exposed, 1)));
}

// By how much a pixel is brighter than the photograph's. `slopes` has a row for each channel of the radiance.
float3 compared(float3 radiance, float3 color, float3 photograph, float exposure, out float3x3 slopes)
{
    let exposed = exposure * radiance;
    let shown = to_srgb(displayed<PhotographTonemap>(exposed));
    // A camera averages light before its curve, and `color` after it. At an edge, all between the two is right.
    let averaged = clamp(shown, color - 1.0 / 255, color + 1.0 / 255);
    let wanted = photograph + clamp(shown - photograph, min(shown - averaged, 0), max(shown - averaged, 0));
    [ForceUnroll]
    for (int i = 0; i < 3; i++)  // Differences serve any curve, even one that Slang cannot differentiate.
    {
        let step = 0.01 * exposed[i] + 1e-4;
        let along = step * float3(int3(0, 1, 2) == i);
        slopes[i] = (excess(exposed + along, wanted) - excess(exposed - along, wanted)) * exposure / (2 * step);
    }
    return excess(exposed, wanted);
}
