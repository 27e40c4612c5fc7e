"""`oneshade lab`, `ab`, `sweep` and `turntable`."""

import importlib.util
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

import click

from oneshade import pictures
from oneshade.cli import (
    backend_option,
    material_option,
    open_scene,
    progress_bar,
    render_options,
    scene_options,
    take_render_options,
)
from oneshade.errors import Error, printable
from oneshade.scene import positive
from oneshade_lab import variations
from oneshade_lab.documents import Document, EditedScene
from oneshade_lab.picking import Picker
from oneshade_lab.setups import RenderSetup

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

_only_option = click.option(
    "--only",
    metavar="NAME",
    help="The material that parameters go to.  [default: all that have them]",
)


def _setup_options(command: F) -> F:
    return backend_option(render_options(scene_options(material_option(command))))


def _output_option(default: str, kinds: str) -> Callable[[F], F]:
    path = click.Path(dir_okay=False, path_type=Path)
    return click.option("-o", "--output", type=path, default=default, show_default=True, help=kinds)


@click.command("lab")
@click.argument("source", metavar="[SCENE]", default="sphere")
@click.option("--port", type=click.IntRange(0, 65535), default=8770, show_default=True, help="0 for any.")
@click.option("--open", "launch", is_flag=True, help="Open the page in this machine's browser.")
@click.option(
    "--save-to",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    help="The folder for pictures and scene files.  [default: this one]",
)
@_setup_options
def lab(source: str, port: int, launch: bool, save_to: Path, **arguments: Any) -> None:
    """Show SCENE live in a browser, with sliders for its materials. The picture fills the window unless
    it is given a --size."""
    if not importlib.util.find_spec("websockets"):
        raise Error("The lab needs its extra. Run: pip install 'oneshade[lab]'")
    from oneshade_lab.loop import EventLoop
    from oneshade_lab.server import Server

    with suppress(KeyboardInterrupt), closing(Server(port)) as server:
        setup = _setup(source, arguments)
        with closing(EventLoop(setup, server, save_to)) as loop:
            click.echo(f"The lab is at {click.style(server.url, fg='cyan', bold=True)}")
            click.echo(f"From another machine, first: ssh -L {server.port}:127.0.0.1:{server.port} HOST")
            click.echo("Ctrl-C stops it.")
            if launch:
                click.launch(server.url)
            loop.run()
    click.echo("\nStopped.")


@click.command("ab")
@click.argument("source", metavar="SCENE")
@click.argument("a")
@click.argument("b")
@_output_option("ab.png", ".png, .jpg or .webp.")
@click.option("--gain", default=4.0, show_default=True, help="What the difference is multiplied by.")
@_only_option
@_setup_options
def ab(source: str, a: str, b: str, output: Path, gain: float, only: str | None, **arguments: Any) -> None:
    """Draw SCENE under the settings A and B, beside their difference. Each is 640x360 by default.

    Settings are KEY=VALUE,... A key is backend, a render option, a term's role, or a parameter of a material
    or mode: oneshade ab sphere shading=blinn_phong shading=cook_torrance
    """
    sides, gain = [variations.parse_settings(a), variations.parse_settings(b)], positive("gain", gain)
    setup = _setup(source, arguments, (640, 360))
    pictures.check_output(output, pictures.STILLS, 3, setup.options.size)
    first, second = _with_progress(variations.tiles(setup, sides, only), 2)
    with closing(Picker(setup.backend)) as picker:
        difference = picker.difference(setup.scene, None, first.pixels, second.pixels)
    pictures.save_still(output, difference.beside(first, second, gain))
    _saved(output, difference.summary)


@click.command("sweep")
@click.argument("source", metavar="SCENE")
@click.argument("columns")
@click.argument("rows", required=False)
@_output_option("sweep.png", ".png, .jpg or .webp.")
@click.option("--steps", type=click.IntRange(2, 256), default=5, show_default=True, help="In each range.")
@_only_option
@_setup_options
def sweep(
    source: str,
    columns: str,
    rows: str | None,
    output: Path,
    steps: int,
    only: str | None,
    **arguments: Any,
) -> None:
    """Draw SCENE as one setting varies across a sheet, and another down it. Each is 320x240 by default.

    COLUMNS and ROWS are KEY=FIRST..LAST or KEY=ONE,ANOTHER, with the keys of `ab`:
    oneshade sweep sphere roughness=0..1 metallic=0,1
    """
    across = variations.parse_axis(columns, steps)
    down = variations.parse_axis(rows, steps) if rows else [{}]
    if repeated := across[0].keys() & down[0].keys():
        raise Error(f"Both axes vary {', '.join(repeated)}.")
    cells = [{**column, **row} for row in down for column in across]
    setup = _setup(source, arguments, (320, 240))
    pictures.check_output(output, pictures.STILLS, len(cells), setup.options.size)
    tiles = _with_progress(variations.tiles(setup, cells, only), len(cells))
    pictures.save_still(output, pictures.sheet(tiles, len(across)))
    _saved(output, f"{len(tiles)} pictures")


@click.command("turntable")
@click.argument("source", metavar="SCENE")
@_output_option("turntable.webp", ".webp, .gif or .png.")
@click.option("--frames", type=click.IntRange(2, 100_000), default=100, show_default=True)
@click.option("--fps", type=click.IntRange(1, 50), default=25, show_default=True)
@click.option(
    "--elevation",
    type=float,
    metavar="DEGREES",
    help="Frame the whole scene from this height.  [default: turn its own camera]",
)
@_setup_options
def turntable(
    source: str, output: Path, frames: int, fps: int, elevation: float | None, **arguments: Any
) -> None:
    """Save an animation that goes once around SCENE, 640x360 by default."""
    setup = _setup(source, arguments, (640, 360))
    pictures.check_output(output, pictures.ANIMATIONS, frames, setup.options.size)
    turned = _with_progress(variations.turn(setup, frames, elevation), frames)
    pictures.save_animation(output, turned, frames / fps, pictures.BACKDROP)
    _saved(output, f"{frames} frames, {frames / fps:.3g} s")


def _setup(source: str, arguments: dict[str, Any], size: tuple[int, int] | None = None) -> RenderSetup:
    """`size` applies where neither the command line nor the scene gives one."""
    backend, options = arguments.pop("backend"), take_render_options(arguments)
    if set(options.get("outputs", ())) - {"color"}:
        raise Error("This command makes pictures alone. For other outputs, use oneshade render.")
    scene = open_scene(source, **arguments)
    edits = ("material", "environment", "camera")
    posed = {name: value for name, value in arguments.items() if name not in edits}
    table = {"model": source} | {name: value for name, value in posed.items() if value is not None}
    setup = RenderSetup(EditedScene.of(Document.of(scene, table)), backend, options)
    return setup.with_options(size=size) if size and "size" not in setup.given else setup


def _with_progress(work: Iterable[T], total: int) -> list[T]:
    with progress_bar() as bar:
        return list(bar.track(work, total, description="Rendering"))


def _saved(output: Path, note: str) -> None:
    click.echo(f"{click.style('Saved', fg='green', bold=True)} {printable(output)} ({note})")
