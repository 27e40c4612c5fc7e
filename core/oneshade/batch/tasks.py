"""What a batch sends to its workers, and what they answer."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from oneshade.batch.dependencies import InputState, state_of
from oneshade.batch.views import Viewpoint
from oneshade.scene import Environment

# A file's size and modification time, or None if there is no such file.
Stamp = tuple[int, int] | None


def stamp(path: str | Path) -> Stamp:
    return state[:2] if (state := state_of(os.fspath(path))) else None


class Settings(NamedTuple):
    """The backend, options, environment and load options that all a batch's pictures are made with."""

    backend: str | None
    options: dict[str, Any]
    environment: Path | Environment | None
    load: dict[str, Any]


@dataclass(frozen=True)
class Job:
    """One run of a batch.

    `settings` and `material` are pickled, as only a process that has the `plugins` should open them.
    """

    id: str
    ledger: Path
    plugins: dict[str, dict[str, Any]]  # The options of `register` for each file.
    settings: bytes
    material: bytes | None
    timeout: float | None


@dataclass(frozen=True)
class Task:
    """Files to make of one model: a path, a built-in scene's name, or a pickled scene.

    `listing` is a file for the cameras of all the model's pictures, and those pictures. `found_in` is the
    folder that was searched for the model.
    """

    source: str | bytes
    pictures: dict[Path, Viewpoint]
    listing: tuple[Path, dict[Path, Viewpoint]] | None
    found_in: Path | None


@dataclass
class Outcome:
    """What a task wrote, from which inputs, and why it stopped if it did not finish.

    `reusable` says whether the process that it ran in may be given another task.
    """

    written: dict[Path, Stamp] = field(default_factory=dict)
    inputs: dict[str, InputState] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    failure: str = ""
    reusable: bool = True
