"""Noticing that a plugin's source was saved, and reading it again."""

import importlib.util
import linecache
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from oneshade import registry
from oneshade.errors import Error
from oneshade.shading import reload
from oneshade_slang.files import import_folders

_Stamps = dict[Path, tuple[int, int]]
_IMPORT = re.compile(r'(?:import|include)\s+(?:"([^"\n]+)"|([\w.]+)\s*;)')


class SourceWatcher:
    """Watches the Slang files beside what is registered and what that imports, and the files of `--plugin`.

    They are polled, which also works on the network file systems of a remote machine.
    """

    def __init__(self) -> None:
        self._folders = _slang_folders()
        self._seen = self._stamps()
        self._unread: dict[Path, str] = {}  # Python files, each with why it could not be read.

    @property
    def problem(self) -> str:
        """What is wrong with the Python files, for as long as it is."""
        return "\n".join(filter(None, self._unread.values()))

    def changed(self) -> bool:
        before, self._seen = self._seen, self._stamps()
        files = {path for path, _ in before.items() ^ self._seen.items()}
        self._unread |= {file: "" for file in files if file.suffix == ".py"}
        return bool(files)

    def reload(self) -> None:
        """Read changed sources again. Where a Python file fails, its old plugin stays."""
        reload()
        for file in sorted(self._unread):
            try:
                _register_again(file)
            except Error as error:
                self._unread[file] = str(error)
            else:
                del self._unread[file]
        self._folders = _slang_folders()
        self._seen = {file: self._seen.get(file, stamp) for file, stamp in self._stamps().items()}

    def _stamps(self) -> _Stamps:
        slang = [file for folder in self._folders for file in _slang_files(folder)]
        stamps = {}
        for file in (*slang, *map(Path, registry.plugin_files())):
            with suppress(OSError):  # An editor is replacing it.
                status = file.stat()
                stamps[file] = status.st_mtime_ns, status.st_size
        return stamps


def _slang_files(folder: Path) -> Iterator[Path]:
    return folder.glob("[!.]*.slang")  # Hidden files are editors' locks.


def _slang_folders() -> set[Path]:
    catalogs: tuple[registry.Catalog[Any], ...] = (
        registry.materials,
        registry.shading_modes,
        registry.terms,
        registry.lights,
        registry.passes,
    )
    offered = [each for catalog in catalogs for name in catalog for each in catalog.offers(name)]
    named = [each for each in offered if str(each.source).endswith(".slang") and "\n" not in str(each.source)]
    tops = {(Path(each.origin[0]).parent / each.source).parent for each in named}
    return {folder for top in tops for folder in _with_imports(top)}


def _with_imports(top: Path) -> list[Path]:
    """A folder, and each that its files' imports may lead to, which need not exist yet."""
    folders, roots = [top.resolve()], [Path(each) for each in import_folders(top)]
    for folder in folders:
        for file in _slang_files(folder):
            with suppress(OSError, ValueError):
                for quoted, dotted in _IMPORT.findall(file.read_text(errors="replace")):
                    within = Path(quoted or dotted.replace(".", "/")).parent
                    places = {(root / within).resolve() for root in (folder, *roots)}
                    folders += places - set(folders)
    return folders


def _register_again(file: Path) -> None:
    old = registry.register(file)  # A file that is known gives its plugin.
    registry.unregister(old)
    linecache.checkcache(str(file))
    with suppress(OSError):  # Bytecode is dated only to the second.
        Path(importlib.util.cache_from_source(str(file))).unlink()
    try:
        registry.register(file)
    except Error:
        registry.register(old)
        raise
