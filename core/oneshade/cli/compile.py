"""`oneshade compile`."""

import json
import os
from pathlib import Path

import click
import numpy as np

from oneshade.errors import Error, printable, unknown
from oneshade.export import SUFFIXES, export
from oneshade.files import atomic, check_output
from oneshade.scene import Image, Material, Shading


@click.command()
@click.argument("material", metavar="MATERIAL[:KEY=VALUE,...]", default="pbr")
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="[default: MATERIAL.wgsl]"
)
@click.option("--target", type=click.Choice(list(SUFFIXES)), help="[default: by the output's suffix]")
@click.option("--shading", metavar="MODE[:KEY=VALUE,...]", help="A mode in place of the material's own.")
@click.option(
    "--map", "maps", metavar="NAME", multiple=True, help="A map that the engine will bind. Repeatable."
)
@click.option("--lights", default=8, show_default=True, help="The most lights that a draw can have.")
@click.option("--all-features", is_flag=True, help="Keep features that are off, such as clearcoat, as data.")
@click.option("--backend", help="The device that integrates an albedo table, if one is needed.")
def command(
    material: str,
    output: Path | None,
    target: str | None,
    shading: str | None,
    maps: tuple[str, ...],
    lights: int,
    all_features: bool,
    backend: str | None,
) -> None:
    """Write a material and mode as a vertex and a fragment shader for another engine.

    A JSON file beside the code gives its bindings, layouts, parameters and their values.
    """
    given = Material.parse(material)
    output = output or Path(given.type + SUFFIXES[target or "wgsl"])
    by_suffix = {suffix: each for each, suffix in SUFFIXES.items()}.get(output.suffix.lower())
    if by_suffix is None:
        raise unknown("shader suffix", output.suffix, SUFFIXES.values())
    if target not in (None, by_suffix):
        raise Error(f"--target {target} writes a {SUFFIXES[target or '']} file, but the output is {output}.")

    if printable(output.name) != output.name:
        raise Error(f"The name {output.name} goes into a JSON file, so it must be printable Unicode.")

    description = _description_path(output, by_suffix)
    chosen, mode = _with_maps(given, Shading.of(shading), maps)
    files = export(
        chosen,
        by_suffix,
        mode,
        name=output.stem,
        data_name=description.stem,
        lights=lights,
        specialize=not all_features,
        backend=backend,
    )
    for file in files.keys() - {description.name}:  # Or a refusal would leave a mixed set.
        check_output(output.with_name(file))
    for file, content in files.items():
        with atomic(output.with_name(file), update=file == description.name) as scratch:
            scratch.write_bytes(content)
        click.echo(printable(output.with_name(file)))


def _description_path(output: Path, target: str) -> Path:
    """`NAME.json`, unless that is another target's or the user's own: then as in `NAME.hlsl.json`."""
    usual, apart = output.with_suffix(".json"), output.with_name(f"{output.name}.json")
    for path in (apart, usual):
        if _describes(path, target):
            return path
    for path in (usual, apart):
        if not os.path.lexists(path):
            return path
    raise Error(f"Both {usual} and {apart} hold something else. Choose another output.")


def _describes(path: Path, target: str) -> bool:
    """Whether a file is a description that this command wrote for `target`."""
    try:
        found = path.is_file() and json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return False
    return isinstance(found, dict) and found.get("target") == target and "vertex_inputs" in found


def _with_maps(
    material: Material, mode: Shading | None, maps: tuple[str, ...]
) -> tuple[Material, Shading | None]:
    """Give each map a stand-in image, named after it, so that the shader samples it."""
    of_mode = mode.model.parameters if mode else {}
    valid = [p.name for p in (*material.model.parameters.values(), *of_mode.values()) if p.kind == "map"]
    for name in maps:
        if name not in valid:
            raise unknown("map", name, valid)
        image = {name: Image(np.ones((1, 1, 3)), name)}
        if mode and name in of_mode:
            mode = Shading(mode.name, **mode.options | image)
        else:
            material = material.copy(**image)
    return material, mode
