"""Far from the origin, and in very bright or very dim light, the defaults still give the right numbers."""

import numpy as np
import pytest

import oneshade as osh
from stills import flat, matte, wall

pytestmark = pytest.mark.slow

UTM = np.array([450_000.3, 120.0, 5_400_000.7])
OUTPUTS = ("radiance", "depth", "normal")


def lit_ball(at):
    scene = osh.Scene(camera=osh.Camera.look_at(np.add(at, (1.1, 3.3, 2.2)), at))
    scene.add(osh.Mesh.plane(4), matte(0.5), osh.transform(at - (0, 1, 0)))
    scene.add(osh.Mesh.sphere(1, 16), matte(0.8), osh.transform(at))
    scene.lights.append(osh.PointLight(np.add(at, (1, 2, -1)), intensity=5, shadows=True))
    scene.lights += [
        osh.PointLight(np.add(at, (x, -0.5, 1.5)), intensity=0.1, range=1) for x in np.linspace(-2, 2, 9)
    ]
    return scene


@pytest.mark.parametrize("pipeline", ["forward", "deferred", "path"])
def test_a_scene_at_map_coordinates_looks_as_it_does_at_the_origin(render, pipeline):
    options = {"pipeline": pipeline, "outputs": OUTPUTS, "samples": 1, "bounces": 0}
    home, far = (render(lit_ball(at), **options) for at in (np.zeros(3), UTM))
    same = abs(home.depth - far.depth) < 1e-4
    assert same.mean() > 0.998  # A pixel or two on the silhouette may flip.
    assert np.quantile(abs(home.radiance - far.radiance)[same], 0.98) < 1e-3


def test_something_far_away_does_not_blur_what_is_near(render):
    scene = lit_ball(UTM)
    scene.add(osh.Mesh.box(), matte())
    home, far = (render(each, outputs="depth").depth for each in (lit_ball(np.zeros(3)), scene))
    assert np.median(abs(home - far)[home > 0]) < 1e-3


@pytest.mark.parametrize("lux", [1e-7, 1, 1e5, 1e9])
@pytest.mark.parametrize("pipeline", ["forward", "deferred"])
def test_anti_aliased_radiance_holds_any_light(render, pipeline, lux):
    scene = wall(matte(0.5), 4, lights=[osh.DirectionalLight((0, 0, -1), intensity=lux)])
    np.testing.assert_allclose(
        render(scene, pipeline=pipeline, antialias=4).radiance, 0.5 * lux / np.pi, rtol=2e-3
    )


@pytest.mark.parametrize("lux", [1e-6, 1e7])
@pytest.mark.parametrize(
    ("pane", "share"),
    [
        ({"opacity": 0.75, "specular": 0, "base_color": 0}, 0.25),
        ({"transmission": 1, "specular": 0, "roughness": 0}, 1),
    ],
)
def test_what_shows_through_a_pane_holds_any_light(render, pane, share, lux):
    scene = wall(matte(0.5), 4, lights=[osh.DirectionalLight((0, 0, -1), intensity=lux)])
    scene.add(osh.Mesh.plane(4), osh.Material(**pane), osh.transform((0, 0, 0.5), (90, 0, 0)))
    np.testing.assert_allclose(render(scene).radiance, share * 0.5 * lux / np.pi, rtol=5e-3)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 0, 2)])
@pytest.mark.parametrize("double_sided", [False, True])
def test_opaque_texels_of_a_blended_mesh_hide_what_is_behind_them(render, order, double_sided):
    """From the front: half-transparent green, opaque red, opaque blue."""
    square = np.array([(-2, -2, 0), (2, -2, 0), (2, 2, 0), (-2, -2, 0), (2, 2, 0), (-2, 2, 0)])
    colors = np.array([(0, 1, 0, 0.5), (1, 0, 0, 1), (0, 0, 1, 1)])[list(order)].repeat(6, 0)
    mesh = osh.Mesh(np.concatenate([square - (0, 0, layer) for layer in order]), colors=colors)
    scene = osh.Scene(camera=osh.Camera.orthographic((0, 0, 2), height=2))
    scene.add(mesh, flat(alpha_mode="blend", double_sided=double_sided))
    np.testing.assert_allclose(render(scene).radiance[24, 32], (0.5, 0.5, 0), atol=2e-3)
