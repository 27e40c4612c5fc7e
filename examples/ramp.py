import oneshade as osh

RAMP = """struct Ramp : IBrdf {
    [Srgb] Table1D ramp;  // From a light on the horizon to one overhead.
    float3 eval(Surface s, float3 v, float3 l) { return s.base_color * ramp.sample(l.z).rgb * l.z / PI; }
};"""

# Light that grazes skin travels further through it, and comes out red.
SKIN = [(1, 0.1, 0.05), (1, 0.35, 0.2), (1, 0.7, 0.55), (1, 0.9, 0.8), (1, 1, 1), (1, 1, 1)]


@osh.hookimpl
def oneshade_shading_modes():
    return [
        osh.ShadingType(
            "ramp",
            RAMP,
            summary="Matte, and tinted by the angle of the light.",
            tables={"ramp": SKIN},
            breaks={"reciprocity": "The ramp follows the light, and not the eye."},
        )
    ]
