"""Running tasks on a Dask cluster."""

import sys
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any, TypeVar

T = TypeVar("T")


def dependable(executor: Executor) -> Executor:
    """The executor itself, or in place of Dask's, one on the same client that survives the loss of a worker.

    Dask's fetches a result and then looks at the task's status. If the worker has died between the two,
    it takes the result for an error. If a task that is run again fails, it never answers.
    """
    dask = sys.modules.get("distributed.cfexecutor")
    if dask is None or not isinstance(executor, dask.ClientExecutor):
        return executor
    return _DaskExecutor(executor._client, executor._kwargs)  # It offers no public way to them.


class _DaskExecutor(Executor):
    def __init__(self, client: Any, options: dict[str, Any]) -> None:
        self._client, self._options = client, options | {"pure": False}

    def submit(self, function: Callable[..., T], /, *arguments: Any, **keywords: Any) -> Future[T]:
        import asyncio  # Here, since every worker imports this package.

        task = self._client.submit(function, *arguments, **keywords | self._options)
        return asyncio.run_coroutine_threadsafe(self._result(task), self._client.loop.asyncio_loop)

    async def _result(self, task: Any) -> Any:
        try:
            return await self._client.gather(task, asynchronous=True)
        finally:
            task.release()  # That calls off a task that has not run, and keeps a done one from running again.
