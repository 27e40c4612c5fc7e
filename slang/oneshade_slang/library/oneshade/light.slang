// What a kind of light is written against. Its [Param] fields are its parameters, as a material's are.
import oneshade.math;
__exported import oneshade.face;

// False where no light of the scene has a size, so that the code for it is left out.
extern static const bool SIZED_LIGHTS = true;

static const float FAR_AWAY = 1e30;

// In radians. Float32 cannot integrate over a narrower face, so that one's light is spread this wide.
static const float NARROWEST_FACE = 5e-4;
static const float WIDEST_SINE = 0.99;  // A point within a glowing ball sees it as if from just outside.

// What arrives at a point from one light.
struct Incident
{
    float3 direction;  // Toward the light.
    float3 irradiance;  // On a surface that faces it.
    float distance;
    LightFace face = LightFace();  // If the light has a size. Its radiance follows from `irradiance`.

    // From a source at `position` with an intensity in candela. A `range` above 0 fades it, as in glTF.
    static Incident from_point(float3 point, float3 position, float3 intensity, float range = 0)
    {
        let toward = position - point;
        let distance2 = max(dot(toward, toward), 1e-18);
        let inverse_distance = rsqrt(distance2);
        let fade = range_fade(distance2, range);
        return { toward * inverse_distance, intensity * (fade * square(inverse_distance)), distance2 * inverse_distance };
    }

    // From one side of a rectangle with a radiance in nits. `across` and `up` lead from its middle to two
    // of its sides, and it shines toward their cross product.
    static Incident from_rectangle(float3 point, float3 position, float3 across, float3 up, float3 radiance, float range = 0)
    {
        let toward = position - point;
        let distance = sqrt(max(dot(toward, toward), 1e-18));
        let halves = float2(length(across), length(up)) / distance;
        let widened = max(halves, NARROWEST_FACE);
        var face = LightFace(toward / distance, unit(across) * widened.x, unit(up) * widened.y, false, 0);
        let sum = face.vector_irradiance();
        face.span = length(sum);
        let kept = halves / widened;
        let shown = float(face.winding() < 0) * kept.x * kept.y * range_fade(square(distance), range);
        return { unit(sum), radiance * (shown * face.span), distance, face };
    }

    // The same light from a disc that faces the point, whose rim is seen at this sine from its middle.
    Incident as_disc(float sine)
    {
        if (!SIZED_LIGHTS)
            return this;
        let rim = clamp(sine, NARROWEST_FACE, WIDEST_SINE);
        let height = 1 - square(rim);  // A ball's outline is this far away.
        let axes = Frame.around(direction, world_up_tangent(direction));
        let radius = rim * sqrt(height);
        let span = select(sine > 0, PI * square(rim), 0.0);
        return { direction, irradiance, distance, LightFace(direction * height, axes.tangent * radius, axes.bitangent * radius, true, span) };
    }

    // The light of a point, from a ball around it.
    Incident as_ball(float radius)
    {
        if (!SIZED_LIGHTS)
            return this;
        var light = as_disc(radius / distance);
        light.irradiance /= square(max(radius / distance, 1));
        return light;
    }

    bool has_face() { return SIZED_LIGHTS && face.span > 0; }

    // The light from one place on its face, chosen evenly by two uniform numbers, and scaled to stand for all.
    Incident sampled(float2 u)
    {
        if (!has_face())
            return { direction, irradiance, distance };
        let toward = face.at(select(bool2(face.is_round), sample_cosine(u).xy, 2 * u - 1));
        return { unit(toward), irradiance * (face.area() * face.solid_angle(toward) / face.span), distance * length(toward) };
    }
};

// A light with a parameter called `position`, or else one called `direction`. No light may reach beyond
// its `range` from the former, or its `outer_angle` from the latter: those are its bound for culling.
// Points and `position` share an origin, which far from the world's is near the camera.
interface ILight
{
    // All of its light. If that has a face, the parameters that give it one are marked [Extent].
    Incident incident(float3 point);

    // For the path tracer, if no face has its shape: the light from one part of it, chosen by two uniform
    // numbers. Over all of those, the mean is the whole.
    Incident sample(float3 point, float2 u) { return incident(point); }
};

// A light with neither, which comes from all around.
interface IAmbientLight
{
    // The mean radiance over a GGX lobe about a unit vector. At a roughness of 1 the lobe is a cosine.
    float3 radiance(float3 direction, float roughness);
};

// glTF's fade with the square of the distance. A range of 0 has no end.
float range_fade(float distance2, float range) { return select(range > 0, max(1 - square(distance2 / square(range)), 0), 1.0); }

// glTF's fade between the cosines of a spot's two angles. Its floor of 0.001 would dim cones under 2.6 degrees.
float spot_fade(float cosine, float inner, float outer)
{
    return square(saturate((cosine - outer) / max(inner - outer, 1e-6)));
}
