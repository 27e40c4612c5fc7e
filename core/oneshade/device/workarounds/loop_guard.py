"""Turns the loops that lavapipe ends early, and in silence, into an error that names their plugin."""

import functools
import os
import re
from pathlib import Path

from oneshade.plumbing.sources import is_built_in, plugins_in
from oneshade_slang import Program, Source, Unit, sources_of
from oneshade_slang.names import restored_text
from oneshade_slang.source import CALL_OF

_CORE = str(Path(__file__).parents[2]) + os.sep
_PRINT = r"(?:printf?|assert)\s*\([^;]*\);\s*"
_PRINTING_LOOP = rf"for\s*\(\s*\w+ \w+[^()]*\)\s*(?:{_PRINT}|\{{\s*(?:{_PRINT})+\}})"
# Unrolled loops and those that only print are matched only to be passed over.
_LOOP = re.compile(rf"\[ForceUnroll[^\]]*\]\s*for|{_PRINTING_LOOP}|\b(?P<loop>for|while)\s*\(")


def loop_error(unit: Unit, program: Program) -> str | None:
    """What to say if a program's loops are cut short, or None if it has no loop to check.

    Of oneshade's own loops, only those of core's kernels count: they integrate a plugin's code, and learn
    from the error how much of that fits in a thread.
    """
    sources = [source for source in sources_of(unit) if not _is_own(source)]
    if all(entry.stage == "compute" for entry in program.entries.values()):
        sources += [part for part in unit.parts if part.file.startswith(_CORE)]
    if not (looping := [source for source in sources if _loop_lines(source)]):
        return None
    return (
        f"{_culprit(unit, looping)} run too long for lavapipe, which stops a shader's "
        "loops after about 65,000 turns in all for one pixel or thread. "
        "Share the work among more threads or passes, or use another adapter."
    )


def has_users_loop(source: Source) -> bool:
    """Whether a source is a user's and has a loop. LLVM takes minutes over dozens of those in a row."""
    return not _is_own(source) and bool(_loop_lines(source))


@functools.lru_cache(maxsize=1024)
def _loop_lines(source: Source) -> tuple[int, ...]:
    """The lines on which a source has a loop."""
    loops = (found.start() for found in _LOOP.finditer(source.code) if found["loop"])
    return tuple(source.line + source.text.count("\n", 0, start) for start in loops)


def _is_own(source: Source) -> bool:
    return source.file.startswith(CALL_OF) or is_built_in(source)


def _culprit(unit: Unit, looping: list[Source]) -> str:
    """The start of a sentence that says whose loops they are, and where."""
    sources = [source for source in unit.modules if source in looping]
    if not sources:  # The loops may be in files that a plugin imports.
        sources = [source for source in unit.modules if not _is_own(source)]
    plugins = [pair for source in sources for pair in plugins_in(source).items()]
    # Of several in one source, those whose structs the shader names.
    text = " ".join(source.text for source in unit.parts + unit.exports)
    words = set(re.findall(r"\w+", restored_text(text)))
    names = [name for name, struct in plugins if struct in words] or [name for name, _ in plugins]
    owners = f" of the plugin {' or '.join(map(repr, dict.fromkeys(names)))}" if names else ""
    places = (f"{source.file}:{line}" for source in looping for line in _loop_lines(source))
    return f"The loops{owners} (at {', '.join(list(dict.fromkeys(places))[:4])})"
