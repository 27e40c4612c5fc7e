"""OBJ with MTL, STL, PLY and trimesh objects."""

import struct

import numpy as np
import PIL.Image
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

import oneshade as osh
from importers.models import PAINTED, TRIANGLE, encoded

ARROW = [(0, 0), (4, 0), (4, 3), (2, 1), (0, 3)]  # Concave, with an area of 8.


def corners(scene):
    mesh = scene.nodes[0].mesh
    return mesh.positions[mesh.indices]


def areas(scene):
    """Signed, seen from +z."""
    a, b, c = corners(scene).transpose(1, 0, 2)
    return np.cross(b - a, c - a)[:, 2] / 2


def ply(vertices, faces, format="ascii", properties="float x,float y,float z"):
    lines = ["ply", f"format {format} 1.0", f"element vertex {len(vertices)}"]
    lines += [f"property {each}" for each in properties.split(",")]
    lines += [f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header\n"]
    if format == "ascii":
        rows = [*vertices, *([len(face), *face] for face in faces)]
        return "\n".join(lines) + "".join(" ".join(map(str, row)) + "\n" for row in rows)
    order = "<" if "little" in format else ">"
    body = b"".join(struct.pack(f"{order}B{len(face)}i", len(face), *face) for face in faces)
    return "\n".join(lines).encode() + np.array(vertices, f"{order}f4").tobytes() + body


def binary_stl(header=b""):
    return header.ljust(80, b" ") + struct.pack("<I", 1) + bytes(12) + TRIANGLE.tobytes() + bytes(2)


TEXT_STL = (
    "solid part\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1e0 0\n"
    "endloop\nendfacet\nendsolid part\n"
)
OBJ = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
TEXT_PLY = ply(TRIANGLE, [(0, 1, 2)])


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.obj", OBJ),
        ("A.OBJ", "\ufeff" + OBJ.replace("\n", "\r\n").replace(" ", "\t ")),
        ("a.obj", "# note\n  v 0 0 0 1\nv 1. 0 0 # note\nv 0 +1e0 0\nf -3 -2 \\\n-1\nv 9 9 9"),
        ("a.obj", OBJ.replace("f 1 2 3", "vn 0 0 1\nf 1//1 2/7/-1 3//")),
        ("a.stl", TEXT_STL),
        ("A.STL", "\ufeff" + TEXT_STL.upper().replace("\n", "\r\n")),
        ("a.stl", TEXT_STL.replace("normal 0 0 1", "normal -1.#IND00 nan nan").replace("\n", " ")),
        ("a.stl", binary_stl()),
        ("a.stl", binary_stl(b"solid, as some exporters begin a binary file")),
        ("a.ply", TEXT_PLY),
        ("A.PLY", "\ufeff" + TEXT_PLY.replace("\n", "\r\n\r\n")),
        ("a.ply", ply(TRIANGLE, [(0, 1, 2)], "binary_little_endian")),
        ("a.ply", ply(TRIANGLE, [(0, 1, 2)], "binary_big_endian")),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_one_triangle_however_it_is_saved(opened, name, data):
    scene = opened({name: data})
    assert_array_equal(corners(scene), [TRIANGLE])
    assert (scene.materials[0].metallic, scene.materials[0].double_sided) == (0, True)


@pytest.mark.parametrize("start", range(5))
def test_a_concave_polygon_keeps_its_outline(opened, start):
    order = np.roll(range(1, 6), start)
    scene = opened({"a.obj": "".join(f"v {x} {y} 0\n" for x, y in ARROW) + "f " + " ".join(map(str, order))})
    assert areas(scene).min() > 0
    assert areas(scene).sum() == 8


@pytest.mark.parametrize("format", ["ascii", "binary_little_endian"])
def test_ply_faces_of_mixed_sizes(opened, format):
    scene = opened({"a.ply": ply([(x, y, 0) for x, y in ARROW], [(0, 1, 3), (0, 1, 2, 3, 4)], format)})
    assert np.abs(areas(scene)).sum() == areas(scene).sum() == 2 + 8


def test_vertex_colours_are_srgb_and_points_need_no_faces(opened):
    properties = "float x,float y,float z,uchar red,uchar green,uchar blue"
    for files in (
        {"a.ply": ply([(0, 0, 0, 255, 188, 0)], [], "ascii", properties)},
        {"a.obj": "v 0 0 0 1 .737 0"},
    ):
        (node,) = opened(files).nodes
        assert (node.mesh.topology, node.material.base_color) == ("points", (1, 1, 1))
        assert_allclose(node.mesh.colors, [(1, 0.503, 0, 1)], atol=1e-3)


def test_an_stl_of_several_solids(opened):
    scene = opened({"a.stl": TEXT_STL + TEXT_STL.replace("part", "Solid vertex 2")})
    assert [(node.name, len(node.mesh.indices)) for node in scene.nodes] == [
        ("part", 1),
        ("Solid vertex 2", 1),
    ]


def test_a_scan_with_a_texture_and_coordinates_for_each_corner(opened, face_on):
    text = (
        ply([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], [(0, 1, 2, 3)]).rstrip() + " 8 0 0 1 0 1 1 0 1"
    )
    text = text.replace(
        "end_header", "property list uchar float texcoord\ncomment TextureFile a.png\nend_header"
    )
    scene = opened({"a.ply": text, "a.png": encoded([[(255, 0, 0)], [(0, 0, 255)]])})
    assert_allclose(face_on(scene, size=(2, 2))[:, 0], [(1, 0, 0), (0, 0, 1)], atol=0.01)


def test_map_coordinates_keep_their_precision(opened):
    (node,) = opened({"a.obj": "v 5000000.001 0 0\nv 5000000.002 0 0\nv 5000000 1 0\nf 1 2 3"}).nodes
    assert_allclose(node.mesh.positions[:, 0] + node.transform[0, 3] - 5e6, (0.001, 0.002, 0), atol=1e-6)


def test_obj_objects_lines_and_smoothing_groups(opened):
    roof = "v 0 1 0\nv 0 1 1\nv 1 0 0\nv -1 0 0\n"
    scene = opened(
        {"a.obj": f"{roof}o smooth\ns 1\nf 1 2 3\nf 2 1 4\no flat\ns off\nf 1 2 3\no wire\nl 1 2 3\n"}
    )
    assert_allclose(scene.nodes["smooth"].mesh.normals[0], (0, 1, 0), atol=1e-6)
    assert scene.nodes["flat"].mesh.normals is None
    assert scene.nodes["wire"].mesh.indices.tolist() == [[0, 1], [1, 2]]


def test_mtl_materials_are_blinn_phong(opened):
    mtl = "newmtl paint\nKd 1 0.5 0\nKs 0.25\nNs 80\nd 0.5\nKe 0 0 2"
    (paint,) = opened({"a.obj": PAINTED, "paint.mtl": mtl}).materials
    assert (paint.type, paint.name, paint.shininess, paint.opacity) == ("blinn_phong", "paint", 80, 0.5)
    assert (paint.base_color, paint.specular_color) == ((1, 0.5, 0), (0.25,) * 3)
    assert (paint.emissive, paint.emissive_strength) == ((0, 0, 1), 2)


@pytest.mark.parametrize(
    "name", ["maps/red top.png", "-clamp on .\\Maps\\Red Top.PNG", "C:\\art\\beside.png"]
)
def test_an_obj_texture_stands_upright(opened, face_on, name):
    image = encoded([[(255, 0, 0)], [(0, 0, 255)]])
    files = {"paint.mtl": f"newmtl paint\nmap_Kd {name}", "maps/red top.png": image, "beside.png": image}
    assert_allclose(
        face_on(opened({"a.obj": PAINTED} | files), size=(2, 2))[:, 0], [(1, 0, 0), (0, 0, 1)], atol=0.01
    )


def test_a_missing_mtl_is_a_warning(opened):
    with pytest.warns(osh.OneshadeWarning) as caught:
        assert len(corners(opened({"a.obj": PAINTED}))) == 2
    assert "paint.mtl" in str(caught[0].message)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.obj": OBJ + "f 1 2 4"}, "out of range for its 3 vertices"),
        ({"a.obj": OBJ + "v 1 2"}, "truncated"),
        ({"a.obj": OBJ + "v 1,5 2 3"}, "'1,5' where a number should be"),
        ({"a.obj": OBJ + "v nan 2 3"}, "NaN"),
        ({"a.obj": "<html>"}, "no vertices"),
        (
            {"a.obj": PAINTED, "paint.mtl": "newmtl paint\nmap_Kd lost.png"},
            "'lost.png', but there is no such",
        ),
        ({"in/a.obj": PAINTED, "in/paint.mtl": "newmtl paint\nmap_Kd ../x.png", "x.png": ""}, "outside"),
        ({"a.stl": binary_stl()[:-9]}, "truncated"),
        ({"a.stl": TEXT_STL[:-30]}, "truncated"),
        ({"a.ply": TEXT_PLY[:-12]}, "truncated"),
        ({"a.ply": ply(TRIANGLE, [(0, 1, 2)], "binary_little_endian")[:-3]}, "truncated"),
        ({"a.ply": TEXT_PLY.replace("vertex 3", "vertex 3000000000")}, "truncated"),
        ({"a.ply": ply(TRIANGLE, [(0, 1, 3)])}, "out of range"),
        ({"a.fbx": ""}, r"\.glb"),
    ],
)
def test_faults_are_named(opened, files, message):
    with pytest.raises(osh.Error, match=rf"{next(iter(files))}.*{message}"):
        opened(files)


def test_a_trimesh_scene_keeps_its_names_poses_and_sharing():
    source = trimesh.Scene()
    source.add_geometry(trimesh.creation.box(), "left", "box", transform=osh.transform((-2, 0, 0)))
    source.graph.update("right", matrix=osh.transform((2, 0, 0)), geometry="box")
    scene = osh.load(source)
    assert_allclose(scene.bounds, source.bounds)
    assert scene.nodes["left"].mesh is scene.nodes["right"].mesh


def test_trimesh_colours_and_textures(face_on):
    square = trimesh.Trimesh([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], [(0, 1, 2), (0, 2, 3)])
    square.visual.face_colors = [(0, 0, 255), (255, 0, 0)]
    assert_allclose(face_on(osh.load(square))[[0, -1], [0, -1]], [(1, 0, 0), (0, 0, 1)], atol=0.01)
    image = PIL.Image.fromarray(np.uint8([[(255, 0, 0)], [(0, 0, 255)]]))
    square.visual = trimesh.visual.TextureVisuals((square.vertices[:, :2] + 1) / 2, image=image)
    assert_allclose(face_on(osh.load(square), size=(2, 2))[:, 0], [(1, 0, 0), (0, 0, 1)], atol=0.01)
