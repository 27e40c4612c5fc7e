"""A mode that scatters over the whole sphere, and so refracts in every pipeline."""

import oneshade as osh

SOURCE = """
import oneshade.dielectric;

struct FrostedGlass : IScattering
{
    typealias Bsdf = GgxDielectric;

    [Param(1.5, 1.1, 2.5)] [Transmits] [Solid] float index;
    [Param(0.3, 0.1, 1)] float frost;
    [Param(1, 0.001, 10)] float depth;

    // The base colour is what is left of white after one metre.
    override Medium interior(Surface s) { return { depth, index, absorption_of(s.base_color, 1), 0 }; }

    GgxDielectric seen_from(Surface s, float3 v)
    {
        var frosted = Surface();
        frosted.roughness = frost;
        frosted.index_ratio = s.index_ratio;
        return ggx_dielectric(frosted, v);
    }
};
"""


@osh.hookimpl
def oneshade_shading_modes():
    breaks = {"reciprocity": "Light that meets a second facet is given back along the same ray."}
    summary = "Turns anything into solid, frosted glass."
    return [osh.ShadingType("frosted_glass", SOURCE, summary=summary, breaks=breaks, lossless=True)]
