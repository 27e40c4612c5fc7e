"""The path tracer's measured accuracy, and the rasteriser's against it.

python benchmarks/path_accuracy.py furnace | direct | environment | denoise
python benchmarks/path_accuracy.py fidelity ASSETS/fidelity/scenarios.json
"""

import statistics
import warnings
from pathlib import Path

import click
import numpy as np
from fidelity import difference, scenarios
from path_scenes import SCENES

import oneshade as osh
from oneshade_path.gap import measure_gap

PHYSICAL_MODES = (
    "cook_torrance",
    "cook_torrance:distribution=beckmann",
    "cook_torrance:fresnel=dielectric,multiscatter=turquin,diffuse=eon",
    "lambert",
    "phong",
    "blinn_phong",
    "ashikhmin_shirley",
)


def ball(material, **scene):
    scene = osh.Scene(camera=osh.Camera.look_at((0, 1, 4), yfov=30), **scene)
    scene.add(osh.Mesh.sphere(), material)
    return scene


def bowl():
    """The lower two thirds of a sphere, open at the top."""
    sphere = osh.Mesh.sphere()
    return sphere.replace(indices=sphere.indices[sphere.positions[sphere.indices, 1].max(1) < 0.35])


def table(*headings):
    click.echo(f"| {' | '.join(headings)} |\n| --- {'| ---: ' * (len(headings) - 1)}|")


@click.group(help=__doc__.partition("\n")[0])
def main():
    pass


@main.command()
@click.option("--samples", default=64, show_default=True)
def furnace(samples):
    """The mean radiance of white objects in white light."""
    roughnesses, material = (0, 0.3, 0.6, 1), osh.Material(double_sided=True)
    table("Shape, metallic", *(f"Roughness {each}" for each in roughnesses))
    options = {"size": (32, 32), "samples": samples, "bounces": 1000, "outputs": "radiance"}
    with osh.Renderer(pipeline="path", **options) as renderer:
        for name, mesh in (("sphere", osh.Mesh.sphere()), ("bowl", bowl())):
            scene = osh.Scene(camera=osh.Camera.look_at((0, 3.5, 2), yfov=30))
            scene.environment = osh.Environment.uniform(1)
            scene.add(mesh, material)
            for metallic in (0, 0.5, 1):
                means = []
                for roughness in roughnesses:
                    material.update(metallic=metallic, roughness=roughness)
                    frame = renderer.render(scene)
                    means.append(f"{frame.radiance.mean() / frame.alpha.mean():.4f}")
                click.echo(f"| {name}, {metallic} | {' | '.join(means)} |")


@main.command()
def direct():
    """The gap under a point, a spot and a directional light."""
    lights = [
        osh.PointLight((2, 2, 3), (1, 0.8, 0.6), 20, range=9),
        osh.SpotLight((-2, 0, 3), (0.5, 0, -0.8), (0.5, 0.7, 1), 20, inner_angle=5, outer_angle=25),
        osh.DirectionalLight((0, 1, -0.3)),
    ]
    scene = ball(osh.Material(base_color=(0.8, 0.4, 0.2), metallic=0.4, roughness=0.4), lights=lights)
    table("Mode", "Mean error", "Worst pixel")
    for mode in PHYSICAL_MODES:
        gap = measure_gap(scene, size=(96, 96), samples=1, bounces=0, shading=mode)
        click.echo(f"| `{mode}` | {gap.mean:.3%} | {gap.errors.max():.2%} |")


@main.command()
@click.argument("images", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--samples", default=256, show_default=True)
def environment(images, samples):
    """The gap on a sphere, in the studio and under each of IMAGES."""
    table("Environment, material", "Bias", "Mean error", "Worst 1%", "Noise")
    skies = {"studio": osh.Environment.studio()} | {path.stem: osh.Environment.load(path) for path in images}
    for name, sky in skies.items():
        for kind, metallic, color in (("paint", 0, (0.7, 0.1, 0.1)), ("gold", 1, (1, 0.77, 0.34))):
            for roughness in (0.15, 0.5, 1):
                material = osh.Material(base_color=color, metallic=metallic, roughness=roughness)
                gap = measure_gap(ball(material, environment=sky), size=(40, 40), samples=samples)
                figures = f"{gap.bias:+.1%} | {gap.mean:.1%} | {gap.tail:.0%} | {gap.noise:.1%}"
                click.echo(f"| {name}, {kind} at roughness {roughness} | {figures} |")


@main.command()
@click.argument("models", nargs=-1)
def denoise(models):
    """The error at 4 samples, against 128 with another seed."""
    table("Scene", "RMS levels of 255", "denoised", "Relative RMS radiance", "denoised")
    options = {
        "size": (128, 128),
        "bounces": 6,
        "outputs": ("color", "radiance"),
        "background": "environment",
    }
    for name in ("cornell", "model", *models):
        scene = SCENES[name]() if name in SCENES else osh.load(name)
        with osh.Renderer(pipeline="path", samples=128, **options) as renderer:
            truth, levels, relative = renderer.render(scene), [], []
            for passes in ([], ["denoise"]):
                renderer.configure(samples=4, seed=5, passes=passes)
                frame = renderer.render(scene)
                levels.append(np.mean((frame.color[..., :3] - truth.color[..., :3].astype(float)) ** 2))
                relative.append(np.mean((frame.radiance - truth.radiance) ** 2 / (truth.radiance**2 + 0.01)))
        figures = [f"{each**0.5:.1f}" for each in levels] + [f"{each**0.5:.3f}" for each in relative]
        click.echo(f"| {Path(name).stem} | {' | '.join(figures)} |")


def sparse_picture(renderer, scene, stride):
    """Every `stride`th pixel of the picture, each the mean of four points that are tone mapped apart."""
    size = scene.options["size"]
    intrinsics, pose = scene.camera.to_opencv(size)
    scene.options["size"] = small = tuple(side // stride for side in size)
    pictures = []
    for seed, (x, y) in enumerate([(-3 / 8, -1 / 8), (1 / 8, -3 / 8), (3 / 8, 1 / 8), (-1 / 8, 3 / 8)]):
        shrink = np.array([[1, 0, -x - stride // 2], [0, 1, -y - stride // 2], [0, 0, stride]]) / stride
        renderer.seed = seed
        pictures.append(
            renderer.render(scene, osh.Camera.from_opencv(shrink @ intrinsics, pose, small)).color
        )
    return np.mean(pictures, 0).round().astype(np.uint8)


@main.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
@click.option("--stride", default=11, show_default=True, help="Score every so many pixels, across and down.")
@click.option("--samples", default=256, show_default=True)
def fidelity(file, stride, samples):
    """The mean difference from Blender Cycles, beside two rasterisers' on the same pixels."""
    warnings.simplefilter("ignore", osh.OneshadeWarning)
    others = ("blender-cycles", "gltf-sample-viewer", "filament")
    table("Scenario", "oneshade", *others[1:])
    scores = []
    with osh.Renderer(pipeline="path", samples=samples // 4, antialias=1) as renderer:
        for scenario in scenarios(file):
            if "note" in scenario.entry["goldens"]["blender-cycles"]:  # It is marked as faulty.
                continue
            ours = sparse_picture(renderer, scenario.scene(), stride)
            same = tuple(slice(stride // 2, side * stride, stride) for side in ours.shape[:2])
            cycles, *peers = (scenario.picture(name)[same] for name in others)
            scores.append([difference(each, cycles) for each in (ours, *peers)])
            click.echo(f"| {scenario.name} | {' | '.join(f'{score:.1f}' for score in scores[-1])} |")
    medians = (f"{statistics.median(column):.1f}" for column in zip(*scores, strict=True))
    click.echo(f"| **Median** | {' | '.join(medians)} |")


if __name__ == "__main__":
    main()
