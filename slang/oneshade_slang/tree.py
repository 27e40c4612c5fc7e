"""Follow the includes and imports of a unit's sources to their files."""

# Every cache hit follows each import, and pathlib would double the cost.
# ruff: noqa: PTH118, PTH120

import functools
import os
from pathlib import Path

import msgspec

from oneshade_slang import files
from oneshade_slang.files import File
from oneshade_slang.source import Source, Unit

HEADER = Source("import oneshade;", str(files.LIBRARY / "<imports>"))
"""What brings the library into view."""

_LIBRARY = str(files.LIBRARY)


class Tree:
    """A source and the files that it reaches. `looked` has what was at each path that was tried.

    Generated text, which stands in no folder, searches those that it has `borrowed`.
    """

    def __init__(
        self, source: Source, looked: dict[str, File | None], borrowed: tuple[str, ...] = ()
    ) -> None:
        self.source, self.root, self.looked = source, files.scanned(source), looked
        self._folders = search_path(source) if _is_placed(source) else (*source.include, _LIBRARY, *borrowed)
        self._links: dict[Source, dict[tuple[str, str], File]] = {}
        self._digests: dict[File, str] = {}

    def links(self, file: File) -> dict[tuple[str, str], File]:
        """The file that each of a file's references leads to, where there is one."""
        if file.source not in self._links:
            targets = ((reference, self._find(file.source, *reference)) for reference in file.references)
            self._links[file.source] = {reference: target for reference, target in targets if target}
        return self._links[file.source]

    def reached(self, start: File | None = None) -> list[File]:
        """A file, or the root, and all that it reaches."""
        found, seen = [start or self.root], set()
        for file in found:
            for target in self.links(file).values():
                if target.source.file not in seen:
                    seen.add(target.source.file)
                    found.append(target)
        return found

    def digest(self, start: File | None = None) -> str:
        """It stands for the text of all that is reached, and not for where that is."""
        start = start or self.root
        if start not in self._digests:
            links = [
                [(key, each.digest) for key, each in self.links(file).items()] for file in self.reached(start)
            ]
            self._digests[start] = files.digest(msgspec.msgpack.encode((start.digest, links)))
        return self._digests[start]

    def unchanged(self) -> bool:
        return all(files.read(path) == file for path, file in self.looked.items())

    def _find(self, asker: Source, kind: str, target: str) -> File | None:
        folders = (_LIBRARY,) if in_library(asker) else self._folders
        for path in _candidates(asker.file if _is_placed(asker) else "", folders, kind, target):
            if path not in self.looked:
                self.looked[path] = files.read(path)
            if found := self.looked[path]:
                return found
        return None


class Trees(dict[Source, Tree]):
    """The tree of each of a unit's sources, and of the library, as the files are now."""

    def __init__(self, unit: Unit) -> None:
        sources = (HEADER, *unit.parts, *unit.modules, *unit.exports)
        folders = (folder for source in sources if _is_placed(source) for folder in search_path(source))
        borrowed = tuple(dict.fromkeys(folders))
        super().__init__({each: tree_of(each, () if _is_placed(each) else borrowed) for each in sources})
        digests = [(self[source].digest(), source.defines) for source in sources]
        self.digest = files.digest(msgspec.msgpack.encode((digests, len(unit.parts), len(unit.modules))))


def tree_of(source: Source, borrowed: tuple[str, ...] = ()) -> Tree:
    """A source's tree as the files are now. It is walked again only if they have changed."""
    latest = _latest(source, borrowed)
    if not (latest and latest[0].unchanged()):
        tree = Tree(source, {}, borrowed)
        tree.digest()  # It is whole before another thread sees it.
        latest[:] = [tree]
    return latest[0]


@functools.lru_cache(maxsize=512)
def _latest(source: Source, borrowed: tuple[str, ...]) -> list[Tree]:
    return []


def paths_of(source: Source) -> list[str]:
    """Every path on which the meaning of a source depends, be there a file or not."""
    return list(tree_of(source).looked)


def in_library(source: Source) -> bool:
    return source.file.startswith(_LIBRARY)


@functools.lru_cache(maxsize=512)
def search_path(source: Source) -> tuple[str, ...]:
    """The folders in which a source finds files. The last holds its package, for imports by that name."""
    folder = root = Path(source.file).absolute().parent
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    return tuple(dict.fromkeys((*source.include, str(folder), _LIBRARY, str(root))))


def _is_placed(source: Source) -> bool:
    return not source.file.startswith("<")


@functools.lru_cache(maxsize=4096)
def _candidates(asker: str, folders: tuple[str, ...], kind: str, target: str) -> tuple[str, ...]:
    """The paths that a reference may mean, best first, as slangc has them."""
    beside = (os.path.dirname(asker),) if asker else ()
    folders = (*folders, *beside) if target.startswith("<") else (*beside, *folders)
    name = target[1:-1].replace("\\", "/") if target[0] in '"<' else target.replace(".", "/")
    names = [name] if name.endswith(".slang") else [f"{name}.slang", f"{name.replace('_', '-')}.slang"]
    if kind == "nclude" and target[0] in '"<':
        names.insert(0, name)
    paths = (os.path.join(folder, name) for name in names for folder in folders)
    # One file must have one path, however it is reached. What `link/..` means depends on the link.
    resolved = (os.path.realpath(each) if ".." in each else os.path.normpath(each) for each in paths)
    return tuple(dict.fromkeys(resolved))
