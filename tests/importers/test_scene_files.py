"""Reading scene files: what each key means, how people type them, and what a mistake is told."""

import os
import re
import unicodedata

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import oneshade as osh
from importers.models import EXAMPLES, encoded, showcase
from oneshade.images import write_exr
from oneshade_importers import limits


@pytest.fixture
def opened(tmp_path):
    showcase().save(tmp_path / "model.glb")

    def run(text):
        (tmp_path / "scene.toml").write_text(f"version = 1\n{text}", "utf-8")
        return osh.load(tmp_path / "scene.toml")

    return run


def attributes(thing, names):
    return tuple(getattr(thing, name) for name in names.split())


def test_a_models_warning_points_at_the_line_that_loads_the_scene_file(opened, tmp_path):
    (tmp_path / "part.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl lost\nf 1 2 3\n")
    with pytest.warns(osh.OneshadeWarning, match="lost") as caught:
        opened('[[objects]]\nmodel = "part.obj"')
    assert [each.filename for each in caught] == [__file__]


def test_a_model_is_posed_by_its_options(opened):
    fin = opened('[[objects]]\nmodel = "model.glb"\ntime = 1\nanimation = "Slide"').nodes["Fin"]
    assert_allclose(fin.mesh.bounds, [(0.5, 0, 0.5), (1.5, 1.25, 0.5)])


def test_version_1_objects(every_key):
    nodes = osh.load(every_key).nodes
    assert_allclose(nodes["model"].transform, osh.transform((0, 1, 0), (0, 90, 0), 2))
    assert_allclose(nodes["Fin"].mesh.bounds, [(-0.625, 0, 1), (0, 0.5, 1)], atol=1e-7)  # It follows Joint.
    assert_allclose(nodes["Joint"].transform, osh.transform((0, 0, 1), (0, 0, 90), 0.5))
    assert (nodes["Front"].transform[0, 3], nodes["plane"].transform[1, 3]) == (3, -1)
    assert_allclose(nodes["box"].transform, np.diag([-1, 2, -1, 1]))
    assert [node.name for node in nodes if not node.visible] == ["Fin", "box"]
    reaches = [nodes[name].mesh.bounds[1] for name in ("plane", "box", "torus", "ball 0 0")]
    assert_allclose(reaches, [(2, 0, 3), (0.5, 1, 1.5), (2.5, 0.5, 2.5), (0.25,) * 3], atol=1e-6)
    assert_allclose(nodes["ball 2 1"].transform[:3, 3], (0, 0, -2), atol=1e-12)
    assert_allclose([nodes[f"ball {index} 0"].material.roughness for index in range(3)], [0.2, 0.4, 0.6])


def test_version_1_materials(every_key):
    material = {node.name: node.material for node in osh.load(every_key).nodes}
    tiles = material["plane"]
    assert attributes(tiles, "name alpha_mode alpha_cutoff double_sided") == ("Tiles", "mask", 0.75, True)
    assert tiles.shading == osh.Shading("cook_torrance", distribution="beckmann", masking="smith_beckmann")
    assert_allclose(tiles.base_color, (1, 0.2159, 0), atol=1e-4)
    assert (tiles.roughness, tiles.height_scale, tiles.normal_map.image.size) == (0.75, 0.05, (4, 4))
    sampling = attributes(tiles.roughness_map, "wrap magnify minify mip channel srgb")
    assert sampling == (("clamp", "mirror"), "nearest", "nearest", None, "b", True)
    assert attributes(tiles.roughness_map, "offset rotation scale") == ((0.25, 0.5), 90, (2, 3))
    assert (material["box"].base_color_map.scale, material["box"].normal_map) == ((4, 4), None)
    assert attributes(material["torus"], "type base_color") == ("unlit", (0, 0.5, 1))
    assert attributes(material["Panel"], "roughness metallic base_color_map") == (0.125, 0, None)
    assert attributes(material["Fin"], "eta roughness") == (osh.Material("conductor", metal="gold").eta, 1)
    assert attributes(material["ball 0 1"], "type shininess") == ("blinn_phong", 8)


def test_version_1_lights_camera_and_options(every_key):
    scene = osh.load(every_key)
    _, point, spot, sun, sky = scene.lights
    assert attributes(point, "position color intensity range") == ((2, 3, 0), (1, 0.5, 0.25), 20, 9)
    assert attributes(spot, "direction intensity inner_angle outer_angle") == ((0, -1, 0), 30, 10, 40)
    assert (sun.direction, sun.shadows) == ((1, 0, 0), True)
    assert_allclose([sky.sky, sky.ground], [(1,) * 3, (0.25,) * 3])
    assert_allclose(scene.camera.pose, osh.transform((0, 2, 9), (0, 0, -90)), atol=1e-12)
    assert attributes(scene.camera, "yfov near far") == pytest.approx((50, 0.5, 40))
    assert (scene.environment.image.size, scene.environment.intensity) == ((8, 4), 0.5)
    assert scene.environment.rotation == 30
    assert scene.options == {
        "size": (32, 24),
        "pipeline": "forward",
        "shading": osh.Shading("lambert"),
        "passes": (osh.Pass("vignette", strength=0.5),),
        "exposure": 2,
        "antialias": 1,
        "tonemap": "agx",
        "background": pytest.approx((1, 1, 1)),
        "outputs": ("color", "depth"),
        "samples": 8,
        "bounces": 3,
        "seed": 7,
    }


def test_version_1_keys_that_exclude_those_of_the_stored_file(opened):
    def camera(text):
        return opened(
            f"objects = [{{ model = 'model.glb', translation = [1, 0, 0] }}]\ncamera = {text}"
        ).camera

    assert_allclose(camera("{ name = 'Front' }").position, (1, 0, 4))
    assert camera("{ eye = [0, 0, 1], height = 4 }").lens == osh.Camera.orthographic((0, 0, 1), height=4).lens
    assert_allclose(camera("{ azimuth = 90, elevation = 0, yfov = 20 }").pose[:3, 2], (1, 0, 0), atol=1e-9)
    lens = camera(f"{{ pose = {np.eye(4).tolist()}, lens = [1, 2, 3, 4, 5], orthographic = true }}").lens
    assert lens == (1, 2, 3, 4, 5, True)
    assert camera("{}") is None
    assert opened("environment = { color = [1, 2, 3] }").environment.image.pixels.tolist() == [[[1, 2, 3, 1]]]
    assert opened("environment = {}").environment.image is osh.Environment.studio().image
    assert opened("environment = false\nobjects = [{ model = 'furnace' }]").environment is None


def test_a_model_brings_its_lights_and_camera_along(opened):
    scene = opened("[[objects]]\nmodel = 'model.glb'\nrotation = [0, 90, 0]")
    (light,) = scene.lights
    assert_allclose([light.position, light.direction], [(4, 0, 0), (-1, 0, 0)], atol=1e-9)
    assert_allclose(scene.camera.position, (4, 0, 0), atol=1e-9)


def test_a_plugins_material_takes_its_own_parameters(opened, plugin):
    plugin(EXAMPLES / "checker.py")
    scene = opened("[[objects]]\nshape = 'box'\nmaterial = { type = 'checker', dark = [0, 1, 0] }")
    assert attributes(scene.materials[0], "type dark") == ("checker", (0, 1, 0))


CLEAN = """version = 1
environment = "skies/noon.exr"

[materials.tiles]
base_color_map = { file = "maps/tiles.png", scale = 2.0 }
roughness = 1.0

[[objects]]
model = "models/nut.glb"
translation = [-1.0, 0.0, 0.0]

[[objects]]
shape = "sphere"
segments = 16
material = "tiles"

[render]
size = [24, 16]
exposure = 2.0
"""
ACCENTED = {"maps": "текстуры", "nut": "écrou ❤", "tiles": "瓦"}


def accented(text):
    text = re.sub("|".join(ACCENTED), lambda found: ACCENTED[found[0]], text)
    return text.replace("materials.瓦", 'materials."瓦"')


TYPED = {
    "byte-order mark": lambda text: f"\ufeff{text}",
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "whole numbers for floats": lambda text: text.replace(".0", ""),
    "floats for whole numbers": lambda text: re.sub(r"(?<= )(1|16)\b(?!\.)", r"\1.0", text),
    "backslashes": lambda text: text.replace("/", "\\"),
    "doubled backslashes": lambda text: text.replace("/", "\\\\"),
    "backslashes in single quotes": lambda text: text.replace("/", "\\").replace('"', "'"),
    "another case": lambda text: text.replace("maps/tiles.png", "Maps/TILES.PNG"),
    "non-ASCII names": accented,
    "decomposed accents": lambda text: unicodedata.normalize("NFD", accented(text)),
}


@pytest.mark.parametrize("habit", TYPED)
def test_a_file_as_people_save_it_renders_as_the_clean_one(tmp_path, render, habit):
    for spelt in (str, accented):
        for folder in ("maps", "models", "skies"):
            (tmp_path / spelt(folder)).mkdir(exist_ok=True)
        showcase().save(tmp_path / spelt("models/nut.glb"))
        (tmp_path / spelt("maps/tiles.png")).write_bytes(encoded([[(255, 0, 0), (0, 0, 255)]]))
    write_exr(tmp_path / "skies/noon.exr", {"RGB": np.full((2, 4, 3), 0.25, np.float32)})
    clean, typed = tmp_path / "clean.toml", tmp_path / "SCÈNE.TOML"
    clean.write_bytes(CLEAN.encode())
    typed.write_bytes(TYPED[habit](CLEAN).encode())
    expected = render(osh.load(clean)).color
    assert typed.read_bytes() != clean.read_bytes()
    assert len(np.unique(expected.reshape(-1, 4), axis=0)) > 20
    assert_array_equal(render(osh.load(typed)).color, expected)


BOX, MODEL = "[[objects]]\nshape = 'box'\n", "[[objects]]\nmodel = 'model.glb'\n"
MISTAKES = {
    "[camra]": "Unknown key 'camra'. Did you mean 'camera'?",
    "[materials.a]\nroughnes = 1": "At materials.a: Unknown key 'roughnes'. Did you mean 'roughness'?",
    "[materials.a]\nroughness = 2": "At materials.a.roughness: roughness must be a number from 0 to 1, not 2",
    "[materials.a]\ntype = 'pbrr'": "At materials.a.type: Unknown material 'pbrr'. Did you mean 'pbr'?",
    "[materials.a]\nalpha_mode = 'blnd'": "At materials.a: Unknown alpha_mode 'blnd'. Did you mean 'blend'?",
    "[materials.a]\nnormal_map = 'lost.png'": "At materials.a.normal_map: There is no file",
    "[materials.a]\nnormal_map = 'https://example.invalid/a.png'": "URLs are never fetched",
    "[[objects]]\nshape = 'spere'": "At objects[0].shape: Unknown shape 'spere'. Did you mean 'sphere'?",
    f"[materials.gold]\n{BOX}{BOX}material = 'glod'": "At objects[1].material: Unknown material 'glod'. Did",
    f"{BOX}translation = [1, 2]": "At objects[0]: translation must be 3 numbers, not [1, 2]",
    f"{BOX}visible = 'no'": "At objects[0].visible: It must be true or false, not 'no'",
    f"{BOX}scale = nan": "scale must be a finite number",
    f"{MODEL}variant = 'gren'": "Unknown variant 'gren'. Did you mean 'green'?",
    f"{MODEL}[overrides.materials.Pant]": "no material named 'Pant'. Did you mean 'Paint'?",
    f"{MODEL}[overrides.nodes.Pannel]": "no node named 'Pannel'. Did you mean 'Panel'?",
    "[[objects]]\nmodel = 'scene.toml'": "It includes itself",
    "[[lights]]\ntype = 'spot'\nouter_angel = 3": "At lights[0]: Unknown key 'outer_angel'. Did you mean",
    "[render]\ntonemap = 'acs'": "At render.tonemap: Unknown tonemap 'acs'. Did you mean 'aces'?",
    "[camera]\nyfov =\xa030": "The line is 'yfov =\\xa030'",
    "[camera]\ntarget = [0, 0, 0]": "At camera: It has target, so it needs an eye",
    "[render]\nexposure = 1,5": "(at line 3, column 13)",
    f"{BOX}repeat = [{{ count = 1000 }}, {{ count = 1000 }}]": f"the limit is {limits.COPIES:,}",
    "[[objects]]\nshape = 'sphere'\nsegments = 99999": f"to {limits.SEGMENTS}",
    "a = " + "[" * 5000: "nested too deeply",
    "a" + ".a" * 5000 + " = 1": "nested too deeply",
}


@pytest.mark.parametrize("text", MISTAKES, ids=range(len(MISTAKES)))
def test_a_mistake_names_the_file_the_key_and_the_nearest_choice(opened, text):
    with pytest.raises(osh.Error, match=rf"scene\.toml.*{re.escape(MISTAKES[text])}"):
        opened(text)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "version = 1"),
        (b"version = 2", "has version = 2"),
        ("version = 1 # café".encode("latin-1"), "UTF-8"),
    ],
)
def test_what_is_not_version_1_is_refused(tmp_path, data, message):
    (tmp_path / "scene.toml").write_bytes(data)
    with pytest.raises(osh.Error, match=message):
        osh.load(tmp_path / "scene.toml")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="Needs named pipes")
def test_an_image_that_would_never_end_is_not_read(opened, tmp_path):
    os.mkfifo(tmp_path / "pipe.exr")
    with pytest.raises(osh.Error, match="There is no file"):
        opened("environment = 'pipe.exr'")


def test_files_that_multiply_one_another_share_one_limit(tmp_path):
    inner = "shape = 'box'"
    for level in range(8):
        path = tmp_path / f"{level}.toml"
        path.write_text(f"version = 1\n[[objects]]\n{inner}\nrepeat = {{ count = 1100 }}")
        inner = f"model = '{path.name}'"
    with pytest.raises(osh.Error, match=f"nodes, and the limit is {limits.NODES:,}"):
        osh.load(path)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("scenes/*.toml")), ids=lambda path: path.stem)
def test_the_examples_open(path):
    assert len(osh.load(path).items())


def test_our_names_match_in_any_case(opened):
    text = """
        [materials.paint]
        type = "conductor"
        metal = "gold"
        alpha_mode = "mask"
        shading = { type = "cook_torrance", distribution = "beckmann" }
        [[objects]]
        shape = "sphere"
        radius = 2
        material = "paint"
        [[objects]]
        model = "sphere"
        material = { roughness = 0.25 }
        [[lights]]
        type = "point"
        intensity = 3
        [render]
        pipeline = "deferred"
        tonemap = "aces"
        background = "environment"
        outputs = ["color", "depth"]
        passes = [{ type = "bloom", strength = 0.5 }]
    """
    usual, loud = opened(text), opened(text.upper().replace("PAINT", "paint"))
    assert loud.options == usual.options and repr(loud.lights) == repr(usual.lights)
    assert [node.name.lower() for node in loud.nodes] == [node.name for node in usual.nodes]
    assert_array_equal(loud.bounds, usual.bounds)
    for ours, theirs in zip(usual.materials, loud.materials, strict=True):
        names = "type parameters shading alpha_mode"
        assert attributes(ours, names) == attributes(theirs, names)
