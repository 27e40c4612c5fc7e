"""Sheets of coincident faces, and normals that disagree with the winding."""

import DracoPy
import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose

import oneshade as osh
from importers.models import QUAD, SQUARE

MTL = "newmtl back\nKd 0 0 1\nnewmtl front\nKd 1 0 0\n"
RED, BLUE = (1, 0, 0), (0, 0, 1)


@pytest.fixture
def seen(render):
    """The albedo and the normal of every covered pixel, from a little to the side of +z or -z."""

    def run(scene, side, **options):
        scene.camera = osh.Camera.look_at((2 * side, 1, 6 * side))
        frame = render(scene, size=(24, 24), antialias=1, outputs=("albedo", "normal", "depth"), **options)
        assert (frame.depth > 0).sum() > 50
        return frame.albedo[frame.depth > 0], frame.normal[frame.depth > 0]

    return run


def assert_all(pixels, value):
    assert_allclose(pixels, np.broadcast_to(value, pixels.shape), atol=0.01)


@pytest.mark.parametrize("through_trimesh", [False, True])
@pytest.mark.parametrize("back", ["f 3 2 1\nf 4 3 1", "f 4 3 2 1", "f 8 6 5\nf 8 7 6"])
@pytest.mark.parametrize("normals", ["", "s 1", "vn 0 0 1"])
def test_a_sheet_shows_its_facing_side(opened, tmp_path, seen, back, normals, through_trimesh):
    faces = f"usemtl back\n{back}\nusemtl front\nf 1 2 3\nf 1 3 4\n"
    if "vn" in normals:  # ShapeNet gives both sides the same one.
        faces = "".join(f"{each}//1" if each.isdigit() else each for each in faces)
    scene = opened({"a.obj": f"mtllib a.mtl\n{QUAD}{QUAD}{normals}\n{faces}", "a.mtl": MTL})
    if through_trimesh:
        scene = osh.load(trimesh.load(tmp_path / "a.obj"))
    assert sorted(material.name for material in scene.materials) == ["back", "front"]
    for side, color in ((1, RED), (-1, BLUE)):
        albedo, normal = seen(scene, side)
        assert_all(albedo, color)
        assert_all(normal, (0, 0, side))


@pytest.mark.parametrize("pipeline", ["forward", "path"])
def test_other_faces_of_a_sheets_materials_keep_both_sides(opened, seen, pipeline):
    faces = "vn 0 0 1\nusemtl back\nf 3 2 1\nusemtl front\nf 1//1 2//1 3//1\nf 1//1 3//1 4//1\n"
    scene = opened({"a.obj": f"mtllib a.mtl\n{QUAD}{faces}", "a.mtl": MTL})
    assert_all(seen(scene, 1, pipeline=pipeline, samples=1)[0], RED)
    albedo, normal = seen(scene, -1, pipeline=pipeline, samples=1)
    assert_all(normal, (0, 0, -1))
    assert_allclose(albedo.mean(0), (0.5, 0, 0.5), atol=0.12)


def test_a_sheet_with_a_colour_on_each_face(opened, seen):
    off = "OFF 4 2 0\n-1 -1 0\n1 -1 0\n1 1 0\n-1 1 0\n4 3 2 1 0 0 0 255\n4 0 1 2 3 255 0 0\n"
    for side, color in ((1, RED), (-1, BLUE)):
        assert_all(seen(opened({"a.off": off}), side)[0], color)


@pytest.mark.parametrize("kind", ["both sides", "every other face reversed"])
def test_smoothing_does_not_cancel_a_curved_sheets_normals(opened, kind):
    ball = trimesh.creation.icosphere(2)
    faces = np.vstack([ball.faces, ball.faces[:, ::-1]]) if kind == "both sides" else np.array(ball.faces)
    if kind != "both sides":
        faces[::2] = faces[::2, ::-1]
    lines = (
        [f"v {x} {y} {z}" for x, y, z in ball.vertices]
        + ["s 1"]
        + [f"f {a} {b} {c}" for a, b, c in faces + 1]
    )
    mesh = opened({"a.obj": "\n".join(lines)}).nodes[0].mesh
    corners, normals = mesh.positions[mesh.indices], mesh.normals[mesh.indices]
    outward = np.sign(np.linalg.det(corners))[:, None]
    assert len(corners) == len(faces)
    assert ((normals * corners).sum(2) * outward).min() > 0.97


def test_a_model_with_no_sheet_is_left_as_it_is(opened):
    faces = "usemtl front\nf 1 2 3\nusemtl back\nf 4 3 1\n"
    scene = opened({"a.obj": f"mtllib a.mtl\n{QUAD}{faces}", "a.mtl": MTL})
    assert [(len(mesh.indices), each.double_sided) for mesh, each in scene.nodes[0].parts] == [(1, True)] * 2


@pytest.mark.parametrize("normals", ["0 0 1", "0 0 -1", "0 0 0"])
@pytest.mark.parametrize("face", ["1//1 2//1 3//1 4//2", "4//2 3//1 2//1 1//1"])
def test_normals_face_the_eye_whatever_the_winding(opened, seen, face, normals):
    scene = opened({"a.obj": f"{QUAD}vn {normals}\nvn 0 0 1\nf {face}\n"})
    for side in (1, -1):
        assert_all(seen(scene, side)[1], (0, 0, side))


def test_a_large_mesh_that_is_wound_against_its_normals(opened):
    ball = trimesh.creation.icosphere(5)
    mirrored = trimesh.Trimesh(
        ball.vertices, ball.faces[:, ::-1], vertex_normals=ball.vertices, process=False
    )
    mesh = opened({"a.ply": mirrored.export(file_type="ply")}).nodes[0].mesh
    assert np.linalg.det(mesh.positions[mesh.indices]).min() > 0
    assert_allclose(mesh.normals, mesh.positions, atol=1e-6)


def test_a_draco_strip_is_assembled_once(model, load):
    data = DracoPy.encode(SQUARE, np.uint32([(0, 1, 2), (2, 1, 3)]))
    draco = {"bufferView": model.view(data), "attributes": {"POSITION": 0}}
    model.mesh(SQUARE, mode=5, extensions={"KHR_draco_mesh_compression": draco})
    mesh = load().nodes[0].mesh
    a, b, c = mesh.positions[mesh.indices.T]
    assert_allclose(np.cross(b - a, c - a), [(0, 0, 4)] * 2, atol=0.01)


@pytest.mark.parametrize(("mode", "cutoff", "shown"), [("MASK", 1, 1), ("MASK", 1.1, 0), ("OPAQUE", 1.1, 1)])
def test_a_cutoff_above_one_hides_everything(model, load, face_on, mode, cutoff, shown):
    model.square({"alphaMode": mode, "alphaCutoff": cutoff})
    assert_all(face_on(load()), shown)
