// Fills the layers of transmission.slang's Behind.
import oneshade.scene.backdrop;
__exported import oneshade.scene.samples;

// Weighs a pixel by whether a shell's `wall` is in it. Light from inside a shell has come through its other walls,
// so a blur must not reach past its outline.
struct Outline<D : ISamples>
{
    float outside;  // The weight of the other pixels.
    D wall;

    float weight(Pixel p)
    {
        var covered = 0.0;
        [ForceUnroll]
        for (int i = 0; i < D.COUNT; i++)
            covered += float(wall.load(int2(p.uv * p.camera.size), i).x > 0) / D.COUNT;
        // A pixel on the outline has light from outside too, so it counts for little.
        return lerp(outside, 1, square(square(covered)));
    }
};

struct Weights<D : ISamples> : IPixelPass
{
    Outline<D> outline;

    float4 shade(Pixel p) { return outline.weight(p); }
};

struct Weighted<D : ISamples, S : ISamples> : IPixelPass
{
    Outline<D> outline;
    S light;

    float4 shade(Pixel p) { return outline.weight(p) * mean(light, p.xy); }
};

// What transmissive surfaces need of the scene behind them, beside its light: the colour that shows
// where it is empty, and the weighted root of its depth as a share of the far plane's.
struct Beyond<D : ISamples> : IPixelPass
{
    float4 background;
    Outline<D> outline;
    D z;
    D next_wall;  // Hidden walls are not in `z`.

    float4 shade(Pixel p)
    {
        let xy = int2(p.uv * p.camera.size);
        let nearest = max(z.load(xy, 0), next_wall.load(xy, 0)).x;
        // Nothing, or the sky, is much further than anything.
        let root = nearest > 0 ? sqrt(max(p.camera.linear_depth(nearest) / p.camera.far, 0)) : 2;
        return float4(backdrop_color(background), root * outline.weight(p));
    }
};
