// A horizontal box blur of a picture's luma, written as an engine would write it.
#include "common/color.hlsli"

cbuffer Settings : register(b0) { int radius; };
Texture2D<float4> source : register(t0);
RWTexture2D<float> target : register(u0);

[numthreads(GROUP, GROUP, 1)]
void csMain(uint3 id : SV_DispatchThreadID)
{
    uint width, height;
    source.GetDimensions(width, height);
    float sum = 0;
    for (int x = -radius; x <= radius; x++)
        sum += Luma(source[uint2(clamp(int(id.x) + x, 0, int(width) - 1), id.y)].rgb);
    target[id.xy] = sum / (2 * radius + 1);
}
