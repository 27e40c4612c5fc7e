"""The plugins in examples/, each against its closed form."""

import re
from pathlib import Path

import numpy as np
import pytest

import oneshade as osh
from oneshade.physics import assert_physical, directions
from stills import flat, pixel_centres, wall

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
THIN_FILM = EXAMPLES / "thin_film/src/oneshade_thin_film/__init__.py"
UP = (0, 0, 1)


@pytest.fixture
def render(render_with, backend):
    return render_with(backend, size=(16, 16), antialias=1, outputs=["radiance", "depth"])


def sunlit(material):
    """Lit with an irradiance of 1, from 60 degrees off the normal."""
    return wall(material, lights=[osh.DirectionalLight(-directions(0.5, 0), intensity=1)])


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("checker", 25),
        ("minnaert", 15),
        ("spherical_gaussian", 15),
        ("vignette", 12),
        ("mosaic", 25),
        ("ramp", 25),
        ("grade", 35),
    ],
)
def test_an_example_is_short_and_names_no_plumbing(name, lines):
    text = (EXAMPLES / f"{name}.py").read_text()
    assert len(text.splitlines()) <= lines
    assert max(map(len, text.splitlines())) <= 110
    assert not re.search(r"vulkan|webgpu|wgsl|spir|backend|binding|register|offset", text, re.IGNORECASE)


def test_the_examples_obey_the_laws(plugin):
    """The package thin_film has such a test of its own, which tests/release runs."""
    names = "checker", "minnaert", "spherical_gaussian"
    for name in names:
        plugin(EXAMPLES / f"{name}.py")
    assert_physical(*names, backends=["vulkan"])


def test_checker_alternates_its_colours(plugin, render):
    plugin(EXAMPLES / "checker.py")
    frame = render(sunlit(osh.Material("checker", light=0.75, dark=0.25, squares=4)), shading="lambert")
    expected = np.where((np.indices((16, 16)) // 4).sum(0) % 2, 0.25, 0.75)
    np.testing.assert_allclose(frame.radiance[..., 0], expected * 0.5 / np.pi, rtol=2e-3)


def test_minnaert_follows_its_law(plugin, render, backend):
    plugin(EXAMPLES / "minnaert.py")
    frame = render(sunlit(osh.Material("pbr", base_color=0.8)), shading="minnaert:darkening=2")
    np.testing.assert_allclose(frame.radiance, 0.8 * 4 / (2 * np.pi) * 0.5**3, rtol=2e-3)
    albedo = osh.albedo("pbr", directions([1, 0.5], 0), "minnaert:darkening=2", backend)
    np.testing.assert_allclose(albedo[:, 0], [1, 0.25], rtol=1e-3)


def reflectance(backend, f0, cosines, uv=None, **fresnel):
    """A Fresnel term alone: a metal's mirror reflection over that of a metal with F = 1."""
    v, l = directions(cosines, 0), directions(cosines, 180)
    white = osh.brdf(osh.Material("pbr", metallic=1), v, l, "cook_torrance:multiscatter=none", backend)
    mode = osh.Shading("cook_torrance", multiscatter="none", **fresnel)
    return osh.brdf(osh.Material("pbr", base_color=f0, metallic=1), v, l, mode, backend, uv=uv) / white


def test_the_spherical_gaussian_stays_near_schlick(plugin, backend):
    plugin(EXAMPLES / "spherical_gaussian.py")
    c = np.linspace(0.05, 1, 20)
    found = reflectance(backend, 0.04, c, fresnel="spherical_gaussian")[:, 0]
    assert 1e-3 < abs(found - (0.04 + 0.96 * (1 - c) ** 5)).max() < 5e-3


def test_a_film_of_no_thickness_leaves_bare_glass(plugin, backend):
    plugin(THIN_FILM)
    brewster = 1 / np.hypot(1, 1.5)
    found = reflectance(backend, 0.04, [1, brewster], fresnel="thin_film", thickness=0)[:, 0]
    np.testing.assert_allclose(found, [0.04, 0.5 * (1.25 / 3.25) ** 2], rtol=1e-3)


def test_a_quarter_wave_film_takes_green_out_of_the_reflection_where_its_map_puts_it(plugin, backend):
    plugin(THIN_FILM)
    ior = np.sqrt(1.5)
    film = {
        "thickness": 2 * 550 / (4 * ior),
        "film_ior": ior,
        "thickness_map": np.array([[[0.0] * 3, [0.5] * 3]]),
    }
    bare, coated = (
        reflectance(backend, 0.04, 1, (u, 0.5), fresnel="thin_film", **film) for u in (0.25, 0.75)
    )
    np.testing.assert_allclose(bare, 0.04, rtol=1e-3)
    # One wavelength would cancel exactly. The rest of its band leaves a little.
    assert coated[1] < min(0.003, coated[0], coated[2])


def test_vignette_darkens_with_the_square_of_the_distance(plugin, render):
    plugin(EXAMPLES / "vignette.py")
    x, y = pixel_centres((16, 16), height=1)
    frame = render(wall(flat(0.5)), passes=["vignette"])
    np.testing.assert_allclose(frame.radiance[..., 1], 0.5 * (1 - 0.8 * (x**2 + y**2)), rtol=1e-5)


def test_mosaic_averages_whole_and_partial_tiles(plugin, render):
    plugin(EXAMPLES / "mosaic.py")
    scene = wall(flat(base_color_map=np.random.default_rng(0).random((8, 8, 3))))
    plain, tiled = (render(scene, passes=passes).radiance for passes in (None, ["mosaic:tile=6"]))
    for y, x in np.ndindex(3, 3):
        tile = np.s_[6 * y : 6 * y + 6, 6 * x : 6 * x + 6]
        np.testing.assert_allclose(tiled[tile] - plain[tile].mean((0, 1)), 0, atol=1e-5)


def test_a_heightfield_is_loaded_and_seen_at_its_heights(plugin, render, tmp_path):
    plugin(EXAMPLES / "heightfield.py")
    (tmp_path / "ramp.heights").write_text("0 0.5 1\n0 0.5 1\n0 0.5 1\n")
    scene = osh.load(tmp_path / "ramp.heights", spacing=2)
    scene.camera = osh.Camera.orthographic((2, 5, 2), (2, 0, 2), up=(0, 0, -1), height=4)
    x, _ = pixel_centres((16, 16), height=4)
    np.testing.assert_allclose(render(scene).depth, 5 - (x + 2) / 4, rtol=1e-4)

    assert osh.load("ripples").bounds[1] == pytest.approx((6.4, 1, 6.4))
    (tmp_path / "words.heights").write_text("high low")
    with pytest.raises(osh.Error, match=r"words\.heights.*not a grid of numbers"):
        osh.load(tmp_path / "words.heights")


def test_a_ramp_is_read_by_the_cosine_of_the_light(plugin, render):
    plugin(EXAMPLES / "ramp.py")
    frame = render(sunlit(osh.Material()), shading=osh.Shading("ramp", ramp=[(1, 0, 0.2), (0, 1, 0.4)]))
    assert frame.radiance[8, 8] == pytest.approx(np.array([0.5, 0.5, 0.3]) * 0.5 / np.pi, rel=2e-3)


def test_a_grade_maps_displayed_colours_through_its_lut(plugin, backend):
    plugin(EXAMPLES / "grade.py")
    blue, green, red = np.indices((2, 2, 2))
    scene = wall(osh.Material("unlit", base_color=(0.7, 0.2, 0.05)))
    with osh.Renderer(backend, size=(8, 8)) as renderer:
        r, g, b, _ = renderer.render(scene).color[4, 4].astype(int)
        renderer.passes = [osh.Pass("grade", lut=np.stack([green, 1 - blue, red], -1))]
        assert renderer.render(scene).color[4, 4] == pytest.approx([g, 255 - b, r, 255], abs=1)
