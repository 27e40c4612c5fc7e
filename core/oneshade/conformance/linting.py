"""Compiles every entry point of a tree of shaders for every target, and has backends accept it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import oneshade_slang as slang
from oneshade.conformance.process import TargetLostError, TargetProcess
from oneshade.errors import DeviceError, Error
from oneshade_slang.child import CORES
from oneshade_slang.files import REFERENCE
from oneshade_slang.text import without_comments
from oneshade_slang.tree import tree_of

SUFFIXES = (".slang", ".hlsl")
"""Of the files that are taken from a folder. Headers are checked with the files that include them."""

_TARGETS: tuple[slang.CompileTarget, ...] = ("spirv", "wgsl")


@dataclass
class Row:
    """What came of one entry point, or with no `entry`, of checking a file.

    `passed` says so for each step that was reached: "check", a target, or a backend.
    """

    file: str
    entry: str | None = None
    stage: str | None = None
    passed: dict[str, bool] = field(default_factory=dict)
    findings: list[str] = field(default_factory=list)

    def note(self, step: str, finding: object = None) -> None:
        self.passed[step] = finding is None
        if finding is not None and str(finding) not in self.findings:
            self.findings.append(str(finding))


def shader_files(paths: Iterable[Path]) -> list[Path]:
    """The files that are named, and the shaders at any depth in the folders, but for hidden ones."""
    files = []
    for path in paths:
        found = [path]
        if path.is_dir():
            found = []
            for folder, inner, names in os.walk(path):
                inner[:] = [name for name in inner if not name.startswith(".")]
                shown = (Path(folder, name) for name in names if not name.startswith("."))
                found += [file for file in shown if file.suffix.lower() in SUFFIXES]
        if not found:
            raise Error(f"{path} holds no {' or '.join(SUFFIXES)} file. Name other files one by one.")
        files += sorted(found)
    return list({file.resolve(): file for file in files}.values())


def _included_by(source: slang.Source) -> set[str]:
    """The files that a source includes, at any depth. What it imports has to stand alone."""
    tree, included = tree_of(source), set()
    files = [tree.root]
    for file in files:
        for kind, name in REFERENCE.findall(without_comments(file.source.text)):
            target = tree.links(file).get((kind, name))
            if target and kind == "nclude" and target.source.file not in included:
                included.add(target.source.file)
                files.append(target)
    return included


class Linter:
    """Lints files side by side. Each backend is in a process of its own, so that a crash is a finding.

    The `backends` must all be there. With none, they are `webgpu`, and `browser` if there is one.
    """

    def __init__(self, backends: Sequence[str] = ()) -> None:
        self.backends = {name: TargetProcess({}) for name in backends or ("webgpu", "browser")}
        self.notes: list[str] = []
        self._optional = () if backends else ("browser",)
        self._threads = ThreadPoolExecutor(CORES)
        self._parts_of_others: set[str] = set()

    def lint(self, sources: Iterable[slang.Source]) -> Iterator[list[Row]]:
        """The rows of each source, in order."""
        for source, rows in self._threads.map(lambda source: (source, self._compiled(source)), sources):
            for row in rows:
                if row.entry and not row.findings:
                    self._offer(source, row)
            yield rows

    def stands_alone(self, row: Row) -> bool:
        """False if a file fails its check only because it is a part of another, which passes."""
        return row.passed.get("check", True) or row.file not in self._parts_of_others

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in self.backends.values():
            process.close()

    def _compiled(self, source: slang.Source) -> list[Row]:
        whole = Row(source.file)
        try:
            outline = slang.outline(source)
        except slang.CompileError as error:
            whole.note("check", error)
            return [whole]
        whole.note("check")
        self._parts_of_others.update(_included_by(source))
        rows = [Row(source.file, entry, passed={"check": True}) for entry in outline.entries]
        for row, entry in zip(rows, outline.entries, strict=True):
            for target in _TARGETS:
                try:
                    program = slang.compile_unit(slang.Unit((source,), (entry,)), target)
                except slang.CompileError as error:
                    row.note(target, error)
                else:
                    row.note(target)
                    row.stage = program.entries[entry].stage
        return rows or [whole]

    def _offer(self, source: slang.Source, row: Row) -> None:
        for name, process in list(self.backends.items()):
            try:
                process.call("accept", name, source, row.entry, row.stage)
            except TargetLostError as loss:
                row.note(name, f"{row.file}: error: '{row.entry}' ends the process of {name}. {loss}")
                process.reset_losses()
            except DeviceError as error:
                if name not in self._optional:
                    raise
                self.notes.append(f"{name} is left out. {error}")
                del self.backends[name]
            except Error as error:
                row.note(name, error)
            else:
                row.note(name)
