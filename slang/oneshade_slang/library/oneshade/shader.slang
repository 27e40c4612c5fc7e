// From a material's data to something that lights can be applied to. Every pipeline goes this way.
import oneshade.checks;
import oneshade.math;
import oneshade.parameters;
import oneshade.geometry;
import oneshade.map_image;
import oneshade.surface;
import oneshade.medium;
import oneshade.brdf;
import oneshade.arrays;
import oneshade.scattering;
import oneshade.stylised;

// The parameters that every material has.
struct Coverage
{
    [Param(1, 0, 1)] [Mapped("a")] [GBuffer] [Opacity] float opacity;
    [Param(0.5, 0, 1)] float alpha_cutoff;
    float lobe_table;  // Where its lobe table starts, if a pipeline has made one.
};

// A material's data at one point, wherever a pass keeps it. Rows, sets and slots are always literals.
interface IInputs : IRows
{
    Coordinates coordinates(int set);
    float4 sample(int slot, Coordinates at);
    float3 position();

    // Several maps at one place, for inputs that can share work between them.
    Map[N] sample_all<let N : int>(int slots[N], Coordinates at)
    {
        Map maps[N];
        [ForceUnroll]
        for (int i = 0; i < N; i++)
            maps[i] = Map(sample(slots[i], at), true);
        return maps;
    }

    // What the pass's ImageReader needs, beside the slot, to read a MapImage.
    float4 image_handle(int slot) { return float4(0); }

    // These defaults are for a flat specimen, with no mesh and no camera.
    Point point(int set)
    {
        let sharp = Footprint(float3(0), float2(0), float3(0));
        return { position(), coordinates(set).uv, position(), float3(0, 0, 1), float2(0), sharp };
    }

    Neighborhood neighborhood(int set)
    {
        let step = 1.0 / 1024;
        var near = Neighborhood(point(set), point(set), point(set));
        near.across.uv.x += step;
        near.across.position.x += step;
        near.across.object_position.x += step;
        near.down.uv.y += step;
        near.down.position.y -= step;
        near.down.object_position.y -= step;
        return near;
    }

    TangentSpace mesh_axes() { return { float3(1, 0, 0), float3(0, 1, 0), float3(0, 0, 1) }; }

    float3x4 object_to_world() { return float3x4(float4(1, 0, 0, 0), float4(0, 1, 0, 0), float4(0, 0, 1, 0)); }

    // One of the numbers that the material's [MeshAttribute] fields have, counted in order.
    float mesh_attribute(int index, float otherwise) { return otherwise; }

    // Where several shaders are merged into one: the number of this material's.
    int shader() { return 0; }
};

// A material's images, each in a slot.
interface IMaps
{
    float4 sample(int slot, float2 uv);  // At the level of detail that the sampler finds.
    float4 sample_level(int slot, float2 uv, float level);
    float2 size(int slot);
    static bool has_mips(int slot);
    static bool has_normals(int slot);
    static bool is_weighted(int slot);  // By its alpha: see scene/filtering.slang.
};

// A material and the model that shades it. Python declares one for each combination in use, from reflection.
interface IShader
{
    associatedtype Material : IMaterial;
    associatedtype Brdf : IScattering;

    static void load<I : IInputs>(I inputs, out Material material, out Coverage coverage, out Brdf brdf);
};

// A point's surface and model, before they are turned toward a viewer. It is generic in the shader, since
// Slang can mistake two models for one if they differ only in a type argument that is not a field's.
struct Described<S : IShader>
{
    Surface surface;
    S.Brdf brdf;
    float alpha_cutoff;
    int lobe_table = 0;
    uint kept = ~0u;  // A bit for each of a pixel's samples that a cut-out keeps.

    Medium interior() { return brdf.interior(surface); }
};

Described<S> describe<S : IShader, I : IInputs>(I inputs, float4 vertex_color)
{
    S.Material material;
    Coverage coverage;
    S.Brdf brdf;
    S.load(inputs, material, coverage, brdf);

    var s = Surface();
    material.describe(s);
    checked(s);
    s.base_color *= vertex_color.rgb;
    s.opacity *= coverage.opacity * vertex_color.a;
    s.roughness = clamp(s.roughness, MIN_ROUGHNESS, 1);
    s.roughen(Surface.widened(s.roughness, s.normal_variance));
    s.clearcoat_roughness = Surface.widened(clamp(s.clearcoat_roughness, MIN_ROUGHNESS, 1), s.clearcoat_normal_variance);
    s.sheen_roughness = clamp(s.sheen_roughness, MIN_ROUGHNESS, 1);
    s.index_ratio = brdf.interior(s).ior;  // As seen from the air.
    return { s, brdf, coverage.alpha_cutoff, int(coverage.lobe_table) };
}

// Interpolated and mapped normals can face away from the eye. The view is then lifted to this cosine.
static const float MIN_VIEW_COSINE = 1e-4;

// A point ready to be lit. `v` and the directions of `bsdf` are in `frame`.
// It has some 200 numbers, which a driver copies at each call. So what only hands it on is [ForceInline].
struct Shaded<B : IBsdf>
{
    Surface surface;
    B bsdf;
    Frame frame;
    float3 v;
    int lobe_table = 0;

    // The radiance toward the eye, per unit of irradiance from a direction in the world.
    [ForceInline]
    float3 scattered(float3 to_light) { return checked(bsdf.eval(frame.to_local(to_light))); }

    // What one light adds, from a direction in the world.
    [ForceInline]
    float3 lit(float3 to_light, float3 irradiance, float3 visibility)
    {
        return bsdf.lit(LocalLight(frame.to_local(to_light), irradiance, visibility, scattered(to_light)));
    }

    // The radiance toward the eye, from the sum of `lit` and the light from around. `camera` has its axes in the world.
    float3 finish(float3 direct, float3 ambient, Frame camera)
    {
        let axes = Frame(frame.to_local(camera.tangent), frame.to_local(camera.bitangent), frame.to_local(camera.normal));
        return checked(bsdf.finish(checked(LightSums(bsdf.emitted(), ambient, direct, axes))));
    }
};

// The mesh's own axes at a point. They are mirrored where its texture is, and negated on a back face.
// A material's field of this type gets them, in the world.
struct TangentSpace
{
    float3 tangent;
    float3 bitangent;
    float3 normal;

    // From a unit normal and a glTF tangent, whose w is the handedness. `side` is -1 on a back face.
    static TangentSpace of(float3 normal, float4 tangent, float side)
    {
        let frame = Frame.around(normal, tangent.xyz);
        return { frame.tangent * side, frame.bitangent * (tangent.w < 0 ? -side : side), normal * side };
    }

    float3 to_local(float3 w) { return float3(dot(w, tangent), dot(w, bitangent), dot(w, normal)); }
    float3 to_world(float3 w) { return w.x * tangent + w.y * bitangent + w.z * normal; }

    // The frame of a surface's mapped normal and direction of anisotropy.
    Frame shading_frame(Surface s)
    {
        // Both tests are on constants in a shader with no such maps, and save two square roots.
        if (all(s.normal == float3(0, 0, 1)) && all(s.anisotropy_direction == float2(1, 0)))
            return { tangent, cross(normal, tangent), normal };
        return Frame.around(unit(to_world(s.normal)), to_world(float3(s.anisotropy_direction, 0)));
    }
};

// A surface and the direction to the eye, in the surface's own frame.
struct Facing
{
    Surface surface;
    Frame frame;
    float3 v;

    __init(Surface s, TangentSpace axes, float3 to_eye)
    {
        frame = axes.shading_frame(s);
        surface = s;
        if (any(s.normal != s.clearcoat_normal))
            surface.clearcoat_normal = frame.to_local(unit(axes.to_world(s.clearcoat_normal)));
        else
            surface.clearcoat_normal = float3(0, 0, 1);
        v = frame.to_local(to_eye);
        v.z = max(abs(v.z), MIN_VIEW_COSINE);
    }
};

[ForceInline]
Shaded<S.Brdf.Bsdf> shade<S : IShader>(Described<S> point, TangentSpace axes, float3 to_eye)
{
    let seen = Facing(point.surface, axes, to_eye);
    return { seen.surface, point.brdf.seen_from(seen.surface, seen.v), seen.frame, seen.v, point.lobe_table };
}
