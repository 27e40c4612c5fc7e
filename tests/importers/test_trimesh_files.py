"""Files that go through trimesh, and images with 16 bits a channel."""

import imagecodecs
import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

import oneshade as osh
from importers.models import PAINTED, QUAD, SQUARE, encoded

pytestmark = pytest.mark.slow

DEEP = np.uint16([[(300, 20_000, 65_535, 40_000)] * 3, [(1, 2, 3, 4)] * 3])

DAE = """<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><up_axis>Z_UP</up_axis></asset>
<library_images><image id="i"><init_from>red%20top.png</init_from></image></library_images>
<library_effects><effect id="e"><profile_COMMON>
<newparam sid="f"><surface type="2D"><init_from>i</init_from></surface></newparam>
<newparam sid="s"><sampler2D><source>f</source></sampler2D></newparam>
<technique sid="t"><lambert><diffuse><texture texture="s" texcoord="UV"/></diffuse></lambert></technique>
</profile_COMMON></effect></library_effects>
<library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array id="pa" count="12">-1 0 -1 1 0 -1 1 0 1 -1 0 1</float_array><technique_common>
<accessor source="#pa" count="4" stride="3"><param name="X" type="float"/><param name="Y" type="float"/>
<param name="Z" type="float"/></accessor></technique_common></source>
<source id="u"><float_array id="ua" count="8">0 0 1 0 1 1 0 1</float_array><technique_common>
<accessor source="#ua" count="4" stride="2"><param name="S" type="float"/><param name="T" type="float"/>
</accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<triangles count="2" material="m"><input semantic="VERTEX" source="#v" offset="0"/>
<input semantic="TEXCOORD" source="#u" offset="0"/><p>0 1 2 3 2 0</p></triangles>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w"><node id="n"><instance_geometry url="#g"><bind_material>
<technique_common><instance_material symbol="m" target="#m"/></technique_common></bind_material>
</instance_geometry></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#w"/></scene></COLLADA>"""
RED_TOP = encoded([[(255, 0, 0)], [(0, 0, 255)]])


@pytest.mark.parametrize(
    ("channels", "encode"),
    [
        (2, imagecodecs.png_encode),
        (3, imagecodecs.png_encode),
        (4, imagecodecs.png_encode),
        (3, lambda pixels: imagecodecs.tiff_encode(pixels, photometric="rgb")),
        (3, lambda pixels: b"P6\n# note\n3 2\n65535\n" + pixels.astype(">u2").tobytes()),
    ],
)
def test_16_bit_images_keep_their_depth(channels, encode):
    pixels = DEEP[..., :channels].copy()
    image, expected = osh.Image.decode(encode(pixels)), osh.Image(pixels)
    assert_array_equal(image.pixels, expected.pixels, strict=True)
    assert image.has_alpha == expected.has_alpha


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_a_radiance_header_with_any_line_ends(end):
    header = end.join([b"#?RADIANCE", b"FORMAT=32-bit_rle_rgbe", b"", b"-Y 1 +X 1", b""])
    assert_allclose(osh.Image.decode(header + bytes([128, 64, 0, 130])).pixels, [[(2, 1, 0, 1)]], atol=0.01)


@pytest.fixture
def same_both_ways(render):
    def run(path):
        scenes = [osh.load(path), osh.load(trimesh.load(path))]
        ours, theirs = (render(scene, size=(8, 8), outputs=("radiance",)).radiance for scene in scenes)
        assert_allclose(theirs, ours, atol=0.005)
        return scenes[1]

    return run


@pytest.mark.parametrize("material", [None, {"pbrMetallicRoughness": {"metallicFactor": 0}}])
@pytest.mark.parametrize("color", [np.float32([0.2, 0.6, 0]), np.uint16([13107, 39321, 0, 65535])])
def test_gltf_vertex_colours_through_trimesh(model, tmp_path, same_both_ways, material, color):
    chosen = {"material": model.add("materials", **material)} if material else {}
    colors = model.accessor(np.tile(color, (4, 1)), normalized=color.dtype.kind == "u")
    mesh = model.mesh(SQUARE, indices=np.uint16([0, 1, 2, 2, 1, 3]), COLOR_0=colors, **chosen)
    model.add("scenes", nodes=[model.add("nodes", mesh=mesh)])
    scene = same_both_ways(model.save(tmp_path / "a.glb"))
    assert_allclose(scene.nodes[0].mesh.colors[0], (0.2, 0.6, 0, 1), atol=1e-6)


@pytest.mark.parametrize(
    ("obj", "statements"),
    [
        (PAINTED, "Kd 0.8 0.1 0.1\nKs 0.5 0.5 0.5\nNs 40\nd 0.5\nKe 0 0.2 0"),
        (PAINTED, "Ks 0.3 0.3 0.3"),
        (PAINTED, "Kd 0.8 0.1 0.1\nPm 1\nPr 0.3"),
        (PAINTED.replace(" 0\nv", " 0 1 0.4 0\nv", 4), "Kd 1 1 1"),
        (QUAD + "f 1/1 2/2 3/3 4/4\n", ""),
    ],
)
def test_obj_materials_through_trimesh(opened, tmp_path, same_both_ways, obj, statements):
    opened({"a.obj": obj, "paint.mtl": f"newmtl paint\n{statements}\n"})
    same_both_ways(tmp_path / "a.obj")


def test_ply_colours_through_trimesh(tmp_path, same_both_ways):
    trimesh.Trimesh(SQUARE, [(0, 1, 2)], vertex_colors=[(200, 100, 0, 0)] * 4).export(tmp_path / "a.ply")
    same_both_ways(tmp_path / "a.ply")


@pytest.mark.parametrize("pixels", [DEEP[..., 1].copy(), DEEP[..., :3].copy()])
def test_16_bit_images_through_trimesh(opened, tmp_path, same_both_ways, pixels):
    opened(
        {"a.obj": PAINTED, "paint.mtl": "newmtl paint\nmap_Kd a.png", "a.png": imagecodecs.png_encode(pixels)}
    )
    (material,) = same_both_ways(tmp_path / "a.obj").materials
    assert_array_equal(material.base_color_map.image.pixels, osh.Image(pixels).pixels)


@pytest.mark.parametrize("suffix", ["dae", "3mf", "off"])
def test_formats_that_trimesh_writes_open_by_path(tmp_path, suffix):
    trimesh.creation.box((2, 4, 6)).export(path := tmp_path / f"a.{suffix}")
    assert_allclose(osh.load(path).bounds[1], (1, 2, 3))
    assert_allclose(osh.load(path, up="z", root=tmp_path).bounds[1], (1, 3, 2))
    path.write_bytes(path.read_bytes()[:-60])
    with pytest.raises(osh.Error, match=r"truncated|not valid"):
        osh.load(path)


def test_collada_stands_as_it_says_and_has_its_texture(opened, face_on, tmp_path):
    scene = opened({"a.dae": DAE, "red top.png": RED_TOP})
    assert_allclose(face_on(scene, size=(2, 2)), [[(1, 0, 0)] * 2, [(0, 0, 1)] * 2], atol=0.01)
    assert_allclose(osh.load(tmp_path / "a.dae", up="z").bounds, scene.bounds)
    assert_allclose(osh.load(tmp_path / "a.dae", up="y").bounds[1], (1, 0, 1))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("red%20", "lost", "no such file"),
        ("red%20", "../red ", "outside"),
        ('url="#g"', 'url="#x"', "not valid"),
    ],
)
def test_collada_faults_are_named(opened, old, new, message):
    with pytest.raises(osh.Error, match=message):
        opened({"in/a.dae": DAE.replace(old, new), "red top.png": RED_TOP})
