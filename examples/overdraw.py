"""A whole pipeline: it shows how many triangles lie behind each pixel, from blue for one to red for `layers`.

oneshade render spheres --plugin examples/overdraw.py --pipeline overdraw:layers=4 -o overdraw.png
"""

import oneshade as osh
from oneshade.device import Attachment, ColorTarget, Format, RenderPass
from oneshade.pipeline import ImageSpec, MeshPass, Source, Step, display_steps

COUNT = Source("""
import oneshade.scene.mesh;

[shader("vertex")]
Varyings vertex(VertexInput input, uint instance : SV_VulkanInstanceID) {
    return mesh_vertex(input, instance);
}

[shader("fragment")]
float4 fragment(Varyings varyings) : SV_Target { return float4(1); }
""")

HEAT = Source("""
struct Heat : IPixelPass {
    float layers;
    Image count;

    float4 shade(Pixel p) {
        let heat = saturate((count[p.xy].r - 1) / (layers - 1));
        let color = saturate(1 - abs(2 * heat - float3(2, 1, 0)));
        return float4(color, 1) * saturate(count[p.xy].r);
    }
};
""")


class Overdraw:
    def __init__(self, gpu):
        """One is made for each scene, so this is the place for whatever should last between frames."""

    def steps(self, inputs):
        def count(read, written):
            adding = (ColorTarget(Format.R16F, blend="add"),)
            meshes = MeshPass(inputs, COUNT, adding, depth=None, materials=False, cull="none")
            draws = meshes.draws(inputs.scene.batches.draws.batches)
            yield RenderPass("count", (Attachment(written["count"].level()),), draws)

        def heat(read, written):
            values = {"layers": inputs.options.get("layers"), "count": read["count"]}
            yield inputs.shaders.pixel_pass("heat", "Heat", (HEAT,), values, written["radiance"])

        yield Step("count", count, writes={"count": ImageSpec(Format.R16F)})
        yield Step("heat", heat, reads=("count",), writes={"radiance": ImageSpec(Format.RGBA32F)})
        yield from display_steps(inputs)


@osh.hookimpl
def oneshade_pipelines():
    options = {"layers": osh.PipelineOption(8, 2, 1000, "The count that is shown as red")}
    return [osh.PipelineType("overdraw", Overdraw, "Counts the triangles behind each pixel", options)]
