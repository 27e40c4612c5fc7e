// Every map of a scene, for a shader that may meet any material. `SceneData.pooled_maps` binds it, and defines
// its constants. There are no mips.

// A bit for each slot of a material: whether its images are all kept as bytes, and whether any of those is sRGB.
extern static const int BYTE_SLOTS;
extern static const int SRGB_SLOTS;
static const int LAST_POOL_SLOT = 30;  // Later slots share its bit.

static const int POOL_WIDTH = 4096;
static const int POOL_HEIGHT = 1024;
static const int POOL_STEP = 64;  // Images start at multiples of this, so that a float can say where.

// The bits of a handle, above two for the wrap mode of each axis.
static const int POOLED_NEAREST = 16;
static const int POOLED_SRGB = 32;

// `from_srgb` for bytes, with the power as a polynomial that is within 1.1e-4 of it. Each sample decodes four texels.
float3 from_srgb_bytes(float3 x)
{
    let curve = 0.00086089 + x * (0.03494411 + x * (0.4924522 + x * (0.80100122 + x * (-0.60765171 + x * (0.39108012 - x * 0.11268683)))));
    return select(x <= 0.04045, x * (1 / 12.92), curve);
}

struct PooledMaps
{
    Texture2DArray<float4> bytes;
    Texture2DArray<float4> halves;

    // A handle is where the image starts, its width and height, and its bits.
    float4 sample(int slot, float4 handle, float2 uv)
    {
        let size = handle.yz;
        let bits = int(handle.w);
        let mode = int2(bits, bits >> 2) & 3;
        let repeats = mode == 0;
        let mirrored = 1 - abs(1 - 2 * frac(0.5 * uv));
        var place = select(repeats, frac(uv), select(mode == 1, mirrored, saturate(uv))) * size - 0.5;
        place = select(bool2((bits & POOLED_NEAREST) != 0), min(floor(place + 0.5), size - 1), place);

        let corner = floor(place);
        let first = int2(select(corner < 0, select(repeats, size - 1, float2(0)), corner));
        let second = int2(select(corner + 1 >= size, select(repeats, float2(0), size - 1), corner + 1));
        let rows = int(handle.x) * POOL_STEP + int2(first.y, second.y) * int(size.x);
        let blend = place - corner;
        let top = lerp(load(slot, bits, rows.x + first.x), load(slot, bits, rows.x + second.x), blend.x);
        let bottom = lerp(load(slot, bits, rows.y + first.x), load(slot, bits, rows.y + second.x), blend.x);
        return lerp(top, bottom, blend.y);
    }

    float4 load(int slot, int bits, uint index)
    {
        let at = int4(index % POOL_WIDTH, index / POOL_WIDTH % POOL_HEIGHT, index / (POOL_WIDTH * POOL_HEIGHT), 0);
        let slot_bit = 1 << min(slot, LAST_POOL_SLOT);
        if ((BYTE_SLOTS & slot_bit) == 0)
            return halves.Load(at);
        var texel = bytes.Load(at);
        if ((SRGB_SLOTS & slot_bit) != 0)
            texel.rgb = select(bool3((bits & POOLED_SRGB) != 0), from_srgb_bytes(texel.rgb), texel.rgb);
        return texel;
    }
};
