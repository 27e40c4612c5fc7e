"""The files that a model may refer to."""

import os
import re
import shlex
import unicodedata
from collections.abc import Callable
from pathlib import Path

from oneshade import inputs
from oneshade.errors import Error
from oneshade.files import StrPath


class MissingFile(Error):
    """A file that may be read is not there."""


class Folder:
    """Finds files by the names that a model uses, never outside `root`: by default the model's folder."""

    def __init__(self, model: Path, root: StrPath | None = None) -> None:
        self.base = Path(os.path.realpath(model.parent))
        if not isinstance(root, str | os.PathLike | None) or (root and not os.path.isdir(root)):  # noqa: PTH112
            raise Error(f"root must be a folder, not {root!r}.")
        self._roots = (self.base, Path(os.path.realpath(root))) if root else (self.base,)
        self._listings: dict[Path, dict[str, str]] = {}

    def find(
        self, *spellings: str, beside: Path | None = None, exists: Callable[[Path], bool] = Path.is_file
    ) -> Path:
        """The file that the first workable spelling names, relative to the model or to the file `beside`."""
        name, outside, start = spellings[0][:200], None, beside.parent if beside else self.base
        if re.match(r"[A-Za-z][\w+.-]+://", name):
            raise Error(f"It refers to {name}, but URLs are never fetched. Put the file beside the model.")
        for spelling in spellings:
            try:
                path = self._locate(start / spelling.replace("\\", "/"))
                if not self._holds(path):
                    outside = outside or path
                elif exists(path):
                    inputs.admit(path)
                    return path
            except (OSError, ValueError):  # No file can have such a name.
                continue
        if outside:
            root = str(next(filter(self.base.is_relative_to, outside.parents), outside.parent))
            advice = f"Give a wider root to allow that: --root {shlex.quote(root)}, or root={root!r}."
            raise Error(f"It refers to '{name}', outside {self._roots[-1]}. {advice}")
        raise MissingFile(f"It refers to '{name}', but there is no such file in {self.base}.")

    def _locate(self, named: Path) -> Path:
        path = _followed(named)
        return _followed(respelled(path, self._listings)) if self._holds(path) and not path.exists() else path

    def _holds(self, path: Path) -> bool:
        return any(path.is_relative_to(root) for root in self._roots)


def _followed(path: Path) -> Path:
    """The real path of a name, which is noted as an input: a link may change, and a lost file turn up."""
    inputs.note(path)
    return Path(os.path.realpath(path))


def respelled(path: Path, listings: dict[Path, dict[str, str]]) -> Path:
    """The existing path that differs from `path` only in case or Unicode form, if there is one.

    Windows and macOS match names so, and files made there rely on it. `listings` caches folders' names.
    """
    found = next(parent for parent in path.parents if parent.exists())
    for part in path.relative_to(found).parts:
        if not found.is_dir():
            return path
        if found not in listings:
            listings[found] = {_folded(entry.name): entry.name for entry in sorted(found.iterdir())}
        if _folded(part) not in listings[found]:
            inputs.note(found)  # It may turn up there, in any spelling.
        found /= listings[found].get(_folded(part), part)
    return found


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
