// What the package's generated code expects around it, and what joins its results to a material.
import oneshade;

typealias SamplerTexture2D = MapImage;

// MaterialX's v runs up the image.
float2 flipped(float2 uv) { return float2(uv.x, 1 - uv.y); }

float4 texture(MapImage image, float2 uv) { return image.sample(flipped(uv)); }

float4 textureGrad(MapImage image, float2 uv, float2 dx, float2 dy)
{
    return image.sample(flipped(uv), dx * float2(1, -1), dy * float2(1, -1));
}

// In place of ddx and ddy, which only filter. A step needs some width even where they are 0.
float2 change_across(float2 value) { return Coordinates.of(value).dx; }
float2 change_down(float2 value) { return Coordinates.of(value).dy; }
float change_across(float value) { return max(abs(change_across(float2(value)).x), 1e-6); }
float change_down(float value) { return change_down(float2(value)).x; }

// The node heighttonormal, from texture coordinates and a height at the three points of a Neighborhood.
float3 height_to_normal(float3 here, float3 across, float3 down, float scale)
{
    let stretch = float3(1, 1, scale / 16);  // The standard's parity with a Sobel filter.
    let normal = cross((across - here) * stretch, (down - here) * stretch);
    let size = max3(abs(normal));
    return size > 0 ? 0.5 + 0.5 * normalize(normal / select(normal.z < 0, -size, size)) : float3(0.5, 0.5, 1);
}

// A normal, tilted further by heights in the mesh's own units.
float3 displaced(Neighborhood near, float3 heights, float3 normal)
{
    let own = distance(near.across.object_position, near.here.object_position);
    let scale = select(own > 0, distance(near.across.position, near.here.position) / own, 1.0);
    return unit(unit(normal) + near.bumped(scale * heights) - near.here.normal);
}

// A [MeshAttribute] has this value on a mesh that lacks it.
static const float ABSENT = 1e30;

vector<float, N> attribute_or<let N : int>(vector<float, N> value, vector<float, N> otherwise)
{
    return value[0] > 0.5 * ABSENT ? otherwise : value;
}

float bounded(float value, float low, float high) { return isnan(value) ? low : clamp(value, low, high); }

float3 bounded(float3 value, float low, float high)
{
    return float3(bounded(value.x, low, high), bounded(value.y, low, high), bounded(value.z, low, high));
}

Map normal_map(TangentSpace axes, float3 normal)
{
    return Map(float4(0.5 + 0.5 * unit(axes.to_local(normal)), 1), all(isfinite(normal)) && any(normal != 0));
}

Map tangent_map(TangentSpace axes, float3 tangent)
{
    return Map(float4(0.5 + 0.5 * unit(axes.to_local(tangent)).xy, 1, 1), all(isfinite(tangent)));
}
