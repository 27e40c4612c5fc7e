// What is done for one driver's sake. device/workarounds turns each on; docs/architecture.md has the gains.
//
// Some habits need no switch, since they cost other drivers nothing.
// - A loop whose lanes leave at different times has two ways out. With only a test at its top Mesa 22 runs one more
//   turn, and with only a `break` it goes on computing for lanes that have left.
// - Within loops, `select` stands in for `?:`, which is a branch. SwiftShader's time to compile doubles with each
//   branch in a row.
// - No branch hangs on uniforms alone, nor on a fourth uniform buffer: see `opaque_zero`.

extern static const bool OPAQUE_ZERO = false;
extern static const bool PACKED_COLOR = false;
extern static const bool LATE_DEPTH = false;

// A loop around an osh.Function or a probe's BSDF then stops after one turn, and Python makes up for the rest.
extern static const bool AVOID_LOOPS = false;

// How many rows of uniforms reach a fragment as flat varyings. The camera's come first.
extern static const int CARRIED_ROWS = 0;
static const int MOST_CARRIED_ROWS = 10;
static const int CAMERA_ROWS = 2;

// Whether each is. Slang can fail on a Conditional whose flag is an expression.
extern static const bool CARRIES_0 = false, CARRIES_1 = false, CARRIES_2 = false, CARRIES_3 = false, CARRIES_4 = false;
extern static const bool CARRIES_5 = false, CARRIES_6 = false, CARRIES_7 = false, CARRIES_8 = false, CARRIES_9 = false;

// A zero that the driver cannot see through, from a pixel's or a thread's coordinate.
// Add to it any uniform that a branch or a loop's count may hang on, with the zero on the left: lavapipe 22
// crashes if the first operands of a condition lead to any uniform buffer after a shader's third.
float opaque_zero(float coordinate) { return OPAQUE_ZERO ? min(coordinate, 0) : 0; }

static float4 received_rows[MOST_CARRIED_ROWS];  // See workarounds/row_fields.h.

// A row of uniforms in the fragment at `x`: as it was carried, or else as it is given.
float4 carried_row(int index, float4 uniform, float x)
{
    return CARRIED_ROWS > 0 && index < CARRIED_ROWS ? received_rows[min(index, MOST_CARRIED_ROWS - 1)] : opaque_zero(x) + uniform;
}

// A shader that may store something has its depth tested after it runs. Only then does lavapipe skip the
// quads that a multisampled triangle misses, in each block of 4x4 pixels. It never skips hidden ones.
struct DepthDelay
{
    Conditional<RWStructuredBuffer<uint>, LATE_DEPTH> unread;

    void apply(float x)
    {
        if (let words = unread.get())
            if (x < 0)
                words[0] = 0;
    }
};

// A pass whose numbers can all be given that zero.
interface IShielded
{
    [mutating]
    void add_zero(int zero);
};

// A colour as the four bytes of one integer.
uint packed_color(float4 color)
{
    let bytes = uint4(int4(color * 255 + 0.5));
    return bytes.r | (bytes.g << 8) | (bytes.b << 16) | (bytes.a << 24);
}

// fwidth from each pixel's own neighbours, where a driver may choose one pair for four pixels. Slang has no WGSL for it.
__extern_cpp float3 fine_width(float3 value)
{
    __target_switch
    {
    case wgsl: __intrinsic_asm "fwidthFine";
    default: return abs(ddx_fine(value)) + abs(ddy_fine(value));
    }
}

// For the compiler's sake: Slang 2026.12 fails on two Conditionals of one type whose `extern` flags are equal,
// unless that type has been written with a literal too.
export struct LiteralConditionals
{
    Conditional<float2, true> a; Conditional<float3, true> b; Conditional<float4, true> c;
    Conditional<float2, false> d; Conditional<float3, false> e; Conditional<float4, false> f;
    Conditional<uint, true> g; Conditional<uint4, true> h; Conditional<uint, false> i; Conditional<uint4, false> j;
    Conditional<float, true> k; Conditional<float, false> l;
};
