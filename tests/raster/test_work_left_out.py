"""Work that the rasteriser leaves out must not show: empty pixels, hidden backs, and a floor's G-buffer."""

import numpy as np
import pytest

import oneshade as osh

BALL = osh.Mesh.sphere(1, 24)
RED = osh.Material(base_color=(1, 0, 0), shading="unlit", double_sided=True)
FRONT = osh.Camera.orthographic((0, 0, 5), height=6)


@pytest.mark.parametrize("background", ["transparent", (0.2143, 0.0031, 0.7)])
@pytest.mark.parametrize(
    "camera",
    [
        FRONT,
        osh.Camera.look_at((3, 2, 6), (1, 0, 0)),
        osh.Camera.look_at((0.9, 0.9, 0.9), (0.9, 0, -1), yfov=120),  # Within the scene's box.
    ],
    ids=["parallel", "aside", "inside"],
)
def test_the_picture_does_not_depend_on_how_far_the_scene_reaches(render, camera, background):
    camera = osh.Camera(camera.pose, camera.lens, 0.01, 50)
    scene = osh.Scene(camera=camera)
    ball = scene.add(BALL, RED)
    scene.add(osh.Mesh([[-1.02, -1.02, 1], [1.02, 1.02, -1]], topology="points"), RED)
    for place in (0, 0, 0), (-1.5, 0.5, 0):  # The second frame replays the first one's commands.
        ball.transform = osh.transform(place)
        tight = render(scene, antialias=4, background=background)
        wide = osh.Scene(camera=camera)
        for node in scene.nodes:
            wide.add(node.parts, None, node.transform)
        wide.add(osh.Mesh([[-99, -99, -99], [99, 99, 99]], topology="points"), RED)
        whole = render(wide, antialias=4, background=background)
        assert (tight.color[..., 0] > 200).any()
        np.testing.assert_array_equal(tight.color, whole.color)
        np.testing.assert_array_equal(tight.radiance, whole.radiance)


def with_an_inverted_ball():
    small = BALL.positions / 4 + (0, 0, 2)
    faces = np.vstack([BALL.indices, BALL.indices[:, ::-1] + len(small)])
    return osh.Mesh(np.vstack([BALL.positions, small]), faces)


def with_a_hole():
    return osh.Mesh(BALL.positions, BALL.indices[BALL.positions[BALL.indices, 2].min(1) < 0.8])


@pytest.mark.parametrize(
    ("mesh", "near", "depth"),
    [
        (BALL, 0.1, 4),
        (BALL, 4.5, 6),
        (osh.Mesh(BALL.positions, BALL.indices[:, ::-1]), 0.1, 4),
        (with_a_hole(), 0.1, 6),
        (with_an_inverted_ball(), 0.1, 2.75),
    ],
    ids=["closed", "cut by the near plane", "inside out", "open", "partly inside out"],
)
def test_a_double_sided_mesh_shows_its_nearest_face(render, mesh, near, depth):
    scene = osh.Scene(camera=osh.Camera(FRONT.pose, FRONT.lens, near, 10))
    scene.add(mesh, RED)
    assert render(scene, size=(65, 65), outputs=("depth",)).depth[32, 32] == pytest.approx(depth, abs=0.02)


def test_a_camera_that_enters_a_solid_sees_its_inside(render):
    scene = osh.Scene()
    scene.add(BALL, RED)
    for distance, depth in (5, 4), (0.5, 1.5), (5, 4):
        scene.camera = osh.Camera.look_at((0, 0, distance), (0, 0, 0))
        frame = render(scene, size=(65, 65), outputs=("depth",))
        assert frame.depth[32, 32] == pytest.approx(depth, abs=0.02)


def test_a_floor_is_lit_alike_beside_deferred_meshes(render):
    scene = osh.Scene(camera=osh.Camera.look_at((0, 3, 4), (0, 0, 0)))
    scene.lights += [osh.PointLight((x, 3, 1), intensity=4) for x in range(-4, 5)]
    scene.add(osh.Mesh.plane(6), osh.Material(roughness=0.5))
    scene.add(BALL, osh.Material(base_color=(0.2, 0.4, 0.8)))
    chosen, forward = (render(scene, pipeline=each, timed=True) for each in ("auto", "forward"))
    assert "gbuffer" in chosen.timings
    assert abs(chosen.color.astype(int) - forward.color).max() <= 1
