// One path, followed a surface at a time.
import oneshade;
import oneshade_path.faces;
import oneshade_path.ground;
import oneshade_path.jobs;
__exported import oneshade_path.film;
__exported import oneshade_path.lights;
__exported import oneshade_path.sampler;
import oneshade_path.shadows;
import oneshade_path.stylised;
import oneshade_path.vertex;

extern static const bool CLAMPS = false;

// Russian roulette spares this many bounces, and past LONG_PATH it thins even paths that lose no light.
static const int SURE_BOUNCES = 2;
static const int LONG_PATH = 24;
// After this many scatterings in media, a path goes straight out.
static const int LONG_WALK = 256;
static const int SHADING_EFFORT = SURFACE_EFFORT + (SKY_LEVELS > 0 ? SKY_CANDIDATES / 2 : 0) + (MANY_LIGHTS ? MOST_CANDIDATES : 0);
static const bool HAS_AREA_LIGHTS = SKY_LEVELS > 0 || HAS_EMITTERS;
static const bool SHADOWS_WAIT = !HAS_CUT_OUTS && (HAS_AREA_LIGHTS || LIGHT_GROUPS == 1);
// A debug build tells where light is from: a direct light's index, or one of these. Core's debugging.py names them.
static const int FROM_STYLISED = -3, FROM_EMISSION = -2, FROM_SKY = -1;

// How a path leaves the camera.
struct Departure
{
    Sampler sampler;
    Ray ray;

    __init(Sampler numbers, Beam beam, float jitter)
    {
        sampler = numbers;
        ray = beam.ray(jitter * (sampler.next() - 0.5));
    }
};

struct Path
{
    Sampler sampler;
    Ray ray;
    float3 throughput;
    float density;  // With which the last bounce chose the ray.
    int bounce;  // How many surfaces have scattered it.
    int scatterings;  // How many times media have.
    float refracted;  // The share of it that has only been bent or blurred by glass, and so sees the backdrop.
    bool diffused;  // Something has done more than let it through clear glass.
    int surface;  // The record that last scattered it,
    float3 away;  // and that one's normal, on the side of the path.
    bool alive;
    bool has_missed;  // Its ray is known to meet nothing.
    Media media;
    bool dispersed;  // It has become light of one band, and takes that colour.

    // These outlast a path.
    Camera camera;
    float clamp;
    bool sky_shown;  // The environment is the background.
    float4 sum;  // Of light, premultiplied by its coverage.
    float3 open;  // The sum of the shares of the backdrop that show through glass.
    Guides guides;
    int effort;
    Ray shadow;  // One shadow ray waits to be traced along with the next ray,
    float3 unshadowed;  // and this is the light that it decides on,
    int waiting_source;  // from here.

    __init(Camera camera, float clamp, bool sky_shown)
    {
        this.camera = camera;
        this.clamp = clamp;
        this.sky_shown = sky_shown;
        alive = has_missed = false;
        surface = -1;
        away = 0;
        media = Media(0);
        sum = 0;
        open = 0;
        guides = Guides(float4(0), float4(0), float4(0));
        effort = 0;
        unshadowed = 0;
        waiting_source = FROM_SKY;
    }

    float3 in_band(float3 light) { return finite(HAS_SOLIDS && dispersed ? light * media.band_color() : light); }

    [mutating]
    void add(float3 light, int source)
    {
        sum.rgb += in_band(light);
        debug_explain("paths bring {} from {}", in_band(light), source);
    }

    // Light that so many surfaces have scattered. After more than one it is held to `clamp`, and keeps its hue.
    float3 clamped(float3 light, int surfaces) { return CLAMPS && surfaces > 1 ? light * (clamp / max(max3(light), clamp)) : light; }

    [mutating]
    void add_glow(float3 light, int source)
    {
        add(clamped(light, bounce), source);
        if (GUIDED && bounce == 0)
            guides.glow.rgb += light;
    }

    [mutating]
    void start(Departure next)
    {
        sampler = next.sampler;
        ray = next.ray;
        throughput = 1;
        away = 0;
        density = FAR_AWAY;
        bounce = scatterings = 0;
        refracted = 1;
        diffused = dispersed = false;
        media = Media(HAS_SOLIDS ? Media.band_from(sampler.next().x) : 0);
        alive = true;
        sum.a += 1;
    }

    bool is_busy() { return or(alive, any(unshadowed > 0)); }

    // The triangle that a ray starts from, if it cannot meet that again.
    int left_behind(Ray leaving) { return select(!TRANSMITS && !HAS_INSTANCES && dot(away, leaving.direction) > 0, surface, -1); }

    // Goes on to the next surface, or out to the sky. A lane that then has no path would idle while the others shade,
    // so if it `may_start`, it goes on to the first surface of the `next` path. Says whether it has.
    [mutating]
    bool advance(Departure next, bool may_start, int last_bounce)
    {
        let hits = trace(Searches(
            Search(shadow, 0, true, SHADOWS_WAIT && any(unshadowed > 0), left_behind(shadow)),
            Search(ray, select(bounce == 0, ONE_SIDED, NO_BACK), false, and(alive, !has_missed), left_behind(ray)),
            Search(next.ray, ONE_SIDED, false, may_start)));
        if (SHADOWS_WAIT)
            add(float(!hits.blocked) * unshadowed, waiting_source);
        unshadowed = 0;

        var meets = and(alive, and(hits.nearest.record >= 0, !hits.is_spare));
        if (FOLLOWS_SCATTERING && alive && is_scattered_before(select(meets, hits.nearest.distance, FAR_AWAY)))
        {
            alive = scatter_in_medium();
            meets = false;
        }
        else if (and(alive, !meets))
        {
            if (HAS_GROUND && refracted > 0)
                throughput *= lerp(1, GroundPoint(ray, camera, sampler.next(), sampler.next()).lit_share(effort), refracted);
            escape();
            alive = false;
        }

        let starts = and(hits.is_spare, !alive);
        if (starts)
            start(next);
        has_missed = and(starts, hits.nearest.record < 0);
        effort += hits.visited + select(has_missed, 0, SHADING_EFFORT);
        if (or(meets, and(starts, !has_missed)))
            alive = meet_surface(hits.nearest, last_bounce);
        return starts;
    }

    // If so, the ray now starts where that happens.
    [mutating]
    bool is_scattered_before(float end)
    {
        if (scatterings >= LONG_WALK)
            throughput *= media.end_walk(LONG_WALK);
        let medium = media.stack[0].medium;
        let flight = FreeFlight(medium, throughput, end - ray.near, sampler.next());
        throughput /= flight.density;
        if (flight.scatters)
        {
            throughput *= medium.scattering * medium.transmittance(flight.distance);
            ray.origin += (ray.near + flight.distance) * ray.direction;
        }
        return flight.scatters;
    }

    // Lamps are sampled from here. Other light is found where the path leaves the medium, or by running into it.
    [mutating]
    bool scatter_in_medium()
    {
        let medium = media.stack[0].medium;
        let u = sampler.next();
        let place = MANY_LIGHTS && SIZED_LIGHTS ? sampler.next() : u;
        for (int group = 0; group < LIGHT_GROUPS; group++)
        {
            int index;
            let incident = pick_direct(group, world.centre + ray.origin, u, place, index).sampled(place);
            let toward = Ray(ray.origin, incident.direction, 0, incident.distance * SHORT_OF_LIGHT);
            let light = medium.phase(dot(ray.direction, incident.direction)) * incident.irradiance;
            add_unless_shadowed(ShadowRay(toward, light, media, true), false, index);
        }
        ray = Ray(ray.origin, unit(medium.sample_phase(ray.direction, sampler.next())), 0, FAR_AWAY);
        density = FAR_AWAY;
        refracted = 0;
        diffused = true;
        scatterings++;
        return survives(min(3 * max3(throughput), 1), sampler.next().x);
    }

    // Russian roulette.
    [mutating]
    bool survives(float chance, float u)
    {
        throughput /= max(chance, 1e-30);
        return u < chance;
    }

    // Of what it finds beyond the scene, the share that is the backdrop. The rest is the environment.
    float backdrop_share() { return select(sky_shown, 0.0, refracted); }

    [mutating]
    void escape()
    {
        let sky = sky_along(ray.direction);
        let radiance = sky.radiance * (SKY_LEVELS > 0 ? share_of(density, SKY_CANDIDATES * sky.density) : 1);
        if (backdrop_share() < 1)
            add_glow((1 - backdrop_share()) * throughput * radiance, FROM_SKY);
        let passed = finite(backdrop_share() * throughput);
        let grey = least(passed);  // It is alike in every band, so it takes no colour from one.
        if (TRANSMITS && bounce > 0)
            open += grey + in_band(passed - grey);
        else
            sum.a -= grey;
    }

    // Says whether the path goes on.
    [mutating]
    bool meet_surface(Hit hit, int last_bounce)
    {
        let here = Interaction.hit_by(ray, hit);
        let scatterer = Scatterer.within(media, here, -ray.direction, false);
        let seen = scatterer.appearance();
        throughput *= media.transmittance(hit.distance - ray.near);
        let solid = Solid(here.material(), scatterer.interior());
        let is_solid = HAS_SOLIDS && solid.medium.is_solid();
        let entering = here.side_of(-ray.direction) > 0;
        var beyond = media;
        if (is_solid)
            beyond.cross(solid, entering);

        var goes_on = false;
        if (HAS_CUT_OUTS && or(sampler.next().x >= seen.opacity, is_solid && media.hides(solid, entering)))
        {
            ray.near = hit.distance;
            media = beyond;
            goes_on = true;
        }
        else
        {
            dispersed = or(dispersed, is_solid && solid.medium.dispersion > 0);
            add_glow(throughput * seen.emitted * glow_share(here, hit), FROM_EMISSION);
            if (GUIDED && bounce == 0)
            {
                guides.shape += float4(seen.normal, depth_of(camera, ray, hit));
                guides.tint += float4(seen.albedo, 1);
            }
            if (here.is_stylised())
                add_glow(throughput * max(stylised_radiance(here, scatterer, ray.direction, media, camera, sampler, effort), 0), FROM_STYLISED);
            else if (bounce <= last_bounce)
            {
                let vertex = PathVertex(here, scatterer, ray.direction, seen, media, beyond);
                surface = hit.record;
                away = here.normal * here.side_of(-ray.direction);
                let u = sampler.next();
                let choices = sampler.next();
                let next = scatterer.sample(float4(u, choices.x, TRANSMITS ? sampler.next().x + 1e-9 : 1));
                gather_light(vertex, largest(finite(next.weight)));
                goes_on = scatter(vertex, next, choices.y);
            }
        }
        return goes_on;
    }

    // Of the glow that the ray ran into, the part that `pick_emitter` did not count.
    float glow_share(Interaction here, Hit hit)
    {
        if (!HAS_EMITTERS)
            return 1;
        let per_area = asfloat(lights.emitter_odds[here.triangle.record]) / here.spread();
        return share_of(density, per_steradian(per_area, hit.distance, dot(here.normal, ray.direction)));
    }

    // Next-event estimation, with one sample of each kind of light.
    [mutating]
    void gather_light(PathVertex vertex, float albedo)
    {
        let u = sampler.next();
        if (SKY_LEVELS > 0)
        {
            let picked = resample_sky(vertex.scatterer, albedo, u, sampler.next());
            add_unless_shadowed(vertex.to_sky(picked, backdrop_share()), SHADOWS_WAIT, FROM_SKY);
        }
        if (HAS_EMITTERS)
        {
            let picked = pick_emitter(vertex.here.lifted(-ray.direction), u);
            add_unless_shadowed(vertex.to_emitter(picked), SHADOWS_WAIT && SKY_LEVELS == 0, FROM_EMISSION);
        }
        let place = MANY_LIGHTS ? sampler.next() : u;
        let choices = SIZED_LIGHTS ? float4(sampler.next() + 1e-9, sampler.next()) : float4(0);
        for (int group = 0; group < LIGHT_GROUPS; group++)
        {
            int index;
            let light = pick_direct(group, world.centre + vertex.here.place, u, place, index);
            let picked = SIZED_LIGHTS ? pick_place(light, vertex.scatterer, place, choices.xyz) : light;
            add_unless_shadowed(vertex.to_lamp(picked, diffused), SHADOWS_WAIT && !HAS_AREA_LIGHTS, index);
        }
    }

    // A ray that `waits` is traced along with the path's next one.
    [mutating]
    void add_unless_shadowed(ShadowRay toward, bool waits, int source)
    {
        let light = clamped(throughput * toward.light, bounce + 1);
        if (waits)
        {
            shadow = toward.ray;
            unshadowed = light;
            waiting_source = source;
        }
        else if (any(toward.light > 0))
            add(light * transmittance(toward.ray, toward.media, toward.passes_glass, effort), source);
    }

    [mutating]
    bool scatter(PathVertex vertex, BsdfSample next, float roulette)
    {
        let through = next.lobe == LobeKind.Transmission;
        ray = Ray(vertex.origin(through), unit(next.direction), 0, FAR_AWAY);
        density = next.density;
        throughput *= max(next.weight, 0);
        refracted *= vertex.refracted_share(ray.direction, through, max3(next.weight) * next.density);
        diffused = or(diffused, !and(vertex.is_clear(), through));
        media = vertex.media(through);
        bounce++;

        let strength = largest(throughput);
        let most = select(bounce > LONG_PATH, 0.98, 1.0);
        return survives(select(bounce <= SURE_BOUNCES, float(strength > 0), min(3 * strength, most)), roulette);
    }
};
