"""How commands print tables. Names from files and plugins are never read as markup or escape codes."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment
from rich.table import Table

from oneshade.errors import printable

STYLES = {
    **dict.fromkeys(("passed", "match", "faster"), "green"),
    **dict.fromkeys(("failed", "too slow", "regression"), "bold red"),
    **dict.fromkeys(("inconclusive", "new"), "yellow"),
}


class _PrintableConsole(Console):
    def render(self, renderable: RenderableType, options: ConsoleOptions | None = None) -> Iterable[Segment]:
        for segment in super().render(renderable, options):
            yield segment if segment.control else segment._replace(text=printable(segment.text))


def plain_console() -> Console:
    console = _PrintableConsole(markup=False, highlight=False, emoji=False)
    console.width = console.width if console.is_terminal else 200
    return console


def plain_table(*words: str, numbers: Sequence[str] = ()) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in words:
        table.add_column(heading, overflow="fold")
    for heading in numbers:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:.{1 if seconds >= 0.01 else 2}f}" if seconds else "-"
