"""How the commands show their progress."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.progress import Progress, ProgressColumn

_LOG_SECONDS = 10


def progress_bar(*columns: "ProgressColumn") -> "Progress":
    """A bar on standard error that is shown only on a terminal, and is gone when it is done."""
    from rich.console import Console  # Here, since `--help` has no need of rich.
    from rich.progress import Progress

    errors = Console(stderr=True)
    return Progress(
        *columns, console=errors, transient=True, disable=not errors.is_terminal, refresh_per_second=2
    )


@contextmanager
def steps(labels: Sequence[str]) -> Iterator[Callable[[Any], Any]]:
    """Show which of these steps is under way. Yields a function that ends a step, and returns its argument.

    A terminal gets a bar. Anything else, such as the log of a CI job, gets a line when it has long had none.
    """
    import click
    from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn

    from oneshade.errors import printable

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
