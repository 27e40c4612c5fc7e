"""Running a batch: hand tasks to an executor, and enter what comes back."""

import contextlib
import os
import pickle
import queue
import time
import uuid
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from oneshade import registry
from oneshade.batch import cluster, ledger, pool
from oneshade.batch.plan import OutputPlan, OutputPlanner, recipe_of
from oneshade.batch.sources import ModelSources, gather
from oneshade.batch.tasks import Job, Outcome, Settings, Task
from oneshade.batch.views import Orbit, listed
from oneshade.errors import Error, printable
from oneshade.files import StrPath, remove_partials
from oneshade.render.frame import outputs_for
from oneshade.render.options import Options, checked
from oneshade.scene import Camera, Environment, Material, values
from oneshade_slang.child import CORES

_USUAL_WORKERS = min(CORES, 8)  # Each holds a device, with its memory and its threads.
_MOST_WORKERS = 1024


@dataclass
class BatchReport:
    """Models are keyed as they were given. `outputs` has the file or folder of each that did not fail.

    `rendered` and `kept` count pictures: those made now, and those that were up to date.
    """

    outputs: dict[str, Path] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    warnings: dict[str, list[str]] = field(default_factory=dict)
    rendered: int = 0
    kept: int = 0
    seconds: float = 0.0


def render_batch(
    models: ModelSources,
    folder: StrPath,
    *,
    views: int | Orbit | Iterable[Camera] | None = None,
    camera: Camera | str | None = None,
    format: str | None = None,
    environment: StrPath | Environment | None = None,
    material: Material | str | None = None,
    load: Mapping[str, Any] | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    timeout: float | None = None,
    force: bool = False,
    progress: Callable[[int, int], object] | None = None,
    backend: str | None = None,
    **options: Any,
) -> BatchReport:
    """Render models into `folder`, in worker processes, skipping what is up to date there.

    `models` are files, folders, built-in names, a scene, or a dict of those but folders by output name.
    A model that fails is in the report; an `Error` is raised only for what would fail them all.
    `load` goes to `osh.load` and `options` to the `Renderer`. `timeout` is in seconds for each picture,
    and `progress` is called with the pictures done and their total.
    """
    started = time.time()
    if pool.WORKER_VARIABLE in os.environ:
        raise Error(
            'A plugin starts a batch when it is imported. Put that under `if __name__ == "__main__":`.'
        )
    if views is not None and camera is not None:
        raise Error("Give views or a camera, not both.")
    if not isinstance(camera, Camera | str | None):
        raise Error(f"camera must be an osh.Camera or the name of one, not a {type(camera).__name__}.")
    if workers is not None and executor is not None:
        raise Error("An executor has workers of its own. Leave out workers.")
    suffix, options = _file_type(format, options)
    settings = _settings(backend, options, environment, load)
    timeout = timeout if timeout is None else values.positive("timeout", timeout)
    folder, found = Path(folder).expanduser().resolve(), gather(models)
    plugins = {str(Path(file).resolve()): given for file, given in registry.plugin_files().items()}
    pickles = pickle.dumps(settings, 5), _pickled_material(material, (load or {}).get("root"))
    job = Job(uuid.uuid4().hex, folder / ledger.FILE_NAME, plugins, *pickles, timeout)
    seen_from = camera if views is None else listed(views)
    workers = int(values.number("workers", _USUAL_WORKERS if workers is None else workers, 1, _MOST_WORKERS))

    with ledger.opened(folder) as record:
        planner = OutputPlanner(record, recipe_of(job, settings), seen_from, suffix, force)
        report, plans = BatchReport(), list[OutputPlan]()
        for plan in planner.plans(found):
            report.outputs[plan.model.label] = plan.place
            _note(report, plan.model.label, plan.warnings, plan.failure)
            plans += [plan] if plan.stale else []
        total = sum(len(plan.stale.keys() & plan.pictures) for plan in plans)
        report.kept, done = len(report.outputs) * planner.pictures_a_model - total, 0
        with contextlib.ExitStack() as stack:
            executor = executor or stack.enter_context(ThreadPoolExecutor(workers, "oneshade batch"))
            stack.callback(pool.release, job)
            outcomes = _outcomes(cluster.dependable(executor), job, plans, total)
            stack.callback(outcomes.close)
            if progress:
                progress(done, total)
            for plan, task, outcome in outcomes:
                record.enter(outcome, plan.stale)
                _note(report, plan.model.label, outcome.warnings, outcome.failure)
                report.rendered += len(outcome.written.keys() & task.pictures)
                done += len(task.pictures)
                if progress:
                    progress(done, total)
    for parent in {file.parent for plan in plans for file in plan.stale}:
        remove_partials(parent, before=started, tag=job.id)
    report.failures = {m.label: report.failures[m.label] for m in found if m.label in report.failures}
    report.seconds = time.time() - started
    return report


def _file_type(format: str | None, given: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The files' suffix, and the renderer's options with the outputs that such files take."""
    options = {name: value for name, value in checked(given).items() if value is not None}
    asked = options.get("outputs", ())
    suffix = f".{format or ('png' if set(asked) <= {'color'} else 'npz')}".lower().replace("..", ".")
    needed = outputs_for(f"pictures{suffix}", asked)
    if asked or suffix != ".npz":  # Otherwise a scene file chooses.
        options["outputs"] = needed
    Options.of(options)
    return suffix, dict(sorted(options.items()))


def _settings(
    backend: str | None,
    options: dict[str, Any],
    environment: StrPath | Environment | None,
    load: Mapping[str, Any] | None,
) -> Settings:
    """Workers elsewhere have their own working folder and variables, so those are settled here."""
    load = dict(sorted((load or {}).items()))
    for key in filter(load.get, ("root", "look")):
        load[key] = Path(load[key]).expanduser().resolve()
    if not isinstance(environment, Environment | None):
        environment = Path(environment).expanduser().resolve()
    return Settings(backend or os.environ.get("ONESHADE_BACKEND") or None, options, environment, load)


def _pickled_material(material: Material | str | None, root: StrPath | None) -> bytes | None:
    if not isinstance(material, Material | str | None):
        raise Error(f"material must be an osh.Material or its text, not a {type(material).__name__}.")
    if material is None:
        return None
    return pickle.dumps(Material.parse(material, root) if isinstance(material, str) else material.copy(), 5)


def _outcomes(
    executor: Executor, job: Job, plans: list[OutputPlan], pictures: int
) -> Generator[tuple[OutputPlan, Task, Outcome], None, None]:
    """Each task's outcome as it arrives. Once a model has failed, its other tasks are called off."""
    finished: queue.SimpleQueue[Future[Outcome]] = queue.SimpleQueue()
    pending: dict[Future[Outcome], tuple[OutputPlan, Task]] = {}
    siblings: dict[OutputPlan, set[Future[Outcome]]] = {plan: set() for plan in plans}
    try:
        for plan in plans:
            for task in plan.tasks(pictures):
                future = executor.submit(pool.run, job, task)
                pending[future] = plan, task
                siblings[plan].add(future)
                future.add_done_callback(finished.put)
        while pending:
            plan, task = pending.pop(future := finished.get())
            outcome = _outcome_of(future)
            siblings[plan].remove(future)
            for sibling in siblings[plan] if outcome.failure else ():
                sibling.cancel()
            yield plan, task, outcome
    finally:
        for future in pending:
            future.cancel()


def _outcome_of(future: Future[Outcome]) -> Outcome:
    if future.cancelled():
        return Outcome(failure="The executor cancelled it.")
    error = future.exception()
    if error is None or isinstance(error, Error):
        return future.result()
    return Outcome(failure=f"The executor failed to run it. {type(error).__name__}: {error}")


def _note(report: BatchReport, label: str, warnings: list[str], failure: str) -> None:
    if warnings:
        said = [*report.warnings.get(label, ()), *map(printable, warnings)]
        report.warnings[label] = list(dict.fromkeys(said))
    if failure:
        report.failures.setdefault(label, printable(failure))
        report.outputs.pop(label, None)
