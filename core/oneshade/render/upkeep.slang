// What is done before and after a pass's own steps.

struct ZeroBuffer : IComputePass
{
    int count;
    int row_length;
    RWStructuredBuffer<uint> words;

    void run(Pixel p)
    {
        let index = p.xy.y * row_length + p.xy.x;
        if (index < count)
            words[index] = 0;
    }
};

struct CopyImage : IPixelPass
{
    Image source;

    float4 shade(Pixel p) { return source[p.xy]; }
};
