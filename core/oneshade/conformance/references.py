"""Pictures kept on disk, to hold later commits and other machines to."""

import hashlib
import os
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from oneshade.conformance.measures import Picture
from oneshade.errors import Error
from oneshade.files import atomic
from oneshade.plumbing.receipts import Receipts

SCENES = "scene"
"""The owner of the scenes that are named on the command line, which may have the name of a case."""

# Entries beside the outputs. Version 1 has neither, and its cases have since gained scenes on their right.
_VERSION_KEY, _VERSION = "oneshade reference version", 2
_IDENTITY_KEY = "oneshade reference of"  # A file without one serves any comparison that has its name.

_LONGEST_NAME = 120  # Leaves room for a suffix and a scratch name within any file system's limit.
_KEPT_OF_A_LONG_NAME = 110


@dataclass(frozen=True)
class References:
    """A folder with one `.npz` for each comparison. With `update`, those that pass are written instead.

    A comparison is a case's name and its `owner`, such as the test that draws it. Registered cases have none.
    """

    folder: Path
    update: bool = False
    owner: str = ""

    def load(self, case: str, like: Picture, panels: int = 1) -> Picture:
        """The saved picture of a case that is now drawn `like` this, as `panels` scenes side by side.

        One of version 1 may hold only the first of those scenes.
        """
        saved = self._find(case)
        width, is_current = like["color"].shape[1], saved.pop(_VERSION_KEY, None)
        for kept in range(width if is_current else width // panels, width + 1, width // panels):
            drawn = {name: image[:, :kept] for name, image in like.items()}
            if _layout(saved) == _layout(drawn):
                return saved if is_current else _unclamped(saved, drawn)
        raise Error("The saved reference has another size or other outputs. Update it if that is meant.")

    def save(self, case: str, picture: Picture) -> Path:
        """Write a case's picture, and return the file."""
        path = self._path_to_save(case)
        entries: dict[str, Any] = {**picture, _VERSION_KEY: _VERSION, _IDENTITY_KEY: self._identity(case)}
        replaceable = not os.path.lexists(path) or _identity_in(path, "") is not None
        with atomic(path, update=replaceable, receipts=Receipts(path.parent)) as scratch:
            np.savez_compressed(scratch, **entries)
        return path

    def _find(self, case: str) -> dict[str, NDArray[Any]]:
        identity = self._identity(case)
        # A test may also be held to what the command saved of a registered case.
        accepted = {identity} if self.owner == SCENES else {identity, replace(self, owner="")._identity(case)}
        for path in filter(Path.is_file, (self._unique_path(case), self._plain_path(case))):
            saved = _read(path)
            if str(saved.pop(_IDENTITY_KEY, identity)) in accepted:
                return saved
        raise Error(f"There is no reference {self._path_to_save(case)}. Save one with --update-references.")

    def _path_to_save(self, case: str) -> Path:
        """The plain path, unless another file has it. Tests never take it, as they may run at once."""
        unique, plain, identity = self._unique_path(case), self._plain_path(case), self._identity(case)
        if unique.exists() or self.owner not in ("", SCENES):
            return unique
        # Some file systems ignore case.
        for other in (each for each in plain.parent.glob("*") if each.name.lower() == plain.name.lower()):
            if other.name != plain.name or _identity_in(other, identity) != identity:
                return unique
        return plain

    def _identity(self, case: str) -> str:
        return ascii((self.owner, case))

    def _plain_path(self, case: str) -> Path:
        return self.folder.expanduser() / f"{file_name(case)}.npz"

    def _unique_path(self, case: str) -> Path:
        digest = hashlib.sha256(self._identity(case).encode()).hexdigest()[:16]
        return self.folder.expanduser() / f"{file_name(case)[:_KEPT_OF_A_LONG_NAME]}-{digest}.npz"


def _identity_in(path: Path, otherwise: str) -> str | None:
    """Whose reference a file is, or None if it is no reference: it is damaged, say, or a saved frame."""
    with suppress(Error):
        saved = _read(path)
        if "color" in saved and "camera_pose" not in saved:
            return str(saved.get(_IDENTITY_KEY, otherwise))
    return None


def _read(path: Path) -> dict[str, NDArray[Any]]:
    try:
        with np.load(path) as saved:
            return dict(saved)
    except (OSError, ValueError, EOFError, TypeError, zipfile.BadZipFile, zlib.error) as error:
        raise Error(f"The reference {path} is damaged. Delete it, then use --update-references.") from error


def _unclamped(saved: Picture, drawn: Picture) -> Picture:
    """A picture of version 1, in which the largest float16 stands for any radiance from there up."""
    if "radiance" not in saved:
        return saved
    radiance, largest = saved["radiance"], np.finfo(np.float16).max
    brightest = np.maximum(drawn["radiance"], radiance)
    return {**saved, "radiance": np.where(radiance == largest, brightest, radiance)}


def _layout(picture: Picture) -> dict[str, object]:
    return {name: (image.shape, image.dtype) for name, image in picture.items()}


def file_name(name: str) -> str:
    """Encode any name as a file's name."""
    quoted = quote(name, safe=" ,=", errors="surrogatepass").replace("%2F", "+").replace("%3A", "@")
    quoted = quoted.replace(".", "%2E", 1) if quoted.startswith(".") else quoted
    checksum = f"-{zlib.crc32(quoted.encode()):08x}"
    return quoted if len(quoted) <= _LONGEST_NAME else quoted[:_KEPT_OF_A_LONG_NAME] + checksum
