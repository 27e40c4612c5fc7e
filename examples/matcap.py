"""A matcap: each point takes the colour that a picture of a lit ball has where it faces the same way.

oneshade render torus --plugin examples/matcap.py --shading matcap:ball=clay.png -o matcap.png
"""

import oneshade as osh

MATCAP = """
struct Matcap : IBrdf
{
    [Srgb] Table2D ball;  // It fills its picture.
    [Param(0, 0, 1)] float tint;  // How much the material's base colour counts.

    float3 eval(Surface s, float3 v, float3 l) { return float3(0); }
    override Lobes lobes(Surface s, float3 v) { return Lobes(); }

    // A ball of waxed clay, for when no picture is given.
    static float3 clay(float3 n)
    {
        let key = 0.5 + 0.5 * dot(n, unit(float3(-1, 1.3, 1)));
        let rim = pow5(1 - n.z) * saturate(0.4 + n.x);
        let gloss = pow(saturate(dot(n, unit(float3(-1, 1.3, 3)))), 60);
        return float3(0.6, 0.24, 0.12) * (0.05 + key * key * key) + 0.4 * gloss + float3(0.4, 0.6, 1) * rim;
    }

    override float3 finish(Surface s, float3 v, LightSums sums)
    {
        // Seen along the ray and not the camera's axis, so that the rim stays a rim all over a wide picture.
        let n = Frame.around(v, sums.camera.tangent).to_local(float3(0, 0, 1));
        let light = all(ball.size == 1) ? clay(n) : ball.sample(0.5 + 0.495 * float2(n.x, -n.y)).rgb;
        return light * lerp(float3(1), s.base_color, tint) + sums.emitted;
    }
};
"""


@osh.hookimpl
def oneshade_shading_modes():
    summary = "Colours from a picture of a ball."
    return [osh.ShadingType("matcap", MATCAP, physical=False, exact_lobes=True, summary=summary)]
