// Shades a surface as it is drawn.
import oneshade.scene.backdrop;
import oneshade.scene.fragment;
import oneshade.workarounds;
import oneshade.workarounds.carrying;
import oneshade_raster.lighting;
import oneshade_raster.refraction;
import oneshade_raster.targets;
import oneshade_raster.transmission;

// A blended mesh is drawn twice: first where it is opaque, as any opaque one is, and then the rest.
extern static const bool ONLY_OPAQUE = false;
extern static const bool SKIPS_OPAQUE = false;
static const float NEARLY_OPAQUE = 1 - 1.0 / 512;  // Filtering may round 1 down.
static const float FAINT_DIFFUSE = 0.05;  // A solid that passes less light diffusely is mostly clear.

struct Forward
{
    Lighting lighting;
    Behind behind;
};

ParameterBlock<Forward> forward;

// The first rows of each fixed light are carried after the material's.
struct CarriedRows : IRows
{
    float4 numbers(int row)
    {
        let place = carried_place(max(row - FIRST_OWN_ROW, 0));
        return row < FIRST_OWN_ROW ? uniform_row(row) : forward.lighting.direct.fixed.rows[place];
    }
};

extension Varyings : IFixedRows
{
    float4 light_row(int light, int row, float4 uniform)
    {
        return carried_row(row < CARRIED_LIGHT_ROWS ? FIRST_OWN_ROW + CARRIED_LIGHT_ROWS * light + row : CARRIED_ROWS, uniform, clip.x);
    }

    float2 pixel() { return clip.xy; }
};

// The share of light that is left after one way through a solid.
float3 unabsorbed<B : IBsdf>(Body body, Shaded<B> point) { return body.medium.transmittance(body.passage(point.frame.normal, 0).length); }

// Light from behind comes in by the clear part or the diffuse part, and leaves by either.
FarSide far_side_of<B : IBsdf>(Body body, Shaded<B> point)
{
    let lobes = point.bsdf.lobes();
    let denser = square(point.surface.index_ratio);  // Radiance is so many times greater inside.
    let clear = lobes.transmission * unabsorbed(body, point);

    // Of diffuse light inside, only what is within the critical angle leaves by the clear part. The rest turns back.
    let escaping = lobes.transmission / max(denser, 1);
    let left = body.diffuse_transmittance();
    let by_clear = (lobes.transmission + escaping) * left;
    let by_diffuse = lobes.diffuse_transmission * left;
    let echo = (lobes.diffuse + lobes.transmission - escaping) * left;

    // A ball spreads a lamp's diffuse light over all its surface.
    let lamp = by_clear + by_diffuse * lerp(1, 1.0 / 3, body.roundness);
    // One factor scales both of a lamp's lobes, and the diffuse one covers more of the picture.
    let direct = lerp(clear, lamp, saturate(max3(lobes.diffuse_transmission) / FAINT_DIFFUSE));
    return { direct * denser, (by_clear + by_diffuse) / max(1 - echo, 1e-3) };
}

// The far boundary of a ball or a slab meets a ray at the same angle as the near one.
Transmitted through_solid<B : IBsdf>(Body body, Shaded<B> point, Lobes lobes, Camera camera)
{
    let around = forward.lighting.around();
    let left = unabsorbed(body, point);
    var through = forward.behind.beyond(body, point.frame.normal, lobes.specular_roughness, around, camera);
    // All that is reflected inside is taken to leave by the front.
    let echo = lobes.specular * left;
    let mirrored = around.radiance(point.frame.to_world(lobes.specular_direction), lobes.specular_roughness);
    through.radiance += echo / max(1 - echo, 1e-3) * mirrored;
    return through.scaled(lobes.transmission * lobes.transmission * left);
}

[shader("vertex")]
CarryingVaryings vertex(VertexInput input, uint instance : SV_VulkanInstanceID)
{
    return CarryingVaryings.of(mesh_vertex(input, instance), CarriedRows());
}

[shader("fragment")]
Targets fragment(CarryingVaryings carrying, bool front : SV_IsFrontFace)
{
    let varyings = carrying.received();
    let here = Fragment(varyings, front);
    let described = here.described();
    let axes = here.axes();
    let body = Body.behind(here, described.interior(), axes.normal);
    let opaque = described.surface.opacity >= NEARLY_OPAQUE;
    if ((MASKED && is_hole(described)) || (ONLY_OPAQUE && !opaque) || (SKIPS_OPAQUE && opaque))
        discard;

    let camera = here.camera();
    let point = shade(described, axes, here.to_eye());
    // A body with no clear part has no medium, and dims its diffuse light itself.
    var far_side = FarSide();
    if (SOLID && body.medium.is_solid())
        far_side = far_side_of(body, point);
    var radiance = point.surface.base_color + point.surface.emission;  // As glTF says of lines without normals.
    if (TRIANGLES || HAS_NORMAL)
        radiance = radiance_of(forward.lighting, point, camera.eye + varyings.offset, axes.normal, camera.axes(), varyings, far_side);

    let depth = camera.depth_of(varyings.offset);
    var coverage = 1.0;
    if (TRANSMITS)
    {
        let lobes = point.bsdf.lobes();
        Transmitted through;
        if (SOLID)
            through = through_solid(body, point, lobes, camera);
        else
            through = forward.behind.seen_at(varyings.clip.xy / camera.size, point.surface.roughness, camera, depth).scaled(lobes.transmission);
        let light = over_backdrop(radiance + through.radiance, 1, through.open, through.backdrop, camera.exposure);
        debug_explain("transmission adds {}, for a radiance of {}", light.rgb - radiance, light.rgb);
        radiance = light.rgb;
        coverage = light.a;
    }

    let opacity = BLENDED && !ONLY_OPAQUE ? saturate(point.surface.opacity) : 1;
    var targets = lit(radiance, opacity, camera.exposure, coverage);
    targets.kept = described.kept;
    targets.set_geometry(Seen(point.surface, point.frame.normal, depth, or(varyings.id, 0u)));
    return targets;
}
