"""Temporal accumulation: averages each frame with those before it, following what moves.

With `pipeline="path"`, a few `samples` and a new `seed` for each frame, noise fades as an animation plays.
"""

import oneshade as osh

SOURCE = """
// Where a pixel's surface was in the last frame.
float2 earlier_uv(Pixel p, float2 velocity) { return p.uv - velocity / p.camera.size; }

// How many frames in a row have seen this surface, and which object it is.
struct Age : IPixelPass {
    float frames;
    Image velocity;
    IdImage object_id;
    [Previous("age")] Image last;

    float4 shade(Pixel p) {
        let uv = earlier_uv(p, velocity[p.xy].xy);
        let before = last[int2(uv * p.camera.size)];
        let same = all(uv == saturate(uv)) && before.y == object_id[p.xy];
        return float4(min(select(same, before.x + 1, 1.0), frames), object_id[p.xy], 0, 1);
    }
};

struct Accumulate : IPixelPass {
    [Param(16, 1, 4096)] float frames;  // So many are averaged evenly. After that, the oldest fade.
    Image radiance, velocity, age;
    [Previous("radiance")] Image last;

    float4 shade(Pixel p) {
        return lerp(radiance[p.xy], last.sample(earlier_uv(p, velocity[p.xy].xy)), 1 - 1 / age[p.xy].x);
    }
};"""


@osh.hookimpl
def oneshade_passes():
    steps = [osh.PassStep("Age", writes="age")]
    return [osh.PassType("accumulate", SOURCE, before=steps, summary="Averages frames over time.")]
