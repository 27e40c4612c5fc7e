// The shape of a light with a size, and the integrals over it that have closed forms.
import oneshade.math;

// A rectangle or a disc of even radiance, as seen from a point. Lengths are shares of the light's distance.
struct LightFace
{
    float3 middle = float3(0);  // From the point.
    float3 across = float3(0);  // From the middle to two sides, at a right angle.
    float3 up = float3(0);
    bool is_round = false;
    float span = 0;  // Its irradiance for a radiance of 1. It is 0 for a light with no size.

    // From the point to a place on it. Its sides are at -1 and 1.
    float3 at(float2 place) { return middle + place.x * across + place.y * up; }

    // The inverse of `at`.
    float2 place_of(float3 toward)
    {
        let offset = toward - middle;
        return float2(dot(offset, across) / dot(across, across), dot(offset, up) / dot(up, up));
    }

    // The solid angle of a unit of area there, as `at` counts it.
    float solid_angle(float3 toward) { return abs(dot(cross(across, up), unit(toward))) / dot(toward, toward); }

    // How far along a direction from the point it is met, or 0 if it is missed.
    float reach_along(float3 direction)
    {
        let normal = cross(across, up);
        let reach = dot(middle, normal) / dot(direction, normal);
        let place = abs(place_of(reach * direction));
        return select(and(reach > 0, select(is_round, length(place), max(place.x, place.y)) < 1), reach, 0.0);
    }

    float area() { return select(is_round, PI, 4.0); }

    // The same in a surface's frame.
    LightFace within(Frame frame) { return { frame.to_local(middle), frame.to_local(across), frame.to_local(up), is_round, span }; }

    // The integral of the unit direction over it, taken as a rectangle.
    float3 vector_irradiance()
    {
        var sum = float3(0);
        [ForceUnroll]
        for (int i = 0; i < 4; i++)
            sum += edge_integral(corner(i), corner(i + 1));
        return sum * winding();
    }

    // The share of its irradiance that falls on a surface, whose horizon may hide some of it.
    float cosine_on(Frame frame) { return ClippedFace(within(frame)).vector_irradiance().z / max(length(vector_irradiance()), 1e-30); }

    float3 corner(int index) { return at(float2(((index + 1) & 2) - 1, (index & 2) - 1)); }

    float winding() { return select(dot(cross(across, up), middle) < 0, -1.0, 1.0); }
};

// The edges of what a rectangle has above the horizon of its frame. The last runs along that horizon.
struct ClippedFace
{
    float3 starts[5];
    float3 ends[5];
    float winding;

    __init(LightFace face)
    {
        winding = face.winding();
        starts[4] = ends[4] = float3(0);
        [ForceUnroll]
        for (int i = 0; i < 4; i++)
        {
            let a = face.corner(i);
            let b = face.corner(i + 1);
            let crossing = lerp(a, b, abs(a.z) / max(abs(a.z) + abs(b.z), 1e-30));
            starts[i] = select(bool3(a.z > 0), a, crossing);
            ends[i] = select(bool3(b.z > 0), b, crossing);
            starts[4] = select(bool3(and(a.z > 0, b.z <= 0)), crossing, starts[4]);
            ends[4] = select(bool3(and(a.z <= 0, b.z > 0)), crossing, ends[4]);
        }
    }

    // As in LightFace, once each direction's x and y have had `lean` times its z taken away, and are then scaled.
    float3 vector_irradiance(float2 lean = float2(0), float2x2 scale = float2x2(1, 0, 0, 1))
    {
        var sum = float3(0);
        [ForceUnroll]
        for (int i = 0; i < 5; i++)
        {
            let a = starts[i];
            let b = ends[i];
            sum += edge_integral(float3(mul(scale, a.xy - lean * a.z), a.z), float3(mul(scale, b.xy - lean * b.z), b.z));
        }
        return sum * winding;
    }
};

// Lambert's term for one edge of a polygon: half the angle that it spans, along the normal of its plane.
// The angle over its sine is the rational fit of Hill and Heitz 2016, since drivers' acos is coarse.
float3 edge_integral(float3 start, float3 end)
{
    let a = unit(start);
    let b = unit(end);
    let normal = cross(a, b - a);  // The difference keeps the digits of a short edge.
    let c = abs(dot(a, b));
    let acute = (0.8543985 + c * (0.4965155 + c * 0.0145206)) / (3.4175940 + c * (4.1616724 + c));
    return PI * normal * select(dot(a, b) > 0, acute, 0.5 * rsqrt(max(dot(normal, normal), 1e-30)) - acute);
}
