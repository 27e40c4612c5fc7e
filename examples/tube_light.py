"""A new kind of light: a glowing line, such as a fluorescent tube. Use it as osh.Light("tube", length=2)."""

import oneshade as osh

TUBE = """struct Tube : ILight {
    [Param(0, -1e18, 1e18)] float3 position;
    [Param(1, 0, 100)] float length;
    [Param3(1, 0, 0, -1, 1)] float3 direction;  // Along the tube.
    [Param(1, 0, 1e6)] float intensity;  // Of the whole tube, in candela.
    [Color(1, 1, 1)] float3 color;

    // The sum of the light from all along it, as one vector. That is exact for a matte surface.
    Incident incident(float3 point) {
        let a = position - point - 0.5 * length * direction;
        let b = position - point + 0.5 * length * direction;
        let sum = (unit(a) + unit(b)) / max(sqrt(dot(a, a) * dot(b, b)) + dot(a, b), 1e-12);
        return { unit(sum), color * intensity * sqrt(dot(sum, sum)), distance(position, point) };
    }

    // The path tracer takes one place at a time, and so finds soft shadows and long highlights.
    override Incident sample(float3 point, float2 u) {
        return Incident.from_point(point, position + (u.x - 0.5) * length * direction, color * intensity);
    }
};"""


@osh.hookimpl
def oneshade_lights():
    return [osh.LightType("tube", TUBE, summary="A glowing line")]
