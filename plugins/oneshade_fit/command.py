"""`oneshade fit`."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np

import oneshade as osh
from oneshade.cli import backend_option, open_scene, scene_options, take_render_options
from oneshade.errors import Error, printable, unknown
from oneshade.files import beside, check_output
from oneshade.pictures import Tile, save_still, sheet
from oneshade.shading import SEE_THROUGH
from oneshade_fit.targets import Brdf, Target, Views, compared
from oneshade_importers.scene_files import save

_ENDINGS = ("converged", "stalled", "interrupted")


class _Candidate(NamedTuple):
    label: str
    scene: osh.Scene
    wrt: list[tuple[Any, str]]


@click.command("fit")
@click.argument("target")
@click.option("--scene", "source", metavar="SCENE", help="What a folder's views show, with its lights.")
@click.option(
    "--material",
    "materials",
    multiple=True,
    metavar="TYPE[:KEY=VALUE,...]",
    help="A model to fit, and where it starts. Repeat it to rank several.  [default: the scene's, or pbr]",
)
@click.option(
    "--shading",
    "modes",
    multiple=True,
    metavar="MODE[:KEY=VALUE,...]",
    help="Its mode. Repeat it to rank several.",
)
@click.option(
    "-p",
    "--parameters",
    metavar="NAME,...",
    help="Numbers and maps to fit, or such as light.direction and environment.image.  "
    "[default: the numbers that every material of the type uses]",
)
@click.option(
    "--map-size",
    type=click.IntRange(1, 8192),
    default=256,
    show_default=True,
    help="Of a map that is fitted, if there is none yet.",
)
@click.option(
    "--steps", type=click.IntRange(1), default=300, show_default=True, help="The most, for each model."
)
@click.option("--loss", default="l2", show_default=True, help="For views: l2, or huber to discount outliers.")
@click.option("--antialias", type=int, help="As the views were rendered with.")
@click.option("--background", help="As the views were rendered with.")
@click.option("--exposure", type=float, help="As the photographs were taken with.")
@click.option("--tonemap", metavar="NAME", help="As the photographs were taken with.")
@click.option(
    "-o",
    "--output",
    metavar="FILE.toml",
    default="fit.toml",
    show_default=True,
    help="The best model's scene file. The sheet is a .png beside it.",
)
@backend_option
@scene_options
def command(
    target: str,
    source: str | None,
    materials: tuple[str, ...],
    modes: tuple[str, ...],
    parameters: str | None,
    map_size: int,
    steps: int,
    loss: str,
    output: str,
    backend: str | None,
    **arguments: Any,
) -> None:
    """Fit materials to TARGET: a measured file, a material, or a folder of views as `batch` writes.

    Those are .npz files, or pictures that a cameras.json lists. Only their opaque pixels count.
    """
    options, path = take_render_options(arguments), Path(output)
    if path.suffix.lower() != ".toml":
        raise Error(f"Cannot save {output}: the result is a scene file, whose name ends in .toml.")
    goal = _target(target, source, loss, options, arguments)
    names = [name.strip() for name in parameters.split(",")] if parameters else None
    candidates = [
        _candidate(goal, *model, names, map_size)
        for model in itertools.product(materials or [None], modes or [None])
    ]
    check_output(path)

    ranked = []
    for candidate in candidates:
        ranked.append((goal.fit(candidate.scene, candidate.wrt, steps=steps, backend=backend), candidate))
        if interrupted := ranked[-1][0].interrupted:
            break
    ranked.sort(key=lambda each: each[0].error)
    for result, candidate in ranked:
        click.echo("\n".join(map(printable, _report(result, candidate))))
    save(path, ranked[0][1].scene, goal.source, options)
    picture = beside(path, ".png")
    with osh.Renderer(backend, **options, outputs=["radiance", "color"]) as renderer:
        _save_sheet(picture, goal, ranked, renderer)
    saved = click.style("Saved", fg="green", bold=True)
    click.echo(f"{saved} {printable(path)} and {printable(picture)}")
    if interrupted:
        raise KeyboardInterrupt


def _target(
    text: str, source: str | None, loss: str, options: dict[str, Any], loading: dict[str, Any]
) -> Target:
    if not Path(text).is_dir():
        if source:
            raise Error(f"--scene goes with a folder of views, and {text} is not a folder.")
        return Brdf(osh.Material.parse(text))
    if not source:
        raise Error(f"Say with --scene what the views in {text} show.")
    return Views(Path(text), source, partial(open_scene, source, **loading), loss, options)


def _candidate(
    goal: Target, material: str | None, mode: str | None, names: list[str] | None, map_size: int
) -> _Candidate:
    """A scene with one model in it. Its maps that are to be fitted exist, and start flat."""
    scene = goal.scene()
    wrt = [pair for name in names or () if "." in name for pair in _of_lighting(goal, scene, name)]
    if material:
        scene.set_material(osh.Material.parse(material))
    for each in scene.materials:
        each.shading = osh.Shading.of(mode) or each.shading
        own = [*(each.shading.model.own_parameters if each.shading else ()), *each.model.own_parameters]
        known = {parameter.name: parameter for parameter in own}
        usual = [name for name, p in known.items() if p.numeric and not p.marks & {"Feature", *SEE_THROUGH}]
        for name in [name for name in names or usual if "." not in name]:
            if name not in known:
                raise unknown(f"parameter of '{each.type}':", name, known)
            if known[name].kind == "map" and getattr(each, name, 0) is None:
                texel = (0.5, 0.5, 1) if "Tangent" in known[name].marks else 0.5
                shape = (map_size, map_size, 1 if len(known[name].channels) == 1 else 3)
                flat: dict[str, Any] = {name: np.full(shape, texel, np.float32)}
                if known[name].channels and known[factor := name.removesuffix("_map")].high == 1:
                    flat[factor] = None  # Unset, a fraction gives way to its map.
                each.update(**flat)
            wrt.append((each, name))
    types = dict.fromkeys(each.type for each in scene.materials)
    return _Candidate(", ".join([material or "+".join(types), *filter(None, [mode])]), scene, wrt)


def _of_lighting(goal: Target, scene: osh.Scene, text: str) -> list[tuple[Any, str]]:
    """The pairs that `environment.NAME` means, or `light.NAME`: one for each light that has it."""
    kind, name = text.split(".", 1)
    lights = [light for light in scene.lights if name in light.names]
    owners = {"environment": [scene.environment] if scene.environment else [], "light": lights}
    if kind not in owners:
        raise unknown("owner of a parameter:", kind, owners)
    if isinstance(goal, Brdf) or not owners[kind]:
        raise Error(f"{text} needs a folder of views, and a --scene whose {kind} has {name}.")
    return [(owner, name) for owner in owners[kind]]


def _report(result: osh.FitResult, candidate: _Candidate) -> Iterator[str]:
    ending = next((each for each in _ENDINGS if getattr(result, each)), "out of steps")
    yield f"{result.error:7.2%} error  {candidate.label}  ({ending}, {len(result.losses)} steps)"
    for (owner, name), value in zip(candidate.wrt, result.values, strict=True):
        if value.ndim < 2:
            shown = " ".join(f"{x:.4g}" for x in value.flat)
        else:
            shown = f"{value.shape[1]}x{value.shape[0]}"
        label = owner.name if isinstance(owner, osh.Material) else type(owner).__name__
        yield f"{'':15}{label + '.' if label else ''}{name} = {shown}"


def _save_sheet(
    path: Path, goal: Target, ranked: Sequence[tuple[osh.FitResult, _Candidate]], renderer: osh.Renderer
) -> None:
    """The best model in each view, and the others in the first."""
    views = goal.views(renderer)
    tiles: list[Tile] = []
    for place, (result, candidate) in enumerate(ranked):
        for camera, picture in views[:1] if place else views:
            renderer.size = picture.shape[1::-1]
            frame = renderer.render(candidate.scene, camera)
            fitted = frame.radiance if picture.dtype.kind == "f" else frame.color
            tiles += compared(picture, fitted, f"{result.error:.1%}: {candidate.label}")
    save_still(path, sheet(tiles, 3))
