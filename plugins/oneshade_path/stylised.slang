// A stylised surface has no BRDF to follow. It is lit as the rasteriser lights it, and the path ends there.
// Its mode may bend the sums in any way, so each must be whole and nearly free of noise.
import oneshade;
import oneshade_path.lights;
import oneshade_path.sampler;
import oneshade_path.shadows;

static const int AROUND_SAMPLES = 32;
static const int MOST_STYLISED_LIGHTS = 64;  // Each costs a shadow ray.

// What a surface reflects of the environment and the ambient lights, with nothing in their way.
float3 reflected_around(Scatterer scatterer, float2 shift, float choice)
{
    var sum = float3(0);
    for (int i = 0; i < AROUND_SAMPLES; i++)
    {
        let u = frac(lattice(i, AROUND_SAMPLES) + shift);
        let drawn = scatterer.sample(float4(u, frac(choice + i * sqrt(2.0)), 1));
        let sky = sky_along(unit(drawn.direction));
        let found = drawn.weight * sky.radiance * (SKY_LEVELS > 0 ? share_of(drawn.density, sky.density) : 1);
        sum += select(bool3(drawn.density > 0), found, float3(0));
        if (SKY_LEVELS > 0)
        {
            let picked = pick_sky(min(u.yx, ALMOST_ONE));
            let scattered = scatterer.eval(picked.direction);
            let weight = share_of(picked.density, scattered.density) / picked.density;
            sum += scattered.value * picked.radiance * select(picked.density > 0, weight, 0.0);
        }
    }
    return sum / AROUND_SAMPLES;
}

// The radiance of a stylised surface, met in the direction `arriving`. It sees each direct light, or of a very long list, every so many.
float3 stylised_radiance(Interaction here, Scatterer scatterer, float3 arriving, Media media, Camera camera, inout Sampler sampler, inout int effort)
{
    let place = sampler.next();
    let choices = sampler.next();
    let count = LIGHT_GROUPS > 0 ? lights.scene.numbers.direct_count : 0;
    let stride = MANY_LIGHTS ? (count - 1) / MOST_STYLISED_LIGHTS + 1 : 1;
    var direct = float3(0);
    for (int i = int(choices.x * stride); i < count; i += stride)
    {
        let incident = lights.scene.sample(i, world.centre + here.place, place);
        var visibility = float3(1);
        if (any(incident.irradiance > 0))
            visibility = transmittance(ray_to_lamp(here, arriving, incident, false), media, true, effort);
        direct += stride * scatterer.lit(incident, visibility);
    }
    effort += AROUND_SAMPLES + count / stride;
    return scatterer.finish(direct, reflected_around(scatterer, place, choices.y), camera.axes());
}
