// Triangles so large that most rays would visit them. Testing a few from uniforms is cheaper than finding them in
// the hierarchy. They are never cut out, and only the camera culls them.
import oneshade;
import oneshade_path.bvh;

// A triangle, or two that make a parallelogram. It has two records: where u + v is negative, and the other.
struct Panel
{
    float4 plane;  // Its normal, and its distance from the origin.
    float4 u;  // These take a point to coordinates that run from -1 to 1.
    float4 v;
    float2 limits;  // The largest cosine at which the camera sees it, and the largest u + v.

    void meet(Search search, int first_record, inout Hit nearest)
    {
        let ray = search.ray;
        let facing = dot(plane.xyz, ray.direction);
        let distance = (plane.w - dot(plane.xyz, ray.origin)) / facing;
        let point = ray.origin + distance * ray.direction;
        let place = float2(dot(u.xyz, point) + u.w, dot(v.xyz, point) + v.w);
        let seen = or(facing < limits.x, (search.culled & ONE_SIDED) == 0);
        let inside = and(all(abs(place) <= 1), place.x + place.y <= limits.y);
        let record = first_record + int(place.x + place.y > 0);
        nearest.take(and(and(seen, inside), distance > ray.near), Hit(record, distance, 0));
    }
};

// Panels that are faces of one parallelepiped, such as a room's or a crate's. Each of its six faces has two records.
struct Box
{
    float3x3 axes;  // Along each, the high face is 1 beyond the low one.
    float3 low;
    uint solid;  // A bit for each face that stops a ray which enters, and 8 bits up, one which leaves.
    float3 high;
    uint seen;  // The same, for the camera.
    uint flipped;  // A bit for each face whose triangles meet where u + v is 1, rather than where u equals v.

    void meet(Search search, int first_record, inout Hit nearest)
    {
        let ray = search.ray;
        let start = mul(axes, ray.origin);
        let heading = mul(axes, ray.direction) + 1e-30;
        let inverse = 1 / heading;
        let entries = (select(heading < 0, high, low) - start) * inverse;
        let exits = (select(heading < 0, low, high) - start) * inverse;
        let entry = largest(entries);
        let exit = least(exits);

        let fronts = uint3(0, 2, 4) + uint3(heading < 0);
        let way_in = select(entries.x == entry, fronts.x, select(entries.y == entry, fronts.y, fronts.z));
        let way_out = select(exits.x == exit, fronts.x, select(exits.y == exit, fronts.y, fronts.z)) ^ 9;
        let stops = select((search.culled & ONE_SIDED) == 0, solid, seen);
        let enters = and(entry > ray.near, has_bit(stops, way_in));
        let leaves = and(exit > ray.near, has_bit(stops, way_out));
        let distance = select(enters, entry, exit);

        let face = select(enters, way_in, way_out) & 7;
        let place = start - low + distance * heading;
        let uv = select(bool2(face < 2), place.yz, select(bool2(face < 4), place.zx, place.xy));
        let record = first_record + int(2 * face) + int(uv.x > select(has_bit(flipped, face), 1 - uv.y, uv.y));
        nearest.take(and(or(enters, leaves), entry <= exit * (1 + 1e-6)), Hit(record, distance, 0));
    }

    static bool has_bit(uint bits, uint place) { return ((bits >> place) & 1) != 0; }
};
