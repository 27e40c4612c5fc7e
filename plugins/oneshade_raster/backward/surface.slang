// The forward shader of an opaque surface, with its inputs tracked. The compiler supplies `backward`.
import oneshade.scene.fragment;
import oneshade.scene.sums;
import oneshade.tracking;
import oneshade.workarounds;
import oneshade_raster.lighting;
import oneshade_raster.backward.deposits;

__extern_cpp float4 tracked_number(float4 value, int row) { return value; }

// A row is read once for each parameter in it, so its gradient is gathered here first.
static float4 d_numbers[NUMBER_ROWS];

void deposit_number(float4 value, int row, float4 gradient) { d_numbers[row] += gradient; }

__extern_cpp float2 untracked_size(int slot) { return material.maps.size(slot); }

__extern_cpp float4 untracked_tap(int slot, float2 uv, float level) { return material.maps.sample_level(slot, uv, level); }

__extern_cpp float4 tracked_tap(int slot, float2 uv, float level) { return untracked_tap(slot, uv, level); }

void deposit_tap(int slot, float2 uv, float level, float4 gradient)
{
    let reached = Maps.has_mips(slot) ? level : min(level, 1e-6);
    reverse.sums.add_sample(slot, int2(material.maps.size(slot)), uv, reached, if_seen(gradient));
}

// Here the sampler finds the level itself, as `TrackedMaps` foresees it.
__extern_cpp float4 untracked_texel(int slot, float2 uv) { return material.maps.sample(slot, uv); }

__extern_cpp float4 tracked_texel(int slot, float2 uv, float level) { return untracked_texel(slot, uv); }

void deposit_texel(int slot, float2 uv, float level, float4 gradient) { deposit_tap(slot, uv, level, gradient); }

// A hair off 0, 0.5, 1 and other maps' texels. A black or a flat map would otherwise switch code off.
float4 nudged(int slot, float4 texel) { return lerp(texel, 0.25, 2e-6 * (1 + slot)); }

struct TrackedMaps : IMaps
{
    float4 sample(int slot, float2 uv)
    {
        let width = max(length(ddx(uv) * size(slot)), length(ddy(uv) * size(slot)));
        return has_bit(TRACKED_SLOTS, slot) ? nudged(slot, tracked_texel(slot, uv, log2(max(width, 1e-9)))) : untracked_texel(slot, uv);
    }

    float4 sample_level(int slot, float2 uv, float level)
    {
        return has_bit(TRACKED_SLOTS, slot) ? nudged(slot, tracked_tap(slot, uv, level)) : untracked_tap(slot, uv, level);
    }

    float2 size(int slot) { return untracked_size(slot); }
    static bool has_mips(int slot) { return Maps.has_mips(slot); }
    static bool has_normals(int slot) { return Maps.has_normals(slot); }
    static bool is_weighted(int slot) { return Maps.is_weighted(slot); }
};

struct TrackedImages : IImageReader
{
    static float2 fixed(float2 value) { return held_fixed(float3(value, 0)).xy; }

    static Map read(int slot, float4 handle, Coordinates at)
    {
        return filtered_anywhere(TrackedMaps(), slot, Coordinates(fixed(at.uv), fixed(at.dx), fixed(at.dy)));
    }
};

export struct FragmentImages : IImageReader = TrackedImages;

struct TrackedFragment : IInputs, IFixedRows
{
    Fragment here;

    float4 numbers(int row) { return any(wanted_numbers(row)) ? tracked_number(here.numbers(row), row) : here.numbers(row); }

    float4 sample(int slot, Coordinates at)
    {
        int slots[1] = { slot };
        return sample_all(slots, at)[0].texel;
    }

    override Map[N] sample_all<let N : int>(int slots[N], Coordinates at) { return filtered(TrackedMaps(), slots, at); }

    Coordinates coordinates(int set) { return here.coordinates(set); }
    float3 position() { return here.position(); }
    override Point point(int set) { return here.point(set); }
    override Neighborhood neighborhood(int set) { return here.neighborhood(set); }
    override TangentSpace mesh_axes() { return here.axes(); }
    override float3x4 object_to_world() { return here.object_to_world(); }
    override float mesh_attribute(int index, float otherwise) { return here.mesh_attribute(index, otherwise); }
    float2 pixel() { return here.varyings.clip.xy; }

    float4 light_row(int light, int row, float4 uniform)
    {
        return light_numbers(opaque_zero(pixel().x) + uniform, (AMBIENT_LIGHTS + light) * LIGHT_ROWS, row);
    }
};

float3 surface_radiance(Fragment here)
{
    let tracked = TrackedFragment(here);
    let axes = here.axes();
    let camera = here.camera();
    let point = shade(describe<Shader>(tracked, max(or(here.varyings.color, float4(1)), 0)), axes, here.to_eye());
    if (!TRIANGLES && !HAS_NORMAL)
        return point.surface.base_color + point.surface.emission;
    let radiance = radiance_of(reverse.lighting, point, camera.eye + here.varyings.offset, axes.normal, camera.axes(), tracked);
    return select(radiance < 0, float3(0), radiance);  // Not `max`, which would halve the gradient of black.
}

[shader("vertex")]
Varyings vertex(VertexInput input, uint instance : SV_VulkanInstanceID) { return mesh_vertex(input, instance); }

[shader("fragment")]
void fragment(Varyings varyings, bool front : SV_IsFrontFace, uint covered : SV_Coverage)
{
    let gradient = reverse.gradient(varyings.clip.xy, stamp_of(varyings.clip.z, or(varyings.id, 0u)), covered);
    is_seen = any(gradient != 0);
    [ForceUnroll]
    for (int row = 0; row < NUMBER_ROWS; row++)
        d_numbers[row] = 0;
    backward(Fragment(varyings, front), gradient);
    [ForceUnroll]
    for (int row = 0; row < NUMBER_ROWS; row++)
        reverse.sums.add_material(row, if_seen(d_numbers[row]));
}
