"""The `Device` protocol, as requests to the page."""

import itertools
import json
import struct
import time
from typing import Any, Literal

from websockets.exceptions import ConnectionClosed

from oneshade.device import Adapter, Buffer, Recording, Resource, Results, TextureView, named
from oneshade.device.webgpu import Plan, Ref, bands, creation, plain
from oneshade.errors import DeviceError, ShaderError
from oneshade_browser.chromium import INSTALL
from oneshade_browser.host import connect
from oneshade_slang import CompileTarget

_MESSAGE_BYTES = 8 << 20
_KINDS: dict[str, Literal["discrete", "integrated", "software"]] = {
    "discrete GPU": "discrete",
    "integrated GPU": "integrated",
    "CPU": "software",
}


class _Page:
    """Calls the methods of one `Executor` in the page."""

    def __init__(self) -> None:
        self._connection = connect()
        self._serials = itertools.count(1)
        self.close = self._connection.close

    def tell(self, do: str, data: bytes | memoryview = b"", /, *, serial: int = 0, **request: Any) -> None:
        text = json.dumps({"do": do, **request}, default=plain, separators=(",", ":")).encode()
        try:
            self._connection.socket.send(b"".join((struct.pack("<II", serial, len(text)), text, data)))
        except ConnectionClosed as error:
            raise self._connection.lost() from error

    def ask(self, do: str, **request: Any) -> dict[str, Any]:
        serial = next(self._serials)
        self.tell(do, serial=serial, **request)
        answer: dict[str, Any] = {}
        while answer.get("serial") != serial:  # An interrupted call may have left its answer behind.
            if isinstance(message := self.receive(), str):
                answer = json.loads(message)
        if answer["error"]:
            raise DeviceError(f"The browser's WebGPU failed: {answer['error']}")
        return answer

    def receive(self) -> Any:
        try:
            return self._connection.socket.recv()
        except ConnectionClosed as error:
            raise self._connection.lost() from error


def adapters() -> list[Adapter]:
    """The browser's preferred adapter, and its software one if that is another."""
    page = _Page()
    try:
        described = page.ask("adapters")["adapters"]
    finally:
        page.close()
    found: dict[str, Adapter] = {}
    for index, info in enumerate(described):
        if info:
            adapter = Adapter(
                "browser", index, info["name"], info["driver"], _KINDS.get(info["type"], "other")
            )
            found.setdefault(adapter.name, adapter)
    if not found:
        raise DeviceError(f"The browser offers no WebGPU adapter. It may be too old. {INSTALL}")
    return list(found.values())


class BrowserDevice:
    target: CompileTarget = "wgsl"

    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self._plans: dict[int, Plan] = {}
        self._in_flight: dict[int, tuple[Plan, float]] = {}
        self._tickets = itertools.count()
        self._page = _Page()
        try:
            self._has_timestamps = self._page.ask("open", index=adapter.index)["timestamps"]
        except BaseException:
            self._page.close()
            raise

    def create(self, resource: Resource) -> None:
        if isinstance(resource, Recording):
            self._plans[resource.id] = Plan(resource, self._has_timestamps)
        for request in creation(resource, self._plans.get(resource.id)):
            if request["do"] != "createPipeline":
                self._page.tell(request.pop("do"), **request)
            elif reason := self._page.ask(**request).get("rejected"):
                raise ShaderError(f"The browser rejects {named(resource)}: {reason}")

    def destroy(self, resource_id: int) -> None:
        self._plans.pop(resource_id, None)
        self._page.tell("destroy", id=resource_id)

    def write_buffer(self, buffer: Buffer, offset: int, data: memoryview) -> None:
        for start in range(0, len(data), _MESSAGE_BYTES):
            piece = data[start : start + _MESSAGE_BYTES]
            self._page.tell("writeBuffer", piece, buffer=Ref(buffer.id), offset=offset + start)

    def write_texture(self, view: TextureView, data: memoryview) -> None:
        row_bytes = len(data) // view.texture.mip_size(view.mip)[1]
        for rows, place, extent in bands(view, _MESSAGE_BYTES):
            piece = data[rows.start * row_bytes : rows.stop * row_bytes]
            self._page.tell("writeTexture", piece, place=place, bytesPerRow=row_bytes, extent=extent)

    def submit(self, recording: Recording) -> int:
        start, ticket = time.perf_counter(), next(self._tickets)
        self._page.tell("submit", ticket=ticket, recording=Ref(recording.id))
        self._in_flight[ticket] = self._plans[recording.id], time.perf_counter() - start
        return ticket

    def read(self, ticket: int) -> Results:
        start, (plan, sending) = time.perf_counter(), self._in_flight.pop(ticket)
        waited = self._page.ask("read", ticket=ticket)["waited"]
        results = plan.results([memoryview(self._page.receive()) for _ in plan.copies], tick=1e-9)
        return Results(
            results.arrays, results.timings, sending + max(time.perf_counter() - start - waited, 0)
        )

    def close(self) -> None:
        self._page.close()
