"""A device that notes what it is asked to do."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from numpy.typing import ArrayLike, NDArray

from oneshade.device import (
    Buffer,
    ComputePass,
    ComputePipeline,
    Gpu,
    RasterPipeline,
    ReadBuffer,
    ReadTexture,
    Recording,
    RenderPass,
    Resource,
    Submission,
    Texture,
    TextureView,
    Workarounds,
)
from oneshade.device.packing import Data, as_bytes, texels
from oneshade_slang import Program, Unit, compile_units


class Write(NamedTuple):
    """Bytes for a buffer, whose `place` is their offset and length; or texels for a mip and a layer."""

    target: Buffer | Texture
    place: tuple[int, int]
    data: bytes | NDArray[Any]


class Capture(Gpu):
    """A `Gpu` on which a renderer plans as for unknown hardware: in WGSL, and with no work-around.

    `frames` are the recordings that were submitted to read `color`. They are validated but not drawn, since
    this machine's driver may need its work-arounds. All other work is really done, as the host may upload
    its results: on `backend` if that takes WGSL, and otherwise on `webgpu`.
    """

    def __init__(self, backend: str | None = None) -> None:
        with Gpu(backend) as chosen:
            super().__init__(backend if chosen.target == "wgsl" else "webgpu")
        # These two only edit compiled code, which `unmended` undoes.
        own = self.workarounds
        self.workarounds = Workarounds(guard_loops=own.guard_loops, second_exits=own.second_exits)
        self.frames: list[Recording] = []
        self._events: list[Write | Recording] = []
        self._unmended: dict[Program, Program] = {}

    def compile_all(self, units: Iterable[Unit]) -> list[Program]:
        programs = super().compile_all(units := list(units))
        self._unmended.update(zip(programs, compile_units(units, self.target), strict=True))
        return programs

    def write(self, buffer: Buffer, data: Data, offset: int = 0) -> None:
        super().write(buffer, data, offset)
        if copied := bytes(as_bytes(data)):
            self._events.append(Write(buffer, (offset, len(copied)), copied))

    def write_texture(self, target: Texture | TextureView, array: ArrayLike) -> None:
        super().write_texture(target, array)
        view = target.whole() if isinstance(target, Texture) else target
        for layer, image in enumerate(texels(view, array), view.layer):
            self._events.append(Write(view.texture, (view.mip, layer), image.copy()))

    def submit(self, recording: Recording) -> Submission:
        reads = reads_of(recording)
        if all(read.name != "color" for read in reads):
            self._events.append(recording)
            return super().submit(recording)
        self.create(recording)
        self.frames.append(recording)
        return super().submit(Recording(reads))

    def unmended(self, resource: Resource) -> Resource:
        """A resource as other drivers should get it."""
        if isinstance(resource, RasterPipeline | ComputePipeline) and resource.program in self._unmended:
            return dataclasses.replace(resource, program=self._unmended[resource.program])
        return resource

    def setup(self, recordings: Iterable[Recording]) -> list[Write | Recording]:
        """The writes and submissions, in order, that leave their mark on what `recordings` use."""
        needed, kept = set(with_needs(recordings)), list[Write | Recording]()
        replaced: set[object] = set()  # The places that are written again before anything can read them.
        for event in reversed(self._events):
            if isinstance(event, Recording):
                if needed.intersection(written_by(event)):
                    kept.append(event)
                    needed.update(with_needs([event]))
                    replaced.clear()
            elif event.target in needed and (event.target, event.place) not in replaced:
                kept.append(event)
                replaced.add((event.target, event.place))
        return kept[::-1]


def with_needs(resources: Iterable[Resource]) -> Iterator[Resource]:
    for resource in resources:
        yield from with_needs(resource.needs())
        yield resource


def reads_of(recording: Recording) -> tuple[ReadTexture | ReadBuffer, ...]:
    return tuple(each for each in recording.commands if isinstance(each, ReadTexture | ReadBuffer))


def written_by(recording: Recording) -> Iterator[Resource]:
    """The buffers and textures that a recording may write."""
    for command in recording.commands:
        if isinstance(command, RenderPass):
            yield from (attachment.view.texture for attachment in command.attachments)
        if isinstance(command, RenderPass | ComputePass):
            work = command.draws if isinstance(command, RenderPass) else command.dispatches
            for bindings in {bindings for each in work for bindings in each.bindings}:
                bound = zip(bindings.group.used, bindings.needs(), strict=True)
                yield from (resource for binding, resource in bound if binding.writable)
