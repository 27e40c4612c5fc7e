Texture3D<float> cloud;
RWTexture3D<float4> copy;
SamplerState sampler;

// Each cell's value, its mean with the cell in the slice before, and that of the next mip.
[shader("compute")]
[numthreads(1, 1, 1)]
void blur(uint3 id : SV_DispatchThreadID)
{
    let between = (float3(id) + float3(0.5, 0.5, 0)) / float3(2, 3, 4);
    copy[id] = float4(cloud[id], cloud.SampleLevel(sampler, between, 0), cloud.Load(int4(0, 0, id.z / 2, 1)), 1);
}
