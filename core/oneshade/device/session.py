"""Keeps a device's objects in step with the descriptions that are alive."""

import os
import threading
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from oneshade.device import validation
from oneshade.device.command_validation import check_recording
from oneshade.device.commands import Recording
from oneshade.device.protocol import Device
from oneshade.device.resources import Bindings, Buffer, ComputePipeline, RasterPipeline, Resource, Texture
from oneshade.device.selection import FORKED
from oneshade.device.workarounds import Workarounds
from oneshade.errors import DeviceError, Error, LoopLimitError, ShaderError
from oneshade_slang import Unit, rejections

_MOST_UNITS = 512
_CHECKS: dict[type, Callable[[Any], None]] = {
    Buffer: validation.check_buffer,
    Texture: validation.check_texture,
    Bindings: validation.check_bindings,
    RasterPipeline: validation.check_raster_pipeline,
    ComputePipeline: validation.check_compute_pipeline,
    Recording: check_recording,
}


class Session:
    """An open device. Take `lock`, then call `device()`.

    The garbage collector may run on any thread and in the middle of any call, so it only queues work.
    """

    def __init__(self, device: Device) -> None:
        self.lock = threading.RLock()
        self.live: dict[int, weakref.ref[Resource]] = {}
        self.abandoned: deque[tuple[int, Recording]] = deque()
        self._units: dict[str, Unit] = {}  # What the latest programs were compiled from, by their keys.
        self.refusal = ""
        self._garbage: deque[weakref.KeyedRef[int, Resource]] = deque()
        self._device = device
        self._built_pipelines = False
        _open.add(self)

    def device(self, needed: Resource | None = None) -> Device:
        """The device, once all that has been dropped is freed, and the `needed` resource exists on it."""
        if self.refusal:
            raise DeviceError(self.refusal)
        while self.abandoned:
            with suppress(LoopLimitError):  # Nobody sees the wrong results.
                self._device.read(self.abandoned.popleft()[0])
        while self._garbage:
            resource_id = self._garbage.popleft().key
            del self.live[resource_id]
            self._device.destroy(resource_id)
        if needed and needed.id not in self.live:
            self._create(needed)
        return self._device

    def note_unit(self, key: str, unit: Unit) -> None:
        """Keep a program's sources, to name their line if its pipeline is refused."""
        with self.lock:
            self._units.pop(key, None)
            self._units[key] = unit
            if len(self._units) > _MOST_UNITS:
                del self._units[next(iter(self._units))]

    def _create(self, resource: Resource) -> None:
        """Validate and create a resource that is not `live`, after what it needs."""
        for needed in resource.needs():
            if needed.id not in self.live:
                self._create(needed)
        try:
            if check := _CHECKS.get(type(resource)):
                check(resource)
            self._device.create(resource)
        except Error as error:
            if isinstance(resource, RasterPipeline | ComputePipeline) and not isinstance(error, DeviceError):
                self._blame(resource, error)
            raise
        self.live[resource.id] = weakref.KeyedRef(resource, self._garbage.append, resource.id)
        if isinstance(resource, RasterPipeline | ComputePipeline):
            self._built_pipelines = True
        elif isinstance(resource, Recording) and self._built_pipelines:
            self._built_pipelines = False
            Workarounds.of(self._device.adapter).after_building_pipelines()

    def _blame(self, pipeline: RasterPipeline | ComputePipeline, error: Error) -> None:
        """Raise the refusal of a pipeline anew, at its author's line, if that is known."""
        if (unit := self._units.get(pipeline.program.key)) is None:
            return
        entry = (
            pipeline.entry if isinstance(pipeline, ComputePipeline) else pipeline.fragment or pipeline.vertex
        )
        if isinstance(error, ShaderError):
            message = rejections.restated(unit, entry, pipeline.program, self._device.target, str(error))
            raise ShaderError(message) from None
        named = str(error).replace(validation.named(pipeline), f"'{entry}'")
        raise Error(rejections.at_entry(unit, entry, str(error) if pipeline.label else named)) from None

    def close(self) -> None:
        with self.lock:
            if not self.refusal:
                self.refusal = "The device is closed. Make a new Renderer or Gpu."
                _open.discard(self)
                self.live.clear()
                self.abandoned.clear()
                self._device.close()


# A forked child keeps these references for good, so that nothing of the parent's is ever freed there.
_open: set[Session] = set()


def _disown() -> None:
    for session in _open:
        session.lock = threading.RLock()  # The thread that held the old one does not exist here.
        session.refusal = FORKED


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown)
