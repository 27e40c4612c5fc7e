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
