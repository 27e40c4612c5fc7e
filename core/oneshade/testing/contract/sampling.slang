import oneshade;

struct Inputs
{
    Texture2D<float4> flat;
    Texture2DArray<float4> stack;
    TextureCube<float4> cube;
    TextureCubeArray<float4> cubes;
    Texture2D<float4> exact;
    Texture2D<uint4> integers;
    Texture2DMS<float4> samples;
    DepthTexture2D depth;
    SamplerState sampler;
    SamplerComparisonState comparison;
}

struct Probes
{
    StructuredBuffer<float4> at;
    RWStructuredBuffer<float4> result;
    [format("rgba16f")] WTexture2D<float4> image;
}

ParameterBlock<Inputs> inputs;
ParameterBlock<Probes> probes;

// Each probe reads every input, and so one pipeline serves all tests.
[shader("compute")]
[numthreads(1, 1, 1)]
void probe(uint3 id : SV_DispatchThreadID)
{
    let at = probes.at[id.x];
    let first = 8 * id.x;
    probes.result[first] = inputs.flat.SampleLevel(inputs.sampler, at.xy, at.w);
    probes.result[first + 1] = inputs.stack.SampleLevel(inputs.sampler, at.xyz, at.w);
    probes.result[first + 2] = inputs.cube.SampleLevel(inputs.sampler, at.xyz, 0.0);
    probes.result[first + 3] = inputs.cubes.SampleLevel(inputs.sampler, at, 0.0);
    probes.result[first + 4] = inputs.exact.Load(int3(at.xyw));
    probes.result[first + 5] = float4(inputs.integers.Load(int3(at.xyw)));
    probes.result[first + 6] = inputs.samples.Load(int2(at.xy), int(at.z));
    probes.result[first + 7] = float4(inputs.depth.SampleCmpLevelZero(inputs.comparison, at.xy, at.z));
}

[shader("compute")]
[numthreads(1, 1, 1)]
void paint(uint3 id : SV_DispatchThreadID)
{
    probes.image.Store(id.xy, float4(float2(id.xy), -0.5, 1000.0));
}

struct Varyings
{
    float4 position : SV_Position;
    float2 uv;
    float4 loaded;
}

[shader("vertex")]
Varyings cover(uint id : SV_VulkanVertexID)
{
    let uv = float2(id == 1 ? 2.0 : 0.0, id == 2 ? 2.0 : 0.0);
    return { float4(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0, 1.0), uv, inputs.exact.Load(int3(0)) };
}

[shader("fragment")]
float4 stretch(Varyings input) : SV_Target
{
    return inputs.flat.Sample(inputs.sampler, input.uv) + input.loaded;
}
