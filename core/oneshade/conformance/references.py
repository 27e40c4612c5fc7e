"""Pictures kept on disk, to hold later commits and other machines to."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from oneshade.conformance.measures import Picture
from oneshade.errors import Error
from oneshade.files import atomic

# An entry beside the outputs. Version 1 has none, and its cases have since gained scenes on their right.
_VERSION_KEY, _VERSION = "oneshade reference version", 2

_LONGEST_NAME = 120  # Leaves room for a suffix and a scratch name within any file system's limit.
_KEPT_OF_A_LONG_NAME = 110


@dataclass(frozen=True)
class References:
    """A folder with one `.npz` for each case. With `update`, those that pass are written instead."""

    folder: Path
    update: bool = False

    def load(self, case: str, like: Picture, panels: int = 1) -> Picture:
        """The saved picture of a case that is now drawn `like` this, as `panels` scenes side by side.

        One of version 1 may hold only the first of those scenes.
        """
        saved = self._read(case)
        width, is_current = like["color"].shape[1], saved.pop(_VERSION_KEY, None)
        for kept in range(width if is_current else width // panels, width + 1, width // panels):
            drawn = {name: image[:, :kept] for name, image in like.items()}
            if _layout(saved) == _layout(drawn):
                return saved if is_current else _unclamped(saved, drawn)
        raise Error("The saved reference has another size or other outputs. Update it if that is meant.")

    def save(self, case: str, picture: Picture) -> None:
        with atomic(self._path(case)) as scratch:
            np.savez_compressed(scratch, **{**picture, _VERSION_KEY: _VERSION})  # type: ignore[arg-type]

    def _read(self, case: str) -> dict[str, NDArray[Any]]:
        path = self._path(case)
        if not path.is_file():
            raise Error(f"There is no reference {path}. Save one with --update-references.")
        try:
            with np.load(path) as saved:
                return dict(saved)
        except (OSError, ValueError, EOFError, TypeError, zipfile.BadZipFile, zlib.error) as error:
            raise Error(
                f"The reference {path} is damaged. Save it again with --update-references."
            ) from error

    def _path(self, case: str) -> Path:
        return self.folder.expanduser() / f"{file_name(case)}.npz"


def _unclamped(saved: Picture, drawn: Picture) -> Picture:
    """A picture of version 1, in which the largest float16 stands for any radiance from there up."""
    if "radiance" not in saved:
        return saved
    radiance, largest = saved["radiance"], np.finfo(np.float16).max
    return {
        **saved,
        "radiance": np.where(radiance == largest, np.maximum(drawn["radiance"], radiance), radiance),
    }


def _layout(picture: Picture) -> dict[str, object]:
    return {name: (image.shape, image.dtype) for name, image in picture.items()}


def file_name(name: str) -> str:
    """Encode any name as a file name that no other name shares."""
    quoted = quote(name, safe=" ,=", errors="surrogatepass").replace("%2F", "+").replace("%3A", "@")
    quoted = quoted.replace(".", "%2E", 1) if quoted.startswith(".") else quoted
    checksum = f"-{zlib.crc32(quoted.encode()):08x}"
    return quoted if len(quoted) <= _LONGEST_NAME else quoted[:_KEPT_OF_A_LONG_NAME] + checksum
