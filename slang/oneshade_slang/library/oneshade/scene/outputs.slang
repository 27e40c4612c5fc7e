// The outputs that come from the surface at a pixel's centre. render/outputs.py names them, and defines the externs.
import oneshade;

// What a pipeline has found there.
struct Seen
{
    Surface surface;
    float3 normal;  // The shading normal, in the world.
    float depth;
    uint object_id;
    float4 own = float4(0);  // From `own_output`.
};

interface IOutput
{
    static float4 of(Seen seen);
};

struct NormalOutput : IOutput { static float4 of(Seen seen) { return float4(seen.normal, 1); } };
struct AlbedoOutput : IOutput { static float4 of(Seen seen) { return float4(seen.surface.base_color, 1); } };
struct DepthOutput : IOutput { static float4 of(Seen seen) { return seen.depth; } };
struct RoughnessOutput : IOutput { static float4 of(Seen seen) { return seen.surface.roughness; } };
struct MetallicOutput : IOutput { static float4 of(Seen seen) { return seen.surface.metallic; } };
struct OwnOutput : IOutput { static float4 of(Seen seen) { return seen.own; } };

// One shader writes up to three of those, and the object's id.
extern static const bool WRITES_OUTPUT0 = false, WRITES_OUTPUT1 = false, WRITES_OUTPUT2 = false;
extern static const bool WRITES_OBJECT_ID = false;
extern struct Output0 : IOutput = DepthOutput;
extern struct Output1 : IOutput = DepthOutput;
extern struct Output2 : IOutput = DepthOutput;

// Calls the method for one output, if the material is of a type that has it.
interface IOwnMethod
{
    static float4 call<M : IMaterial>(M material, Surface s);
};

struct NoOwnMethod : IOwnMethod
{
    static float4 call<M : IMaterial>(M material, Surface s) { return float4(0); }
};

extern static const bool WRITES_OWN = false;
extern struct OwnMethod : IOwnMethod = NoOwnMethod;

float4 own_output<S : IShader, I : IInputs>(I inputs, Surface s)
{
    if (!WRITES_OWN)
        return float4(0);
    S.Material material;
    Coverage coverage;
    S.Brdf brdf;
    S.load(inputs, material, coverage, brdf);
    return OwnMethod.call(material, s);
}
