"""`oneshade compare`."""

import sys
from pathlib import Path
from typing import Any

import click

from oneshade.cli import (
    backend_option,
    material_option,
    open_scene,
    progress_bar,
    scene_options,
    take_render_options,
)
from oneshade.errors import Error, printable
from oneshade.files import atomic, check_output


@click.command("compare")
@click.argument("source", metavar="SCENE")
@material_option
@click.option("--shading", metavar="MODE[:KEY=VALUE,...]", help="One mode in place of each material's own.")
@click.option("--pipeline", metavar="NAME", help="The raster pipeline.  [default: chosen for the scene]")
@click.option("--size", metavar="WxH", help="[default: 320x180]")
@click.option("--samples", type=int, help="Paths per pixel, in each of two renders.  [default: 256]")
@click.option("--bounces", type=int, help="0 leaves out light between surfaces.  [default: 16]")
@click.option("--tolerance", type=click.FloatRange(0), metavar="PERCENT", help="Fail above this mean error.")
@click.option("-o", "--output", metavar="FILE.png", help="Save both pictures and their difference.")
@backend_option
@scene_options
def command(
    source: str,
    tolerance: float | None,
    output: str | None,
    backend: str | None,
    **arguments: Any,
) -> None:
    """Measure how far the rasteriser is from the path tracer on SCENE, away from edges."""
    import PIL.Image

    from oneshade_path.gap import measure_gap

    options = take_render_options(arguments)
    if output and Path(output).suffix.lower() != ".png":
        raise Error(f"Cannot save {output}: the comparison is a .png.")
    scene = open_scene(source, **arguments)
    if output:
        check_output(output)
    with progress_bar() as bar:
        line = bar.add_task("Tracing")
        options["progress"] = lambda done, total: bar.update(line, completed=done, total=total)
        gap = measure_gap(scene, backend, **options)

    click.echo(f"The rasteriser against the path tracer, over {gap.judged.sum():,} pixels away from edges:")
    click.echo(f"  bias        {gap.bias:+8.2%}")
    click.echo(f"  mean error  {gap.mean:8.2%}   (noise alone would give {gap.noise:.2%})")
    click.echo(f"  worst 1%    {gap.tail:8.2%}   or more")
    if output:
        with atomic(output) as scratch:
            PIL.Image.fromarray(gap.picture()).save(scratch, "png")
        click.echo(f"Saved {printable(output)}: raster, path, and the error from black to white at 25%.")
    if tolerance is not None and not gap.mean <= tolerance / 100:
        click.echo(f"{click.style('Failed', fg='red', bold=True)}: the mean error is over {tolerance:g}%.")
        sys.exit(1)
