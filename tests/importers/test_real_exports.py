"""OBJ, PLY, STL and OFF files as people and programs really save them: read whole, or refused by cause."""

import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import oneshade as osh
from importers.models import TRIANGLE

pytestmark = pytest.mark.filterwarnings("error")

TWO = np.float32([TRIANGLE, TRIANGLE + 2])
POINTS = [" ".join(f"{x:g}" for x in row) for row in TWO.reshape(-1, 3)]
VERTICES = "".join(f"v {row}\n" for row in POINTS)
OBJ = VERTICES + "f 1 2 3\nf 4 5 6\n"
SOLID = "solid a\nfacet normal 0 0 1\nouter loop\n" + "vertex {}\n" * 3 + "endloop\nendfacet\nendsolid a\n"
STL = (2 * SOLID).format(*POINTS)
HEADER = (
    "ply\nformat ascii 1.0\nelement vertex 6\nproperty float x\nproperty float y\nproperty float z\n"
    "element face 2\nproperty list uchar int vertex_indices\nend_header\n"
)
ROWS = "\n".join([*POINTS, "3 0 1 2", "3 3 4 5\n"])
PLY, OFF = HEADER + ROWS, "OFF\n6 2 0\n" + ROWS
BINARY_HEADER = HEADER.replace("ascii", "binary_little_endian")
PACKED = TWO.tobytes() + struct.pack("<B3iB3i", 3, 0, 1, 2, 3, 3, 4, 5)
FACETS = b"".join(bytes(12) + corners.tobytes() + bytes(2) for corners in TWO)


def binary_stl(count, rest=FACETS):
    return b"solid".ljust(80) + struct.pack("<I", count) + rest


def triangles(scene):
    return np.concatenate([mesh.positions[mesh.indices] for node in scene.nodes for mesh, _ in node.parts])


SAVINGS = {
    "cr": lambda text: text.replace("\n", "\r"),
    "cr cr lf": lambda text: text.replace("\n", "\r\r\n"),
    "upper case": str.upper,
    "title case": str.title,
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-be"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "latin-1 no-break spaces": lambda text: text.replace(" ", "\xa0").encode("latin-1"),
    "indents": lambda text: text.replace("\n", " \n\t "),
    "no last line end": str.rstrip,
    "end-of-file mark": lambda text: text + "\x1a",
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("suffix", ["obj", "ply", "stl", "off"])
def test_text_is_read_however_it_is_saved(opened, suffix, saving):
    text = {"obj": OBJ, "ply": PLY, "stl": STL, "off": OFF}[suffix]
    assert_array_equal(triangles(opened({f"a.{suffix}": SAVINGS[saving](text)})), TWO)


@pytest.mark.parametrize("saving", ["cr", "utf-16"])
def test_gltf_and_scene_files_are_text_too(opened, model, tmp_path, saving):
    model.mesh(TWO.reshape(-1, 3))
    gltf = SAVINGS[saving](model.save(tmp_path / "b.gltf").read_text())
    scene = opened(
        {"a.toml": SAVINGS[saving]("version = 1\n[[objects]]\nmodel = 'b.gltf'\n"), "b.gltf": gltf}
    )
    assert_array_equal(triangles(scene), TWO)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.obj", VERTICES + "vt 0 0\nf 1 / 1 2 / 1 3 / 1\nf 4/ 1 5/ 1 6/ 1\n"),
        ("a.obj", VERTICES + "f 1// 2// 3//\n\ufeff\xa0f 4/ 5/ 6/\n"),
        ("a.obj", "# From C:\\models\\\n" + OBJ.replace("f 4 5", "f 4 \\ \n5").replace("3\n", "3#one\n")),
        (
            "a.obj",
            VERTICES + "vn 1.#QNAN0 -1.#IND00 -nan(ind)\nvt 1.#INF00 1.#R\nf 1/1/1 2/1/1 3/1/1\nf 4 5 6\n",
        ),
        (
            "a.obj",
            VERTICES.replace("v ", "vn 0 0 1\nvt 0 0\nv ") + "f 1/1/1 2/2/2 3/3/3\nf -3/-3 -2/-2 -1/-1\n",
        ),
        ("a.stl", STL.replace("\n", " ")),
        ("a.stl", STL.replace("endsolid", "end solid")),
        ("a.stl", binary_stl(0)),
        ("a.stl", binary_stl(2, FACETS + bytes(100))),
        ("a.ply", BINARY_HEADER.replace("\n", "\r").encode() + PACKED),
        ("a.ply", BINARY_HEADER.replace("\n", "\r\n").upper().encode() + PACKED + b"\n"),
        ("a.ply", HEADER + ROWS.replace("\n", " ")),
        (
            "a.ply",
            HEADER.replace("element face", "property float nx\nelement face")
            + ROWS.replace("\n", " 1.#QNAN0\n", 6),
        ),
        ("a.ply", PLY.replace("uchar int", "uchar float")),
        ("a.off", OFF.replace("OFF\n", "# ModelNet\nOFF")),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_odd_files_are_read_whole(opened, name, data):
    assert_array_equal(triangles(opened({name: data})), TWO)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.stl", binary_stl(1), "counts 1 triangles, but there is room for 2"),
        ("a.ply", HEADER + ROWS.replace("\n", " 7\n"), "8 more numbers"),
        ("a.ply", PLY + "3 0 1 5\n", "1 more lines"),
        ("a.obj", OBJ + "f 1 2\n", "1 faces of under three corners"),
        ("a.obj", OBJ + "curv 0 1 1 2\n", "'curv'"),
        ("a.obj", "Exported from somewhere\n" + OBJ, "'exported'"),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_what_is_left_out_is_named(opened, name, data, message):
    with pytest.warns(osh.OneshadeWarning, match=message):
        assert_array_equal(triangles(opened({name: data})), TWO)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.stl", binary_stl(3), "count of 3 triangles is wrong"),
        ("a.stl", binary_stl(0, FACETS[:-9]), "part of another"),
        ("a.stl", STL[:-30], "truncated"),
        ("a.stl", STL.replace("vertex 1 0 0\n", 4 * "vertex 1 0 0\n"), "three vertices"),
        ("a.stl", STL.replace("vertex 1 0 0", "vertex 1 000 0 0"), "three numbers"),
        ("a.obj", OBJ[:-3], "truncated"),
        ("a.obj", VERTICES + "vt 0 0\nf 1/1 2/1 3", "truncated"),
        ("a.obj", OBJ.replace("v 1 0 0", "v1 0 0"), "'v1'"),
        ("a.obj", OBJ.replace("v 1 0 0", "v"), "only 0 numbers"),
        ("a.obj", OBJ + "cstype bspline\ndeg 1 1\nsurf 0 1 0 1 1 2 4 3\nend\n", "NURBS"),
        ("a.obj", OBJ.replace("v 1 0 0", "v 1.#QNAN0 0 0"), "NaN"),
        ("a.obj", OBJ.encode("utf-16")[:-1], "cut short"),
        ("a.ply", PLY.replace("float z", "uchar z").replace("1 0 0", "1 0 0.8"), "'z' is 0.8.*whole numbers"),
        ("a.ply", PLY.replace("float z", "uchar z").replace("1 0 0", "1 0 300"), "'z' is 300.*to 255"),
        ("a.ply", PLY.replace("3 4 5", "3 4 4.5"), "is 4.5"),
        ("a.ply", PLY.replace("vertex 6", "vertex 5"), "truncated|count wrong|do not fit"),
        ("a.ply", PLY.replace("float y", "float x"), "'x' of 'vertex' twice"),
        ("a.ply", BINARY_HEADER.replace("face 2", "face 1").encode() + PACKED, "13 bytes more"),
        ("a.ply", PLY.replace("uchar int", "uchar float").replace("3 4 5", "3 4 4.5"), "not a whole number"),
        ("a.off", OFF[:-9], "truncated"),
        ("a.off", OFF[:-3], "too few numbers"),
        ("a.off", "OFF BINARY\n", "Only text"),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_a_file_that_cannot_be_read_whole_is_refused_by_its_cause(opened, name, data, message):
    with pytest.raises(osh.Error, match=message):
        opened({name: data})


@pytest.mark.parametrize(
    "text",
    [
        "COFF 3 1 0\n0 0 0 255 188 0 255\n1 0 0 255 188 0 255\n0 1 0 255 188 0 255\n3 0 1 2\n",
        "OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2 1 0.737 0\n",
    ],
)
def test_off_colours(opened, text):
    assert_allclose(opened({"a.off": text}).nodes[0].mesh.colors, [(1, 0.503, 0, 1)] * 3, atol=1e-3)
