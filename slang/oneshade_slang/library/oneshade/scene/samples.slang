// Images with one or with four samples to a pixel.

interface ISamples
{
    static const int COUNT;
    float4 load(int2 xy, int index);
};

struct OneSample : ISamples
{
    static const int COUNT = 1;
    Texture2D<float4> texels;
    float4 load(int2 xy, int index) { return texels.Load(int3(xy, 0)); }
};

struct FourSamples : ISamples
{
    static const int COUNT = 4;
    Texture2DMS<float4> texels;
    float4 load(int2 xy, int index) { return texels.Load(xy, index); }
};

// A depth is in every component.
struct OneDepth : ISamples
{
    static const int COUNT = 1;
    DepthTexture2D texels;
    float4 load(int2 xy, int index) { return texels.Load(int3(xy, 0)); }
};

struct FourDepths : ISamples
{
    static const int COUNT = 4;
    DepthTexture2DMS texels;
    float4 load(int2 xy, int index) { return texels.Load(xy, index); }
};

float4 mean<S : ISamples>(S samples, int2 xy)
{
    var sum = float4(0);
    [ForceUnroll]
    for (int i = 0; i < S.COUNT; i++)
        sum += samples.load(xy, i);
    return sum / S.COUNT;
}
