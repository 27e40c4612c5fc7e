// Images that a material or a mode reads at coordinates of its own.
import oneshade.parameters;
import oneshade.tables;
import oneshade.tracking;

// Texture coordinates, and how they change to the next pixel in x and in y.
struct Coordinates
{
    float2 uv;
    float2 dx;
    float2 dy;

    // From the `uv` of the pixels around, so call it before a branch that those may not take.
    // Where there are none, as in the path tracer, they do not change.
    static Coordinates of(float2 uv) { return ImageReader.coordinates(uv); }

    // Under the affine map with these two rows.
    Coordinates placed(float3 u, float3 v)
    {
        let linear = float2x2(u.xy, v.xy);
        return { mul(linear, uv) + float2(u.z, v.z), mul(linear, dx), mul(linear, dy) };
    }
};

// Where a pass keeps its images. A `handle` is from its `IInputs.image_handle`.
interface IImageReader
{
    static Map read(int slot, float4 handle, Coordinates at);
    static Coordinates coordinates(float2 uv) { return { uv, float2(0), float2(0) }; }
};

struct NoImageReader : IImageReader
{
    static Map read(int slot, float4 handle, Coordinates at) { return Map(float4(1), true); }
};

extern struct ImageReader : IImageReader = NoImageReader;
extern static const bool READS_TILES = true;  // An exported shader with no tiles binds no table for them.

// A filter reaches up to this many pixels from its centre.
static const float FILTER_REACH = 3;

// An image parameter, which can be read anywhere and any number of times. One that is not `present` is white.
// It is plain data. Its other fields are from the `osh.Texture`.
struct MapImage
{
    bool present;
    int slot;
    float4 handle;
    float3 place_u;
    float3 place_v;
    int channel;  // Or -1 for all four.
    bool2 bordered;
    float4 border;
    [Derived] Table2D tiles;  // Each UDIM tile's corner and size in the image. Without tiles, it has no size.
    float2 texel_size;

    float4 sample(float2 uv) { return read(Coordinates.of(uv)).texel; }

    // These two are also right in a branch or a loop that differs from pixel to pixel.
    float4 sample(float2 uv, float2 dx, float2 dy) { return read(Coordinates(uv, dx, dy)).texel; }

    Map read(Coordinates given)
    {
        if (!present)
            return Map(float4(1), false);
        var at = Coordinates(untracked_place(given.uv), given.dx, given.dy).placed(place_u, place_v);
        var share = within_border(at);
        if (READS_TILES && tiles.size.x > 0)
            share = move_to_tile(at);

        var map = ImageReader.read(slot, handle, at);
        map.texel = share * map.texel + (1 - share) * border;
        map.variance *= share;
        return channel < 0 ? map : Map(float4(map.texel[max(channel, 0)]), true);
    }

    // The share of a pixel that is on the image.
    float within_border(Coordinates at)
    {
        let width = max(abs(at.dx) + abs(at.dy), 1e-12);
        let shares = select(bordered, saturate(0.5 + at.uv / width) + saturate(0.5 + (1 - at.uv) / width) - 1, float2(1));
        return shares.x * shares.y;
    }

    // Tiles are counted up the image, against v. A missing one has no size.
    float4 tile_at(float2 corner)
    {
        let index = float2(corner.x, -corner.y);
        return tiles.load(int2(index)) * float(and(all(index >= 0), all(index < float2(tiles.size))));
    }

    // From the mesh's coordinates to the image's, which holds the tiles side by side. It is 0 if there is no tile.
    float move_to_tile(inout Coordinates at)
    {
        // A pixel at a mesh's edge may have its centre just off the tile that its samples are on.
        let nearby = floor(at.uv + sign(frac(at.uv) - 0.5) * 0.4 * (abs(at.dx) + abs(at.dy)));
        let corner = select(bool2(tile_at(floor(at.uv)).z > 0), floor(at.uv), nearby);
        let tile = tile_at(corner);

        // The filter narrows toward the tile's edge, so that it never takes in the next.
        let place = clamp((at.uv - corner) * tile.zw, 0.5 * texel_size, tile.zw - 0.5 * texel_size);
        let room = min(place, tile.zw - place) / texel_size;
        let texels = tile.zw / texel_size;
        let reach = FILTER_REACH * max(length(at.dx * texels), length(at.dy * texels));
        let scale = tile.zw * saturate(min(room.x, room.y) / max(reach, 1e-12));
        at = { tile.xy + place, at.dx * scale, at.dy * scale };
        return float(tile.z > 0);
    }
};
