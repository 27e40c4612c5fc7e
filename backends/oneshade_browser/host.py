"""Serves the page to a browser, and hands out connections to it. A process's devices share one browser."""

import atexit
import logging
import os
import queue
import secrets
import threading
import time
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from oneshade.device.webgpu import EXECUTOR
from oneshade.errors import DeviceError
from oneshade_browser.chromium import INSTALL, may_have_hardware, showing

_START_SECONDS = 120
_HARDWARE_START_SECONDS = 15
_IDLE_SECONDS = 10  # Long enough that a run of short-lived renderers starts the browser once.
_GONE = "The browser has closed or crashed, and its device is lost. Make a new renderer."
_QUIET = logging.Logger(__name__, logging.CRITICAL)  # A page that goes away is reported as a DeviceError.


class Connection:
    """A socket to the page. It keeps the browser running until it is closed."""

    def __init__(self, socket: ServerConnection, stopping: threading.Event) -> None:
        self.socket = socket
        self._stopping = stopping
        self.in_use = False
        self.closed = threading.Event()

    def close(self) -> None:
        self.closed.set()

    def lost(self) -> DeviceError:
        """The error for a socket that has closed. The browser's spare one may seem open a moment longer."""
        self._stopping.set()
        return DeviceError(_GONE)


class _Host:
    """One browser and the server of its page.

    They run on a thread of their own, as Playwright is bound to one and refuses one with an asyncio loop.
    """

    def __init__(self, hardware: bool) -> None:
        self.stopping = threading.Event()
        self._hardware = hardware
        self._token = secrets.token_urlsafe()
        self._offers: queue.SimpleQueue[Connection | DeviceError] = queue.SimpleQueue()
        self._connections: set[Connection] = set()
        self._used = time.monotonic()
        self._process = os.getpid()
        self._thread = threading.Thread(target=self._run, name="oneshade browser", daemon=True)
        self._thread.start()
        atexit.register(self._stop)

    def take(self) -> Connection:
        """Take the spare socket that the page keeps open. On being told, it opens the next."""
        patience = _HARDWARE_START_SECONDS if self._hardware else _START_SECONDS
        try:
            offer = self._offers.get(timeout=patience)
            if isinstance(offer, Connection) and offer.socket.recv() != "hardware" and self._hardware:
                offer = DeviceError("The browser cannot use the hardware.")
            if isinstance(offer, Connection):
                offer.in_use = True
                offer.socket.send("taken")
                return offer
        except ConnectionClosed:
            offer = DeviceError(_GONE)
        except queue.Empty:
            offer = DeviceError(f"The browser did not start its WebGPU in {patience} s. {INSTALL}")
        self.stopping.set()
        raise offer

    def _stop(self) -> None:
        if os.getpid() == self._process:
            self.stopping.set()
            self._thread.join(timeout=10)

    def _run(self) -> None:
        try:
            with serve(
                self._hold,
                "127.0.0.1",
                0,
                process_request=self._respond,
                compression=None,
                max_size=None,
                ping_interval=None,
                close_timeout=1,
                logger=_QUIET,
            ) as server:
                threading.Thread(target=server.serve_forever, daemon=True).start()
                try:
                    port = server.socket.getsockname()[1]
                    with showing(f"http://127.0.0.1:{port}/{self._token}/page", self._hardware):
                        self._wait_until_idle()
                finally:
                    for connection in self._connections.copy():
                        connection.close()
        except DeviceError as error:
            self._offers.put(error)
        except Exception as error:
            self._offers.put(DeviceError(f"The browser could not be run: {error}"))
        atexit.unregister(self._stop)

    def _wait_until_idle(self) -> None:
        while not self.stopping.wait(_IDLE_SECONDS / 4):
            if _lock.acquire(blocking=False):
                if any(connection.in_use for connection in self._connections.copy()):
                    self._used = time.monotonic()
                elif time.monotonic() - self._used > _IDLE_SECONDS:
                    self.stopping.set()
                _lock.release()

    def _respond(self, socket: ServerConnection, request: Request) -> Response | None:
        token, _, what = request.path.removeprefix("/").partition("/")
        if not secrets.compare_digest(token.encode(errors="replace"), self._token.encode()):
            return socket.respond(HTTPStatus.FORBIDDEN, "")
        if what == "socket":
            return None
        script = "".join(file.read_text("utf-8") for file in (EXECUTOR, Path(__file__).with_name("page.js")))
        response = socket.respond(HTTPStatus.OK, f'<!doctype html><script type="module">{script}</script>')
        del response.headers["Content-Type"]
        response.headers["Content-Type"] = "text/html; charset=utf-8"
        # An isolated page gets a finer clock.
        response.headers["Cross-Origin-Opener-Policy"] = "same-origin"
        response.headers["Cross-Origin-Embedder-Policy"] = "require-corp"
        return response

    def _hold(self, socket: ServerConnection) -> None:
        connection = Connection(socket, self.stopping)
        self._connections.add(connection)
        self._offers.put(connection)
        connection.closed.wait()
        self._connections.discard(connection)
        if connection.in_use:
            self._used = time.monotonic()


_lock = threading.Lock()
_host: _Host | None = None


def connect() -> Connection:
    """A new socket to the page, in a browser that is started if none is running."""
    global _host
    with _lock:
        if _host and not _host.stopping.is_set():
            with suppress(DeviceError):  # The browser has died.
                return _host.take()
        if may_have_hardware():
            _host = _Host(hardware=True)
            with suppress(DeviceError):
                return _host.take()
        _host = _Host(hardware=False)
        return _host.take()
