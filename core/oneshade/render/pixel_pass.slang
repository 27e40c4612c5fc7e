// Runs an IPixelPass over its target.
import oneshade.checks;
import oneshade.render.pass_host;

extern struct Pass : IPixelPass, IShielded;

ParameterBlock<Pass> pass;

[shader("vertex")]
float4 vertex(uint index : SV_VulkanVertexID) : SV_Position { return covering_triangle(index); }

float4 shaded(float4 position)
{
    let zero = int(opaque_zero(position.x));
    debug_at(int2(position.xy));
    Pass own = pass;
    own.add_zero(zero);
    return marked(own.shade(host.pixel(int2(position.xy), zero)));
}

[shader("fragment")]
float4 fragment(float4 position : SV_Position) : SV_Target { return shaded(position); }

[shader("fragment")]
uint packed(float4 position : SV_Position) : SV_Target { return packed_color(saturate(shaded(position))); }
