"""Each wall of a thin glass mesh tints what is behind it."""

import numpy as np
import pytest

import oneshade as osh
from stills import UPRIGHT, flat, wall

pytestmark = pytest.mark.slow

TINT = np.array([0.9, 0.8, 0.7])
BALL, BOX, PANE = osh.Mesh.sphere(0.5, 16), osh.Mesh.box(), osh.Mesh.plane()


def glass(**parameters):
    """It reflects nothing, so each wall lets through exactly its colour."""
    plain = osh.Material(base_color=TINT, transmission=1, specular=0, roughness=0, double_sided=True)
    return plain.copy(**parameters)


def lit_from_behind(*parts):
    scene = wall(flat(1), size=1000, distance=12, environment=osh.Environment.uniform(0))
    for mesh, material, pose in parts:
        scene.add(mesh, material, osh.transform((0, 0, 2)) @ pose)
    return scene


def panes(count):
    """In one mesh, and all facing one way."""
    positions = np.concatenate([PANE.positions + np.array([0, i / 4, 0]) for i in range(count)])
    indices = np.concatenate([PANE.indices + i * len(PANE.positions) for i in range(count)])
    return osh.Mesh(positions, indices=indices)


SHAPES = {
    "ball": (2, lambda: [(BALL, glass(), np.eye(4))]),
    "mirrored": (2, lambda: [(BALL, glass(), osh.transform(scale=(-1, 1, 1)))]),
    "one-sided": (1, lambda: [(BALL, glass(double_sided=False), np.eye(4))]),
    "ring": (4, lambda: [(osh.Mesh.torus(0.6, 0.3, 16), glass(), np.eye(4))]),
    "one-sided ring": (2, lambda: [(osh.Mesh.torus(0.6, 0.3, 16), glass(double_sided=False), np.eye(4))]),
    "panes": (3, lambda: [(panes(3), glass(), UPRIGHT)]),
    "row": (8, lambda: [(BALL, glass(), osh.transform((0, 0, 2 * i))) for i in range(4)]),
    "nested": (6, lambda: [(BALL, glass(), osh.transform(scale=size)) for size in (0.5, 1.5, 1)]),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("pipeline", "antialias"), [("forward", 4), ("deferred", 1)])
def test_light_is_tinted_once_for_each_wall(render, shape, pipeline, antialias):
    walls, parts = SHAPES[shape]
    radiance = render(lit_from_behind(*parts()), pipeline=pipeline, antialias=antialias).radiance
    np.testing.assert_allclose(radiance[22:26, 30:34] / TINT**walls, 1, rtol=0.01)  # Roundings to float16.


def test_each_blended_wall_is_there_by_its_opacity(render):
    radiance = render(lit_from_behind((BALL, glass(opacity=0.5), np.eye(4))), antialias=4).radiance
    np.testing.assert_allclose(radiance[24, 32], (0.5 + 0.5 * TINT) ** 2, rtol=0.005)


@pytest.mark.parametrize("opacity", [0.5, 1])
def test_what_a_shell_holds_is_between_its_walls(render, opacity):
    scene = lit_from_behind((BOX, glass(), np.eye(4)), (PANE, flat(0.5, opacity=opacity), UPRIGHT))
    expected = TINT * (0.5 * opacity + (1 - opacity) * TINT)
    np.testing.assert_allclose(render(scene, antialias=4).radiance[24, 32], expected, rtol=0.005)


@pytest.mark.parametrize("roughness", [0.3, 0.7])
def test_a_rough_wall_takes_no_light_from_beside_the_shell(render, roughness):
    radiance = render(lit_from_behind((BALL, glass(roughness=roughness), np.eye(4))), antialias=4).radiance
    np.testing.assert_allclose(radiance[17:31, 25:39] / TINT**2, 1, rtol=0.03)


def test_reflecting_walls_agree_with_the_path_tracer(render):
    scene = lit_from_behind((BALL, glass(specular=1, roughness=0.2), np.eye(4)))
    scene.environment = osh.Environment.uniform(1)
    drawn, traced = (
        render(scene, pipeline=pipeline).radiance[18:30, 26:38].mean((0, 1)) for pipeline in ("auto", "path")
    )
    # The far wall mirrors the environment as if the near one were not there, which is 4% of the light.
    np.testing.assert_allclose(drawn, traced, rtol=0.02)
