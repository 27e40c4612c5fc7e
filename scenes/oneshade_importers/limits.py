"""The limits on a file's size and on what it asks for, and reading a file within them."""

from pathlib import Path

from oneshade.errors import Error

MiB = 1 << 20

FILE_BYTES = 8192 * MiB
NODES = 1_000_000
DEPTH = 4096
DRAWN_PARTS = 4_000_000  # One for each part of each node, and each instance.
UV_SETS = 32
IMAGE_PIXELS = 1 << 32  # Of all the images of a model together.

SCENE_FILE_BYTES = 16 * MiB
INCLUDE_DEPTH = 16
MODELS = 10_000  # These two count over a scene file and all that it includes.
COPIES = 100_000
SEGMENTS = 1024

# Compression, sparse accessors and shared data let a few bytes stand for many.
GEOMETRY_ALLOWANCE = 256 * MiB
GEOMETRY_PER_FILE_BYTE = 256
GEOMETRY_BYTES = 16384 * MiB


def check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Error(f"It has {count:,} {what}, and the limit is {limit:,}.")


def read(path: Path) -> bytes:
    """A file's contents, unless it is too large."""
    try:
        check(path.stat().st_size, FILE_BYTES, f"bytes in {path.name}")
        return path.read_bytes()
    except OSError as error:
        raise Error(f"Cannot read {path}: {error.strerror}.") from error


class Budget:
    """The bytes of geometry that a model may unpack to, which grow with the bytes read."""

    def __init__(self) -> None:
        self.read = self._spent = 0

    def spend(self, size: int) -> None:
        self._spent += size
        if self._spent > GEOMETRY_ALLOWANCE:
            limit = min(GEOMETRY_ALLOWANCE + GEOMETRY_PER_FILE_BYTE * self.read, GEOMETRY_BYTES)
            if self._spent > limit:
                raise Error(
                    f"Its geometry unpacks to at least {self._spent // MiB:,} MiB, "
                    f"and the limit for {self.read:,} bytes of files is {limit // MiB:,} MiB."
                )
