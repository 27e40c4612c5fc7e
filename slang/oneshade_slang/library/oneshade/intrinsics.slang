// What a differentiated shader calls in place of some intrinsics. Slang has no derivative for the first three. That of
// fmod ignores the divisor, and the rest are NaN at zero, or are cut short below about 1e-6.

#define PAIR(T) inout DifferentialPair<T>
#define INTRINSICS(T) \
    [Differentiable] T intrinsic_exp10(T x) { return exp(x * log(10.0)); } \
    [Differentiable] T intrinsic_ldexp(T x, T exponent) { return x * exp2(exponent); } \
    [Differentiable] T intrinsic_smoothstep(T a, T b, T x) { let t = saturate((x - a) / (b - a)); return t * t * (3 - 2 * t); } \
    [Differentiable] T intrinsic_fmod(T x, T y) { return x - y * no_diff trunc(x / y); } \
    void reverse_sqrt(PAIR(T) x, T gradient) { x = diffPair(x.p, select(x.p > 0, 0.5 * gradient / sqrt(x.p), T(0))); } \
    [BackwardDerivative(reverse_sqrt)] T intrinsic_sqrt(T x) { return sqrt(x); } \
    void reverse_pow(PAIR(T) x, PAIR(T) y, T gradient) \
    { \
        let power = gradient * pow(x.p, y.p); \
        x = diffPair(x.p, select(x.p != 0, y.p * power / x.p, select(y.p == 1, gradient, T(0)))); \
        y = diffPair(y.p, select(x.p > 0, power * log(x.p), T(0))); \
    } \
    [BackwardDerivative(reverse_pow)] T intrinsic_pow(T x, T y) { return pow(x, y); } \
    void reverse_atan2(PAIR(T) y, PAIR(T) x, T gradient) \
    { \
        let scaled = gradient / max(x.p * x.p + y.p * y.p, 1e-30); \
        y = diffPair(y.p, scaled * x.p); \
        x = diffPair(x.p, -scaled * y.p); \
    } \
    [BackwardDerivative(reverse_atan2)] T intrinsic_atan2(T y, T x) { return atan2(y, x); } \
    [Differentiable] float intrinsic_length(T x) { return intrinsic_sqrt(dot(x, x)); } \
    [Differentiable] float intrinsic_distance(T a, T b) { return intrinsic_length(a - b); }

[Differentiable] float dot(float a, float b) { return a * b; }

INTRINSICS(float)
INTRINSICS(float2)
INTRINSICS(float3)
INTRINSICS(float4)

// For an index that is not known. If two reads within one function meet, Slang keeps only one's gradient.
[Differentiable] T element_at<T : IDifferentiable, let N : int>(T whole[N], int index) { return whole[index]; }
[Differentiable] float element_at<let N : int>(vector<float, N> whole, int index) { return whole[index]; }
[Differentiable] vector<float, N> element_at<let M : int, let N : int>(matrix<float, M, N> whole, int index) { return whole[index]; }

// It reads a variable, so a derivative keeps its result, and does not call it again.
static float variable_one = 1;
float kept_one() { return variable_one; }

#define REMAINDER(T) \
    T remainder_of(T x, T y) { return x % y; } \
    vector<T, N> remainder_of<let N : int>(vector<T, N> x, vector<T, N> y) { return x % y; }

REMAINDER(float)
REMAINDER(int)
REMAINDER(uint)
