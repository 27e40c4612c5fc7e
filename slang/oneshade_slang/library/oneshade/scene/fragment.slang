// From a mesh's varyings to its material's surface. MeshPass binds it, and defines its constants and types.
import oneshade;
import oneshade.workarounds;
__exported import oneshade.scene.filtering;
__exported import oneshade.scene.mesh;

extern struct Shader : IShader;
extern struct Maps : IMaps;
extern static const int NUMBER_ROWS;
extern static const bool TRIANGLES;
extern static const bool DOUBLE_SIDED;
extern static const bool MASKED;
extern static const bool BLENDED;
extern static const bool DITHERED = false;  // A cut-out is tested all over its pixel, and not at the centre.

struct MaterialNumbers
{
    float4 rows[NUMBER_ROWS];
};

struct MaterialData
{
    ConstantBuffer<MaterialNumbers> numbers;
    Maps maps;
    DepthDelay delay;
};

ParameterBlock<MaterialData> material;

// What is the same for all of a draw's pixels, as rows to carry: the camera's, the material's, then a pass's own.
static const int FIRST_OWN_ROW = CAMERA_ROWS + NUMBER_ROWS;

float4 uniform_row(int row)
{
    if (row == 0)
        return float4(objects.camera.eye, objects.camera.exposure);
    if (row == 1)
        return float4(objects.camera.back, objects.camera.perspective);
    return material.numbers.rows[clamp(row - CAMERA_ROWS, 0, NUMBER_ROWS - 1)];
}

// One pixel of one triangle. Describe it before any discard: maps need their neighbours' coordinates.
struct Fragment : IInputs
{
    Varyings varyings;
    bool front;

    float4 row(int index) { return carried_row(index, uniform_row(index), varyings.clip.x); }

    float4 numbers(int index) { return row(CAMERA_ROWS + index); }

    Camera camera()
    {
        Camera camera = objects.camera;
        camera.eye = row(0).xyz;
        camera.exposure = row(0).w;
        camera.back = row(1).xyz;
        camera.perspective = row(1).w;
        return camera;
    }

    Coordinates coordinates(int set)
    {
        let none = float2(0);
        let uv = set == 0 ? or(varyings.uv0, none) : set == 1 ? or(varyings.uv1, none) : or(varyings.uv2, none);
        return { uv, ddx(uv), ddy(uv) };
    }

    float4 sample(int slot, Coordinates at)
    {
        int slots[1] = { slot };
        return sample_all(slots, at)[0].texel;
    }

    override Map[N] sample_all<let N : int>(int slots[N], Coordinates at) { return filtered(material.maps, slots, at); }

    float3 position() { return objects.camera.position + varyings.offset; }

    override Point point(int set)
    {
        let uv = coordinates(set).uv;
        let own = or(varyings.object_position, float3(0));
        let footprint = Footprint(fine_width(varyings.offset), fine_width(float3(uv, 0)).xy, fine_width(own));
        return { position(), uv, own, axes().normal, varyings.clip.xy, footprint, to_eye() };
    }

    override Neighborhood neighborhood(int set) { return neighborhood_of(point(set)); }

    override TangentSpace mesh_axes() { return axes(); }

    override float3x4 object_to_world()
    {
        return float3x4(or(varyings.transform0, float4(0)), or(varyings.transform1, float4(0)), or(varyings.transform2, float4(0)));
    }

    override float mesh_attribute(int index, float otherwise)
    {
        return (index < 4 ? or(varyings.attributes0, float4(0)) : or(varyings.attributes1, float4(0)))[index % 4];
    }

    float3 to_eye() { return camera().to_eye(varyings.offset); }

    Described<Shader> described()
    {
        material.delay.apply(varyings.clip.x);
        let color = max(or(varyings.color, float4(1)), 0);
        var point = describe<Shader>(this, color);
        if (MASKED)
        {
            debug_mute(true);
            point.kept = 0;
            [ForceUnroll]
            for (int i = 0; i < (CUTS_SAMPLES ? 4 : 1); i++)
            {
                let sample = Subsample(this, DITHERED ? sample_offset(varyings.clip.xy, i) : float2(0));
                point.kept |= uint(describe<Shader>(sample, color).surface.opacity >= point.alpha_cutoff) << i;
            }
            debug_mute(false);
        }
        return point;
    }

    // The triangle's own normal, on the side that is seen.
    float3 facing()
    {
        if (!TRIANGLES)
            return to_eye();
        return unit(cross(unit(ddy(varyings.offset)), unit(ddx(varyings.offset))));
    }

    TangentSpace axes()
    {
        let side = DOUBLE_SIDED && !front ? -1.0 : 1.0;
        let normal = HAS_NORMAL ? unit(or(varyings.normal, float3(0))) : side * facing();
        return TangentSpace.of(normal, or(varyings.tangent, float4(world_up_tangent(normal), 1)), side);
    }
};

// One place in a pixel, where maps are read in full detail. While they are magnified, it is the centre.
struct Subsample : IInputs
{
    Fragment pixel;
    float2 offset;

    float4 numbers(int index) { return pixel.numbers(index); }
    Coordinates coordinates(int set) { return pixel.coordinates(set); }
    float3 position() { return pixel.position(); }
    override Point point(int set) { return pixel.point(set); }
    override Neighborhood neighborhood(int set) { return pixel.neighborhood(set); }
    override TangentSpace mesh_axes() { return pixel.axes(); }
    override float3x4 object_to_world() { return pixel.object_to_world(); }
    override float mesh_attribute(int index, float otherwise) { return pixel.mesh_attribute(index, otherwise); }
    override float4 image_handle(int slot) { return float4(offset, 1, 0); }
    float4 sample(int slot, Coordinates at) { return subsampled(slot, at, offset); }
};

float4 subsampled(int slot, Coordinates at, float2 offset)
{
    let shift = minification(at.texels(material.maps.size(slot))) * (offset.x * at.dx + offset.y * at.dy);
    return unweighted<Maps>(slot, material.maps.sample_level(slot, at.uv + shift, 0));
}

// A handle is zero, or else a Subsample's.
struct FilteredImages : IImageReader
{
    static Map read(int slot, float4 handle, Coordinates at)
    {
        return handle.z > 0 ? Map(subsampled(slot, at, handle.xy), true) : filtered_anywhere(material.maps, slot, at);
    }
};

extern struct FragmentImages : IImageReader = FilteredImages;  // A backward pass has its own.

struct FragmentReader : IImageReader
{
    static Map read(int slot, float4 handle, Coordinates at) { return FragmentImages.read(slot, handle, at); }
    override static Coordinates coordinates(float2 uv) { return { uv, ddx(uv), ddy(uv) }; }
};

export struct ImageReader : IImageReader = FragmentReader;

// Whether a point is cut out, where only one surface can count. Of a blended one, half opaque is enough.
bool is_hole<S : IShader>(Described<S> point)
{
    if (MASKED)
        return point.kept == 0;
    return BLENDED && point.surface.opacity < 0.5;
}
