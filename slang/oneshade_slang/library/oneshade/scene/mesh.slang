// The vertex stage of a pass that draws the scene's meshes. MeshPass binds it, and defines its constants.
import oneshade;
__exported import oneshade.scene.vertex;

extern static const bool HAS_NORMAL = false;
extern static const bool HAS_TANGENT = false;
extern static const bool HAS_COLOR = false;
extern static const bool HAS_UV0 = false;
extern static const bool HAS_UV1 = false;
extern static const bool HAS_UV2 = false;
extern static const bool HAS_ATTRIBUTES0 = false;
extern static const bool HAS_ATTRIBUTES1 = false;
extern static const bool HAS_OBJECT_POSITION = false;
extern static const bool HAS_TRANSFORM = false;
extern static const bool SOLID = false;  // The material has an interior.
extern static const bool HAS_IDS = false;  // A pass sets this one itself.

struct Objects
{
    ConstantBuffer<Camera> camera;
    Vectors transforms;
    Integers ids;
};

ParameterBlock<Objects> objects;

struct VertexInput
{
    float3 position;
    uint slot;  // Added to the instance, the object that it belongs to.
    Conditional<float3, HAS_NORMAL> normal;
    Conditional<float4, HAS_TANGENT> tangent;
    Conditional<float4, HAS_COLOR> color;
    Conditional<float2, HAS_UV0> uv0;
    Conditional<float2, HAS_UV1> uv1;
    Conditional<float2, HAS_UV2> uv2;
    Conditional<float4, HAS_ATTRIBUTES0> attributes0;
    Conditional<float4, HAS_ATTRIBUTES1> attributes1;
};

struct Varyings
{
    float4 clip : SV_Position;
    float3 offset;  // From the camera.
    Conditional<float3, HAS_NORMAL> normal;
    Conditional<float4, HAS_TANGENT> tangent;
    Conditional<float4, HAS_COLOR> color;
    Conditional<float2, HAS_UV0> uv0;
    Conditional<float2, HAS_UV1> uv1;
    Conditional<float2, HAS_UV2> uv2;
    Conditional<float4, HAS_ATTRIBUTES0> attributes0;
    Conditional<float4, HAS_ATTRIBUTES1> attributes1;
    Conditional<float3, HAS_OBJECT_POSITION> object_position;
    nointerpolation Conditional<uint, HAS_IDS> id;
    Conditional<float, SOLID> scale;  // From the mesh's units to metres, along the normal.
    nointerpolation Conditional<float4, HAS_TRANSFORM> transform0;  // The rows of the object's, into the world.
    nointerpolation Conditional<float4, HAS_TRANSFORM> transform1;
    nointerpolation Conditional<float4, HAS_TRANSFORM> transform2;
};

Varyings mesh_vertex(VertexInput input, uint instance)
{
    let slot = int(input.slot + instance);
    let own = Vertex(input.position, or(input.normal, float3(0)), or(input.tangent, float4(0)));
    let transform = transform_at(objects.transforms, slot);
    let vertex = placed(own, transform, objects.camera.eye);

    Varyings output;
    output.clip = objects.camera.project(vertex.position);
    output.offset = vertex.position;
    output.normal = vertex.normal;
    output.tangent = vertex.tangent;
    output.color = input.color;
    output.uv0 = input.uv0;
    output.uv1 = input.uv1;
    output.uv2 = input.uv2;
    output.attributes0 = input.attributes0;
    output.attributes1 = input.attributes1;
    output.object_position = input.position;
    output.id = HAS_IDS ? uint(objects.ids[slot]) : 0;
    let linear = float3x3(transform);
    output.scale = HAS_NORMAL ? length(mul(linear, own.normal)) : pow(abs(determinant(linear)), 1.0 / 3);
    let origin = objects.camera.position - objects.camera.eye;
    output.transform0 = transform[0] + float4(0, 0, 0, origin.x);
    output.transform1 = transform[1] + float4(0, 0, 0, origin.y);
    output.transform2 = transform[2] + float4(0, 0, 0, origin.z);
    return output;
}
