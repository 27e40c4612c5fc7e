// The solids that a ray is inside. Where they overlap, the one that it entered last counts.
import oneshade;

extern static const bool HAS_SOLIDS = false;
static const int MOST_MEDIA = 4;  // Past this depth, the outermost is forgotten.

// A medium, and the material whose mesh it fills.
struct Solid
{
    int material = -1;
    Medium medium = Medium();
};

// How far a ray goes before a medium scatters it. One channel decides, chosen by its share of the light that is
// carried, so that no weight grows large (Chiang et al. 2016).
struct FreeFlight
{
    float distance;
    bool scatters;
    float density;  // Of that distance, or else the chance of getting to the end.

    __init(Medium medium, float3 carried, float end, float2 u)
    {
        let odds = carried / max(dot(carried, 1), 1e-30);
        let rate = select(u.x < odds.r, medium.scattering.r, select(u.x < odds.r + odds.g, medium.scattering.g, medium.scattering.b));
        let depth = -log(max(1 - u.y, 1e-30));
        scatters = depth < rate * end;
        distance = select(scatters, depth / max(rate, 1e-30), end);
        let reaching = odds * exp(-min(medium.scattering * distance, 80));
        density = max(dot(reaching, select(bool3(scatters), medium.scattering, float3(1))), 1e-36);
    }
};

struct Media
{
    Solid stack[MOST_MEDIA];  // The innermost first, and then air.
    float band;  // The ray's place in the spectrum, as in Medium.

    __init(float band)
    {
        this.band = band;
        [ForceUnroll]
        for (int i = 0; i < MOST_MEDIA; i++)
            stack[i] = Solid();
    }

    float3 transmittance(float distance) { return HAS_SOLIDS ? stack[0].medium.transmittance(distance) : float3(1); }

    // Clears the innermost medium, if it scatters. Returns the share of light that would have found its way out
    // from the depth that so many steps lead to, by diffusion theory.
    [mutating]
    float3 end_walk(int steps)
    {
        let medium = stack[0].medium;
        if (all(medium.scattering == 0))
            return 1;
        stack[0].medium.scattering = stack[0].medium.absorption = 0;
        return exp(-sqrt(PI * steps * medium.absorption / max(medium.extinction(), 1e-30)));
    }

    // The index beyond a solid's surface over that on the ray's side.
    float index_ratio(Solid solid, bool entering)
    {
        let leaves_innermost = and(!entering, stack[0].material == solid.material);
        let outside = select(leaves_innermost, stack[1].medium.ior_at(band), stack[0].medium.ior_at(band));
        let inside = solid.medium.ior_at(band);
        return select(entering, inside / outside, outside / inside);
    }

    // Whether the ray leaves a solid within one that it entered later. It then meets no boundary.
    bool hides(Solid solid, bool entering)
    {
        var deeper = false;
        [ForceUnroll]
        for (int i = 1; i < MOST_MEDIA; i++)
            deeper = or(deeper, stack[i].material == solid.material);
        return and(deeper, and(!entering, stack[0].material != solid.material));
    }

    [mutating]
    void cross(Solid solid, bool entering)
    {
        if (entering)
        {
            [ForceUnroll]
            for (int i = MOST_MEDIA - 1; i > 0; i--)
                stack[i] = stack[i - 1];
            stack[0] = solid;
        }
        else
        {
            var found = false;
            [ForceUnroll]
            for (int i = 0; i < MOST_MEDIA; i++)
            {
                found = or(found, stack[i].material == solid.material);
                if (found)
                    stack[i] = i + 1 < MOST_MEDIA ? stack[min(i + 1, MOST_MEDIA - 1)] : Solid();
            }
        }
    }

    // Bands are spread evenly from -1.5 to 1.5, and over all of those the mean colour is white.
    static float band_from(float u) { return 3 * u - 1.5; }

    float3 band_color() { return 3 * saturate(1 - abs(clamp(band, -1, 1) - float3(-1, 0, 1))); }
};
