"""Let an author's names win over the library's, and keep two plugins' names apart.

Slang has no way to prefer one import to another. So where it finds a name ambiguous, the author's is given a
suffix, in the file that declares it and in all that reach that file. Results and errors have it taken off.
"""

import functools
import re
from collections.abc import Iterable, Mapping
from typing import TypeVar

import msgspec

from oneshade_slang import files
from oneshade_slang.files import File
from oneshade_slang.source import Source
from oneshade_slang.tree import HEADER, Tree, in_library

T = TypeVar("T")

LIBRARY_PREFIX = "library"
"""How the compiler's name for each of the library's modules starts."""

_QUALIFIER = "oneshade::"  # Before a name, it means the library's.
_SHARED_SUFFIX = "_own00000000"
_SUFFIX = re.compile(r"_own[0-9a-f]{8}")
_AMBIGUITY = re.compile(
    r"\terror\t.*\tambiguous (reference|call) to '(\w+)'.*\n((?:\w*\t(?:note|span)\t.*\n)*)"
)


def suffix(source: Source) -> str:
    """Generated text adds this to a name, to mean the one that `source` declares and no other."""
    identity = source.file, source.line, source.include, source.defines
    return "_own" + files.digest(repr(identity).encode())[:8]


class Renames:
    """The names that have been found ambiguous in one request. That of a function ends in "("."""

    def __init__(self) -> None:
        # Each with the file that declares it, and the source whose copy of that is meant, or None for all.
        self._found: set[tuple[str, Source, Source | None]] = set()

    def __bool__(self) -> bool:
        return bool(self._found)

    def learn(
        self, diagnostics: str, parts: Mapping[str, Iterable[Source]], plugins: Iterable[Source]
    ) -> bool:
        """Note the ambiguities that involve the library or one of `plugins`. Returns whether any is new."""
        known = len(self._found)
        for kind, name, notes in _AMBIGUITY.findall(diagnostics):
            paths = re.findall(r"\tnote\t([^\t]*)\t", notes)  # Slang's own module is not in `parts`.
            own = [path for path in paths if path in parts and not path.startswith(LIBRARY_PREFIX)]
            key = restored_text(name) + ("(" if kind == "call" else "")
            for owner in [None] if len(own) < len(paths) else plugins:
                self._found |= {(key, file, owner) for path in own for file in parts[path]}
        return len(self._found) > known

    def foresee(self, trees: Mapping[Source, Tree], entries: Iterable[str]) -> None:
        """Note functions named as the library's, which could otherwise win a call as the closer match."""
        taken = {name for file in trees[HEADER].reached() for name in _functions(file.source)} - {*entries}
        reached = {file.source for tree in trees.values() for file in tree.reached()}
        own = (source for source in reached if not in_library(source))
        self._found |= {(f"{name}(", source, None) for source in own for name in _functions(source) & taken}

    def advice(self) -> str:
        """What to add to an error."""
        hidden = sorted({name for name, _, owner in self._found if owner is None and not name.endswith("(")})
        notes = (f"\nnote: your {name} hides the library's, which is {_QUALIFIER}{name}" for name in hidden)
        return "".join(notes)

    def within(self, tree: Tree, start: File | None = None) -> dict[str, str]:
        """The new names in a file of a tree, or in its root."""
        return {name: name.removesuffix("(") + ending for ending, name, _ in self.reasons(tree, start)}

    def reasons(self, tree: Tree, start: File | None = None) -> list[tuple[str, str, str]]:
        """The suffix of each of those names, the name, and a digest of the file that declares it."""
        reached = {file.source: file.digest for file in tree.reached(start)} if self._found else {}
        return sorted(
            (suffix(owner) if owner else _SHARED_SUFFIX, name, reached[file])
            for name, file, owner in self._found
            if owner in (None, tree.source) and file in reached
        )


@functools.lru_cache(maxsize=1024)
def _functions(source: Source) -> frozenset[str]:
    """The names of a file's global functions, but for those that are marked as entry points."""
    text, bodies = source.code, 1
    while bodies:
        text, bodies = re.subn(r"\{[^{}]*\}", ";", text)
    text = re.sub(r"\[\s*(shader|numthreads)\b[^;]*", "", text)
    return frozenset(re.findall(r"[\w>]\s+(\w+)\s*[(<]", text))


def renamed(text: str, renames: Mapping[str, str]) -> str:
    """Text with the new names. That of a function is not given to a field or variable of the same name."""
    for old, new in renames.items():
        name = old.removesuffix("(")
        pattern = rf"{name}\b"
        if old != name:
            is_variable = re.search(rf"[\w>]\s+{name}\s*[=;,:)[]", text)
            pattern = rf"{name}(?=\s*(<[^;()]*>\s*)?(\(|\Z))" + ("" if is_variable else rf"|(?<!\.){pattern}")
        text = re.sub(rf"\b(?<!{_QUALIFIER})(?:{pattern})", new, text)
    return text.replace(_QUALIFIER, " " * len(_QUALIFIER))


def restored_text(text: str) -> str:
    return _SUFFIX.sub("", text)


def restored(result: T) -> T:
    """A result with its authors' names. Code is bytes, and stays as it is."""
    return msgspec.json.decode(restored_text(msgspec.json.encode(result).decode()), type=type(result))
