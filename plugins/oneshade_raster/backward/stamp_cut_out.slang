// Stamps what a masked surface keeps.
import oneshade.scene.fragment;
import oneshade_raster.backward.stamps;

struct Stamped
{
    float4 stamp;
    Conditional<uint, CUTS_SAMPLES> kept : SV_Coverage;
};

[shader("vertex")]
Varyings vertex(VertexInput input, uint instance : SV_VulkanInstanceID) { return mesh_vertex(input, instance); }

[shader("fragment")]
Stamped fragment(Varyings varyings, bool front : SV_IsFrontFace)
{
    let described = Fragment(varyings, front).described();
    if (is_hole(described))
        discard;
    Stamped output;
    output.stamp = stamp_of(varyings.clip.z, or(varyings.id, 0u));
    output.kept = described.kept;
    return output;
}
