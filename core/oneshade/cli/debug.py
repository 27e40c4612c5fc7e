"""`oneshade debug`."""

import sys
from typing import Any

import click
import msgspec

from oneshade.cli.arguments import (
    backend_option,
    material_option,
    open_scene,
    render_options,
    scene_options,
    take_render_options,
)
from oneshade.errors import printable
from oneshade.options import parse_value


@click.command("debug")
@click.argument("source", metavar="SCENE")
@click.option("--pixel", metavar="X,Y", help="Only this pixel, from the top left, and how it is shaded.")
@click.option("--json", "as_json", is_flag=True, help="Print the messages as JSON.")
@backend_option
@render_options
@material_option
@scene_options
def command(source: str, pixel: str | None, as_json: bool, backend: str | None, **arguments: Any) -> None:
    """Draw SCENE as a debug build, and show what its shaders print.

    Exits with 1 on a failed assertion, or on an undefined result, which only vulkan looks for.
    """
    from oneshade.render import Renderer

    options = take_render_options(arguments)
    scene = open_scene(source, **arguments)
    with Renderer(backend, **options) as renderer:
        messages = renderer.debug(scene, None, pixel and parse_value(pixel), explain=pixel is not None)
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(messages)))
    else:
        for message in messages.folded():
            click.secho(printable(message), fg="red" if message.is_fault else None)
    click.echo(messages.verdict, err=True)
    sys.exit(1 if any(message.is_fault for message in messages) else 0)
