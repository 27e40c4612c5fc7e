// A first pass stamps each sample with the surface that it shows. A later fragment then knows whether it is seen,
// which no depth test tells a shader that writes to a buffer.

// Sixteen bits to a component. It is never all zeros, as a sample of the background is.
uint4 stamp_of(float depth, uint id) { return uint4(asuint(depth) & 0xffff, asuint(depth) >> 16, id & 0xffff, id >> 16 | 0x8000); }

interface IStamps
{
    // Of a pixel's samples, the share that are `covered` and bear this stamp.
    float share(int2 xy, uint4 stamp, uint covered);
};

struct OneStamp : IStamps
{
    Texture2D<uint4> texels;

    float share(int2 xy, uint4 stamp, uint covered) { return float(all(texels.Load(int3(xy, 0)) == stamp)); }
};

struct FourStamps : IStamps
{
    Texture2DMS<uint4> texels;

    float share(int2 xy, uint4 stamp, uint covered)
    {
        var sum = 0.0;
        [ForceUnroll]
        for (int i = 0; i < 4; i++)
            sum += select(all(texels.Load(xy, i) == stamp), 0.25 * int(covered >> i & 1), 0.0);
        return sum;
    }
};
