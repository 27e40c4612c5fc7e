"""Draws docs/images/openpbr.jpg from the specification's examples: python docs/openpbr_gallery.py FOLDER"""

from pathlib import Path

import click
from PIL import Image, ImageDraw, ImageFont

import oneshade as osh

TILE, COLUMNS, LINE = 96, 12, 14
# The examples give free paths in centimetres, and the sphere is 2 units across.
SUBSURFACE_RADIUS = 0.3


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--output", default=Path(__file__).parent / "images" / "openpbr.jpg")
@click.option("--pipeline", default="auto")
@click.option("--samples", default=64)
def main(folder, output, pipeline, samples):
    files, scene = sorted(folder.glob("*.mtlx")), osh.load("sphere")
    sheet = Image.new("RGB", (COLUMNS * TILE, -(-len(files) // COLUMNS) * (TILE + LINE)), (34, 36, 40))
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(10)
    with osh.Renderer(size=(TILE, TILE), pipeline=pipeline, samples=samples, specialize=False) as renderer:
        for index, file in enumerate(files):
            scene.set_material(osh.Material.load(file, subsurface_radius=SUBSURFACE_RADIUS))
            picture = Image.fromarray(renderer.render(scene).color)
            x, y = index % COLUMNS * TILE, index // COLUMNS * (TILE + LINE)
            sheet.paste(picture, (x, y), picture)
            pen.text(
                (x + TILE / 2, y + TILE - 2), file.stem.removeprefix("open_pbr_"), "lightgrey", font, "ma"
            )
    sheet.save(output, quality=90, subsampling=0)


if __name__ == "__main__":
    main()
