"""`oneshade check`."""

import dataclasses
import math
import sys
from pathlib import Path

import click
import msgspec
from rich.console import Console
from rich.table import Table
from rich.text import Text

from oneshade.cli.progress import steps
from oneshade.cli.tables import plain_console, plain_table
from oneshade.files import check_output, write
from oneshade.physics import LAWS, Checker, Finding, Result

_HEADINGS = ("finite", ">= 0", "recip.", "energy", "norm.", "furnace", "sampler", "env.", "grad.", "backends")
_STYLES = {"holds": "green", "declared": "yellow", "failed": "bold red"}


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option(
    "--backend", "backends", multiple=True, help="Measure on the first; compare the rest. [default: all]"
)
@click.option(
    "--json", "json_file", type=click.Path(dir_okay=False, path_type=Path), help="Save every finding."
)
@click.option("--gradients/--no-gradients", default=True, help="That law compiles each model's derivative.")
def command(
    names: tuple[str, ...], backends: tuple[str, ...], gradients: bool, json_file: Path | None
) -> None:
    """Check materials, modes and terms against physical laws, and for portability.

    NAME is a registered name, KIND/NAME as in fresnel/schlick, or a mode or material with options,
    such as cook_torrance:distribution=beckmann,masking=kelemen or conductor:metal=gold.
    It may also be a material's file, such as a measured .bsdf. With none, everything is checked.
    """
    checker = Checker(names, backends, gradients)
    if json_file:
        check_output(json_file)
    with steps([f"Checking {name}" for name in checker.names]) as advance:
        results = [advance(result) for result in checker]
    console = plain_console()
    console.print(_table(results))
    _explain(console, results)
    failed = sum(not result.passed for result in results)
    summary = f"{len(results) - failed} passed, {failed} failed, on {', '.join(checker.backends)}."
    console.print(summary, style=_STYLES["failed" if failed else "holds"])
    if json_file:
        report = [dataclasses.asdict(result) | {"passed": result.passed} for result in results]
        write(json_file, msgspec.json.format(msgspec.json.encode(report)))
    sys.exit(1 if failed else 0)


def _table(results: list[Result]) -> Table:
    table = plain_table("model", numbers=_HEADINGS)
    table.collapse_padding = True
    for result in results:
        cells = [_cell(result.findings.get(law)) for law in LAWS]
        if result.error:
            cells[0] = Text("ERROR", _STYLES["failed"])
        table.add_row(
            Text(f"{result.kind}/{result.name}", "" if result.passed else _STYLES["failed"]), *cells
        )
    return table


def _cell(finding: Finding | None) -> Text:
    if finding is None:
        return Text("-", "dim")
    words = {"holds": "ok", "declared": f"({_measured(finding)})", "failed": "FAIL"}
    return Text(words[finding.verdict], _STYLES[finding.verdict])


def _measured(finding: Finding) -> str:
    return f"{finding.measured:.3g}" if math.isfinite(finding.measured) else "none"


def _explain(console: Console, results: list[Result]) -> None:
    declared = [(r, f) for r in results for f in r.findings.values() if f.verdict == "declared"]
    if declared:
        console.print("\nDeclared breaks, in brackets above:", style="bold")
    for result, finding in declared:
        label = Text(f"{result.kind}/{result.name} {finding.law}:", _STYLES["declared"])
        console.print(" ", label, f"{_measured(finding)}.", finding.reason, soft_wrap=True)
    for result in results:
        if not result.passed:
            console.print(f"\n{result.kind}/{result.name} failed", style=_STYLES["failed"])
        for failure in result.failures:
            console.print(" ", failure.replace("\n", "\n  "), soft_wrap=True)
    console.print()
