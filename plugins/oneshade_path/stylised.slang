// A stylised surface has no BRDF to follow. It is lit as the rasteriser lights it, and the path ends there.
// Its mode may bend the sums in any way, so each must be whole and nearly free of noise.
import oneshade;
import oneshade_path.lights;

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
