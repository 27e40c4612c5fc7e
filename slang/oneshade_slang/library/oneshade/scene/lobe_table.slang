// A BRDF as a mixture of the round lobes that an environment is prefiltered with, read from a table over the view.
// core/oneshade/shading/lobes.slang fits the mixtures, and device_scene/lobe_tables.py packs them.
import oneshade;
import oneshade.environment;
import oneshade.tracking;

// Python defines these for a material whose `lobes` are only approximate.
extern static const bool APPROXIMATE_LOBES = false;
extern static const int LOBE_TAPS = 0;  // Beside the cosine lobe. With none, there is no table.
extern static const int LOBE_VIEWS = 1;
extern static const int LOBE_AZIMUTHS = 1;  // With one, the BRDF is isotropic. With more, the last is the first again.
extern static const int LOBE_ROUGHNESSES = 1;
extern static const int LOBE_COLORS = 1;  // With two, albedos are given for black and for white.
extern static const int LOBE_METALS = 1;  // With two, those are given for a dielectric and then for a metal.
extern static const bool LOBE_FLOATS = false;  // For gradients: no word is rounded, and each takes a texel.
static const int LOBE_BASES = LOBE_COLORS * LOBE_METALS;

static const int LOBE_OFFSET_BITS = 11;
static const int LOBE_WIDEST_OFFSET = 2;
static const int LOBE_WEIGHT_UNIT = 256;

// One look-up of a prefiltered environment.
struct Tap
{
    float3 direction;  // Of any length.
    float roughness;
    float weight;
};

// An environment is prefiltered with GGX seen head on, times the cosine (Karis 2013).
struct RoundLobe
{
    float alpha2;
    float scale;  // Which makes its integral 1.

    __init(float alpha)
    {
        // The integral loses its digits as alpha nears 1, where the lobe is a cosine.
        alpha2 = min(alpha * alpha, 0.98);
        let rest = 1 - alpha2;
        scale = alpha2 * square(rest) / (4 * PI * (rest - 2 * alpha2 * log((1 + alpha2) / (2 * alpha2))));
    }

    // These take the haversine of an angle from the axis, (1 - cos) / 2, which keeps its digits when small.
    float falloff(float haversine) { return 1 / (alpha2 + (1 - alpha2) * haversine); }

    float density(float haversine) { return scale * max(1 - 2 * haversine, 0) * square(falloff(haversine)); }
};

float haversine_between(float3 a, float3 b) { return 0.25 * dot(a - b, a - b); }

// The unit disc is the upper hemisphere, and the rest of the plane is the lower.
float2 stereographic(float3 w) { return w.xy / max(1 + w.z, 1e-6); }

float3 from_stereographic(float2 p) { return float3(2 * p, 1 - dot(p, p)); }  // Not of unit length.

// A table's axes go from 0 to 1: the view's distance from the normal in that disc, its azimuth, and this.
float roughness_place(float roughness) { return (sqrt(roughness) - sqrt(MIN_ROUGHNESS)) / (1 - sqrt(MIN_ROUGHNESS)); }

float roughness_at(float place) { return square(lerp(sqrt(MIN_ROUGHNESS), 1, place)); }

// The mixture at one point. A cell has a word for each tap's place and width, then for each tap's weights in
// every basis, then for the cosine lobe's. To save reads, an isotropic table is
// fine enough that the nearest cell will do. An anisotropic one is coarse, and blends a simplex of cells.
// An isotropic table of floats has only the coarse cells that the fine ones are made from, and blends those.
struct LobeMixture
{
    static const bool ISOTROPIC = LOBE_AZIMUTHS == 1;
    static const bool NEAREST = ISOTROPIC && !LOBE_FLOATS;
    static const int CORNERS = NEAREST ? 1 : LOBE_ROUGHNESSES > 1 ? 4 : ISOTROPIC ? 2 : 3;
    static const int CELL_WORDS = LOBE_TAPS + (LOBE_TAPS + 1) * LOBE_BASES;
    static const int CELL_TEXELS = LOBE_FLOATS ? CELL_WORDS : (CELL_WORDS + 3) / 4;

    int4 starts;
    float4 shares;
    float2 mirror;   // Taps are placed from here.
    float2 heading;  // The table's x axis. In an isotropic one that is the view's azimuth.
    float3 base_color;
    float metallic;

    __init(int start, Surface s, float3 v)
    {
        mirror = -stereographic(v);
        v = steadied(v);
        let slant = length(stereographic(v));
        let counts = float3(LOBE_VIEWS, LOBE_AZIMUTHS, LOBE_ROUGHNESSES);
        let strides = CELL_TEXELS * float3(1, counts.x, counts.x * counts.y);
        let azimuth = ISOTROPIC ? 0 : 0.5 + atan2_turns(v.y, v.x);
        let position = saturate(float3(slant, azimuth, roughness_place(s.roughness))) * (counts - 1);
        let first = NEAREST ? floor(position + 0.5) : floor(max(min(position, counts - 2), 0));

        // A simplex's corners are reached by a step along each axis, the one with the largest share first.
        let t = position - first;
        let most = max3(t);
        let least = -max3(-t);
        let middle = dot(t, 1) - most - least;
        let first_step = select(t.x >= most, strides.x, select(t.y >= most, strides.y, strides.z));
        let last_step = select(t.z <= least, strides.z, select(t.y <= least, strides.y, strides.x));
        var steps = float4(0, first_step, dot(strides, 1) - last_step, dot(strides, 1));
        shares = NEAREST ? float4(1, 0, 0, 0) : float4(1 - most, most - middle, middle - least, least);
        if (ISOTROPIC && LOBE_FLOATS)
        {
            steps = float4(0, strides.x, strides.z, strides.x + strides.z);
            shares = bilinear_shares(t.xz);
        }
        starts = start + int4(dot(first, strides) + steps);

        heading = ISOTROPIC ? unit(float3(v.x + 1e-12, v.y, 0)).xy : float2(1, 0);
        base_color = s.base_color;
        metallic = s.metallic;
    }

    uint word(Texture2D<uint4> cells, int corner, int index)
    {
        return cells.Load(array_texel(starts[corner] + index / 4))[index % 4];
    }

    float3 floats(Texture2D<uint4> cells, int index)
    {
        var sum = float3(0);
        [ForceUnroll]
        for (int corner = 0; corner < CORNERS; corner++)
            sum += shares[corner] * asfloat(cells.Load(array_texel(starts[corner] + index)).xyz);
        return sum;
    }

    // A tap's offset, and the root of its roughness.
    // Offsets are stored as signed square roots, so that a sharp reflection stays where it belongs.
    float3 unpacked_tap(Texture2D<uint4> cells, int index)
    {
        let mask = (1 << LOBE_OFFSET_BITS) - 1;
        var offset = float2(0);
        var root = 0.0;
        [ForceUnroll]
        for (int corner = 0; corner < CORNERS; corner++)
        {
            let bits = word(cells, corner, index);
            let stored = float2((int2(bits) >> int2(0, LOBE_OFFSET_BITS) & mask) - mask / 2);
            offset += shares[corner] * stored * abs(stored);
            root += shares[corner] * float(int(bits >> 2 * LOBE_OFFSET_BITS));
        }
        return float3(offset * (LOBE_WIDEST_OFFSET / square(mask / 2)), root / (1 << 32 - 2 * LOBE_OFFSET_BITS));
    }

    Tap tap(Texture2D<uint4> cells, int index)
    {
        let stored = LOBE_FLOATS ? floats(cells, index) : unpacked_tap(cells, index);
        let place = mirror + stored.x * heading + stored.y * float2(-heading.y, heading.x);
        return { from_stereographic(place), square(stored.z), 1 };
    }

    // A tap's albedo. That of the cosine lobe comes after the last.
    float3 albedo(Texture2D<uint4> cells, int index)
    {
        var sum = float3(0);
        [ForceUnroll]
        for (int basis = 0; basis < LOBE_BASES; basis++)
        {
            let of_kind = LOBE_METALS == 1 ? 1 : basis < LOBE_COLORS ? 1 - metallic : metallic;
            let of_color = LOBE_COLORS == 1 ? float3(1) : basis % 2 == 0 ? 1 - base_color : base_color;
            let place = LOBE_TAPS + index * LOBE_BASES + basis;
            var weight = float3(0);
            [ForceUnroll]
            for (int corner = 0; corner < CORNERS; corner++)
                weight += unpacked(word(cells, corner, place), shares[corner]);
            if (LOBE_FLOATS)
                sum += floats(cells, place) * of_kind * of_color;
            else
                sum += weight * (LOBE_WEIGHT_UNIT * of_kind * of_color / float3(MANTISSAS / 511));
        }
        return sum;
    }

    // Three 9-bit mantissas and an exponent, as in `blend_packed`. The mantissas are not shifted down.
    static const int3 MANTISSAS = { 511, 511 << 9, 511 << 18 };

    static float3 unpacked(uint bits, float share)
    {
        return float3(int(bits) & MANTISSAS) * (share * asfloat((118 - (bits >> 27)) << 23));
    }
};
