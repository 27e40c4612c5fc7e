"""The deformer hook, through its example and the built-in skin."""

import functools
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import oneshade as osh
from oneshade.testing import assert_conforms
from stills import matte

pytestmark = pytest.mark.slow

SINE_WAVE = Path(__file__).parents[2] / "examples/sine_wave.py"


@pytest.fixture(scope="module", autouse=True)
def wave():
    added = osh.register(SINE_WAVE)
    yield
    osh.unregister(added)


def waved(mesh, height, phase):
    """The example's formula, with a wavelength of 2."""
    (x, y, z), (nx, ny, nz) = mesh.positions.T.astype(float), mesh.normals.T
    angle = np.pi * (x - 2 * phase)
    normals = np.column_stack([nx - np.pi * height * np.cos(angle) * ny, ny, nz])
    return mesh.replace(positions=np.column_stack([x, y + height * np.sin(angle), z]), normals=normals)


def on_a_floor(mesh):
    sun = osh.DirectionalLight((0.3, -1, -0.2), intensity=3, shadows=True)
    scene = osh.Scene(camera=osh.Camera.look_at((0, 3, 6), (0, 1, 0)), lights=[sun])
    scene.add(osh.Mesh.plane(6), matte(0.5))
    scene.add(mesh, matte(0.8), osh.transform((0, 1.2, 0)), name="waved")
    return scene


@pytest.mark.parametrize("options", [{"pipeline": "forward"}, {"pipeline": "path", "samples": 2}], ids=str)
def test_colour_shadows_and_rays_all_follow_a_deformer(render, options):
    rest, phases = osh.Mesh.torus(1, 0.2, 24).replace(tangents=None), (0.1, 0.4, 0.7)
    expected = [render(on_a_floor(waved(rest, 0.6, phase)), **options).radiance for phase in phases]
    assert abs(expected[0] - expected[1]).mean() > 0.01
    scene = on_a_floor(rest)
    for phase, picture in zip(phases, expected, strict=True):
        scene.nodes["waved"].mesh = rest.deformed("wave", height=0.6, wavelength=2, phase=phase)
        assert abs(render(scene, **options).radiance - picture).mean() < 2e-4


def test_a_mesh_that_is_deformed_into_view_is_not_culled(render):
    rest = osh.Mesh.box(0.2)
    rest = rest.replace(positions=rest.positions + np.float32([25, -9, 0]))
    scene = osh.Scene(camera=osh.Camera.orthographic((25, 0, 2), (25, 0, 0), height=1))
    scene.lights.append(osh.DirectionalLight())
    node, seen = scene.add(rest, matte()), []
    for height in (0, 9, 0):
        node.mesh = rest.deformed("wave", height=height, wavelength=100)
        seen.append(render(scene).color[..., 3].any())
    assert seen == [False, True, False]


def test_deformers_chain_and_pickle_and_give_the_bounds():
    rest = osh.Mesh.sphere(1, 16)
    once = rest.deformed("wave", height=0.3, wavelength=2)
    twice = pickle.loads(pickle.dumps(once.deformed("wave", height=0.5, wavelength=2, phase=0.25)))
    expected = waved(waved(rest, 0.3, 0), 0.5, 0.25)
    assert_allclose(twice.positions, expected.positions, atol=1e-5)
    assert_allclose(twice.normals, expected.normals, atol=1e-5)
    assert_allclose(twice.bounds, expected.bounds, atol=1e-5)
    assert_array_equal(twice.rest.positions, rest.positions)


def test_a_table_by_vertex_follows_vertices_that_tangents_split():
    box = osh.Mesh.box()
    rest = osh.Mesh(box.positions, box.indices, uvs=box.uvs)  # With no normals, every corner is split.
    offsets = np.random.default_rng(0).uniform(-1, 1, (1, len(box.positions), 3))
    split = rest.deformed("morph", offsets=offsets, weights=[(2, 0)]).with_tangents()
    assert len(split.positions) == box.indices.size
    assert_allclose(split.positions[split.indices], (box.positions + 2 * offsets[0])[box.indices], atol=1e-6)


def test_mistakes_are_named():
    mesh = osh.Mesh.box()
    with pytest.raises(osh.Error, match="Did you mean 'wave'"):
        mesh.deformed("wav")
    with pytest.raises(osh.Error, match="height must be a number from 0 to 10"):
        mesh.deformed("wave", height=-1)
    with pytest.raises(osh.Error, match="at most 16 deformers"):
        functools.reduce(lambda last, _: last.deformed("wave"), range(17), mesh)
    with pytest.raises(osh.Error, match="by morph gives NaN or infinity"):
        _ = mesh.deformed("morph", offsets=[[1e30]], weights=[(1e30, 0)]).positions


def test_a_plugins_deformer_gets_a_conformance_case():
    assert_conforms("deformer/wave")
