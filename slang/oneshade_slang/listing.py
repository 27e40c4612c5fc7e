"""The lines that a unit's authors wrote, for errors that come with no line of their own."""

import functools
import re
from collections.abc import Iterable

from oneshade_slang.origins import LINE_BREAK
from oneshade_slang.program import CompileError, Origin
from oneshade_slang.source import CALL_OF, Source, Unit
from oneshade_slang.text import without_comments
from oneshade_slang.tree import Trees, in_library

PLACED = re.compile(r".+:\d+: (fatal )?error: ")
"""How a message starts if it has a line."""


class Listing:
    """A unit's Slang, without the library and without what Python has generated."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit

    @functools.cached_property
    def _sources(self) -> list[Source]:
        trees, unit = Trees(self._unit), self._unit
        reached = (file.source for root in unit.modules + unit.parts for file in trees[root].reached())
        return [each for each in dict.fromkeys(reached) if not (in_library(each) or _is_generated(each))]

    @functools.cached_property
    def lines(self) -> dict[Origin, str]:
        """The text of each line, without comments."""
        lines: dict[Origin, str] = {}
        for source in self._sources:
            for number, text in enumerate(LINE_BREAK.split(without_comments(source.text)), source.line):
                lines.setdefault(Origin(source.file, number), text)
        return lines

    def statements(self, starts: Iterable[Origin]) -> list[Origin]:
        """All the lines of the statements that start at these."""
        found = []
        for place in dict.fromkeys(starts):
            while place in self.lines:
                found.append(place)
                if self.lines[place].rstrip().endswith((";", "{", "}")):
                    break
                place = Origin(place.file, place.line + 1)
        return found

    def mentions(self, words: str) -> bool:
        return any(_mentions(source, words) for source in self._sources)

    def find(self, words: str, among: Iterable[Origin]) -> tuple[Origin, str] | None:
        """The first of some lines in which a pattern matches whole words, and those words."""
        matches = ((place, _whole(words).search(self.lines[place])) for place in among)
        return next(((place, match[0]) for place, match in matches if match), None)

    def declaration(self, message: str) -> Origin | None:
        """Where the first name that a message quotes is declared. "'a' of B" is sought from B onward."""
        if not (quoted := re.search(r"'(?:\w+\.)*(\w+)'(?: of '?(\w+))?", message)):
            return None
        places = list(self.lines)
        if quoted[1].startswith("sv_") and (semantic := self.find(f"(?i:{quoted[1]})", places)):
            return semantic[0]
        owner = quoted[2] and self._declared(quoted[2], places)
        return self._declared(quoted[1], (places[places.index(owner) :] if owner else []) + places)

    def error(self, message: str, place: Origin | None = None) -> CompileError:
        """An error at a line. With none, it is at the last entry point, or at what a generated one calls."""
        generated = "".join(part.text for part in self._unit.parts if _is_generated(part))
        called = re.findall(rf"{CALL_OF}(?:\w+[.:]+)*(\w+)", self._unit.files)
        names = (*called, *reversed(self._unit.entries), *re.findall(r"(\w+)\(", generated))
        place = place or next(filter(None, (self._declared(name, self.lines) for name in names)), None)
        if place is None and (marked := self.find(r"numthreads|SV_\w+", self.lines)):  # None was named.
            place = marked[0]
        if place is None:
            return CompileError(message)
        first, *rest = message.removeprefix("error: ").split("\n")
        heading = f"{place.file}:{place.line}: error: {first}"
        return CompileError("\n".join((heading, f"    {self.lines[place].strip()}", *rest)))

    def _declared(self, name: str, among: Iterable[Origin]) -> Origin | None:
        before, after = r"(?:^|(?!return\b)\w+[>\]*]*\s+)", r"(?=\s*(?:[\[({<;,=:)]|$))"
        found = self.find(before + re.escape(name) + after, among)
        return found and found[0]


def _is_generated(source: Source) -> bool:
    return source.file.startswith("<") and source.file != "<inline>"


def _whole(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{words})(?!\w)")


@functools.lru_cache(maxsize=512)
def _mentions(source: Source, words: str) -> bool:
    return bool(_whole(words).search(source.code))
