from pathlib import Path

import numpy as np
import pytest

import oneshade as osh
from oneshade import registry
from oneshade.color import to_srgb
from oneshade_raster.deferred.variants import why_forward
from stills import UPRIGHT, difference, flat, matte, wall

THIN_FILM = Path(__file__).parents[2] / "examples/thin_film/src/oneshade_thin_film/__init__.py"
NOISE = np.random.default_rng(0).uniform(0.1, 0.9, (8, 8, 3))
BUMPS = NOISE * (0.4, 0.4, 0) + (0.3, 0.3, 1)

# test_backends.py holds the others to this one.
pytestmark = [pytest.mark.slow, pytest.mark.parametrize("osh_backend", ["vulkan"], indirect=True)]


def row_of(*materials):
    scene = osh.Scene(camera=osh.Camera.look_at((0, 0.5, 2.1 * len(materials) + 2), yfov=30))
    scene.lights.append(osh.PointLight((2, 3, 6), intensity=90))
    for index, material in enumerate(materials):
        at = osh.transform((2.1 * index - 1.05 * (len(materials) - 1), 0, 0), (30, 20, 0))
        scene.add(osh.Mesh.sphere(segments=24), material, at)
    return scene


def agreement(render, scene, **options):
    """The share of covered pixels on which the pipelines are within 2/255."""
    options = {"size": (160, 90), "outputs": ["color"]} | options
    forward, deferred = (render(scene, pipeline=name, **options).color for name in ("forward", "deferred"))
    covered = (forward[..., 3] > 0) | (deferred[..., 3] > 0)
    assert covered.mean() > 0.05
    return (difference(forward, deferred).max(2)[covered] <= 2).mean()


def channel(render, scene, name, **options):
    return render(
        scene, pipeline="deferred", passes=[f"gbuffer:channel={name}"], outputs=["color"], **options
    ).color


@pytest.mark.parametrize("name", list(registry.scenes))
def test_the_pipelines_agree_on_every_built_in_scene(render, name):
    assert agreement(render, osh.load(name)) >= 0.999


def test_every_built_in_material_goes_through_the_gbuffer(render):
    names = ("pbr", "specular_glossiness", "blinn_phong", "ashikhmin_shirley", "conductor", "unlit")
    scene = row_of(*map(osh.Material, names))
    assert agreement(render, scene) >= 0.999
    indices = channel(render, scene, "material")
    np.testing.assert_array_equal(
        indices[..., 3], render(scene, pipeline="deferred", outputs=["color"]).color[..., 3]
    )
    assert len(np.unique(indices[indices[..., 3] > 0], axis=0)) == len(names)


@pytest.mark.parametrize("antialias", [1, 4])
def test_maps_masks_and_mirrored_back_faces_survive_the_gbuffer(render, antialias):
    maps = {f"{name}_map": NOISE for name in ("base_color", "roughness", "metallic", "occlusion", "opacity")}
    material = osh.Material(
        **maps, normal_map=BUMPS, emissive=0.2, emissive_map=NOISE, anisotropy=0.6, alpha_mode="mask",
        alpha_cutoff=0.4, double_sided=True,
    )  # fmt: skip
    scene = row_of(material)
    scene.lights.append(osh.HemisphereLight())
    scene.add(osh.Mesh.plane(3), material, osh.transform((1, 0, -1), (-90, 0, 0), (-1, 1, 1)))
    assert why_forward(material) is None
    assert agreement(render, scene, antialias=antialias) >= (0.999 if antialias == 1 else 0.995)


@pytest.mark.parametrize("antialias", [1, 4])
def test_each_channel_shows_what_was_put_in(render, antialias):
    """Fails if the codec swaps two channels, even if it swaps them back."""
    color, glow = (0.8, 0.4, 0.1), (0.1, 0.3, 0.6)
    material = osh.Material(
        base_color=color, roughness=0.25, metallic=0.8, emissive=glow, occlusion_map=np.full((1, 1), 0.6)
    )
    scene = wall(material)
    scene.camera = osh.Camera.orthographic((0, 0, 2), height=2, near=1, far=5)
    expected = {
        "base_color": to_srgb(color), "roughness": 0.25, "metallic": 0.8, "emission": to_srgb(glow),
        "occlusion": 0.6, "normal": (0.5, 0.5, 1), "depth": 0.75,
    }  # fmt: skip
    for name, value in expected.items():
        picture = channel(render, scene, name, antialias=antialias)
        np.testing.assert_allclose(picture[24, 32, :3], np.multiply(value, 255), atol=0.6, err_msg=name)
        assert not picture[0, 0].any()


@pytest.mark.parametrize("outputs", [["color"], ["color", "radiance"]])
def test_anti_aliased_edges_between_shaders_are_the_forward_pipelines(render, outputs):
    scene = row_of(matte((0.9, 0.2, 0.1)))
    scene.add(osh.Mesh.box((3, 0.3, 0.3)), flat((0.1, 0.3, 0.9)), osh.transform((0, 0, 0.7), (0, 0, 20)))
    options = {"size": (160, 90), "antialias": 4, "outputs": outputs}
    forward, deferred = (render(scene, pipeline=name, **options).color for name in ("forward", "deferred"))
    # Samples within a degree are lit as one, which shows only in the steep, dark end of sRGB.
    # One sample given to the wrong surface would be tens of levels out.
    assert difference(forward, deferred).max() <= 5


def test_roughness_has_sixteen_bits_and_is_not_metallic(render):
    """Head-on, a white metal's highlight is 1 / (4 π roughness⁴): each step of 1/65535 shows."""
    sun = osh.DirectionalLight((0, 0, -1), intensity=1)
    material = osh.Material(metallic=1, base_color_map=np.ones((1, 1, 3)))
    scene = wall(material, lights=[sun])
    for step in (6000, 6001, 6002):
        material.roughness = roughness = step / 65535
        radiance = render(scene, pipeline="deferred", shading="cook_torrance:multiscatter=none").radiance
        assert radiance[24, 32, 0] == pytest.approx(1 / (4 * np.pi * roughness**4), rel=1e-4)


def test_an_unlit_ramp_round_trips_through_the_gbuffer(render):
    ramp = np.arange(256, dtype=np.uint8).reshape(16, 16, 1).repeat(3, 2)
    scene = wall(flat(base_color_map=osh.Texture(ramp, magnify="nearest", minify="nearest")))
    frame = render(scene, pipeline="deferred", size=(16, 16), tonemap="none", outputs=["color"])
    np.testing.assert_array_equal(frame.color[..., :3], ramp)


def test_the_shading_mode_changes_no_pass(render):
    scene = row_of(osh.Material(), osh.Material(shading="lambert"))
    frames = [render(scene, pipeline="deferred", shading=mode, timed=True) for mode in (None, "lambert")]
    assert list(frames[0].timings) == list(frames[1].timings)
    assert difference(frames[0].color, frames[1].color).max() > 10


def test_what_does_not_fit_is_drawn_forward_in_the_same_frame(render, plugin):
    plugin(THIN_FILM)
    film = osh.Shading("cook_torrance", fresnel="thin_film", thickness=700, thickness_map=NOISE)
    materials = [matte(), osh.Material(base_color=0, roughness=0.4, shading=film), matte(opacity=0.5)]
    scene = row_of(*materials)
    reasons = [None, "the G-buffer has no room for its thickness_map", "it is blended"]
    assert [why_forward(material) for material in materials] == reasons
    assert agreement(render, scene) >= 0.999
    ids = render(scene, pipeline="deferred", outputs=["object_id"]).object_id
    np.testing.assert_array_equal(channel(render, scene, "material")[..., 3] > 0, ids == ids[ids > 0].min())


@pytest.mark.parametrize("outputs", [("radiance", "depth", "albedo", "object_id"), ("radiance", "normal")])
def test_every_output_is_the_forward_pipelines(render, outputs):
    scene = row_of(matte((0.2, 0.4, 0.8)), matte(0.5))
    forward, deferred = (render(scene, pipeline=name, outputs=outputs) for name in ("forward", "deferred"))
    for name in outputs:
        atol = 1e-3 if name == "radiance" else 0
        np.testing.assert_allclose(deferred.outputs[name], forward.outputs[name], rtol=2e-5, atol=atol)


def test_a_deferred_frame_follows_edits(render):
    left, right = matte(0.2), matte(0.8)
    scene = wall(left, 1, lights=[osh.DirectionalLight((0, 0, -1), intensity=np.pi)])
    node = scene.add(osh.Mesh.plane(0.5), right, osh.transform((1, 0, 0)) @ UPRIGHT)

    def seen():
        return render(scene, pipeline="deferred").radiance[24, [32, 56], 0]

    np.testing.assert_allclose(seen(), [0.2, 0.8], rtol=1e-5)
    left.base_color, scene.lights[0].intensity = 0.3, np.pi / 2
    np.testing.assert_allclose(seen(), [0.15, 0.4], rtol=1e-5)
    node.material = left
    np.testing.assert_allclose(seen(), [0.15, 0.15], rtol=1e-5)


def test_an_empty_scene_is_all_zeros(render):
    frame = render(osh.Scene(), pipeline="deferred", antialias=4)
    assert not frame.color.any()
    assert not frame.radiance.any()


def test_a_view_of_the_gbuffer_needs_one(render):
    with pytest.raises(osh.Error, match="pipeline='deferred'"):
        render(wall(flat()), pipeline="forward", passes=["gbuffer"])


def test_by_default_only_dense_meshes_are_deferred_whatever_the_outputs(render):
    def deferred(scene, **options):
        return "gbuffer" in render(scene, size=(160, 90), timed=True, **options).timings

    dense, sparse = row_of(osh.Material(), osh.Material()), wall(osh.Material())
    sparse.lights = dense.lights
    assert deferred(dense) and deferred(dense, outputs=["color"])
    assert not deferred(sparse)
    assert not deferred(dense, antialias=4, background="environment")
