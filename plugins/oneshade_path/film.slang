// Where paths add up. The picture is cut into square tiles, and a run of tiles shares a buffer.

extern static const bool GUIDED = false;  // The denoiser's guides are summed too.
static const int TILE = 8;
static const int BUFFER_TILES = 1 << 15;
static const int PAUSED_TILES = 256, PAUSED_BYTES = 1024;  // See pauses.slang.

struct Tally
{
    float4 sum;
    float3 open;  // As in Path.
    uint samples;
    uint generation;  // Which picture it belongs to. A tally from an earlier one counts as empty.
    uint sweep;  // The last sweep over the picture that added to it.
};

// Sums of what the camera's rays met first, for the denoiser.
struct Guides
{
    float4 shape;  // The normal and the depth.
    float4 tint;  // The albedo, and 1.
    float4 glow;  // Light that came straight from an emitter or the sky.
};

struct Job
{
    uint generation;
    uint seed;
    int tiles_across;
    uint sweep;
    uint samples;  // That each pixel should have when the job is done.
    uint batch;  // The most that it may add.
    int last_bounce;
    float clamp;
    float jitter;
    uint sky_shown;
};

int2 pixel_in_tile(int tile, int tiles_across, int lane)
{
    // Lanes that run in lockstep make up squares.
    let within = int2((lane & 1) | ((lane >> 1) & 6), ((lane >> 1) & 1) | ((lane >> 3) & 6));
    return int2(tile % tiles_across, tile / tiles_across) * TILE + within;
}
