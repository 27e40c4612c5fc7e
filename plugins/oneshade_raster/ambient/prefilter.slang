// Convolves an environment with a GGX lobe, seen head on (Karis 2013), without random samples.
//
// The lobe is cut into bands that sum to it exactly. Each is smooth, half as wide as the last, and
// gathered from an image of twice the detail, so that every band takes few taps and none misses a sun.
// Angles are given as versines, 1 - cos, which keep their digits when small.
import oneshade;
import oneshade.environment;
import oneshade_raster.ambient.octahedral;

// What is done with each texel that a band reaches.
interface ITexelSum
{
    [mutating]
    void add(int2 texel, float weight);
};

struct BandShape
{
    int2 extent;  // Of the image that it is gathered from.
    float alpha;
    float outer;  // Where the band ends; 1 for the widest.
    float inner;  // Where the next band ends; 0 for the last.
    float core;  // If the image is too coarse for that band, the disc that its energy is spread over.
    int cells;  // Across the octahedral map. Its samples are at their corners, so that seams meet.

    float lobe(float versine)
    {
        let h = float3(sqrt(0.5 * versine), 0, sqrt(1 - 0.5 * versine));
        return D_GGX(h, float2(alpha)) * (1 - versine);
    }

    // The tangent at `knee`, as its height at 0 and its slope. The lobe is convex, so this lies under it.
    float2 tangent(float knee)
    {
        let slope = (lobe(1.01 * knee) - lobe(0.99 * knee)) / max(0.02 * knee, 1e-20);
        return float2(lobe(knee) - slope * knee, slope);
    }

    // The texels about one sample of the map.
    void visit<S : ITexelSum>(int2 sample, inout S sum)
    {
        let direction = octahedral_direction(float2(sample) / cells);
        let floor_line = select(bool2(outer < 1), tangent(outer), float2(0));
        let roof_line = tangent(inner);
        // The lobe holds 4 (x / (1 + x))^3 above its roof, and the disc's kernel 2 PI core / 3.
        let x = inner / (2 * square(alpha));
        let core_height = select(core > 0, 6 * x / (1 + x) * square(x / (1 + x)) / (PI * core), 0);
        let per_core = 1 / max(core, 1e-20);

        let size = float2(extent);
        let centre = equirect_uv(direction);
        let rows = 2 * atan2_turns(sqrt(outer * (2 - outer)), 1 - outer) * size.y;
        let last_row = min(int(centre.y * size.y + rows + 0.5), extent.y);
        for (int row = max(int(centre.y * size.y - rows + 0.5), 0); row < last_row; row++)
        {
            // The haversine formula: versine = nearest + spread sin^2(half the difference in azimuth).
            let v = (row + 0.5) / size.y;
            let nearest = 2 * square(sin_turns(0.25 * (v - centre.y)));
            let spread = 2 * length(direction.xz) * sin_turns(0.5 * v);
            let share = saturate((outer - nearest) / max(spread, 1e-20));
            let columns = 2 * atan2_turns(sqrt(share), sqrt(1 - share)) * size.x;
            let first = int(floor(centre.x * size.x - columns + 0.5));
            let count = min(int(floor(centre.x * size.x + columns + 0.5)) - first, extent.x);

            let half_angle = 0.5 * ((first + 0.5) / size.x - centre.x);
            let step = float2(sin_turns(0.5 / size.x + 0.25), sin_turns(0.5 / size.x));
            var half_turn = float2(sin_turns(half_angle + 0.25), sin_turns(half_angle));
            for (int i = 0; i < count; i++)
            {
                let versine = min(nearest + spread * square(half_turn.y), outer);
                let roof = versine < inner ? roof_line.x + roof_line.y * versine : lobe(versine);
                let band = max(roof - floor_line.x - floor_line.y * versine, 0);
                let weight = band + core_height * square(max(1 - versine * per_core, 0));
                sum.add(int2((first + i) & (extent.x - 1), row), weight);
                half_turn = step.x * half_turn + step.y * float2(-half_turn.y, half_turn.x);
            }
        }
    }
};

struct Gathering : ITexelSum
{
    Image flux;
    float4 total;

    [mutating]
    void add(int2 texel, float weight) { total += weight * flux.texels.Load(int3(texel, 0)); }
};

struct Band : IPixelPass
{
    BandShape shape;
    Image flux;  // Equirectangular radiance times solid angle, and in alpha the solid angle.
    Image wider;  // The sum of the wider bands.

    float4 shade(Pixel p)
    {
        var sum = Gathering(flux, float4(0));
        shape.visit(p.xy, sum);
        let uv = float2(p.xy) / shape.cells;
        return sum.total + wider.sample((uv * float2(wider.size - 1) + 0.5) / float2(wider.size));
    }
};

// Gives each cell of one map, in the atlas, the samples at its four corners.
struct Corners : IComputePass
{
    Texture2D<uint> samples;
    [format("rgba32ui")] WTexture2D<uint4> cells;
    int width;  // Of the atlas.
    int first;  // The map's first cell.
    int side;

    void run(Pixel p)
    {
        let index = uint(first + p.xy.y * side + p.xy.x);
        uint4 corners;
        [ForceUnroll]
        for (int i = 0; i < 4; i++)
            corners[i] = samples.Load(int3(p.xy + int2(i & 1, i >> 1), 0));
        cells.Store(uint2(index % width, index / width), corners);
    }
};
