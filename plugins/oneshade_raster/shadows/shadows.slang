// How much of a light reaches a point. Maps are the layers of a depth texture, in which nearer is greater.
import oneshade;

extern static const bool HAS_TINTS = false;  // Glass casts shadows.
static const int MOST_SHADOWS = 32;
static const int WINDOWS = 5;  // For each light, from coarse to fine.

// A square part of a light's view, and the layer that it is drawn in.
struct ShadowWindow
{
    float2 corner;  // Where the light's axis lands, in texels.
    float scale;  // Texels to a metre, or to a unit of tangent.
    float layer;

    // With room for the filter. A window of zeros holds nothing.
    bool holds(float2 place, float side) { return all(abs(place * scale + corner - 0.5 * side) < 0.5 * side - 8); }
};

struct Shadow
{
    float3 origin;
    float cube;  // 1 if the first window stands for six, one on each face.
    float3 right;
    float3 down;
    float2 depth_map;  // As in Camera.
};

struct ShadowNumbers
{
    float4 slack;  // Dotted with a position and 1: how far rounding can have moved it off its surface.
    float side;  // Of a map, in texels.
    Shadow shadows[MOST_SHADOWS];
    ShadowWindow windows[MOST_SHADOWS * WINDOWS];
};

// The faces of a cube are in the order +x, -x, +y, -y, +z, -z.
static const int FRONT_FACE = 4;

// A vector in the frame of one of them.
float3 on_face(float3 v, int face)
{
    let turned = face < 2 ? v.yzx : face < 4 ? v.zxy : v;
    return (face & 1) == 0 ? turned : turned * float3(-1, 1, -1);
}

int face_toward(float3 v)
{
    let size = abs(v);
    return size.x >= max(size.y, size.z) ? int(v.x < 0) : size.y >= size.z ? 2 + int(v.y < 0) : 4 + int(v.z < 0);
}

struct ShadowMaps
{
    ConstantBuffer<ShadowNumbers> numbers;
    DepthTexture2DArray maps;
    Texture2DArray tints;  // The optical depth of the glass before what `maps` holds.

    float3 tint(float2 place, int layer)
    {
        let first = floor(place - 0.5);
        var sum = float3(0);
        [ForceUnroll]
        for (int i = 0; i < 4; i++)
        {
            let texel = first + float2(i & 1, i >> 1);
            let weights = 1 - abs(place - 0.5 - texel);
            sum += weights.x * weights.y * tints.Load(int4(int2(texel), layer, 0)).rgb;
        }
        return exp(-sum);
    }

    // The share of 3x3 texels that are no nearer than z, under a quadratic B-spline. It is blended here
    // because comparison samplers round their weights, and each driver differently.
    float share_open(float2 place, int layer, float z)
    {
        let t = frac(place);
        float2 weights[3] = { 0.5 * (1 - t) * (1 - t), 0.5 + t * (1 - t), 0.5 * t * t };
        let first = int2(place) - 1;
        var sum = 0.0;
        [ForceUnroll]
        for (int i = 0; i < 9; i++)
        {
            let nearest = maps.Load(int4(first + int2(i % 3, i / 3), layer, 0));
            sum += nearest > z ? 0 : weights[i % 3].x * weights[i / 3].y;
        }
        return sum;
    }

    float3 unshadowed_share(int index, bool parallel, float3 position, float3 normal)
    {
        let shadow = numbers.shadows[index];
        let axes = float3x3(shadow.right, shadow.down, cross(shadow.right, shadow.down));
        let local = mul(axes, position - shadow.origin);
        // This is arithmetic because lavapipe 22 can crash on a branch that hangs on uniforms alone.
        let face = parallel ? FRONT_FACE : face_toward(local + float3(0, 0, 1e30 * (1 - shadow.cube)));
        let p = on_face(local, face);
        let n = on_face(mul(axes, normal), face);

        let side = numbers.side;
        var finest = 0;
        [ForceUnroll]
        for (int i = 1; i < WINDOWS; i++)
            finest = select(parallel && numbers.windows[index * WINDOWS + i].holds(p.xy, side), i, finest);
        let window = numbers.windows[index * WINDOWS + finest];

        // Step off the surface until no tap of the filter is under it. Taps lie up to 1.5 texels aside.
        let texel = (parallel ? 1 : p.z) / window.scale;
        let slack = abs(dot(numbers.slack, float4(position, 1)));
        // A little toward the light too, or rounding puts the foot of a wall under the floor.
        let lifted = p + n * (texel * (1 + abs(n.x) + abs(n.y)) + slack) - float3(0, 0, 0.125 * texel);
        let per_w = parallel ? 1 : 1 / max(lifted.z, 1e-30);
        let place = lifted.xy * (per_w * window.scale) + window.corner;
        let z = max((shadow.depth_map.x * lifted.z + shadow.depth_map.y) * per_w, 0);

        // Maps are fitted around all that can cast a shadow, so what they leave out is lit.
        let inside = clamp(place, 1.5, side - 1.5);
        let layer = int(window.layer + (parallel ? 0 : shadow.cube * face));
        var open = float3(share_open(inside, layer, z));
        // Glass itself is not tinted: it may lie before the rest of what the map sums.
        if (HAS_TINTS && !TRANSMITS)
            open *= tint(inside, layer);
        return all(place == inside) && (parallel || lifted.z > 0) ? open : 1;
    }
};
