// How a pixel reads a map. Taps are taken here, since drivers disagree on their own anisotropic filters.
import oneshade;
import oneshade.normal_mips;
import oneshade.workarounds;

extern static const int ANISOTROPY = 1;  // The most taps. With 1, the sampler filters trilinearly by itself.
extern static const bool CUTS_SAMPLES = false;  // The material is a cut-out, and its pass has four samples.

// A trilinear tap blurs more than its width, so it stands for this many widths of a footprint.
static const float TAP_REACH = 1.6;

float2 size_of(Texture2D image)
{
    uint2 size;
    image.GetDimensions(size.x, size.y);
    return float2(int2(size));
}

float2 size_of(Texture2DArray images)
{
    uint3 size;
    images.GetDimensions(size.x, size.y, size.z);
    return float2(int2(size.xy));
}

// These two read a float's bits as its logarithm, as samplers do. Every map waits for them, so they must be quick.
float rough_log2(float x) { return float(asint(x) - asint(1.0)) / (1 << 23); }

float rough_root_of_ratio(float a, float b) { return asfloat(((asint(a) - asint(b)) >> 1) + asint(1.0)); }

// Two mips are blended over only half of the way between them, so most taps read one. It leans to the finer.
float terraced(float level) { return floor(level) + saturate(2 * frac(level) - 0.75); }

extension Coordinates
{
    // In an image of this size.
    Coordinates texels(float2 size) { return { uv * size, dx * size, dy * size }; }
};

// Trilinear taps of equal weight, along the long axis of the ellipse that a pixel covers (McCormack et al. 1999).
struct Taps
{
    float count;
    float level;
    float2 step;

    // Lengths are squared here, and in texels.
    static Taps covering(Coordinates at)
    {
        let extents = at.dx * at.dx + at.dy * at.dy;
        let middle = 0.5 * (extents.x + extents.y);
        let lean = float2(0.5 * (extents.x - extents.y), at.dx.x * at.dx.y + at.dy.x * at.dy.y);
        let gap = length(lean);
        let major = middle + gap;
        let axis = select(bool2(lean.x >= 0), float2(gap + lean.x, lean.y), float2(lean.y, gap - lean.x));

        let width = max(middle - gap, major * (1 / square(TAP_REACH * ANISOTROPY)));
        let reach = square(TAP_REACH) * max(width, 1);
        // Not a clamp, from which a compiler could learn the loop's bound, unroll it, and run every turn.
        let count = max(min(ceil(rough_root_of_ratio(major, reach)), ANISOTROPY), 1);
        // This spacing gives the taps the footprint's variance, so no seam shows where their number changes.
        let spacing = rough_root_of_ratio(max(major - reach, 0), max((count * count - 1) * dot(axis, axis), 1e-12));
        return { count, 0.5 * rough_log2(width), axis * spacing };
    }
};

// A colour whose alpha is its opacity is stored times a weight, so that what does not show leaves no fringe.
// The weight goes from one part in this many up to 1.
static const int WEIGHT_PARTS = 256;

float4 unweighted<M : IMaps>(int slot, float4 texel)
{
    return M.is_weighted(slot) ? float4(texel.rgb / lerp(1.0 / WEIGHT_PARTS, 1, texel.a), texel.a) : texel;
}

// From 0 where a step of one pixel crosses at most one texel, to 1 where it crosses two or more.
float minification(Coordinates texels)
{
    return saturate((max(dot(texels.dx, texels.dx), dot(texels.dy, texels.dy)) - 1) * (1.0 / 3));
}

// The sum of a map's taps, and of the squares of their red and green.
struct TapSum
{
    float4 texels = float4(0);
    float squares = 0;

    [mutating]
    void add(float4 texel)
    {
        texels += texel;
        squares += dot(texel.xy, texel.xy);
    }

    Map mean(float share)
    {
        let mean = share * texels;
        return Map(mean, true, 4 * max(share * squares - dot(mean.xy, mean.xy), 0));
    }
};

// The maps share one loop, whose taps suit the largest of them.
Map[N] anisotropic<M : IMaps, let N : int>(M maps, int slots[N], Coordinates at)
{
    var size = float2(1);
    [ForceUnroll]
    for (int i = 0; i < N; i++)
        size = M.has_mips(slots[i]) ? max(size, maps.size(slots[i])) : size;
    let texel = 1 / size;
    let taps = Taps.covering(at.texels(size));

    TapSum sums[N] = {};
    float levels[N];
    [ForceUnroll]
    for (int i = 0; i < N; i++)
    {
        let shrink = maps.size(slots[i]) * texel;
        levels[i] = terraced(taps.level + rough_log2(max(shrink.x, shrink.y)));
    }
    let last = 0.5 * (taps.count - 1);
    var tap = -last;
    while (tap <= last)  // With two ways out: see workarounds.slang.
    {
        let uv = at.uv + tap * taps.step * texel;
        [ForceUnroll]
        for (int i = 0; i < N; i++)
            sums[i].add(maps.sample_level(slots[i], uv, levels[i]));
        if (++tap > last)
            break;
    }

    Map means[N];
    [ForceUnroll]
    for (int i = 0; i < N; i++)
        means[i] = sums[i].mean(1 / taps.count);
    return means;
}

// A map's mean as a material gets it, from the mean of what is stored.
[ForceInline]
Map decoded<M : IMaps>(M maps, int slot, Map mean, Coordinates at)
{
    mean.texel = unweighted<M>(slot, mean.texel);
    if (!M.has_normals(slot) || !M.has_mips(slot))
        mean.variance = 0;
    else  // To the variance between the taps is added that within them. The full image has none.
        mean.variance += square(minification(at.texels(maps.size(slot))) * deviation_of(2 * mean.texel.xyz - 1));
    return mean;
}

// The means over a pixel of maps that share their coordinates.
Map[N] filtered<M : IMaps, let N : int>(M maps, int slots[N], Coordinates at)
{
    Map means[N];
    if (ANISOTROPY > 1)
        means = anisotropic(maps, slots, at);
    [ForceUnroll]
    for (int i = 0; i < N; i++)
    {
        let slot = slots[i];
        if (ANISOTROPY == 1 || !M.has_mips(slot))
            means[i] = Map(maps.sample(slot, at.uv), true);
        means[i] = decoded(maps, slot, means[i], at);
    }
    return means;
}

// The same for one map, without the sampler's own derivatives, which are undefined in a branch.
Map filtered_anywhere<M : IMaps>(M maps, int slot, Coordinates at)
{
    if (ANISOTROPY == 1 || !M.has_mips(slot))
    {
        let texels = at.texels(maps.size(slot));
        let level = 0.5 * rough_log2(max(dot(texels.dx, texels.dx), dot(texels.dy, texels.dy)));
        return decoded(maps, slot, Map(maps.sample_level(slot, at.uv, level), true), at);
    }
    // One turn. Lavapipe's time to compile doubles with each loop in a row, unless it lies within another.
    int slots[1] = { slot };
    var mean = Map(float4(0), true);
    for (var turns = 1 + opaque_zero(at.uv.x + 1e30); turns > 0;)
    {
        mean = anisotropic(maps, slots, at)[0];
        if (--turns <= 0)
            break;
    }
    return decoded(maps, slot, mean, at);
}

// A fragment's neighbours are its own point, plus the differences to the pixels beside it.
Neighborhood neighborhood_of(Point here)
{
    var near = Neighborhood(here, here, here);
    near.across.position += ddx_fine(here.position);
    near.across.uv += ddx_fine(here.uv);
    near.across.object_position += ddx_fine(here.object_position);
    near.across.normal += ddx_fine(here.normal);
    near.across.pixel.x += 1;
    near.down.position += ddy_fine(here.position);
    near.down.uv += ddy_fine(here.uv);
    near.down.object_position += ddy_fine(here.object_position);
    near.down.normal += ddy_fine(here.normal);
    near.down.pixel.y += 1;
    return near;
}

// The mean of a cut-out's alpha says little of how much passes its cutoff. So each sample of a pixel tests the
// full image, as it would a triangle's edge. This is where, from the centre, in pixels.
float2 sample_offset(float2 pixel, int sample)
{
    // Each sample has a row and a column to itself. A random shift for each pixel keeps that from beating with the image.
    let xy = uint2(int2(pixel));
    let seed = (xy.x | xy.y << 16) * 0x9e3779b1u;
    let rows = uint2(sample, sample * 2 % 4 + sample / 2) << 30;
    let turns = (seed ^ seed >> 15) * uint2(0x85ebca6bu, 0xc2b2ae35u) + rows;
    return float2(int2(turns >> 16)) / 65536 - 0.5;
}
