// GLSL's types and functions, for code that is placed in `namespace glsl`.
// Such code often leans on what one driver made of results that GLSL leaves open. Here each has one value.
namespace glsl
{
typealias vec2 = float2;
typealias vec3 = float3;
typealias vec4 = float4;
typealias ivec2 = int2;
typealias ivec3 = int3;
typealias ivec4 = int4;
typealias bvec2 = bool2;
typealias bvec3 = bool3;
typealias bvec4 = bool4;

// Not a float3x3, whose `*` would multiply component by component.
struct mat3
{
    float3x3 columns;

    __init(float diagonal) { columns = float3x3(diagonal, 0, 0, 0, diagonal, 0, 0, 0, diagonal); }
    __init(float3 a, float3 b, float3 c) { columns = float3x3(a, b, c); }
    __init(float a, float b, float c, float d, float e, float f, float g, float h, float i) { columns = float3x3(a, b, c, d, e, f, g, h, i); }
    __subscript(int column) -> float3
    {
        get { return columns[column]; }
        set { columns[column] = newValue; }
    }
};

float3 operator*(mat3 m, float3 v) { return mul(v, m.columns); }
float3 operator*(float3 v, mat3 m) { return mul(m.columns, v); }
mat3 operator*(mat3 a, mat3 b) { return mat3(a * b[0], a * b[1], a * b[2]); }
mat3 transpose(mat3 m) { return mat3(float3(1, 0, 0) * m, float3(0, 1, 0) * m, float3(0, 0, 1) * m); }

float fract(float x) { return frac(x); }
float mod(float x, float y) { return x - y * floor(x / y); }
float mix(float a, float b, float t) { return lerp(a, b, t); }
float atan(float y, float x) { return y == 0 && x == 0 ? 0 : atan2(y, x); }
float asin(float x) { return ::asin(clamp(x, -1, 1)); }
float acos(float x) { return ::acos(clamp(x, -1, 1)); }
float sqrt(float x) { return x > 0 ? ::sqrt(x) : 0; }
float inversesqrt(float x) { return rsqrt(x); }

// A negative number has its whole powers, as when a driver turns them into products. Its others are 0.
float pow(float x, float y)
{
    if (x == 0)
        return y == 0 ? 1 : 0;
    let sign = x > 0 || frac(y / 2) == 0 ? 1.0 : frac(y) == 0 ? -1.0 : 0.0;
    return sign * ::pow(abs(x), y);
}

#define V vector<float, N>
#define EACH(component) { V result; [ForceUnroll] for (int i = 0; i < N; i++) result[i] = component; return result; }
V fract<let N : int>(V x) { return frac(x); }
V mod<let N : int>(V x, V y) { return x - y * floor(x / y); }
V mix<let N : int>(V a, V b, V t) { return lerp(a, b, t); }
V inversesqrt<let N : int>(V x) { return rsqrt(x); }
V normalize<let N : int>(V x) { return dot(x, x) > 0 ? ::normalize(x) : x; }
V sqrt<let N : int>(V x) EACH(sqrt(x[i]))
V pow<let N : int>(V x, V y) EACH(pow(x[i], y[i]))
vector<bool, N> lessThan<let N : int>(V a, V b) { return a < b; }
vector<bool, N> lessThanEqual<let N : int>(V a, V b) { return a <= b; }
vector<bool, N> greaterThan<let N : int>(V a, V b) { return a > b; }
vector<bool, N> greaterThanEqual<let N : int>(V a, V b) { return a >= b; }
vector<bool, N> equal<let N : int>(V a, V b) { return a == b; }

// What is shown of a BRDF's value: nothing where that is negative, infinite or not a number.
float3 shown(float3 value) { return select(asuint(value) < 0x7F800000, value, 0); }
}
