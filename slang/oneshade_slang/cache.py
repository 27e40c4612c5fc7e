"""A disk cache of bytes, for compiled programs and for any other data that can be derived again.

It never fails: an entry that is damaged, or that cannot be written, is simply a miss.
"""

import contextlib
import os
import re
import time
import zlib
from pathlib import Path

from oneshade_slang.files import digest

MAX_BYTES = 1 << 30
"""Past this size, the entries that were used longest ago are removed."""

_BLOCK = 4096  # A file takes at least this much of a disk.
_SWEEPS_PER_FILL = 64
_DAY = 24 * 60 * 60
# Only files named like this are ever removed, as ONESHADE_CACHE may name a folder that holds others.
_OURS = re.compile(r"[0-9a-f]{32}\.oneshade(\.[0-9a-f]+)?")


def folder() -> Path:
    """Where entries are kept: the user's cache folder, unless ONESHADE_CACHE names another."""
    if chosen := os.environ.get("ONESHADE_CACHE"):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("oneshade", appauthor=False)


def load(key: str) -> bytes | None:
    """What was stored under `key`, or None."""
    try:
        path = _path(key)
        with path.open("rb", buffering=0) as file:
            checksum, data = file.read(4), file.read()
            age = time.time() - os.fstat(file.fileno()).st_mtime
    except OSError:
        return None
    if checksum != _checksum(key, data):
        return None
    if age > _DAY:
        with contextlib.suppress(OSError):
            os.utime(path)
    return data


def store(key: str, data: bytes) -> None:
    """Keep `data` under `key`, which may be any text. Readers see a whole entry or none."""
    path = _path(key)
    partial = path.with_name(f"{path.name}.{os.urandom(8).hex()}")
    with contextlib.suppress(OSError):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                file.write(_checksum(key, data))
                file.write(data)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        # Sweeping by chance, in proportion to what is written, needs no count shared between processes.
        if int.from_bytes(os.urandom(8)) % MAX_BYTES < (len(data) + _BLOCK) * _SWEEPS_PER_FILL:
            _sweep(path.parent)


def _path(key: str) -> Path:
    return folder() / f"{digest(key.encode(errors='surrogatepass'))}.oneshade"


def _checksum(key: str, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(f"key {key!a}".encode())).to_bytes(4, "little")


def _sweep(place: Path) -> None:
    """Remove the oldest files, those of killed writers among them, until the rest fit."""
    files = []
    for path in place.iterdir():
        if _OURS.fullmatch(path.name):
            with contextlib.suppress(OSError):
                status = path.stat()
                files.append((status.st_mtime_ns, status.st_size + _BLOCK, path))
    total = 0
    for _, size, path in sorted(files, reverse=True):
        total += size
        if total > MAX_BYTES:
            path.unlink(missing_ok=True)
