"""`oneshade lint`."""

import os
import sys
from pathlib import Path

import click
import msgspec
from rich.table import Table
from rich.text import Text

from oneshade.cli.arguments import source_options
from oneshade.cli.progress import steps
from oneshade.cli.tables import STYLES, plain_console, plain_table
from oneshade.conformance.linting import Linter, Row, shader_files
from oneshade.files import check_output, write
from oneshade.plumbing.sources import locate

_CELLS = {True: Text("ok", STYLES["passed"]), False: Text("FAIL", STYLES["failed"]), None: Text("-", "dim")}


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(True, path_type=Path))
@click.option(
    "--backend",
    "backends",
    multiple=True,
    help="One that must accept each shader. Repeatable.  [default: webgpu, and browser if there is one]",
)
@click.option("--json", "json_file", type=click.Path(dir_okay=False, path_type=Path), help="Save every row.")
def command(paths: tuple[Path, ...], backends: tuple[str, ...], json_file: Path | None) -> None:
    """Compile every entry point for SPIR-V and WGSL, and have wgpu and a browser accept it.

    A PATH is a file, or a folder that is searched for .slang and .hlsl files. A file with no entry point
    is only checked. The exit status is 1 if anything is found.
    """
    if json_file:
        check_output(json_file)
    files = shader_files(paths)
    sources = [locate(file.absolute(), ("", 1), **source_options()) for file in files]
    with Linter(backends) as linter, steps([f"Compiling {file}" for file in files]) as advance:
        every_row = [row for rows in linter.lint(sources) for row in advance(rows)]
    rows = [row for row in every_row if linter.stands_alone(row)]
    findings = dict.fromkeys(finding for row in rows for finding in row.findings)

    console = plain_console()
    console.print(_table(rows, ["check", "spirv", "wgsl", *linter.backends]))
    for paragraph in (*findings, *linter.notes):
        console.print(f"\n{paragraph}", soft_wrap=True)
    failed = sum(bool(row.findings) for row in rows)
    summary = f"\n{len(rows) - failed} passed, {failed} failed."
    console.print(summary, style=STYLES["failed" if failed else "passed"])
    if json_file:
        write(json_file, msgspec.json.format(msgspec.json.encode(rows)))
    sys.exit(1 if failed else 0)


def _table(rows: list[Row], columns: list[str]) -> Table:
    table = plain_table("file", "entry point", "stage", numbers=columns)
    for row in rows:
        file = row.file.removeprefix(f"{Path.cwd()}{os.sep}")
        table.add_row(file, row.entry, row.stage, *(_CELLS[row.passed.get(column)] for column in columns))
    return table
