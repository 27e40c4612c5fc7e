"""`oneshade compile`."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from oneshade import inputs, registry
from oneshade.errors import Error, printable, unknown
from oneshade.export import LANGUAGES, PREFIX, SUFFIXES, export, export_function
from oneshade.files import check_output, write
from oneshade.options import one_of, parse_named
from oneshade.scene import Image, Material, Shading
from oneshade.scene.material_files import file_named

_SUFFIXES = SUFFIXES | {language: f".{language}" for language in LANGUAGES}
_LIGHTS = 8


@click.command()
@click.argument("model", metavar="MODEL[:KEY=VALUE,...]", default="pbr")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="[default: MODEL.wgsl]")
@click.option(
    "--target",
    type=click.Choice(list(_SUFFIXES), case_sensitive=False),
    help="[default: by the output's suffix]",
)
@click.option("--function", is_flag=True, help="Write the BRDF alone, as a function for your own shaders.")
@click.option("--prefix", help=f"What starts each name that a function declares.  [default: {PREFIX}]")
@click.option("--shading", metavar="MODE[:KEY=VALUE,...]", help="A mode in place of the material's own.")
@click.option(
    "--map", "maps", metavar="NAME", multiple=True, help="A map that the engine will supply. Repeatable."
)
@click.option("--lights", type=int, help=f"The most lights that a draw can have.  [default: {_LIGHTS}]")
@click.option("--all-features", is_flag=True, help="Keep features that are off, such as clearcoat, as data.")
@click.option("--backend", help="The device that integrates an albedo table, if one is needed.")
def command(
    model: str,
    output: Path | None,
    target: str | None,
    function: bool,
    prefix: str | None,
    shading: str | None,
    maps: tuple[str, ...],
    lights: int | None,
    all_features: bool,
    backend: str | None,
) -> None:
    """Write a material or shading mode for another engine.

    By default it is a vertex and a fragment shader, with a JSON file that gives their bindings, layouts and
    parameters. With --function it is the BRDF alone, with a struct of its parameters.
    """
    material, mode = _model(model, shading)
    output = output or Path(parse_named(model)[0] + _SUFFIXES[target or "wgsl"])
    target = _target(output, target, function)
    common: dict[str, Any] = {"name": output.stem, "specialize": not all_features, "backend": backend}
    material, mode = _with_maps(material, mode, maps)
    if function:
        if lights is not None:
            raise Error("A function has no --lights. Your shader calls it for each light.")
        files = export_function(material, target, mode, prefix=PREFIX if prefix is None else prefix, **common)
        _write(output, {output.name + name[len(output.name) :]: data for name, data in files.items()})
        return
    if prefix is not None:
        raise Error("--prefix goes with --function.")
    if printable(output.name) != output.name:
        raise Error(f"The name {output.name} goes into a JSON file, so it must be printable Unicode.")
    description = _description_path(output, target)
    most = _LIGHTS if lights is None else lights
    _write(output, export(material, target, mode, data_name=description.stem, lights=most, **common))


def _model(model: str, shading: str | None) -> tuple[Material, Shading | None]:
    """A material under its own mode or `shading`, or else a mode on the standard material."""
    name, _ = parse_named(model)
    if name in registry.materials or file_named(model):
        return Material.parse(model), Shading.of(shading)
    if name not in registry.shading_modes:
        raise registry.missing("material or mode", name, list({*registry.materials, *registry.shading_modes}))
    if shading:
        raise Error(f"'{name}' is a shading mode already. With --shading, name a material.")
    return Material(), Shading.of(model)


def _target(output: Path, asked: str | None, function: bool) -> str:
    target = {suffix: each for each, suffix in _SUFFIXES.items()}.get(output.suffix.lower())
    if target is None:
        raise unknown("shader suffix", output.suffix, _SUFFIXES.values())
    if asked not in (None, target):
        raise Error(f"--target {asked} writes a {_SUFFIXES[asked or '']} file, but the output is {output}.")
    if target not in (LANGUAGES if function else SUFFIXES):
        raise Error(f"A {output.suffix} file is written only {'without' if function else 'with'} --function.")
    return target


def _write(output: Path, files: dict[str, bytes]) -> None:
    """Put files beside `output`. One that holds its content already has nothing to lose."""
    paths = {output.with_name(name): content for name, content in files.items()}
    changed = [path for path, content in paths.items() if _content(path) != content]
    for path in changed:  # Or a refusal would leave a mixed set.
        check_output(path)
    for path, content in paths.items():
        write(path, content, update=path not in changed)
        click.echo(printable(path))


def _content(path: Path) -> bytes:
    with suppress(OSError, ValueError), inputs.unwatched():
        return path.read_bytes() if path.is_file() else b""
    return b""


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
        found = json.loads(_content(path))
    except (ValueError, RecursionError):
        return False
    return isinstance(found, dict) and found.get("target") == target and "vertex_inputs" in found


def _with_maps(
    material: Material, mode: Shading | None, maps: tuple[str, ...]
) -> tuple[Material, Shading | None]:
    """Give each map a stand-in image, named after it, so that the shader samples it."""
    of_mode = mode.model.parameters if mode else {}
    valid = {p.name: p for p in (*material.model.parameters.values(), *of_mode.values()) if p.kind == "map"}
    for name in (one_of("map", each, valid) for each in maps):
        texel = (1.0, 1.0, 1.0)
        if "Tangent" in valid[name].marks and not valid[name].channels:  # A direction that turns nothing.
            texel = (0.5, 0.5, 1.0) if "Normals" in valid[name].marks else (1.0, 0.5, 1.0)
        image = {name: Image([[texel]], name)}
        if mode and name in of_mode:
            mode = Shading(mode.name, **mode.options | image)
        else:
            material = material.copy(**image)
    return material, mode
