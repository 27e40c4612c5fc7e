// The order and the layers of transparent batches, for a frame that is replayed without Python.
// It follows order.py and layers.py, which cannot wait for the device in every frame.

struct Hull
{
    float3 centre;  // Of its box.
    float ball;  // The radius of a ball about that.
    float3 radii;
    float walls;  // As in `Hulls`, or 0 if it is not glass.

    bool is_glass() { return walls > 0; }
    bool is_shell() { return walls > 1; }
    bool holds(Hull other) { return all(abs(centre - other.centre) + 0.99 * other.radii <= radii); }

    // Glass hides what is drawn after it, so it goes by its near side.
    float nearness(Camera camera) { return dot(centre, camera.back) + (is_glass() ? dot(radii, abs(camera.back)) : 0); }

    // Whether its box reaches inside all four sides of the picture.
    bool is_seen(Camera camera)
    {
        var inside = float4(-1);
        for (int corner = 0; corner < 8; corner++)
        {
            let clip = camera.project(centre - camera.eye + radii * (2 * float3(corner & 1, corner >> 1 & 1, corner >> 2) - 1));
            inside = max(inside, clip.w * (1 + 2 / camera.size.xyxy) + float4(clip.xy, -clip.xy));
        }
        return all(inside >= 0);
    }
};

// A hull in a camera's frame.
struct Outline
{
    float3 centre;
    float ball;
    float2 low;  // The corners of a rectangle around it in the picture.
    float2 high;

    __init(Hull hull, Camera camera)
    {
        let turn = float3x3(camera.right, camera.up, camera.back);
        let radii = mul(abs(turn), hull.radii);
        centre = mul(turn, hull.centre - camera.eye);
        ball = hull.ball;
        let depths = camera.perspective > 0 ? max(float2(-radii.z, radii.z) - centre.z, 1e-18) : float2(1);
        low = min((centre.xy - radii.xy) / depths.x, (centre.xy - radii.xy) / depths.y);
        high = max((centre.xy + radii.xy) / depths.x, (centre.xy + radii.xy) / depths.y);
    }

    float angle() { return ball < length(centre) ? asin(ball / length(centre)) : PI; }

    bool overlaps(Outline other, Camera camera)
    {
        let apart = 2 * asin(min(distance(unit(centre), unit(other.centre)) / 2, 1));
        let balls_meet = camera.perspective > 0 ? apart < angle() + other.angle() : distance(centre.xy, other.centre.xy) < ball + other.ball;
        return balls_meet && all(low < other.high) && all(other.low < high);
    }
};

// Lists the batches in `order`, nearest first. It has a thread for each batch.
struct SortBatches : IComputePass
{
    int count;
    StructuredBuffer<Hull> hulls;
    RWStructuredBuffer<int> order;

    void run(Pixel p)
    {
        let own = hulls[p.xy.x].nearness(p.camera);
        var place = 0;
        for (int i = 0; i < count; i++)
        {
            let other = hulls[i].nearness(p.camera);
            place += int(other > own || (other == own && i > p.xy.x));
        }
        order[place] = p.xy.x;
    }
};

// What is drawn within a layer, in turn.
enum Phase { HiddenWalls, Shells, Copy, Rest, Count }

// Ranks each batch's hidden walls and its surface, and after all those each layer's copy. It has one thread.
struct RankBatches<let MOST_LAYERS : int, let MOST_COMPARED : int> : IComputePass
{
    int count;
    StructuredBuffer<Hull> hulls;
    RWStructuredBuffer<int> order;
    RWStructuredBuffer<int> ranks;

    int rank(int layer, Phase phase, int place) { return (layer * int(Phase.Count) + int(phase)) * count + place; }

    void run(Pixel p)
    {
        var seen = 0;
        var furthest_glass = -1;
        for (int i = 0; i < 2 * count + MOST_LAYERS; i++)
            ranks[i] = -1;
        for (int i = 0; i < count; i++)
            if (hulls[order[i]].is_seen(p.camera))
            {
                furthest_glass = hulls[order[i]].is_glass() ? seen : furthest_glass;
                order[seen++] = order[i];
            }

        int layers[MOST_COMPARED];
        let compared = min(seen, MOST_COMPARED);
        for (int i = 0; i < compared; i++)
        {
            var layer = i > furthest_glass ? 0 : MOST_LAYERS;
            let outline = Outline(hulls[order[i]], p.camera);
            for (int nearer = 0; nearer < i && layer > 1; nearer++)
                if (outline.overlaps(Outline(hulls[order[nearer]], p.camera), p.camera))
                    layer = clamp(layers[nearer] - int(hulls[order[nearer]].is_glass()), 1, layer);
            layers[i] = layer;
        }

        for (int i = 0; i < seen; i++)
        {
            let hull = hulls[order[i]];
            let layer = i < compared ? layers[i] : int(i <= furthest_glass);
            var first_held = layer;
            for (int other = 0; other < compared && hull.is_shell(); other++)
                first_held = hull.holds(hulls[order[other]]) ? min(first_held, layers[other]) : first_held;
            ranks[2 * order[i]] = rank(first_held, Phase.HiddenWalls, i);
            ranks[2 * order[i] + 1] = rank(layer, hull.is_shell() ? Phase.Shells : Phase.Rest, seen - 1 - i);
            if (hull.is_glass() && !hull.is_shell())
                ranks[2 * count + layer - 1] = rank(layer, Phase.Copy, 0);
        }
    }
};
