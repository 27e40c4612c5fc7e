// Direct light. The first FIXED_LIGHTS are unrolled, each with its own kind. Any others are found in a grid.
import oneshade;
import oneshade.tracking;
__exported import oneshade.scene.lights;
import oneshade_raster.shadows.shadows;

extern struct FixedKinds : IDirectKinds = NoLights;
extern struct GridKinds : IDirectKinds = NoLights;
extern static const int FIXED_LIGHTS = 0;
extern static const int FIXED_ROWS = 1;
extern static const int FIXED_DISTANT = 0;  // A bit for each that has no position.
extern static const int FIXED_SIZED = 0;  // And one for each that has a size.
extern static const bool HAS_GRID = false;
extern static const bool GRID_SIZED = false;
extern static const int SHADOWS = 0;  // So many of the first lights cast them.
extern static const bool FIXED_CAST = false;  // On the ground, so does every fixed light.

// Where a fragment finds a row of a fixed light, given its value as a uniform.
interface IFixedRows
{
    float4 light_row(int light, int row, float4 uniform);
    float2 pixel();
};

// How a light with a face is reflected and shadowed. Only a scene with one is given sized.slang's.
interface ISizedLighting
{
    static float3 scattered<B : IBsdf>(LightFace face, Shaded<B> point, Lobes lobes);
    static float3 unshadowed_share(ShadowMaps maps, int light, bool distant, float3 position, float3 normal, LightFace face, float2 pixel);
};

struct NoSizes : ISizedLighting
{
    static float3 scattered<B : IBsdf>(LightFace face, Shaded<B> point, Lobes lobes) { return float3(0); }
    static float3 unshadowed_share(ShadowMaps maps, int light, bool distant, float3 position, float3 normal, LightFace face, float2 pixel) { return float3(1); }
};

extern struct SizedLighting : ISizedLighting = NoSizes;

struct FixedNumbers
{
    float4 rows[FIXED_ROWS];
};

struct FixedLight<R : IFixedRows> : IRows
{
    FixedNumbers all;
    R rows;
    int light;

    float4 numbers(int row) { return rows.light_row(light, row, all.rows[light * LIGHT_ROWS + row]); }
};

// Cubic cells over a box of the world, numbered with z fastest.
struct GridShape
{
    float3 origin;
    float cells_per_metre;
    float3 last_cell;

    int cell_at(float3 position)
    {
        let place = floor(clamp((position - origin) * cells_per_metre, 0, last_cell));
        return int((place.x * (last_cell.y + 1) + place.y) * (last_cell.z + 1) + place.z);
    }
};

struct LightGrid
{
    ConstantBuffer<GridShape> shape;
    Integers lists;  // Where in this same array each cell's list of lights starts, and then the lists.
};

// A light's face as its shadow takes it. Gradients hold shadows fixed.
LightFace casting(LightFace face) { return { held_fixed(face.middle), held_fixed(face.across), held_fixed(face.up), face.is_round, 0 }; }

[ForceInline]
float3 explained(int light, float3 visibility, float3 radiance)
{
    debug_explain("light {} adds {}, with a visibility of {}", light, radiance, visibility);
    return radiance;
}

struct DirectLighting
{
    ConstantBuffer<FixedNumbers> fixed;
    LightGrid grid;
    ShadowMaps shadows;

    // Light from behind is scaled by `far_side`, for the rest of its way through a solid.
    // Only lights with a size read the point's `lobes`.
    [ForceInline]
    float3 scattered<B : IBsdf, R : IFixedRows>(SceneLights lights, Shaded<B> point, Lobes lobes, float3 position, float3 normal, float3 far_side, R rows)
    {
        var sum = float3(0);
        if (HAS_GRID)
            sum = from_grid(lights, point, lobes, position, normal, far_side, rows.pixel());
        [ForceUnroll]
        for (int light = 0; light < FIXED_LIGHTS; light++)
        {
            let incident = FixedKinds.incident(light, FixedLight<R>(fixed, rows, light), position);
            let distant = (FIXED_DISTANT >> light & 1) != 0;
            let shadowed = FIXED_CAST || light < SHADOWS;
            if ((FIXED_SIZED >> light & 1) != 0)
                sum += from_face(incident, point, lobes, shadowed, light, distant, position, normal, far_side, rows.pixel());
            else
                sum += from(incident, point, shadowed, light, distant, position, normal, far_side);
        }
        return sum;
    }

    // Not inlined: a derivative needs a long loop to be in a function of its own.
    float3 from_grid<B : IBsdf>(SceneLights lights, Shaded<B> point, Lobes lobes, float3 position, float3 normal, float3 far_side, float2 pixel)
    {
        var sum = float3(0);
        let cell = grid.shape.cell_at(position);
        let end = grid.lists[cell + 1];
        var member = grid.lists[cell];
        while (member < end)
        {
            let light = FIXED_LIGHTS + grid.lists[member];
            let incident = GridKinds.incident(lights.kind(light), lights.rows(light), position);
            let shadowed = SHADOWS > FIXED_LIGHTS && light < SHADOWS;
            let distant = FAR_AWAY <= incident.distance;
            if (GRID_SIZED && incident.has_face())
                sum += from_face(incident, point, lobes, shadowed, light, distant, position, normal, far_side, pixel);
            else
                sum += from(incident, point, shadowed, light, distant, position, normal, far_side);
            if (++member >= end)
                break;
        }
        return sum;
    }

    [ForceInline]
    float3 from<B : IBsdf>(Incident incident, Shaded<B> point, bool shadowed, int light, bool distant, float3 position, float3 normal, float3 far_side)
    {
        var visibility = float3(1);
        let behind = TRANSMITS && dot(incident.direction, point.frame.normal) < 0;
        if ((FIXED_CAST || SHADOWS > 0) && shadowed)
            visibility = shadows.unshadowed_share(light, distant, position, behind ? -normal : normal);
        if (behind)
            visibility *= far_side;
        return explained(light, visibility, point.lit(incident.direction, incident.irradiance, visibility));
    }

    float3 from_face<B : IBsdf>(Incident incident, Shaded<B> point, Lobes lobes, bool shadowed, int light, bool distant, float3 position, float3 normal, float3 far_side, float2 pixel)
    {
        var visibility = float3(1);
        let behind = TRANSMITS && dot(incident.direction, point.frame.normal) < 0;
        if ((FIXED_CAST || SHADOWS > 0) && shadowed)
            visibility = SizedLighting.unshadowed_share(shadows, light, distant, position, behind ? -normal : normal, casting(incident.face), pixel);
        if (behind)
            visibility *= far_side;
        let scattered = SizedLighting.scattered(incident.face, point, lobes);
        return explained(light, visibility, point.bsdf.lit(LocalLight(point.frame.to_local(incident.direction), incident.irradiance, visibility, scattered)));
    }
};
