"""The child processes that render, wherever an executor runs a task."""

import os
from functools import partial

from oneshade.batch.tasks import Job, Outcome, Task
from oneshade.errors import DeviceError, Error, GraphError, ShaderError
from oneshade_slang.child import Child, ChildLostError, Pool

WORKER_VARIABLE = "ONESHADE_BATCH_WORKER"
# A cluster's worker is never told that a job has ended, so a child that is idle this long exits.
IDLE_SECONDS = 30

# The model may not be to blame for a crash: an earlier one may have harmed the driver, or memory was short.
_ATTEMPTS = 2

_pools: dict[str, Pool] = {}


def run(job: Job, task: Task) -> Outcome:
    """Do a task in one of the job's children. An `Error` is raised only if no task could succeed."""
    limit = job.timeout and job.timeout * max(len(task.pictures), 1)
    for _ in range(_ATTEMPTS):
        try:
            with _pool_of(job).borrow(partial(_start, job)) as child:
                outcome: Outcome = child.call("do", task, timeout=limit)
                if outcome.reusable:
                    return outcome
                child.kill()
        except ChildLostError as loss:
            if loss.hung:
                return Outcome(failure=f"It was not done in {limit or 0:g} s.", reusable=False)
            outcome = Outcome(failure=f"The process that rendered it {loss}.", reusable=False)
    return outcome


def release(job: Job) -> None:
    """End the job's children in this process, idle or not."""
    _pool_of(job).close()


def _pool_of(job: Job) -> Pool:
    return _pools.setdefault(job.id, Pool(IDLE_SECONDS))


def _start(job: Job) -> Child:
    # Processes already share out the cores, and idle BLAS threads spin.
    blas_threads = os.environ.get("OPENBLAS_NUM_THREADS", "1")
    return Child(
        "oneshade.batch.worker:BatchService",
        job,
        errors=(DeviceError, ShaderError, GraphError, Error),
        environment={"OPENBLAS_NUM_THREADS": blas_threads, WORKER_VARIABLE: "1"},
    )
