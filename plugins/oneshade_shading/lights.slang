// The built-in lights. The first three are those of KHR_lights_punctual.

struct PointLight : ILight
{
    [Param(0, -1e18, 1e18)] float3 position;
    [Param(0, 0, 1e18)] [Feature] float range;
    [Color(1, 1, 1)] [Unbounded] float3 color;
    [Param(1, 0, 1e29)] float intensity;
    [Param(0, 0, 1e18)] [Feature] [Extent] float radius;

    Incident incident(float3 point) { return Incident.from_point(point, position, color * intensity, range).as_ball(radius); }
};

struct SpotLight : ILight
{
    PointLight source;
    [Param3(0, 0, -1, -1, 1)] float3 direction;
    [Param(0, 0, 90)] [Cosine] float inner_angle;
    [Param(45, 0, 90)] [Cosine] float outer_angle;

    Incident incident(float3 point)
    {
        var light = source.incident(point);
        light.irradiance *= spot_fade(-dot(direction, light.direction), inner_angle, outer_angle);
        return light;
    }
};

struct DirectionalLight : ILight
{
    [Param3(0, 0, -1, -1, 1)] float3 direction;
    [Color(1, 1, 1)] [Unbounded] float3 color;
    [Param(1, 0, 1e29)] float intensity;
    [Param(0, 0, 120)] [Feature] [Extent] [Cosine] float angle;  // From rim to rim.

    Incident incident(float3 point) { return Incident(-direction, color * intensity, FAR_AWAY).as_disc(sqrt(0.5 - 0.5 * angle)); }
};

struct RectLight : ILight
{
    [Param(0, -1e18, 1e18)] float3 position;
    [Param(0, 0, 1e18)] [Feature] float range;
    [Color(1, 1, 1)] [Unbounded] float3 color;
    [Param(1, 0, 1e29)] float intensity;
    [Param3(0, 0, -1, -1, 1)] float3 direction;
    [Param3(0, 1, 0, -1e18, 1e18)] float3 up;
    [Param(1, 0, 1e18)] [Extent] float2 size;

    Incident incident(float3 point)
    {
        // Where it faces along `up`, its width lies along x if it can, as a camera's picture does.
        let level = cross(unit(up), direction);
        let otherwise = cross(select(bool3(abs(direction.y) > 0.5), float3(0, 0, direction.y), float3(0, 1, 0)), direction);
        let across = unit(select(bool3(dot(level, level) > 1e-10), level, otherwise));
        let halves = 0.5 * size;
        return Incident.from_rectangle(point, position, halves.x * across, halves.y * cross(direction, across), color * intensity, range);
    }
};

struct HemisphereLight : IAmbientLight
{
    [Color(1, 1, 1)] [Unbounded] float3 sky;
    [Param(1, 0, 1e29)] float intensity;
    [Color(0, 0, 0)] [Unbounded] float3 ground;

    float3 radiance(float3 direction, float roughness)
    {
        // The lobe's mean of +1 above the horizon and -1 below it: exact for the narrowest and the widest.
        let width = 2 * square(roughness) / (1 + square(roughness));
        let elevation = direction.y * rsqrt(lerp(square(direction.y), 1, square(width)) + 1e-12);
        return intensity * lerp(ground, sky, 0.5 + 0.5 * elevation);
    }
};
