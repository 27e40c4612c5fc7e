"""Restates the browser's errors in WGSL with the names of the Slang source that it came from."""

import re
from collections.abc import Iterable

_FUNCTION = re.compile(r"\bfn (\w+)\(")
_NUMBERING = re.compile(r"(?<=[A-Za-z0-9])_\d+\b")  # Slang keeps names, and numbers them to make them unique.


def trace(wgsl: str, notes: Iterable[tuple[str, int, str]]) -> str:
    """Each of Tint's (severity, line, message), with the function that it is in and the line itself."""
    lines, report = wgsl.split("\n"), []
    for severity, number, message in notes:
        report.append(f"{'note' if severity == 'info' else severity}: {message}")
        if 0 < number <= len(lines):
            function = _enclosing_function(lines[:number])
            place = f"in the Slang function {function}" if function else "in a declaration"
            report.append(f"    {place}: {lines[number - 1].strip()}")
    return _NUMBERING.sub("", "\n".join(report))


def _enclosing_function(lines: list[str]) -> str | None:
    for line in reversed(lines):
        if match := _FUNCTION.search(line):
            return match[1]
        if line.startswith("}"):
            break
    return None
