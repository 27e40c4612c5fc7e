"""MaterialX documents, as tools write them."""

import numpy as np
import PIL.Image
import pytest

import oneshade as osh
from stills import wall


@pytest.fixture
def load(tmp_path):
    def run(inputs, nodes="", header="", encoding="utf-8", **options):
        (tmp_path / "m.mtlx").write_text(
            f"""<materialx version="1.39" {header}>{nodes}
            <open_pbr_surface name="surface" type="surfaceshader">{inputs}</open_pbr_surface>
            <surfacematerial name="Paint"><input name="surfaceshader" nodename="surface"/></surfacematerial>
            </materialx>""",
            encoding,
        )
        return osh.Material.load(tmp_path / "m.mtlx", **options)

    PIL.Image.fromarray(np.full((2, 2, 3), 128, np.uint8)).save(tmp_path / "grey.png")
    return run


def image(name="map", file="grey.png", kind="image", attributes="", inputs=""):
    return f'<{kind} name="{name}"><input name="file" value="{file}" {attributes}/>{inputs}</{kind}>'


def fed(name, node="map"):
    return f'<input name="{name}" nodename="{node}"/>'


def test_every_example_loads(materials):
    found = {path.stem: osh.Material.load(path) for path in (materials / "openpbr/examples").glob("*.mtlx")}
    assert len(found) == 83
    assert found["open_pbr_soapbubble"].double_sided
    default = found["open_pbr_default"]
    assert len(default.parameters) == 37
    assert all(value == default.model.parameters[name].default for name, value in default.parameters.items())


@pytest.mark.parametrize(
    ("space", "given"),
    # One orange, from the primaries and white points of each standard.
    [
        ("acescg", "0.39617, 0.26553, 0.12468"),
        ("srgb_texture", "0.73536, 0.53710, 0.34919"),
        ("", "0.5, 0.25, 0.1"),
    ],
)
def test_colours_become_linear_rec_709(load, space, given):
    material = load(
        f'<input name="base_color" value="{given}"/>', header=f'colorspace="{space}"', encoding="utf-16"
    )
    assert material.base_color == pytest.approx((0.5, 0.25, 0.1), abs=1e-3)


def test_values_come_through_graphs_and_units(load):
    graph = """<nodegraph name="graph"><input name="amount" value="0.25"/>
        <constant name="inner"><input name="value" interfacename="amount"/></constant>
        <output name="other" value="1"/><output name="out" nodename="inner"/></nodegraph>"""
    inputs = """<input name="coat_weight" nodegraph="graph" output="out"/>
        <input name="subsurface_radius" value="2" unit="millimeter"/>"""
    material = load(inputs, graph, coat_ior=2)
    assert (material.name, material.coat_weight, material.subsurface_radius, material.coat_ior) == (
        "Paint",
        0.25,
        0.002,
        2,
    )


def test_images_replace_values_and_normal_maps_keep_their_scale(load):
    bumps = f'<normalmap name="bumps">{fed("in")}<input name="scale" value="0.5"/></normalmap>'
    nodes = image() + image("colors", attributes='colorspace="srgb_texture"') + bumps
    inputs = (
        fed("base_color", "colors")
        + fed("emission_luminance")
        + fed("coat_color")
        + fed("geometry_normal", "bumps")
    )
    material = load(inputs, nodes, 'colorspace="acescg"')
    assert (material.base_color, material.emission_luminance, material.geometry_normal_scale) == (
        (1, 1, 1),
        1,
        0.5,
    )
    assert material.base_color_map.srgb
    assert not material.geometry_normal_map.srgb
    assert material.coat_color_map.image.pixels[..., :3] == pytest.approx(128 / 255, abs=1e-5)


def test_a_tiled_image_starts_at_the_bottom_left(load, render, tmp_path):
    PIL.Image.fromarray(
        np.uint8([[10, 20, 30, 40], [50, 60, 70, 80], [90, 100, 110, 120], [130, 140, 150, 160]])
    ).save(tmp_path / "cells.png")
    placing = """<input name="uvtiling" value="0.5, 0.5"/><input name="uvoffset" value="-0.25, -0.25"/>
        <input name="filtertype" value="closest"/>"""
    material = load(
        fed("base_color"), image(file="cells.png", kind="tiledimage", inputs=placing), 'colorspace="none"'
    )
    material.shading = "unlit"
    frame = render(wall(material), size=(2, 2))
    assert frame.radiance[..., 0] * 255 == pytest.approx(np.array([[60, 70], [100, 110]]), abs=0.5)


def test_one_of_several_materials_is_chosen_by_name(load, tmp_path):
    other = """<open_pbr_surface name="s"><input name="fuzz_weight" value="1"/></open_pbr_surface>
        <surfacematerial name="Felt"><input name="surfaceshader" nodename="s"/></surfacematerial>"""
    with pytest.raises(osh.Error, match="material=: Felt, Paint"):
        load("", other)
    assert load("", other, material="Felt").fuzz_weight == 1
    (tmp_path / "s.toml").write_text(
        'version = 1\n[[objects]]\nshape = "sphere"\nmaterial = {file = "m.mtlx", material = "Felt"}'
    )
    assert [each.fuzz_weight for each in osh.load(tmp_path / "s.toml").materials] == [1]


@pytest.mark.parametrize(
    ("inputs", "nodes", "message"),
    [
        (fed("base_color"), '<plaid name="map"/>', "no definition of the plaid 'map'"),
        (fed("base_color"), "", "nothing called 'map'"),
        (fed("base_color"), f'<dot name="map">{fed("in")}</dot>', "loop"),
        (fed("base_color"), image(file="../elsewhere.png"), "outside"),
        (fed("base_color"), image(attributes='colorspace="log"'), "Unknown colour space 'log'"),
        ('<input name="base_color" value="0,5 0,5 0,5"/>', "", "3 numbers"),
        ('<input name="coat_weight" value="nan"/>', "", "a number"),
        ('<input name="coat_weight" value="2"/>', "", "coat_weight must be"),
        ('<input name="metalness" value="1"/>', "", "base_metalness"),
        ("<input", "", "not XML"),
        ("", "<a>" * 100 + "</a>" * 100, "nested"),
        ("", " " * (9 << 20), "8 MiB"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_is_named(load, inputs, nodes, message):
    with pytest.raises(osh.Error, match=f"m.mtlx.*{message}"):
        load(inputs, nodes)
