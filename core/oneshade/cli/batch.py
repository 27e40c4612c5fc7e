"""`oneshade batch`."""

import sys
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, nullcontext
from typing import Any

import click
from rich.progress import MofNCompleteColumn, Progress

import oneshade as osh
from oneshade.cli.arguments import (
    backend_option,
    material_option,
    render_options,
    scene_options,
    take_render_options,
)
from oneshade.errors import printable
from oneshade.options import parse_value
from oneshade.plumbing.terminal import progress_bar


@click.command("batch")
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="FOLDER", default="out", show_default=True)
@click.option("--format", metavar="TYPE", help="png, jpg, webp, exr or npz.  [default: png; npz for arrays]")
@click.option("--views", type=int, help="Render each model from this many cameras around it.")
@click.option("--elevation", metavar="LOW,HIGH", help="Of the views; one makes a turntable.  [default: 0,60]")
@click.option("--workers", type=int, help="Processes that render.  [default: one for each core, up to 8]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
@click.option(
    "--timeout", type=float, metavar="SECONDS", help="Fail a model that takes longer for a picture."
)
@click.option("--force", is_flag=True, help="Render even what is up to date.")
@backend_option
@render_options
@material_option
@scene_options
def command(
    models: tuple[str, ...],
    output: str,
    views: int | None,
    elevation: str | None,
    scheduler: str | None,
    **arguments: Any,
) -> None:
    """Render many models, or many views of each, into a folder.

    MODEL is a file, a folder to search, or a built-in scene. A model that fails is named and the rest
    go on. Run it again to make only what is missing or out of date.
    """
    if elevation is not None and views is None:
        raise click.UsageError("--elevation needs --views.")
    options = take_render_options(arguments)
    own = ("format", "workers", "timeout", "force", "backend", "material", "environment", "camera")
    options |= {name: arguments.pop(name) for name in own}
    if views is not None:
        options["views"] = views if elevation is None else osh.Orbit(views, parse_value(elevation))
    load = {name: value for name, value in arguments.items() if value is not None}

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with _cluster(scheduler) if scheduler else nullcontext() as executor, progress_bar(*columns) as bar:
        line = bar.add_task("Rendering", total=None)
        report = osh.render_batch(
            models,
            output,
            load=load,
            executor=executor,
            progress=lambda done, total: bar.update(line, completed=done, total=total),
            **options,
        )
    _summarize(report, output)
    sys.exit(2 if report.failures else 0)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise osh.Error("--scheduler needs Dask. Run: pip install 'oneshade[dask]'") from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise osh.Error(f"Cannot reach a Dask scheduler at {address}: {error}.") from error
    with client:
        if not client.nthreads():
            click.echo("Waiting for the cluster to have a worker.", err=True)
        yield client.get_executor()


def _summarize(report: osh.BatchReport, folder: str) -> None:
    for model, messages in report.warnings.items():
        for message in messages:
            click.echo(
                f"{click.style('warning:', fg='yellow', bold=True)} {printable(model)}: {message}", err=True
            )
    for model, reason in report.failures.items():
        click.echo(f"{click.style('failed:', fg='red', bold=True)} {printable(model)}: {reason}", err=True)
    models = len(report.outputs) + len(report.failures)
    click.echo(
        f"{click.style('Rendered', fg='red' if report.failures else 'green', bold=True)} "
        f"{_counted(report.rendered, 'picture')} into {printable(folder)} in {report.seconds:.1f} s; "
        f"{report.kept:,} up to date; {len(report.failures):,} of {_counted(models, 'model')} failed."
    )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
