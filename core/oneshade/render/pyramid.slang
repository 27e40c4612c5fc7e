// An image at about half the size, under a tent that keeps its mean and does not alias.

// The weights of four texels along each axis, from `first`.
struct Tent
{
    float2 first;
    float4 across;
    float4 down;

    __init(float2 uv, float2 size, float2 ratio)
    {
        let centre = uv * size - 0.5;
        first = floor(centre) - 1;
        across = max(1 - abs(first.x + float4(0, 1, 2, 3) - centre.x) / ratio.x, 0);
        down = max(1 - abs(first.y + float4(0, 1, 2, 3) - centre.y) / ratio.y, 0);
    }

    float total() { return dot(across, 1) * dot(down, 1); }
};

struct Halve : IPixelPass
{
    float2 ratio;  // Of the sizes.
    Image above;

    float4 shade(Pixel p)
    {
        let tent = Tent(p.uv, float2(above.size), ratio);
        var sum = float4(0);
        [ForceUnroll]
        for (int i = 0; i < 16; i++)
            sum += tent.across[i & 3] * tent.down[i >> 2] * above[int2(tent.first) + int2(i & 3, i >> 2)];
        return sum / tent.total();
    }
};

// The same in four reads, for a format that a sampler can filter.
struct HalveFiltered : IPixelPass
{
    float2 ratio;
    float2 size;
    Texture2D above;
    SamplerState bilinear;

    float4 shade(Pixel p)
    {
        let tent = Tent(p.uv, size, ratio);
        let weights = float4(tent.across.xz + tent.across.yw, tent.down.xz + tent.down.yw);
        let shifts = float4(tent.across.yw, tent.down.yw) / max(weights, 1e-9);
        let places = (tent.first.xxyy + float4(0.5, 2.5, 0.5, 2.5) + shifts) / size.xxyy;
        var sum = float4(0);
        [ForceUnroll]
        for (int i = 0; i < 4; i++)
        {
            let x = i & 1;
            let y = 2 + (i >> 1);
            sum += weights[x] * weights[y] * above.SampleLevel(bilinear, float2(places[x], places[y]), 0);
        }
        return sum / tent.total();
    }
};
