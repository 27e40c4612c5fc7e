// A mesh's Varyings, followed by rows of uniforms, which lavapipe reads ten times faster from there.
import oneshade;
import oneshade.scene.mesh;
import oneshade.workarounds;

struct CarryingVaryings
{
    float4 clip : SV_Position;
    float3 offset;
    Conditional<float3, HAS_NORMAL> normal;
    Conditional<float4, HAS_TANGENT> tangent;
    Conditional<float4, HAS_COLOR> color;
    Conditional<float2, HAS_UV0> uv0;
    Conditional<float2, HAS_UV1> uv1;
    Conditional<float2, HAS_UV2> uv2;
    Conditional<float4, HAS_ATTRIBUTES0> attributes0;
    Conditional<float4, HAS_ATTRIBUTES1> attributes1;
    Conditional<float3, HAS_OBJECT_POSITION> object_position;
    nointerpolation Conditional<uint, HAS_IDS> id;
    Conditional<float, SOLID> scale;
    nointerpolation Conditional<float4, HAS_TRANSFORM> transform0;
    nointerpolation Conditional<float4, HAS_TRANSFORM> transform1;
    nointerpolation Conditional<float4, HAS_TRANSFORM> transform2;
#include "row_fields.h"

    static CarryingVaryings of<R : IRows>(Varyings given, R rows)
    {
        return {
            given.clip, given.offset, given.normal, given.tangent, given.color, given.uv0, given.uv1, given.uv2,
            given.attributes0, given.attributes1, given.object_position, given.id, given.scale,
            given.transform0, given.transform1, given.transform2,
            rows.numbers(0), rows.numbers(1), rows.numbers(2), rows.numbers(3), rows.numbers(4),
            rows.numbers(5), rows.numbers(6), rows.numbers(7), rows.numbers(8), rows.numbers(9),
        };
    }

    Varyings received()
    {
        receive();
        return {
            clip, offset, normal, tangent, color, uv0, uv1, uv2, attributes0, attributes1, object_position, id, scale,
            transform0, transform1, transform2,
        };
    }
};
