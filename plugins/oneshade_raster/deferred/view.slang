__exported import oneshade_raster.deferred.gbuffer;

// The parameters of the pass `gbuffer`.
struct Gbuffer
{
    [Param(0, 0, 8)] float number;
};

// One channel, from the first sample of each pixel. Colours are in sRGB, and directions go from -1 to 1.
struct GBufferView<G : IGBuffer> : IPixelPass
{
    float number;
    G gbuffer;

    float4 shade(Pixel p)
    {
        let texel = gbuffer.at(p.xy, 0);
        return texel.material() == 0 ? float4(0) : float4(shown(texel, p.camera), 1);
    }

    float3 shown(Packed texel, Camera camera)
    {
        var s = Surface();
        texel.unpack_detail(s);
        switch (int(number))
        {
        case 0: return to_srgb(saturate(s.base_color));
        case 1: return float3(s.roughness);
        case 2: return float3(s.metallic);
        case 3: return 0.5 + 0.5 * unit(texel.axes(true).to_world(s.normal));
        case 4: return 0.5 + 0.5 * texel.axes(true).tangent;
        case 5: return float3(s.occlusion);
        case 6: return to_srgb(saturate(s.emission * camera.exposure));
        case 7: return float3((camera.far - camera.linear_depth(texel.z())) / (camera.far - camera.near));
        default: return float3((texel.material() * int3(97, 59, 163)) & 255) / 255;
        }
    }
};
