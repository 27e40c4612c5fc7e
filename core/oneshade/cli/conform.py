"""`oneshade conform`."""

import functools
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.table import Table
from rich.text import Text

from oneshade.cli import material_option, open_scene, render_options, scene_options, take_render_options
from oneshade.cli.progress import steps
from oneshade.cli.tables import STYLES, milliseconds, plain_console, plain_table
from oneshade.conformance import CaseResult, Harness, References, Report, Targets, scene_case, select
from oneshade.conformance.harness import BAND, ROUNDS, TIMED_SIZE
from oneshade.conformance.page import save_html
from oneshade.conformance.process import TIMEOUT
from oneshade.conformance.saved import SavedResults, SavedTarget
from oneshade.conformance.suite import SuitePage
from oneshade.conformance.timing import FEWEST_ROUNDS
from oneshade.device import selection
from oneshade.errors import Error
from oneshade.files import check_output, write
from oneshade.hooks import CaseType

FILE = click.Path(dir_okay=False, path_type=Path)
backends_option = click.option(
    "--backend", "backends", metavar="NAME[:DRIVER]", multiple=True, help="Repeatable.  [default: all]"
)

# The heading, the kind of check and the measure. Each cell is the worst over the targets.
_COLUMNS = (
    ("one driver\nworst /255", "one driver", "color"),
    ("across:\ntail", "across drivers", "color"),
    ("\nbias", "across drivers", "bias"),
    ("\nmean", "across drivers", "mean"),
    ("\nshift", "across drivers", "shift"),
    ("known\nanswer", "answer", None),
)


@click.command()
@click.argument("sources", metavar="[SCENE]...", nargs=-1)
@backends_option
@click.option(
    "--only", metavar="NAME", multiple=True, help="A case, what one covers, or a pattern. Repeatable."
)
@click.option("--list", "listing", is_flag=True, help="List the cases, and run none.")
@click.option("--json", "json_file", type=FILE, help="Save every measure.")
@click.option("--report", "html_file", type=FILE, help="Save one HTML page, with pictures.")
@click.option("--page", type=FILE, help="Save the cases as one HTML page that runs them, and run none here.")
@click.option("--results", type=FILE, help="Judge what such a page has saved, as one more target.")
@click.option(
    "--references", type=click.Path(file_okay=False, path_type=Path), help="Compare with these too."
)
@click.option("--update-references", is_flag=True, help="Save the cases whose pixels pass.")
@click.option(
    "--timing/--no-timing", default=True, help="Time each SCENE, or else one case.  [default: timing]"
)
@click.option(
    "--rounds", type=click.IntRange(FEWEST_ROUNDS, 1000), default=ROUNDS, show_default=True, help="Of timing."
)
@click.option(
    "--band",
    type=click.FloatRange(0, 100),
    default=BAND,
    show_default=True,
    help="How much slower a backend may be.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0.1, 86400),
    default=TIMEOUT,
    show_default=True,
    help="Seconds until a hang.",
)
@render_options
@material_option
@scene_options
def command(
    sources: tuple[str, ...],
    backends: tuple[str, ...],
    only: tuple[str, ...],
    listing: bool,
    json_file: Path | None,
    html_file: Path | None,
    page: Path | None,
    results: Path | None,
    references: Path | None,
    update_references: bool,
    timing: bool,
    rounds: int,
    band: float,
    timeout: float,
    **arguments: Any,
) -> None:
    """Compare pixels and frame times across backends and drivers.

    Each SCENE is a model, a scene file or a built-in scene; with none, the registered cases are run.
    The options from --size on apply to each SCENE.
    """
    options = take_render_options(arguments)
    if update_references and not references:
        raise click.UsageError("--update-references needs --references FOLDER.")
    if page and (results or json_file or html_file or references):
        raise click.UsageError(
            "--page judges nothing, so it takes no --results, --json, --report or --references."
        )
    if not sources and (
        stray := [*options, *(name for name, value in arguments.items() if value is not None)]
    ):
        raise click.UsageError(f"Cases set their own options. To set {', '.join(stray)}, name a SCENE.")
    own = [
        scene_case(source, open_scene(source, **arguments), **options) for source in dict.fromkeys(sources)
    ]
    cases = own + (select(only) if only or not own else [])
    saved = results and SavedResults(results, _by_page_name([*select(), *own], own))
    if saved:
        chosen = {case.name for case in cases}
        cases = [case for case in saved.cases if case in own or not only or case.name in chosen]
        if not cases:
            raise Error(f"{results} has none of the cases that --only names.")
    console = plain_console()
    if listing:
        console.print(_case_table(cases))
        return

    for output in filter(None, (json_file, html_file, page)):
        check_output(output)
    if page:
        return _save_page(_by_page_name(cases, own), bool(own or only), page, backends, timeout)
    timed = own or [next((case for case in cases if case.name == "spheres"), cases[0])]
    timed = timed if timing and not saved else []
    labels = [f"Comparing {case.name}" for case in cases] + [f"Timing {case.name}" for case in timed]
    with steps(labels) as advance, Targets(backends) as targets:
        if saved and targets:
            targets.append(SavedTarget.of(saved, targets[0]))
        harness = Harness(
            targets, References(references, update_references) if references else None, band, timeout
        )
        report = harness.run(cases, advance, scenes=own)
        for case in timed:
            harness.time(case, report.cases[cases.index(case)], rounds, options.get("size", TIMED_SIZE))
            advance(case)

    if saved:
        saved.annotate(report)
    _show(console, report, [case.name for case in timed])
    for file, save in ((json_file, report.save_json), (html_file, functools.partial(save_html, report))):
        if file:
            save(file)
            console.print(f"Saved {file}", soft_wrap=True)
    sys.exit(0 if report.passed else 1)


def _by_page_name(cases: Sequence[CaseType], own: Sequence[CaseType]) -> dict[str, CaseType]:
    """Cases by their names in a page, which for the user's `own` scenes have no folder."""
    scenes = {Path(case.name).name: case for case in own}
    if len(scenes) < len(own):
        raise Error("A page knows each SCENE by its file's name alone, and two have the same.")
    return {case.name: case for case in cases if case not in own} | scenes


def _save_page(
    cases: dict[str, CaseType], named: bool, path: Path, backends: Sequence[str], timeout: float
) -> None:
    backends = backends or [selection.select().backend]
    with steps([f"Packing {name}" for name in cases]) as advance, Targets(backends) as targets:
        suite = SuitePage(
            targets[0].adapter.backend, functools.partial(targets[0].render, timeout=timeout), named
        )
        for name, case in cases.items():
            suite.add(name, case)
            advance(case)
    write(path, suite.html())
    console, size = plain_console(), f"{path.stat().st_size / 1e6:.1f} MB"
    if suite.left_out:
        console.print(f"Left out: {', '.join(suite.left_out)}", soft_wrap=True)
    console.print(f"Saved {path}, {size}, with the pictures of {targets[0].name}.", soft_wrap=True)


def _show(console: Console, report: Report, timed: Sequence[str]) -> None:
    targets = plain_table("target", "adapter", "driver")
    for name, adapter in report.targets.items():
        targets.add_row(name, adapter.name, adapter.driver)
    console.print(targets)
    for note in report.notes:
        console.print(note, style="dim", soft_wrap=True)
    console.print("", _pixel_table(report.cases), sep="\n")
    for case in report.cases:
        if case.timed_size and case.name in timed:
            width, height = case.timed_size
            console.print(f"\n{case.name} at {width}x{height}: median frame times in ms")
            console.print(_timing_table(case))
    for case in report.cases:
        if not case.passed:
            console.print(Text(f"\n{case.name} failed", STYLES["failed"]), Text(case.summary, "dim"))
        for failure in case.failures:
            console.print(" ", failure.replace("\n", "\n    "), soft_wrap=True)
        for note in case.notes:
            console.print(f"{case.name}: {note}", style="dim", soft_wrap=True)
        if case.saved:
            console.print(f"{case.name}: saved the reference {case.saved}", soft_wrap=True)
    console.print(f"\n{report.summary}", style=STYLES["passed" if report.passed else "failed"])


def _case_table(cases: Sequence[CaseType]) -> Table:
    table = plain_table("case", "shows", "covers")
    for case in cases:
        table.add_row(case.name, case.summary, ", ".join(case.covers))
    return table


def _pixel_table(cases: Sequence[CaseResult]) -> Table:
    kinds = {check.kind for case in cases for check in case.checks}
    columns = [column for column in _COLUMNS if column[1] in kinds]
    table = plain_table("case", "pixels", numbers=[heading for heading, _, _ in columns])
    for case in cases:
        passed = all(check.passed for check in case.checks)
        word = "match" if case.checks else "drawn"
        verdict = Text(word, STYLES["passed"]) if passed else Text("FAIL", STYLES["failed"])
        table.add_row(case.name, verdict, *(_worst(case, kind, name) for _, kind, name in columns))
    return table


def _worst(case: CaseResult, kind: str, name: str | None) -> Text:
    measures = [
        m for check in case.checks if check.kind == kind for m in check.measures if name in (None, m.name)
    ]
    if not measures:
        return Text("-", "dim")
    worst = max(measures, key=lambda each: (not each.passed, abs(each.value) / (each.limit or 1)))
    return Text(worst.shown, "" if worst.passed else STYLES["failed"])


def _timing_table(case: CaseResult) -> Table:
    table = plain_table("target", numbers=("frame", "transport"))
    for heading in ("on the device", "against", "ratio (95%)", "overhead on a plain case", "band", "verdict"):
        table.add_column(heading, overflow="fold")
    for each in case.timings:
        verdict = case.verdict_on(each)
        table.add_row(
            each.target,
            milliseconds(each.frame.rendering),
            milliseconds(each.frame.transport),
            ", ".join(f"{name} {milliseconds(seconds)}" for name, seconds in each.frame.passes.items()),
            each.against,
            str(each.ratio or ""),
            str(each.overhead or ""),
            "" if each.band is None else f"{each.band:.0%}",
            Text(verdict, STYLES.get(verdict, "")),
        )
    return table
