"""A hidden buffer through which shaders speak to the host: for the loop guard, and for debug builds."""

import dataclasses
import weakref
from typing import Any, NamedTuple, TypeVar

from oneshade.device.channel_code import with_channel
from oneshade.device.commands import ComputePass, Dispatch, Draw, ReadBuffer, Recording, RenderPass
from oneshade.device.messages import Log
from oneshade.device.protocol import Device, Results
from oneshade.device.resources import (
    Bindings,
    Buffer,
    BufferRange,
    ComputePipeline,
    RasterPipeline,
    Resource,
    Usage,
)
from oneshade.errors import LoopLimitError

Pipeline = RasterPipeline | ComputePipeline
Work = TypeVar("Work", Draw, Dispatch)


class _Speaker(NamedTuple):
    """A pipeline within one pass, with its buffer, what that starts as, and the log that gets it."""

    pipeline: Pipeline
    command: RenderPass | ComputePass
    buffer: Buffer
    start: bytes
    log: Log | None

    @property
    def name(self) -> str:
        """That under which its buffer is read."""
        return f"channel {self.buffer.id}"


class _Twin(NamedTuple):
    """What stands in for a resource, and all that was created for it."""

    resource: Any
    parts: list[Resource]
    speakers: list[_Speaker]


class Channel:
    """A `Device` that binds the buffer for the programs that need it, and reads it with each submission.

    It lies below validation, and swaps their pipelines and recordings for its own, so nothing above sees
    the binding. By programs' keys, `guarded` has the error for each whose loops are checked, and `logs` the
    log of whoever last compiled each debug build.
    """

    def __init__(self, device: Device) -> None:
        self.guarded: dict[str, str] = {}
        self.logs: weakref.WeakValueDictionary[str, Log] = weakref.WeakValueDictionary()
        self._device = device
        self._twins: dict[int, _Twin] = {}  # By the ids of the resources that they stand in for.
        # By ticket.
        self._unread: dict[int, list[_Speaker]] = {}
        self._finished: dict[int, Results] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._device, name)

    def create(self, resource: Resource) -> None:
        if isinstance(resource, Pipeline) and (
            resource.program.sites or resource.program.key in self.guarded
        ):
            program = with_channel(resource, self._device.target, resource.program.key in self.guarded)
            twin = _Twin(dataclasses.replace(resource, program=program), [], [])
        elif isinstance(resource, Recording) and self._twins.keys() & {each.id for each in resource.needs()}:
            twin = self._recording(resource)
        else:
            return self._device.create(resource)
        for each in (*twin.parts, twin.resource):
            self._device.create(each)
        self._twins[resource.id] = twin

    def destroy(self, resource_id: int) -> None:
        twin = self._twins.pop(resource_id, None)
        for each in [part.id for part in (twin.resource, *twin.parts)] if twin else [resource_id]:
            self._device.destroy(each)

    def submit(self, recording: Recording) -> int:
        if (twin := self._twins.get(recording.id)) is None:
            return self._device.submit(recording)
        for speaker in twin.speakers:
            self._device.write_buffer(speaker.buffer, 0, memoryview(speaker.start))
        ticket = self._device.submit(twin.resource)
        self._unread[ticket] = twin.speakers
        # Nobody need ask after work that reads nothing, such as a shadow map, so it has to speak now.
        if isinstance(recording.commands[-1], RenderPass | ComputePass):
            self._finished[ticket] = self.read(ticket)
        return ticket

    def read(self, ticket: int) -> Results:
        speakers = self._unread.pop(ticket, ())
        results = self._finished.pop(ticket, None) or self._device.read(ticket)
        heard = [(speaker, results.arrays.pop(speaker.name).view("u4")) for speaker in speakers]
        for speaker, words in heard:
            if words[0]:
                raise LoopLimitError(self.guarded[speaker.pipeline.program.key])
        for speaker, words in heard:
            if speaker.log:
                speaker.log.add(speaker.pipeline, speaker.command, words)
        return results

    def _recording(self, recording: Recording) -> _Twin:
        speakers: dict[tuple[int, int], _Speaker] = {}
        groups: dict[tuple[Buffer, Bindings | None], Bindings] = {}

        def swapped(work: Work, command: RenderPass | ComputePass) -> Work:
            if (twin := self._twins.get(work.pipeline.id)) is None:
                return work
            if (key := (id(command), work.pipeline.id)) not in speakers:
                log = self.logs.get(work.pipeline.program.key)
                start = log.start(work.pipeline.program, command) if log else bytes(4)
                buffer = Buffer(len(start), Usage.STORAGE, label="channel")
                speakers[key] = _Speaker(work.pipeline, command, buffer, start, log)
            # It joins the last group, as WebGPU may have none to spare.
            last: Bindings | None = work.bindings[-1] if work.bindings else None
            buffer = speakers[key].buffer
            if (buffer, last) not in groups:
                values = (*(last.values if last else ()), BufferRange(buffer, 0, buffer.size))
                groups[buffer, last] = Bindings(twin.resource.program.groups[-1], values)
            bindings = (*work.bindings[:-1], groups[buffer, last])
            return dataclasses.replace(work, pipeline=twin.resource, bindings=bindings)

        commands = []
        for each in recording.commands:
            if isinstance(each, RenderPass):
                each = dataclasses.replace(each, draws=tuple(swapped(draw, each) for draw in each.draws))
            elif isinstance(each, ComputePass):
                each = dataclasses.replace(each, dispatches=tuple(swapped(d, each) for d in each.dispatches))
            commands.append(each)
        used = list(speakers.values())
        commands += [ReadBuffer(each.name, BufferRange(each.buffer, 0, each.buffer.size)) for each in used]
        parts = [*(each.buffer for each in used), *groups.values()]
        return _Twin(dataclasses.replace(recording, commands=tuple(commands)), parts, used)
