"""Serves the page on the loopback address, and carries messages between it and the event loop."""

import errno
import itertools
import logging
import queue
import secrets
import threading
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any

import msgspec
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from oneshade.errors import Error
from oneshade_lab import messages

Received = tuple[int, messages.PageRequest | messages.Leave]
"""The number of a page, and its request."""

_PAGE = Path(__file__).with_name("page")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HOSTS = ("127.0.0.1", "localhost", "[::1]")  # At any port, since a tunnel may have its own.
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Connection": "close",
}
_LONGEST_REQUEST = 1 << 16  # Bytes.
_QUIET = logging.Logger(__name__, logging.CRITICAL)  # Pages come and go.


class _Outbox:
    """Holds the latest message of each topic, so that a slow connection skips pictures."""

    def __init__(self, socket: ServerConnection, pending: dict[str, bytes]) -> None:
        self.socket, self._pending, self._closed = socket, pending, False
        self._changed = threading.Condition()
        threading.Thread(target=self._send, name="oneshade lab page", daemon=True).start()

    def put(self, topic: str, message: bytes) -> None:
        with self._changed:
            self._pending.pop(topic, None)
            self._pending[topic] = message
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def _send(self) -> None:
        with suppress(ConnectionClosed):
            while not self._closed:
                with self._changed:
                    self._changed.wait_for(lambda: self._pending or self._closed)
                    batch, self._pending = self._pending, {}
                for message in batch.values():
                    self.socket.send(message, text=True)
                self.socket.ping(ack_on_close=True).wait()


class Server:
    """The lab's HTTP and WebSocket server. A secret in its address keeps out a machine's other users."""

    def __init__(self, port: int) -> None:
        self._inbox: queue.SimpleQueue[Received] = queue.SimpleQueue()
        self._pages = itertools.count()
        self._token = secrets.token_urlsafe(12)
        self._files = {file.name: file for file in _PAGE.iterdir() if file.suffix in _TYPES}
        self._lock = threading.Lock()
        self._published: dict[str, bytes] = {}
        self._outboxes: set[_Outbox] = set()
        try:
            self._server = serve(
                self._talk,
                "127.0.0.1",
                port,
                process_request=self._respond,
                compression=None,
                max_size=_LONGEST_REQUEST,
                ping_interval=None,
                close_timeout=1,
                server_header=None,
                logger=_QUIET,
            )
        except OSError as error:
            why = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be opened ({error.strerror})"
            raise Error(f"Port {port} {why}. Choose another with --port, or any with --port 0.") from error
        self.port: int = self._server.socket.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/{self._token}/"
        threading.Thread(target=self._server.serve_forever, name="oneshade lab", daemon=True).start()

    @property
    def watched(self) -> bool:
        return bool(self._outboxes)

    def requests(self, seconds: float) -> list[Received]:
        """Every request that is waiting. If there is none, this waits up to `seconds` for one."""
        found = []
        with suppress(queue.Empty):
            found.append(self._inbox.get(timeout=seconds))
            while True:
                found.append(self._inbox.get_nowait())
        return found

    def publish(self, topic: str, content: Any) -> None:
        """Send a topic's content, if it has changed, to the open pages and to any that opens later."""
        message = msgspec.json.encode((topic, content))
        with self._lock:
            if self._published.get(topic) != message:
                self._published[topic] = message
                for outbox in self._outboxes:
                    outbox.put(topic, message)

    def notify(self, topic: str, content: Any) -> None:
        """Send a message to the pages that are open now."""
        with self._lock:
            for outbox in self._outboxes:
                outbox.put(topic, msgspec.json.encode((topic, content)))

    def close(self) -> None:
        for outbox in self._outboxes.copy():
            outbox.socket.close()
        self._server.shutdown()

    def _respond(self, socket: ServerConnection, request: Request) -> Response | None:
        host, origin = (",".join(request.headers.get_all(name)) for name in ("Host", "Origin"))
        name, _, port = host.rpartition(":")
        local = host in _HOSTS or (name in _HOSTS and port.isdecimal())
        if not local or origin not in ("", f"http://{host}"):
            return socket.respond(HTTPStatus.FORBIDDEN, "The lab answers only its own page, at 127.0.0.1.\n")
        token, slash, what = request.path.partition("?")[0].removeprefix("/").partition("/")
        if not secrets.compare_digest(token.encode(errors="replace"), self._token.encode()):
            return socket.respond(HTTPStatus.FORBIDDEN, "Open the whole address that oneshade lab printed.\n")
        if not slash:
            return _response(HTTPStatus.FOUND, b"", {"Location": f"/{token}/"})
        if what == "socket":
            return None
        if (file := self._files.get(what or "index.html")) is None:
            return socket.respond(HTTPStatus.NOT_FOUND, "There is no such file.\n")
        kind = f"{_TYPES[file.suffix]}; charset=utf-8"
        return _response(HTTPStatus.OK, file.read_bytes(), {"Content-Type": kind})

    def _talk(self, socket: ServerConnection) -> None:
        with self._lock:
            page = next(self._pages)
            self._outboxes.add(outbox := _Outbox(socket, dict(self._published)))
        try:
            with suppress(ConnectionClosed):
                for message in socket:
                    try:
                        self._inbox.put((page, messages.decode(message)))
                    except msgspec.DecodeError as error:
                        refusal = {"text": f"The lab cannot do that: {error}", "bad": True}
                        outbox.put("notice", msgspec.json.encode(("notice", refusal)))
        finally:
            with self._lock:
                self._outboxes.discard(outbox)
            outbox.close()
            self._inbox.put((page, messages.Leave()))


def _response(status: HTTPStatus, body: bytes, headers: dict[str, str]) -> Response:
    length = {"Content-Length": str(len(body))}
    return Response(status, status.phrase, Headers(_HEADERS | headers | length), body)
