"""The files that a picture was made from, and whether they have changed since."""

import importlib.metadata
import importlib.util
import json
import os
import site
import sysconfig
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

# A file's size, the times of its last write and last change, and where its links lead. None if it is absent.
InputState = tuple[int, int, int, str] | None

_CODE = (".py", ".slang")
_CACHES = (".pyc", ".oneshade")


def state_of(path: str) -> InputState:
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, os.path.realpath(path)


def unchanged(states: str) -> bool:
    """Whether files are as this JSON has them."""
    return all(state_of(path) == (before and tuple(before)) for path, before in json.loads(states).items())


class ModelFiles(dict[str, InputState]):
    """The state of each file that a model was loaded from, as it was just before it was read."""

    def watch(self, path: str) -> None:
        if path not in self and not (path.endswith((*_CODE, *_CACHES)) or "__pycache__" in path):
            self[path] = state_of(path)


class PluginFiles(dict[str, InputState]):
    """The state of the Python and Slang that a process has read, and of any other file in a plugin's folder.

    What pip installed is left out, with oneshade's own files: a picture's recipe has their versions.
    """

    def __init__(self, plugins: Iterable[str], outputs: Path) -> None:
        super().__init__()
        self._outputs = _prefix(outputs)
        fixed = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
        fixed += [*_folders_of("oneshade"), *_folders_of("oneshade_slang")]
        edited = [str(Path(plugin).parent) for plugin in plugins]
        for entry in importlib.metadata.entry_points(group="oneshade"):
            own = entry.dist is not None and entry.dist.name == "oneshade"
            folders = _folders_of(entry.module.partition(".")[0])
            (fixed if own else edited).extend(each for each in folders if not each.startswith(tuple(fixed)))
        counts = {_prefix(each): False for each in fixed} | {_prefix(each): True for each in edited}
        # Innermost first, as a plugin's folder may hold a virtual environment.
        self._folders = sorted(counts.items(), reverse=True)

    def watch(self, path: str, is_code: bool = False) -> None:
        if path.endswith(".pyc"):
            with suppress(ValueError):
                path = importlib.util.source_from_cache(path)
        is_code |= path.endswith(_CODE)
        if path in self or path.endswith(_CACHES) or (path.startswith(self._outputs) and not is_code):
            return
        if next((counts for folder, counts in self._folders if path.startswith(folder)), is_code):
            self[path] = state_of(path)


def _prefix(folder: str | Path) -> str:
    return str(folder).rstrip(os.sep) + os.sep


def _folders_of(package: str) -> list[str]:
    spec = importlib.util.find_spec(package)
    return list((spec and spec.submodule_search_locations) or ())
