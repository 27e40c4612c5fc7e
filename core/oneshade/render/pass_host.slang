// What the shaders that run a pass have in common.
import oneshade;
__exported import oneshade.workarounds;

// Along the axes, from the scene's origin on the device.
struct Box
{
    float4 low;
    float4 high;
};

struct PassHost
{
    float2 size;
    ConstantBuffer<Camera> camera;
    ConstantBuffer<Box> box;  // Only a bounded pass reads it.

    Pixel pixel(int2 xy, float zero)
    {
        Camera shielded = camera;
        shielded.perspective += zero;
        shielded.exposure += zero;
        shielded.size += zero;
        return { xy, (float2(xy) + 0.5) / size, shielded };
    }
};

ParameterBlock<PassHost> host;
