// A depth image, with one or with four samples to a pixel.

interface IDepths
{
    static const int COUNT;
    float load(int2 xy, int index);
};

struct OneDepth : IDepths
{
    static const int COUNT = 1;
    DepthTexture2D texels;
    float load(int2 xy, int index) { return texels.Load(int3(xy, 0)); }
};

struct FourDepths : IDepths
{
    static const int COUNT = 4;
    DepthTexture2DMS texels;
    float load(int2 xy, int index) { return texels.Load(xy, index); }
};
