// The scene's triangles and materials, and rays through them.
import oneshade;
import oneshade.scene.pooled_maps;
__exported import oneshade_path.bvh;
import oneshade_path.panels;

extern static const int BOXES;
extern static const int PANELS;
extern static const int BOX_SLOTS;  // As many, but at least one.
extern static const int PANEL_SLOTS;
extern static const bool HAS_TREE;

struct World
{
    float3 centre;  // Positions are given from here, and this from the scene's origin on the device,
    float3 world_centre;  // or from the world's.
    int first_shared;  // The records from here on are of meshes that instances share.
    Box boxes[BOX_SLOTS];
    Panel panels[PANEL_SLOTS];
    Texture2D<uint4> records;
    Texture2D<uint4> corners;  // For each record: its vertices, and its object's id or else its first instance.
    Vectors vertices;
    Vectors instances;  // The first moves nothing.
    Vectors materials;
    Vectors headers;  // For each material: its shader, whether it is masked, blended and stylised, then its maps' handles.
    PooledMaps maps;
};

ParameterBlock<World> world;

static Box boxes[BOX_SLOTS];
static Panel panels[PANEL_SLOTS];
static int first_shared;

static Camera viewer = {};  // For a Point's pixel and footprint.

// Call this first, outside any branch or loop. It reads, once, the uniforms that every ray needs.
void begin_tracing(Camera camera)
{
    boxes = world.boxes;
    panels = world.panels;
    first_shared = world.first_shared;
    viewer = camera;
}

Triangle triangle_at(int record) { return load_record(world.records, record).triangle(); }

Hit nearest_panel(Search search)
{
    var nearest = search.miss();
    [ForceUnroll]
    for (int i = 0; i < BOXES; i++)
        boxes[i].meet(search, 12 * i, nearest);
    [ForceUnroll]
    for (int i = 0; i < PANELS; i++)
        panels[i].meet(search, 12 * BOXES + 2 * i, nearest);
    return nearest;
}

Hits trace(Searches searches)
{
    let blocked = nearest_panel(searches.shadow).distance < searches.shadow.ray.far;
    let nearest = Hit.either(searches.main.wanted, nearest_panel(searches.main), searches.main.miss());
    let spare = nearest_panel(searches.spare);
    if (HAS_TREE)
        return search_tree(world.records, world.instances, first_shared, searches, Hits(blocked, nearest, false, 1), spare);
    let is_spare = and(searches.spare.wanted, nearest.record < 0);
    return { blocked, Hit.either(is_spare, spare, nearest), is_spare, 1 };
}

Hits trace(Search only)
{
    let none = Search(only.ray, 0, false, false);
    return trace(Searches(none, only, none));
}

// The camera's rays through one pixel, which are linear in the place within it.
struct Beam
{
    float3x3 origins;  // On the near plane: at the pixel's centre, then the change across it, and down it.
    float3x3 headings;  // Each a metre long along the view axis.
    float depth;  // From the near plane to the far one.

    __init(Camera camera, int2 pixel)
    {
        [ForceUnroll]
        for (int i = 0; i < 3; i++)
        {
            let place = float2(pixel + int2(i == 1, i == 2)) + 0.5;
            headings[i] = camera.offset_at(place, 1) * camera.perspective - camera.back * (1 - camera.perspective);
            origins[i] = camera.offset_at(place, 0) + headings[i] * camera.near;
        }
        headings = float3x3(headings[0], headings[1] - headings[0], headings[2] - headings[0]);
        origins = float3x3(camera.eye - world.centre + origins[0], origins[1] - origins[0], origins[2] - origins[0]);
        depth = camera.far - camera.near;
    }

    // `offset` is from the pixel's centre.
    Ray ray(float2 offset)
    {
        let along = mul(float3(1, offset), headings);
        let stretch = length(along);
        return { mul(float3(1, offset), origins), along / stretch, 0, depth * stretch };
    }
};

// Metres along the view axis, for what a camera's ray has hit.
float depth_of(Camera camera, Ray ray, Hit hit) { return camera.near + camera.depth_of(hit.distance * ray.direction); }
