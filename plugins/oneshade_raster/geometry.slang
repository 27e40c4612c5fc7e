// Draws the outputs that need no light.
import oneshade.scene.fragment;
import oneshade_raster.targets;

[shader("vertex")]
Varyings vertex(VertexInput input, uint instance : SV_VulkanInstanceID) { return mesh_vertex(input, instance); }

[shader("fragment")]
Targets fragment(Varyings varyings, bool front : SV_IsFrontFace)
{
    let here = Fragment(varyings, front);
    debug_mute(true);  // It speaks as it is lit.
    let described = here.described();
    debug_mute(false);
    let normal = here.axes().shading_frame(described.surface).normal;
    let own = own_output<Shader>(here, described.surface);
    if (is_hole(described))
        discard;

    Targets targets;
    targets.set_geometry(Seen(described.surface, normal, here.camera().depth_of(varyings.offset), or(varyings.id, 0u), own));
    return targets;
}
