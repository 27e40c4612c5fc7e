// The scene's triangles and materials, and rays through them.
import oneshade;
__exported import oneshade_path.bvh;
import oneshade_path.maps;
import oneshade_path.panels;

extern static const int PANELS;
extern static const int PANEL_SLOTS;  // At least one.
extern static const bool HAS_TREE;

struct World
{
    float3 centre;  // Positions are given from here, and this from the scene's origin on the device,
    float3 world_centre;  // or from the world's.
    int first_shared;  // The records from here on are of meshes that instances share.
    Panel panels[PANEL_SLOTS];
    Texture2D<uint4> records;
    Texture2D<uint4> corners;  // For each record: its vertices, and its object's id or else its first instance.
    Vectors vertices;
    Vectors instances;  // The first moves nothing.
    Vectors materials;
    Vectors headers;  // For each material: its shader, whether it is masked, blended and stylised, then its maps' handles.
    Maps maps;
};

ParameterBlock<World> world;

static Panel panels[PANEL_SLOTS];
static int first_shared;

static Camera viewer = {};  // For a Point's pixel and footprint.

// Call this first. Inside a branch or a loop, llvmpipe gathers each uniform lane by lane.
void begin_tracing(Camera camera)
{
    panels = world.panels;
    first_shared = world.first_shared;
    viewer = camera;
}

Triangle triangle_at(int record) { return load_record(world.records, record).triangle(); }

Hit nearest_panel(Search search)
{
    var nearest = search.miss();
    [ForceUnroll]
    for (int i = 0; i < PANELS; i++)
        panels[i].meet(search, nearest);
    return nearest;
}

Hits trace(Search first, Search second)
{
    let known = Hits(nearest_panel(first), nearest_panel(second), 1);
    if (HAS_TREE)
        return search_tree(world.records, world.instances, first_shared, first, second, known);
    return known;
}

Hits trace(Search only) { return trace(only, Search(only.ray, 0, false, false)); }

// Through a point of the picture, from the near plane to the far one.
Ray camera_ray(Camera camera, float2 pixel)
{
    let start = camera.offset_at(pixel, 0);
    let along = camera.offset_at(pixel, 1) * camera.perspective - camera.back * (1 - camera.perspective);
    let stretch = length(along);
    let origin = camera.eye - world.centre + start + along * camera.near;
    return { origin, along / stretch, 0, (camera.far - camera.near) * stretch };
}

// Metres along the view axis, for what a camera's ray has hit.
float depth_of(Camera camera, Ray ray, Hit hit) { return camera.near + camera.depth_of(hit.distance * ray.direction); }
