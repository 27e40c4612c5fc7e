// The built-in lights. The first three are those of KHR_lights_punctual.

struct PointLight : ILight
{
    [Param(0, -1e18, 1e18)] float3 position;
    [Param(0, 0, 1e18)] [Feature] float range;
    [Color(1, 1, 1)] [Unbounded] float3 color;
    [Param(1, 0, 1e29)] float intensity;

    Incident incident(float3 point) { return Incident.from_point(point, position, color * intensity, range); }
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

    Incident incident(float3 point) { return { -direction, color * intensity, FAR_AWAY }; }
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
