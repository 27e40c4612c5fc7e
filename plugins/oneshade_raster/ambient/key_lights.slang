// An environment's few small, bright lights, such as its sun, show a BRDF's exact shape, which no mixture of
// round lobes has. So what the lobes took from each is replaced by what `eval` gives: a control variate.
import oneshade;
import oneshade.environment;
import oneshade.scene.lights;
import oneshade.scene.lobe_table;

extern static const int KEY_LIGHTS = 0;
static const bool CORRECTS_KEYS = APPROXIMATE_LOBES && KEY_LIGHTS > 0;
static const float ATLAS_BLUR = 1.08;  // Interpolation widens a prefiltered lobe by about this much.

// key_lights.py finds up to four. Each is a component of the vectors here.
struct KeyLights
{
    float4 x, y, z;  // Directions, in the image's own frame.
    float4 radii;
    float4 red, green, blue;  // Irradiance, in the unit that the image is packed in.
};

// A weighted sum of look-ups of an environment.
struct Gathered
{
    float3 radiance;
    float4 red, green, blue;  // How much of each key light is in it,
    float4 sharp;             // and the part of their sum that came through lobes narrower than the light.

    static Gathered of(float3 radiance) { return { radiance, float4(0), float4(0), float4(0), float4(0) }; }

    // Of a single look-up.
    [mutating]
    void count_keys(KeyLights keys, float3 direction, float roughness)
    {
        let lobe = RoundLobe(ATLAS_BLUR * square(roughness));
        [ForceUnroll]
        for (int i = 0; i < KEY_LIGHTS; i++)
        {
            let share = lobe.density(haversine_between(direction, float3(keys.x[i], keys.y[i], keys.z[i])));
            red[i] = green[i] = blue[i] = share;
            sharp[i] = 3 * share * sharpness(square(roughness), keys.radii[i]);
        }
    }

    [mutating]
    void add(float3 weight, Gathered other)
    {
        radiance += weight * other.radiance;
        if (CORRECTS_KEYS)
        {
            red += weight.r * other.red;
            green += weight.g * other.green;
            blue += weight.b * other.blue;
            sharp += dot(weight, 1.0 / 3) * other.sharp;
        }
    }

    // A lobe that is narrower than a light mirrors its shape, so for that one the light is not a point.
    static float sharpness(float alpha, float radius) { return saturate(2 - 4 * alpha / radius); }

    float3 corrected<B : IBsdf>(KeyLights keys, SceneLights lights, Shaded<B> point)
    {
        var change = float3(0);
        [ForceUnroll]
        for (int i = 0; i < KEY_LIGHTS; i++)
        {
            let taken = float3(red[i], green[i], blue[i]);
            let toward = turned(float3(keys.x[i], keys.y[i], keys.z[i]), lights.numbers.turn);
            let l = float3(dot(point.frame.tangent, toward), dot(point.frame.bitangent, toward), dot(point.frame.normal, toward));
            let exact = select(bool3(l.z > MIN_LIGHT_COSINE), point.bsdf.eval(float3(l.xy, max(l.z, 2 * MIN_LIGHT_COSINE))), float3(0));
            // Round lobes do not show how thin a streak is.
            let streak = select(point.surface.anisotropy > 0, sharpness(square(point.surface.roughness), keys.radii[i]), 0.0);
            let trust = (1 - streak) * (1 - sharp[i] / (dot(taken, 1) + 1e-9));
            change += trust * (exact - taken) * float3(keys.red[i], keys.green[i], keys.blue[i]);
        }
        let sum = radiance + lights.strength().a * change;
        return select(sum < 0, float3(0), sum);  // Not `max`, which would halve the gradient of black.
    }
};
