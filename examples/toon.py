"""Cel shading: flat bands of light, hard highlights, and ink where a surface turns away.

oneshade render torus --plugin examples/toon.py --shading toon:ink=0.3 -o toon.png
"""

import oneshade as osh

TOON = """
struct Toon : IBrdf
{
    [Param(0.6, 0.25, 3)] float step;  // From one band to the next, in stops.
    [Param(0.28, 0, 0.5)] float ink;  // The view cosine below which the surface is inked.
    [Param(0.1, 0, 1)] float shade;  // The share of a lamp that is left where it does not reach.

    // An edge with a slight slope, which does not crawl as a true step would.
    static float edge(float at, float x, float width) { return smoothstep(at - width, at + width, x); }

    // This is what reflects the environment.
    float3 eval(Surface s, float3 v, float3 l) { return s.base_color * l.z / PI; }

    // Exactly so, since bands would magnify the small errors of a fitted table.
    override Lobes lobes(Surface s, float3 v)
    {
        var matte = Lobes();
        matte.diffuse = s.base_color;
        return matte;
    }

    // A lamp is either on or off, and its highlight is a spot.
    override float3 lit(Surface s, float3 v, LocalLight light)
    {
        let on = edge(0.05, light.direction.z, 0.03) * edge(0.5, max3(light.visibility), 0.2);
        let tilt = length(unit(v + light.direction).xy);
        let spot = edge(tilt, 0.5 * s.roughness, 0.02) * (1 - s.roughness);
        return light.irradiance / PI * (s.base_color * lerp(shade, 1, on) + on * spot);
    }

    // The light from around is rounded to whole steps, so that any environment gives bands.
    override float3 finish(Surface s, float3 v, LightSums sums)
    {
        let level = log2(max(luminance(sums.ambient), 1e-9) / max(luminance(s.base_color), 1e-9)) / step;
        let banded = floor(level) + edge(0.5, frac(level), 0.06);
        let radiance = sums.emitted + sums.direct + sums.ambient * exp2((banded - level) * step);
        return radiance * lerp(0.03, 1, edge(ink, v.z, 0.04));
    }
};
"""


@osh.hookimpl
def oneshade_shading_modes():
    return [osh.ShadingType("toon", TOON, physical=False, exact_lobes=True, summary="Cel shading.")]
