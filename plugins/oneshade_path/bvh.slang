// Rays against the hierarchy that hierarchy.py builds. STACK_SIZE is at least its depth.
//
// Nodes, triangles and instances are records of three texels in one array. A software driver runs rays in
// lockstep and both sides of every branch, so one loop with one fetch serves whichever a ray is at.
import oneshade;

extern static const int STACK_SIZE = 1;
extern static const bool HAS_INSTANCES = false;

// The low bits of a record's tag. The rest is a triangle's material, and a node's tag is zero.
static const uint FLAG_BITS = 8;
static const uint TRIANGLE = 1;
static const uint ONE_SIDED = 2;  // The camera does not see its back.
static const uint NO_BACK = 4;  // No ray does.
static const uint CUT_OUT = 8;  // Light may pass it, through holes or glass.
static const uint INSTANCE = 16;

static const int INSTANCE_ROWS = 4;  // Its transform, then its translation again and its object's id.

static const int MOST_VISITS = 1 << 20;  // A ray gives up here, before it can hang a GPU.

struct Ray
{
    float3 origin;
    float3 direction;
    float near;
    float far;

    // Two axes across it, if its direction is a unit vector (Duff et al. 2017).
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
    int record;  // Its own. The top of the hierarchy may hold a copy.
    int instances;  // How many share it. With none, its corners are in the world.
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

    uint tag() { return third.w; }

    Triangle triangle() { return { asfloat(first.xyz), asfloat(second.xyz), asfloat(third.xyz), int(first.w), int(second.w), tag() }; }

    // Of a node, or the root of an instance's mesh.
    uint first_child() { return first.w >> 3; }

    int instance() { return int(second.w); }

    // A ray in an instance's own space. Distances along it stay what they were.
    Ray within(Ray ray, Vectors instances)
    {
        let inverse = float3x3(asfloat(first.xyz), asfloat(second.xyz), asfloat(third.xyz));
        let translation = instances[INSTANCE_ROWS * instance() + 3].xyz;
        return { mul(inverse, ray.origin - translation), mul(inverse, ray.direction), ray.near, ray.far };
    }

    // The children whose boxes a ray enters, nearest first from the lowest two bits, under a leading 1.
    uint entered(Ray ray, float3 inverse, float far)
    {
        let step = asfloat(((second.w >> uint3(0, 10, 20)) & 1023) << 21) * inverse;
        let start = (asfloat(first.xyz) - ray.origin) * inverse;
        let fronts = select(inverse < 0, third.xyz, second.xyz);
        let backs = select(inverse < 0, second.xyz, third.xyz);

        // Distances are compared as integers, which is one instruction everywhere.
        var enter = int4(asint(ray.near));
        var leave = int4(asint(far));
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
    int instance;  // Zero for a triangle that is in the world.

    static Hit either(bool first, Hit a, Hit b)
    {
        return { select(first, a.record, b.record), select(first, a.distance, b.distance), select(first, a.instance, b.instance) };
    }

    // Becomes `other` if that is `real` and nearer, and says whether it did.
    [mutating]
    bool take(bool real, Hit other)
    {
        let nearer = and(real, other.distance < distance);
        this = either(nearer, other, this);
        return nearer;
    }
};

float3 either(bool first, float3 a, float3 b) { return select(bool3(first), a, b); }

// What to look for along a ray.
struct Search
{
    Ray ray;
    uint culled;  // The backs of triangles with any of these flags are not seen.
    bool shadow;  // Any hit will do, unless it may be cut out.
    bool wanted;
    float3 inverse;
    float2x3 across;

    __init(Ray ray, uint culled, bool shadow, bool wanted)
    {
        this.ray = ray;
        this.culled = culled;
        this.shadow = shadow;
        this.wanted = wanted;
        inverse = 1 / select(abs(ray.direction) < 1e-18, float3(1e-18), ray.direction);
        across = Ray(ray.origin, HAS_INSTANCES ? unit(ray.direction) : ray.direction, 0, 0).across();
    }

    // This search if `stays`, or else `other`.
    Search unless(bool stays, Search other)
    {
        var search = this;
        search.ray.origin = either(stays, ray.origin, other.ray.origin);
        search.ray.direction = either(stays, ray.direction, other.ray.direction);
        search.ray.near = select(stays, ray.near, other.ray.near);
        search.culled = select(stays, culled, other.culled);
        search.shadow = select(stays, shadow, other.shadow);
        search.inverse = either(stays, inverse, other.inverse);
        search.across = float2x3(either(stays, across[0], other.across[0]), either(stays, across[1], other.across[1]));
        return search;
    }

    Hit miss() { return { -1, ray.far, 0 }; }

    // Whether anything is left to look for, given an opaque hit or a miss.
    bool goes_past(Hit hit) { return and(wanted, or(!shadow, hit.record < 0)); }

    // Says whether the triangle ends the search.
    bool meet(Triangle triangle, int instance, inout Hit nearest)
    {
        let normal = triangle.perpendicular();
        let facing = dot(normal, ray.direction);
        let distance = dot(normal, triangle.a - ray.origin) / facing;
        let seen = or(facing < 0, and(facing > 0, (triangle.tag & culled) == 0));
        let crossed = and(triangle.is_crossed(ray.origin, across), distance > ray.near);
        let taken = nearest.take(and(seen, crossed), Hit(triangle.record, distance, instance));
        return and(taken, and(shadow, (triangle.tag & CUT_OUT) == 0));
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

// Goes on from the opaque hits that are `known`. Records from `first_shared` on are in their instances' space.
// Two searches run in one loop, so that a lane with a short first one need not wait to start its second.
Hits search_tree(Texture2D<uint4> records, Vectors instances, int first_shared, Search first, Search second, Hits known)
{
    let has_second = second.goes_past(known.second);
    var is_first = first.goes_past(known.first);
    var earlier = known.first;
    var nearest = Hit.either(is_first, known.first, known.second);
    var instance = 0;  // The last that was entered,
    var local = first.ray;  // and the ray within it.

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
        let outer = first.unless(is_first, second);
        let inside = HAS_INSTANCES && at >= first_shared;
        let ray = Ray(either(inside, local.origin, outer.ray.origin), either(inside, local.direction, outer.ray.direction), outer.ray.near, 0);
        let search = HAS_INSTANCES ? Search(ray, outer.culled, outer.shadow, true) : outer;

        let here = load_record(records, at);
        uint entered = 1;
        var ended = !or(is_first, has_second);
        if (here.tag() == 0)
            entered = here.entered(search.ray, search.inverse, nearest.distance);
        else if (HAS_INSTANCES && here.tag() == INSTANCE)
        {
            instance = here.instance();
            local = here.within(ray, instances);
            entered = 4;  // Its one child.
        }
        else
            ended = or(ended, search.meet(here.triangle(), select(inside, instance, 0), nearest));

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

        let over = or(ended, order == 1);
        if (and(over, !and(is_first, has_second)))
        {
            hits = { Hit.either(is_first, nearest, earlier), Hit.either(is_first, known.second, nearest), visited };
            break;
        }
        if (++visited == MOST_VISITS)
        {
            hits = { { -1, FAR_AWAY, 0 }, { -1, FAR_AWAY, 0 }, MOST_VISITS };
            break;
        }
        at = select(over, 0, int(siblings + (order & 3)));
        order = select(over, 1, order >> 2);
        height = select(over, 0, height);
        earlier = Hit.either(over, nearest, earlier);
        nearest = Hit.either(over, known.second, nearest);
        is_first = and(is_first, !over);
    }
    return hits;
}
