"""Restate the compiler's diagnostics in terms of the files and lines that the author wrote."""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping

from oneshade_slang.origins import LINE_BREAK, part_at
from oneshade_slang.source import Source

# Code, severity, path, line, column, the line and column of the end, and the message.
_RECORD = re.compile(r"^\w*\t([\w ]+)\t(.*)\t(\d+)\t(\d+)\t\d+\t\d+\t(.*)$", re.MULTILINE)
_AFTERMATH = ("import failed", "import of module", "compilation ceased")
_MAX_ERRORS = 10
_MAX_NOTES = 5


def explain(diagnostics: str, parts: Mapping[str, tuple[Source, ...]]) -> str:
    """Word the errors as "file:line: error: message", each above the line that it points at.

    `parts` holds the sources that were joined to make each path that the compiler knows.
    """
    errors: list[list[str]] = []
    current: list[str] = []
    for severity, path, line, column, message in _merge_spans(_RECORD.findall(diagnostics)):
        if severity != "note":
            current = []
            if severity != "warning" and not message.startswith(_AFTERMATH):
                errors.append(current)
        if len(current) <= _MAX_NOTES:
            current.append(_describe(parts.get(path, ()), int(line), int(column), f"{severity}: {message}"))
    shown = dict.fromkeys(map("\n".join, errors))
    return "\n".join(itertools.islice(shown, _MAX_ERRORS)) or diagnostics.strip() or "Slang gave no reason."


def _merge_spans(records: list[tuple[str, ...]]) -> list[list[str]]:
    """A "span" record elaborates on the record before it, often by saying the same in more words."""
    merged: list[list[str]] = []
    for severity, *place, message in records:
        if severity != "span" or not merged:
            merged.append([severity, *place, message])
        elif message and message not in (brief := merged[-1][-1]):
            merged[-1][-1] = message if message.startswith(brief) else f"{brief}: {message}"
    return merged


def _describe(parts: tuple[Source, ...], line: int, column: int, message: str) -> str:
    if not parts:
        return message
    part, index = part_at(parts, line)
    text = LINE_BREAK.split(part.text)[index].rstrip()
    pointer = re.sub(r"\S", " ", text[: max(0, column - 1)].lstrip()) + "^"
    excerpt = f"\n    {text.lstrip()}\n    {pointer}" if text else ""
    return f"{part.file}:{part.line + index}: {message}{excerpt}"
