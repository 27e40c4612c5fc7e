// The images that maps.py pools. There are no mips: a pixel's many paths do the averaging.

static const int MAPS_WIDTH = 4096;
static const int MAPS_HEIGHT = 1024;
static const int MAPS_STEP = 64;  // Images start at multiples of this, so that a float can say where.

struct Maps
{
    Texture2DArray<float4> texels;

    float4 load(uint index)
    {
        return texels.Load(int4(index % MAPS_WIDTH, index / MAPS_WIDTH % MAPS_HEIGHT, index / (MAPS_WIDTH * MAPS_HEIGHT), 0));
    }

    // A handle is where the image starts, its width and height, and bits for wrapping and filtering.
    float4 sample(float4 handle, float2 uv)
    {
        let size = handle.yz;
        let bits = int(handle.w);
        let mode = int2(bits, bits >> 2) & 3;
        let repeats = mode == 0;
        let mirrored = 1 - abs(1 - 2 * frac(0.5 * uv));
        var place = select(repeats, frac(uv), select(mode == 1, mirrored, saturate(uv))) * size - 0.5;
        place = select(bool2(bits >= 16), min(floor(place + 0.5), size - 1), place);

        let corner = floor(place);
        let first = int2(select(corner < 0, select(repeats, size - 1, float2(0)), corner));
        let second = int2(select(corner + 1 >= size, select(repeats, float2(0), size - 1), corner + 1));
        let rows = int(handle.x) * MAPS_STEP + int2(first.y, second.y) * int(size.x);
        let blend = place - corner;
        let top = lerp(load(rows.x + first.x), load(rows.x + second.x), blend.x);
        return lerp(top, lerp(load(rows.y + first.x), load(rows.y + second.x), blend.x), blend.y);
    }
};
