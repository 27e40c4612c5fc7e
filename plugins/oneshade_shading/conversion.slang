// What `Shader`'s material says of its surface, as the parameters of `pbr` and of `blinn_phong`.

extern struct Shader : IShader;

struct Conversion : IInputs
{
    StructuredBuffer<float4> given;
    RWStructuredBuffer<float4> results;

    float4 numbers(int row) { return given[row]; }
    Coordinates coordinates(int set) { return {}; }
    float4 sample(int slot, Coordinates at) { return float4(1); }
    float3 position() { return float3(0); }
};

ParameterBlock<Conversion> conversion;

[shader("compute")]
[numthreads(1, 1, 1)]
void compute()
{
    let s = describe<Shader, Conversion>(conversion, float4(1)).surface;
    conversion.results[0] = float4(s.specular_color, s.specular);

    // Blinn-Phong dims its body by the highlight, so the colour makes up for what a metal's takes.
    let highlight = blended_f0(s);
    let body = (1 - s.metallic) * (1 - dielectric_f0(s) * s.specular);
    conversion.results[1] = float4(highlight, roughness_to_shininess(s.roughness));
    conversion.results[2] = float4(saturate(body / max(1 - highlight, 1e-6)), s.roughness);
}
