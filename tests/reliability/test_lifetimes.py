"""What a scene holds on a device, and what survives the trip to another process."""

import copy
import gc
import pickle
import weakref

import numpy as np
import pytest

import oneshade as osh
from batch_models import write_models
from oneshade.device import Buffer, Texture

SIZE = (32, 32)


@pytest.fixture
def model(tmp_path):
    return write_models(tmp_path, 2, detail=3)[0][1]


def held(renderer):
    """The bytes of the buffers and top mips that exist on the renderer's device."""
    renderer._gpu.run([])
    resources = [each() for each in renderer._gpu._session.live.values()]
    textures = [each for each in resources if isinstance(each, Texture)]
    texels = sum(np.prod(each.size) * each.layers * each.format.texel_bytes for each in textures)
    return texels + sum(each.size for each in resources if isinstance(each, Buffer))


@pytest.mark.parametrize("pipeline", ["forward", "deferred", "path"])
def test_dropping_a_scene_frees_its_device_memory(model, pipeline):
    with osh.Renderer("vulkan", size=SIZE, pipeline=pipeline, samples=1) as renderer:
        scene = osh.load(model)
        frame = renderer.render(scene)
        image, in_use = weakref.ref(scene.materials[0].base_color_map.image), held(renderer)
        gc.disable()  # Large arrays must not wait for the collector, which counts objects rather than bytes.
        try:
            del scene, frame
            assert image() is None
            assert in_use - held(renderer) > 4 * 256**2
        finally:
            gc.enable()


def test_a_dropped_renderer_closes_its_device_at_once(model):
    scene, renderer = osh.load(model), osh.Renderer("vulkan", size=SIZE)
    frame, session = renderer.render(scene), renderer._gpu._session
    gc.disable()
    try:
        del renderer
        assert "closed" in session.refusal and frame.color.any()
    finally:
        gc.enable()


@pytest.mark.parametrize("duplicate", [lambda thing: pickle.loads(pickle.dumps(thing)), copy.deepcopy])
def test_a_copied_scene_renders_alike_and_still_tracks_its_edits(model, duplicate):
    with osh.Renderer(size=SIZE) as renderer:
        scene = osh.load(model)
        first = renderer.render(scene).color
        twin = duplicate(scene)
        assert np.array_equal(renderer.render(twin).color, first)
        for edited in (twin, scene):
            edited.materials[0].base_color = (1, 0, 0)
            edited.lights[0].intensity = 1
            edited.nodes[0].transform = osh.transform(rotation=(0, 90, 0))
        assert np.array_equal(renderer.render(twin).color, renderer.render(scene).color)
        assert not np.array_equal(renderer.render(twin).color, first)
        # An edit in place would not be seen, so it must still be refused.
        mesh, image = twin.items().meshes[0], twin.materials[0].base_color_map.image
        assert not any(array.flags.writeable for array in (mesh.positions, mesh.indices, image.pixels))


def test_a_pickled_frame_keeps_its_arrays_camera_and_names_but_not_its_scene(model):
    with osh.Renderer(size=SIZE) as renderer:
        frame = renderer.render(osh.load(model))
        with pytest.raises(osh.Error, match="another process"):
            pickle.dumps(renderer)
    twin = pickle.loads(data := pickle.dumps(frame))
    assert np.array_equal(twin.color, frame.color) and np.array_equal(twin.camera.pose, frame.camera.pose)
    assert [node.name for node in twin.nodes.values()] == [node.name for node in frame.nodes.values()]
    assert len(data) < 2 * frame.color.nbytes
