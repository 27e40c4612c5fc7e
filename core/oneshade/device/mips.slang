// One mip from the one above. Texels are loaded, not sampled: drivers filter with as few as 8 bits of
// weight, and float32 cannot be filtered at all. Loads decode sRGB, and the attachment encodes it again.
import oneshade.math;
import oneshade.normal_mips;

struct Level
{
    int mip;
    Texture2D<float4> texels;
}

ParameterBlock<Level> above;

// Between a texel and the numbers that can be averaged.
interface IContent
{
    static float4 decode(float4 texel);
    static float4 encode(float4 mean);
};

struct Values : IContent
{
    static float4 decode(float4 texel) { return texel; }
    static float4 encode(float4 mean) { return mean; }
};

// As a direction, and the variance about it. The full image has none, however long its normals are.
struct Normals : IContent
{
    static float4 decode(float4 texel)
    {
        let stored = 2 * texel.xyz - 1;
        return float4(unit(stored), min(above.mip, 1) * square(deviation_of(stored)));
    }

    static float4 encode(float4 mean)
    {
        let variance = mean.w + max(1 - dot(mean.xyz, mean.xyz), 0);
        let direction = unit(mean.xyz + float3(0, 0, 1e-6));  // Opposite normals leave a flat one.
        return float4(0.5 + 0.5 * shortened(direction, sqrt(variance)), 1);
    }
};

int2 sizeAbove()
{
    uint2 size;
    above.texels.GetDimensions(size.x, size.y);
    return int2(size);
}

float4 texelAbove<C : IContent>(int2 at, int2 size)
{
    return C.decode(above.texels.Load(int3(min(at, size - 1), 0)));
}

// How much of texel `at` is covered by texels 2 at, 2 at + 1 and 2 at + 2 of the `size` above it.
float3 coverage(int at, int size)
{
    let below = size / 2;
    return size % 2 == 0 ? float3(0.5, 0.5, 0.0) : float3(below - at, below, at + 1) / size;
}

float4 halveEven<C : IContent>(int2 at)
{
    let size = sizeAbove();
    var sum = float4(0.0);
    [ForceUnroll]
    for (int i = 0; i < 4; i++)
        sum += 0.25 * texelAbove<C>(2 * at + int2(i % 2, i / 2), size);
    return C.encode(sum);
}

float4 halveOdd<C : IContent>(int2 at)
{
    let size = sizeAbove();
    let across = coverage(at.x, size.x);
    let down = coverage(at.y, size.y);
    var sum = float4(0.0);
    [ForceUnroll]
    for (int i = 0; i < 9; i++)
        sum += across[i % 3] * down[i / 3] * texelAbove<C>(2 * at + int2(i % 3, i / 3), size);
    return C.encode(sum);
}

[shader("vertex")]
float4 vertex(uint id : SV_VulkanVertexID) : SV_Position
{
    return float4(id == 1 ? 3.0 : -1.0, id == 2 ? 3.0 : -1.0, 0.0, 1.0);
}

[shader("fragment")]
float4 halveEvenValues(float4 position : SV_Position) : SV_Target { return halveEven<Values>(int2(position.xy)); }

[shader("fragment")]
float4 halveOddValues(float4 position : SV_Position) : SV_Target { return halveOdd<Values>(int2(position.xy)); }

[shader("fragment")]
float4 halveEvenNormals(float4 position : SV_Position) : SV_Target { return halveEven<Normals>(int2(position.xy)); }

[shader("fragment")]
float4 halveOddNormals(float4 position : SV_Position) : SV_Target { return halveOdd<Normals>(int2(position.xy)); }
