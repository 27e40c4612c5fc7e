// A forward shader for another engine. Blocks hold only four-vectors, which every target lays out alike.
import oneshade.scene.filtering;
import oneshade.scene.vertex;

extern struct Shader : IShader;
extern struct Maps : IMaps;
extern static const int NUMBER_ROWS;
extern static const int MOST_LIGHTS;
extern static const int SECOND_UV_SET;
extern static const bool MASKED;
extern static const bool BLENDED;
extern static const bool DOUBLE_SIDED;

struct View
{
    float4x4 clip_from_world;
    float4 eye;      // A position with w = 1, or the direction toward an orthographic eye with w = 0.
    float4 ambient;  // The radiance of a uniform environment.
};

struct Object
{
    float4x4 world_from_object;
};

// KHR_lights_punctual. Those in use come first, and the rest have no intensity.
struct PunctualLight
{
    float4 position;   // w is 1 / range, or 0.
    float4 intensity;  // w is 1 for a directional light.
    float4 direction;
    float4 cone;       // glTF's lightAngleScale and lightAngleOffset; (0, 1) for no cone.
};

struct Lights
{
    PunctualLight each[MOST_LIGHTS];
};

struct MaterialNumbers
{
    float4 rows[NUMBER_ROWS];
};

ConstantBuffer<View> view;
ConstantBuffer<Object> object;
ConstantBuffer<Lights> lights;
ConstantBuffer<MaterialNumbers> material;

// HLSL needs semantics, and WGSL agrees with SPIR-V only while they count up from 0.
struct VertexInput
{
    float3 position : TEXCOORD0;
    float3 normal : TEXCOORD1;
    float4 tangent : TEXCOORD2;
    float4 uv : TEXCOORD3;
};

struct Varyings
{
    float3 position : TEXCOORD0;
    float3 normal : TEXCOORD1;
    float4 tangent : TEXCOORD2;
    float4 uv : TEXCOORD3;
    float4 clip : SV_Position;
};

[shader("vertex")]
Varyings vertex_main(VertexInput input)
{
    let vertex = placed(Vertex(input.position, input.normal, input.tangent), float3x4(object.world_from_object), float3(0));
    Varyings output;
    output.position = vertex.position;
    output.normal = vertex.normal;
    output.tangent = input.tangent.w == 0 ? float4(0) : vertex.tangent;
    output.uv = input.uv;
    output.clip = mul(view.clip_from_world, float4(output.position, 1));
    return output;
}

struct BoundImages : IImageReader
{
    static Map read(int slot, float4 handle, Coordinates at) { Maps maps; return filtered_anywhere(maps, slot, at); }
    override static Coordinates coordinates(float2 uv) { return { uv, ddx(uv), ddy(uv) }; }
};

export struct ImageReader : IImageReader = BoundImages;

struct Inputs : IInputs
{
    float3 place;
    float4 uv;
    TangentSpace axes;
    float2 pixel;
    float3 to_eye;

    float4 numbers(int row) { return material.rows[row]; }
    Coordinates coordinates(int set) { return { set == SECOND_UV_SET ? uv.zw : uv.xy, float2(0), float2(0) }; }
    float4 sample(int slot, Coordinates at) { Maps maps; return maps.sample(slot, at.uv); }
    float3 position() { return place; }
    override Neighborhood neighborhood(int set) { return neighborhood_of(point(set)); }
    override TangentSpace mesh_axes() { return axes; }
    override float3x4 object_to_world() { return float3x4(object.world_from_object); }

    override Point point(int set)
    {
        let uv = coordinates(set).uv;
        let own = mul(ObjectFrame.of(object_to_world()).to_object, float4(place, 1));  // That spares a varying.
        return { place, uv, own, axes.normal, pixel, Footprint(fwidth(place), fwidth(uv), fwidth(own)), to_eye };
    }
};

// The row for clip x leads to the camera's right, and that for w away from its back.
Frame camera_axes()
{
    let rows = view.clip_from_world;
    let back = view.eye.w == 0 ? unit(view.eye.xyz) : -unit(rows[3].xyz);
    return Frame.around(back, rows[0].xyz);
}

// Linear radiance, with straight alpha.
[shader("fragment")]
float4 fragment_main(Varyings input, bool front : SV_IsFrontFace) : SV_Target
{
    let normal = unit(input.normal);
    let tangent = input.tangent.w == 0 ? float4(world_up_tangent(normal), 1) : input.tangent;
    let axes = TangentSpace.of(normal, tangent, DOUBLE_SIDED && !front ? -1.0 : 1.0);
    let to_eye = unit(view.eye.xyz - view.eye.w * input.position);
    let described = describe<Shader>(Inputs(input.position, input.uv, axes, input.clip.xy, to_eye), float4(1));
    if (MASKED && described.surface.opacity < described.alpha_cutoff)
        discard;

    let point = shade(described, axes, to_eye);

    let lobes = point.bsdf.lobes();
    let albedo = lobes.diffuse + lobes.specular + lobes.coat;
    var direct = float3(0);
    for (int i = 0; i < MOST_LIGHTS; i++)
    {
        let given = lights.each[i];
        if (max3(given.intensity.rgb) <= 0)
            break;
        let range = given.position.w > 0 ? 1 / given.position.w : 0;
        var incident = Incident.from_point(input.position, given.position.xyz, given.intensity.rgb, range);
        incident.irradiance *= square(saturate(given.cone.y - given.cone.x * dot(given.direction.xyz, incident.direction)));
        if (given.intensity.w > 0)
            incident = Incident(-given.direction.xyz, given.intensity.rgb, FAR_AWAY);
        direct += point.lit(incident.direction, incident.irradiance, 1);
    }
    let radiance = point.finish(direct, view.ambient.rgb * albedo * point.surface.occlusion, camera_axes());
    return float4(radiance, BLENDED ? saturate(point.surface.opacity) : 1);
}
