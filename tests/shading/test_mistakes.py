"""Each mistake is on a line that ends in `// here`, which its error must name, with what to write."""

import re
from pathlib import Path

import pytest

import oneshade as osh

EVAL = "float3 eval(Surface s, float3 v, float3 l) { return 1; }"
SHADE = "float4 shade(Pixel p) { return 1; }"
DESCRIBE = "void describe(inout Surface s) {}"
MISTAKES = [
    ("mode", f"Texture2D<float4> lut; // here\nstruct Mine : IBrdf {{ {EVAL} }};", "`Table2D lut;`"),
    ("mode", f"float gain; // here\nstruct Mine : IBrdf {{ {EVAL} }};", "`static const`"),
    ("mode", f"struct Mine : IBrdf {{\nTexture2D lut; // here\n{EVAL} }};", "`Table2D lut;`"),
    ("mode", f"struct Mine : IBrdf {{\nTable1D ramps[2]; // here\n{EVAL} }};", "its own field"),
    ("mode", f"struct Mine : IBrdf {{\n[Param(1, 0, 2)] int n; // here\n{EVAL} }};", "must be a float"),
    ("mode", f"// An IBrdf.\nstruct Mine // here\n{{ {EVAL} }};", "`struct Mine : IBrdf`"),
    ("mode", f"\nstruct Other : IBrdf // here\n{{ {EVAL} }};", 'struct="Other"'),
    ("term", f"\nstruct Mine // here\n{{ {EVAL} }};", "`struct Mine : IDiffuse`"),
    ("material", f"struct Mine : IMaterial {{\nImage wood; // here\n{DESCRIBE} }};", "`Table2D wood;`"),
    ("material", f"\nstruct Mine // here\n{{ {DESCRIBE} }};", "`struct Mine : IMaterial`"),
    ("light", "\nstruct Mine : ILight // here\n{ Incident incident(float3 p) { return {}; } };", "position"),
    ("pass", f"struct Mine : IPixelPass {{\nImage dept; // here\n{SHADE} }};", "'depth'. Valid: .*normal"),
    ("pass", f"struct Mine : IPixelPass {{\nImage object_id; // here\n{SHADE} }};", "`IdImage object_id;`"),
    ("pass", f"struct Mine : IPixelPass {{\nfloat gain; // here\n{SHADE} }};", r"\[Param"),
    ("pass", "\nstruct Mine : IComputePass // here\n{ void run(Pixel p) {} };", "WTexture2D<float4> result"),
]
PLUGIN = '''import oneshade as osh

SOURCE = """{}"""


@osh.hookimpl
def oneshade_{}():
    return [osh.{}Type("mine", SOURCE{})]
'''
OFFERS = {
    "mode": ("shading_modes", "Shading", ""),
    "term": ("terms", "Term", ", role='diffuse'"),
    "material": ("materials", "Material", ""),
    "light": ("lights", "Light", ""),
    "pass": ("passes", "Pass", ""),
}


@pytest.fixture(scope="module")
def renderer():
    with osh.Renderer(size=(8, 8)) as renderer:
        yield renderer


def draw(renderer, kind):
    scene = osh.Scene(lights=[osh.Light("mine" if kind == "light" else "point")])
    scene.add(osh.Mesh.box(), osh.Material("mine" if kind == "material" else "unlit"))
    shading = {"mode": "mine", "term": "cook_torrance:diffuse=mine"}.get(kind)
    renderer.configure(shading=shading, passes=["mine"] if kind == "pass" else None)
    return renderer.render(scene)


def offer(plugin, folder, kind, source):
    (path := Path(folder, "mine.py")).write_text(PLUGIN.format(source, *OFFERS[kind]))
    plugin(path)
    return path


@pytest.mark.parametrize(("kind", "source", "advice"), MISTAKES, ids=[each[2] for each in MISTAKES])
def test_an_error_names_the_authors_line_and_what_to_write(plugin, renderer, tmp_path, kind, source, advice):
    path = offer(plugin, tmp_path, kind, source)
    line = path.read_text().partition("// here")[0].count("\n") + 1
    with pytest.raises(osh.Error, match=f"mine.py:{line}: error: .*{advice}") as caught:
        draw(renderer, kind)
    assert not re.search(r"<specialization>|<type|\.slang|samples", str(caught.value))


def test_an_interface_may_come_by_way_of_another(plugin, renderer, tmp_path):
    offer(plugin, tmp_path, "mode", f"interface IMine : IBrdf {{}};\nstruct Mine : IMine {{ {EVAL} }};")
    assert draw(renderer, "mode").color[4, 4, 3] == 255
