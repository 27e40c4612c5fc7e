// Intrinsics that Slang has no derivative for, in terms of those that it has. A differentiated shader calls these.

#define INTRINSICS(T) \
    [Differentiable] T intrinsic_exp10(T x) { return exp(x * log(10.0)); } \
    [Differentiable] T intrinsic_ldexp(T x, T exponent) { return x * exp2(exponent); } \
    [Differentiable] T intrinsic_smoothstep(T a, T b, T x) { let t = saturate((x - a) / (b - a)); return t * t * (3 - 2 * t); }

INTRINSICS(float)
INTRINSICS(float2)
INTRINSICS(float3)
INTRINSICS(float4)
