// The velocity of meshes that have changed shape, drawn over that of their nodes.
import oneshade.scene.vertex;

struct Reshaped
{
    ConstantBuffer<Camera> camera;
    ConstantBuffer<Camera> last;
    // For each item, its transform from the camera, the one it had from the last camera, and its node's id.
    Vectors items;
    Image depth;
    IdImage object_id;
};

ParameterBlock<Reshaped> reshaped;

struct Moving
{
    float4 clip : SV_Position;
    float3 offset;
    float3 last_offset;
    nointerpolation uint id;
};

struct Corner
{
    float3 position;
    float3 last_position;
};

float3 moved(float3 position, int row)
{
    return mul(float3x4(reshaped.items[row], reshaped.items[row + 1], reshaped.items[row + 2]), float4(position, 1));
}

[shader("vertex")]
Moving vertex(Corner corner, uint instance : SV_VulkanInstanceID)
{
    let row = 7 * int(instance);
    let offset = moved(corner.position, row);
    return { reshaped.camera.project(offset), offset, moved(corner.last_position, row + 3), uint(reshaped.items[row + 6].x) };
}

struct Written
{
    float2 velocity : SV_Target;
    float likeness : SV_Depth;
};

// Of a node's layers in a pixel, the one that the pipeline saw wins. A cut-out may be nearer than that.
[shader("fragment")]
Written fragment(Moving moving)
{
    let xy = int2(moving.clip.xy);
    if (reshaped.object_id[xy] != moving.id)
        discard;
    let miss = abs(reshaped.camera.depth_of(moving.offset) - reshaped.depth[xy].r);
    let scale = 1e-6 * (reshaped.camera.far - reshaped.camera.near);
    return { reshaped.camera.pixel_of(moving.offset) - reshaped.last.pixel_of(moving.last_offset), scale / (scale + miss) };
}
