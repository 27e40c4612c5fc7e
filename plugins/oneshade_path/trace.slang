// Adds paths to a run of tiles.
import oneshade.checks;
import oneshade_path.jobs;
import oneshade_path.path;

// A pixel starts no new path once it has visited this many records. That keeps a dispatch short, and
// lanes that share a loop under the 65535 turns after which llvmpipe silently ends it.
static const int MOST_EFFORT = 3000;

struct Film
{
    StructuredBuffer<Job> job;  // As a fourth uniform buffer, it would let a branch crash lavapipe 22.
    ConstantBuffer<Camera> camera;
    RWStructuredBuffer<Tally> tallies;
    RWStructuredBuffer<Guides> guides;
    Meter meter;
};

ParameterBlock<Film> film;

[shader("compute")]
[numthreads(TILE * TILE, 1, 1)]
void compute(uint3 group : SV_GroupID, uint3 lane : SV_GroupThreadID)
{
    let job = film.job[0];
    let camera : Camera = film.camera;
    begin_tracing(camera);
    let tile = film.meter.place(group);
    let pixel = pixel_in_tile(tile, job.tiles_across, int(lane.x));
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
    while (or(and(path.is_busy(), path.effort < MOST_VISITS), and(started < last, path.effort < MOST_EFFORT)))
    {
        let next = Departure(Sampler(seed, started), beam, job.jitter);
        started += uint(path.advance(next, and(started < last, path.effort < MOST_EFFORT), job.last_bounce));
    }

    let paths = started - tally.samples;
    film.meter.finish(paths);
    film.meter.spend(path.effort - int(paths) - SHADING_EFFORT);
    film.tallies[slot] = Tally(tally.sum + marked(path.sum), tally.open + path.open, started, job.generation, job.sweep);
    if (GUIDED)
        film.guides[slot] = path.guides;
}
