// A triangle so large that most rays would visit it, or two that make a parallelogram. Testing a few from
// uniforms is cheaper than finding them in the hierarchy. They are never cut out, and only the camera culls them.
import oneshade_path.bvh;

struct Panel
{
    float4 plane;  // Its normal, and its distance from the origin.
    float4 u;  // These take a point to coordinates that run from -1 to 1.
    float4 v;
    float2 limits;  // The largest cosine at which the camera sees it, and the largest u + v.
    int2 records;  // Of the triangle where u + v is negative, and of the other.

    void meet(Search search, inout Hit nearest)
    {
        let ray = search.ray;
        let facing = dot(plane.xyz, ray.direction);
        let distance = (plane.w - dot(plane.xyz, ray.origin)) / facing;
        let point = ray.origin + distance * ray.direction;
        let place = float2(dot(u.xyz, point) + u.w, dot(v.xyz, point) + v.w);
        let seen = or(facing < limits.x, (search.culled & ONE_SIDED) == 0);
        let inside = and(all(abs(place) <= 1), place.x + place.y <= limits.y);
        let record = select(place.x + place.y > 0, records.y, records.x);
        nearest.take(and(and(seen, inside), distance > ray.near), Hit(record, distance, 0));
    }
};
