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
    int first_panel;  // Each panel has two records, after the hierarchy's.
    Panel panels[PANEL_SLOTS];
    Texture2D<uint4> records;
    Texture2D<uint4> corners;  // The vertices of each record.
    Vectors vertices;
    Vectors materials;
    Vectors headers;  // For each material: its shader, whether it is masked, blended and stylised, then its maps' handles.
    Maps maps;
};

ParameterBlock<World> world;

static Panel panels[PANEL_SLOTS];

static Camera viewer = {};  // For a Point's pixel and footprint.

// Call this first. Inside a branch or a loop, llvmpipe gathers each uniform lane by lane.
void begin_tracing(Camera camera)
{
    panels = world.panels;
    viewer = camera;
}

Triangle triangle_at(int record) { return load_record(world.records, record).triangle(); }

Search past_panels(Search given)
{
    var search = given;
    [ForceUnroll]
    for (int i = 0; i < PANELS; i++)
        panels[i].meet(search, 2 * i);
    search.found += select(search.found < 0, 0, world.first_panel);
    return search;
}

Hits trace(Search first, Search second)
{
    let one = past_panels(first);
    let other = past_panels(second);
    if (HAS_TREE)
        return search_tree(world.records, one, other);
    return { one.hit(), other.hit(), 1 };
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
