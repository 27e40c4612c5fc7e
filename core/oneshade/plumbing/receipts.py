"""The record of the files that oneshade wrote under names which the user did not give.

A receipt is an empty file in a hidden folder, named by a digest of a file's name and content. It is made
before that file takes its place, and needs no lock, so it holds for killed jobs and for many machines.
"""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from oneshade import inputs

FOLDER = ".oneshade-receipts"


class Receipts:
    """The receipts of the files in and below a folder, which they follow when it is moved or copied."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def find(self, file: Path) -> str | None:
        """The receipt of a file, if oneshade wrote it and it is unchanged."""
        with suppress(OSError):
            if file.is_file() and not file.is_symlink() and self._path(found := self.of(file)).exists():
                return found
        return None

    def of(self, file: Path, content: Path | None = None) -> str:
        """The receipt for a file as it is, or as it will be once `content` has replaced it."""
        with inputs.unwatched(), (content or file).open("rb") as opened:
            return self.digest(file, hashlib.file_digest(opened, "sha256").hexdigest())

    def digest(self, file: Path, mark: object) -> str:
        name = json.dumps(file.relative_to(self._folder).as_posix())
        return hashlib.sha256(f"{name} {mark}".encode()).hexdigest()[:32]

    def add(self, receipt: str) -> None:
        with suppress(PermissionError):  # Another user made the folder. The file is then never replaced.
            (self._folder / FOLDER).mkdir(exist_ok=True)
            self._path(receipt).touch()

    def remove(self, receipt: str) -> None:
        with suppress(OSError):
            self._path(receipt).unlink()

    def _path(self, receipt: str) -> Path:
        return self._folder / FOLDER / f".{receipt}"
