static const float PI = 3.14159265358979;

float square(float x) { return x * x; }

float pow5(float x) { return square(square(x)) * x; }

float max3(float3 x) { return max(x.x, max(x.y, x.z)); }

// Rec. 709 primaries.
float luminance(float3 color) { return dot(color, float3(0.2126, 0.7152, 0.0722)); }

// Zero stays zero, where normalize gives NaN.
float3 unit(float3 x) { return x * rsqrt(max(dot(x, x), 1e-36)); }

// Zero in place of NaN and infinity. Bits are tested, since a driver may assume that floats are finite.
float3 finite(float3 x) { return select((asuint(x) & 0x7f800000) == 0x7f800000, float3(0), x); }

// Right-handed and orthonormal. In its local space the normal is +z and the tangent +x.
struct Frame
{
    float3 tangent;
    float3 bitangent;
    float3 normal;

    float3 to_local(float3 w) { return float3(dot(w, tangent), dot(w, bitangent), dot(w, normal)); }
    float3 to_world(float3 w) { return w.x * tangent + w.y * bitangent + w.z * normal; }

    // The tangent is as near to `toward` as the normal allows.
    static Frame around(float3 normal, float3 toward)
    {
        let tangent = unit(toward - dot(toward, normal) * normal);
        return { tangent, cross(normal, tangent), normal };
    }
};

// A tangent for meshes that have none: world up, or world x within 14 degrees of the poles.
float3 world_up_tangent(float3 normal)
{
    return abs(normal.y) > 0.97 ? float3(1, 0, 0) : float3(0, 1, 0);
}

// The direction with height z, a share `turn` of the way round.
float3 direction_at(float z, float turn)
{
    let angle = 2 * PI * turn;
    return float3(sqrt(saturate(1 - z * z)) * float2(cos(angle), sin(angle)), z);
}

// A direction with density z / PI, from two uniform numbers.
float3 sample_cosine(float2 u) { return direction_at(sqrt(1 - u.y), u.x); }

// The light direction that a facet with normal h sends to v.
float3 mirror(float3 v, float3 h) { return 2 * dot(v, h) * h - v; }

// One of `count` points spread evenly over the unit square, of which x may wrap around.
float2 lattice(int index, int count) { return float2(frac((index + 0.5) * 0.618034), (index + 0.5) / count); }

float4 powers(float x) { return float4(1, x, x * x, x * x * x); }

// Lowest power first.
float cubic(float4 c, float x) { return c.x + x * (c.y + x * (c.z + x * c.w)); }

// An optional input, or else a stand-in.
T or<T, let present : bool>(Conditional<T, present> given, T otherwise)
{
    if (let value = given.get())
        return value;
    return otherwise;
}
