// The shadow of a light with a size, by percentage-closer soft shadows (Fernando 2005). A search of its map finds how
// far away the casters are, and so how much of the map a ray to each place on the light's face passes by.
import oneshade;
import oneshade_raster.shadows.shadows;
import oneshade_raster.shadows.spiral;

// For the narrowest light and the widest.
static const float2 SEARCH_TAPS = { 12, 64 };
static const float2 FILTER_TAPS = { 32, 112 };
static const float LEAST_TEXELS = 1.5;  // From the middle of the narrowest filter to its rim.
static const float WIDEST_TANGENT = 1;  // One map tells nothing of rays that are further from its own.
static const float FURTHEST_REACH = 2;  // In the light's distance.
static const float RIM = 1.3;  // In half sides of the light: how far aside a caster still counts, since taps are few.
static const float FACET_SLOPE = 0.1;  // How far facets may rise above the plane of a smooth normal.

// One point under one light, in the axes of its map. A caster's *reach* is how far aside its shadow is moved
// by a unit of tangent at the light: its height, and more for a light that is near.
struct Penumbra
{
    Shadow shadow;
    ShadowWindow window;
    float side;
    bool parallel;
    float3 start;
    float3 normal;
    float3 toward;
    float distance;

    MapPlace place_of(float3 local, out float depth)
    {
        let face = shadow.face_of(local, parallel);
        let p = on_face(local, face);
        depth = p.z;
        return ShadowMaps.place_of(shadow, window, side, parallel, face, p);
    }

    // The reach of what the map has at a step aside, or 0. What lies under the surface's own plane casts nothing.
    float reach_at(DepthTexture2DArray maps, float3 aside, float far)
    {
        let rise = (max(-dot(normal, aside), 0) + FACET_SLOPE * far) / max(dot(normal, toward), FACET_SLOPE);
        float depth;
        let place = place_of(start + aside + rise * toward, depth);
        let z = maps.Load(int4(int2(place.texel), place.layer, 0));
        let map = shadow.depth_map;
        let near_light = distance * (depth * (z - map.x) / map.y - 1);
        let reach = select(parallel, depth - (z - map.y) / map.x, near_light) + rise;
        return select(and(place.is_mapped, z > place.z), reach, 0.0);
    }
};

// The part of a face's half side that is square to the light, as a tangent.
float3 tangent_of(float3 half_side, float3 toward)
{
    let square_to = half_side - dot(half_side, toward) * toward;
    return square_to / max(length(square_to) / WIDEST_TANGENT, 1);
}

int taps_for(float2 range, float tangent) { return int(lerp(range.x, range.y, tangent / WIDEST_TANGENT) + 0.5); }

// 1 if a caster of this reach, so far aside, lies before the light's face. It fades to 0 a little beyond the rim.
float before_light(float reach, float aside) { return saturate((RIM - aside / reach) / (RIM - 1)); }

float3 soft_share(ShadowMaps maps, int index, bool parallel, float3 position, float3 normal, LightFace face, float2 pixel)
{
    let shadow = maps.numbers.shadows[index];
    let local = mul(shadow.axes(), position - shadow.origin);
    let n = mul(shadow.axes(), normal);
    let distance = length(local);
    let toward = select(bool3(parallel), float3(0, 0, -1), -unit(local));
    let to_map = shadow.axes() / length(face.middle);
    let across = tangent_of(mul(to_map, face.across), toward);
    let up = tangent_of(mul(to_map, face.up), toward);
    let widest = max(length(across), length(up));
    let nearness = distance / max(shadow.nearest, distance / (1 + FURTHEST_REACH));
    let furthest = max(select(parallel, local.z - shadow.nearest, distance * (nearness - 1)), 0);

    let window = maps.window_at(index, parallel, local.xy, furthest * widest);
    let texel = select(parallel, 1.0, distance) / window.scale;
    let start = maps.lifted(local, n, LEAST_TEXELS * texel, position);
    let penumbra = Penumbra(shadow, window, maps.numbers.side, parallel, start, n, toward, distance);
    let least = LEAST_TEXELS * texel / max(widest, 1e-9);

    // The search crowds toward its middle, where the casters that are nearest show.
    var spiral = Spiral(pixel);
    var found = float2(0);
    let searches = taps_for(SEARCH_TAPS, widest);
    for (int i = 0; i < searches; i++)
    {
        let radius = (furthest + least) * square((i + 1.0) / searches);
        let place = spiral.next(face.is_round).xy * radius;
        let reach = penumbra.reach_at(maps.maps, place.x * across + place.y * up, radius * widest);
        // A caster counts by how much of the light it hides, which is more if it is near.
        // One a little further aside counts faintly, or a penumbra would end in specks where taps happen to miss.
        let before = max(before_light(reach + least, radius), 0.01 * before_light(reach + least, radius / 2));
        let hidden = before * (i + 1.0) * square(least / (reach + least));
        found += float2(reach, 1) * select(reach > 0, hidden, 0.0);
    }

    let reach = max(min(found.x / max(found.y, 1e-36), furthest), least);
    let taps = select(found.y > 0, taps_for(FILTER_TAPS, widest), 0);
    var sum = float2(1e-20);
    for (int i = 0; i < taps; i++)
    {
        let radius = sqrt((i + 0.5) / taps);
        let place = spiral.next(face.is_round);
        let tangent = radius * (place.x * across + place.y * up);
        let met = penumbra.reach_at(maps.maps, reach * tangent, reach * radius * widest);
        // What is under the horizon gives no light. What is too low to hide any of the light tells nothing.
        let weight = place.z * max(dot(n, toward + tangent), 1e-4);
        sum += weight * select(bool2(met > 0), float2(0, before_light(met + least, reach * radius)), float2(1));
    }

    float depth;
    let middle = penumbra.place_of(penumbra.start, depth);
    return sum.x / sum.y * select(bool3(middle.is_mapped), maps.tint_at(middle), float3(1));
}
