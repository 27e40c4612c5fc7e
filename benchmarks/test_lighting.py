"""What environments, lights, shadows and the ground cost, and how near the rasteriser comes to their light.

With `-s`, the accuracy tests print the tables in docs/accuracy.md.
"""

import itertools
import os
from pathlib import Path

import numpy as np
import pytest
from scipy.ndimage import binary_dilation

import oneshade as osh
from lighting import brdfs
from lighting.integrals import as_lights, ball, directions, mean_error
from stills import wall

TAN = (0.8, 0.6, 0.4)
SHADOW_LIGHTS = {
    "directional": lambda: osh.DirectionalLight((0.6, -0.6, 0.3), shadows=True),
    "spot": lambda: osh.SpotLight((-6, 8, 2), (6, -8, -2), intensity=100, shadows=True),
    "point": lambda: osh.PointLight((0.3, 2, 0.3), intensity=10, shadows=True),
    "disc": lambda: osh.DirectionalLight((0.6, -0.6, 0.3), shadows=True, angle=5),
    "rect": lambda: osh.RectLight((-6, 8, 2), (6, -8, -2), (3, 2), intensity=20, shadows=True),
}
SIZED_LIGHTS = {
    "point": lambda: osh.PointLight((0, 0, 1)),
    "ball": lambda: osh.PointLight((0, 0, 1), radius=0.3),
    "rect": lambda: osh.RectLight((0, 0, 1)),
}
# Each model with an environment's file, or None for the studio.
GROUNDED = {
    "WaterBottle/WaterBottle.gltf": None,
    "Avocado/Avocado.gltf": "courtyard.exr",
    "Fox.glb": "spruit_sunrise_1k_HDR.hdr",
}


@pytest.fixture(scope="module", params=["vulkan", "webgpu"])
def renderer(request):
    with osh.Renderer(request.param, size=(1280, 720), antialias=1) as renderer:
        yield renderer


@pytest.fixture
def small(renderer):
    renderer.size = (16, 16)
    yield renderer
    renderer.size = (1280, 720)


@pytest.fixture(scope="module")
def modes():
    added = osh.register(brdfs)
    yield
    osh.unregister(added)


@pytest.fixture(scope="module")
def assets():
    if "ONESHADE_ASSETS" not in os.environ:
        pytest.skip("ONESHADE_ASSETS is not set")
    return Path(os.environ["ONESHADE_ASSETS"])


def frames(benchmark, renderer, scene, edit=None):
    steps = itertools.count()

    def frame():
        if edit:
            edit(next(steps))
        renderer.render(scene)

    benchmark.pedantic(frame, rounds=10, warmup_rounds=2)


@pytest.mark.parametrize("cached", [False, True], ids=["cold", "cached"])
def test_readying_a_2k_environment(benchmark, small, cached):
    sky = (1 + directions(2048, 1024)[0]).astype(np.float32)
    scene = ball(osh.Material())

    def another():
        sky[0, 0] = 1 if cached else np.random.default_rng().random(3)
        scene.environment = osh.Environment(sky)

    benchmark.pedantic(lambda: small.render(scene), setup=another, rounds=3, warmup_rounds=1)


@pytest.mark.parametrize("light", ["directional", "hemisphere", "studio", "anisotropic", "turning", "skybox"])
def test_a_frame_full_of_ambient_light(benchmark, renderer, light):
    scene = wall(osh.Material(roughness=0.4, anisotropy=0.5 * (light == "anisotropic")), 4)
    if light in ("directional", "hemisphere"):
        scene.lights.append(osh.DirectionalLight() if light == "directional" else osh.HemisphereLight())
    else:
        scene.environment = osh.Environment.studio()
    if light == "skybox":
        scene.nodes["wall"].visible, scene.camera = False, osh.Camera.look_at((0, 0, 1))
        scene.options = {"background": "environment"}
    turn = (lambda step: setattr(scene.environment, "rotation", step)) if light == "turning" else None
    frames(benchmark, renderer, scene, turn)


@pytest.mark.parametrize("change", ["unshadowed", "still", "camera", "object"])
@pytest.mark.parametrize("kind", SHADOW_LIGHTS)
def test_shadows(benchmark, renderer, kind, change):
    scene = osh.Scene(camera=osh.Camera.look_at((0, 7, 9)), lights=[SHADOW_LIGHTS[kind]()])
    scene.lights[0].shadows = change != "unshadowed"
    scene.add(osh.Mesh.plane(60), osh.Material(base_color=0.5))
    places = osh.transform([(1.5 * x, 0.5, 1.5 * z) for x in range(-2, 3) for z in range(-2, 3)])
    balls = scene.add(osh.Mesh.sphere(0.5), instances=places)
    edits = {
        "camera": lambda step: setattr(scene, "camera", osh.Camera.look_at((0.1 * step, 7, 9))),
        "object": lambda step: setattr(balls, "transform", osh.transform((0.01 * step, 0, 0))),
    }
    frames(benchmark, renderer, scene, edits.get(change))


@pytest.mark.parametrize("shading", [None, "ward"], ids=["default", "only_eval"])
@pytest.mark.parametrize("kind", SIZED_LIGHTS)
def test_a_frame_full_of_one_light(benchmark, renderer, modes, kind, shading):
    frames(
        benchmark,
        renderer,
        wall(osh.Material(roughness=0.4, shading=shading), 4, lights=[SIZED_LIGHTS[kind]()]),
    )


@pytest.mark.parametrize("change", ["absent", "still", "camera", "object"])
def test_the_ground(benchmark, renderer, change):
    scene = osh.Scene(camera=osh.Camera.look_at((0, 3, 5)))
    ring = scene.add(osh.Mesh.torus())
    scene.options = {"ground": change != "absent"}
    edits = {
        "camera": lambda step: setattr(scene, "camera", osh.Camera.look_at((0.1 * step, 3, 5))),
        "object": lambda step: setattr(ring, "transform", osh.transform(rotation=(step, 0, 0))),
    }
    frames(benchmark, renderer, scene, edits.get(change))


def lamps(count, per_pixel):
    """A wall of which each point is in range of about `per_pixel` of `count` lights."""
    reach = np.sqrt(per_pixel * 8 / (np.pi * count))
    places = np.random.default_rng(0).uniform((-2, -1, 0.1 * reach), (2, 1, 0.2 * reach), (count, 3))
    return wall(osh.Material(), 4, lights=[osh.PointLight(at, intensity=0.01, range=reach) for at in places])


@pytest.mark.parametrize(("count", "per_pixel"), [(30, 4), (1000, 4), (10_000, 4), (1000, 16)])
def test_many_lights(benchmark, renderer, count, per_pixel):
    frames(benchmark, renderer, lamps(count, per_pixel))


@pytest.mark.parametrize("name", ["color", "position"])
def test_editing_one_of_a_thousand_lights(benchmark, small, name):
    scene = lamps(1000, 4)
    frames(benchmark, small, scene, lambda step: setattr(scene.lights[0], name, (0.01 * step, 0, 0.02)))


@pytest.fixture(scope="module", params=["lightroom_14b", "spruit_sunrise_1k_HDR"])
def error_of(request, assets):
    environment = osh.Environment.load(assets / "env" / f"{request.param}.hdr")
    with osh.Renderer(size=(20, 20), antialias=1, outputs=("radiance", "normal")) as renderer:

        def error(label, material, width=256):
            frame = renderer.render(ball(material, environment=environment))
            found = mean_error(frame, material, as_lights(environment, width))
            print(f"\n{request.param}, {label}: {found:.1%}", end="")
            return found

        yield error


@pytest.mark.parametrize("metallic", [0, 1])
def test_accuracy_by_roughness(error_of, metallic):
    for roughness in (0.15, 0.3, 0.5, 0.7, 1):
        material = osh.Material(base_color=TAN, metallic=metallic, roughness=roughness)
        assert error_of(f"{metallic=} {roughness=}", material, 512 if roughness < 0.3 else 256) < 0.1


def test_accuracy_of_other_lobes(error_of):
    materials = {
        "clearcoat": osh.Material(base_color=0.2, roughness=0.6, clearcoat=1, clearcoat_roughness=0.2),
        "black": osh.Material(base_color=0, roughness=0.3),
    }
    for label, material in materials.items():
        assert error_of(label, material) < 0.5


def rasterised_and_traced(scene, samples, **options):
    with osh.Renderer(
        outputs=("color", "radiance", "depth"), samples=samples, bounces=0, **options
    ) as renderer:
        rasterised = renderer.render(scene)
        renderer.pipeline = "path"
        return rasterised, renderer.render(scene)


@pytest.mark.parametrize("metallic", [0, 1])
def test_accuracy_under_a_rectangle(metallic):
    for side, position in (("front", (1.5, 2, 2.5)), ("behind", (3, 1, -1.5))):
        light, errors = osh.RectLight(position, np.negative(position), (2, 1)), []
        for roughness in (0.1, 0.3, 0.5, 0.8):
            scene = ball(osh.Material(base_color=TAN, metallic=metallic, roughness=roughness), lights=[light])
            found, expected = (
                each.radiance for each in rasterised_and_traced(scene, 256, size=(48, 48), antialias=1)
            )
            errors.append(abs(found - expected).sum() / expected.sum())
        print(f"\n{metallic=}, from {side}:", *(f"{error:.1%}" for error in errors), end="")
        assert max(errors) < 0.1


@pytest.mark.parametrize(("model", "sky"), GROUNDED.items())
def test_accuracy_of_the_ground(assets, model, sky):
    """Of the shadow's alpha, wherever the model is not. The model is matte, which is quicker to trace."""
    scene = osh.load(assets / "gltf" / model)
    scene.set_material(osh.Material(shading="lambert"))
    scene.environment = sky and osh.Environment.load(assets / "env" / sky)
    middle = scene.bounds.mean(0)
    scene.camera = osh.Camera.framing(middle + 1.4 * (scene.bounds - middle), (16, 9), elevation=25)
    frames = rasterised_and_traced(scene, 128, size=(320, 180), ground=True)
    found, expected = (
        each.color[~binary_dilation(frames[0].depth > 0, iterations=2), 3] / 255 for each in frames
    )
    total, error = found.sum() / expected.sum(), abs(found - expected).sum() / expected.sum()
    print(f"\n{model} in {sky or 'the studio'}: {total:.3f} of the total, {error:.1%} pixel by pixel", end="")
    assert error < 1 / 3
