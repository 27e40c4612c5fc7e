// Lights the materials that share Shader. The depth test leaves out pixels where nothing was drawn.
// If TILED, instance N draws the tiles in which some pixel's Nth surface is theirs; if RESOLVES, any surface.
import oneshade.checks;
import oneshade.workarounds;
import oneshade_raster.deferred.gbuffer;
import oneshade_raster.lighting;
import oneshade_raster.targets;

extern struct Shader : IShader;
extern struct GBuffer : IGBuffer;
extern static const int MATERIAL_ROWS;
extern static const int TILE;
extern static const bool TILED;
extern static const bool RESOLVES;

struct Variant
{
    int number;  // The low `bits` of its materials' indices.
    int bits;
    int first;  // One of its materials, to stand in where a pixel has another variant's.
    int tiles_across;
    ConstantBuffer<Camera> camera;
    Vectors materials;
    GBuffer gbuffer;
    Conditional<Texture2D<float4>, TILED> surfaces;
    Conditional<Texture2D<float4>, TILED> tiles;
};

ParameterBlock<Variant> variant;
ParameterBlock<Lighting> lighting;

struct Rays : IFixedRows
{
    float4 clip : SV_Position;
    noperspective float3 start;  // At a depth of 0.
    noperspective float3 step;   // For each metre of depth.
    nointerpolation float4 camera;  // Its depth map, perspective and exposure.
    nointerpolation int4 work;  // The variant's number, bits and first material, and the surface.
#include "oneshade/workarounds/row_fields.h"

    float4 light_row(int light, int row, float4 uniform)
    {
        return carried_row(row < CARRIED_LIGHT_ROWS ? CARRIED_LIGHT_ROWS * light + row : CARRIED_ROWS, uniform, clip.x);
    }

    float2 pixel() { return clip.xy; }
};

float2 corner_pixel(uint index, uint surface)
{
    if (let tiles = variant.tiles.get())
    {
        let number = int(index) / 6;
        let tile = int2(number % variant.tiles_across, number / variant.tiles_across);
        let found = int4(tiles.Load(int3(tile, 0))) & variant_bit(variant.number);
        let needed = RESOLVES ? any(found != 0) : found[surface] != 0;
        return min(float2((tile + (needed ? square_corner(index % 6) : 0)) * TILE), variant.camera.size);
    }
    return (float2(0.5, -0.5) * covering_triangle(index).xy + 0.5) * variant.camera.size;
}

float4 to_carry(int index) { return lighting.direct.fixed.rows[carried_place(index)]; }

[shader("vertex")]
Rays vertex(uint index : SV_VulkanVertexID, uint surface : SV_VulkanInstanceID)
{
    let camera = variant.camera;
    let pixel = corner_pixel(index, surface);
    let start = camera.offset_at(pixel, 0);
    return {
        float4(float2(2, -2) * (pixel / camera.size - 0.5), 0, 1),
        camera.eye + start,
        lerp(-camera.back, camera.offset_at(pixel, 1), camera.perspective),
        float4(camera.depth_map, camera.perspective, camera.exposure),
        int4(variant.number, variant.bits, variant.first, int(surface)),
        to_carry(0), to_carry(1), to_carry(2), to_carry(3), to_carry(4),
        to_carry(5), to_carry(6), to_carry(7), to_carry(8), to_carry(9),
    };
}

// A material's numbers. Its maps are in the G-buffer already.
struct Numbers : IInputs
{
    int material;

    float4 numbers(int row) { return variant.materials[material * MATERIAL_ROWS + row]; }
    Coordinates coordinates(int set) { return { float2(0), float2(0), float2(0) }; }
    float4 sample(int slot, Coordinates at) { return float4(1); }
    float3 position() { return float3(0); }
};

// Whether a texel's material belongs to this variant.
bool is_own(Packed texel, Rays rays)
{
    return !TILED || (texel.material() != 0 && (texel.material() & ((1 << rays.work.y) - 1)) == rays.work.x);
}

[ForceInline]
Targets shaded(Packed texel, Rays rays)
{
    rays.receive();
    let material = is_own(texel, rays) ? (texel.material() >> rays.work.y) - 1 : rays.work.z;
    debug_at(texel.z());
    debug_mute(true);  // The material spoke as it filled the G-buffer.
    var described = describe<Shader>(Numbers(material), float4(1));
    debug_mute(!is_own(texel, rays) || texel.z() == 0);
    if (DETAILED)
        texel.unpack_detail(described.surface);
    let axes = texel.axes(TANGENTS);
    let point = shade(described, axes, -unit(rays.step));

    Camera camera = variant.camera;
    camera.depth_map = rays.camera.xy;
    camera.perspective = rays.camera.z;
    let depth = camera.linear_depth(checked(texel.z()));
    let radiance = radiance_of(lighting, point, rays.start + depth * rays.step, axes.normal, camera.axes(), rays);
    var targets = lit(radiance, 1, rays.camera.w);
    targets.set_geometry(Seen(point.surface, point.frame.normal, depth, texel.object_id()));
    return targets;
}

[shader("fragment")]
Targets plain(Rays rays)
{
    let texel = variant.gbuffer.at(int2(rays.clip.xy), 0);
    if (!is_own(texel, rays))
        discard;
    return shaded(texel, rays);
}

// The targets that can have samples. WGSL takes no struct within a struct here.
struct Covering
{
    Conditional<uint4, WRITES_DISPLAYED> displayed;
    Conditional<float4, WRITES_FLOATS> light;
    Conditional<float4, WRITES_WIDE_SAMPLES> excess;
    uint covered : SV_Coverage;
};

int4 surfaces_at(Rays rays)
{
    if (let surfaces = variant.surfaces.get())
        return int4(surfaces.Load(int3(rays.clip.xy, 0)));
    return int4(0);
}

Covering shaded_surface(int surface, Rays rays)
{
    let first = (surface & 1) != 0 ? 0 : (surface & 2) != 0 ? 1 : (surface & 4) != 0 ? 2 : 3;
    let texel = variant.gbuffer.at(int2(rays.clip.xy), first);
    let targets = shaded(texel, rays);
    return { targets.displayed, targets.light, targets.excess, uint(is_own(texel, rays) ? surface & 15 : 0) };
}

// Writes one surface to the samples that show it, for other draws to go on with.
[shader("fragment")]
Covering multisampled(Rays rays)
{
    let surfaces = select(int4(0, 1, 2, 3) == rays.work.w, surfaces_at(rays), int4(0));
    return shaded_surface(surfaces.x | surfaces.y | surfaces.z | surfaces.w, rays);
}

// The mean of the pixel's tone-mapped samples. Only pixels on an edge go round more than once.
[shader("fragment")]
float4 resolved(Rays rays) : SV_Target
{
    var sum = float4(0);
    var left = surfaces_at(rays);
    while (left.x != 0)
    {
        let surface = shaded_surface(left.x, rays);
        if (let displayed = surface.displayed.get())
            sum += float4(int4(displayed)) * float(countbits(surface.covered));
        left = int4(left.yzw, 0);
        if (left.x == 0)
            break;
    }
    return sum / (4 * DISPLAYED_ONE);
}
