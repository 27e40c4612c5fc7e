// Draws the depth of what stops light everywhere, whatever its material.
import oneshade.scene.mesh;

[shader("vertex")]
float4 vertex(VertexInput input, uint instance : SV_VulkanInstanceID) : SV_Position
{
    return mesh_vertex(input, instance).clip;
}
