"""Every pipeline, and `backward`, reads one scene on the device."""

from types import SimpleNamespace

import numpy as np
import pytest

import oneshade as osh
from gradients.scenes import noise, painted
from oneshade.device import Buffer, ComputePass, Format, Sampler, Texture
from oneshade.pipeline import ImageSpec, Source, Step, upload

SIZE, WEIGHTS = (48, 48), noise(48, 48, 3)

# Column x shows the first map of material x, from the top of its first column to the bottom.
SWATCHES = Source("""
import oneshade.scene.pooled_maps;

struct Swatches { PooledMaps maps; Vectors handles; [format("rgba32f")] WTexture2D<float4> radiance; };
ParameterBlock<Swatches> swatches;

[shader("compute")]
[numthreads(1, 1, 1)]
void compute(uint3 at : SV_DispatchThreadID) {
    swatches.radiance.Store(at.xy, swatches.maps.sample(0, swatches.handles[at.x], float2(0, at.y / 2.0)));
}
""")


class Swatches:
    def __init__(self, gpu):
        pass

    def steps(self, inputs):
        maps = inputs.scene.pooled_maps

        def encode(read, written):
            values = {"maps": maps.values, "handles": upload(inputs.gpu, maps.handles, "handles"), **written}
            unit = maps.specialization.unit(SWATCHES, "compute")
            yield ComputePass(
                "swatches", (inputs.shaders.dispatch(unit, inputs.options.size, swatches=values),)
            )

        yield Step("swatches", encode, writes={"radiance": ImageSpec(Format.RGBA32F, storage=True)})


@pytest.fixture
def renderer(backend):
    with osh.Renderer(backend, size=SIZE, antialias=1, outputs="radiance") as renderer:
        yield renderer


def on_device(renderer, kind):
    renderer._gpu.run([])  # What has been dropped is freed first.
    resources = (each() for each in renderer._gpu._session.live.values())
    return [each for each in resources if isinstance(each, kind)]


@pytest.mark.parametrize("last", [np.uint8, np.uint16])
def test_a_pipeline_can_read_the_maps_of_any_number_of_materials(renderer, plugin, last):
    """Each image has another size, and its upper and lower halves are flat. Every third is not sRGB."""
    plugin(SimpleNamespace(oneshade_pipelines=osh.hookimpl(lambda: [osh.PipelineType("swatches", Swatches)])))
    scene, levels = osh.Scene(), np.random.default_rng(0).integers(0, 256, (40, 2, 3), np.uint8)
    for number, pair in enumerate(levels):
        texels = pair[:, None].repeat(1 + number, 0).repeat(3 + number, 1)
        texels = texels.astype(last) * (np.iinfo(last).max // 255) if number == 39 else texels
        image = osh.Texture(texels, wrap="clamp", srgb=number % 3 > 0)
        scene.add(osh.Mesh.plane(), osh.Material("unlit", base_color_map=image))
    renderer.configure(pipeline="swatches", size=(40, 3))

    found = renderer.render(scene).radiance

    decoded = np.where(levels <= 10, levels / 255 / 12.92, ((levels / 255 + 0.055) / 1.055) ** 2.4)
    top, bottom = np.where(np.arange(40)[:, None, None] % 3, decoded, levels / 255).transpose(1, 0, 2)
    # One image of 16 bits makes float16 of those in its slot.
    np.testing.assert_allclose(
        found, [top, (top + bottom) / 2, bottom], rtol=1e-3 if last is np.uint16 else 1.2e-4
    )
    pool = max((each for each in on_device(renderer, Texture)), key=lambda each: np.prod(each.size))
    assert pool.format.texel_bytes == 4 * np.dtype(last).itemsize


def test_a_mesh_is_uploaded_once_whatever_draws_it(renderer):
    scene, wrt = painted()
    renderer.render(scene)
    (positions,) = [each.id for each in on_device(renderer, Buffer) if each.label == "position"]
    renderer.backward(scene, WEIGHTS, wrt)
    renderer.configure(pipeline="path", outputs="depth")
    assert renderer.render(scene).depth.any()
    assert [each.id for each in on_device(renderer, Buffer) if each.label == "position"] == [positions]


def test_frames_and_gradients_share_images_and_take_turns_without_making_anything(renderer):
    scene, wrt = painted()
    picture, gradients = renderer.render(scene).radiance, renderer.backward(scene, WEIGHTS, wrt)
    assert [each.size for each in on_device(renderer, Texture)].count((16, 16)) == 1
    last_made = Sampler().id  # Resources of all kinds, recordings too, are numbered as they are made.

    np.testing.assert_array_equal(renderer.render(scene).radiance, picture)
    np.testing.assert_array_equal(renderer.backward(scene, WEIGHTS, wrt)[0], gradients[0])
    assert Sampler().id == last_made + 1


@pytest.mark.parametrize(("name", "opacity"), [("rougness", 1), ("roughness", 0.5)])
def test_a_refused_backward_leaves_frames_their_past(renderer, name, opacity):
    """It is refused before anything is uploaded, or only once the pipeline sees a blended surface."""
    scene, ((paint, _), _) = painted()
    scene.camera = osh.Camera.orthographic((0, 0, 4), (0, 0, 0), height=4.8)
    renderer.outputs = "velocity"
    renderer.render(scene)
    paint.opacity = opacity
    with pytest.raises(osh.Error):
        renderer.backward(scene, WEIGHTS, [(paint, name)])
    with pytest.raises(osh.Error, match="shades nothing"):
        renderer.backward(painted()[0], WEIGHTS, [(paint, name)])
    paint.opacity, scene.nodes[0].transform = 1, osh.transform((0.2, 0, 0))
    assert abs(renderer.render(scene).velocity[24, 24]) == pytest.approx((2, 0), abs=1e-3)
