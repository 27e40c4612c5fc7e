// Draws the depth of what stops light only in places.
import oneshade.scene.fragment;
import oneshade_raster.shadows.glass;

[shader("vertex")]
Varyings vertex(VertexInput input, uint instance : SV_VulkanInstanceID) { return mesh_vertex(input, instance); }

[shader("fragment")]
void fragment(Varyings varyings, bool front : SV_IsFrontFace)
{
    let here = Fragment(varyings, front);
    let described = here.described();
    let share = straight_share(here, described, here.axes());
    if (is_hole(described) || max3(share) >= LEAST_SHARE)
        discard;
}
