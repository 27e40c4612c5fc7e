"""Sets the exposure from a histogram, in which the darkest and the brightest pixels have no say.

oneshade render cornell_box --plugin examples/auto_exposure.py --pass auto_exposure -o exposed.png
"""

import oneshade as osh

SOURCE = """
static const float DARKEST = -24;  // The first bin's luminance, in stops. Bins are half a stop apart.

struct Count : IComputePass {
    Image radiance;
    [Length(128)] RWStructuredBuffer<Atomic<uint>> bins;

    // A pixel has 32 votes, less what it does not cover. It splits them between its two nearest bins.
    void run(Pixel p) {
        let light = radiance[p.xy];
        let stops = log2(max(luminance(light.rgb), 1e-30) / max(light.a, 1e-6));
        let place = min(2 * (stops - DARKEST), 126);
        if (place < 0) return;
        let votes = round(32 * saturate(light.a) * float2(1 - frac(place), frac(place)));
        bins[int(place)].add(uint(votes.x));
        bins[int(place) + 1].add(uint(votes.y));
    }
};

struct Meter : IPixelPass {
    float speed;
    StructuredBuffer<uint> bins;
    [Previous("level")] Image last;

    // The mean of the votes from 20% to 90% of the way up, in stops. Alpha says that there is one.
    float4 shade(Pixel p) {
        float total = 0, below = 0, sum = 0;
        for (int i = 0; i < 128; i++) total += bins[i];
        if (total == 0) return last[p.xy];
        for (int i = 0; i < 128; i++) {
            let span = clamp(float2(below, below + bins[i]) / total, 0.2, 0.9);
            sum += (span.y - span.x) / 0.7 * (DARKEST + 0.5 * i);
            below += bins[i];
        }
        return float4(lerp(sum, last[p.xy].r, last[p.xy].a * (1 - speed)), 0, 0, 1);
    }
};

struct AutoExposure : IPixelPass {
    [Param(0.18, 0.01, 1)] float grey;  // What the metered level becomes.
    [Param(1, 0.01, 1)] float speed;  // How much of the way to a new level one frame goes.
    Image radiance, level;

    float4 shade(Pixel p) { return radiance[p.xy] * float4(float3(grey * exp2(-level[int2(0)].r)), 1); }
};"""


@osh.hookimpl
def oneshade_passes():
    steps = [osh.PassStep("Count"), osh.PassStep("Meter", writes="level", size=(1, 1))]
    return [osh.PassType("auto_exposure", SOURCE, before=steps, summary="Exposes by a histogram.")]
