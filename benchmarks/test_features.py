"""What each raster feature and pass costs in a steady 1280x720 frame, beside the frame without it."""

from pathlib import Path

import numpy as np
import pytest

import oneshade as osh
from oneshade import registry
from oneshade.render import option_names

OUTLINE = Path(__file__).parents[1] / "examples" / "outline.py"
NOISE = osh.Texture(np.random.default_rng(0).integers(64, 256, (1024, 1024, 3), np.uint8))
MAPS = ("base_color_map", "roughness_map", "metallic_map", "occlusion_map", "normal_map")

MATERIALS = {
    "plain": {},
    "five_maps": dict.fromkeys(MAPS, NOISE),
    "mask": {"opacity_map": NOISE, "alpha_mode": "mask"},
    "blend": {"opacity": 0.5},
    "double_sided_blend": {"opacity": 0.5, "double_sided": True},
    "transmission": {"transmission": 1},
}
OPTIONS = {
    "color": {},
    "backdrop": {"background": "white"},
    "skybox": {"background": "environment"},
    "radiance": {"outputs": ["radiance"]},
    "depth_and_ids": {"outputs": ["color", "depth", "object_id"]},
    "every_output": {"outputs": ["color", "radiance", "depth", "normal", "albedo", "object_id"]},
    **{f"tonemap/{name}": {"tonemap": name} for name in registry.term_names("tonemap")},
    **{f"pass/{name}": {"passes": [name]} for name in ("bloom", "ambient_occlusion", "outline", "gbuffer")},
}

each_pipeline = pytest.mark.parametrize("pipeline", ["forward", "deferred"])
each_sampling = pytest.mark.parametrize("antialias", [1, 4])


@pytest.fixture(scope="module", params=["vulkan", "webgpu"])
def renderer(request):
    outline = osh.register(OUTLINE)
    with osh.Renderer(request.param) as opened:
        yield opened
    osh.unregister(outline)


@pytest.fixture
def time_frame(benchmark, renderer):
    def run(scene, **options):
        renderer.configure(**dict.fromkeys(option_names()) | options)
        benchmark.pedantic(renderer.render, (scene,), rounds=5, warmup_rounds=1)

    return run


def balls(**parameters):
    """Twelve spheres on a floor, under one lamp."""
    scene = osh.Scene(camera=osh.Camera.look_at((0, 6, 7)), lights=[osh.PointLight((3, 6, 3), intensity=100)])
    scene.add(osh.Mesh.plane(30), osh.Material(base_color=0.5))
    places = osh.transform([(2.4 * x - 3.6, 1, 2.4 * z - 2.4) for x in range(4) for z in range(3)])
    scene.add(osh.Mesh.sphere(), osh.Material(base_color=(0.8, 0.4, 0.2), **parameters), instances=places)
    return scene


@each_sampling
@each_pipeline
@pytest.mark.parametrize("name", ["spheres", "many_lights", "cornell_box"])
def test_pipeline(time_frame, name, pipeline, antialias):
    time_frame(osh.load(name), pipeline=pipeline, antialias=antialias)


@each_pipeline
@pytest.mark.parametrize("name", MATERIALS)
def test_material(time_frame, name, pipeline):
    time_frame(balls(**MATERIALS[name]), pipeline=pipeline, antialias=1)


@pytest.mark.parametrize("anisotropy", [1, 4, 16])
@pytest.mark.parametrize("view", ["head_on", "slant"])
def test_anisotropy(time_frame, view, anisotropy):
    eye = {"head_on": (0, 6, 0.01), "slant": (0, 1, 6)}[view]
    scene = osh.Scene(camera=osh.Camera.look_at(eye), lights=[osh.PointLight((3, 6, 3), intensity=100)])
    maps = {name: osh.Texture(NOISE.image, scale=8, srgb=name == "base_color_map") for name in MAPS}
    scene.add(osh.Mesh.plane(40), osh.Material(**maps))
    time_frame(scene, antialias=1, anisotropy=anisotropy)


@each_sampling
@pytest.mark.parametrize("name", OPTIONS)
def test_option(time_frame, name, antialias):
    time_frame(balls(), pipeline="deferred", antialias=antialias, **OPTIONS[name])
