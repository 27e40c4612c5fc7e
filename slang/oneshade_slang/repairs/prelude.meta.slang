// Joins Slang's own core module, so every file sees these names, and an author's own still hide them.
// A definition of a higher rank takes the place of the compiler's.
#define REPLACES [OverloadRank(1)] [__readNone]

// HLSL's types of least precision may have more, and take 32 bits in a buffer.
#define ALIAS(NAME, T, SHAPE) typealias NAME##SHAPE = T##SHAPE;
#define ROWS(NAME, T, R) ALIAS(NAME, T, R) ALIAS(NAME##R, T##R, x2) ALIAS(NAME##R, T##R, x3) ALIAS(NAME##R, T##R, x4)
#define ALIASES(NAME, T) typealias NAME = T; ROWS(NAME, T, 2) ROWS(NAME, T, 3) ROWS(NAME, T, 4)
ALIASES(min16float, float) ALIASES(min10float, float)
ALIASES(min16int, int) ALIASES(min12int, int) ALIASES(min16uint, uint)

// Slang's conversions need 16-bit types, and a driver's may flush denormals and round as it likes.
REPLACES float f16tof32(uint value)
{
    let magnitude = value & 0x7fff;
    let bias = select(magnitude < 0x7c00, 127u - 15u, 255u - 31u);
    let normal = (magnitude << 13) + (bias << 23);
    let denormal = asuint(float(magnitude) / float(1 << 24));
    return asfloat(select(magnitude < 0x400, denormal, normal) | ((value & 0x8000) << 16));
}

// Ties go to the even neighbour.
REPLACES uint f32tof16(float value)
{
    let magnitude = asuint(value) & 0x7fffffff;
    let exponent = int(magnitude >> 23) - (127 - 15);
    let digits = select(exponent > 0, magnitude - ((127u - 15u) << 23), (magnitude & 0x7fffff) | 0x800000);
    let dropped = uint(clamp(14 - exponent, 13, 25));
    let nearly_half = (1u << (dropped - 1)) - 1;
    let rounded = (digits + nearly_half + ((digits >> dropped) & 1)) >> dropped;
    let nan = 0x7e00 | ((magnitude >> 13) & 0x3ff);
    return select(magnitude > 0x7f800000, nan, min(rounded, 0x7c00u)) | ((asuint(value) >> 16) & 0x8000);
}

#define EACH(COUNT, ITEM) [ForceUnroll] for (int i = 0; i < COUNT; i++) result[i] = ITEM; return result;
#define FOR_VECTORS(NAME, FROM, TO) \
    REPLACES vector<TO, N> NAME<let N : int>(vector<FROM, N> x) { vector<TO, N> result; EACH(N, NAME(x[i])) }

FOR_VECTORS(f16tof32, uint, float)
FOR_VECTORS(f32tof16, float, uint)
REPLACES uint packHalf2x16(float2 x) { return f32tof16(x.x) | (f32tof16(x.y) << 16); }
REPLACES uint packHalf2x16(half2 x) { return packHalf2x16(float2(x)); }
REPLACES float2 unpackHalf2x16ToFloat(uint x) { return f16tof32(uint2(x, x >> 16)); }
REPLACES half2 unpackHalf2x16ToHalf(uint x) { return half2(unpackHalf2x16ToFloat(x)); }

// Slang has no WGSL for these of a half.
#define FOR_HALVES(NAME) REPLACES bool NAME(half x) { return NAME(float(x)); } FOR_VECTORS(NAME, half, bool)
FOR_HALVES(isnan) FOR_HALVES(isinf) FOR_HALVES(isfinite)

// Slang's products of integers need an extension of Vulkan, or are invalid WGSL.
REPLACES T dot<T : __BuiltinIntegerType, let N : int>(vector<T, N> a, vector<T, N> b)
{
    var sum = T(0);
    [ForceUnroll]
    for (int i = 0; i < N; i++)
        sum = sum + a[i] * b[i];
    return sum;
}

REPLACES T mul<T : __BuiltinIntegerType, let N : int>(vector<T, N> a, vector<T, N> b) { return dot(a, b); }
REPLACES T mad<T : __BuiltinIntegerType>(T a, T b, T c) { return a * b + c; }
__generic<T : __BuiltinIntegerType, let N : int>
REPLACES vector<T, N> mad(vector<T, N> a, vector<T, N> b, vector<T, N> c) { return a * b + c; }

int4 __signed_bytes(uint x) { return int4(x << uint4(24, 16, 8, 0)) >> 24; }
REPLACES int dot4add_i8packed(uint a, uint b, int sum) { return sum + dot(__signed_bytes(a), __signed_bytes(b)); }
REPLACES uint dot4add_u8packed(uint a, uint b, uint sum) { return sum + dot(__signed_bytes(a) & 255, __signed_bytes(b) & 255); }

__generic<T : __BuiltinIntegerType, let R : int, let C : int>
REPLACES vector<T, R> mul(matrix<T, R, C> a, vector<T, C> b) { vector<T, R> result; EACH(R, dot(a[i], b)) }
__generic<T : __BuiltinIntegerType, let R : int, let C : int>
REPLACES vector<T, C> mul(vector<T, R> a, matrix<T, R, C> b) { return mul(transpose(b), a); }
__generic<T : __BuiltinIntegerType, let R : int, let C : int, let K : int>
REPLACES matrix<T, R, K> mul(matrix<T, R, C> a, matrix<T, C, K> b) { matrix<T, R, K> result; EACH(R, mul(a[i], b)) }

// Slang has no WGSL for a load with an offset.
extension<T : ITexelElement, let samples : int, let format : int> _Texture<T, __Shape2D, 0, 0, samples, 0, 0, 0, format>
{
    REPLACES T Load(int3 at, int2 offset) { return Load(at + int3(offset, 0)); }
}

// The same number, which Slang cannot fold in WGSL. sources.py gives it the addresses of byte-address buffers.
T __unfolded<T>(T x) { __target_switch { case wgsl: __intrinsic_asm "$0"; default: return x; } }

// Slang's code for these is invalid, or has 64 bits.
#define ORDER(OP) REPLACES bool operator OP(bool a, bool b) { return int(a) OP int(b); }
ORDER(<) ORDER(>) ORDER(<=) ORDER(>=)
__generic<T : __BuiltinIntegerType, let N : int>
__prefix REPLACES vector<bool, N> operator!(vector<T, N> x) { return x == T(0); }
REPLACES int sign(uint x) { return int(x != 0); } FOR_VECTORS(sign, uint, int)
float frexp(float x, out float exponent) { int whole; let rest = frexp(x, whole); exponent = whole; return rest; }
REPLACES int4 D3DCOLORtoUBYTE4(float4 color) { return int4(color.zyxw * 255.001953); }
REPLACES [Differentiable] float4 dst(float4 a, float4 b) { return float4(1, a.y * b.y, a.z, b.w); }
REPLACES [Differentiable] float normalize(float x) { return x / abs(x); }
REPLACES [Differentiable] float dot(float a, float b) { return a * b; }
REPLACES [Differentiable] float reflect(float i, float n) { return i - 2 * n * i * n; }
REPLACES [Differentiable] float refract(float i, float n, float eta) { return refract(float2(i, 0), float2(n, 0), eta).x; }
REPLACES [Differentiable] float faceforward(float n, float i, float ng) { return select(ng * i < 0, n, -n); }

// Slang has no WGSL for these.
#define ON_TARGETS(TYPE, NAME, WGSL, GLSL, METAL, SPIRV) REPLACES TYPE NAME(TYPE x) { __target_switch { \
    case wgsl: __intrinsic_asm WGSL; case glsl: __intrinsic_asm GLSL; case metal: __intrinsic_asm METAL; \
    case hlsl: __intrinsic_asm #NAME; \
    case spirv: return spirv_asm { OpCapability DerivativeControl; result:$$TYPE = SPIRV $x }; } }
#define DERIVATIVE(A, B, C, D, E) ON_TARGETS(float, A, B, C, D, E) ON_TARGETS(float2, A, B, C, D, E) \
    ON_TARGETS(float3, A, B, C, D, E) ON_TARGETS(float4, A, B, C, D, E)
DERIVATIVE(ddx_fine, "dpdxFine", "dFdxFine", "dfdx", OpDPdxFine)
DERIVATIVE(ddy_fine, "dpdyFine", "dFdyFine", "dfdy", OpDPdyFine)
DERIVATIVE(ddx_coarse, "dpdxCoarse", "dFdxCoarse", "dfdx", OpDPdxCoarse)
DERIVATIVE(ddy_coarse, "dpdyCoarse", "dFdyCoarse", "dfdy", OpDPdyCoarse)
