// Stamps a surface that has no holes.
import oneshade.scene.mesh;
import oneshade_raster.backward.stamps;

[shader("vertex")]
Varyings vertex(VertexInput input, uint instance : SV_VulkanInstanceID) { return mesh_vertex(input, instance); }

[shader("fragment")]
float4 fragment(Varyings varyings) : SV_Target { return stamp_of(varyings.clip.z, or(varyings.id, 0u)); }
