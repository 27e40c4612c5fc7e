"""What runs in a batch's child process: one renderer, which does one task after another."""

import errno
import json
import os
import pickle
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, cast

import numpy as np

from oneshade import inputs
from oneshade.batch.dependencies import ModelFiles, PluginFiles
from oneshade.batch.tasks import Job, Outcome, Settings, Task, stamp
from oneshade.batch.views import CameraPlacer
from oneshade.errors import DeviceError, Error, OneshadeWarning
from oneshade.files import atomic, protected
from oneshade.plumbing.receipts import Receipts
from oneshade.registry import register, source_paths
from oneshade.render import Renderer
from oneshade.render.frame import camera_arrays
from oneshade.render.options import Options, checked
from oneshade.scene import Camera, Environment, Material, Scene
from oneshade.scene.loading import load, takes_option

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


class BatchService:
    """Holds a job's plugins, its renderer, and the model that was loaded last."""

    def __init__(self, job: Job) -> None:
        if not job.ledger.exists():
            raise Error(
                f"A worker cannot see {job.ledger.parent}. "
                "Every machine needs the models, plugins and output folder at the same paths."
            )
        self._job, self._lifetime = job, ExitStack()
        self._plugin_files = PluginFiles(job.plugins, job.ledger.parent)
        self._environment_files = ModelFiles()
        self._lifetime.enter_context(inputs.watched(self._plugin_files.watch))
        with warnings.catch_warnings(action="ignore"):  # The parent has warned of broken plugins.
            for plugin, options in job.plugins.items():
                register(plugin, **options)
            for path in source_paths():
                self._plugin_files.watch(path, is_code=True)
            self._settings: Settings = pickle.loads(job.settings)
            self._material: Material | None = pickle.loads(job.material) if job.material else None
            light = self._settings.environment
            if isinstance(light, Path):
                self._environment_files.watch(str(light))
            self._environment = Environment.load(light) if isinstance(light, Path) else light
            self.renderer = Renderer(self._settings.backend, **self._settings.options)
        self._latest: tuple[str | bytes, CameraPlacer, ModelFiles] | None = None

    def do(self, task: Task) -> Outcome:
        """Raises only what would fail every other task too."""
        outcome = Outcome()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", OneshadeWarning)
            try:
                placer, read = self._open(task, caught)
                outcome.inputs = read | self._environment_files
                with protected(outcome.inputs):
                    self._render(placer, task, outcome)
            except Error as error:
                if isinstance(error.__cause__, OSError) and error.__cause__.errno in _NO_ROOM:
                    raise
                outcome.failure, outcome.reusable = str(error), not isinstance(error, DeviceError)
            except MemoryError:
                outcome.failure, outcome.reusable = "Out of memory.", False
            except Exception as error:
                outcome.failure, outcome.reusable = f"{type(error).__name__}: {error}", False
        outcome.inputs = outcome.inputs | self._plugin_files
        outcome.warnings = [str(warning.message) for warning in caught]
        return outcome

    def close(self) -> None:
        """Close the device, which saves the driver's pipeline cache."""
        self.renderer.close()
        self._lifetime.close()

    def _open(self, task: Task, caught: list[Any]) -> tuple[CameraPlacer, ModelFiles]:
        source = task.source
        if self._latest is None or self._latest[0] != source:
            self._latest = None  # Or two models would be in memory at once.
            read = ModelFiles()
            with inputs.watched(read.watch):
                scene = self._load(source, task.found_in)
            if caught:
                # An importer may have missed a file without noting it. If that turns up, a folder changes.
                for file in [Path(path) for path in read if os.path.isfile(path)]:  # noqa: PTH113  Never raises.
                    read.watch(str(file.parent))
            scene.environment = self._environment or scene.environment
            if self._material:
                scene.set_material(self._material)
            size = self._settings.options.get("size") or checked(scene.options).get("size") or Options.size
            self._latest = source, CameraPlacer(scene, size), read
        return self._latest[1:]

    def _load(self, source: str | bytes, found_in: Path | None) -> Scene:
        if isinstance(source, bytes):
            return cast(Scene, pickle.loads(source))
        if not Path(source).is_absolute():
            return load(source)
        confine = found_in and takes_option(Path(source), "found_in")
        return load(source, **self._settings.load | ({"found_in": found_in} if confine else {}))

    def _render(self, placer: CameraPlacer, task: Task, outcome: Outcome) -> None:
        def cameras() -> Iterator[Camera]:
            for view in task.pictures.values():
                self.renderer.forget()  # A picture must not depend on which one this worker drew before it.
                yield placer.camera(view)

        frames = self.renderer.render_views(placer.scene, cameras())
        # The device draws the next frames while this one is encoded.
        for file, frame in zip(task.pictures, frames, strict=True):
            with self._writing(file, outcome) as scratch:
                frame.save(scratch)
        if task.listing:
            file, pictures = task.listing
            listing = {
                path.name: {"size": placer.size, **camera_arrays(placer.camera(view), placer.size)}
                for path, view in pictures.items()
            }
            with self._writing(file, outcome) as scratch:
                scratch.write_text(json.dumps(listing, default=np.ndarray.tolist), encoding="utf-8")

    @contextmanager
    def _writing(self, file: Path, outcome: Outcome) -> Iterator[Path]:
        with atomic(file, tag=self._job.id, receipts=Receipts(self._job.ledger.parent)) as scratch:
            yield scratch
        outcome.written[file] = stamp(file)
