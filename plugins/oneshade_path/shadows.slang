// Shadow rays: how much light gets from one point to another, past cut-outs, glass and media.
import oneshade;
import oneshade_path.lights;

// A ray toward a light starts on the curved surface, below the first of these cosines wholly, and up to the second partly.
static const float2 GRAZING = { 0.125, 0.25 };

// A ray toward a light, and the light that it brings unless something is in the way.
struct ShadowRay
{
    Ray ray;
    float3 light;
    Media media;  // Where it starts.
    bool passes_glass;
};

// From a surface that a path met in the direction `arriving`, to a lamp on the path's side of it or `through` it.
Ray ray_to_lamp(Interaction here, float3 arriving, Incident lamp, bool through)
{
    // Or a smooth mesh's facets would shadow it in steps.
    let height = dot(here.normal, lamp.direction) * sign(-dot(here.normal, arriving));
    let rise = float(!through) * saturate((GRAZING.y - height) / (GRAZING.y - GRAZING.x));
    let origin = here.lifted(select(through, 1.0, -1.0) * arriving) + rise * here.bulge(-arriving);
    return Ray(origin, lamp.direction, 0, lamp.distance * SHORT_OF_LIGHT);
}

// The share of light that gets along a ray, which starts within `outset`. Glass stops it, since paths
// find the light that glass lets through. But no path finds a lamp, so a ray to one `passes_glass` that is clear.
float3 transmittance(Ray given, Media outset, bool passes_glass, inout int effort)
{
    var ray = given;
    var media = outset;
    var open = float3(1);
    while (true)
    {
        let hits = trace(Search(ray, select(TRANSMITS && !passes_glass, NO_BACK, 0), true, true));
        effort += hits.visited;
        if (hits.nearest.record < 0)
        {
            if (HAS_SOLIDS && ray.far < 0.5 * FAR_AWAY)
                open *= media.transmittance(ray.far - ray.near);
            break;
        }
        open *= media.transmittance(hits.nearest.distance - ray.near);
        open *= HAS_CUT_OUTS ? share_past(Interaction.hit_by(ray, hits.nearest), -ray.direction, passes_glass, media) : 0;
        if (max3(open) <= 0)
        {
            open = 0;
            break;
        }
        ray.near = hits.nearest.distance;
    }
    return open;
}

// The share of light that gets past one surface, beyond which `media` then lie.
float3 share_past(Interaction here, float3 to_eye, bool passes_glass, inout Media media)
{
    let scatterer = Scatterer.within(media, here, to_eye, true);
    let seen = scatterer.appearance();
    let entering = here.side_of(to_eye) > 0;
    var through = passes_glass ? seen.clear : float3(0);
    if (TRANSMITS && and(max3(through) <= 0, and(!entering, (here.triangle.tag & NO_BACK) != 0)))
        through = 1;
    if (HAS_SOLIDS && scatterer.interior().is_solid())
    {
        let solid = Solid(here.material(), scatterer.interior());
        through = select(bool3(media.hides(solid, entering)), float3(1), through);
        media.cross(solid, entering);
    }
    return lerp(1, through, seen.opacity);
}
