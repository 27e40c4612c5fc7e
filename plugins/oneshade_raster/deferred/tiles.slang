// Finds where each shader has work. A discarded pixel can cost as much as a shaded one, so lighting
// is drawn only on the tiles that need it.
__exported import oneshade_raster.deferred.gbuffer;

// A pixel's samples, grouped into up to four surfaces that must each be lit.
struct Surfaces<G : IGBuffer> : IPixelPass
{
    int variant_mask;
    G gbuffer;

    float4 shade(Pixel p)
    {
        Packed samples[G.SAMPLES];
        var surface_of = int4(0);
        var surfaces = int4(0);
        var count = 0;
        [ForceUnroll]
        for (int i = 0; i < G.SAMPLES; i++)
            samples[i] = gbuffer.at(p.xy, i);
        [ForceUnroll]
        for (int i = 0; i < G.SAMPLES; i++)
        {
            let z = samples[i].z();
            // A gap in depth of two pixels' width is an edge.
            let edge = 4 * (p.camera.perspective * z - p.camera.depth_map.x) / (p.camera.scale.y * p.camera.size.y);
            surface_of[i] = samples[i].material() == 0 ? -1 : count;
            [ForceUnroll]
            for (int j = 0; j < G.SAMPLES; j++)
            {
                let alike = j < i && samples[i].resembles(samples[j], G.detailed());
                surface_of[i] = alike && abs(z - samples[j].z()) < edge ? surface_of[j] : surface_of[i];
            }
            count = max(count, surface_of[i] + 1);
            let bits = 1 << i | variant_bit(samples[i].material() & variant_mask);
            surfaces |= select(int4(0, 1, 2, 3) == surface_of[i], int4(bits), int4(0));
        }
        return float4(surfaces);
    }
};

// The union of a tile's surfaces.
struct Tiles<let TILE : int> : IPixelPass
{
    Image surfaces;

    float4 shade(Pixel p)
    {
        var found = int4(0);
        for (int y = 0; y < TILE; y++)
        {
            [ForceUnroll]
            for (int x = 0; x < TILE; x++)
                found |= int4(surfaces[p.xy * TILE + int2(x, y)]);
        }
        return float4(found);
    }
};
