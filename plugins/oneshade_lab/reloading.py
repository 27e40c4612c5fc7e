"""Noticing that a plugin's source was saved, and reading it again."""

import importlib.util
import linecache
from contextlib import suppress
from pathlib import Path
from typing import Any

from oneshade import registry
from oneshade.errors import Error
from oneshade.shading import reload

_Stamps = dict[Path, tuple[int, int]]


class SourceWatcher:
    """Watches the Slang files in the folders of what is registered, and the files of `--plugin`.

    They are polled, which also works on the network file systems of a remote machine.
    """

    def __init__(self) -> None:
        self._folders = _slang_folders()
        self._seen = self._stamps()
        self._unread: set[Path] = set()

    def changed(self) -> list[Path]:
        before, self._seen = self._seen, self._stamps()
        files = sorted({path for path, _ in before.items() ^ self._seen.items()})
        self._unread.update(file for file in files if file.suffix == ".py")
        return files

    def reload(self) -> None:
        """Read changed sources again. A Python file that fails raises an `Error`; its old plugin stays."""
        reload()
        for file in sorted(self._unread):
            _register_again(file)
            self._unread.discard(file)
            self._folders = _slang_folders()

    def _stamps(self) -> _Stamps:
        # Hidden files are editors' locks.
        slang = [file for folder in self._folders for file in folder.glob("[!.]*.slang")]
        stamps = {}
        for file in (*slang, *map(Path, registry.plugin_files())):
            with suppress(OSError):  # An editor is replacing it.
                status = file.stat()
                stamps[file] = status.st_mtime_ns, status.st_size
        return stamps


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
    return {(Path(each.origin[0]).parent / each.source).parent for each in named}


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
