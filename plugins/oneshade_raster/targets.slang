// What a raster pass writes, in the order of its attachments: light in one encoding, then geometry.
import oneshade;
import oneshade.checks;
import oneshade.scene.filtering;
import oneshade.workarounds;
__exported import oneshade.scene.outputs;

extern static const bool WRITES_COLOR = false;
extern static const bool WRITES_DISPLAYED = false;
extern static const bool WRITES_RADIANCE = false;
extern static const bool WRITES_SAMPLES = false;
extern static const bool WRITES_WIDE_SAMPLES = false;
extern static const bool WRITES_FLOATS = false;  // Any of those, but for a packed or a displayed colour.

struct NoTonemap : ITonemap
{
    static float3 apply(float3 radiance) { return radiance; }
};

extern struct Tonemap : ITonemap = NoTonemap;

struct Targets
{
    Conditional<uint, PACKED_COLOR> packed;
    Conditional<uint4, WRITES_DISPLAYED> displayed;
    Conditional<float4, WRITES_FLOATS> light;
    Conditional<float4, WRITES_WIDE_SAMPLES> excess;
    Conditional<float4, WRITES_OUTPUT0> output0;
    Conditional<float4, WRITES_OUTPUT1> output1;
    Conditional<float4, WRITES_OUTPUT2> output2;
    Conditional<uint, WRITES_OBJECT_ID> object_id;
    Conditional<uint, CUTS_SAMPLES> kept : SV_Coverage;

    [mutating]
    void set_geometry(Seen seen)
    {
        output0 = Output0.of(seen);
        output1 = Output1.of(seen);
        output2 = Output2.of(seen);
        object_id = seen.object_id;
    }
};

// Targets that hold this light, and no geometry. `radiance` is premultiplied by `coverage` already.
Targets lit(float3 radiance, float opacity, float exposure, float coverage = 1)
{
    let exposed = exposure * radiance;
    let shown = displayed<Tonemap>(exposed);
    let wide = WideLight.of(exposed);
    Targets targets;
    targets.packed = packed_color(float4(to_srgb(shown), 1));
    targets.displayed = uint4(int4(float4(shown, 1) * DISPLAYED_ONE + 0.5));
    if (WRITES_COLOR)
        targets.light = float4(to_srgb(shown), 1);
    else if (WRITES_RADIANCE)
        targets.light = marked(float4(max(radiance, 0), 1));
    else
        targets.light = marked(opacity * float4(WRITES_SAMPLES ? clamp(exposed, 0, MAX_HALF) : wide.fine, coverage));
    targets.excess = opacity * float4(wide.excess, coverage);
    targets.kept = ~0u;
    targets.set_geometry(Seen(Surface(), float3(0), 0, 0));
    return targets;
}
