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
    bool holds(float2 place, float side, float margin) { return all(abs(place * scale + corner - 0.5 * side) < 0.5 * side - 8 - margin * scale); }
};

struct Shadow
{
    float3 origin;
    float cube;  // 1 if the first window stands for six, one on each face.
    float3 right;
    float nearest;  // No caster is nearer to `origin`; for a parallel light, along it.
    float3 down;
    float2 depth_map;  // As in Camera.

    float3x3 axes() { return float3x3(right, down, cross(right, down)); }

    // A view that is no cube pushes the point far along its axis, and so needs no branch: see workarounds.slang.
    int face_of(float3 local, bool parallel) { return parallel ? FRONT_FACE : face_toward(local + float3(0, 0, 1e30 * (1 - cube))); }
};

// Where a point is in the maps. They are fitted around all that can cast a shadow, so what they leave out is lit.
struct MapPlace
{
    float2 texel;
    int layer;
    float z;
    bool is_mapped;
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

    // The finest that has a place, and `margin` metres around it.
    ShadowWindow window_at(int index, bool parallel, float2 place, float margin = 0)
    {
        var finest = 0;
        [ForceUnroll]
        for (int i = 1; i < WINDOWS; i++)
            finest = select(parallel && numbers.windows[index * WINDOWS + i].holds(place, numbers.side, margin), i, finest);
        return numbers.windows[index * WINDOWS + finest];
    }

    // The step off a surface that leaves no tap of the filter under it. Taps lie up to 1.5 texels aside.
    float3 lifted(float3 p, float3 n, float texel, float3 position)
    {
        let slack = abs(dot(numbers.slack, float4(position, 1)));
        // A little toward the light too, or rounding puts the foot of a wall under the floor.
        return p + n * (texel * (1 + abs(n.x) + abs(n.y)) + slack) - float3(0, 0, 0.125 * texel);
    }

    // `p` is in the frame of its face.
    static MapPlace place_of(Shadow shadow, ShadowWindow window, float side, bool parallel, int face, float3 p)
    {
        let per_w = parallel ? 1 : 1 / max(p.z, 1e-30);
        let place = p.xy * (per_w * window.scale) + window.corner;
        let z = max((shadow.depth_map.x * p.z + shadow.depth_map.y) * per_w, 0);
        let inside = clamp(place, 1.5, side - 1.5);
        let layer = int(window.layer + (parallel ? 0 : shadow.cube * face));
        return { inside, layer, z, all(place == inside) && (parallel || p.z > 0) };
    }

    // Glass itself is not tinted: it may lie before the rest of what the map sums.
    float3 tint_at(MapPlace place) { return HAS_TINTS && !TRANSMITS ? tint(place.texel, place.layer) : float3(1); }

    float3 unshadowed_share(int index, bool parallel, float3 position, float3 normal)
    {
        let shadow = numbers.shadows[index];
        let local = mul(shadow.axes(), position - shadow.origin);
        let face = shadow.face_of(local, parallel);
        let p = on_face(local, face);
        let n = on_face(mul(shadow.axes(), normal), face);
        let window = window_at(index, parallel, p.xy);
        let texel = (parallel ? 1 : p.z) / window.scale;
        let place = place_of(shadow, window, numbers.side, parallel, face, lifted(p, n, texel, position));
        let open = share_open(place.texel, place.layer, place.z) * tint_at(place);
        return place.is_mapped ? open : 1;
    }
};
