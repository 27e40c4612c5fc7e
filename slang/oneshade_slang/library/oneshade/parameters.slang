// A field with one of the first three attributes, or of type Map or MapImage, is a parameter that users can set.
// Arguments must be plain literals.

// A float, or a vector whose components all start alike.
[__AttributeUsage(_AttributeTargets.Var)]
struct ParamAttribute { float initial; float low; float high; };

[__AttributeUsage(_AttributeTargets.Var)]
struct Param3Attribute { float x; float y; float z; float low; float high; };

// A linear colour, from 0 to 1 unless it is also [Unbounded].
[__AttributeUsage(_AttributeTargets.Var)]
struct ColorAttribute { float r; float g; float b; };

[__AttributeUsage(_AttributeTargets.Var)]
struct UnboundedAttribute {};

// Adds a parameter NAME_map, an image whose `channels` multiply this one.
// A number that goes up to 1 is taken as 1 when only its map is given.
[__AttributeUsage(_AttributeTargets.Var)]
struct MappedAttribute { string channels; };

// Compiled in while it is at its default, so that code which it switches off costs nothing.
[__AttributeUsage(_AttributeTargets.Var)]
struct FeatureAttribute {};

// On a function of a test_*.slang file, which pytest then runs.
[__AttributeUsage(_AttributeTargets.Function)]
struct TestAttribute {};

// Working storage, whose type may have [Param] fields that are not parameters here.
[__AttributeUsage(_AttributeTargets.Var)]
struct DerivedAttribute {};

// A Map that holds a colour.
[__AttributeUsage(_AttributeTargets.Var)]
struct SrgbAttribute {};

// A Map that holds normals. Where a pixel covers many of them, its `variance` says how far they differ.
[__AttributeUsage(_AttributeTargets.Var)]
struct NormalsAttribute {};

// Means something only along the mesh's tangents. On a number, it says that the surface is
// anisotropic when the number is not at its default.
[__AttributeUsage(_AttributeTargets.Var)]
struct TangentAttribute {};

// Its map changes nothing but base colour, roughness, metallic, normal, occlusion or emission,
// so the material can still be shaded deferred.
[__AttributeUsage(_AttributeTargets.Var)]
struct GBufferAttribute {};

// When it is not 0, light comes through the surface, which is then drawn after what lies behind it.
[__AttributeUsage(_AttributeTargets.Var)]
struct TransmitsAttribute {};

// When it is not 0, the light that comes through enters a solid: the model's `interior`.
[__AttributeUsage(_AttributeTargets.Var)]
struct SolidAttribute {};

// When it is not 0, that solid scatters light as well as absorbing it.
[__AttributeUsage(_AttributeTargets.Var)]
struct ScattersAttribute {};

// When it is not at its default, there is no solid, whatever the parameters marked [Solid] say.
[__AttributeUsage(_AttributeTargets.Var)]
struct ThinWallAttribute {};

// When in use, a mode's own `lobes` may be approximate, even if the mode is offered with `exact_lobes`.
[__AttributeUsage(_AttributeTargets.Var)]
struct ReshapesAttribute {};

// When it is under 1 or has a map, the surface is blended, as it is for `opacity`.
[__AttributeUsage(_AttributeTargets.Var)]
struct OpacityAttribute {};

// When it is not 0, the light has a size: what it gives as `Incident` has a face.
[__AttributeUsage(_AttributeTargets.Var)]
struct ExtentAttribute {};

// The heading that the lab shows a number under. Without it, names that begin with one word share a heading.
[__AttributeUsage(_AttributeTargets.Var)]
struct LayerAttribute { string name; };

// On a mode's or a term's parameter: it is not read where the material has one of the same name.
[__AttributeUsage(_AttributeTargets.Var)]
struct FallbackAttribute {};

// An angle that users give in degrees, and whose field holds its cosine.
[__AttributeUsage(_AttributeTargets.Var)]
struct CosineAttribute {};

// A float or vector that is read from the mesh's attribute of the same name. It is `otherwise` on a mesh with none.
// Every mesh has `chord`, a guess at its thickness. With [Solid] as well, the field is read only for a solid.
// A material that reads `vertex_color` gets the mesh's colours, and is no longer tinted by them.
[__AttributeUsage(_AttributeTargets.Var)]
struct MeshAttributeAttribute { float otherwise; };

// Which of the mesh's sets a Point or a Neighborhood has as its `uv`, if not the first.
[__AttributeUsage(_AttributeTargets.Var)]
struct UvSetAttribute { int set; };

// These three do nothing: the code shows which textures meet a sampler, and which stages read them.
[__AttributeUsage(_AttributeTargets.Var)] struct FilteredAttribute {};
[__AttributeUsage(_AttributeTargets.Var)] struct VertexAttribute {};
[__AttributeUsage(_AttributeTargets.Var)] struct VertexOnlyAttribute {};

// An image parameter, already sampled at this point.
struct Map
{
    float4 texel;
    bool present;
    float variance = 0;  // Of its normals' tilt within the pixel, if it is marked [Normals].

    float4 or(float4 fallback) { return present ? texel : fallback; }

    // As a normal in tangent space, whose tilt along each axis is scaled.
    float3 normal(float2 scale) { return present ? (2 * texel.xyz - 1) * float3(scale, 1) : float3(0, 0, 1); }

    // As a direction in the tangent plane. The nudge gives a texel with no direction the tangent's.
    float2 direction() { return present ? 2 * texel.xy - 1 + float2(1e-6, 0) : float2(1, 0); }
};

// How much each of a Point's coordinates changes over one pixel: its change across plus its change down, as in fwidth.
struct Footprint
{
    float3 position;
    float2 uv;
    float3 object_position;
};

// A field of this type is told where it is being shaded, for procedural patterns.
struct Point
{
    float3 position;  // In the world.
    float2 uv;
    float3 object_position;  // In the mesh's own frame, so a pattern moves with its object.
    float3 normal;  // The mesh's, in the world, on the side that is seen.
    float2 pixel;  // From the top left of the picture. Centres are at halves.
    Footprint footprint;
    float3 to_eye = float3(0, 0, 1);  // In the world.
};
