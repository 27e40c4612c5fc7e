"""Each target renders in a process of its own, so that a crash or a hang costs one answer."""

import pickle
import tempfile
import threading
from collections.abc import Mapping
from typing import IO, Any

import cloudpickle

from oneshade import registry
from oneshade.errors import DeviceError, Error
from oneshade_slang.child import Child, ChildLostError

TIMEOUT = 300.0
"""Seconds after which a call is taken to hang. A busy SwiftShader can compile for minutes."""

_LOG_LINES = 5  # How much of a lost process's output its error quotes.
_MOST_LOSSES = 3
_RENDERS_PER_PROCESS = 8  # Drivers keep what they have compiled, which over a suite comes to gigabytes.
# What a target needs in order to draw a scene that it is sent.
_RENDERED_WITH: tuple[registry.Catalog[Any], ...] = (
    registry.materials,
    registry.shading_modes,
    registry.terms,
    registry.lights,
    registry.deformers,
    registry.passes,
    registry.pipelines,
    registry.backends,
)


class TargetLostError(DeviceError):
    """A target's process crashed or hung."""


class TargetProcess:
    """The child process of one target, with the plugins that this process has.

    It starts at the first call, and again after it is lost or has rendered several cases.
    """

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.environment = environment
        self._child: Child | None = None
        self._log: IO[bytes]
        self._plugins: list[Any] = []
        self._losses = self._renders = 0
        self._lock = threading.Lock()

    def call(self, method: str, *arguments: Any, timeout: float = TIMEOUT) -> Any:
        """Call a method of `TargetService`."""
        with self._lock:
            if self._losses >= _MOST_LOSSES:
                raise TargetLostError(f"Not tried, after {_MOST_LOSSES} crashes or hangs in a row.")
            if method == "render" and self._renders >= _RENDERS_PER_PROCESS:
                self.close()
            child = self._child if self._child and self._child.alive else self._start()
            self._renders += method == "render"
            try:
                if (plugins := _added_plugins()) != self._plugins:
                    child.call("use_plugins", plugins, timeout=TIMEOUT)
                    self._plugins = plugins
                answer = child.call(method, *arguments, timeout=timeout)
            except ChildLostError as loss:
                self._losses += 1
                self._log.seek(0)
                last_lines = self._log.read().decode(errors="replace").splitlines()[-_LOG_LINES:]
                raise TargetLostError("\n".join([f"The process {loss}.", *last_lines])) from None
            except DeviceError:  # The device may be lost, so the next call starts afresh.
                self.close()
                raise
            self._losses = 0
            return answer

    def interrupt(self) -> None:
        """Make the call in progress fail now, and every later one."""
        self._losses = _MOST_LOSSES
        if child := self._child:
            child.kill()

    def reset_losses(self) -> None:
        """Try again, however often the process has been lost."""
        self._losses = 0

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            child.close()
            self._log.close()

    def _start(self) -> Child:
        self.close()
        self._renders = 0
        self._log, self._plugins = tempfile.TemporaryFile(), []  # noqa: SIM115  Closed with the child.
        self._child = Child(
            "oneshade.conformance.worker:TargetService",
            errors=(DeviceError, Error),
            environment=self.environment,
            stderr=self._log,
            dumps=pickled,
        )
        return self._child


def pickled(request: object, what: str = "A scene or a plugin") -> bytes:
    try:
        return bytes(cloudpickle.dumps(request))
    except (pickle.PicklingError, TypeError) as error:
        raise Error(f"{what} cannot be sent to another process: {error}.") from error


def _added_plugins() -> list[Any]:
    """The plugins that were registered at run time, in a form that the child can take.

    A file goes by its path. Any other goes as what it offers, since importing a script again would run it.
    """
    files = registry.plugin_files()
    plugins = [(each, files[each]) if each in files else _offers(each) for each in registry.added()]
    return list(filter(None, plugins))  # One may offer only cases, which the child does not need.


def _offers(plugin: str) -> list[Any]:
    return [each[name] for each in _RENDERED_WITH for name in each.offered_by(plugin)]
