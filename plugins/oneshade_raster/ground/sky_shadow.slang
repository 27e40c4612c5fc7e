// How much of the light from around is kept from each place on the ground. It does not depend on the camera.
import oneshade;

static const int MOST_DIRECTIONS = 128;
static const int BLUR_TAPS = 16;
static const float BLUR = 1.1;  // The blur's radius, in the spread of the directions that one map stands for.
static const float FAINT = 0.05;

// An image of the ground, whose texels grow with their distance from the scene. A place is an x and a z.
struct GroundGrid
{
    float3 centre;
    float2 core;  // Within about this of the centre, texels are of one size.
    float2 stretch;  // The inverse sinh of how many times further the image reaches.

    float2 place_at(float2 uv)
    {
        let grown = exp((2 * uv - 1) * stretch);
        return centre.xz + 0.5 * core * (grown - 1 / grown);
    }

    float2 uv_at(float2 place)
    {
        let away = (place - centre.xz) / core;
        return 0.5 + 0.5 * sign(away) * log(abs(away) + sqrt(away * away + 1)) / stretch;
    }
};

struct GroundNumbers
{
    GroundGrid grid;
    float sky_irradiance;  // From the environment's image, in its unit.
};

// The scene as it is seen from the ground, in one direction. Each float3 is dotted with x, z and 1.
struct Silhouette
{
    float3 column;
    float image_share;  // Of the irradiance from the environment's image.
    float3 row;
    float ambient_share;  // Of the rest of the light from around.
    float3 depth;  // As the map would hold it for the ground.
    float blur;  // Metres on the ground, for each unit of depth between that and a caster.
};

struct SkyShadowNumbers
{
    GroundGrid grid;
    Silhouette silhouettes[MOST_DIRECTIONS];
};

// What the maps from `first` up to `end` add to `given`: the hidden shares of the image's light and of the rest,
// and in z, the first two times the metres between one map's shadow and the next.
struct SumSilhouettes<let TINTED : bool> : IPixelPass
{
    int first;
    int end;
    int side;
    ConstantBuffer<SkyShadowNumbers> numbers;
    DepthTexture2DArray maps;
    Texture2DArray tints;
    Image given;

    float4 shade(Pixel p)
    {
        let place = float3(numbers.grid.place_at(p.uv), 1);
        var sum = float3(0);
        for (int i = first; i < end; i++)
        {
            let seen = numbers.silhouettes[i];
            let texel = int4(int2(clamp(float2(dot(seen.column, place), dot(seen.row, place)), 0, side - 1)), i, 0);
            let z = maps.Load(texel);
            let passed = TINTED ? luminance(exp(-tints.Load(texel).rgb)) : 1;
            let hidden = select(z > 0, 1.0, 1 - passed) * float2(seen.image_share, seen.ambient_share);
            let way = max(dot(seen.depth, place) - select(z > 0, z, 0.5), 0);
            sum += float3(hidden, (hidden.x + hidden.y) * way * seen.blur);
        }
        return given.sample(p.uv) + float4(sum, 0);
    }
};

// Smooths away the steps between maps. It runs twice, since its own radius has steps at first.
struct BlurSilhouettes : IPixelPass
{
    ConstantBuffer<SkyShadowNumbers> numbers;
    Image sums;

    float4 shade(Pixel p)
    {
        let grid = numbers.grid;
        let place = grid.place_at(p.uv);
        let own = sums[p.xy];
        let hidden = own.x + own.y;
        // Where few maps have a caster, they say little of how far it is.
        let texel = grid.place_at(p.uv + 1 / float2(sums.size)) - place;
        let radius = BLUR * own.z / max(hidden, 1e-6) + texel * lerp(3, 1, saturate(hidden / FAINT));
        var sum = float4(0);
        for (int i = 0; i < BLUR_TAPS; i++)
        {
            let offset = sample_cosine(lattice(i, BLUR_TAPS));
            sum += square(offset.z) * float4(sums.sample(grid.uv_at(place + radius * offset.xy)).xyz, 1);
        }
        return sum / sum.w;
    }
};
