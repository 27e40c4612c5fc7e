"""Paint with metal flakes that stay on their object, rubbed off where a mesh's `wear` attribute says.

oneshade render torus --plugin examples/worn_paint.py --material worn_paint -o paint.png
"""

import oneshade as osh

WORN_PAINT = """
struct WornPaint : IMaterial
{
    [Color(0.03, 0.12, 0.5)] float3 paint;
    [Color(0.9, 0.8, 0.6)] float3 metal;
    [Param(0.1, 0.01, 4)] float spacing;  // Of the flakes, in the mesh's own units.
    [MeshAttribute(0)] float wear;
    Point point;

    // The share of this pixel that flakes cover. Where they are too small to see, it is their mean.
    float flakes()
    {
        let wave = cos(2 * PI * frac(point.object_position / spacing));
        let blur = max3(point.footprint.object_position) / spacing;
        return lerp(pow5(saturate(wave.x * wave.y * wave.z)), 0.02, smoothstep(0.1, 0.5, blur));
    }

    float bare() { return max(smoothstep(0.4, 0.6, wear), flakes()); }

    // An output of its own: where the paint is worn, and where it has flakes.
    float4 damage(Surface s) { return float4(wear, flakes(), 0, 1); }

    void describe(inout Surface s)
    {
        s.base_color = lerp(paint, metal, bare());
        s.metallic = bare();
        s.roughness = 0.35;
    }
};
"""


@osh.hookimpl
def oneshade_materials():
    return [osh.MaterialType("worn_paint", WORN_PAINT, outputs=["damage"], summary="Flaked paint.")]
