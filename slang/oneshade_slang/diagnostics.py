"""Restate the compiler's diagnostics in terms of the files and lines that the author wrote."""

import itertools
import re

from oneshade_slang.origins import LINE_BREAK, Parts, part_at
from oneshade_slang.source import CALL_OF, Source

# Code, severity, path, line, column, the line and column of the end, and the message.
_RECORD = re.compile(r"^\w*\t([\w ]+)\t(.*)\t(\d+)\t(\d+)\t\d+\t\d+\t(.*)$", re.MULTILINE)
_AFTERMATH = ("import failed", "import of module", "compilation ceased")
_INTERNAL = re.compile("due to an exception|in Slang compiler|internal error")
_GAVE_UP = "The Slang compiler cannot make code for this. Write it in another way."
_MAX_ERRORS = 10
_MAX_NOTES = 5


def explain(diagnostics: str, parts: Parts) -> str:
    """Word the errors as "file:line: error: message", each above the line that it points at."""
    errors: list[list[list[str]]] = []
    current: list[list[str]] = []
    for record in _merge_spans(_RECORD.findall(diagnostics)):
        if record[0] != "note":
            current = []
            if record[0] != "warning" and not record[-1].startswith(_AFTERMATH):
                errors.append(current)
        current.append(record)
    shown = dict.fromkeys(_error(records, parts) for records in errors)
    text = "\n".join(itertools.islice(shown, _MAX_ERRORS)) or _GAVE_UP
    files = {path.removesuffix(".slang"): sources[-1].file for path, sources in parts.items()}
    return re.sub(r"\w+", lambda word: files.get(word[0], word[0]), text)  # The compiler's names for modules.


def _error(records: list[list[str]], parts: Parts) -> str:
    """An error and its notes. One within Slang's own code is told at the call that a note gives."""
    (_, *place, message), *notes = records
    if place[0] not in parts:
        place = next((note[1:-1] for note in notes if note[1] in parts), place)
    # A function with no case for the target is reported, with no line, as though it had no `return`.
    if _INTERNAL.search(message) or (message.startswith("non-void") and records[0][1] not in parts):
        message = _GAVE_UP
    error = ["error", *place, message]
    return "\n".join(
        _describe(parts.get(path, ()), int(line), int(column), f"{severity}: {text}")
        for severity, path, line, column, text in (error, *notes[:_MAX_NOTES])
    )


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
    if part.file.startswith(("<entry points>", CALL_OF)):  # No author wrote it.
        return message
    text = LINE_BREAK.split(part.text)[index].rstrip()
    pointer = re.sub(r"\S", " ", text[: max(0, column - 1)].lstrip()) + "^"
    excerpt = f"\n    {text.lstrip()}\n    {pointer}" if text else ""
    return f"{part.file}:{part.line + index}: {message}{excerpt}"
