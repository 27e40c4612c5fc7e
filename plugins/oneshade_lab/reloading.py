"""Noticing that a plugin's source was saved, and reading it again."""

import importlib.util
import linecache
from contextlib import suppress
from pathlib import Path

from oneshade import registry
from oneshade.errors import Error
from oneshade.shading import reload

_Stamps = dict[Path, tuple[int, int]]


class SourceWatcher:
    """Watches the Slang of what is registered, all that it includes or imports, and the files of `--plugin`.

    They are polled, which also works on the network file systems of a remote machine.
    """

    def __init__(self) -> None:
        self._paths = registry.source_paths()
        self._seen = self._stamps()
        self._unread: dict[Path, str] = {}  # Files of plugins, each with why it could not be read.

    @property
    def problem(self) -> str:
        """What is wrong with the plugins' files, for as long as it is."""
        return "\n".join(filter(None, self._unread.values()))

    def changed(self) -> bool:
        before, self._seen = self._seen, self._stamps()
        files = {path for path, _ in before.items() ^ self._seen.items()}
        self._unread |= {file: "" for file in files if str(file) in registry.plugin_files()}
        return bool(files)

    def reload(self) -> None:
        """Read changed sources again. Where a plugin's file fails, its old plugin stays."""
        reload()
        for file in sorted(self._unread):
            try:
                _register_again(file)
            except Error as error:
                self._unread[file] = str(error)
            else:
                del self._unread[file]
        self._paths = registry.source_paths()
        self._seen = {file: self._seen.get(file, stamp) for file, stamp in self._stamps().items()}

    def _stamps(self) -> _Stamps:
        stamps = {}
        for file in map(Path, (*self._paths, *registry.plugin_files())):
            with suppress(OSError):  # It is not there, or an editor is replacing it.
                status = file.stat()
                stamps[file] = status.st_mtime_ns, status.st_size
        return stamps


def _register_again(file: Path) -> None:
    options = registry.plugin_files().get(str(file), {})
    old = registry.register(file)  # A file that is known gives its plugin.
    registry.unregister(old)
    linecache.checkcache(str(file))
    with suppress(OSError):  # Bytecode is dated only to the second.
        Path(importlib.util.cache_from_source(str(file))).unlink()
    try:
        registry.register(file, **options)
    except Error:
        registry.register(old, **options)
        raise
