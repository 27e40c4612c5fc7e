// What transmissive surfaces need of the scene behind them, beside its light: the colour that shows
// where it is empty, and the root of its depth as a share of the far plane's.
import oneshade.scene.backdrop;

float4 beyond(float4 background, float z, Camera camera)
{
    // Nothing, or the sky, is much further than anything.
    return float4(backdrop_color(background), z > 0 ? sqrt(max(camera.linear_depth(z) / camera.far, 0)) : 2);
}

struct BeyondOneSample : IPixelPass
{
    float4 background;
    DepthTexture2D z;

    float4 shade(Pixel p) { return beyond(background, z.Load(int3(p.uv * p.camera.size, 0)), p.camera); }
};

struct BeyondFourSamples : IPixelPass
{
    float4 background;
    DepthTexture2DMS z;

    float4 shade(Pixel p) { return beyond(background, z.Load(int2(p.uv * p.camera.size), 0), p.camera); }
};
