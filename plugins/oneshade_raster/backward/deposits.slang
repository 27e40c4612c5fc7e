// What surfaces and the sky share in a backward pass: the gradient of radiance, and where those of lights go.
import oneshade.scene.samples;
import oneshade.scene.sums;
import oneshade_raster.lighting;
__exported import oneshade_raster.backward.stamps;

extern struct Stamps : ISamples;

struct Reverse
{
    Sums sums;
    Lighting lighting;
    Stamps stamps;
    Texture2D<float4> d_radiance;

    // The gradient of a fragment's radiance: its pixel's, times the share of samples that it `covered` and stamped.
    float3 gradient(float2 pixel, float4 stamp, uint covered)
    {
        var count = 0;
        [ForceUnroll]
        for (int i = 0; i < Stamps.COUNT; i++)
            count += int(and(all(stamps.load(int2(pixel), i) == stamp), Stamps.COUNT == 1 || (covered >> i & 1) != 0));
        return float(count) / Stamps.COUNT * d_radiance.Load(int3(int2(pixel), 0)).rgb;
    }
};

ParameterBlock<Reverse> reverse;

// A hidden fragment runs too, as its neighbours need its coordinates. It deposits nothing, not even a NaN.
static bool is_seen = false;

float4 if_seen(float4 gradient) { return select(bool4(is_seen), gradient, float4(0)); }

void deposit_light(float4 value, int first_row, int row, float4 gradient) { reverse.sums.add_light(first_row, row, if_seen(gradient)); }

void deposit_environment(float4 value, float4 gradient) { reverse.sums.add_environment(if_seen(gradient)); }

void deposit_cell(float4 value, int index, float4 gradient) { reverse.sums.add_cell(index, if_seen(gradient)); }

void deposit_blend(int part, int level, int4 texels, float4 shares, float4 gradient) { reverse.sums.add_blend(part, level, texels, shares, if_seen(gradient)); }

void overran()
{
    if (is_seen)
        reverse.sums.overran();
}
