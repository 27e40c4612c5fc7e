"""`oneshade bench`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click
from rich.table import Table
from rich.text import Text

from oneshade.cli.conform import FILE, backends_option
from oneshade.cli.progress import steps
from oneshade.cli.tables import STYLES, milliseconds, plain_console, plain_table
from oneshade.conformance import Targets
from oneshade.conformance.bench import BAND, ROUNDS, SIZE, Baseline, Benchmark, Cost, workloads
from oneshade.conformance.timing import FEWEST_ROUNDS
from oneshade.errors import Error
from oneshade.files import check_output
from oneshade.physics.checklist import STANDARD_MATERIAL
from oneshade.render.options import checked


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@backends_option
@click.option("--save", type=FILE, help="Write the ratios, as a baseline.")
@click.option("--baseline", "baseline_file", type=FILE, help="Exit with 1 if a ratio has grown since this.")
@click.option(
    "--band", type=click.FloatRange(0, 100), default=BAND, show_default=True, help="The growth allowed."
)
@click.option("--rounds", type=click.IntRange(FEWEST_ROUNDS, 1000), default=ROUNDS, show_default=True)
@click.option("--size", metavar="WxH", help=f"[default: the baseline's, or {SIZE[0]}x{SIZE[1]}]")
def command(
    names: tuple[str, ...],
    backends: tuple[str, ...],
    save: Path | None,
    baseline_file: Path | None,
    band: float,
    rounds: int,
    size: str | None,
) -> None:
    """Time materials, modes, terms and passes on each backend, relative to pbr in the same rounds.

    NAME is a registered name, KIND/NAME as in mode/phong, or a mode or pass with parameters, as in
    outline:width=2. With none, every material, mode and pass is timed, or all that the baseline has.
    """
    baseline = Baseline.load(baseline_file) if baseline_file else None
    chosen = workloads(names or (list(baseline.ratios) if baseline else ()))
    bench = Benchmark(
        checked({"size": size or (baseline.size if baseline else SIZE)})["size"], rounds, baseline, band
    )
    if baseline and bench.size != baseline.size:
        raise Error(f"The baseline was taken at {baseline.size[0]}x{baseline.size[1]}. Leave --size out.")
    if save:
        check_output(save)
    with Targets(backends, one_each=True) as targets:
        labels = [f"Timing {workload} on {target.name}" for workload in chosen for target in targets]
        with steps(labels) as advance:
            costs = [advance(cost) for cost in bench.costs(chosen, targets)]

    console = plain_console()
    console.print(f"Median frames at {bench.size[0]}x{bench.size[1]}, in ms")
    console.print(_table(costs, compared=baseline is not None))
    for target in targets:
        then = baseline.adapters.get(target.adapter.backend, target.adapter.name) if baseline else None
        moved = f"; the baseline is from {then}" if then not in (None, target.adapter.name) else ""
        console.print(f"{target.name} is {target.adapter.name}{moved}.", style="dim", soft_wrap=True)
    for cost in costs:
        if cost.error:
            console.print(
                f"{cost.name} on {cost.target}: {cost.error}", style=STYLES["failed"], soft_wrap=True
            )
    if save and not any(cost.error for cost in costs):
        bench.baseline_of(costs, targets).save(save)
        console.print(f"Saved {save}", soft_wrap=True)
    if all(cost.verdict == "new" for cost in costs):
        raise Error(f"{baseline_file} has none of these on these backends, so nothing was compared.")
    sys.exit(0 if all(cost.passed for cost in costs) else 1)


def _table(costs: Sequence[Cost], compared: bool) -> Table:
    against = ("over baseline (95%)", "verdict") if compared else ()
    table = plain_table(
        "name", "target", numbers=("compile", "frame", f"over {STANDARD_MATERIAL} (95%)", *against)
    )
    for cost in costs:
        times = (cost.compile, cost.frame.rendering if cost.frame else 0)
        verdict = Text(cost.verdict, STYLES[cost.verdict]) if cost.verdict else ""
        change = (str(cost.change or "-"), verdict) if compared else ()
        table.add_row(cost.name, cost.target, *map(milliseconds, times), str(cost.ratio or "-"), *change)
    return table
