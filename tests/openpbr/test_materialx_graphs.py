"""MaterialX pattern graphs, as material types of their own."""

import pickle

import numpy as np
import PIL.Image
import pytest

import oneshade as osh
from mtlx import image, load, node, write
from oneshade_importers.scene_files import save
from oneshade_lab import panel
from oneshade_lab.documents import Document, EditedScene
from oneshade_lab.setups import RenderSetup
from oneshade_lab.state import State
from stills import pixel_centres, wall

pytestmark = pytest.mark.slow
SIZE = (16, 16)
X, Y = pixel_centres(SIZE)
U, V = (X + 1) / 2, (Y + 1) / 2  # MaterialX's, on a wall.


def ramp(tint="1, 0.5, 0.25"):
    """A graph whose inputs have names that code could not have, or that the surface has too."""
    return f"""<nodegraph name="g">
        <input name="base_color" type="color3" value="{tint}" uiname="Tint" uifolder="Paint"/>
        <input name="}}; gain" type="float" value="1" uimin="0" uimax="4" uisoftmax="2"/>
        {node("ramplr", "float3", "float", valuer="float $}; gain")}
        {node("multiply", "struct", "color3", in1="color3 $base_color", in2="float @float3")}
        <output name="out" type="color3" nodename="struct"/></nodegraph>"""


def test_a_graphs_inputs_are_parameters(tmp_path, render):
    material = load(tmp_path, ramp(), base_color="color3 #g", coat_weight="float 0.25")
    tint, gain = (material.model.parameters[name] for name in ("base_color", "input____gain"))
    assert (tint.label, tint.layer, gain.low, gain.high, gain.soft_range) == ("Tint", "Paint", 0, 4, (0, 2))
    assert material.coat_weight == 0.25
    material = pickle.loads(pickle.dumps(material.copy(input____gain=0.5)))
    albedo = render(wall(material), size=SIZE, outputs="albedo").albedo
    assert albedo == pytest.approx(U[..., None] * (0.5, 0.25, 0.125), abs=2e-3)

    other = load(tmp_path, ramp("0, 1, 0"), base_color="color3 #g")
    assert other.base_color == (0, 1, 0)
    assert other.model.modules == material.model.modules


def test_a_scene_file_sets_and_saves_a_graphs_inputs(tmp_path):
    write(tmp_path / "m.mtlx", ramp(), base_color="color3 #g")
    table = '{file = "m.mtlx", material = "m", base_color = [0, 0, 1]}'
    (tmp_path / "s.toml").write_text(f'version = 1\n[[objects]]\nshape = "box"\nmaterial = {table}')
    scene = osh.load("sphere")
    scene.set_material(osh.load(tmp_path / "s.toml").materials[0])
    save(tmp_path / "saved.toml", scene, "sphere")
    assert osh.load(tmp_path / "saved.toml").materials[0].base_color == (0, 0, 1)


@pytest.mark.parametrize("pipeline", ["forward", "deferred", "path"])
def test_two_graphs_shade_as_the_values_that_they_compute(tmp_path, render_with, pipeline):
    render = render_with(antialias=1, outputs="radiance")
    nodes = node("geompropvalue", "half", "float", geomprop="string absent", default="float 0.5")
    computed = [
        load(tmp_path, nodes, coat_weight="float @half", specular_roughness="float @half"),
        load(tmp_path, nodes, "gltf_pbr", metallic="float @half", roughness="float @half"),
    ]
    plain = [osh.Material("openpbr", coat_weight=0.5, specular_roughness=0.5), osh.Material(metallic=0.5)]

    def picture(materials):
        scene = osh.Scene(
            camera=osh.Camera.orthographic((0, 0, 4), height=4), lights=[osh.DirectionalLight((0, -1, -2))]
        )
        for x, material in zip((-1, 1), materials, strict=True):
            scene.add(osh.Mesh.sphere(0.9, 16), material, osh.transform((x, 0, 0)))
        samples = {"samples": 4} if pipeline == "path" else {}
        return render(scene, size=SIZE, pipeline=pipeline, **samples).radiance

    assert picture(computed) == pytest.approx(picture(plain), abs=2e-3)


def test_a_graph_reads_an_image_as_the_placed_map_does(tmp_path, render):
    pixels = np.random.default_rng(1).integers(0, 256, (4, 4, 3), np.uint8)
    PIL.Image.fromarray(pixels).save(tmp_path / "a.png")
    placing = {
        "scale": "vector2 0.8, 0.6",
        "rotate": "float 30",
        "offset": "vector2 0.1, 0.2",
        "operationorder": "integer 0",
    }
    nodes = node("texcoord", "uv", "vector2") + node(
        "place2d", "p", "vector2", texcoord="vector2 @uv", **placing
    )
    nodes += image(
        "c", "color3", "a.png", "srgb_texture", texcoord="vector2 @p", uaddressmode="string mirror"
    )
    nodes += node("absval", "same", "color3", in_="color3 @c")
    plain, computed = (
        load(tmp_path, nodes, "gltf_pbr", base_color=f"color3 @{name}") for name in ("c", "same")
    )
    assert (plain.type, computed.type[:9]) == ("pbr", "materialx")
    albedos = [render(wall(each), size=SIZE, outputs="albedo").albedo for each in (plain, computed)]
    assert albedos[0] == pytest.approx(albedos[1], abs=2e-3)


@pytest.mark.parametrize("pipeline", ["forward", "path"])
def test_a_displacement_tilts_the_normal_and_a_graph_cuts_out(tmp_path, render, pipeline):
    nodes = node("ramptb", "height", "float", valuet="float 1", valueb="float 0")
    nodes += node("ramplr", "alpha", "float", valuer="float 1")
    material = load(
        tmp_path,
        nodes,
        "gltf_pbr",
        displacement="float @height",
        alpha="float @alpha",
        alpha_mode="integer 1",
    )
    frame = render(wall(material), size=SIZE, pipeline=pipeline, outputs=("normal", "object_id"))
    assert ((frame.object_id > 0) == (U > 0.5)).all()
    assert frame.normal[8, 12] == pytest.approx(np.array([0, -0.5, 1]) / np.hypot(0.5, 1), abs=5e-3)


def test_the_lab_has_sliders_for_a_graph_and_opens_it_again_once_edited(tmp_path):
    path = write(tmp_path / "m.mtlx", ramp(), base_color="color3 #g")
    state = State.of(RenderSetup(EditedScene.of(Document.of(osh.load("sphere"), {"model": "sphere"}))))

    def after(*changes):
        nonlocal state
        for control, value in changes:
            state, _ = panel.applied(state, control, value)
        return state.setups[0].scene.built().materials[0]

    graph = after(("file", str(path)), ("material.input____gain", 1.5))
    assert after(("type", "pbr"), ("type", graph.type)).input____gain == 1.5
    write(path, ramp("0, 1, 0"), base_color="color3 #g")
    assert after(("file", str(path))).base_color == (0, 1, 0)
