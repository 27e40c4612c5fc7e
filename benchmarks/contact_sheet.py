"""Draw every model under a folder with default options on both backends, as one sheet to look over.

python benchmarks/contact_sheet.py ASSETS sheet.png
"""

from contextlib import ExitStack
from pathlib import Path

import click
import numpy as np
import PIL.Image
import PIL.ImageDraw

import oneshade as osh

SUFFIXES = (".glb", ".gltf", ".obj", ".ply", ".stl", ".off", ".dae", ".3mf")
BACKENDS = ("vulkan", "webgpu")
COLUMNS = 4


@click.command(help=__doc__.partition("\n")[0])
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("output")
@click.option("--side", default=256, show_default=True, help="Of each picture, in pixels.")
def main(folder, output, side):
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES)
    width, failures = side * len(BACKENDS), 0
    sheet = PIL.Image.new("RGBA", (COLUMNS * width, -(-len(paths) // COLUMNS) * side), "#506070")
    with ExitStack() as stack:
        renderers = [stack.enter_context(osh.Renderer(backend, size=(side, side))) for backend in BACKENDS]
        for index, path in enumerate(paths):
            corner = index % COLUMNS * width, index // COLUMNS * side
            try:
                scene = osh.load(path)
                pictures = [renderer.render(scene).color for renderer in renderers]
                sheet.alpha_composite(PIL.Image.fromarray(np.hstack(pictures)), corner)
                click.echo(f"{path.name}: backends differ by up to {np.ptp(pictures, axis=0).max()}/255")
            except osh.Error as error:
                failures += 1
                click.echo(error)
            PIL.ImageDraw.Draw(sheet).text(corner, path.name, "yellow")
    sheet.convert("RGB").save(output)
    raise SystemExit(failures > 0)


if __name__ == "__main__":
    main()
