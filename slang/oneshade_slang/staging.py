"""The files that the compiler sees: copies of the authors', each named after all that decides its meaning.

Slang knows a module by its name alone, and has one set of macros for a whole session. With such names, one
session can hold any number of trees, and one tree under several sets of macros. Lines keep their numbers.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from oneshade_slang import files, printing
from oneshade_slang.files import File
from oneshade_slang.names import LIBRARY_PREFIX, Renames, renamed
from oneshade_slang.repairs.sources import repaired
from oneshade_slang.source import Source
from oneshade_slang.tree import Tree, in_library

_MODULE = re.compile(r'\b(module|implementing)[ \t]+(?:"[^"\n]*"|[\w.]+)[ \t]*;')
_VISIBILITY = re.compile(r"\b(?:public|internal|private)(?=\s+(?:(import\b)|[A-Za-z_]))")


class _Module(NamedTuple):
    """What a file is part of. If that is `public`, so is all that it declares.

    `own` are the calls of names such as `print` that its authors define.
    """

    name: str
    renames: Mapping[str, str]
    public: bool = False
    own: frozenset[printing.Form] = frozenset()


class Stage:
    """`texts` has each file by the compiler's path for it, and `parts` the sources that it is made of."""

    def __init__(self, debug: bool = False) -> None:
        self._debug = debug
        self._speaking: set[str] = set()  # The modules that need the library's debug.slang.
        self.texts: dict[str, str] = {}
        self.parts: dict[str, tuple[Source, ...]] = {}
        self.renames = Renames()
        self._done: set[str] = set()

    def begin(self) -> None:
        """Start on a request, whose files may stand elsewhere than the same text did before."""
        self._done = {name for name in self._done if name.startswith(LIBRARY_PREFIX)}
        self.renames = Renames()

    def module(self, trees: Sequence[Tree], renames: Mapping[str, str], public: bool = False) -> str:
        """Stage the module that is the roots of `trees` joined, and return its name."""
        identity = [(tree.digest(), tree.source.defines, self.renames.reasons(tree)) for tree in trees]
        module = _Module(_name("source", identity, sorted(renames.items()), public), renames, public)
        return self._add(module.name, module, [(tree, tree.root) for tree in trees])

    def _imported(self, tree: Tree, file: File) -> str:
        if in_library(file.source):
            module = _Module(_name(LIBRARY_PREFIX, tree.digest(file)), {})
        else:
            identity = tree.digest(file), tree.source.defines, self.renames.reasons(tree, file)
            module = _Module(_name("module", identity), self.renames.within(tree, file))
        return self._add(module.name, module, [(tree, file)])

    def _add(
        self, name: str, module: _Module, pieces: Sequence[tuple[Tree, File]], has_macros: bool = False
    ) -> str:
        if name not in self._done:
            self._done.add(name)
            if name == module.name:
                sources = [tree.source for tree, file in pieces if not in_library(file.source)]
                sources += [each.source for tree, file in pieces for each in tree.reached(file)]
                module = module._replace(own=frozenset().union(*map(printing.declared, sources)))
            takers = (tree for tree, file in pieces if not (has_macros or in_library(file.source)))
            defines = dict(each for tree in takers for each in tree.source.defines)
            macros = [Source(f"#define {macro} {value}", "<defines>") for macro, value in defines.items()]
            macros += [printing.MACROS] if self._debug and not has_macros else []
            texts = [each.text for each in macros] + [self._text(*piece, module) for piece in pieces]
            if self._debug and name in self._speaking and ("debug_surface", False) not in module.own:
                library = Tree(printing.IMPORT, {})
                texts.append(self._text(library, library.root, module))
            self.parts[f"{name}.slang"] = (*macros, *(file.source for _, file in pieces))
            self.texts[f"{name}.slang"] = "\n".join(texts) + "\n"
        return name

    def _text(self, tree: Tree, file: File, module: _Module) -> str:
        """A file's text as the compiler is to see it."""

        def staged(reference: re.Match[str]) -> str:
            if (target := tree.links(file).get((reference[1], reference[2]))) is None:
                return reference[0]
            if reference[1] == "mport":
                return f"import {self._imported(tree, target)}"
            has_macros = not reference.string.endswith("__", 0, reference.start())  # `__include` passes none.
            name = _name("part", module.name, tree.digest(target))
            return f'include "{self._add(name, module, [(tree, target)], has_macros)}.slang"'

        text = printing.rewritten(file.source, module.own, self._debug)
        if "debug_" in text:
            self._speaking.add(module.name)
        text = files.REFERENCE.sub(staged, text)
        text = _MODULE.sub(rf"\1 {module.name};", text)
        if module.public and not in_library(file.source):
            text = _VISIBILITY.sub(lambda word: "__exported" if word[1] else " " * len(word[0]), text)
            text = text.replace(f"module {module.name};", "")
        return text if in_library(file.source) else repaired(renamed(text, module.renames), tree)


def _name(kind: str, *identity: object) -> str:
    return kind + files.digest(repr(identity).encode())
