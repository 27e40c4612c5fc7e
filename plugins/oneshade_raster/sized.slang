// What any BSDF reflects of a light's face.
//
// Each of its lobes is likened to a linearly transformed cosine (Heitz et al. 2016), whose integral over a polygon
// is known. `eval` then corrects the likeness, at the middle of what each lobe sees of the face. So a small light
// is as exact as a point, and a large one gives the lobes' albedos. A BSDF that has no such lobes is summed instead.
import oneshade;
import oneshade.tracking;
import oneshade_raster.direct;
import oneshade_raster.shadows.shadows;
import oneshade_raster.shadows.soft;

extern static const int FIXED_SIZED_LIGHTS = 0;

// The sum's nodes along each side of a face: six, unless `eval` is too long to be called so often for every light.
static const int SIZED_IN_GRID = 4;  // So many are expected to reach one point.
static const int FACES = FIXED_SIZED_LIGHTS + (GRID_SIZED ? SIZED_IN_GRID : 0);
static const int EVALS_FOR_FACES = SPARE_EVALS - (FIXED_LIGHTS - FIXED_SIZED_LIGHTS);
static const int NODES = EVALS_FOR_FACES >= 36 * FACES ? 6 : EVALS_FOR_FACES >= 25 * FACES ? 5 : EVALS_FOR_FACES >= 16 * FACES ? 4 : 3;

static const float WIDEST_FOCUS = 0.08;  // In radians. Nodes crowd this near the mirror direction, or nearer if it is glossy.
static const float LOWEST_COSINE = 1e-3;

// A cosine lobe that is sheared and scaled in x and y. That keeps the horizon, so one outline serves all lobes.
struct CosineLobe
{
    float3 albedo;
    float2 lean;
    float2 along;  // The way that it leans, as a unit vector.
    float2 widths;  // As slopes, along that and across it.

    static CosineLobe diffuse(float3 albedo) { return { albedo, float2(0), float2(1, 0), float2(1) }; }

    // As high and as wide as GGX at its peak.
    static CosineLobe glossy(float3 albedo, float3 direction, float roughness)
    {
        let alpha = square(roughness);
        let width = 2 * alpha * rsqrt(1 + 2 * square(alpha));
        let height = max(direction.z, width / 2);
        let along = unit(steadied(float3(direction.xy + float2(1e-9, 0), 0))).xy;
        return { albedo, direction.xy / height, along, width / float2(square(height), 1) };
    }

    float2x2 scale() { return float2x2(along / widths.x, float2(-along.y, along.x) / widths.y); }

    float3 eval(float3 l)
    {
        let own = float3(mul(scale(), l.xy - lean * l.z), l.z);
        return albedo * (l.z / (PI * widths.x * widths.y * square(dot(own, own))));
    }

    // The mean direction in which it meets an outline, and in w the share of it that does.
    float4 met(ClippedFace outline)
    {
        let sum = outline.vector_irradiance(lean, scale());
        let slopes = sum.xy * widths;
        let l = float3(slopes.x * along + slopes.y * float2(-along.y, along.x) + lean * sum.z, sum.z);
        return float4(above_horizon(l), saturate(sum.z / PI));
    }
};

float3 above_horizon(float3 toward)
{
    let l = unit(toward);
    return unit(float3(l.xy, max(l.z, LOWEST_COSINE)));
}

// A disc becomes a rectangle of its area, with one side where its rim is nearest to a direction. Its highlight is then round.
LightFace squared(LightFace face, float3 toward)
{
    if (!face.is_round)
        return face;
    let turn = unit(steadied(float3(dot(toward, unit(face.across)) + 1e-9, dot(toward, unit(face.up)), 0)));
    var rectangle = LightFace(face.middle, turn.x * face.across + turn.y * face.up, PI / 4 * (turn.x * face.up - turn.y * face.across), false, 0);
    rectangle.span = length(rectangle.vector_irradiance());
    return rectangle;
}

// One side of a surface. `flip` takes directions on that side to those above the horizon, and back.
struct Side<B : IBsdf>
{
    B bsdf;
    float3 flip;

    float3 by_lobes(ClippedFace outline, Lobes lobes)
    {
        CosineLobe all[3] = {
            CosineLobe.diffuse(lobes.diffuse),
            CosineLobe.glossy(lobes.specular, lobes.specular_direction, lobes.specular_roughness),
            CosineLobe.glossy(lobes.coat, lobes.coat_direction, lobes.coat_roughness),
        };
        var sum = float3(0);
        [ForceUnroll]
        for (int i = 0; i < 3; i++)
        {
            // This test folds away in a shader whose material has no such lobe.
            if (any(all[i].albedo != 0))
            {
                let met = all[i].met(outline);
                let likeness = all[0].eval(met.xyz) + all[1].eval(met.xyz) + all[2].eval(met.xyz);
                sum += all[i].albedo * met.w * lerp(bsdf.eval(flip * met.xyz) / max(likeness, 1e-20), 1, met.w);
            }
        }
        return sum;
    }

    // The mean BSDF over nodes that crowd toward the mirror direction, by the sinh rule of Johnston and Elliott 2005.
    float3 by_nodes(LightFace face, float3 mirrored, float roughness)
    {
        let normal = cross(face.across, face.up);
        let sizes = float2(length(face.across), length(face.up));
        let ahead = dot(mirrored, normal) * face.winding() / max(abs(dot(face.middle, normal)), 1e-30);
        let focus = clamp(face.place_of(mirrored / max(ahead, 0.25)), -1, 1);
        let missed = length(unit(face.at(focus)) - mirrored);
        let widths = length(face.at(focus)) * length(float2(min(2 * square(roughness), WIDEST_FOCUS), missed)) / sizes;

        // Of the exponential whose sinh is a node's way from the focus.
        let ways = float4(1 + focus, 1 - focus) / widths.xyxy;
        let ends = ways + sqrt(ways * ways + 1);
        let step = log2(ends.xy * ends.zw) / NODES;
        var sum = float4(0);
        for (int i = 0; i < NODES * NODES; i++)
        {
            let grown = exp2(step * (float2(i % NODES, i / NODES) + 0.5)) / ends.xy;
            let toward = face.at(focus + 0.5 * widths * (grown - 1 / grown));
            let spacing = grown + 1 / grown;
            let l = above_horizon(toward);
            sum += spacing.x * spacing.y * pow(dot(toward, toward), -1.5) * float4(bsdf.eval(flip * l), l.z);
        }
        return sum.rgb / max(sum.w, 1e-30);
    }

    // For a radiance of 1.
    float3 scattered(LightFace given, Lobes lobes, float3 mirrored, float roughness)
    {
        let own = LightFace(flip * given.middle, flip * given.across, flip * given.up, given.is_round, given.span);
        let face = squared(own, mirrored);
        let outline = ClippedFace(face);
        var sum = float3(0);
        if (lobes.approximate)
            sum = max(outline.vector_irradiance().z, 0) * by_nodes(face, mirrored, roughness);
        else
            sum = by_lobes(outline, lobes);
        return select(bool3(face.span > 0), sum / face.span, float3(0));
    }
};

struct FaceLighting : ISizedLighting
{
    // For an irradiance of 1.
    static float3 scattered<B : IBsdf>(LightFace face, Shaded<B> point, Lobes lobes)
    {
        let local = face.within(point.frame);
        let mirrored = float3(-point.v.xy, point.v.z);
        var sum = Side<B>(point.bsdf, float3(1)).scattered(local, lobes, mirrored, point.surface.roughness);
        if (TRANSMITS)
        {
            var behind = lobes;
            behind.diffuse = lobes.diffuse_transmission;
            behind.specular = lobes.transmission;
            behind.coat = 0;
            sum += Side<B>(point.bsdf, float3(1, 1, -1)).scattered(local, behind, mirrored, point.surface.roughness);
        }
        return sum;
    }

    static float3 unshadowed_share(ShadowMaps maps, int light, bool distant, float3 position, float3 normal, LightFace face, float2 pixel)
    {
        return soft_share(maps, light, distant, position, normal, face, pixel);
    }
};
