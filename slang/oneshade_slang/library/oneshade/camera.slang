import oneshade.math;

// Points are given as offsets from the camera, which keeps their digits far from the origin.
struct Camera
{
    float3 eye;  // From the scene's origin on the device, as transforms and lights are.
    float exposure;
    float3 right;
    float near;
    float3 up;
    float far;
    float3 back;
    float perspective;  // 1, or 0 for a parallel projection.
    float2 scale;
    float2 shift;
    float2 depth_map;  // Clip z from depth. It is reversed: 1 at the near plane, 0 at the far one.
    float2 size;  // In pixels.
    float3 position;  // In the world.
    float skew;

    Frame axes() { return { right, up, back }; }

    // Metres along the view axis.
    float depth_of(float3 offset) { return -dot(offset, back); }

    float4 project(float3 offset)
    {
        let depth = depth_of(offset);
        let w = perspective * depth + (1 - perspective);
        let across = float2(dot(offset, right), dot(offset, up));
        return float4(scale * across + shift * w + float2(skew * across.y, 0), depth_map.x * depth + depth_map.y, w);
    }

    // Where in the picture a point is. One behind the camera is taken as if it were as far in front.
    float2 pixel_of(float3 offset)
    {
        let clip = project(offset);
        return (float2(0.5, -0.5) * clip.xy / max(abs(clip.w), 1e-18) + 0.5) * size;
    }

    // The point that is seen at `pixel`, at a given depth. Pixel centres are at halves, from the top left.
    float3 offset_at(float2 pixel, float depth)
    {
        let centred = float2(2, -2) * (pixel / size - 0.5) - shift;
        let y = centred.y / scale.y;
        let x = (centred.x - skew * y) / scale.x;
        return (perspective * depth + (1 - perspective)) * (x * right + y * up) - depth * back;
    }

    // Metres along the view axis, from the value in a depth buffer.
    float linear_depth(float z)
    {
        let ratio = select(bool2(perspective > 0), float2(depth_map.y, z - depth_map.x), float2(z - depth_map.y, depth_map.x));
        return ratio.x / ratio.y;
    }

    // Whether it can see the top of a level plane. A parallel projection can from anywhere.
    bool is_above(float height) { return or(perspective == 0, eye.y > height); }

    float3 to_eye(float3 offset) { return unit((1 - perspective) * back - perspective * offset); }
};
