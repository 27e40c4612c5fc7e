struct Corner
{
    float3 position;
    float4 color;
}

struct Varyings
{
    float4 position : SV_Position;
    float4 color;
}

struct Targets
{
    float4 color : SV_Target0;
    uint4 ids : SV_Target1;
    float2 place : SV_Target2;
}

struct ColorAndDepth
{
    float4 color : SV_Target0;
    float depth : SV_Depth;
}

[shader("vertex")]
Varyings place(Corner corner)
{
    return { float4(corner.position, 1.0), corner.color };
}

// Fills column `instance` of 8 with the instance's and its triangle's numbers.
[shader("vertex")]
Varyings column(uint vertex : SV_VulkanVertexID, uint instance : SV_VulkanInstanceID)
{
    let left = float(instance) / 4.0 - 1.0;
    let position = float2(vertex % 3 == 1 ? left + 0.25 : left, vertex % 3 == 2 ? 9.0 : -1.0);
    return { float4(position, 0.5, 1.0), float4(float(instance), float(vertex / 3), 0.0, 1.0) };
}

[shader("fragment")]
float4 tint(Varyings input) : SV_Target
{
    return input.color;
}

[shader("fragment")]
float4 locate(Varyings input, bool front : SV_IsFrontFace) : SV_Target
{
    return float4(input.position.xyz, front ? 1.0 : -1.0);
}

[shader("fragment")]
Targets several(Varyings input)
{
    return { input.color, uint4(0xFFFFFFFFu, 0x01000001u, uint2(input.position.xy)), input.position.xy };
}

[shader("fragment")]
float4 perSample(Varyings input, uint index : SV_SampleIndex) : SV_Target
{
    return float4(float(index), 0.0, 0.0, 1.0);
}

// Drops the left column, and moves the rest to the depth in red.
[shader("fragment")]
ColorAndDepth carve(Varyings input)
{
    if (input.position.x < 1.0)
        discard;
    return { input.color, input.color.r };
}

// Takes as many dependent steps as the colour's red says.
[shader("fragment")]
float4 spin(Varyings input) : SV_Target
{
    var value = input.position.x;
    for (int i = 0; i < int(input.color.r); i++)
        value = frac(value * 1.5 + 0.25);
    return float4(value);
}
