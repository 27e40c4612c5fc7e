"""How the commands show their progress."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn

from oneshade.errors import printable
from oneshade.plumbing.terminal import progress_bar

_LOG_SECONDS = 10


@contextmanager
def steps(labels: Sequence[str]) -> Iterator[Callable[[Any], Any]]:
    """Show which of these steps is under way. Yields a function that ends a step, and returns its argument.

    A terminal gets a bar. Anything else, such as the log of a CI job, gets a line when it has long had none.
    """
    shown = [*map(printable, labels), "Done"]
    label = TextColumn("{task.description}", markup=False)
    with progress_bar(BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn(), label) as bar:
        task, done, logged = bar.add_task(shown[0], total=len(labels)), 0, time.monotonic()

        def advance(result: Any) -> Any:
            nonlocal done, logged
            done += 1
            bar.update(task, completed=done, description=shown[done], refresh=True)
            if bar.disable and done < len(labels) and time.monotonic() - logged > _LOG_SECONDS:
                click.echo(f"{done}/{len(labels)} done. {shown[done]}", err=True)
                logged = time.monotonic()
            return result

        yield advance
