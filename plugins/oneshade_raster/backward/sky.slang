// The gradients that lights get from being seen as the background.
import oneshade.tracking;
import oneshade_raster.ambient.sky;
import oneshade_raster.backward.deposits;

[shader("vertex")]
Varyings sky_vertex(uint index : SV_VulkanVertexID) { return sky_corner(index); }

[shader("fragment")]
void sky_backward(Varyings varyings, uint covered : SV_Coverage)  // Clipping may cut its triangle in two.
{
    let gradient = reverse.gradient(varyings.clip.xy, float4(0), covered);
    is_seen = any(gradient != 0);
    backward(varyings, gradient);
}
