"""Child processes for work that may crash or hang: the compiler, batches and conformance targets.

A child holds one object, its service, and the parent calls that object's methods through a pair of pipes.
`multiprocessing` would run the user's script again in the child, or fork a process that holds a driver.
"""

from __future__ import annotations

import atexit
import importlib
import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
"""The number of processor cores that this process may use."""

_SECONDS_TO_CLOSE = 10
_LENGTH_BYTES = 8
_CLOSE = b""
_SERVE = "from oneshade_slang.child import serve; serve()"

_running: set[Child] = set()


class ChildLostError(Exception):
    """A child crashed or hung during a call. The message follows the child's name in a sentence."""

    def __init__(self, message: str, hung: bool) -> None:
        super().__init__(message)
        self.hung = hung


class Child:
    """A process in which `service`, a class named as "module:Class", is made from `arguments`.

    What the service raises is raised here as the first of `errors` that it is an instance of, or else as
    the last of them, with its traceback. The child imports from this process's `sys.path`. Given `roots`,
    it imports only from those folders and the standard library, and starts sooner.
    """

    def __init__(
        self,
        service: str,
        *arguments: object,
        errors: Sequence[type[Exception]],
        environment: Mapping[str, str] | None = None,
        roots: Sequence[str] = (),
        stderr: IO[bytes] | int | None = None,
        dumps: Callable[[object], bytes] = pickle.dumps,
    ) -> None:
        import subprocess

        if roots:
            command = ["-I", "-S", "-c", f"import sys; sys.path += sys.argv[1:]; {_SERVE}", *roots]
        else:
            command = ["-c", f"import sys; sys.path[:] = sys.argv[1:]; {_SERVE}", *sys.path]
        try:
            self.process = subprocess.Popen(
                [sys.executable, *command],
                bufsize=0,  # A buffer would be locked for ever, or written twice, after a fork.
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                env={**os.environ, **(environment or {})},
                start_new_session=True,  # Out of the reach of Ctrl-C.
            )
        except OSError as error:
            raise errors[-1](f"Cannot start a child process: {error}.") from error
        assert self.process.stdin and self.process.stdout
        self._requests, self._replies = self.process.stdin, self.process.stdout
        self._dumps, self._killed = dumps, False
        _running.add(self)
        _send(self._requests, pickle.dumps((service, arguments, errors)))

    @property
    def alive(self) -> bool:
        return not self._killed and self.process.poll() is None

    def call(self, method: str, *arguments: object, timeout: float | None) -> Any:
        """Call a method of the service. After `timeout` seconds the child is taken to hang, and killed."""
        request = self._dumps((method, arguments))
        watchdog = _timer(timeout, self.kill)
        try:
            _send(self._requests, request)
            result, error = pickle.loads(_receive(self._replies))
        except EOFError:
            status, hung = self.process.wait(), self._killed
            self.close()
            cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            what = f"hung for {timeout or 0:g} s" if hung else f"crashed ({cause})"
            raise ChildLostError(what, hung) from None
        except BaseException:  # After Ctrl-C, the next call would get this one's reply.
            self.kill()
            raise
        finally:
            watchdog.cancel()
        if error:
            raise error
        return result

    def kill(self) -> None:
        """End the process now, and with it a call in another thread. `close` must still follow."""
        self._killed = True
        self.process.kill()

    def dismiss(self) -> None:
        """Tell the service to close, without waiting for it."""
        if self.alive:
            _send(self._requests, _CLOSE)

    def close(self) -> None:
        """Have the service close, and wait for the process to end."""
        from subprocess import TimeoutExpired

        self.dismiss()
        with suppress(TimeoutExpired):
            self.process.wait(None if self._killed else _SECONDS_TO_CLOSE)
        self.kill()
        self.process.wait()
        self._requests.close()
        self._replies.close()
        _running.discard(self)


class Pool:
    """Children that are lent to one thread at a time. One that is idle for `idle_seconds` is closed."""

    def __init__(self, idle_seconds: float | None = None) -> None:
        self.children: list[Child] = []  # Oldest first, and lent in that order: the oldest is the warmest.
        self._idle: dict[Child, threading.Timer] = {}
        self.idle_seconds, self._closed = idle_seconds, False
        self._lock = threading.Lock()

    @contextmanager
    def borrow(self, start: Callable[[], Child]) -> Iterator[Child]:
        """An idle child, or else a new one from `start`. Kill it to keep it from being lent again."""
        with self._lock:
            if self._closed:
                raise ChildLostError("was not started, as its work has ended", hung=False)
            for child in [each for each in self.children if each in self._idle]:
                self._idle.pop(child).cancel()
                if child.alive:
                    break
                self.children.remove(child)
                child.close()
            else:
                self.children.append(child := start())
        try:
            yield child
        finally:
            with self._lock:
                if kept := child.alive:
                    self._idle[child] = _timer(self.idle_seconds, self._expire, child)
                else:
                    self.children.remove(child)
            if not kept:
                child.close()

    def close(self) -> None:
        """Close the idle children, kill the busy ones, and start no more."""
        with self._lock:
            idle, self._idle, self._closed = self._idle, {}, True
            self.children = [child for child in self.children if child not in idle]
            for child in self.children:
                child.kill()
        for child, timer in idle.items():  # All are told first, so that they close side by side.
            timer.cancel()
            child.dismiss()
        for child in idle:
            child.close()

    def _expire(self, child: Child) -> None:
        with self._lock:
            if self._idle.get(child) is not threading.current_thread():  # It was lent in the meantime.
                return
            del self._idle[child]
            self.children.remove(child)
        child.close()


def serve() -> None:
    """The child's main loop: make the service, and answer calls until the parent closes it or goes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C ends.
    # The pipes move off descriptors 0 and 1. Plugins and drivers may print, and on Windows, loading a
    # library can hang while a thread waits on standard input.
    incoming, replies = os.fdopen(os.dup(0), "rb", buffering=0), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()

    name, arguments, errors = pickle.loads(requests.get())
    module, _, attribute = name.partition(":")
    service, failure = None, None
    try:
        service = getattr(importlib.import_module(module), attribute)(*arguments)
    except Exception as error:
        failure = pickle.dumps((None, _portable(error, errors)))
    while (request := requests.get()) != _CLOSE:
        _send(replies, failure or _answer(service, request, errors))
    if close := getattr(service, "close", None):
        close()


def _listen(pipe: IO[bytes], requests: queue.SimpleQueue[bytes]) -> None:
    try:
        while True:
            requests.put(_receive(pipe))
    finally:
        os._exit(1)  # The parent has gone. End now, even from deep within a driver or the compiler.


def _answer(service: object, request: bytes, errors: Sequence[type[Exception]]) -> bytes:
    try:
        method, arguments = pickle.loads(request)
        return pickle.dumps((getattr(service, method)(*arguments), None))
    except Exception as error:
        return pickle.dumps((None, _portable(error, errors)))


def _portable(error: Exception, errors: Sequence[type[Exception]]) -> Exception:
    """The error as one of `errors`, which the parent is sure to be able to unpickle."""
    import traceback

    known = next((kind for kind in errors if isinstance(error, kind)), None)
    return known(str(error)) if known else errors[-1](traceback.format_exc(limit=-3).strip())


def _send(pipe: IO[bytes], message: bytes) -> None:
    with suppress(OSError):  # If the other side has gone, the next read finds that out.
        for part in (len(message).to_bytes(_LENGTH_BYTES), message):
            rest = memoryview(part)
            while rest:
                rest = rest[pipe.write(rest) :]


def _receive(pipe: IO[bytes]) -> bytes:
    """The next message. Raises EOFError when the other side has gone."""
    return _read(pipe, int.from_bytes(_read(pipe, _LENGTH_BYTES)))


def _read(pipe: Any, size: int) -> bytes:
    rest = memoryview(data := bytearray(size))
    while rest:
        if not (count := pipe.readinto(rest)):
            raise EOFError
        rest = rest[count:]
    return bytes(data)


def _timer(seconds: float | None, action: Callable[..., object], *arguments: object) -> threading.Timer:
    """A timer that does not keep the interpreter alive. With no `seconds`, it never fires."""
    timer = threading.Timer(min(seconds or 0, threading.TIMEOUT_MAX), action, arguments)
    timer.daemon = True
    if seconds is not None:
        timer.start()
    return timer


@atexit.register
def _kill_children() -> None:
    for child in list(_running):
        child.kill()
        child.close()


def _disown_children() -> None:
    """A forked process leaves its parent's children alone: to it, they have ended."""
    for child in list(_running):
        child.process.returncode = 0
        child.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_children)
