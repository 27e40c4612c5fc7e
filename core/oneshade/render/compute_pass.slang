// Runs an IComputePass once for each pixel.
import oneshade.render.pass_host;

extern struct Pass : IComputePass, IShielded;

ParameterBlock<Pass> pass;

[shader("compute")]
[numthreads(8, 8, 1)]
void compute(uint3 thread : SV_DispatchThreadID)
{
    let zero = OPAQUE_ZERO ? int(thread.z) : 0;
    debug_at(int2(thread.xy));
    Pass own = pass;
    own.add_zero(zero);
    if (all(float2(thread.xy) < host.size))
        own.run(host.pixel(int2(thread.xy), zero));
}
