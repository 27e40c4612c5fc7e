// The scene's lights and environment. The scene on the device fills them, and defines the constants and types.
import oneshade;
import oneshade.checks;
import oneshade.tracking;
__exported import oneshade.environment;

// Whether a kind of light has an [Extent]. One that has none may leave its Incident's face unset.
interface IExtent
{
    static Incident of(Incident light);
};

struct WithFace : IExtent { static Incident of(Incident light) { return light; } };
struct WithoutFace : IExtent { static Incident of(Incident light) { return { light.direction, light.irradiance, light.distance }; } };

// These fill a light's fields from its numbers. Python declares one for each kind in use.
interface IDirectLoader
{
    associatedtype Light : ILight;
    associatedtype Extent : IExtent;
    static Light load<R : IRows>(R inputs);
};

interface IAmbientLoader
{
    associatedtype Light : IAmbientLight;
    static Light load<R : IRows>(R inputs);
};

// The kinds of light that a shader can meet, as a list of types. A kind is a place in that list.
interface IDirectKinds
{
    static Incident incident<R : IRows>(int kind, R rows, float3 point);
    static Incident sample<R : IRows>(int kind, R rows, float3 point, float2 u);
};

interface IAmbientKinds
{
    static float3 radiance<R : IRows>(int kind, R rows, float3 direction, float roughness);
};

// The end of either list.
struct NoLights : IDirectKinds, IAmbientKinds
{
    static Incident incident<R : IRows>(int kind, R rows, float3 point) { return { float3(0, 0, 1), float3(0), 0 }; }
    static Incident sample<R : IRows>(int kind, R rows, float3 point, float2 u) { return incident(kind, rows, point); }
    static float3 radiance<R : IRows>(int kind, R rows, float3 direction, float roughness) { return float3(0); }
};

struct DirectKinds<First : IDirectLoader, Rest : IDirectKinds> : IDirectKinds
{
    [ForceInline]
    static Incident incident<R : IRows>(int kind, R rows, float3 point)
    {
        return Rest is NoLights || kind == 0 ? checked(First.Extent.of(First.load(rows).incident(point))) : Rest.incident(kind - 1, rows, point);
    }

    static Incident sample<R : IRows>(int kind, R rows, float3 point, float2 u)
    {
        return Rest is NoLights || kind == 0 ? checked(First.Extent.of(First.load(rows).sample(point, u))) : Rest.sample(kind - 1, rows, point, u);
    }
};

struct AmbientKinds<First : IAmbientLoader, Rest : IAmbientKinds> : IAmbientKinds
{
    static float3 radiance<R : IRows>(int kind, R rows, float3 direction, float roughness)
    {
        if (Rest is NoLights || kind == 0)
            return checked(First.load(rows).radiance(direction, roughness));
        return Rest.radiance(kind - 1, rows, direction, roughness);
    }
};

extern struct DirectLights : IDirectKinds = NoLights;
extern struct AmbientLights : IAmbientKinds = NoLights;
extern static const int AMBIENT_LIGHTS = 0;
extern static const int LIGHT_ROWS = 1;  // Of each light. The last holds its kind.
extern static const bool HAS_UNIFORM_ENVIRONMENT = false;
extern static const bool HAS_ENVIRONMENT_IMAGE = false;

struct LightNumbers
{
    float3 uniform;  // The radiance of an environment of one colour.
    float intensity;  // Of an environment's image, as it is packed.
    float2 turn;  // The cosine and sine of its rotation.
    int2 image_size;
    int direct_count;
};

struct SceneLights
{
    ConstantBuffer<LightNumbers> numbers;
    Vectors table;  // The ambient lights, then the direct ones.

    // Of a direct light. Ambient ones have negative numbers.
    TableRows rows(int light) { return { table, (AMBIENT_LIGHTS + light) * LIGHT_ROWS }; }

    int kind(int light) { return int(rows(light).numbers(LIGHT_ROWS - 1).x); }

    // As ILight.sample, so it may have a face.
    Incident part(int light, float3 point, float2 u) { return DirectLights.sample(kind(light), rows(light), point, u); }

    // The light from one place on it.
    Incident sample(int light, float3 point, float2 u) { return part(light, point, u).sampled(u); }

    // The environment's `uniform` radiance and its `intensity`.
    float4 strength()
    {
        let both = float4(numbers.uniform, numbers.intensity);
        return TRACKS_ENVIRONMENT ? tracked_environment(both) : both;
    }

    // As IAmbientLight.radiance, for all the light from around that is not in an image.
    float3 ambient(float3 direction, float roughness)
    {
        var sum = HAS_UNIFORM_ENVIRONMENT ? strength().rgb : float3(0);
        for (int i = -AMBIENT_LIGHTS; i < 0; i++)
            sum += AmbientLights.radiance(kind(i), rows(i), direction, roughness);
        return sum;
    }

    // The luminance of the irradiance on level ground from the environment's image, and from `ambient`.
    // `image` is the first of those in the image's unit, before its intensity.
    float2 on_ground(float image) { return float2(numbers.intensity * image, PI * luminance(ambient(float3(0, 1, 0), 1))); }

    // The radiance at `uv` of the environment's image, which is given at any `size`. It is the first `EnvironmentPart`.
    float3 environment(Texture2D<uint> image, int2 size, float2 uv)
    {
        let at = EquirectTexels(uv, size);
        let corners = uint4(
            image.Load(int3(at.first, 0)),
            image.Load(int3(at.second.x, at.first.y, 0)),
            image.Load(int3(at.first.x, at.second.y, 0)),
            image.Load(int3(at.second, 0)));
        var radiance = blend_packed(corners, at.blend);
        if (TRACKS_IMAGE)
        {
            let texels = size.x * int4(at.first.yy, at.second.yy) + int2(at.first.x, at.second.x).xyxy;
            radiance += tracked_blend(0, 0, texels, bilinear_shares(at.blend)).rgb;
        }
        return strength().a * radiance;
    }
};

// Blends four texels of packed radiance: three 9-bit mantissas, and 5 bits of exponent. Unlike a filtered
// float16 texture, they hold any sun, and get the same weights on every driver.
float3 blend_packed(uint4 corners, float2 t)
{
    let scales = bilinear_shares(t) * asfloat((118 - (corners >> 27)) << 23);
    let bits = int4(corners);
    return float3(
        dot(float4(bits & 511), scales),
        dot(float4((bits >> 9) & 511), scales),
        dot(float4((bits >> 18) & 511), scales));
}
