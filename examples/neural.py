"""A small network that learns a material:

oneshade fit orange.bsdf --plugin examples/neural.py --shading neural -p weights --steps 60
"""

import numpy as np

import oneshade as osh

NEURAL = """struct Neural : IBrdf {
    Table1D weights;

    // Four neurons. They take a texel for their biases, then one for each input.
    float4 neurons<let N : int>(float4 inputs[N], inout int next) {
        var sum = weights.load(next++);
        for (int i = 0; i < 4 * N; i++)
            sum += inputs[i / 4][i % 4] * weights.load(next++);
        return sum;
    }

    float3 eval(Surface s, float3 v, float3 l) {
        // They stay the same when v and l change places, so whatever it learns is reciprocal.
        let h = normalize(v + l);
        let off_peak = 0.7 * log(length(h.xy) + 0.02) + 1.3;
        // Few samples lie nearer to the horizon, and it would make up wild colours there.
        let c = max(float3(v.z, l.z, dot(h, l)), 0.35);
        float4 angles[1] = { float4(off_peak, 2 * c.z - 1, c.x * c.y, c.x + c.y - 1) };
        float4 first[3], second[3];
        var next = 0;
        for (int i = 0; i < 3; i++) first[i] = tanh(neurons(angles, next));
        for (int i = 0; i < 3; i++) second[i] = tanh(neurons(first, next));
        return exp(neurons(second, next).rgb - 3) * l.z;
    }
};"""

UNTRAINED = np.random.default_rng(0).normal(0, 0.3, (3 * 5 + 3 * 13 + 13, 4))


@osh.hookimpl
def oneshade_shading_modes():
    return [osh.ShadingType("neural", NEURAL, summary="A network to train.", tables={"weights": UNTRAINED})]
