"""Progress on a terminal."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress, ProgressColumn


def progress_bar(*columns: "ProgressColumn") -> "Progress":
    """A bar on standard error that is shown only on a terminal, and is gone when it is done."""
    from rich.console import Console  # Here, since `--help` has no need of rich.
    from rich.progress import Progress

    errors = Console(stderr=True)
    return Progress(
        *columns, console=errors, transient=True, disable=not errors.is_terminal, refresh_per_second=2
    )
