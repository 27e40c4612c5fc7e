"""`oneshade publish`."""

from typing import Any

import click

from oneshade.cli.arguments import (
    backend_option,
    material_option,
    open_scene,
    render_options,
    scene_options,
    take_render_options,
)
from oneshade.errors import Error, printable


@click.command("publish")
@click.argument("source", metavar="SCENE")
@click.option("-o", "--output", metavar="FILE", default="out.html", show_default=True, help="An .html file.")
@click.option("--frames", hidden=True)
@backend_option
@render_options
@material_option
@scene_options
def command(source: str, output: str, frames: str | None, backend: str | None, **arguments: Any) -> None:
    """Write SCENE as one HTML file, which draws it with WebGPU and checks its first picture."""
    from oneshade.publishing import NO_CLIPS, publish

    if frames:
        raise Error(f"{NO_CLIPS}, with --time in place of --frames.")
    options = take_render_options(arguments)
    page = publish(open_scene(source, **arguments), output, backend=backend, **options)
    saved, megabytes = click.style("Saved", fg="green", bold=True), page.path.stat().st_size / 1e6
    click.echo(f"{saved} {printable(str(page.path))} ({megabytes:.2f} MB)")
    for need, names in page.left_out.items():
        click.echo(f"No slider where it would need {need}: {', '.join(names)}")
