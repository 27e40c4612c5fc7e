"""Bounds, framing, the axis that points up, and coordinates far from the origin."""

import numpy as np
import pytest
import trimesh
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

import oneshade as osh
from importers.models import EXAMPLES, TRIANGLE, showcase
from oneshade.batch.views import CameraPlacer, Orbit
from oneshade.cli.render import command
from oneshade_importers.scene_files import save

UTM = np.array([500_000.37, 120.11, -5_400_000.29])
UNIT = [(0, 0, 0), (1, 1, 0)]


def scene_of(*arguments, **options):
    scene = osh.Scene()
    scene.add(*arguments, **options)
    return scene


def drawn_corners(scene):
    """In the world, as the renderer is given them."""
    items = scene.items()
    meshes = [items.meshes[index] for index in items.mesh]
    return np.concatenate(
        [
            mesh.positions[mesh.indices.ravel()] @ world[:3, :3].T + world[:3, 3]
            for mesh, world in zip(meshes, items.poses().world, strict=True)
        ]
    )


def test_a_crowd_of_turned_meshes_has_the_bounds_of_its_vertices():
    chance = np.random.default_rng(0)
    scene = osh.Scene()
    for mesh in (osh.Mesh.sphere(1, 8), osh.Mesh.torus(segments=6)):
        places = osh.transform(chance.uniform(0, 0.1, (400, 3)), chance.uniform(0, 360, (400, 3)))
        scene.add(mesh, instances=places)
    for _ in range(2):
        corners = drawn_corners(scene)
        assert_allclose(scene.bounds, [corners.min(0), corners.max(0)], atol=1e-8)
        assert 0 <= scene.reach(np.array([0.6, 0, 0.8])) - (corners @ (0.6, 0, 0.8)).max() + 1e-9 < 0.03
        scene.nodes[1].transform = osh.transform((1, 0, 0), (10, 20, 30))


def test_unused_vertices_do_not_count(model, load):
    positions = np.float32([(500, 0, 0), *TRIANGLE, (0, -9, 0)])
    model.mesh(positions, indices=np.uint16([1, 2, 3, 1, 2, 3]))
    mesh = osh.Mesh(positions, [(1, 2, 3)])
    scenes = [load(), osh.load(trimesh.Trimesh(positions, [(1, 2, 3)], process=False)), scene_of(mesh)]
    orbit, alone = Orbit(1).bearings()[0], scene_of(osh.Mesh(TRIANGLE))
    for scene in scenes:
        assert_array_equal(scene.bounds, UNIT)
        assert_array_equal(scene.items().poses().bounds, UNIT)
        assert_allclose(osh.Camera.framing(scene).pose, osh.Camera.framing(alone).pose)
        assert_allclose(
            CameraPlacer(scene, (1, 1)).camera(orbit).pose, CameraPlacer(alone, (1, 1)).camera(orbit).pose
        )
    assert mesh.replace(positions=2 * positions).bounds[1, 0] == 2
    assert mesh.replace(indices=[(0, 1, 2)]).bounds[1, 0] == 500


@pytest.mark.parametrize(("scale", "right"), [(0, 1), ((0, 0, 1), 1), ((1, 0, 1), 9.5)])
def test_what_is_scaled_to_nothing_does_not_count(scale, right):
    scene = scene_of(osh.Mesh(TRIANGLE))
    scene.add(osh.Mesh.box(), parent=scene.add(transform=osh.transform((9, 0, 0), scale=scale)))
    assert scene.bounds[1, 0] == scene.items().poses().bounds[1, 0] == right


@pytest.mark.parametrize("size", [(64, 64), (48, 128), (128, 32)])
def test_a_scene_files_azimuth_frames_the_size_that_is_rendered(render, tmp_path, size):
    sweep = EXAMPLES / "scenes/sweep.toml"
    included = f"version = 1\n[[objects]]\nmodel = '{sweep}'\nrotation = [0, 40, 0]\nscale = 3"
    (tmp_path / "included.toml").write_text(included)
    save(tmp_path / "saved.toml", osh.load(sweep), sweep)
    for path in (sweep, tmp_path / "included.toml", tmp_path / "saved.toml"):
        ids = render(osh.load(path), size=size, outputs=("object_id",)).object_id
        assert len(np.unique(ids)) == 1 + 18
        assert not ids[[0, -1]].any() and not ids[:, [0, -1]].any()
        assert max(ids.any(0).mean(), ids.any(1).mean()) > 0.7


@pytest.mark.parametrize("up", ["x", "y", "Z", "-x", "-y", "-z"])
def test_the_axis_called_up_becomes_y(up):
    tip = np.eye(3)["xyz".index(up[-1].lower())] * (-5 if "-" in up else 5)
    scene = osh.load(trimesh.PointCloud([(0, 0, 0), tip]), up=up)
    assert_array_equal(scene.bounds, [(0, 0, 0), (0, 5, 0)])
    assert np.linalg.det(scene.nodes[0].transform) == 1


def test_lights_and_cameras_stand_up_with_their_model(tmp_path, render):
    path = showcase().save(tmp_path / "model.glb")
    (tmp_path / "scene.toml").write_text("version = 1\n[[objects]]\nmodel = 'model.glb'\nup = 'z'")
    lying, standing = osh.load(path), osh.load(path, up="z")
    assert standing.camera is standing.cameras["Front"]
    assert_allclose([standing.camera.position, standing.lights[0].position], [(0, 4, 0)] * 2, atol=1e-12)
    assert_allclose(osh.load(tmp_path / "scene.toml").bounds, standing.bounds)
    before, after = (render(scene, size=(16, 16), outputs=("depth",)).depth for scene in (lying, standing))
    assert_allclose(after, before, atol=1e-4)
    with pytest.raises(osh.Error, match="up axis 'top'"):
        osh.load(path, up="top")


def test_the_command_takes_up(tmp_path):
    trimesh.creation.box((1, 1, 8)).export(tmp_path / "post.stl")
    line = f"{tmp_path}/post.stl --up z --size 32x32 --outputs depth -o {tmp_path}/post.npz"
    assert CliRunner().invoke(command, line.split()).exit_code == 0
    covered = np.load(tmp_path / "post.npz")["depth"] > 0
    assert covered.any(1).sum() > 4 * covered.any(0).sum()


@pytest.mark.parametrize("source", ["obj", "ply", "stl", "trimesh", "mesh", "node"])
def test_map_coordinates_reach_the_renderer_whole(tmp_path, source):
    near = np.float64(TRIANGLE) * 2.003
    far = np.vstack([near + UTM, (0, 0, 0)])  # Surveys often leave a vertex at the origin.
    rows = [" ".join(map(repr, row)) for row in far.tolist()]
    texts = {
        "obj": "".join(f"v {row}\n" for row in rows) + "f 1 2 3\n",
        "ply": "ply\nformat ascii 1.0\nelement vertex 4\nproperty double x\nproperty double y\n"
        "property double z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n"
        + "\n".join([*rows, "3 0 1 2\n"]),
        "stl": "solid\nfacet normal 0 0 1\nouter loop\n"
        + "".join(f"vertex {row}\n" for row in rows[:3])
        + "endloop\nendfacet\nendsolid\n",
    }
    if source in texts:
        (tmp_path / f"a.{source}").write_text(texts[source])
        scene = osh.load(tmp_path / f"a.{source}")
    elif source == "trimesh":
        scene = osh.load(trimesh.Trimesh(far, [(0, 1, 2)], process=False))
    elif source == "mesh":
        scene = scene_of(osh.Mesh(far, [(0, 1, 2)]).replace(colors=np.ones((4, 3))))
    else:
        scene = scene_of(osh.Mesh(near), None, osh.transform(UTM))
    assert_allclose(drawn_corners(scene) - UTM, near, atol=1e-6)
    assert_allclose(scene.bounds - UTM, [near.min(0), near.max(0)], atol=1e-6)
    here = scene_of(osh.Mesh(near))
    for camera in (
        osh.Camera.framing,
        lambda each: CameraPlacer(each, (1, 1)).camera(Orbit(1).bearings()[0]),
    ):
        assert_allclose(camera(scene).pose, osh.transform(UTM) @ camera(here).pose, atol=1e-5, rtol=0)
