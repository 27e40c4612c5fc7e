from pathlib import Path

import numpy as np
import pytest

import oneshade as osh
from lighting.integrals import as_lights, ball, directions, integral, mean_error
from stills import matte, wall

pytestmark = pytest.mark.slow

WITH_NORMALS = {"outputs": ("radiance", "normal")}
TAN = (0.8, 0.6, 0.4)
SUN = 222_208


def tilted(width=64, height=32):
    """Radiance that is 1 + x / 2 in red, and likewise y in green and z in blue."""
    return 1 + directions(width, height)[0] / 2


def mirror(roughness=0.0):
    return osh.Material(metallic=1, roughness=roughness)


@pytest.fixture(scope="module")
def renderer():
    """For questions of accuracy, whose answer is the same on every backend."""
    with osh.Renderer(size=(10, 10), antialias=1, **WITH_NORMALS) as renderer:
        yield renderer


@pytest.fixture(scope="module")
def studio_lights():
    return as_lights(osh.Environment.studio(), 128)


@pytest.mark.parametrize("pixels", [np.ones((1, 1, 3)), np.ones((4, 8, 3))], ids=["uniform", "image"])
def test_white_spheres_vanish_in_a_white_furnace(render, pixels):
    scene = osh.Scene(
        camera=osh.Camera.orthographic((0, 0, 3), height=6), environment=osh.Environment(pixels)
    )
    for row, metallic in enumerate((0, 0.5, 1)):
        for column, roughness in enumerate((0, 0.1, 0.25, 0.5, 0.75, 1)):
            material = osh.Material(metallic=metallic, roughness=roughness)
            scene.add(osh.Mesh.sphere(), material, osh.transform((2 * column - 5, 2 * row - 2, 0)))
    frame = render(scene, size=(192, 96), background="environment")
    np.testing.assert_allclose(frame.radiance, 1, atol=0.005)


@pytest.mark.parametrize("metallic", [0, 1])
@pytest.mark.parametrize("roughness", [0.3, 0.5, 0.7, 1])
def test_prefiltered_light_is_near_the_integral_of_the_brdf(renderer, studio_lights, metallic, roughness):
    material = osh.Material(base_color=TAN, metallic=metallic, roughness=roughness)
    assert mean_error(renderer.render(ball(material)), material, studio_lights) < 0.05


def test_so_it_is_under_a_photographed_room(renderer, assets):
    room = osh.Environment.load(assets / "env/lightroom_14b.hdr")
    lights = as_lights(room, 256)
    materials = [osh.Material(base_color=TAN, metallic=m, roughness=r) for m in (0, 1) for r in (0.3, 0.6)]
    errors = [mean_error(renderer.render(ball(each, environment=room)), each, lights) for each in materials]
    assert max(errors) < 0.05


@pytest.mark.parametrize(
    ("plain", "feature"),
    [
        ({"base_color": 0.05, "roughness": 0.7}, {"clearcoat": 1, "clearcoat_roughness": 0.3}),
        ({"base_color": 0.05, "roughness": 0.7}, {"sheen_color": 1, "sheen_roughness": 0.6}),
        ({"metallic": 1, "roughness": 0.3}, {"anisotropy": 0.7}),
        ({"base_color": TAN, "metallic": 1, "roughness": 0.5}, {"shading": "legacy_blinn_phong"}),
    ],
    ids=["clearcoat", "sheen", "anisotropy", "mode"],
)
def test_other_lobes_respond(renderer, studio_lights, plain, feature):
    """The picture is far nearer to the integral than one that leaves the feature out."""
    material = osh.Material(**plain, **feature)
    error, without = (
        mean_error(renderer.render(ball(each)), material, studio_lights)
        for each in (material, osh.Material(**plain))
    )
    assert error < min(0.1, without / 2)


def test_a_film_keeps_its_hues_in_both_pipelines(renderer, studio_lights, plugin):
    plugin(Path(__file__).parents[2] / "examples/thin_film/src/oneshade_thin_film/__init__.py")

    def film(share):
        thickness = {"thickness": 600, "thickness_map": osh.Texture(np.full((2, 2, 3), share, np.float32))}
        mode = osh.Shading("cook_torrance", fresnel="thin_film", **thickness)
        return osh.Material(base_color=0, roughness=0.3, shading=mode)

    def hue(radiance):
        return radiance / radiance.sum(-1, keepdims=True)

    hues = []
    for share in (0.375, 0.5, 0.625):
        frame = renderer.render(ball(film(share), height=1))
        plain = osh.Shading("cook_torrance", fresnel="thin_film", thickness=600 * share)
        same = osh.Material(base_color=0, roughness=0.3, shading=plain)
        expected = hue(integral(same, frame.normal.reshape(-1, 3), studio_lights))
        assert abs(hue(frame.radiance).reshape(-1, 3) - expected).mean() < 0.015
        hues.append(expected.mean(0))
    assert np.ptp(hues, axis=0).max() > 0.2
    scene = ball(film(share), height=1)
    scene.options = {"pipeline": "deferred"}
    np.testing.assert_allclose(renderer.render(scene).radiance, frame.radiance, rtol=0.01)


@pytest.mark.parametrize("shape", [(64, 32), (45, 50)], ids=str)
def test_irradiance_follows_intensity_and_rotation(render, shape):
    """A linear term of radiance keeps two thirds of itself under a cosine lobe."""
    scene = ball(matte(), environment=osh.Environment(tilted(*shape), intensity=3, rotation=90))
    frame = render(scene, **WITH_NORMALS)
    covered = frame.normal.any(-1)
    x, y, z = frame.normal[covered].T
    expected = 3 * (1 + np.stack([-z, y, x], axis=-1) / 3)  # A quarter turn takes the image's +x to -z.
    np.testing.assert_allclose(frame.radiance[covered], expected, rtol=0.01)


def test_a_mirror_shows_every_direction_without_a_seam(render):
    frame = render(ball(mirror(0.15), environment=osh.Environment(tilted())), size=(96, 96), **WITH_NORMALS)
    normals = frame.normal[covered := frame.normal.any(-1)]
    reflected = 2 * normals[:, 2:] * normals - (0, 0, 1)
    steep = normals[:, 2] > 0.2  # Nearer the rim, the horizon cuts the lobe.
    np.testing.assert_allclose(frame.radiance[covered][steep], 1 + reflected[steep] / 2, atol=0.015)


def test_the_skybox_is_the_turned_image(render):
    camera = osh.Camera.look_at((0, 0, 0), (-1, 0.6, 0), yfov=120)
    scene = osh.Scene(camera=camera, environment=osh.Environment(tilted(), intensity=2, rotation=180))
    frame = render(scene, size=(48, 48), background="environment")
    x, y = np.meshgrid(*[(np.arange(48) - 23.5) / 24 * np.tan(np.radians(60))] * 2)
    rays = np.stack([x, -y, -np.ones_like(x)], axis=-1) @ camera.pose[:3, :3].T
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    np.testing.assert_allclose(frame.radiance, 2 + rays * (-1, 1, -1), atol=0.05)
    assert (frame.color[..., 3] == 255).all()


@pytest.fixture(scope="module")
def sunny():
    """Four texels of a sun that float16 cannot hold, at +z, where the prefiltered maps fold; and its lux."""
    pixels = np.zeros((256, 512, 3), np.float32)
    pixels[127:129, 383:385] = SUN
    return osh.Environment(pixels), 4 * SUN * (np.pi / 256) ** 2


def test_a_sun_beyond_float16_keeps_its_energy(renderer, sunny):
    environment, lux = sunny
    frame = renderer.render(ball(matte(), environment=environment))
    np.testing.assert_allclose(
        frame.radiance[..., 0], lux / np.pi * frame.normal[..., 2], atol=0.01 * lux / np.pi
    )


@pytest.mark.parametrize("roughness", [0.15, 0.3])
def test_its_highlight_is_round_and_smooth(sunny, renderer, roughness):
    """Blocks, seams and speckle would all break the steady fall from the middle."""
    environment, _ = sunny
    scene = ball(mirror(roughness), height=6 * roughness**2, environment=environment)
    with osh.Renderer(renderer.backend, size=(64, 64), antialias=1, **WITH_NORMALS) as larger:
        frame = larger.render(scene)
    radius, level = np.hypot(*frame.normal[..., :2].reshape(-1, 2).T), np.log(frame.radiance[..., 0].ravel())
    profile = np.polynomial.Chebyshev.fit(radius, level, 9)(radius)
    assert np.ptp(level) > np.log(50)
    assert abs(level - profile).max() < 0.1


def test_a_hemisphere_light_has_the_closed_form(render):
    sky, ground = np.array([0.2, 0.5, 1.0]), np.array([0.3, 0.2, 0.0])
    frame = render(ball(matte(), lights=[osh.HemisphereLight(sky, ground, 2)]), **WITH_NORMALS)
    covered = frame.normal.any(-1)
    up = (1 + frame.normal[covered][:, 1:2]) / 2
    np.testing.assert_allclose(frame.radiance[covered], 2 * (up * sky + (1 - up) * ground), atol=1e-4)


def test_edits_show_in_the_next_frame(render):
    scene = wall(matte(), 4, environment=osh.Environment(tilted()))

    def seen():
        return render(scene, **WITH_NORMALS).radiance.mean((0, 1))

    assert seen() == pytest.approx((1, 1, 4 / 3), rel=0.01)
    scene.environment.rotation = -90
    assert seen() == pytest.approx((4 / 3, 1, 1), rel=0.01)
    scene.environment.intensity = 3
    assert seen() == pytest.approx((4, 3, 3), rel=0.01)
    scene.environment.image = np.ones((4, 8, 3))
    assert seen() == pytest.approx((3, 3, 3), rel=0.01)
    scene.environment = osh.Environment.uniform((1, 2, 3))
    assert seen() == pytest.approx((1, 2, 3), rel=0.01)


def test_the_disk_cache_gives_the_same_picture(renderer):
    pixels = np.random.default_rng().random((8, 16, 3))  # Unseeded, so that no earlier run has cached it.
    made, loaded = (renderer.render(ball(mirror(0.3), environment=osh.Environment(pixels))) for _ in range(2))
    assert made.radiance.any()
    np.testing.assert_array_equal(made.radiance, loaded.radiance)


@pytest.mark.parametrize("level", [0, -1, 1e-15, 1e30])
def test_extreme_images_give_finite_light(renderer, level):
    frame = renderer.render(wall(matte(), 4, environment=osh.Environment(np.full((2, 3, 3), float(level)))))
    np.testing.assert_allclose(frame.radiance, max(level, 0), rtol=0.01)


def test_a_white_wall_in_the_studio_is_white(renderer):
    assert renderer.render(wall(matte(), 4)).radiance.mean((0, 1)) == pytest.approx(1, abs=0.1)


def test_a_display_image_is_refused():
    with pytest.raises(osh.Error, match="linear float"):
        osh.Environment(np.zeros((2, 4, 3), np.uint8))
