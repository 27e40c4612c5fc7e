// Rays against the hierarchy that bvh.py builds. STACK_SIZE is at least its depth.
//
// Nodes and triangles are records of three texels in one array. A software driver runs rays in
// lockstep and both sides of every branch, so one loop with one fetch serves whichever a ray is at.
import oneshade;

extern static const int STACK_SIZE = 1;

// The low bits of a triangle's tag. The rest is its material.
static const uint FLAG_BITS = 8;
static const uint TRIANGLE = 1;
static const uint ONE_SIDED = 2;  // The camera does not see its back.
static const uint NO_BACK = 4;  // No ray does.
static const uint CUT_OUT = 8;  // Light may pass it, through holes or glass.

static const int MOST_VISITS = 1 << 20;  // A ray gives up here, before it can hang a GPU.

struct Ray
{
    float3 origin;
    float3 direction;
    float near;
    float far;

    // Two axes across it (Duff et al. 2017).
    float2x3 across()
    {
        let d = direction;
        let side = select(d.z < 0, -1.0, 1.0);
        let a = -1 / (side + d.z);
        let b = d.x * d.y * a;
        return float2x3(float3(1 + side * d.x * d.x * a, side * b, -side * d.x), float3(b, side + d.y * d.y * a, -d.y));
    }
};

struct Triangle
{
    float3 a;
    float3 b;
    float3 c;
    uint object_id;
    uint tag;

    // Toward the front, and twice the area long.
    float3 perpendicular() { return cross(b - a, c - a); }

    float3 at(float3 weights) { return a + weights.y * (b - a) + weights.z * (c - a); }

    // The corners as seen along a ray, which is at zero: a row of their x, and one of their y.
    float2x3 seen_along(float3 origin, float2x3 across)
    {
        return transpose(float3x2(mul(across, a - origin), mul(across, b - origin), mul(across, c - origin)));
    }

    // Barycentric weights, up to a factor.
    float3 weights(float3 origin, float2x3 across)
    {
        let seen = seen_along(origin, across);
        return seen[0].yzx * seen[1].zxy - seen[1].yzx * seen[0].zxy;
    }

    // Whether the weights have one sign. Neighbours get the same two products for their shared edge, so no ray
    // slips between them (Woop et al. 2013). The products are compared, not subtracted: a fused multiply-add
    // would round only one of them, and in each neighbour the other.
    bool is_crossed(float3 origin, float2x3 across)
    {
        let seen = seen_along(origin, across);
        let left = seen[0].yzx * seen[1].zxy;
        let right = seen[1].yzx * seen[0].zxy;
        return or(all(left >= right), all(left <= right));
    }
};

struct Record
{
    uint4 first;
    uint4 second;
    uint4 third;

    Triangle triangle() { return { asfloat(first.xyz), asfloat(second.xyz), asfloat(third.xyz), first.w, third.w }; }

    uint first_child() { return first.w >> 3; }

    // The children whose boxes a ray enters, nearest first from the lowest two bits, under a leading 1.
    uint entered(Ray ray, float3 inverse)
    {
        let step = asfloat(((second.w >> uint3(0, 10, 20)) & 1023) << 21) * inverse;
        let start = (asfloat(first.xyz) - ray.origin) * inverse;
        let fronts = select(inverse < 0, third.xyz, second.xyz);
        let backs = select(inverse < 0, second.xyz, third.xyz);

        // Distances are compared as integers, which is one instruction everywhere.
        var enter = int4(asint(ray.near));
        var leave = int4(asint(ray.far));
        [ForceUnroll]
        for (int axis = 0; axis < 3; axis++)
        {
            enter = max(enter, asint(bytes(fronts[axis]) * step[axis] + start[axis]));
            leave = min(leave, asint(bytes(backs[axis]) * step[axis] + start[axis]));
        }
        let missed = 0x7fffffff;
        var keys = select(enter - 8 <= leave, (enter & ~3) | int4(0, 1, 2, 3), int4(missed));
        keys.zw = select(int2(2, 3) < int(first.w & 7), keys.zw, int2(missed));

        keys = int4(min(keys.xz, keys.yw), max(keys.xz, keys.yw));
        keys = int4(min(keys.xz, keys.yw), max(keys.xz, keys.yw));
        keys.yz = int2(min(keys.y, keys.z), max(keys.y, keys.z));
        var order = 1;
        [ForceUnroll]
        for (int i = 3; i >= 0; i--)
            order = select(keys[i] == missed, 1, (order << 2) | (keys[i] & 3));
        return uint(order);
    }

    static float4 bytes(uint word) { return float4(int4((word >> uint4(0, 8, 16, 24)) & 255)); }
};

struct Hit
{
    int record;  // Negative for a miss.
    float distance;
};

// One ray's way through the hierarchy. Its nearest hit so far is at `ray.far`.
struct Search
{
    Ray ray;
    uint culled;  // The backs of triangles with any of these flags are not seen.
    bool shadow;  // Any hit will do, unless it may be cut out.
    bool open;  // There is something left to look for.
    int found;
    float3 inverse;
    float2x3 across;

    __init(Ray ray, uint culled, bool shadow, bool open)
    {
        this.ray = ray;
        this.culled = culled;
        this.shadow = shadow;
        this.open = open;
        found = -1;
        inverse = 1 / select(abs(ray.direction) < 1e-18, float3(1e-18), ray.direction);
        across = ray.across();
    }

    Hit hit() { return { found, ray.far }; }

    [mutating]
    void meet(Triangle triangle, int record)
    {
        let normal = triangle.perpendicular();
        let facing = dot(normal, ray.direction);
        let seen = or(facing < 0, and(facing > 0, (triangle.tag & culled) == 0));
        let inside = triangle.is_crossed(ray.origin, across);
        take(and(seen, inside), dot(normal, triangle.a - ray.origin) / facing, record, (triangle.tag & CUT_OUT) == 0);
    }

    [mutating]
    void take(bool inside, float distance, int record, bool opaque)
    {
        let nearer = and(inside, and(distance > ray.near, distance < ray.far));
        ray.far = select(nearer, distance, ray.far);
        found = select(nearer, record, found);
        open = and(open, !and(nearer, and(shadow, opaque)));
    }
};

// What two searches found, and how many records they visited.
struct Hits
{
    Hit first;
    Hit second;
    int visited;
};

Record load_record(Texture2D<uint4> records, int index)
{
    let at = array_texel(index) * int3(3, 1, 0);
    return { records.Load(at), records.Load(at + int3(1, 0, 0)), records.Load(at + int3(2, 0, 0)) };
}

// Runs two searches in one loop, so that a lane with a short first one need not wait to start its second.
Hits search_tree(Texture2D<uint4> records, Search first, Search second)
{
    var search = first.open ? first : second;
    var is_first = first.open;
    var earlier = first.hit();

    // The siblings still to visit: where they start, and their order. The stack has those of higher levels.
    uint stack[STACK_SIZE];
    var height = 0;
    uint siblings = 0;
    uint order = 1;
    var at = 0;
    var visited = 1;

    // It is left by two ways, for the reason given in the library's workarounds.slang.
    Hits hits;
    while (true)
    {
        let here = load_record(records, at);
        uint entered = 1;
        if (here.triangle().tag == 0)
            entered = here.entered(search.ray, search.inverse);
        else
            search.meet(here.triangle(), at);

        if (entered > 1)
        {
            stack[height] = (siblings << 7) | order;
            height += int(order > 1);
            siblings = here.first_child();
            order = entered;
        }
        else if (and(order == 1, height > 0))
        {
            let popped = stack[--height];
            siblings = popped >> 7;
            order = popped & 127;
        }
        at = int(siblings + (order & 3));

        let over = or(!search.open, order == 1);
        if (and(over, !and(is_first, second.open)))
        {
            hits = { is_first ? search.hit() : earlier, is_first ? second.hit() : search.hit(), visited };
            break;
        }
        if (++visited == MOST_VISITS)
        {
            hits = { { -1, FAR_AWAY }, { -1, FAR_AWAY }, MOST_VISITS };
            break;
        }
        order >>= 2;
        if (over)
        {
            earlier = search.hit();
            search = second;
            is_first = false;
            at = height = 0;
            order = 1;
        }
    }
    return hits;
}
