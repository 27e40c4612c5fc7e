"""MaterialX documents that stay ordinary materials, their looks, and those that are refused."""

import subprocess
import sys

import numpy as np
import PIL.Image
import pytest

import oneshade as osh
from mtlx import image, load, node, write
from oneshade.cli.arguments import open_scene
from oneshade.conformance import material_sweep
from oneshade_importers.scene_files import save


@pytest.fixture
def folder(tmp_path):
    pixels = np.random.default_rng(1).integers(0, 256, (4, 4, 4), np.uint8)
    PIL.Image.fromarray(pixels).save(tmp_path / "a.png")
    return tmp_path


def test_a_standard_surface_keeps_what_the_packages_translation_drops(folder):
    material = load(
        folder,
        image("m", "float", "a.png")
        + image("t", "vector3", "a.png")
        + node("normalmap", "n", "vector3", in_="vector3 @t"),
        "standard_surface",
        metalness="float @m",
        normal="vector3 @n",
        coat="float 1",
        coat_color="color3 1, 0.5, 0.5",
        opacity="color3 0, 1, 0",
        thin_film_thickness="float 400",
        transmission_dispersion="float 30",
        specular_rotation="float 0.25",
    )
    assert material.type == "openpbr"
    assert material.base_metalness_map.image is material.geometry_normal_map.image
    assert (material.base_color, material.coat_weight, material.coat_color) == ((0.8,) * 3, 1, (1, 0.5, 0.5))
    assert (material.transmission_dispersion_scale, material.transmission_dispersion_abbe_number) == (1, 30)
    assert (material.geometry_opacity, material.thin_film_thickness) == pytest.approx((0.674, 0.4), abs=1e-3)
    assert material.geometry_tangent_map.image.pixels[0, 0, :2] == pytest.approx((0.5, 0))


def test_gltf_and_usd_images_are_ordinary_maps(folder):
    file = 'filename a.png | colorspace="srgb_texture"'
    nodes = node("gltf_colorimage", "c", "multioutput", file=file, color="color4 0.5, 0.5, 1, 1")
    nodes += node("gltf_image", "orm", "vector3", file=file, scale="vector2 2, 3", offset="vector2 0.25, 0.5")
    nodes += node("extract", "b", "float", in_="vector3 @orm", index="integer 2")
    inputs = {"base_color": 'color3 @c | output="outcolor"', "alpha": 'float @c | output="outa"'}
    gltf = load(
        folder,
        nodes,
        "gltf_pbr",
        roughness="float @b",
        alpha_mode="integer 1",
        emissive="color3 4, 2, 0",
        **inputs,
    )
    assert (gltf.type, gltf.alpha_mode, gltf.base_color, gltf.opacity_map.channel) == (
        "pbr",
        "mask",
        (0.5, 0.5, 1),
        "a",
    )
    assert (gltf.emissive, gltf.emissive_strength) == ((1, 0.5, 0), 4)
    rough = gltf.roughness_map
    assert (rough.channel, rough.srgb, rough.scale, rough.offset) == ("b", False, (2, 3), (0.25, 0.5))

    nodes = node("UsdPrimvarReader", "st", "vector2", varname="string st1")
    signed = {"scale": "color4 2, 2, 2, 1", "bias": "color4 -1, -1, -1, 0", "wrapS": "string black"}
    nodes += node("UsdUVTexture", "t", "multioutput", file="filename a.png", st="vector2 @st", **signed)
    nodes += node("convert", "n", "vector3", in_='color3 @t | output="rgb"')
    usd = load(folder, nodes, "UsdPreviewSurface", normal="vector3 @n", opacityThreshold="float 0.3")
    assert (usd.type, usd.alpha_mode, usd.alpha_cutoff, usd.base_color) == ("pbr", "mask", 0.3, (0.18,) * 3)
    assert (usd.normal_map.uv, usd.normal_map.wrap) == (1, ("border", "repeat"))


def test_an_image_of_50_cm_repeats_twice_on_a_tile_of_a_metre(folder):
    sizes = {
        "realworldimagesize": 'vector2 50, 50 | unit="centimeter"',
        "realworldtilesize": 'vector2 1, 1 | unit="meter"',
    }
    nodes = node("tiledimage", "c", "color3", file="filename a.png", **sizes)
    texture = load(folder, nodes, base_color="color3 @c").base_color_map
    assert (texture.scale, texture.srgb) == ((2, 2), False)


@pytest.mark.parametrize(
    ("space", "grey"),
    [
        ("Utility - sRGB - Texture", 0.214041),
        ("Raw", 0.5),
        ("ACES - ACEScg", 0.5),
        ("g22_rec709_tx", 0.217638),
        ("Gamma 2.2 Encoded Rec.709", 0.217638),
        ("sRGB - Display", 0.214041),
        ("sRGB Encoded P3-D65 - Texture", 0.214041),
        ("scene-linear Rec 709/sRGB", 0.5),
    ],
)
def test_colour_spaces_go_by_the_names_that_tools_write(folder, space, grey):
    material = load(folder, base_color=f'color3 0.5, 0.5, 0.5 | colorspace="{space}"')
    assert material.base_color == pytest.approx((grey,) * 3, abs=1e-4)


def test_a_converted_image_is_as_bright_as_its_parameter_may_be(folder):
    PIL.Image.new("RGB", (1, 1), "red").save(folder / "red.png")
    nodes = image("c", "color3", "red.png", "acescg")
    material = load(folder, nodes, base_color="color3 @c", emission_color="color3 @c")
    reds = [each.image.pixels[0, 0, 0] for each in (material.base_color_map, material.emission_color_map)]
    assert reds == pytest.approx([1, 1.705], abs=1e-3)


def test_inputs_take_their_whole_ranges_and_a_constant_is_no_occlusion(folder):
    sun = load(folder, emission_luminance="float 1.6e9", thin_film_thickness="float 2000")
    assert (sun.emission_luminance, sun.thin_film_thickness) == (1.6e9, 2000)
    assert load(folder, surface="gltf_pbr", occlusion="float 0").occlusion_map is None


def test_sweeps_stop_at_the_stated_end_of_an_unbounded_range():
    """Or else the charts would change that users' references hold."""
    materials = material_sweep("openpbr")[0].materials
    assert max(each.thin_film_thickness for each in materials) == 1000


def test_a_missing_image_takes_its_default(folder):
    with pytest.warns(osh.OneshadeWarning, match="lost.png") as warnings:
        nodes = image("c", "color3", "lost.png", default="color3 0, 1, 0")
        assert load(folder, nodes, "standard_surface", base_color="color3 @c").base_color == (0, 1, 0)
    assert len(warnings) == 1


def test_an_old_document_is_upgraded(folder):
    (folder / "old.mtlx").write_text(
        """<materialx version="1.37"><material name="Old"><shaderref name="s" node="standard_surface">
        <bindinput name="metalness" type="float" value="0.5"/></shaderref></material></materialx>"""
    )
    assert osh.Material.load(folder / "old.mtlx").base_metalness == 0.5


@pytest.mark.parametrize("version", ["1.38", "1.39"])
def test_what_materialx_itself_reads_and_writes_opens(folder, version):
    (folder / "maps").mkdir()
    (folder / "a.png").rename(folder / "maps/a.png")
    (folder / "m.mtlx").write_text(
        f"""
        <?xml version="1.0"?><materialx version="{version}"><!-- ---- it's="odd ---- -->
        <xi:include href="/opt/MaterialX/libraries/bxdf/standard_surface.mtlx"/>
        <nodegraph name="g" doc="0 < x &lt; 1"><input name="f" type="filename" value="C:\\job\\maps\\a.png"/>
        {image("c", "color3", "$f", "srgb_texture")}<output name="out" type="color3" nodename="c"/>
        </nodegraph>{node("standard_surface", "s", "surfaceshader", base_color="color3 #g")}</materialx>"""
    )
    assert osh.Material.load(folder / "m.mtlx").base_color_map.srgb


def test_a_look_assigns_included_materials_and_is_saved(folder):
    (folder / "parts").mkdir()
    PIL.Image.new("RGB", (2, 2)).save(folder / "parts/b.png")
    graph = f"""<nodegraph name="g"><input name="file" type="filename" value="b.png"/>
        {node("image", "c", "color3", file="filename $file")}<output name="out" nodename="c"/></nodegraph>"""
    write(folder / "parts/Dark.mtlx", graph, base_color="color3 #g")
    (folder / "look.mtlx").write_text(
        f"""<materialx version="1.39"><xi:include href="parts/Dark.mtlx"/>
        {node("gltf_pbr", "s", "surfaceshader")}
        {node("surfacematerial", "Metal", "material", surfaceshader="surfaceshader @s")}
        <collection name="legs" includegeom="leg*" excludegeom="leg2"/>
        <look name="Plain"><materialassign name="all" geom="/" material="Metal"/></look>
        <look name="Day" inherit="Plain"><materialassign name="a" collection="legs" material="Dark"/></look>
        </materialx>"""
    )
    shapes = "".join(f'[[objects]]\nshape = "box"\nname = "{name}"\n' for name in ("top", "leg1", "leg2"))
    (folder / "table.toml").write_text(f"version = 1\n{shapes}")
    (folder / "room.toml").write_text(
        'version = 1\n[[objects]]\nmodel = "table.toml"\nlook = "look.mtlx:Day"'
    )
    scene = osh.load(folder / "table.toml")
    with pytest.raises(osh.Error, match="Plain, Day"):
        scene.apply_look(folder / "look.mtlx")
    scene.apply_look(folder / "look.mtlx", "Day")
    save(folder / "saved.toml", scene, folder / "table.toml")
    for each in scene, osh.load(folder / "room.toml"), osh.load(folder / "saved.toml"):
        assert [n.material.type for n in each.nodes if n.parts] == ["pbr", "openpbr", "pbr"]


def test_only_a_plain_document_opens_without_the_package(folder):
    plain = write(folder / "plain.mtlx", image("c", "color3", "a.png"), base_color="color3 @c")
    script = """import sys, oneshade as osh
print(osh.Material.load(sys.argv[1]).type, "MaterialX" in sys.modules)
sys.modules["MaterialX"] = None
for path in sys.argv[2:]:
    try:
        osh.Material.load(path)
    except osh.Error as error:
        print(error)"""
    other = write(folder / "other.mtlx", surface="standard_surface")
    wrong = write(folder / "wrong.mtlx", coat_weight="float half")
    done = subprocess.run([sys.executable, "-c", script, plain, other, wrong], capture_output=True, text=True)
    opened, needs_it, mistake = done.stdout.splitlines()
    assert opened == "openpbr False"
    assert "the standard_surface 'surface'" in needs_it
    assert "pip install 'oneshade[materialx]'" in needs_it
    assert mistake.endswith("must be a number, not 'half'.")


def defined(name, body):
    """A kind of node whose graph ends in the node `last`."""
    return f"""<nodedef name="ND_{name}" node="{name}"><output name="out" type="float"/></nodedef>
        <nodegraph name="NG_{name}" nodedef="ND_{name}">{body}
        <output name="out" type="float" nodename="last"/></nodegraph>"""


def doubled(level):
    halves = node(f"d{level + 1}", "a", "float") + node(f"d{level + 1}", "b", "float")
    return defined(f"d{level}", halves + node("add", "last", "float", in1="float @a", in2="float @b"))


REFUSED = {
    "no source code": '<implementation name="i" nodedef="ND_sin_float" sourcecode="0"/>',
    "the implementation 'i'": '<implementation name="i" nodedef="ND_sin_float" file="a.glsl"/>',
    "outside": '<xi:include href="../other.mtlx"/>',
    "URLs": '<xi:include href="https://example.invalid/a.mtlx"/>',
    "loop": defined("again", node("again", "last", "float")) + node("again", "x", "float"),
    "at most 5000 nodes": "".join(map(doubled, range(30)))
    + defined("d30", node("time", "last", "float"))
    + node("d0", "x", "float"),
    "More than 150": "".join(
        node("sin", "x" * n, "float", in_=f"float @{'x' * (n + 1)}") for n in range(1, 300)
    ),
    "index of the extract 'x'": node("extract", "x", "float", in_="color3 1, 1, 1", index="integer 3"),
    "the oren_nayar_diffuse_bsdf 'x'": node("oren_nayar_diffuse_bsdf", "x", "BSDF"),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_no_data_or_too_large_is_refused(folder, message):
    with pytest.raises(osh.Error, match=message):
        load(folder, REFUSED[message], coat_weight="float @x")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<!DOCTYPE m [<!ENTITY a "aaaa">]><materialx name="&a;"/>', "entity 'a'"),
        (
            f"<materialx>{node('disney_principled', 's', 'surfaceshader')}</materialx>",
            "the disney_principled 's'",
        ),
    ],
)
def test_a_document_with_no_surface_of_ours_is_refused(folder, text, message):
    (folder / "m.mtlx").write_text(text)
    with pytest.raises(osh.Error, match=message):
        osh.Material.load(folder / "m.mtlx")


def test_a_scene_files_root_reaches_its_documents(folder):
    (folder / "inner").mkdir()
    write(folder / "inner/m.mtlx", image("c", "color3", "../a.png"), base_color="color3 @c")
    (folder / "inner/s.toml").write_text(
        'version = 1\n[[objects]]\nshape = "box"\nmaterial = {file = "m.mtlx"}'
    )
    with pytest.raises(osh.Error, match="outside"):
        osh.load(folder / "inner/s.toml")
    assert osh.load(folder / "inner/s.toml", root=folder).materials[0].base_color_map


def test_the_root_that_an_error_gives_serves_a_material_and_a_look(folder):
    (folder / "inner").mkdir()
    look = '<look name="all"><materialassign name="a" geom="/" material="m"/></look>'
    path = write(folder / "inner/m.mtlx", look + image("c", "color3", "../a.png"), base_color="color3 @c")
    with pytest.raises(osh.Error, match=r"--root \S+,") as refusal:
        open_scene("sphere", str(path))
    root = str(refusal.value).rpartition("--root ")[2].partition(",")[0].strip("'")
    for option in "material", "look":
        assert open_scene("sphere", root=root, **{option: str(path)}).materials[0].base_color_map
