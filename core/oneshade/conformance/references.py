"""Pictures kept on disk, to hold later commits and other machines to."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np

from oneshade.conformance.measures import Picture
from oneshade.errors import Error
from oneshade.files import atomic

_LONGEST_NAME = 120  # Leaves room for a suffix and a scratch name within any file system's limit.
_KEPT_OF_A_LONG_NAME = 110


@dataclass(frozen=True)
class References:
    """A folder with one `.npz` for each case. With `update`, those that pass are written instead."""

    folder: Path
    update: bool = False

    def load(self, case: str) -> Picture:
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

    def save(self, case: str, picture: Picture) -> None:
        with atomic(self._path(case)) as scratch:
            np.savez_compressed(scratch, **picture)  # type: ignore[arg-type]

    def _path(self, case: str) -> Path:
        return self.folder.expanduser() / f"{file_name(case)}.npz"


def file_name(name: str) -> str:
    """Encode any name as a file name that no other name shares."""
    quoted = quote(name, safe=" ,=", errors="surrogatepass").replace("%2F", "+").replace("%3A", "@")
    quoted = quoted.replace(".", "%2E", 1) if quoted.startswith(".") else quoted
    checksum = f"-{zlib.crc32(quoted.encode()):08x}"
    return quoted if len(quoted) <= _LONGEST_NAME else quoted[:_KEPT_OF_A_LONG_NAME] + checksum
