"""Technical illustration: warm toward the light and cool away from it, never black (Gooch et al. 1998).

oneshade render torus --plugin examples/gooch.py --shading gooch -o gooch.png
"""

import oneshade as osh

GOOCH = """
struct Gooch : IBrdf
{
    [Color(0, 0.01, 0.25)] float3 cool;
    [Color(0.45, 0.35, 0.02)] float3 warm;

    float3 eval(Surface s, float3 v, float3 l) { return float3(0); }
    override Lobes lobes(Surface s, float3 v) { return Lobes(); }

    // How warm one light makes the surface, its highlight, and 1.
    static float3 tone(Surface s, float3 v, float3 l, float visibility)
    {
        let highlight = pow(saturate(dot(mirror(v, float3(0, 0, 1)), l)), 40);
        return float3(0.5 + 0.5 * min(l.z, visibility * l.z), visibility * highlight * (1 - s.roughness), 1);
    }

    // The sum need not be light. Here each lamp votes for a tone, by its brightness.
    override float3 lit(Surface s, float3 v, LocalLight light)
    {
        return luminance(light.irradiance) * tone(s, v, light.direction, max3(light.visibility));
    }

    // Where there is no lamp, a faint one over the viewer's left shoulder decides.
    override float3 finish(Surface s, float3 v, LightSums sums)
    {
        let votes = sums.direct + 1e-3 * tone(s, v, sums.camera.to_world(unit(float3(-2, 3, 1))), 1);
        let mean = votes.xy / votes.z;
        return lerp(cool + 0.1 * s.base_color, warm + 0.5 * s.base_color, square(mean.x)) + mean.y;
    }
};
"""


@osh.hookimpl
def oneshade_shading_modes():
    summary = "Cool to warm, for illustration."
    return [osh.ShadingType("gooch", GOOCH, physical=False, exact_lobes=True, summary=summary)]
