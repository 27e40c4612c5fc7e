"""Trace compiled code back to the files and lines that its author wrote."""

import difflib
import re
from collections.abc import Mapping, Sequence

from oneshade_slang import spirv as op
from oneshade_slang.program import CompileTarget, Origin
from oneshade_slang.source import Source

Parts = Mapping[str, tuple[Source, ...]]
"""The sources that were joined to make each path that the compiler knows."""

LINE_BREAK = re.compile(r"\r\n|\r|\n")
_DIRECTIVE = re.compile(r'#line (\d+)(?: "(.*)")?$')
_SERIAL_NUMBER = re.compile(r"(?<=_)S?\d+\b")


def part_at(parts: tuple[Source, ...], line: int) -> tuple[Source, int]:
    """The part that holds a line of the joined text, and that line's index within the part."""
    for part in parts:
        count = len(LINE_BREAK.split(part.text))
        if line <= count:
            return part, max(line - 1, 0)
        line -= count
    return part, count - 1


def origin(parts: Parts, path: str, line: int) -> Origin:
    """The author's file and line for the compiler's. A path from the author's own `#line` stays."""
    if path not in parts:
        return Origin(path, line)
    part, index = part_at(parts[path], line)
    return Origin(part.file, part.line + index)


def separate(code: bytes, target: CompileTarget, parts: Parts) -> tuple[bytes, list[Origin | None]]:
    """Restate the compiler's line marks: SPIR-V's in place, and those of text as an origin for each line."""
    if target == "spirv":
        return _restate_spirv(op.Module(code), parts), []
    lines: list[str] = []
    found: list[Origin | None] = []
    path, number = "", 0
    for line in code.decode().split("\n"):
        if directive := _DIRECTIVE.match(line):
            path, number = (directive[2] or path).removeprefix("./"), int(directive[1])
        else:
            lines.append(line)
            found.append(origin(parts, path, number) if path else None)
            number += 1
    return "\n".join(lines).encode(), found


def carry(found: Sequence[Origin | None], code: bytes, edited: bytes) -> tuple[Origin | None, ...]:
    """The origin of each line of `edited`, given those of `code`, which is nearly the same text."""
    if not found:
        return ()
    before, after = (_SERIAL_NUMBER.sub("", text.decode()).split("\n") for text in (code, edited))
    written = [index for index, line in enumerate(before) if line.strip()]
    matcher = difflib.SequenceMatcher(None, [before[index] for index in written], after)
    carried: list[Origin | None] = []
    for _, start, end, first, last in matcher.get_opcodes():
        for step in range(last - first):
            index = min(start + step, end - 1)  # A new line takes the origin of the one before it.
            carried.append(found[written[index]] if index >= 0 else None)
    return tuple(carried)


def spirv_files(module: op.Module) -> dict[int, str]:
    """The file that each OpString names. An OpLine's operands are one of these, a line and a column."""
    return {string[1]: op.text(string[2:]) for string in module.find(op.STRING)}


def _restate_spirv(module: op.Module, parts: Parts) -> bytes:
    paths = spirv_files(module)
    ids: dict[str, int] = {}
    for instructions in (module.head, *module.functions.values()):
        for mark in (each for each in instructions if each[0] == op.LINE):
            path = paths[mark[1]].partition(":")[0]  # An imported file's has a hash after it.
            file, mark[2] = origin(parts, path, mark[2])
            mark[1] = ids[file] = ids.get(file) or module.new_id()
    at = next((index for index, each in enumerate(module.head) if each[0] == op.STRING), 0)
    module.head[at:at] = [[op.STRING, name, *op.string(file)] for file, name in ids.items()]
    return bytes(module)
