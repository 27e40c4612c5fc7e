// From a point on a triangle to how it scatters light, through the library's `describe` and `shade`.
import oneshade;
import oneshade.checks;
import oneshade.scene.pooled_maps;
import oneshade.scene.vertex;
__exported import oneshade.scene.outputs;
__exported import oneshade_path.world;
__exported import oneshade_path.media;

extern struct Scatterer : IScatterer;
extern static const int MATERIAL_ROWS;
extern static const int MAP_SLOTS;
extern static const bool HAS_CUT_OUTS;
extern static const bool HAS_CURVES;  // Normals or tangents vary across some triangle.
extern static const bool HAS_STYLISED;

// A vertex's rows, and the place of each attribute among them, or -1.
extern static const int VERTEX_ROWS;
extern static const int NORMAL_ROW;
extern static const int TANGENT_ROW;
extern static const int COLOR_ROW;
extern static const int UV0_ROW;
extern static const int ATTRIBUTES0_ROW;
extern static const int OBJECT_POSITION_ROW;
extern static const int TRANSFORM0_ROW;

// Rounding leaves a point up to this share of its triangle's coordinates from the plane (as pbrt's gamma(7),
// with room for the transform before it).
static const float ROUNDING = 2e-6;

struct PooledReader : IImageReader
{
    static Map read(int slot, float4 handle, Coordinates at) { return Map(world.maps.sample(slot, handle, at.uv), true); }
};

export struct ImageReader : IImageReader = PooledReader;

// A point on a triangle, in the world.
struct Interaction : IInputs
{
    Triangle triangle;
    int3 corners;
    uint object_id;
    float3x4 transform;  // Of its instance.
    float reach;  // How far the triangle is from that one's origin, or zero if it is no instance's.
    float3 normal;  // The triangle's own, toward its front.
    float3 weights;
    float3 place;
    float3 heading;  // Of the ray that found it, or else zero.
    float3 to_viewer;  // Where its light is going.

    // At the first corner of a triangle as it is stored, with its texel of `world.corners`.
    __init(Triangle stored, uint4 vertices, int instance)
    {
        triangle = stored;
        corners = int3(vertices.xyz);
        object_id = vertices.w;
        transform = float3x4(0);
        reach = 0;
        if (HAS_INSTANCES)
        {
            let row = INSTANCE_ROWS * instance;
            transform = float3x4(world.instances[row], world.instances[row + 1], world.instances[row + 2]);
            object_id = select(instance > 0, uint(world.instances[row + 3].w), object_id);
            let linear = float3x3(transform);
            let mirrored = determinant(linear) < 0;
            let a = mul(linear, either(mirrored, stored.c, stored.a));
            let b = mul(linear, stored.b);
            let c = mul(linear, either(mirrored, stored.a, stored.c));
            let translation = transpose(transform)[3];
            triangle = { a + translation, b + translation, c + translation, stored.record, stored.instances, stored.tag };
            corners = select(bool3(mirrored), corners.zyx, corners);
            reach = float(instance > 0) * length(larger(abs(a), larger(abs(b), abs(c))));
        }
        normal = unit(triangle.perpendicular());
        weights = float3(1, 0, 0);
        place = triangle.a;
        heading = 0;
        to_viewer = normal;
    }

    static Interaction hit_by(Ray ray, Hit hit)
    {
        let stored = triangle_at(hit.record);
        var here = Interaction(stored, world.corners.Load(array_texel(stored.record)), hit.instance);
        let weights = abs(here.triangle.weights(ray.origin, ray.across())) + 1e-36;
        here.move_to(weights / dot(weights, 1));
        here.heading = ray.direction;
        here.to_viewer = -ray.direction;
        return here;
    }

    // Anywhere on a record's triangle, in any of its instances. The density is one over `spread()`.
    static Interaction drawn(int record, float2 u)
    {
        let stored = triangle_at(record);
        let vertices = world.corners.Load(array_texel(record));
        let choice = HAS_INSTANCES ? u.y * max(stored.instances, 1) : u.y;
        let instance = select(stored.instances > 0, int(vertices.w) + min(int(choice), stored.instances - 1), 0);
        var here = Interaction(stored, vertices, instance);
        let outward = sqrt(u.x);
        let along = HAS_INSTANCES ? frac(choice) : choice;
        here.move_to(float3(1 - outward, outward * float2(1 - along, along)));
        return here;
    }

    [mutating]
    void move_to(float3 weights)
    {
        this.weights = weights;
        place = triangle.at(weights);
    }

    // The triangle's area, times the number of its instances.
    float spread() { return 0.5 * dot(triangle.perpendicular(), normal) * (HAS_INSTANCES ? max(triangle.instances, 1) : 1); }

    float4 corner(int index, int row)
    {
        let stored = world.vertices[corners[index] * VERTEX_ROWS + row];
        if (!HAS_INSTANCES || (row != NORMAL_ROW && row != TANGENT_ROW))
            return stored;
        let turned = placed(Vertex(float3(0), stored.xyz, stored), transform, float3(0));
        return row == NORMAL_ROW ? float4(turned.normal, 0) : turned.tangent;
    }

    float4 interpolated(int row, float4 absent)
    {
        if (row >= 0 && !HAS_CURVES && (row == NORMAL_ROW || row == TANGENT_ROW))
            return corner(0, row);
        return row < 0 ? absent : weights.x * corner(0, row) + weights.y * corner(1, row) + weights.z * corner(2, row);
    }

    int material() { return int(triangle.tag >> FLAG_BITS); }

    float4 header(int row) { return world.headers[material() * (1 + MAP_SLOTS) + row]; }

    override int shader() { return int(header(0).x); }

    bool is_stylised() { return HAS_STYLISED && header(0).w != 0; }

    float4 numbers(int row) { return world.materials[material() * MATERIAL_ROWS + row]; }

    Coordinates coordinates(int set) { return { interpolated(UV0_ROW + set, float4(0)).xy, float2(0), float2(0) }; }

    float4 sample(int slot, Coordinates at) { return world.maps.sample(slot, image_handle(slot), at.uv); }

    float3 position() { return world.world_centre + place; }

    override float mesh_attribute(int index, float otherwise) { return interpolated(ATTRIBUTES0_ROW + index / 4, float4(0))[index % 4]; }

    override float4 image_handle(int slot) { return header(1 + slot); }

    override TangentSpace mesh_axes() { return axes(to_viewer); }

    override float3x4 object_to_world()
    {
        if (TRANSFORM0_ROW < 0)
            return float3x4(0);
        // Either a copy of the mesh was moved, or its instance is.
        let own = float4x4(corner(0, TRANSFORM0_ROW), corner(0, TRANSFORM0_ROW + 1), corner(0, TRANSFORM0_ROW + 2), float4(0, 0, 0, 1));
        var columns = transpose(HAS_INSTANCES ? mul(transform, own) : float3x4(own));
        columns[3] += world.world_centre;
        return transpose(columns);
    }

    float3 from_viewer() { return world.centre - viewer.eye + place; }

    float3 object_position() { return interpolated(OBJECT_POSITION_ROW, float4(0)).xyz; }

    override Point point(int set)
    {
        let across = change_over(float2(1, 0));
        let down = change_over(float2(0, 1));
        let footprint = Footprint(
            abs(across.place) + abs(down.place),
            abs(across.coordinates(set).uv) + abs(down.coordinates(set).uv),
            abs(across.object_position()) + abs(down.object_position()));
        return { position(), coordinates(set).uv, object_position(), mesh_axes().normal, viewer.pixel_of(from_viewer()), footprint, to_viewer };
    }

    override Neighborhood neighborhood(int set) { return { point(set), neighbor(float2(1, 0)).point(set), neighbor(float2(0, 1)).point(set) }; }

    Interaction neighbor(float2 pixels)
    {
        var moved = change_over(pixels);
        moved.place += place;
        moved.weights += weights;
        return moved;
    }

    // Its place and weights are the changes over some pixels, and so are its attributes, being linear in those.
    // As in pbrt-v4, a pixel is as wide here as if the camera saw this place directly, so paths carry no differentials.
    Interaction change_over(float2 pixels)
    {
        let depth = abs(viewer.depth_of(from_viewer()));
        let shift = viewer.offset_at(pixels, depth) - viewer.offset_at(float2(0), depth);
        let cosine = dot(heading, normal);
        let area = dot(cross(triangle.b - triangle.a, triangle.c - triangle.a), normal);
        var change = this;
        change.place = select(bool3(cosine != 0), shift - heading * (dot(shift, normal) / cosine), float3(0));
        let turned = cross(change.place, normal) / select(area != 0, area, 1.0);
        change.weights = float3(dot(turned, triangle.c - triangle.b), dot(turned, triangle.a - triangle.c), dot(turned, triangle.b - triangle.a));
        return change;
    }

    float side_of(float3 toward) { return select(dot(normal, toward) < 0, -1.0, 1.0); }

    TangentSpace axes(float3 to_eye)
    {
        let given = interpolated(NORMAL_ROW, float4(0)).xyz;
        let smooth = select(bool3(any(given != 0)), unit(given), normal);
        let tangent = interpolated(TANGENT_ROW, float4(0));
        let side = side_of(to_eye);
        let along = select(bool4(any(tangent.xyz != 0)), tangent, float4(world_up_tangent(smooth), 1));
        return TangentSpace.of(smooth, along, side);
    }

    // How far rounding may have left `place` from the triangle's plane.
    float margin() { return ROUNDING * (reach + dot(abs(normal), triangle.reach())); }

    // Where a ray starts that leaves on the side that `toward` points to.
    float3 lifted(float3 toward) { return place + normal * (side_of(toward) * margin()); }

    // From here up to the curved surface that the vertex normals stand for (Hanika 2021).
    float3 bulge(float3 toward)
    {
        var sum = float3(0);
        let side = side_of(toward);
        let vertices = float3x3(triangle.a, triangle.b, triangle.c);
        [ForceUnroll]
        for (int i = 0; i < (NORMAL_ROW < 0 ? 0 : 3); i++)
        {
            let up = side * corner(i, NORMAL_ROW).xyz;
            sum += weights[i] * max(dot(vertices[i] - place, up), 0) * up;
        }
        return sum;
    }

    bool glows_toward(float3 to_eye) { return or((triangle.tag & ONE_SIDED) == 0, dot(normal, to_eye) > 0); }
};

struct Appearance
{
    float opacity;
    float3 emitted;
    float3 normal;
    float3 albedo;
    float3 clear = float3(0);  // The share of light that goes straight through. It is 0 unless this is clear glass.
    float translucency = 0;  // The BTDF of the light that comes through diffusely. Huge, if all does.
};

// Glass up to this roughness is clear: a lamp's light goes straight through it.
static const float CLEAR_ROUGHNESS = 0.25;

// The material at a point, whatever its type. Directions are in the world.
interface IScatterer
{
    // With `from_thinner`, a solid's boundary is seen from the side of the lower index, wherever the eye is.
    static This within(Media media, Interaction here, float3 to_eye, bool from_thinner);
    static This at(Interaction here, float3 to_eye) { return within(Media(0), here, to_eye, true); }

    Appearance appearance();
    Medium interior();
    bool overhangs(float3 direction);
    Seen seen(Interaction here, float depth);
    BsdfValue eval(float3 direction);
    BsdfSample sample(float4 u);

    // As in Shaded, for a surface that is stylised.
    float3 lit(Incident incident, float3 visibility);
    float3 finish(float3 direct, float3 ambient, Frame camera);
};

struct ScattererOf<S : IShader> : IScatterer
{
    Shaded<S.Brdf.Bsdf> point;
    float opacity;
    bool glows;
    Medium medium;

    static This within(Media media, Interaction here, float3 to_eye, bool from_thinner)
    {
        here.to_viewer = to_eye;
        var described = describe<S>(here, max(here.interpolated(COLOR_ROW, float4(1)), 0));
        let medium = described.interior();
        if (HAS_SOLIDS && medium.is_solid())
        {
            let entering = here.side_of(to_eye) > 0;
            let ratio = media.index_ratio(Solid(here.material(), medium), entering);
            described.surface.from_inside = !entering;
            described.surface.index_ratio = from_thinner ? max(ratio, 1 / ratio) : ratio;
        }
        let mode = HAS_CUT_OUTS ? here.header(0).yz != 0 : bool2(false);
        let opacity = described.surface.opacity;
        let covered = select(mode.x, step(described.alpha_cutoff, opacity), select(mode.y, saturate(opacity), 1.0));
        return { shade(described, here.axes(to_eye), to_eye), covered, and(here.glows_toward(to_eye), !here.is_stylised()), medium };
    }

    Appearance appearance()
    {
        var seen = Appearance(opacity, float(glows) * max(checked(point.bsdf.emitted()), 0), point.frame.normal, point.surface.base_color);
        if (TRANSMITS)
        {
            let lobes = point.bsdf.lobes();
            let diffuse = max3(lobes.diffuse_transmission) / (PI * square(point.surface.index_ratio));
            seen.clear = lobes.transmission * float(and(lobes.specular_roughness <= CLEAR_ROUGHNESS, diffuse == 0));
            seen.translucency = diffuse * select(max3(lobes.transmission) > 0, 1.0, 1e20);
        }
        return seen;
    }

    Medium interior() { return medium; }

    bool overhangs(float3 direction) { return point.bsdf.overhangs(point.frame.to_local(direction)); }

    Seen seen(Interaction here, float depth)
    {
        return { point.surface, point.frame.normal, depth, here.object_id, own_output<S>(here, point.surface) };
    }

    BsdfValue eval(float3 direction) { return checked(point.bsdf.eval_pdf(point.frame.to_local(direction))); }

    BsdfSample sample(float4 u)
    {
        var drawn = checked(point.bsdf.sample(u));
        drawn.direction = point.frame.to_world(drawn.direction);
        return drawn;
    }

    float3 lit(Incident incident, float3 visibility) { return point.lit(incident.direction, incident.irradiance, visibility); }

    float3 finish(float3 direct, float3 ambient, Frame camera) { return point.finish(direct, point.surface.occlusion * ambient, camera); }
};

// A for the shaders numbered below `split`, and B for the rest.
struct Either<A : IScatterer, B : IScatterer, let split : int> : IScatterer
{
    A a;
    B b;
    bool first;

    static This within(Media media, Interaction here, float3 to_eye, bool from_thinner)
    {
        let first = here.shader() < split;
        let before = checks_so_far();
        let a = A.within(media, here, to_eye, from_thinner);
        undo_checks(before, !first);  // It has read the numbers of another kind of material.
        let between = checks_so_far();
        let b = B.within(media, here, to_eye, from_thinner);
        undo_checks(between, first);
        return { a, b, first };
    }

    Appearance appearance() { return first ? a.appearance() : b.appearance(); }

    bool overhangs(float3 direction) { return first ? a.overhangs(direction) : b.overhangs(direction); }

    Medium interior() { return first ? a.interior() : b.interior(); }

    Seen seen(Interaction here, float depth) { return first ? a.seen(here, depth) : b.seen(here, depth); }

    BsdfValue eval(float3 direction) { return first ? a.eval(direction) : b.eval(direction); }

    BsdfSample sample(float4 u) { return first ? a.sample(u) : b.sample(u); }

    float3 lit(Incident incident, float3 visibility) { return first ? a.lit(incident, visibility) : b.lit(incident, visibility); }

    float3 finish(float3 direct, float3 ambient, Frame camera)
    {
        return first ? a.finish(direct, ambient, camera) : b.finish(direct, ambient, camera);
    }
};

// For a scene with nothing in it.
struct NoScatterer : IScatterer
{
    float3 black;

    static This within(Media media, Interaction here, float3 to_eye, bool from_thinner) { return { float3(0) }; }

    Appearance appearance() { return { 0, black, black, black }; }

    bool overhangs(float3 direction) { return false; }

    Medium interior() { return Medium(); }

    Seen seen(Interaction here, float depth) { return { Surface(), black, 0, 0, float4(0) }; }

    BsdfValue eval(float3 direction) { return { black, 0 }; }

    BsdfSample sample(float4 u) { return { black, black, 0, 1, LobeKind.Reflection }; }

    float3 lit(Incident incident, float3 visibility) { return black; }

    float3 finish(float3 direct, float3 ambient, Frame camera) { return black; }
};
