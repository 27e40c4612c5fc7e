"""Proof that a batch wrote a file, which is its only leave to replace that file.

A receipt is a digest of a file's name and content. A worker leaves it in the output folder, as the name of
an empty file, before the picture takes its place. So however a run ends, the next knows its pictures.
"""

import hashlib
import os
from pathlib import Path

_PREFIX = ".oneshade-receipt-"


def of_content(name: str, file: Path) -> str:
    """The receipt for the bytes of `file`, under a `name` in the ledger."""
    with file.open("rb") as content:
        return _digest(name, hashlib.file_digest(content, "sha256").hexdigest())


def of_size(name: str, size: int) -> str:
    """The receipt for a file from version 1 of the ledger, which did not record contents."""
    return _digest(name, str(size))


def leave(folder: Path, receipt: str) -> None:
    (folder / f"{_PREFIX}{receipt}").touch()


def left_in(folder: Path) -> list[str]:
    names = os.listdir(folder)  # noqa: PTH208  There may be a million pictures.
    return [name.removeprefix(_PREFIX) for name in names if name.startswith(_PREFIX)]


def remove(folder: Path, receipt: str) -> None:
    (folder / f"{_PREFIX}{receipt}").unlink(missing_ok=True)


def _digest(name: str, mark: str) -> str:
    return hashlib.sha256(f"{name} {mark}".encode()).hexdigest()[:32]
