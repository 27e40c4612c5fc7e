"""What runs in a batch's child process: one renderer, which does one task after another."""

import errno
import json
import os
import pickle
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np

import oneshade as osh
from oneshade.batch.tasks import Job, Outcome, Settings, Stamp, Task, stamp
from oneshade.batch.views import Viewer
from oneshade.files import atomic
from oneshade.render.frame import camera_arrays
from oneshade.render.options import Options, checked

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_NOT_INPUTS = (".py", ".pyc", ".slang", ".oneshade")


class _Reads:
    """Notes the files that are opened, which tells a model's inputs whatever importer reads it."""

    def __init__(self, plugins: tuple[str, ...]) -> None:
        self.of_model: dict[str, Stamp] | None = None
        self.of_plugins: dict[str, Stamp] = {}
        self._plugin_folders = tuple(f"{Path(plugin).parent}{os.sep}" for plugin in plugins)
        sys.addaudithook(self._notice)

    def _notice(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int) or arguments[2] & (os.O_WRONLY | os.O_RDWR):
            return
        path = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100
        if path.endswith(".slang") and path.startswith(self._plugin_folders):
            self.of_plugins.setdefault(path, stamp(path))
        elif self.of_model is not None and not (path.endswith(_NOT_INPUTS) or "__pycache__" in path):
            self.of_model.setdefault(path, stamp(path))


class BatchService:
    """Holds a job's plugins, its renderer, and the model that was loaded last."""

    def __init__(self, job: Job) -> None:
        if not job.ledger.exists():
            raise osh.Error(
                f"A worker cannot see {job.ledger.parent}. "
                "Every machine needs the models, plugins and output folder at the same paths."
            )
        self._reads = _Reads(job.plugins)
        with warnings.catch_warnings(action="ignore"):  # The parent has warned of broken plugins.
            for plugin in job.plugins:
                osh.register(plugin)
            self._settings: Settings = pickle.loads(job.settings)
            light = self._settings.environment
            self._environment = osh.Environment.load(light) if isinstance(light, Path) else light
            self.renderer = osh.Renderer(self._settings.backend, **self._settings.options)
        self._latest: tuple[str | bytes, Viewer, dict[str, Stamp]] | None = None

    def do(self, task: Task) -> Outcome:
        """Raises only what would fail every other task too."""
        outcome = Outcome()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", osh.OneshadeWarning)
            try:
                viewer, outcome.inputs = self._open(task.source, caught)
                self._render(viewer, task, outcome)
            except osh.Error as error:
                if isinstance(error.__cause__, OSError) and error.__cause__.errno in _NO_ROOM:
                    raise
                outcome.failure, outcome.sound = str(error), not isinstance(error, osh.DeviceError)
            except MemoryError:
                outcome.failure, outcome.sound = "Out of memory.", False
            except Exception as error:
                outcome.failure, outcome.sound = f"{type(error).__name__}: {error}", False
        outcome.inputs = outcome.inputs | self._reads.of_plugins
        outcome.warnings = [str(warning.message) for warning in caught]
        return outcome

    def close(self) -> None:
        """Close the device, which saves the driver's pipeline cache."""
        self.renderer.close()

    def _open(self, source: str | bytes, caught: list[Any]) -> tuple[Viewer, dict[str, Stamp]]:
        if self._latest is None or self._latest[0] != source:
            self._latest = None  # Or two models would be in memory at once.
            inputs: dict[str, Stamp] = {}
            scene = pickle.loads(source) if isinstance(source, bytes) else self._load(source, inputs, caught)
            scene.environment = self._environment or scene.environment
            size = self._settings.options.get("size") or checked(scene.options).get("size") or Options.size
            self._latest = source, Viewer(scene, size), inputs
        return self._latest[1:]

    def _load(self, source: str, inputs: dict[str, Stamp], caught: list[Any]) -> osh.Scene:
        if not Path(source).is_absolute():
            return osh.load(source)
        inputs[source], self._reads.of_model = stamp(source), inputs
        try:
            scene = osh.load(source, **self._settings.load)
        finally:
            self._reads.of_model = None
        if caught:  # A file may be missing. When it turns up, its folder changes.
            folders = {Path(path).parent for path in inputs}
            folders.update(inner for inner in Path(source).parent.iterdir() if inner.is_dir())
            inputs.update({str(folder): stamp(folder) for folder in folders})
        return scene

    def _render(self, viewer: Viewer, task: Task, outcome: Outcome) -> None:
        for read in outcome.inputs.keys() & map(str, task.pictures):
            raise osh.Error(f"Its picture would replace {read}, which it reads. Choose another folder.")
        frames = self.renderer.render_views(viewer.scene, map(viewer.camera, task.pictures.values()))
        # The device draws the next frames while this one is encoded.
        for file, frame in zip(task.pictures, frames, strict=True):
            frame.save(file)
            outcome.written[file] = stamp(file)
        if task.listing:
            file, pictures = task.listing
            listing = {
                path.name: {"size": viewer.size, **camera_arrays(viewer.camera(view), viewer.size)}
                for path, view in pictures.items()
            }
            with atomic(file) as scratch:
                scratch.write_text(json.dumps(listing, default=np.ndarray.tolist), encoding="utf-8")
            outcome.written[file] = stamp(file)
