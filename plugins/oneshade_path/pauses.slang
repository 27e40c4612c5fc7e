// Keeps a pixel's paths from one dispatch to the next, for materials whose loops leave a thread time for only one
// surface. Only a window of tiles is ever under way, so they share few records.
import oneshade_path.path;

extern static const bool PAUSES = false;

struct PausedPixel
{
    uint3 task;  // The generation, sweep and tile that it was paused in.
    uint started;
    Path path;
};

// WGSL allows no bool in a buffer.
struct PauseRecord
{
    uint4 words[PAUSED_BYTES / 16];
};

struct Pauses
{
    Conditional<RWStructuredBuffer<PauseRecord>, PAUSES> records;

    static uint place(uint tile, uint lane) { return tile % PAUSED_TILES * TILE * TILE + lane; }

    void pause(uint3 task, uint lane, uint started, Path path)
    {
        static_assert(sizeof(PausedPixel) <= PAUSED_BYTES, "A path has outgrown its record.");
        if (let buffer = records.get())
            buffer[place(task.z, lane)] = reinterpret<PauseRecord>(PausedPixel(task, started, path));
    }

    // Changes nothing unless the pixel was paused in this task.
    void resume(uint3 task, uint lane, inout uint started, inout Path path)
    {
        if (let buffer = records.get())
        {
            let paused = reinterpret<PausedPixel>(buffer[place(task.z, lane)]);
            if (all(paused.task == task))
            {
                started = paused.started;
                path = paused.path;
            }
        }
    }
};
