// Rays against the hierarchy that hierarchy.py builds. STACK_SIZE is at least its depth.
//
// Nodes, triangles and instances are records of three texels in one array. Neighbouring rays run in
// lockstep and wait for each other's branches, so one loop with one fetch serves whichever a ray is at.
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

static const int ROOT = 96;  // The records before it are for panels.slang.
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

    // How far it reaches from the origin, along each axis.
    float3 reach() { return larger(abs(a), larger(abs(b), abs(c))); }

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
    uint entered(Ray ray, float3 inverse, float far, int skipped)
    {
        let step = asfloat(((second.w >> uint3(0, 10, 20)) & 1023) << 21) * inverse;
        let start = (asfloat(first.xyz) - ray.origin) * inverse;
        let fronts = select(asint(inverse) < 0, third.xyz, second.xyz);
        let backs = select(asint(inverse) < 0, second.xyz, third.xyz);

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
        var keys = select(and(enter - 8 <= leave, skipped - int(first_child()) != int4(0, 1, 2, 3)), (enter & ~3) | int4(0, 1, 2, 3), int4(missed));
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

// `max` and `min`, for numbers of which only the positive ones matter. Unlike floats, integers need no
// instructions that look for NaN.
float3 larger(float3 a, float3 b) { return asfloat(max(asint(a), asint(b))); }

float largest(float3 x) { return asfloat(max(asint(x.x), max(asint(x.y), asint(x.z)))); }

float least(float3 x) { return asfloat(min(asint(x.x), min(asint(x.y), asint(x.z)))); }

// What to look for along a ray.
struct Search
{
    Ray ray;
    uint culled;  // The backs of triangles with any of these flags are not seen.
    bool shadow;  // Any hit will do, unless it may be cut out.
    bool wanted;
    int skipped;  // A record that need not be visited.
    float3 inverse;
    float2x3 across;

    __init(Ray ray, uint culled, bool shadow, bool wanted, int skipped = -1)
    {
        this.ray = ray;
        this.culled = culled;
        this.shadow = shadow;
        this.wanted = wanted;
        this.skipped = skipped;
        // The sign comes last, or LLVM would move the division past `either`, into the loop.
        inverse = asfloat(asuint(1 / max(abs(ray.direction), 1e-18)) | (asuint(ray.direction) & 0x80000000));
        across = Ray(ray.origin, HAS_INSTANCES ? unit(ray.direction) : ray.direction, 0, 0).across();
    }

    Hit miss() { return { -1, ray.far, 0 }; }

    // Whether anything is left to look for, given an opaque hit or a miss.
    bool goes_past(Hit hit) { return and(wanted, or(!shadow, hit.record < 0)); }

    static Search either(bool first, Search a, Search b)
    {
        var search = b;
        search.ray.origin = ::either(first, a.ray.origin, b.ray.origin);
        search.ray.direction = ::either(first, a.ray.direction, b.ray.direction);
        search.ray.near = select(first, a.ray.near, b.ray.near);
        search.skipped = select(first, a.skipped, b.skipped);
        search.culled = select(first, a.culled, b.culled);
        search.inverse = ::either(first, a.inverse, b.inverse);
        search.across = float2x3(::either(first, a.across[0], b.across[0]), ::either(first, a.across[1], b.across[1]));
        return search;
    }

    // Whether the ray meets a triangle before `far`, and where.
    bool meets(Triangle triangle, float far, out float distance)
    {
        let normal = triangle.perpendicular();
        let facing = dot(normal, ray.direction);
        distance = dot(normal, triangle.a - ray.origin) / facing;
        let seen = or(facing < 0, and(facing > 0, (triangle.tag & culled) == 0));
        return and(and(seen, triangle.is_crossed(ray.origin, across)), and(distance > ray.near, distance < far));
    }
};

// Up to three searches that one lane makes in a row, so that it need not wait for other lanes between them.
struct Searches
{
    Search shadow;  // Nothing lets it through.
    Search main;
    Search spare;  // It is made only if the main one finds nothing.
};

struct Hits
{
    bool blocked;  // The shadow ray.
    Hit nearest;  // What the main search found,
    bool is_spare;  // or else the spare one.
    int visited;  // How many records.
};

Record load_record(Texture2D<uint4> records, int index)
{
    let at = array_texel(index) * int3(3, 1, 0);
    // The ends first: where they lie in two lines of a processor's cache, it then waits for both at once.
    let first = records.Load(at);
    let third = records.Load(at + int3(2, 0, 0));
    return { first, records.Load(at + int3(1, 0, 0)), third };
}

// A ray's way through the hierarchy, depth first.
struct Walk
{
    int at;
    int height;
    uint stack[STACK_SIZE];  // For each level, the siblings still to visit: where they start, and their order.

    // Goes to the first of the children that were `entered`, or else to the next record that waits.
    [mutating]
    void step(uint first_child, uint entered)
    {
        let descends = entered > 1;
        let waiting = stack[height];
        let siblings = select(descends, first_child, waiting >> 7);
        let order = select(descends, entered, waiting & 127);
        at = int(siblings + (order & 3));
        height += int(descends);
        stack[height] = (siblings << 7) | (order >> 2);
        height -= int(order < 8);
    }
};

// Goes on from the opaque hits that are `known`, and the spare search from `known_spare`.
// Records from `first_shared` on are in their instances' space.
Hits search_tree(Texture2D<uint4> records, Vectors instances, int first_shared, Searches searches, Hits known, Hit known_spare)
{
    let main = searches.main;
    let has_main = main.goes_past(known.nearest);
    var in_shadow = and(searches.shadow.wanted, !known.blocked);
    var hits = known;
    hits.is_spare = and(searches.spare.wanted, !or(in_shadow, has_main));
    hits.nearest = Hit.either(hits.is_spare, known_spare, known.nearest);
    let is_idle = !or(or(in_shadow, has_main), hits.is_spare);
    var instance = 0;  // The last that was entered,
    var local = main.ray;  // and the ray within it.
    Walk walk;
    walk.at = ROOT;
    walk.height = 0;
    walk.stack[0] = 0;

    // It is left by two ways, for the reason given in the library's workarounds.slang.
    while (true)
    {
        let outer = Search.either(in_shadow, searches.shadow, Search.either(hits.is_spare, searches.spare, main));
        let far = select(in_shadow, searches.shadow.ray.far, hits.nearest.distance);
        let inside = HAS_INSTANCES && walk.at >= first_shared;
        let ray = Ray(either(inside, local.origin, outer.ray.origin), either(inside, local.direction, outer.ray.direction), outer.ray.near, 0);
        let search = HAS_INSTANCES ? Search(ray, outer.culled, false, true) : outer;

        let here = load_record(records, walk.at);
        uint entered = 1;
        var met = false;
        var distance = 0.0;
        if (here.tag() == 0)
            entered = here.entered(search.ray, search.inverse, far, search.skipped);
        else if (HAS_INSTANCES && here.tag() == INSTANCE)
        {
            instance = here.instance();
            local = here.within(ray, instances);
            entered = 4;  // Its one child.
        }
        else
            met = search.meets(here.triangle(), far, distance);

        hits.blocked = or(hits.blocked, and(met, in_shadow));
        hits.nearest = Hit.either(and(met, !in_shadow), Hit(walk.at, distance, select(inside, instance, 0)), hits.nearest);
        let stopped = and(met, or(in_shadow, and(main.shadow, (here.tag() & CUT_OUT) == 0)));
        let over = or(or(stopped, is_idle), and(entered == 1, walk.height == 0));
        let main_is_next = and(in_shadow, has_main);
        let spare_is_next = and(and(searches.spare.wanted, hits.nearest.record < 0), !or(main_is_next, hits.is_spare));
        if (and(over, !or(main_is_next, spare_is_next)))
            break;
        if (++hits.visited >= MOST_VISITS)
        {
            hits.nearest.record = -1;
            break;
        }
        walk.step(here.first_child(), entered);
        walk.at = select(over, ROOT, walk.at);
        walk.height = select(over, 0, walk.height);
        in_shadow = and(in_shadow, !over);
        hits.nearest = Hit.either(and(over, spare_is_next), known_spare, hits.nearest);
        hits.is_spare = or(hits.is_spare, and(over, spare_is_next));
    }
    return hits;
}
