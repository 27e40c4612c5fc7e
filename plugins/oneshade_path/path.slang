// One path, followed a surface at a time.
import oneshade;
import oneshade_path.jobs;
__exported import oneshade_path.film;
__exported import oneshade_path.lights;
__exported import oneshade_path.sampler;
import oneshade_path.stylised;

// Russian roulette spares this many bounces, and past LONG_PATH it thins even paths that lose no light.
static const int SURE_BOUNCES = 2;
static const int LONG_PATH = 24;
// A ray toward a light starts on the curved surface, below the first of these cosines wholly, and up to the second partly.
static const float2 GRAZING = { 0.125, 0.25 };
static const int SHADING_EFFORT = SURFACE_EFFORT + (MANY_LIGHTS ? MOST_CANDIDATES : 0);
static const bool HAS_AREA_LIGHTS = SKY_LEVELS > 0 || HAS_EMITTERS;
static const bool SHADOWS_WAIT = !HAS_CUT_OUTS && (HAS_AREA_LIGHTS || LIGHT_GROUPS == 1);

Search shadow_search(Ray ray, bool needed) { return Search(ray, TRANSMITS ? NO_BACK : 0, true, needed); }

// The share of light that gets along a ray.
float transmittance(Ray given, inout int effort)
{
    var ray = given;
    var open = 1.0;
    while (true)
    {
        let hits = trace(shadow_search(ray, true));
        effort += hits.visited;
        if (hits.first.record < 0)
            break;
        open *= !HAS_CUT_OUTS ? 0 : 1 - Scatterer.at(Interaction.hit_by(ray, hits.first), -ray.direction).appearance().opacity;
        if (open <= 0)
        {
            open = 0;
            break;
        }
        ray.near = hits.first.distance;
    }
    return open;
}

struct Path
{
    Sampler sampler;
    Ray ray;
    float3 throughput;
    float density;  // With which the last bounce chose the ray.
    int bounce;  // How many surfaces have scattered it.
    bool reflected;  // Any of them has done more than let it through.
    bool alive;

    // These outlast a path.
    Camera camera;
    float4 sum;  // Of light, premultiplied by its coverage.
    Guides guides;
    int effort;
    Ray shadow;  // One shadow ray waits to be traced along with the next ray,
    float3 unshadowed;  // and this is the light that it decides on.

    __init(Camera camera)
    {
        this.camera = camera;
        alive = false;
        sum = 0;
        guides = Guides(float4(0), float4(0), float4(0));
        effort = 0;
        unshadowed = 0;
    }

    // A BRDF's fault costs one sample, not the pixel.
    [mutating]
    void add(float3 light)
    {
        sum.rgb += select((asuint(light) & 0x7f800000) == 0x7f800000, float3(0), light);
    }

    [mutating]
    void add_glow(float3 light)
    {
        add(light);
        if (GUIDED && bounce == 0)
            guides.glow.rgb += light;
    }

    [mutating]
    void start(Sampler numbers, int2 pixel, float jitter)
    {
        sampler = numbers;
        ray = camera_ray(camera, float2(pixel) + 0.5 + jitter * (sampler.next() - 0.5));
        throughput = 1;
        density = FAR_AWAY;
        bounce = 0;
        reflected = false;
        alive = true;
        sum.a += 1;
    }

    bool is_busy() { return or(alive, any(unshadowed > 0)); }

    // Goes on to the next surface, or out to the sky.
    [mutating]
    void advance(int last_bounce, bool sky_shown)
    {
        let onward = Search(ray, select(bounce == 0, ONE_SIDED, NO_BACK), false, alive);
        let hits = SHADOWS_WAIT ? trace(onward, shadow_search(shadow, any(unshadowed > 0))) : trace(onward);
        effort += hits.visited + SHADING_EFFORT;
        if (SHADOWS_WAIT)
            add(float(hits.second.record < 0) * unshadowed);
        unshadowed = 0;
        if (and(alive, hits.first.record >= 0))
            alive = meet_surface(hits.first, last_bounce, sky_shown);
        else if (alive)
        {
            escape(sky_shown);
            alive = false;
        }
    }

    [mutating]
    void escape(bool sky_shown)
    {
        let sky = sky_along(ray.direction);
        if (or(sky_shown, reflected))
            add_glow(throughput * sky.radiance * (SKY_LEVELS > 0 ? share_of(density, sky.density) : 1));
        else
        {
            // The picture shows through by what all channels share, and a glass's tint is painted as on white.
            let clear = -max3(-throughput);
            sum.a -= clear;
            add((throughput - clear) / camera.exposure);
        }
    }

    // Says whether the path goes on.
    [mutating]
    bool meet_surface(Hit hit, int last_bounce, bool sky_shown)
    {
        let here = Interaction.hit_by(ray, hit);
        let scatterer = Scatterer.at(here, -ray.direction);
        let seen = scatterer.appearance();
        var goes_on = false;
        if (HAS_CUT_OUTS && sampler.next().x >= seen.opacity)
        {
            ray.near = hit.distance;
            goes_on = true;
        }
        else
        {
            add_glow(throughput * seen.emitted * glow_share(here, hit));
            if (GUIDED && bounce == 0)
            {
                guides.shape += float4(seen.normal, depth_of(camera, ray, hit));
                guides.tint += float4(seen.albedo, 1);
            }
            if (here.is_stylised())
                add_glow(throughput * max(stylised(here, scatterer), 0));
            else if (bounce <= last_bounce)
            {
                gather_light(here, scatterer, seen.normal, or(sky_shown, reflected));
                goes_on = scatter(here, scatterer);
            }
        }
        return goes_on;
    }

    // The radiance of a surface that is not physical. It sees each direct light, or of a very long list, every so many.
    [mutating]
    float3 stylised(Interaction here, Scatterer scatterer)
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
                visibility = transmittance(toward_light(here, incident, false), effort);
            direct += stride * scatterer.lit(incident, visibility);
        }
        effort += AROUND_SAMPLES + count / stride;
        return scatterer.finish(direct, reflected_around(scatterer, place, choices.y), camera.axes());
    }

    // Of the glow that the ray ran into, the part that `pick_emitter` did not count.
    float glow_share(Interaction here, Hit hit)
    {
        if (!HAS_EMITTERS)
            return 1;
        let per_area = asfloat(lights.emitter_densities[hit.record]);
        return share_of(density, per_steradian(per_area, hit.distance, dot(here.normal, ray.direction)));
    }

    // Next-event estimation, with one sample of each kind of light.
    [mutating]
    void gather_light(Interaction here, Scatterer scatterer, float3 normal, bool sky_behind)
    {
        let u = sampler.next();
        if (SKY_LEVELS > 0)
            gather(here, scatterer, normal, pick_sky(u), sky_behind, SHADOWS_WAIT);
        if (HAS_EMITTERS)
            gather(here, scatterer, normal, pick_emitter(here.lifted(-ray.direction), u), true, SHADOWS_WAIT && SKY_LEVELS == 0);
        let place = MANY_LIGHTS ? sampler.next() : u;
        for (int group = 0; group < LIGHT_GROUPS; group++)
            gather(here, scatterer, normal, pick_direct(group, world.centre + here.place, u, place));
    }

    Ray toward_light(Interaction here, Incident incident, bool through)
    {
        // Or a smooth mesh's facets would shadow it in steps.
        let height = dot(here.normal, incident.direction) * sign(-dot(here.normal, ray.direction));
        let rise = float(!through) * saturate((GRAZING.y - height) / (GRAZING.y - GRAZING.x));
        let origin = leaving(here, through) + rise * here.bulge(-ray.direction);
        return Ray(origin, incident.direction, 0, incident.distance * SHORT_OF_LIGHT);
    }

    [mutating]
    void gather(Interaction here, Scatterer scatterer, float3 normal, Incident incident)
    {
        let toward = toward_light(here, incident, TRANSMITS && dot(normal, incident.direction) < 0);
        let light = max(scatterer.eval(incident.direction).value, 0) * incident.irradiance;
        add_unless_shadowed(light, toward, SHADOWS_WAIT && !HAS_AREA_LIGHTS);
    }

    [mutating]
    void gather(Interaction here, Scatterer scatterer, float3 normal, LightSample picked, bool from_behind, bool waits)
    {
        let through = TRANSMITS && dot(normal, picked.direction) < 0;
        let scattered = scatterer.eval(picked.direction);
        let counts = and(picked.density > 0, or(from_behind, !through));
        let weight = select(counts, share_of(picked.density, scattered.density) / picked.density, 0.0);
        let toward = Ray(leaving(here, through), picked.direction, 0, picked.distance);
        add_unless_shadowed(max(scattered.value, 0) * picked.radiance * weight, toward, waits);
    }

    [mutating]
    void add_unless_shadowed(float3 light, Ray toward, bool waits)
    {
        if (waits)
        {
            shadow = toward;
            unshadowed = throughput * light;
        }
        else if (any(light > 0))
            add(throughput * light * transmittance(toward, effort));
    }

    // A reflection starts on the side that the path came from, even if a bent normal sends it into the
    // surface. It then meets the surface again, so no light leaks through and none is lost.
    float3 leaving(Interaction here, bool through) { return here.lifted(select(through, 1.0, -1.0) * ray.direction); }

    [mutating]
    bool scatter(Interaction here, Scatterer scatterer)
    {
        let u = sampler.next();
        let choices = sampler.next();
        let next = scatterer.sample(float4(u, choices.x, TRANSMITS ? sampler.next().x + 1e-9 : 1));
        let through = next.lobe == LobeKind.Transmission;
        ray = Ray(leaving(here, through), unit(next.direction), 0, FAR_AWAY);
        density = next.density;
        throughput *= max(next.weight, 0);
        reflected = or(reflected, !through);
        bounce++;

        let strength = max3(throughput);
        let most = select(bounce > LONG_PATH, 0.98, 1.0);
        let survival = select(bounce <= SURE_BOUNCES, float(strength > 0), min(3 * strength, most));
        throughput /= max(survival, 1e-30);
        return choices.y < survival;
    }
};
