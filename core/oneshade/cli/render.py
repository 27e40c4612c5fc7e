"""`oneshade render`."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator
from pathlib import Path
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
from oneshade.errors import printable
from oneshade.files import check_output
from oneshade.plumbing.terminal import progress_bar


@click.command("render")
@click.argument("source", metavar="SCENE")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    default="out.png",
    show_default=True,
    help=".png, .jpg, .webp, .exr or .npz.",
)
@click.option(
    "--frames",
    type=click.IntRange(1, 100_000),
    metavar="N",
    help="The whole animation, as a .webp, .gif or .png, or as files named like walk_####.png.",
)
@backend_option
@render_options
@material_option
@scene_options
def command(source: str, output: str, frames: int | None, backend: str | None, **arguments: Any) -> None:
    """Render SCENE: a model, a scene file, or the name of a built-in scene."""
    from oneshade_slang import warm_up_if_cold

    warm_up_if_cold()  # It then loads while NumPy and the model do.
    from oneshade.render import Interrupted, Renderer
    from oneshade.render.frame import outputs_for

    started = time.perf_counter()
    options = take_render_options(arguments)
    if frames:
        from oneshade.cli.frames import render_frames

        return _report(*render_frames(source, Path(output), frames, backend, options, **arguments), started)
    outputs_for(output, options.get("outputs", ()))  # A wrong name fails before any work.
    scene = open_scene(source, **arguments)
    check_output(output)
    options["outputs"] = outputs_for(output, options.get("outputs", ()), scene.options.get("outputs", ()))
    with Renderer(backend, **options) as renderer:
        stopped = None
        try:
            with _progress_bar() as renderer.progress:
                frame = renderer.render(scene)
        except Interrupted as interrupted:
            frame, stopped = interrupted.frame, interrupted
        frame.save(output)
        how = f"{frame.size[0]}x{frame.size[1]}, {renderer.backend} on {renderer.adapter.name}"
    _report(str(Path(output)), how, started)
    if stopped:
        click.echo(f"Stopped early, with {stopped.share:.0%} of the samples.", err=True)
        raise stopped


def _report(made: str, how: str, started: float) -> None:
    saved = click.style("Saved", fg="green", bold=True)
    click.echo(f"{saved} {printable(made)} ({how}, {time.perf_counter() - started:.1f} s)")


@contextlib.contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    """A `progress` function. Its bar appears on a terminal when it is first called."""
    with contextlib.ExitStack() as stack:

        @functools.cache
        def updater() -> Callable[..., None]:
            bar = stack.enter_context(progress_bar())
            return functools.partial(bar.update, bar.add_task("Rendering (Ctrl-C saves)"))

        yield lambda done, total: updater()(completed=done, total=total)
