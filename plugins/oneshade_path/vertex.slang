// A point at which a path scatters, and the shadow rays that join it to each kind of light.
import oneshade;
import oneshade_path.lights;
import oneshade_path.shadows;

// Once a path has scattered, a lamp's highlight on clear glass would be a firefly. Its BSDF is then held to this.
static const float DULLED_HIGHLIGHT = 1;

struct PathVertex
{
    Interaction here;
    Scatterer scatterer;
    float3 arriving;  // The direction of the ray that met it.
    Appearance seen;
    Media before;
    Media beyond;

    bool is_clear() { return TRANSMITS && max3(seen.clear) > 0; }

    bool is_through(float3 direction) { return TRANSMITS && and(dot(seen.normal, direction) < 0, !scatterer.overhangs(direction)); }

    // Of the light `scattered` from a direction, the share that glass has only bent or blurred.
    float refracted_share(float3 direction, bool through, float scattered)
    {
        let diffuse = seen.translucency * abs(dot(seen.normal, direction));
        return select(TRANSMITS && through, 1 - min(diffuse, scattered) / max(scattered, 1e-30), 0.0);
    }

    Media media(bool through) { return HAS_SOLIDS && through ? beyond : before; }

    // A reflection starts on the side that the path came from, even if a bent normal sends it into the
    // surface. It then meets the surface again, so no light leaks through and none is lost.
    float3 origin(bool through) { return here.lifted(select(through, 1.0, -1.0) * arriving); }

    // If the path has `diffused`, a lamp's light through clear glass was counted there, by a ray that passed the glass.
    ShadowRay to_lamp(Incident lamp, bool diffused)
    {
        let through = is_through(lamp.direction);
        var scattered = max(scatterer.eval(lamp.direction).value, 0);
        if (TRANSMITS && and(is_clear(), diffused))
            scattered = min(scattered, select(through, 0.0, DULLED_HIGHLIGHT));
        return { ray_to_lamp(here, arriving, lamp, through), scattered * lamp.irradiance, media(through), !and(is_clear(), through) };
    }

    // The path shows the backdrop in place of the environment by `backdrop_share`, as long as it is only refracted.
    ShadowRay to_sky(SkyCandidate picked, float backdrop_share)
    {
        let through = is_through(picked.direction);
        let light = picked.light * (1 - backdrop_share * refracted_share(picked.direction, through, picked.scattered));
        return { Ray(origin(through), picked.direction, 0, FAR_AWAY), light, media(through), false };
    }

    ShadowRay to_emitter(LightSample picked)
    {
        let through = is_through(picked.direction);
        let scattered = scatterer.eval(picked.direction);
        let weight = select(picked.density > 0, share_of(picked.density, scattered.density) / picked.density, 0.0);
        let light = max(scattered.value, 0) * picked.radiance * weight;
        return { Ray(origin(through), picked.direction, 0, picked.distance), light, media(through), false };
    }
};
