"""Draws docs/images/models.png: python docs/gallery.py"""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

import oneshade as osh
import oneshade_shading

EXAMPLES = Path(__file__).parents[1] / "examples"
TILE, COLUMNS, LINE = 128, 9, 22
RED, COPPER = (0.6, 0.04, 0.03), (0.95, 0.64, 0.54)

PAINT = osh.Material(base_color=RED, roughness=0.35)
# For each role, a surface on which its terms differ.
STANDS = {
    "distribution": osh.Material(base_color=COPPER, metallic=1, roughness=0.35),
    "fresnel": osh.Material(base_color=COPPER, metallic=1, roughness=0.2),
    "multiscatter": osh.Material(base_color=COPPER, metallic=1, roughness=0.9),
    "masking": osh.Material(base_color=COPPER, metallic=1, roughness=0.6),
    "diffuse": osh.Material(base_color=(0.6, 0.3, 0.15), roughness=1),
    "coupling": osh.Material(base_color=0.5, roughness=0.2),
}
OPTIONS = {
    "ggx_anisotropic": {"anisotropy": 0.9},
    "conductor": {"metal": "gold"},
    "oren_nayar": {"sigma": 1},
    "eon": {"sigma": 1},
}


def terms(*roles):
    tiles = {}
    for role in roles:
        for term in oneshade_shading.oneshade_terms():
            if term.role == role:
                options = {"multiscatter": "none"} if role == "masking" else {}
                options |= term.suggests | OPTIONS.get(term.name, {}) | {role: term.name}
                tiles[role, term.name] = STANDS[role].copy(shading=osh.Shading("cook_torrance", **options))
    return ", ".join(roles), [(name, material) for (_, name), material in tiles.items()]


def rows():
    pbr = {
        "dielectric": PAINT,
        "metallic": STANDS["distribution"],
        "anisotropy": STANDS["distribution"].copy(roughness=0.2, anisotropy=0.7),
        "clearcoat": PAINT.copy(roughness=0.7, clearcoat=1),
        "sheen": PAINT.copy(base_color=(0.1, 0.01, 0.1), roughness=1, sheen_color=0.8, sheen_roughness=0.5),
        "ior=2.4": PAINT.copy(ior=2.4),
        "specular=0": PAINT.copy(specular=0),
        "specular_color": PAINT.copy(specular_color=(0.3, 2, 4)),
        "emissive": PAINT.copy(emissive=(0.6, 0.25, 0)),
    }
    others = {
        "specular_glossiness": {"base_color": RED, "glossiness": 0.7},
        "blinn_phong": {"base_color": RED, "specular": 0.2},
        "ashikhmin_shirley": {"base_color": COPPER, "metallic": 1, "roughness_u": 0.2},
        "unlit": {"base_color": RED},
    }
    materials = [(name, osh.Material(name, **given)) for name, given in others.items()]
    metals = [(name, osh.Material("conductor", metal=name)) for name in oneshade_shading.METALS]
    modes = [mode.name for mode in oneshade_shading.oneshade_shading_modes()]
    yield "pbr", pbr.items()
    yield "other materials, and the metals of conductor", materials + metals
    yield "shading modes", [(name, PAINT.copy(metallic=0.1, shading=name)) for name in modes]
    yield terms("distribution", "fresnel", "multiscatter")
    yield terms("masking")
    yield terms("diffuse", "coupling")


def spheres(tiles):
    scene = osh.load("sphere")
    with osh.Renderer(size=(TILE, TILE)) as renderer:
        for name, material in tiles:
            scene.set_material(material)
            yield name, renderer.render(scene).color


def examples():
    for name in ("toon", "gooch", "matcap", "worn_paint", "auto_exposure", "accumulate"):
        osh.register(EXAMPLES / f"{name}.py")
    ring = osh.Mesh.torus(0.8, 0.45)
    ring = ring.replace(attributes={"wear": ring.normals[:, 1].clip(0) ** 16})
    materials = {mode: PAINT.copy(shading=mode) for mode in ("toon", "gooch", "matcap")}
    with osh.Renderer(size=(TILE, TILE)) as renderer:
        for name, material in (materials | {"worn_paint": osh.Material("worn_paint", spacing=0.3)}).items():
            scene = osh.Scene()
            scene.add(ring, material, osh.transform(rotation=(35, 0, 15)))
            yield name, renderer.render(scene).color

        scene.environment = osh.Environment.studio(0.03)
        yield "in dim light", renderer.render(scene).color
        renderer.passes = ["auto_exposure"]
        yield "auto_exposure", renderer.render(scene).color

        box = osh.load("cornell_box")
        renderer.configure(pipeline="path", samples=1, passes=["accumulate:frames=64"])
        frames = [renderer.render(box).color for renderer.seed in range(64)]
        yield "one path a pixel", frames[0]
        yield "accumulate, 64 frames", frames[-1]


def table_examples():
    for name in ("ramp", "grade"):
        osh.register(EXAMPLES / f"{name}.py")
    scene = osh.load("sphere")
    scene.set_material(osh.Material(base_color=(0.8, 0.6, 0.5)))
    scene.environment = osh.Environment.studio(0.1)
    scene.lights = [osh.DirectionalLight((1, -0.5, -0.4), intensity=3)]
    with osh.Renderer(size=(TILE, TILE)) as renderer:
        for renderer.shading in ("lambert", "ramp"):
            yield renderer.shading.name, renderer.render(scene).color
        renderer.shading, scene = None, osh.load("sphere")
        scene.set_material(osh.Material(base_color=0.6, metallic=1, roughness=0.45))
        yield "not graded", renderer.render(scene).color
        renderer.passes = ["grade"]
        yield "grade", renderer.render(scene).color


def main():
    table = [(title, list(spheres(tiles))) for title, tiles in rows()]
    table.append(("plugins in examples/", list(examples())))
    table.append(("plugins in examples/ that read tables", list(table_examples())))
    height = TILE + 2 * LINE
    sheet = Image.new("RGB", (COLUMNS * TILE, len(table) * height), (34, 36, 40))
    pen, small, large = ImageDraw.Draw(sheet), ImageFont.load_default(11), ImageFont.load_default(15)
    for row, (title, tiles) in enumerate(table):
        top = row * height + LINE
        pen.text((8, top), title, "white", large, "ld")
        for column, (name, pixels) in enumerate(tiles):
            picture = Image.fromarray(pixels)
            sheet.paste(picture, (column * TILE, top), picture)
            pen.text(((column + 0.5) * TILE, top + TILE), name, "lightgrey", small, "ma")
    sheet.save(Path(__file__).parent / "images" / "models.png", optimize=True)


if __name__ == "__main__":
    main()
