// From a buffer of sums to its part of the images.
import oneshade.scene.backdrop;
import oneshade_path.film;

struct Film
{
    int first_tile;
    float4 background;
    ConstantBuffer<Camera> camera;
    ConstantBuffer<Job> job;
    StructuredBuffer<Tally> tallies;
    StructuredBuffer<Guides> guides;
    [format("rgba32f")] WTexture2D<float4> radiance;
    [format("rgba32f")] WTexture2D<float4> guide;
    [format("rgba32f")] WTexture2D<float4> tint;
    [format("rgba32f")] WTexture2D<float4> glow;
};

ParameterBlock<Film> film;

[shader("compute")]
[numthreads(TILE * TILE, 1, 1)]
void compute(uint3 group : SV_GroupID, uint3 lane : SV_GroupThreadID)
{
    let pixel = pixel_in_tile(film.first_tile + int(group.x), film.job.tiles_across, int(lane.x));
    let slot = group.x * TILE * TILE + lane.x;
    if (any(float2(pixel) >= film.camera.size))
        return;
    let tally = film.tallies[slot];
    let share = tally.generation == film.job.generation ? 1.0 / tally.samples : 0;
    // Counted down from 1, so that a covered pixel is exactly opaque.
    let coverage = share > 0 && tally.sum.a > 0 ? saturate(1 - (tally.samples - tally.sum.a) * share) : 0;
    let backdrop = backdrop_color(film.background);
    film.radiance.Store(pixel, over_backdrop(tally.sum.rgb * share, coverage, tally.open * share, backdrop, film.camera.exposure));
    if (GUIDED)
    {
        let sums = film.guides[slot];
        let depth = share > 0 ? sums.shape.w / max(sums.tint.a, 1) : 0;
        film.guide.Store(pixel, float4(unit(sums.shape.xyz), depth));
        film.tint.Store(pixel, sums.tint * share);
        film.glow.Store(pixel, sums.glow * share);
    }
}
