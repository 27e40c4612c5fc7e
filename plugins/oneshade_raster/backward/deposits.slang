// What surfaces and the sky share in a backward pass: the gradient of radiance, and where those of lights go.
import oneshade.scene.sums;
import oneshade_raster.lighting;
__exported import oneshade_raster.backward.stamps;

extern struct Stamps : IStamps;

struct Reverse
{
    Sums sums;
    Lighting lighting;
    Stamps stamps;
    Texture2D<float4> d_radiance;

    // The gradient of a fragment's radiance: its pixel's, times its share of that.
    float3 gradient(float2 pixel, float4 stamp, uint covered)
    {
        return stamps.share(int2(pixel), stamp, covered) * d_radiance.Load(int3(int2(pixel), 0)).rgb;
    }
};

ParameterBlock<Reverse> reverse;

// A hidden fragment runs too, as its neighbours need its coordinates. It deposits nothing, not even a NaN.
static bool is_seen = false;

float4 if_seen(float4 gradient) { return select(bool4(is_seen), gradient, float4(0)); }

void deposit_light(float4 value, int first_row, int row, float4 gradient) { reverse.sums.add_light(first_row, row, if_seen(gradient)); }

void deposit_environment(float4 value, float4 gradient) { reverse.sums.add_environment(if_seen(gradient)); }

void deposit_cell(float4 value, int index, float4 gradient) { reverse.sums.add_cell(index, if_seen(gradient)); }

void overran()
{
    if (is_seen)
        reverse.sums.overran();
}
