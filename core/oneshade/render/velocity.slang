// How many pixels what is seen has moved since the last frame, to the right and down.
struct Velocity : IPixelPass
{
    Image depth;
    IdImage object_id;
    Vectors motions;  // For each id, the three rows that take an offset from the camera to one from the last camera.
    ConstantBuffer<Camera> last;

    float4 shade(Pixel p)
    {
        let id = int(object_id[p.xy]);
        let offset = p.camera.offset_at(float2(p.xy) + 0.5, select(id == 0, 1.0, depth[p.xy].r));
        let before = mul(float3x4(motions[3 * id], motions[3 * id + 1], motions[3 * id + 2]), float4(offset, 1));
        return float4(p.camera.pixel_of(offset) - last.pixel_of(before), 0, 1);
    }
};
