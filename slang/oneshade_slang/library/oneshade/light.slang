// What a kind of light is written against. Its [Param] fields are its parameters, as a material's are.
import oneshade.math;

static const float FAR_AWAY = 1e30;

// What arrives at a point from one light.
struct Incident
{
    float3 direction;  // Toward the light.
    float3 irradiance;  // On a surface that faces it.
    float distance;

    // From a source at `position` with an intensity in candela. A `range` above 0 fades it, as in glTF.
    static Incident from_point(float3 point, float3 position, float3 intensity, float range = 0)
    {
        let toward = position - point;
        let distance2 = max(dot(toward, toward), 1e-18);
        let inverse_distance = rsqrt(distance2);
        let fade = select(range > 0, max(1 - square(distance2 / square(range)), 0), 1.0);
        return { toward * inverse_distance, intensity * (fade * square(inverse_distance)), distance2 * inverse_distance };
    }
};

// A light with a parameter called `position`, or else one called `direction`. No light may reach beyond
// its `range` from the former, or its `outer_angle` from the latter: those are its bound for culling.
// Points and `position` share an origin, which far from the world's is near the camera.
interface ILight
{
    // All of its light, as if from one direction. The rasteriser uses this.
    Incident incident(float3 point);

    // Light from one place on it, chosen by two uniform numbers. Over all of those, the mean is the whole.
    Incident sample(float3 point, float2 u) { return incident(point); }
};

// A light with neither, which comes from all around.
interface IAmbientLight
{
    // The mean radiance over a GGX lobe about a unit vector. At a roughness of 1 the lobe is a cosine.
    float3 radiance(float3 direction, float roughness);
};

// glTF's fade between the cosines of a spot's two angles. Its floor of 0.001 would dim cones under 2.6 degrees.
float spot_fade(float cosine, float inner, float outer)
{
    return square(saturate((cosine - outer) / max(inner - outer, 1e-6)));
}
