// Adds up the optical depth of the glass that lies between a light and the first thing that stops it.
import oneshade;
import oneshade.scene.fragment;
import oneshade_raster.shadows.glass;

[shader("vertex")]
Varyings vertex(VertexInput input, uint instance : SV_VulkanInstanceID) { return mesh_vertex(input, instance); }

[shader("fragment")]
float4 fragment(Varyings varyings, bool front : SV_IsFrontFace) : SV_Target
{
    let here = Fragment(varyings, front);
    let described = here.described();
    let share = straight_share(here, described, here.axes());
    if (is_hole(described) || max3(share) < LEAST_SHARE)
        discard;
    return float4(-log(max(share, 1e-6)), 0);
}
