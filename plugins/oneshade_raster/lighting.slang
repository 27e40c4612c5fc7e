// All the light in a scene, for the forward and the deferred shader.
import oneshade;
import oneshade.scene.lobe_table;
__exported import oneshade_raster.direct;
__exported import oneshade_raster.ambient.ambient;

// The first rows of each fixed light may be carried as varyings. This is where one of those is in `fixed`.
extern static const int CARRIED_LIGHT_ROWS;
int carried_place(int index) { return min(index / CARRIED_LIGHT_ROWS * LIGHT_ROWS + index % CARRIED_LIGHT_ROWS, FIXED_ROWS - 1); }

struct Lighting
{
    DirectLighting direct;
    SceneLights lights;
    Atlas atlas;
    Texture2D<uint4> lobe_tables;

    AmbientLighting around() { return AmbientLighting(lights, atlas, lobe_tables); }
};

// What a solid does to light from behind before that reaches the side that is seen.
struct FarSide
{
    float3 direct = float3(1);
    float3 ambient = float3(1);
};

// The radiance toward the eye. `normal` is the mesh's own, before any map.
[ForceInline]
float3 radiance_of<B : IBsdf, R : IFixedRows>(Lighting lighting, Shaded<B> point, float3 position, float3 normal, Frame camera, R rows, FarSide far_side = FarSide())
{
    debug_surface(point.surface);
    debug_explain("emission adds {}", point.bsdf.emitted());
    // They are found once for all lights, since they can take many calls of a model's terms.
    var lobes = Lobes();
    if (((HAS_ENVIRONMENT_IMAGE || HAS_AMBIENT) && LOBE_TAPS == 0) || FIXED_SIZED != 0 || GRID_SIZED)
        lobes = point.bsdf.lobes();
    var ambient = lighting.around().reflected(point, lobes);
    if (TRANSMITS)
    {
        let share = far_side.ambient * point.surface.occlusion * point.bsdf.lobes().diffuse_transmission;
        if (any(share != 0))
            ambient += share * lighting.around().radiance(-point.frame.normal, 1, true);
    }
    debug_explain("the environment adds {}", ambient);
    let radiance = point.finish(lighting.direct.scattered(lighting.lights, point, lobes, position, normal, far_side.direct, rows), ambient, camera);
    debug_explain("radiance {}", radiance);
    return radiance;
}
