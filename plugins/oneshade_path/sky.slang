// An environment's image, sampled by walking down a quadtree of SKY_LEVELS (Clarberg et al. 2005).
import oneshade;

extern static const int SKY_LEVELS;
static const float ALMOST_ONE = 0.99999994;

struct SkyTree
{
    Texture2D<float> odds;  // The density of each leaf, over uv.
    Vectors splits;
};

// Per steradian, for the `direction` that lies at `uv`.
float sky_density(SkyTree tree, float2 uv, float3 direction)
{
    let side = 1 << SKY_LEVELS;
    let odds = tree.odds.Load(int3(clamp(int2(uv * side), 0, side - 1), 0));
    return odds / (2 * PI * PI * max(length(direction.xz), 1e-6));
}

// 0 with these odds, or else 1. What is left of `u` is uniform again.
int choose(inout float u, float odds)
{
    let first = u < odds;
    u = min(select(first, u, u - odds) / select(first, odds, 1 - odds), ALMOST_ONE);
    return int(!first);
}

float2 sample_sky(SkyTree tree, float2 uniform)
{
    var u = uniform;
    var cell = int2(0);
    [ForceUnroll]
    for (int level = 0; level < SKY_LEVELS; level++)
    {
        let split = tree.splits[((1 << (2 * level)) - 1) / 3 + (cell.y << level) + cell.x];
        let column = choose(u.x, split.x);
        cell = 2 * cell + int2(column, choose(u.y, select(column == 0, split.y, split.z)));
    }
    // Kept off the cell's edges, so that rounding cannot carry it into a neighbour with other odds.
    return (float2(cell) + clamp(u, 1e-4, 1 - 1e-4)) / (1 << SKY_LEVELS);
}
