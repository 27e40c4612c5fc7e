// An environment's image, sampled from a table of equally likely slots. Each names a cell of the image, and bright
// cells have many. They follow a Hilbert curve, so numbers that are well spread give directions that are too.
import oneshade;

extern static const int SKY_LEVELS;
static const int SKY_SIDE = 1 << SKY_LEVELS;  // In cells.
static const int SLOT_BITS = 14;  // The table is small, so that it stays in the cache.
static const int SKY_SLOTS = 1 << SLOT_BITS;

struct SkyTable
{
    Texture2D<float> odds;  // The density of each cell, over uv.
    Integers slots;  // A cell's number, and in the low bits how many of its slots come before. Then `dim`.

    // The mean of r + g + b as they are packed, were all that is above the image's mean cut down to that.
    float dim() { return asfloat(slots[SKY_SLOTS]); }

    float odds_at(float2 uv) { return odds.Load(int3(clamp(int2(uv * SKY_SIDE), 0, SKY_SIDE - 1), 0)); }

    // A place, and its odds, from one of `parts` equal runs of the table. Their number is a power of two.
    float2 sample(float2 u, int part, int parts, out float cell_odds)
    {
        let along = u.x * (SKY_SLOTS / parts);
        let slot = slots[part * (SKY_SLOTS / parts) + int(along)];
        let cell = (slot >> int2(SLOT_BITS, SLOT_BITS + SKY_LEVELS)) & (SKY_SIDE - 1);
        cell_odds = odds.Load(int3(cell, 0));
        let across = ((slot & (SKY_SLOTS - 1)) + frac(along)) * (square(SKY_SIDE) / SKY_SLOTS) / cell_odds;
        // Kept off the cell's edges, so that rounding cannot carry it into a neighbour with other odds.
        return (float2(cell) + clamp(float2(across, u.y), 1e-4, 1 - 1e-4)) / SKY_SIDE;
    }
};

// From odds over uv to a density per steradian.
float sky_density(float odds, float3 direction) { return odds / (2 * PI * PI * max(length(direction.xz), 1e-6)); }
