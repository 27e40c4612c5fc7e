import oneshade;

struct Lamp
{
    float3 position;
    uint kind;
    float2 cone;
}

struct Settings
{
    float gain;
    float3 offset;
    int shift;
    float4x4 placement;
    float3x3 turn;
    float4 weights[3];
    Lamp lamps[2];
    Lamp sun;
}

struct Work
{
    StructuredBuffer<float> source;
    RWStructuredBuffer<float> result;
}

ParameterBlock<Settings> settings;
ParameterBlock<Work> work;

groupshared float partial[64];

[shader("compute")]
[numthreads(64, 1, 1)]
void scale(uint3 id : SV_DispatchThreadID)
{
    work.result[id.x] = settings.gain * work.source[id.x];
}

[shader("compute")]
[numthreads(1, 1, 1)]
void accumulate(uint3 id : SV_DispatchThreadID)
{
    work.result[0] = 10.0 * work.result[0] + settings.gain;
}

[shader("compute")]
[numthreads(2, 1, 1)]
void number(uint3 id : SV_DispatchThreadID)
{
    work.result[id.x + 4 * id.y + 12 * id.z] = float(id.x + 10 * id.y + 100 * id.z);
}

[shader("compute")]
[numthreads(64, 1, 1)]
void total(uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID, uint lane : SV_GroupIndex)
{
    partial[lane] = work.source[id.x];
    GroupMemoryBarrierWithGroupSync();
    var sum = 0.0;
    for (int i = 0; i < 64; i++)
        sum += partial[i];
    if (lane == 0)
        work.result[group.x] = sum;
}

[shader("compute")]
[numthreads(1, 1, 1)]
void echo()
{
    let placed = mul(settings.placement, float4(settings.offset, 1.0));
    let turned = mul(settings.turn, settings.offset);
    for (int i = 0; i < 3; i++)
    {
        work.result[i] = placed[i];
        work.result[3 + i] = turned[i];
    }
    work.result[6] = float(settings.shift);
    work.result[7] = settings.weights[2].y;
    work.result[8] = settings.lamps[1].cone.y;
    work.result[9] = float(settings.lamps[1].kind);
    work.result[10] = settings.sun.position.z;
}
