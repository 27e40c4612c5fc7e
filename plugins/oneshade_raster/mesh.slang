// The vertex stage of every raster pass, and the way from its outputs to a material's surface.
// Declared before this: Shader, MaterialBlock, Lights, CARRIED, and the flags of the mesh and material.

struct Transform
{
    float4 x;
    float4 y;
    float4 z;
};

struct SceneBlock
{
    ConstantBuffer<Camera> camera;
    [Vertex] Vectors transforms;
    [Vertex] Conditional<Texture2D<uint>, WRITES_OBJECT_ID> ids;
    [Filtered] Conditional<Texture2DArray, TRANSMITS> behind;
    Conditional<SamplerState, TRANSMITS> behind_filter;
};

ParameterBlock<SceneBlock> scene;
ParameterBlock<MaterialBlock> material;

struct Vertex
{
    float3 position;
    uint slot;
    Conditional<float3, HAS_NORMAL> normal;
    Conditional<float4, HAS_TANGENT> tangent;
    Conditional<float4, HAS_COLOR> color;
    Conditional<float2, HAS_UV0> uv0;
    Conditional<float2, HAS_UV1> uv1;
    Conditional<float2, HAS_UV2> uv2;
};

struct Varyings
{
    float4 clip : SV_Position;
    float3 offset;  // From the camera.
    Conditional<float3, HAS_NORMAL> normal;
    Conditional<float4, HAS_TANGENT> tangent;
    Conditional<float4, HAS_COLOR> color;
    Conditional<float2, HAS_UV0> uv0;
    Conditional<float2, HAS_UV1> uv1;
    Conditional<float2, HAS_UV2> uv2;
    nointerpolation Conditional<uint, WRITES_OBJECT_ID> id;
    nointerpolation Conditional<float4, (0 < CARRIED)> row0;
    nointerpolation Conditional<float4, (1 < CARRIED)> row1;
    nointerpolation Conditional<float4, (2 < CARRIED)> row2;
    nointerpolation Conditional<float4, (3 < CARRIED)> row3;
    nointerpolation Conditional<float4, (4 < CARRIED)> row4;
    nointerpolation Conditional<float4, (5 < CARRIED)> row5;
    nointerpolation Conditional<float4, (6 < CARRIED)> row6;
    nointerpolation Conditional<float4, (7 < CARRIED)> row7;
    nointerpolation Conditional<float4, (8 < CARRIED)> row8;
    nointerpolation Conditional<float4, (9 < CARRIED)> row9;
};

struct NoRows
{
    static float4 row(int index) { return float4(0); }
};

// What is the same for every pixel, as rows: the camera's, the material's, then the lights'. The first CARRIED
// reach the fragment stage as flat varyings, which a software driver reads ten times faster than uniforms.
static const int CAMERA_ROWS = 2;
static const int FIRST_LIGHT_ROW = CAMERA_ROWS + MATERIAL_ROWS;

float4 uniform_row(int index)
{
    if (index == 0)
        return float4(scene.camera.position, scene.camera.exposure);
    if (index == 1)
        return float4(scene.camera.back, scene.camera.perspective);
    if (index < FIRST_LIGHT_ROW)
        return material.numbers[clamp(index - CAMERA_ROWS, 0, MATERIAL_ROWS - 1)];
    return Lights.row(index - FIRST_LIGHT_ROW);
}

T or<T, let present : bool>(Conditional<T, present> given, T otherwise)
{
    if (let value = given.get())
        return value;
    return otherwise;
}

[shader("vertex")]
Varyings vertex(Vertex input, uint instance : SV_VulkanInstanceID)
{
    let slot = int(input.slot + instance);
    let t = scene.transforms.record<Transform, 3>(slot);
    let linear = float3x3(t.x.xyz, t.y.xyz, t.z.xyz);
    // The inverse transpose, up to its determinant.
    let cofactors = float3x3(cross(t.y.xyz, t.z.xyz), cross(t.z.xyz, t.x.xyz), cross(t.x.xyz, t.y.xyz));
    let mirror = dot(t.x.xyz, cofactors[0]) < 0 ? -1.0 : 1.0;

    Varyings output;
    output.offset = mul(linear, input.position) + (float3(t.x.w, t.y.w, t.z.w) - scene.camera.position);
    output.clip = scene.camera.project(output.offset);
    if (let normal = input.normal.get())
        output.normal = mirror * unit(mul(cofactors, normal));
    if (let tangent = input.tangent.get())
        output.tangent = float4(unit(mul(linear, tangent.xyz)), mirror * tangent.w);
    output.color = input.color;
    output.uv0 = input.uv0;
    output.uv1 = input.uv1;
    output.uv2 = input.uv2;
    if (let ids = scene.ids.get())
        output.id = ids.Load(array_texel(slot));
    output.row0 = uniform_row(0);
    output.row1 = uniform_row(1);
    output.row2 = uniform_row(2);
    output.row3 = uniform_row(3);
    output.row4 = uniform_row(4);
    output.row5 = uniform_row(5);
    output.row6 = uniform_row(6);
    output.row7 = uniform_row(7);
    output.row8 = uniform_row(8);
    output.row9 = uniform_row(9);
    return output;
}

// One pixel of one triangle. Describe it before any discard: maps need their neighbours' coordinates.
struct Fragment : IInputs
{
    Varyings varyings;
    bool front;

    float4 row(int index)
    {
        let none = float4(0);
        float4 carried[10] = {
            or(varyings.row0, none), or(varyings.row1, none), or(varyings.row2, none), or(varyings.row3, none),
            or(varyings.row4, none), or(varyings.row5, none), or(varyings.row6, none), or(varyings.row7, none),
            or(varyings.row8, none), or(varyings.row9, none),
        };
        if (index < CARRIED)
            return carried[min(index, 9)];
        // Adds a zero that the driver cannot see through. Where a branch hangs on uniforms alone, lavapipe 22
        // may compile the shader again for every draw.
        return uniform_row(index) + min(varyings.clip.x, 0);
    }

    float4 numbers(int index) { return row(CAMERA_ROWS + index); }

    Camera camera()
    {
        Camera camera = scene.camera;
        camera.position = row(0).xyz;
        camera.exposure = row(0).w;
        camera.back = row(1).xyz;
        camera.perspective = row(1).w;
        return camera;
    }

    Coordinates coordinates(int set)
    {
        let none = float2(0);
        let uv = set == 0 ? or(varyings.uv0, none) : set == 1 ? or(varyings.uv1, none) : or(varyings.uv2, none);
        return { uv, none, none };  // The sampler finds the gradients itself, which is faster.
    }

    float4 sample(int slot, Coordinates at) { return material.sample(slot, at.uv); }

    float3 position() { return camera().position + varyings.offset; }

    float3 to_eye() { return camera().to_eye(varyings.offset); }

    Described<Shader.Brdf> described() { return describe<Shader>(this, max(or(varyings.color, float4(1)), 0)); }

    // The triangle's own normal, on the side that is seen.
    float3 facing()
    {
        if (!TRIANGLES)
            return to_eye();
        return unit(cross(unit(ddy(varyings.offset)), unit(ddx(varyings.offset))));
    }

    TangentSpace axes()
    {
        let side = DOUBLE_SIDED && !front ? -1.0 : 1.0;
        let normal = HAS_NORMAL ? unit(or(varyings.normal, float3(0))) : side * facing();
        return TangentSpace.of(normal, or(varyings.tangent, float4(world_up_tangent(normal), 1)), side);
    }
};

// Whether a point is cut out. Where only one surface can count, as in depth, half opaque is enough.
bool is_hole<B : IBrdf>(Described<B> point, bool blending)
{
    if (MASKED)
        return point.surface.opacity < point.alpha_cutoff;
    return BLENDED && !blending && point.surface.opacity < 0.5;
}
