"""Shading modes that have only `eval`, each from its paper."""

import oneshade as osh

SOURCES = {
    # Ward 1992.
    "ward": """struct Ward : IBrdf {
        [Param(0.1, 0.01, 1)] float along;
        [Param(0.3, 0.01, 1)] float across;
        float3 eval(Surface s, float3 v, float3 l) {
            let h = v + l;
            let slope = h.xy / (h.z * float2(along, across));
            let gloss = exp(-dot(slope, slope)) / (4 * PI * along * across * sqrt(v.z * l.z));
            return (0.2 * s.base_color / PI + 0.5 * gloss) * l.z;
        }
    };""",
    # Ashikhmin and Premoze 2007.
    "velvet": """struct Velvet : IBrdf {
        float3 eval(Surface s, float3 v, float3 l) {
            let h = unit(v + l);
            let width = square(0.6);
            let sine2 = max(dot(h.xy, h.xy), 1e-6);
            let fibres = (1 + 4 * exp(-h.z * h.z / (sine2 * width)) / square(sine2)) / (PI * (1 + 4 * width));
            return s.base_color * fibres / (4 * (l.z + v.z - l.z * v.z)) * l.z;
        }
    };""",
    # Lafortune et al. 1997, with a lobe that points back at the light.
    "retro": """struct Retro : IBrdf {
        [Param(40, 1, 1000)] float exponent;
        float3 eval(Surface s, float3 v, float3 l) {
            let back = (exponent + 2) / (2 * PI) * pow(saturate(dot(v, l)), exponent);
            return (0.2 * s.base_color / PI + 0.6 * back) * l.z;
        }
    };""",
    "two_lobes": """struct TwoLobes : IBrdf {
        float3 eval(Surface s, float3 v, float3 l) {
            let sharp = float3(0.2, 0.3, 0.5) * DV_GGX(v, l, 0.04);
            return (sharp + 0.5 * s.base_color * DV_GGX(v, l, 0.3)) * l.z;
        }
    };""",
    # Burley 2012.
    "disney": """struct Disney : IBrdf {
        [Param(0.5, 0, 1)] float sheen;
        [Param(0.5, 0, 1)] float coat;
        float3 eval(Surface s, float3 v, float3 l) {
            let h = unit(v + l);
            let c = saturate(dot(l, h));
            let rim = 2 * c * c * s.roughness - 0.5;
            let diffuse = s.base_color / PI * (1 + rim * pow5(1 - l.z)) * (1 + rim * pow5(1 - v.z));
            let tint = s.base_color / max(luminance(s.base_color), 1e-4);
            let fuzz = sheen * lerp(1, tint, 0.5) * pow5(1 - c);
            let alpha = alpha_of(s);
            let facets = D_GGX(h, alpha) * G1_GGX(v, alpha) * G1_GGX(l, alpha);
            let gtr1 = -0.9975 / (PI * log(0.0025) * (dot(h.xy, h.xy) + 0.0025 * h.z * h.z));
            let varnish = 0.25 * coat * gtr1 * G1_GGX(v, 0.25) * G1_GGX(l, 0.25) * F_Schlick(0.04, c);
            let specular = facets * F_Schlick(lerp(0.04, s.base_color, s.metallic), c) + varnish;
            return (diffuse + fuzz) * (1 - s.metallic) * l.z + specular / (4 * v.z);
        }
    };""",
}


@osh.hookimpl
def oneshade_shading_modes():
    return [osh.ShadingType(name, source) for name, source in SOURCES.items()]
