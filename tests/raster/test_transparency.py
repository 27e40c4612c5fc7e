import numpy as np
import pytest

import oneshade as osh
from oneshade.color import from_srgb
from stills import UPRIGHT, flat, pixel_centres, wall

BLACK = osh.Environment.uniform(0)

# test_backends.py holds the others to this one.
pytestmark = pytest.mark.parametrize("osh_backend", ["vulkan"], indirect=True)


def glass(color=1.0, **parameters):
    """It reflects nothing, so it lets through exactly its colour."""
    return osh.Material(base_color=color, **{"transmission": 1, "specular": 0, "roughness": 0} | parameters)


def add_pane(scene, material, z, size=1.0, x=0.0):
    return scene.add(osh.Mesh.plane(size), material, osh.transform((x, 0, z)) @ UPRIGHT)


@pytest.mark.parametrize(("pipeline", "antialias"), [("forward", 4), ("deferred", 1)])
def test_glass_and_blended_panes_show_through_each_other(render, pipeline, antialias):
    light, amber, blue = np.array([(0.9, 0.6, 0.8), (1, 0.7, 0.3), (0.4, 0.8, 1)])
    scene = wall(flat(light), environment=BLACK)
    add_pane(scene, flat(0.1, opacity=0.25), 1.0)
    add_pane(scene, glass(amber), 0.8)
    add_pane(scene, glass(blue), 0.6)
    add_pane(scene, flat(0.2, opacity=0.5), 0.4)
    frame = render(scene, pipeline=pipeline, antialias=antialias)
    expected = 0.25 * 0.1 + 0.75 * amber * blue * (0.5 * 0.2 + 0.5 * light)
    np.testing.assert_allclose(frame.radiance[24, 32], expected, rtol=4e-3)  # Five roundings to float16.


def test_smooth_glass_keeps_a_picture_sharp_and_rough_glass_blurs_it_with_distance(render):
    def width(roughness, gap):
        """From a quarter to three quarters of the way up an edge, in metres."""
        scene = wall(flat(0), 8, distance=4, environment=BLACK)
        add_pane(scene, flat(1), 0.001, 4, x=2)
        add_pane(scene, glass(roughness=roughness), gap, 4)
        row = render(scene, size=(256, 64)).radiance[32, 64:192, 0]
        return np.ptp(np.interp([0.25, 0.75], row, pixel_centres((128, 64))[0][0]))

    assert width(0, 2) < 2 / 64
    for roughness, gap in ((0.2, 2), (0.3, 1), (0.3, 2)):
        # GGX's slopes along one axis have quartiles at ±alpha/√3, and light turns twice as far.
        # Its tails are heavier than the blur's, whose median radius is what matches.
        assert width(roughness, gap) == pytest.approx(4 / np.sqrt(3) * roughness**2 * gap, rel=0.25)


def test_white_glass_of_any_roughness_vanishes_in_a_furnace(render):
    scene = osh.Scene(environment=osh.Environment.uniform(1))
    for x, roughness in enumerate((0, 0.4, 1)):
        material = osh.Material(transmission=1, roughness=roughness)
        scene.add(osh.Mesh.sphere(0.45), material, osh.transform((x, 0, 0)))
    np.testing.assert_allclose(render(scene, background="environment").radiance, 1, atol=0.02)


def test_glass_over_nothing_is_transparent_and_tints_a_background(render):
    tint = np.array([0.9, 0.5, 0.25])
    scene = wall(glass(tint), environment=BLACK)
    color = render(scene, tonemap="none").color[24, 32] / 255
    assert color[3] == pytest.approx(1 - tint.min(), abs=0.005)
    np.testing.assert_allclose(color[3] * from_srgb(color[:3]) + 1 - color[3], tint, atol=0.01)
    behind = np.array([0.2, 0.4, 0.8])
    color = render(scene, tonemap="none", background=behind).color[24, 32] / 255
    np.testing.assert_allclose(from_srgb(color[:3]), tint * behind, atol=0.005)


def test_a_highlight_on_clear_glass_is_not_lost_with_the_background(render):
    scene = wall(glass(specular=1, roughness=0.2), lights=[osh.DirectionalLight((0, 0, -1), intensity=1)])
    assert (render(scene).color[24, 32] > 230).all()


def test_a_lamp_behind_frosted_glass_lights_it(render):
    scene = wall(glass(roughness=0.2), lights=[osh.DirectionalLight((0, 0, 1), intensity=1)])
    assert render(scene).radiance[24, 32, 0] == pytest.approx(1 / (4 * np.pi * 0.2**4), rel=0.01)


def test_turning_transmission_on_shows_in_the_next_frame(render):
    scene = wall(flat(0.5), environment=BLACK)
    add_pane(scene, material := glass(transmission=0), 1)
    for material.transmission in (0, 0.5, 1, 0):
        radiance = render(scene, pipeline="deferred").radiance[24, 32]
        np.testing.assert_allclose(radiance, 0.5 * material.transmission, rtol=2e-3)


def test_the_far_side_of_a_blended_shell_is_drawn_first(render):
    scene = osh.Scene(camera=osh.Camera.orthographic((0, 0, 3), height=2))
    box = osh.Mesh.box()
    near_is_red = np.where(box.positions[:, 2:] > 0, (1.0, 0, 0), (0, 0, 1.0))
    for indices in (box.indices, box.indices[::-1]):
        node = scene.add(
            box.replace(colors=near_is_red, indices=indices), flat(opacity=0.5, double_sided=True)
        )
        np.testing.assert_allclose(render(scene).radiance[24, 32], (0.5, 0, 0.25), atol=1e-3)
        scene.remove(node)


@pytest.mark.parametrize("pipeline", ["forward", "deferred"])
def test_soft_edges_over_nothing_have_no_fringe(render, pipeline):
    scene = osh.Scene(camera=osh.Camera.orthographic((0, 0, 3), height=2))
    for x, opacity in ((-0.6, 1), (0.6, 0.4)):
        scene.add(osh.Mesh.sphere(0.55), flat((0.8, 0.3, 0.1), opacity=opacity), osh.transform((x, 0, 0)))
    color = render(scene, pipeline=pipeline, antialias=4).color
    assert len(np.unique(color[..., 3])) >= 8
    assert np.ptp(color[color[..., 3] > 0][:, :3], axis=0).max() <= 1


def test_the_back_of_double_sided_glass_is_drawn_wherever_it_can_be_seen(render):
    box = osh.Mesh.box()
    opened = box.replace(indices=box.indices[(box.positions[box.indices, 2] < 0).any(1)])
    inside_out = box.replace(indices=box.indices[:, ::-1])
    both = 0.25 * 0.75
    for mesh, z, expected in ((box, 1, both), (opened, 1, 0.75), (inside_out, 1, both), (box, 2, 0.75)):
        scene = wall(flat(1), environment=BLACK)
        near_is_dark = np.where(mesh.positions[:, 2:] > 0, (0.25,) * 3, (0.75,) * 3)
        scene.add(mesh.replace(colors=near_is_dark), glass(double_sided=True), osh.transform((0, 0, z)))
        np.testing.assert_allclose(render(scene).radiance[24, 32], expected, rtol=4e-3)
