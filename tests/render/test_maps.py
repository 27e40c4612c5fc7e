"""Maps where a pixel covers many texels. Expected values are the means of what it covers."""

import numpy as np
import pytest

import oneshade as osh

pytestmark = pytest.mark.slow

ABOVE = osh.Camera.orthographic((0, 3, 0), (0, 0, 0), (0, 0, -1), height=2)
SQUARE = {"size": (32, 32)}


def card(material, *lights):
    scene = osh.Scene(camera=ABOVE, lights=list(lights))
    scene.add(osh.Mesh.plane(2), material)
    return scene


def stripes(side, opaque, dtype=np.uint8):
    """White in `opaque` columns of every eight, and transparent black between."""
    pixels = np.zeros((side, side, 4), dtype)
    pixels[:, np.arange(side) % 8 < opaque] = 255 if dtype == np.uint8 else 1
    return pixels


def test_a_tiled_floor_is_as_sharp_as_the_path_tracer_draws_it(render):
    tiles = (np.indices((256, 256)) // 32).sum(axis=0) % 2 * 200 + 30
    scene = osh.Scene(camera=osh.Camera.look_at((0.3, 1.2, 0), (3, 0, -10), yfov=22))
    tiled = osh.Texture(np.dstack([tiles] * 3).astype(np.uint8), scale=20)
    scene.add(osh.Mesh.plane(80), osh.Material("unlit", base_color_map=tiled))
    options = {"size": (160, 90), "antialias": 4, "tonemap": "none", "outputs": ("color", "depth")}
    traced = render(scene, pipeline="path", bounces=0, **options)
    between = (traced.depth > 6) & (traced.depth < 25)

    def error(**more):
        return np.abs(render(scene, **options, **more).color - traced.color.astype(float))[between, :3].mean()

    assert error() < 6
    assert error(anisotropy=1) > 12


def test_taps_keep_the_mean_of_each_map_whatever_its_size(render):
    """Stripes run across the slant in one map and along it in the other."""
    across, along = stripes(256, 2)[..., :3], stripes(64, 4)[:32, :, :3].swapaxes(0, 1)
    scene = osh.Scene(camera=ABOVE)
    material = osh.Material(base_color_map=across, roughness_map=along, roughness=1)
    scene.add(osh.Mesh.plane(2), material, osh.transform(scale=(0.25, 1, 1)))
    frame = render(scene, size=(64, 64), outputs=("albedo", "roughness"))
    assert frame.albedo[:, 26:38] == pytest.approx(0.25, abs=0.03)
    rows = np.where(np.arange(64) % 8 < 4, 1, 0)
    assert frame.roughness[:, 32] == pytest.approx(rows, abs=0.05)


@pytest.mark.parametrize("side", [32, 256, 1024])
@pytest.mark.parametrize(("antialias", "pipeline"), [(1, "forward"), (4, "forward"), (4, "deferred")])
def test_a_cut_out_keeps_its_coverage_and_colour(render, side, antialias, pipeline):
    scene = card(osh.Material("unlit", base_color_map=stripes(side, 2), alpha_mode="mask"))
    frame = render(scene, antialias=antialias, pipeline=pipeline, **SQUARE)
    coverage = frame.color[..., 3] / 255
    assert coverage.mean() == pytest.approx(0.25, abs=0.04)  # Three deviations of 1,024 samples.
    assert frame.radiance[..., 0] == pytest.approx(coverage, abs=0.03)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_a_blended_map_has_no_dark_fringe(render, dtype):
    scene = card(osh.Material("unlit", base_color_map=stripes(256, 5, dtype), alpha_mode="blend"))
    assert render(scene, **SQUARE).radiance == pytest.approx(5 / 8, abs=0.015)


def test_blended_triangles_keep_their_order_though_opaque_ones_are_sorted(render):
    """The mesh has a green square and then a red one above it, which faces further out."""
    plane, colors = osh.Mesh.plane(2), np.uint8([[(0, 255, 0, 128), (255, 0, 0, 128)]])
    positions = np.concatenate([plane.positions, np.add(plane.positions, (0, 1, 0))])
    uvs = np.repeat([(0.25, 0.5), (0.75, 0.5)], 4, axis=0)
    mesh = osh.Mesh(positions, [*plane.indices, *plane.indices + 4], uvs=[uvs])
    for alpha_mode, expected in {"opaque": (1, 0, 0), "blend": (0.5, 0.25, 0)}.items():
        scene = osh.Scene(camera=ABOVE)
        scene.add(mesh, osh.Material("unlit", base_color_map=colors, alpha_mode=alpha_mode))
        assert render(scene, **SQUARE).radiance[16, 8] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("pipeline", ["forward", "deferred"])
def test_a_minified_normal_map_widens_the_highlight(render, pipeline):
    slopes = np.random.default_rng(0).normal(0, 0.1, (128, 128, 2))
    normals = np.dstack([slopes, np.ones((128, 128))])
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    bumps = osh.Texture(np.round(127.5 + 127.5 * normals).astype(np.uint8), magnify="nearest")
    flat = osh.Texture(np.full((128, 128, 3), (0.5, 0.5, 1), np.float32))

    def draw(normal_map, side, tilt=0):
        sun = osh.DirectionalLight((np.sin(tilt), -np.cos(tilt), 0))
        scene = card(osh.Material(metallic=1, roughness=0.3, normal_map=normal_map), sun)
        return render(scene, size=(side, side), pipeline=pipeline, outputs=("radiance", "roughness"))

    assert draw(bumps, 128).roughness == pytest.approx(0.3, abs=1e-3)
    assert draw(flat, 4).roughness == pytest.approx(0.3, abs=1e-3)
    # The variances of the slopes add up. Each of the five mips is rounded to ten bits.
    assert draw(bumps, 4).roughness == pytest.approx((0.3**4 + 2 * 0.1**2) ** 0.25, rel=0.05)
    # The highlight's peak falls and its flank rises, but not all the way: GGX is not a Gaussian.
    for tilt in (0, 0.35):
        mean = draw(bumps, 128, tilt).radiance.mean()
        widened, smooth = (np.abs(draw(each, 4, tilt).radiance - mean).max() for each in (bumps, flat))
        assert widened < 2 / 3 * smooth


@pytest.mark.parametrize("anisotropy", [0, 17, 2.5, "sharp"])
def test_anisotropy_is_a_number_of_taps(anisotropy):
    with pytest.raises(osh.Error, match="anisotropy"):
        osh.Renderer(anisotropy=anisotropy)
