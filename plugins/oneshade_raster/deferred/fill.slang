// Fills the G-buffer. Here each object's id has its material's index below its node's id.
import oneshade.checks;
import oneshade.scene.fragment;
import oneshade_raster.deferred.gbuffer;

extern static const bool SPLIT;
extern static const bool SPLIT_DETAIL;
extern static const int INDEX_BITS;

// The images of a PlainGBuffer, or if they are SPLIT, of a MultisampledGBuffer.
struct Attachments
{
    uint4 key;
    Conditional<uint4, SPLIT> key_low;
    Conditional<uint4, DETAILED> detail;
    Conditional<uint4, SPLIT_DETAIL> detail_low;
    Conditional<uint, CUTS_SAMPLES> kept : SV_Coverage;

    __init(Packed packed, uint samples)
    {
        kept = samples;
        key = SPLIT ? packed.key >> 16 : packed.key;
        key_low = packed.key & 0xffff;
        detail = SPLIT ? packed.detail >> 16 : packed.detail;
        detail_low = packed.detail & 0xffff;
    }
};

[shader("vertex")]
Varyings vertex(VertexInput input, uint instance : SV_VulkanInstanceID) { return mesh_vertex(input, instance); }

[shader("fragment")]
Attachments fragment(Varyings varyings, bool front : SV_IsFrontFace)
{
    let here = Fragment(varyings, front);
    let described = here.described();
    let axes = here.axes();
    if (is_hole(described))
        discard;

    let id = or(varyings.id, 0u);
    let z = marked(float4(varyings.clip.z)).x;  // The one number that is stored as a whole float.
    var packed = Packed(int(id & ((1 << INDEX_BITS) - 1)), id >> INDEX_BITS, z, axes, TANGENTS);
    if (DETAILED)
        packed.pack_detail(described.surface);
    return Attachments(packed, described.kept);
}
