// What a mode that is not physical gets to see. Directions are in the frame of IBrdf.
import oneshade.math;

// One light at one point. It may be below the horizon, or in shadow.
struct LocalLight
{
    float3 direction;  // Toward the light.
    float3 irradiance;  // On a surface that faces it, with no shadow.
    float3 visibility;  // 0 in full shadow, and 1 in the open.
    float3 scattered;  // What `eval` gives for it, or below the horizon, `transmitted`.

    float3 radiance() { return scattered * irradiance * visibility; }
};

// All that a point sends toward the eye.
struct LightSums
{
    float3 emitted;
    float3 ambient;  // From the environment and the ambient lights, as `eval` reflects them.
    float3 direct;  // The sum of `lit` over the other lights.
    Frame camera;  // Its right, its up, and the way toward its back.

    float3 total() { return emitted + ambient + direct; }
};
