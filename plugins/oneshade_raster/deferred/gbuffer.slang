// The G-buffer's codec. Every scene has `key`. One with maps or vertex colours is detailed, and has
// `detail` too: 32 bytes in all, which is what WebGPU promises a sample.
//
//   key.x       the mesh's normal     16 + 16 bits
//   key.y       its tangent, material 16 + 16
//   key.z       z                     float32
//   key.w       roughness, metallic   16 + 16, or the object id if there is no detail
//   detail.rgb  base colour, emission 14 + 14, and 4 of the 12 bits of occlusion
//   detail.w    the mapped normal     16 + 16
import oneshade;

extern static const bool DETAILED = false;
extern static const bool TANGENTS = false;  // Some material reads them.

uint joined(int2 halves) { return uint(halves.x) << 16 | uint(halves.y); }

int2 halves_of(uint word) { return int2(word >> 16, word & 0xffff); }

static const int ONE = 32767;

// Cigolle et al. 2014: the sphere as an octahedron, unfolded into a square. Axes stay exact.
uint pack_direction(float3 d)
{
    let p = d.xy * (ONE / max(abs(d.x) + abs(d.y) + abs(d.z), 1e-30));
    let unfolded = d.z >= 0 ? p : select(p >= 0, ONE - abs(p.yx), abs(p.yx) - ONE);
    return joined(int2(unfolded + (ONE + 0.5)));
}

float3 unpack_direction(uint word)
{
    let p = halves_of(word) - ONE;
    let z = ONE - abs(p.x) - abs(p.y);
    return z == ONE ? float3(0, 0, 1) : unit(float3(p + select(p >= 0, min(z, 0), -min(z, 0)), z));
}

// Duff et al. 2017: a frame that follows from its normal alone.
Frame frame_about(float3 n)
{
    let side = n.z < 0 ? -1.0 : 1.0;
    let a = -1 / (side + n.z);
    let b = n.x * n.y * a;
    return { float3(1 + side * n.x * n.x * a, side * b, -side * n.x), float3(b, side + n.y * n.y * a, -n.y), n };
}

// A tangent is a point on a diamond about its normal: 14 bits for x, then the sign of y and the handedness.
int pack_tangent(TangentSpace axes, float3 stored_normal)
{
    let t = frame_about(stored_normal).to_local(axes.tangent).xy;
    let x = int(t.x / max(abs(t.x) + abs(t.y), 1e-30) * 8191 + 8191.5);
    let mirrored = dot(cross(axes.normal, axes.tangent), axes.bitangent) < 0;
    return 4 * x + (t.y < 0 ? 2 : 0) + (mirrored ? 1 : 0);
}

TangentSpace unpack_tangent(int bits, float3 normal)
{
    let x = float((bits >> 2) - 8191);
    let t = float3(x, (bits & 2) != 0 ? abs(x) - 8191 : 8191 - abs(x), 0);
    let tangent = frame_about(normal).to_world(unit(t));
    return { tangent, cross(normal, tangent) * ((bits & 1) != 0 ? -1.0 : 1.0), normal };
}

// Floats of 14 bits with no sign. Steps are even below `knee`, a power of two.
struct SmallFloat
{
    int dropped;  // Of float32's 23 bits of mantissa.
    float knee;

    uint3 pack(float3 x)
    {
        let above = asint(max(x, 0) + knee) - asint(knee);
        return uint3(clamp((above + (1 << (dropped - 1))) >> dropped, 0, 0x3fff));
    }

    float3 unpack(uint3 bits) { return asfloat((int3(bits & 0x3fff) << dropped) + asint(knee)) - knee; }
};

SmallFloat reflectances() { return { 13, 1.0 / 1024 }; }  // Within 0.05%, up to 64.

SmallFloat radiances() { return { 15, 1.0 / 65536 / 65536 }; }  // Within 0.2%, up to 4e9.

struct Packed
{
    uint4 key;
    uint4 detail;

    // Materials count from 1, so that 0 is where nothing was drawn.
    __init(int material, uint object_id, float z, TangentSpace axes, bool with_tangent)
    {
        let normal = pack_direction(axes.normal);
        let tangent = with_tangent ? pack_tangent(axes, unpack_direction(normal)) : 0;
        key = uint4(normal, joined(int2(tangent, material)), asuint(z), object_id);
        detail = 0;
    }

    __init(uint4 key, uint4 detail)
    {
        this.key = key;
        this.detail = detail;
    }

    int material() { return halves_of(key.y).y; }

    uint object_id() { return key.w; }

    float z() { return asfloat(key.z); }

    TangentSpace axes(bool with_tangent)
    {
        let normal = unpack_direction(key.x);
        if (with_tangent)
            return unpack_tangent(halves_of(key.y).x, normal);
        let any = frame_about(normal);
        return { any.tangent, any.bitangent, normal };
    }

    [mutating]
    void pack_detail(Surface s)
    {
        key.w = joined(int2(saturate(float2(s.roughness, s.metallic)) * 65535 + 0.5));
        let occlusion = uint3(int3(saturate(s.occlusion) * 4095 + 0.5)) >> uint3(8, 4, 0) & 15;
        let colors = reflectances().pack(s.base_color) << 18 | radiances().pack(s.emission) << 4;
        detail = uint4(colors | occlusion, pack_direction(s.normal));
    }

    // Replaces what the material's numbers gave by what its maps did.
    void unpack_detail(inout Surface s)
    {
        let finish = float2(halves_of(key.w)) / 65535;
        s.roughen(finish.x);
        s.metallic = finish.y;
        s.base_color = reflectances().unpack(detail.rgb >> 18);
        s.emission = radiances().unpack(detail.rgb >> 4);
        s.occlusion = dot(float3(int3(detail.rgb & 15)), float3(256, 16, 1)) / 4095;
        s.normal = unpack_direction(detail.w);
    }

    // Whether two samples may be lit as one: the same material, within about a degree and 2%.
    bool resembles(Packed other, bool detailed)
    {
        var gap = abs(halves_of(key.x) - halves_of(other.key.x));
        var same_colors = true;
        if (detailed)
        {
            gap = max(gap, abs(halves_of(detail.w) - halves_of(other.detail.w)));
            gap = max(gap, abs(halves_of(key.w) - halves_of(other.key.w)) / 2);
            let base_color = abs(int3(detail.rgb >> 18) - int3(other.detail.rgb >> 18));
            let emission = abs(int3(detail.rgb >> 4 & 0x3fff) - int3(other.detail.rgb >> 4 & 0x3fff));
            same_colors = all(base_color < 16) && all(emission < 4);
        }
        return material() == other.material() && all(gap < 256) && same_colors;
    }
};

// Without detail, its images are never read. Slang cannot call a pass that leaves them out.
interface IGBuffer
{
    static const int SAMPLES;
    static bool detailed();
    Packed at(int2 xy, int sample);
};

struct PlainGBuffer<let HAS_DETAIL : bool> : IGBuffer
{
    static const int SAMPLES = 1;
    Texture2D<uint4> key;
    Texture2D<uint4> detail;

    static bool detailed() { return HAS_DETAIL; }

    Packed at(int2 xy, int sample)
    {
        return Packed(key.Load(int3(xy, 0)), HAS_DETAIL ? detail.Load(int3(xy, 0)) : uint4(0));
    }
};

// WebGPU multisamples no 32-bit integers, so each word's low half has an image of its own.
struct MultisampledGBuffer<let HAS_DETAIL : bool> : IGBuffer
{
    static const int SAMPLES = 4;
    Texture2DMS<uint4> key;
    Texture2DMS<uint4> key_low;
    Texture2DMS<uint4> detail;
    Texture2DMS<uint4> detail_low;

    static bool detailed() { return HAS_DETAIL; }

    Packed at(int2 xy, int sample)
    {
        var packed = Packed(key.Load(xy, sample) << 16 | key_low.Load(xy, sample), uint4(0));
        if (HAS_DETAIL)
            packed.detail = detail.Load(xy, sample) << 16 | detail_low.Load(xy, sample);
        return packed;
    }
};

// A surface of a pixel is one number: four bits for its samples, then this one for its variant.
int variant_bit(int variant) { return 16 << (variant & 15); }
