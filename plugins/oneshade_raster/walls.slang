// Depth peeling (Everitt 2001): draws the depth of the next wall of thin glass, before the scene and behind the last wall.
import oneshade.scene.fragment;
import oneshade.scene.samples;

extern struct Depths : ISamples;
extern static const bool IS_NEAREST;  // There is no last wall.

struct Peeling
{
    Depths scene;
    Depths last;
};

ParameterBlock<Peeling> peeling;

// In WGSL, Slang makes a colour of a bare `uint`, whatever its semantic.
struct Peeled
{
    uint kept : SV_Coverage;
};

[shader("vertex")]
Varyings vertex(VertexInput input, uint instance : SV_VulkanInstanceID) { return mesh_vertex(input, instance); }

[shader("fragment")]
Peeled fragment(Varyings varyings, bool front : SV_IsFrontFace)
{
    let xy = int2(varyings.clip.xy);
    let z = varyings.clip.z;
    // A driver may give the depth at the pixel's centre or at one sample, and the others lie up to 3/4 of a pixel from that.
    let slack = (Depths.COUNT > 1 ? 0.8 : 0.05) * fwidth(z) + 1e-6 * z;
    var kept = 0u;
    [ForceUnroll]
    for (int i = 0; i < Depths.COUNT; i++)
        kept |= uint(and(z - slack > peeling.scene.load(xy, i).x, IS_NEAREST || z + slack < peeling.last.load(xy, i).x)) << i;
    if (MASKED)
    {
        debug_mute(true);
        let described = Fragment(varyings, front).described();
        kept &= CUTS_SAMPLES ? described.kept : select(is_hole(described), 0u, ~0u);
    }
    if (kept == 0)
        discard;
    return { kept };
}
