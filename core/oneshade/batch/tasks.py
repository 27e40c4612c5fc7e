"""What a batch sends to its workers, and what they answer."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from oneshade.batch.dependencies import State
from oneshade.batch.views import View
from oneshade.scene import Environment

# A file's size and modification time, or None if there is no such file.
Stamp = tuple[int, int] | None


def stamp(path: str | Path) -> Stamp:
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns


class Settings(NamedTuple):
    """All that decides the pictures, besides the job's material and each one's model and view."""

    backend: str | None
    options: dict[str, Any]
    environment: Path | Environment | None
    load: dict[str, Any]


@dataclass(frozen=True)
class Job:
    """One run. `settings` and `material` are pickled: only a process with the `plugins` should open them."""

    id: str
    ledger: Path
    plugins: tuple[str, ...]
    settings: bytes
    material: bytes | None
    timeout: float | None


@dataclass(frozen=True)
class Task:
    """Files to make of one model: a path, a built-in scene's name, or a pickled scene.

    `listing` is a file for the cameras of all the model's pictures, and those pictures. `replaces` has the
    batch's own files that were at those names, and `found_in` the folder that was searched for the model.
    """

    source: str | bytes
    pictures: dict[Path, View]
    listing: tuple[Path, dict[Path, View]] | None
    replaces: dict[Path, Stamp]
    found_in: Path | None


@dataclass
class Outcome:
    """What a task wrote, from which inputs, and why it stopped if it did not finish.

    After a failure that is not `sound`, the process that it happened in is not used again.
    """

    written: dict[Path, Stamp] = field(default_factory=dict)
    receipts: list[str] = field(default_factory=list)
    inputs: dict[str, State] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    failure: str = ""
    sound: bool = True
