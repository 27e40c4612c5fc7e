"""Draw MaterialX's own examples, or each pattern of its test suite, on both backends, as one sheet.

    python benchmarks/materialx_suite.py examples RESOURCES sheet.png
    python benchmarks/materialx_suite.py patterns RESOURCES sheet.png
    python benchmarks/materialx_suite.py times RESOURCES

RESOURCES is that folder of the MaterialX repository.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import click
import MaterialX as mx
import numpy as np

import oneshade as osh
from oneshade.pictures import Tile, sheet

BACKENDS = ("vulkan", "webgpu")
SURFACES = ("OpenPbr", "StandardSurface", "GltfPbr", "UsdPreviewSurface")
NOT_PATTERNS = ("surfaceshader", "material")
OUTPUTS_PER_SHADER, SIDE = 24, 48
FIRST_PICTURE = """
import sys, time
start = time.perf_counter()
import oneshade as osh
scene = osh.Scene()
scene.add(osh.Mesh.sphere(), osh.Material.load(sys.argv[1], root=sys.argv[2]))
osh.Renderer("vulkan").render(scene)
print(f"{time.perf_counter() - start:.2f}")
"""

resources_argument = click.argument(
    "resources", type=click.Path(exists=True, file_okay=False, path_type=Path)
)


def read(path):
    document = mx.createDocument()
    mx.readFromXmlFile(document, str(path))
    return document


def on_sphere(material):
    scene = osh.Scene()
    scene.add(osh.Mesh.sphere(), material)
    return scene


def drawn(scene, renderers):
    """A picture, and for each pixel the most that the backends differ by, out of 255."""
    pictures = [renderer.render(scene).color for renderer in renderers]
    return pictures[0], np.ptp(pictures, axis=0).max(-1)


@click.group(help=__doc__.partition("\n")[0])
def main():
    pass


@main.command(help="Every material of the four surfaces.")
@resources_argument
@click.argument("output")
def examples(resources, output):
    renderers = [osh.Renderer(backend, size=(128, 128)) for backend in BACKENDS]
    paths = [
        path for each in SURFACES for path in sorted(resources.glob(f"Materials/Examples/{each}/*.mtlx"))
    ]
    tiles, failures = [], 0
    for path in paths:
        for name in [node.getName() for node in read(path).getMaterialNodes()]:
            try:
                material = osh.Material.load(path, root=resources, material=name)
                picture, differences = drawn(on_sphere(material), renderers)
                tiles.append(Tile(picture, name))
                click.echo(f"{path.name} {name}: {material.type}, backends within {differences.max()}/255")
            except osh.Error as error:
                failures += 1
                click.echo(error)
    sheet(tiles, 10).save(output)
    click.echo(f"{len(tiles)} materials draw, and {failures} do not.")
    raise SystemExit(failures > 0)


def node(kind, name, type, **inputs):
    """A node's XML. Each input is its type and its other attributes."""
    ports = "".join(f'<input name="{key}" type="{each[0]}" {each[1]}/>' for key, each in inputs.items())
    return f'<{kind} name="{name}" type="{type}">{ports}</{kind}>'


def as_color(output, name):
    """Nodes that end in `name`, a colour from an output of any type. It shows numbers from -1 on."""
    parent, type = output.getParent(), output.getType()
    link = {"nodegraph": parent.getName(), "output": output.getName()}
    if parent.getCategory() != "nodegraph":
        link = {key: output.getAttribute(key) for key in ("nodename", "nodegraph", "output")}
    given = type, " ".join(f'{key}="{value}"' for key, value in link.items() if value)
    if type.startswith("color"):
        return node("convert" if type == "color4" else "dot", name, "color3", **{"in": given})
    text = ""
    if type.startswith("matrix"):
        text = node(
            "transformmatrix", f"{name}_v", "vector3", mat=given, **{"in": ("vector3", 'value="0.1,0.2,0.3"')}
        )
        given = "vector3", f'nodename="{name}_v"'
    text += node("convert", f"{name}_c", "color3", **{"in": given})
    halves = {"bg": ("color3", 'value="1,1,1"'), "mix": ("float", 'value="0.5"')}
    return text + node("mix", name, "color3", fg=("color3", f'nodename="{name}_c"'), **halves)


def showing(path, outputs):
    """A row of balls, each of which glows with one of a document's outputs. They share a material."""
    text = node("geompropvalue", "which", "float", geomprop=("string", 'value="which"'))
    chosen = "color3", 'value="0,0,0"'
    for n, output in enumerate(outputs):
        test = {"value1": ("float", 'nodename="which"'), "value2": ("float", f'value="{n - 0.5}"')}
        text += as_color(output, f"shown{n}")
        text += node(
            "ifgreater", f"chosen{n}", "color3", in1=("color3", f'nodename="shown{n}"'), in2=chosen, **test
        )
        chosen = "color3", f'nodename="chosen{n}"'
    text += node("gltf_pbr", "glow", "surfaceshader", emissive=chosen, base_color=("color3", 'value="0,0,0"'))
    text += node("surfacematerial", "row", "material", surfaceshader=("surfaceshader", 'nodename="glow"'))
    row = path.with_name("row.mtlx")
    row.write_text(f'<materialx version="1.39"><xi:include href="{path.name}"/>{text}</materialx>')
    material = osh.Material.load(row, root=path.anchor, material="row", shading="unlit")

    middle = OUTPUTS_PER_SHADER - 1
    scene, ball = (
        osh.Scene(camera=osh.Camera.orthographic((middle, 0, 9), (middle, 0, 0), height=2)),
        osh.Mesh.sphere(0.95),
    )
    for n in range(len(outputs)):
        numbered = ball.replace(attributes={"which": np.full(len(ball.positions), n)})
        scene.add(numbered, material, osh.transform((2 * n, 0, 0)))
    return scene


def judged(path, outputs, renderers):
    """Each output's name, with its picture if it draws, and with what is wrong if anything is."""
    names = [f"{path.name} {output.getNamePath()}" for output in outputs]
    try:
        picture, differences = drawn(showing(path, outputs), renderers)
    except osh.Error as error:
        if len(outputs) == 1:
            yield names[0], None, str(error).replace(str(path.parent), "")
        for half in (outputs[: len(outputs) // 2], outputs[len(outputs) // 2 :]) if outputs[1:] else ():
            yield from judged(path, half, renderers)
        return
    for n, name in enumerate(names):
        ball = np.s_[:, n * SIDE : (n + 1) * SIDE]
        most = differences[ball].max()
        yield name, picture[ball], f"The backends differ by {most}/255." if most > 1 else ""


@main.command(help="Every output of TestSuite/stdlib that is a pattern.")
@resources_argument
@click.argument("output")
@click.option("--only", default="*", help="The names of the files to take.")
def patterns(resources, output, only):
    options = {"size": (OUTPUTS_PER_SHADER * SIDE, SIDE), "antialias": 1, "tonemap": "none"}
    renderers, results = [osh.Renderer(backend, **options) for backend in BACKENDS], []
    warnings.simplefilter("ignore")  # Some images are missing on purpose.
    with tempfile.TemporaryDirectory() as scratch:
        suite = shutil.copytree(
            resources / "Materials/TestSuite/stdlib", Path(scratch, "stdlib"), copy_function=shutil.copyfile
        )
        for path in sorted(suite.rglob(f"{only}.mtlx")):
            path.parent.chmod(0o700)
            if not (link := path.with_name("resources")).exists():  # They name images from a search path.
                link.symlink_to(resources.absolute())
            document = read(path)
            scopes = [document, *(each for each in document.getNodeGraphs() if not each.hasNodeDefString())]
            outputs = [
                each for scope in scopes for each in scope.getOutputs() if each.getType() not in NOT_PATTERNS
            ]
            for first in range(0, len(outputs), OUTPUTS_PER_SHADER):
                for name, picture, fault in judged(
                    path, outputs[first : first + OUTPUTS_PER_SHADER], renderers
                ):
                    results.append((picture, fault))
                    click.echo(f"{name}: {fault}\n" * bool(fault), nl=False)
    sheet([Tile(picture, "") for picture, _ in results if picture is not None], 32).save(output)
    share = np.mean([not fault for _, fault in results])
    click.echo(f"{share:.1%} of {len(results)} outputs draw, and agree within 1/255.")
    raise SystemExit(bool(share < 0.9))


def frame_time(material):
    scene, renderer, times = on_sphere(material), osh.Renderer("vulkan", size=(1280, 720)), []
    for _ in range(12):
        start = time.perf_counter()
        renderer.render(scene)
        times.append(time.perf_counter() - start)
    return np.median(times[2:])


@main.command(help="First pictures with cold caches, and frames beside the same maps on openpbr.")
@resources_argument
def times(resources):
    for name in ("marble_solid", "brick_procedural", "wood_tiled", "brass_tiled"):
        path = resources / f"Materials/Examples/StandardSurface/standard_surface_{name}.mtlx"
        with tempfile.TemporaryDirectory() as cache:
            cold = os.environ | {"ONESHADE_CACHE": cache, "MESA_SHADER_CACHE_DISABLE": "true"}
            first = subprocess.check_output([sys.executable, "-c", FIRST_PICTURE, path, resources], env=cold)
        material = osh.Material.load(path, root=resources)
        click.echo(f"{name}: first picture {float(first)} s")
        images = [each for each in material.parameters.values() if isinstance(each, osh.Texture)]
        if images and material.type != "openpbr":
            uses = (
                "base_color",
                "specular_roughness",
                "geometry_normal",
                "base_weight",
                "specular_weight",
                "specular_color",
            )
            maps = {f"{use}_map": image for use, image in zip(uses, images, strict=False)}
            numbers = {
                key: value
                for key, value in material.parameters.items()
                if key.startswith("coat_") and "map" not in key
            }
            ratio = frame_time(material) / frame_time(osh.Material("openpbr", **maps, **numbers))
            click.echo(f"{name}: a frame takes {ratio:.2f} times that of its {len(maps)} maps on openpbr")


if __name__ == "__main__":
    main()
