// The environment and the ambient lights themselves, behind the scene.
import oneshade;
import oneshade.scene.lights;
import oneshade_raster.targets;

static const float HORIZON_ROUGHNESS = 0.02;  // Enough to keep a hemisphere light's horizon from aliasing.

struct Sky
{
    int2 size;
    ConstantBuffer<Camera> camera;
    SceneLights lights;
    Texture2D<uint> image;
};

ParameterBlock<Sky> sky;

struct Varyings
{
    float4 clip : SV_Position;
    float3 direction;
    float3 in_image;
};

Varyings sky_corner(uint index)
{
    let clip = covering_triangle(index);
    let offset = sky.camera.offset_at((float2(0.5, -0.5) * clip.xy + 0.5) * sky.camera.size, 1);
    let direction = sky.camera.perspective > 0 ? offset : -sky.camera.back;
    return { clip, direction, unturned(direction, sky.lights.numbers.turn) };
}

float3 sky_radiance(Varyings varyings)
{
    var radiance = sky.lights.ambient(unit(varyings.direction), HORIZON_ROUGHNESS);
    if (HAS_ENVIRONMENT_IMAGE)
        radiance += sky.lights.environment(sky.image, sky.size, equirect_uv(varyings.in_image));
    return radiance;
}

[shader("vertex")]
Varyings vertex(uint index : SV_VulkanVertexID) { return sky_corner(index); }

[shader("fragment")]
Targets fragment(Varyings varyings) { return lit(sky_radiance(varyings), 1, sky.camera.exposure); }
