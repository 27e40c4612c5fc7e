// One mip from the one above. Texels are loaded, not sampled: drivers filter with as few as 8 bits of
// weight, and float32 cannot be filtered at all. Loads decode sRGB, and the attachment encodes it again.
import oneshade.math;
import oneshade.normal_mips;

extern static const bool NORMALS;
extern static const bool ODD;  // A side of the mip above is, so each texel covers parts of three.

struct Level
{
    int mip;
    Texture2D<float4> texels;
}

ParameterBlock<Level> above;

// Normals are averaged as a direction and the variance about it. The full image has none, however long its normals are.
float4 decoded_normal(float4 texel)
{
    let stored = 2 * texel.xyz - 1;
    return float4(unit(stored), min(above.mip, 1) * square(deviation_of(stored)));
}

float4 encoded_normal(float4 mean)
{
    let variance = mean.w + max(1 - dot(mean.xyz, mean.xyz), 0);
    let direction = unit(mean.xyz + float3(0, 0, 1e-6));  // Opposite normals leave a flat one.
    return float4(0.5 + 0.5 * shortened(direction, sqrt(variance)), 1);
}

// How much of texel `at` is covered by texels 2 at, 2 at + 1 and 2 at + 2 of the `size` above it.
float3 coverage(int at, int size)
{
    let below = size / 2;
    return !ODD || size % 2 == 0 ? float3(0.5, 0.5, 0.0) : float3(below - at, below, at + 1) / size;
}

[shader("vertex")]
float4 vertex(uint id : SV_VulkanVertexID) : SV_Position
{
    return float4(id == 1 ? 3.0 : -1.0, id == 2 ? 3.0 : -1.0, 0.0, 1.0);
}

[shader("fragment")]
float4 fragment(float4 position : SV_Position) : SV_Target
{
    let at = int2(position.xy);
    int2 size;
    above.texels.GetDimensions(size.x, size.y);
    let across = coverage(at.x, size.x);
    let down = coverage(at.y, size.y);
    var sum = float4(0.0);
    [ForceUnroll]
    for (int i = 0; i < 9; i++)
    {
        let offset = int2(i % 3, i / 3);
        if (ODD || (offset.x < 2 && offset.y < 2))
        {
            let texel = above.texels.Load(int3(min(2 * at + offset, size - 1), 0));
            sum += across[offset.x] * down[offset.y] * (NORMALS ? decoded_normal(texel) : texel);
        }
    }
    return NORMALS ? encoded_normal(sum) : sum;
}
