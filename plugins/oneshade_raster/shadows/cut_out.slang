// Draws the depth of what stops light only in places.
import oneshade.scene.fragment;

[shader("vertex")]
Varyings vertex(VertexInput input, uint instance : SV_VulkanInstanceID) { return mesh_vertex(input, instance); }

[shader("fragment")]
void fragment(Varyings varyings, bool front : SV_IsFrontFace)
{
    let described = Fragment(varyings, front).described();
    if (is_hole(described) || described.surface.transmission * (1 - described.surface.metallic) > 0.5)
        discard;
}
