"""The path tracer beside Mitsuba 3's LLVM variant, which is installed into build/peers if it is missing.

    python benchmarks/path.py agreement     # Do the pictures differ by more than noise?
    python benchmarks/path.py speed         # CPU time to equal error.
    python benchmarks/path.py build         # CPU time to take in a scene, and to follow an edit of it.

Both draw the same triangles and BRDFs to the same depth. The time to a given error is taken as the CPU time
of one picture, without compiling, times the variance between seeds relative to each pixel's brightness.
"""

import ctypes.util
import importlib.util
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np
import trimesh
from path_scenes import SCENES, knot, matte

import oneshade as osh

HERE = Path(__file__).parent
PEER = HERE.parent / "build" / "peers" / "mitsuba"
BOUNCES = 6  # Mitsuba's max_depth of 8.
SAMPLERS = ("independent", "multijitter", "ldsampler")


def peer_python():
    if importlib.util.find_spec("mitsuba"):
        return sys.executable
    if not (PEER / "installed").exists():
        click.echo(f"Installing mitsuba into {PEER}", err=True)
        subprocess.run([sys.executable, "-m", "venv", "--clear", PEER], check=True)
        subprocess.run(
            [PEER / "bin/python", "-m", "pip", "install", "--quiet", "mitsuba", "numpy"], check=True
        )
        (PEER / "installed").touch()
    return PEER / "bin/python"


def exported(folder, scene):
    """Write the scene's meshes and environment, and return what Mitsuba needs to know of it."""
    items, parts = scene.items(), []
    for index, world in enumerate(items.poses().world):
        mesh, material = items.meshes[items.mesh[index]], items.materials[items.material[index]]
        placed = trimesh.Trimesh(
            mesh.positions @ world[:3, :3].T + world[:3, 3],
            mesh.indices,
            vertex_normals=mesh.normals @ world[:3, :3].T,
            process=False,
        )
        placed.export(folder / f"{index}.ply", vertex_normal=True)
        names = ("eta", "k", "roughness") if material.type == "conductor" else ()
        names += ("ior", "roughness") if material.parameters.get("thickness") else ()
        part = {name: getattr(material, name) for name in names} or {"color": material.base_color}
        glow = np.multiply(material.emissive, material.emissive_strength).tolist()
        flat = np.allclose(placed.vertex_normals[mesh.indices[:, 0]], placed.face_normals, atol=1e-5)
        parts.append(part | {"file": f"{index}.ply", "glow": glow, "flat": bool(flat)})
    pixels = scene.environment.image.pixels[..., :3] * np.float32(scene.environment.intensity)
    np.save(folder / "environment.npy", pixels)
    return {
        "parts": parts,
        "environment": "environment.npy" if pixels.any() else None,
        "pose": scene.camera.pose.tolist(),
        "yfov": math.degrees(2 * math.atan(1 / scene.camera.lens.scale_y)),
    }


def theirs(scene, side, samples, seeds, samplers):
    """For each sampler, Mitsuba's images and the least CPU seconds that one took."""
    libraries = (ctypes.util.find_library(f"LLVM-{version}") for version in range(22, 13, -1))
    variables = {"DRJIT_LIBLLVM_PATH": next(filter(None, libraries), "")} | dict(os.environ)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        job = {"side": side, "samples": samples, "seeds": seeds, "samplers": samplers, "bounces": BOUNCES}
        (folder / "job.json").write_text(json.dumps(job | exported(folder, scene)))
        subprocess.run([peer_python(), HERE / "path_mitsuba.py", folder], check=True, env=variables)
        with np.load(folder / "results.npz") as results:
            return {each: (results[f"{each} images"], results[f"{each} seconds"].min()) for each in samplers}


def ours(scene, side, samples, seeds, backend):
    options = {"size": (side, side), "bounces": BOUNCES, "outputs": "radiance", "background": "environment"}
    with osh.Renderer(backend, pipeline="path", samples=1, **options) as renderer:
        renderer.render(scene)  # It compiles.
        images, seconds = [], []
        for seed in range(seeds):
            renderer.configure(samples=samples, seed=seed)
            started = time.process_time()
            images.append(renderer.render(scene).radiance)
            seconds.append(time.process_time() - started)
    return np.array(images), min(seconds)


def error(images, level):
    """The root mean square of the noise, relative to the picture `level`, from how images differ by seed."""
    return math.sqrt((images.var(0, ddof=1) / (level**2 + 0.01)).mean())


def blocks(images):
    count, side = images.shape[:2]
    return images.reshape(count, side // 8, 8, side // 8, 8, 3).mean((2, 4, 5), dtype=float)


@click.group(help=__doc__.partition("\n")[0])
def main():
    pass


names_argument = click.argument("names", nargs=-1, type=click.Choice(list(SCENES)))


@main.command()
@names_argument
@click.option("--backend")
@click.option("--side", default=64, show_default=True)
@click.option("--samples", default=64, show_default=True)
@click.option("--seeds", default=12, show_default=True)
def agreement(names, backend, side, samples, seeds):
    """Compare mean radiance, and blocks of 8x8 pixels in units of their standard error."""
    click.echo("| Scene | Mean over Mitsuba's | RMS z | Largest z | Error falls as samples^ |")
    click.echo("| --- | ---: | ---: | ---: | ---: |")
    for name in names or SCENES:
        scene = SCENES[name]()
        own = ours(scene, side, samples, seeds, backend)[0]
        other = theirs(scene, side, samples, seeds, ["independent"])["independent"][0]
        a, b = blocks(own), blocks(other)
        # Where there is no noise, as in a smooth sky, 0.01% stands in for it.
        spread = np.sqrt((a.var(0, ddof=1) + b.var(0, ddof=1)) / seeds) + 1e-4 * b.mean(0)
        z = (a.mean(0) - b.mean(0))[spread > 0] / spread[spread > 0]
        few = ours(scene, side, samples // 16, seeds, backend)[0]
        slope = math.log(error(own, other.mean(0)) / error(few, other.mean(0)), 16)
        figures = (
            f"{a.mean() / b.mean():.4f} | {np.sqrt((z**2).mean()):.2f} | {abs(z).max():.1f} | {slope:.2f}"
        )
        click.echo(f"| {name} | {figures} |")


@main.command()
@names_argument
@click.option("--backend")
@click.option("--side", default=128, show_default=True)
@click.option("--samples", default=64, show_default=True)
@click.option("--seeds", default=3, show_default=True)
def speed(names, backend, side, samples, seeds):
    """Time both at equal samples. A ratio above 1 means that oneshade reaches a given error sooner."""
    click.echo("| Scene | Renderer | CPU µs a path | Error | Time to equal error, over oneshade's |")
    click.echo("| --- | --- | ---: | ---: | ---: |")
    leads = {}
    for name in names or ("cornell", "model"):
        scene = SCENES[name]()
        results = {"oneshade": ours(scene, side, samples, seeds, backend)}
        results |= {f"Mitsuba, {k}": v for k, v in theirs(scene, side, samples, seeds, SAMPLERS).items()}
        level = np.mean([images for images, _ in results.values()], (0, 1))
        costs = {who: seconds * error(images, level) ** 2 for who, (images, seconds) in results.items()}
        for who, (images, seconds) in results.items():
            each = 1e6 * seconds / (side * side * samples)
            ratio = costs[who] / costs["oneshade"]
            click.echo(f"| {name} | {who} | {each:.2f} | {error(images, level):.4f} | {ratio:.2f} |")
        leads[name] = min(cost for who, cost in costs.items() if who != "oneshade") / costs["oneshade"]
    click.echo(f"\nAgainst Mitsuba's best sampler: {', '.join(f'{k} {v:.2f}x' for k, v in leads.items())}")


def crowd(meshes):
    """Knots in a cube of 10 x 10 x 10."""
    scene = osh.Scene(camera=osh.Camera.look_at((40, 40, 200), (40, 40, 40)))
    scene.environment, paint = osh.Environment.uniform(1), matte(0.5)
    for mesh, cell in zip(meshes, np.ndindex(10, 10, 10), strict=False):
        scene.add(mesh, paint, osh.transform(np.multiply(cell, 8)))
    return scene


@main.command()
@click.option("--backend")
def build(backend):
    """Time small pictures, which are nearly all building and uploading, after each of three changes."""
    scenes = {
        "One mesh of 100,000 triangles": lambda: [knot(1000, 50)],
        "One mesh of 1,000,000": lambda: [knot(10_000, 50)],
        "1,000 meshes of 1,000": lambda: [knot(50, 10) for _ in range(1000)],
        "1,000 instances of 100,000": lambda: [knot(1000, 50)] * 1000,
    }
    click.echo("| Scene | CPU seconds to build | to move one object | to deform it |")
    click.echo("| --- | ---: | ---: | ---: |")
    with osh.Renderer(backend, pipeline="path", size=(16, 16), samples=1) as renderer:

        def timed(scene):
            started = time.process_time()
            renderer.render(scene)
            return time.process_time() - started

        def changes(scene):
            node, seconds = scene.nodes[0], [timed(scene)]
            node.transform = osh.transform(rotation=(0, 30, 0))
            seconds.append(timed(scene))
            rest = node.mesh
            for swelling in (0.01, 0.02):  # The first makes it a mesh that deforms.
                node.mesh = rest.deformed("morph", offsets=rest.normals[None], weights=[(swelling, 0)])
                last = timed(scene)
            return *seconds, last

        for meshes in ([knot(50, 10)], [knot(50, 10)] * 100):  # They compile.
            changes(crowd(meshes))
        for name, meshes in scenes.items():
            click.echo(f"| {name} | {' | '.join(f'{each:.2f}' for each in changes(crowd(meshes())))} |")


if __name__ == "__main__":
    main()
