// Runs an IPixelPass over its target.
import oneshade.checks;
import oneshade.render.pass_host;

extern struct Pass : IPixelPass, IShielded;

ParameterBlock<Pass> pass;

extern static const bool BOUNDED = false;  // The pass draws only a rectangle around the host's box.
static const float MARGIN = 2;  // In pixels, for samples, and for points and lines, which are wider than their boxes.

// The first and the last corner of that rectangle. Where the box reaches behind the camera, it is the whole picture.
float4 box_in_picture(Camera camera)
{
    var first = camera.size;
    var last = float2(0);
    [ForceUnroll]
    for (int i = 0; i < 8; i++)
    {
        let offset = select((i & int3(1, 2, 4)) != 0, host.box.high.xyz, host.box.low.xyz) - camera.eye;
        let ahead = bool2(camera.project(offset).w > 0);
        first = min(first, select(ahead, camera.pixel_of(offset) - MARGIN, float2(0)));
        last = max(last, select(ahead, camera.pixel_of(offset) + MARGIN, camera.size));
    }
    return clamp(float4(floor(first), ceil(last)), 0, camera.size.xyxy);
}

[shader("vertex")]
float4 vertex(uint index : SV_VulkanVertexID) : SV_Position
{
    if (!BOUNDED)
        return covering_triangle(index);
    let corners = box_in_picture(host.camera);
    let pixel = select(square_corner(index) != 0, corners.zw, corners.xy);
    return float4(float2(2, -2) * (pixel / host.camera.size - 0.5), 0, 1);
}

float4 shaded(float4 position)
{
    let zero = int(opaque_zero(position.x));
    debug_at(int2(position.xy));
    Pass own = pass;
    own.add_zero(zero);
    return marked(own.shade(host.pixel(int2(position.xy), zero)));
}

[shader("fragment")]
float4 fragment(float4 position : SV_Position) : SV_Target { return shaded(position); }

[shader("fragment")]
uint packed(float4 position : SV_Position) : SV_Target { return packed_color(saturate(shaded(position))); }
