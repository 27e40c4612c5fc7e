// A band of the prefilter, run backward: each sample of a map hands its gradient to the texels that it gathered.
import oneshade.scene.sums;
import oneshade_raster.ambient.prefilter;

struct Scattering : ITexelSum
{
    SumWords sums;
    int2 extent;
    float4 gradient;

    [mutating]
    void add(int2 texel, float weight)
    {
        let all = int2(0, 3 * extent.x * extent.y);
        sums.add_texel(all, 3 * (texel.y * extent.x + texel.x), bool4(true, true, true, false), weight * gradient);
    }
};

struct BandBackward : IComputePass
{
    BandShape shape;
    Image gradient;  // In the unit of the sums.
    SumWords sums;

    void run(Pixel p)
    {
        var scattering = Scattering(sums, shape.extent, gradient[p.xy]);
        if (any(scattering.gradient != 0))
            shape.visit(p.xy, scattering);
    }
};
