// Adds paths to a run of tiles.
import oneshade.checks;
import oneshade_path.jobs;
import oneshade_path.path;
import oneshade_path.pauses;

// A pixel starts no new path once it has visited this many records. That keeps a dispatch, and a thread's loops, short.
static const int MOST_EFFORT = 3000;

struct Film
{
    StructuredBuffer<Job> job;  // Not a fourth uniform buffer: see workarounds.slang.
    ConstantBuffer<Camera> camera;
    RWStructuredBuffer<Tally> tallies;
    RWStructuredBuffer<Guides> guides;
    Meter meter;
    Pauses pauses;
};

ParameterBlock<Film> film;

bool may_start(Path path, uint paths_left) { return and(paths_left > 0, path.effort < MOST_EFFORT); }

bool has_work(Path path, uint paths_left) { return or(and(path.is_busy(), path.effort < MOST_VISITS), may_start(path, paths_left)); }

[shader("compute")]
[numthreads(TILE * TILE, 1, 1)]
void compute(uint3 group : SV_GroupID, uint3 lane : SV_GroupThreadID)
{
    let job = film.job[0];
    let camera : Camera = film.camera;
    begin_tracing(camera);
    let tile = film.meter.place(group);
    let pixel = pixel_in_tile(tile, job.tiles_across, int(lane.x));
    debug_at(pixel);
    let slot = (tile % BUFFER_TILES) * TILE * TILE + int(lane.x);
    var tally = film.tallies[slot];
    if (tally.generation != job.generation)
        tally = Tally(float4(0), float3(0), 0, job.generation, 0);
    if (any(float2(pixel) >= camera.size) || tally.samples >= job.samples || tally.sweep == job.sweep)
        return;
    if (!film.meter.admits(group))
        return;

    // One loop serves all of the pixel's paths, so that a lane whose path ends does not wait for its neighbours.
    let seed = hashed(hashed(job.seed) + uint(pixel.y * 8192 + pixel.x));
    let last = min(job.samples, tally.samples + job.batch);
    var started = tally.samples;
    let beam = Beam(camera, pixel);
    var path = Path(camera, job.clamp, job.sky_shown != 0);
    if (GUIDED && tally.samples > 0)
        path.guides = film.guides[slot];
    let task = uint3(job.generation, job.sweep, tile);
    film.pauses.resume(task, lane.x, started, path);
    while (has_work(path, last - started))
    {
        let next = Departure(Sampler(seed, started), beam, job.jitter);
        started += uint(path.advance(next, may_start(path, last - started), job.last_bounce));
        if (PAUSES)
            break;
    }
    if (PAUSES && has_work(path, last - started))
    {
        film.pauses.pause(task, lane.x, started, path);
        film.meter.leave(group);
        return;
    }

    let paths = started - tally.samples;
    film.meter.finish(paths);
    film.meter.spend(path.effort - int(paths) - SHADING_EFFORT);
    film.tallies[slot] = Tally(tally.sum + marked(path.sum), tally.open + path.open, started, job.generation, job.sweep);
    if (GUIDED)
        film.guides[slot] = path.guides;
}
