// A first pass stamps each sample with the surface that it shows. A later fragment then knows whether it is seen,
// which no depth test tells a shader that writes to a buffer.

// Thirty bits of depth and 26 of the id. Not every device multisamples integers, so each 14 bits pick one of the
// float16s from 2^-14 up. It is never zero, as a sample of the background is.
float4 stamp_of(float depth, uint id)
{
    let z = asuint(depth);
    let parts = uint4(z, z >> 14, (z >> 28 & 3) | id << 2, id >> 12) & 0x3fff;
    return asfloat(asuint(1.0 / 16384) + (parts << 13));
}

interface IStamps
{
    // Of a pixel's samples, the share that are `covered` and bear this stamp.
    float share(int2 xy, float4 stamp, uint covered);
};

struct OneStamp : IStamps
{
    Texture2D<float4> texels;

    float share(int2 xy, float4 stamp, uint covered) { return float(all(texels.Load(int3(xy, 0)) == stamp)); }
};

struct FourStamps : IStamps
{
    Texture2DMS<float4> texels;

    float share(int2 xy, float4 stamp, uint covered)
    {
        var sum = 0.0;
        [ForceUnroll]
        for (int i = 0; i < 4; i++)
            sum += select(all(texels.Load(xy, i) == stamp), 0.25 * int(covered >> i & 1), 0.0);
        return sum;
    }
};
