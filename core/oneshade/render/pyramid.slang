// An image at about half the size, under a tent that keeps its mean and does not alias.
struct Halve : IPixelPass
{
    float2 ratio;  // Of the sizes.
    Image above;

    float4 shade(Pixel p)
    {
        let centre = p.uv * float2(above.size) - 0.5;
        let first = floor(centre) - 1;
        let across = max(1 - abs(first.x + float4(0, 1, 2, 3) - centre.x) / ratio.x, 0);
        let down = max(1 - abs(first.y + float4(0, 1, 2, 3) - centre.y) / ratio.y, 0);
        var sum = float4(0);
        [ForceUnroll]
        for (int i = 0; i < 16; i++)
            sum += across[i & 3] * down[i >> 2] * above[int2(first) + int2(i & 3, i >> 2)];
        return sum / (dot(across, 1) * dot(down, 1));
    }
};
